//! MPI_T's control variables, which are the hints, and their enumerations.

use std::ffi::{c_char, c_int};

use mpio_engine::hints::{self, Key, Kind, MAX_VALUE_LEN, Scope, Value};
use mpio_file_abi::{Out, OutArray, Text, export};

use super::{
    BIND_NO_OBJECT, Caller, Code, Handle, NULL, Result, VERBOSITY_USER_BASIC, answer, entry, find,
    new_handle, offer, offer_text, room, state,
};
use crate::{handle::Type, process::is_finalized};

const SCOPE_READONLY: c_int = 60439;
const SCOPE_LOCAL: c_int = 60440;
const SCOPE_GROUP_EQ: c_int = 60442;

/// The number that stands for no value. For a string, that is the empty one.
const UNSET: i64 = -1;

/// An item's value is its index.
struct Enumeration {
    handle: Handle,
    name: &'static str,
    items: &'static [&'static str],
}

const FLAG: Enumeration =
    Enumeration { handle: 0x7000_0001, name: "mpio_flag", items: &["false", "true"] };
const SWITCH: Enumeration = Enumeration {
    handle: 0x7000_0002,
    name: "mpio_switch",
    items: &["disable", "enable", "automatic"],
};

/// What a hint is in C.
enum Form {
    Int,
    Item(&'static Enumeration),
    Count,
    Text,
}

impl Form {
    fn of(key: Key) -> Self {
        match key.hint().kind {
            Kind::Flag => Form::Item(&FLAG),
            Kind::Switch => Form::Item(&SWITCH),
            Kind::Bytes { most, .. } | Kind::Count { most, .. } if most > c_int::MAX as u64 => {
                Form::Count
            }
            Kind::Bytes { .. } | Kind::Count { .. } | Kind::CountOrAll { .. } => Form::Int,
            Kind::Permissions | Kind::Choice(_) | Kind::HostList | Kind::Text => Form::Text,
        }
    }
}

/// The bytes of a control variable's value. An invalid handle has none.
fn size(handle: Handle) -> usize {
    match state().ok().and_then(|state| state.controls.get(&handle).copied()).map(Form::of) {
        Some(Form::Int | Form::Item(_)) => size_of::<c_int>(),
        Some(Form::Count) => size_of::<i64>(),
        Some(Form::Text) => MAX_VALUE_LEN + 1,
        None => 0,
    }
}

fn enumeration(handle: Handle) -> Result<&'static Enumeration> {
    drop(state()?);
    [&FLAG, &SWITCH].into_iter().find(|it| it.handle == handle).ok_or(Code::InvalidHandle)
}

fn read(key: Key, buffer: OutArray<c_char>) -> Result {
    let value = hints::control(key);
    let text = value.as_ref().map(Value::to_string).unwrap_or_default();
    let number = text.parse().unwrap_or(UNSET);
    let bytes = match Form::of(key) {
        Form::Int => (number as c_int).to_ne_bytes().into(),
        Form::Count => number.to_ne_bytes().into(),
        Form::Item(Enumeration { items, .. }) => {
            let index = items.iter().position(|item| *item == text);
            index.map_or(UNSET as c_int, |index| index as c_int).to_ne_bytes().into()
        }
        Form::Text => [text.as_bytes(), &[0]].concat(),
    };
    Ok(buffer.fill(bytes.into_iter().map(|byte| byte as c_char))?)
}

/// The text of the value in a buffer, if it holds one.
fn decode(form: Form, buffer: OutArray<c_char>) -> Result<Option<String>> {
    let bytes = buffer.iter().map_while(|byte| byte.get().ok()).map(|byte| byte as u8);
    let number = match form {
        Form::Text => {
            let text = bytes.take_while(|&byte| byte != 0).collect();
            let text = String::from_utf8(text).map_err(|_| Code::Invalid)?;
            return Ok(Some(text).filter(|text| !text.is_empty()));
        }
        Form::Count => i64::from_ne_bytes(first(bytes)),
        Form::Int | Form::Item(_) => c_int::from_ne_bytes(first(bytes)).into(),
    };
    Ok(match form {
        _ if number == UNSET => None,
        Form::Item(it) => Some((*it.items.get(number as usize).ok_or(Code::Invalid)?).into()),
        _ => Some(number.to_string()),
    })
}

fn first<const N: usize>(mut bytes: impl Iterator<Item = u8>) -> [u8; N] {
    std::array::from_fn(|_| bytes.next().unwrap_or_default())
}

export! {
    fn T_cvar_get_num(count: Out<c_int>) [Caller] { answer(count, Key::all().len()) }

    fn T_cvar_get_index(name: Text, index: Out<c_int>) [Caller] {
        find(Key::all(), name, index, |key, name| key.name() == name)
    }

    fn T_cvar_get_info(
        index: c_int, name: Out<c_char> [room(name_len)], name_len: Out<c_int>,
        verbosity: Out<c_int>, datatype: Out<Type>, enumeration: Out<Handle>,
        help: Out<c_char> [room(help_len)], help_len: Out<c_int>, bind: Out<c_int>,
        scope: Out<c_int>,
    ) [Caller] {
        let key = *entry(Key::all(), index)?;
        let (type_name, enumeration_handle) = match Form::of(key) {
            Form::Int => ("MPI_INT", NULL),
            Form::Item(it) => ("MPI_INT", it.handle),
            Form::Count => ("MPI_COUNT", NULL),
            Form::Text => ("MPI_CHAR", NULL),
        };
        offer_text(name, name_len, key.name());
        offer_text(help, help_len, key.hint().help);
        offer(verbosity, VERBOSITY_USER_BASIC);
        offer(datatype, Type::named(type_name)?);
        offer(enumeration, enumeration_handle);
        offer(bind, BIND_NO_OBJECT);
        offer(scope, match key.hint().scope {
            Scope::Open | Scope::File => SCOPE_GROUP_EQ,
            Scope::Rank => SCOPE_LOCAL,
            Scope::Report => SCOPE_READONLY,
        });
        Ok(())
    }

    fn T_cvar_handle_alloc(
        index: c_int, _object: usize, handle: Out<Handle>, count: Out<c_int>,
    ) [Caller] {
        let (key, made) = (*entry(Key::all(), index)?, new_handle());
        count.fit(if matches!(Form::of(key), Form::Text) { MAX_VALUE_LEN + 1 } else { 1 })?;
        handle.set(made)?;
        state()?.controls.insert(made, key);
        Ok(())
    }

    fn T_cvar_handle_free(handle: Out<Handle>) [Caller] {
        state()?.controls.remove(&handle.get()?).ok_or(Code::InvalidHandle)?;
        Ok(handle.set(NULL)?)
    }

    fn T_cvar_read(handle: Handle, buffer: Out<c_char> [size(handle)]) [Caller] {
        read(*state()?.controls.get(&handle).ok_or(Code::InvalidHandle)?, buffer)
    }

    fn T_cvar_write(handle: Handle, buffer: Out<c_char> [size(handle)]) [Caller] {
        let state = state()?;
        let key = *state.controls.get(&handle).ok_or(Code::InvalidHandle)?;
        buffer.at(0).check()?;
        if key.hint().scope == Scope::Report {
            return Err(Code::SetNever);
        }
        // No open is to come that could take the value.
        if is_finalized() {
            return Err(Code::SetNotNow);
        }
        let text = decode(Form::of(key), buffer)?;
        hints::set_control(key, text.as_deref()).map_err(|_| Code::Invalid)
    }

    fn T_enum_get_info(
        handle: Handle, items: Out<c_int>, name: Out<c_char> [room(name_len)], name_len: Out<c_int>,
    ) [Caller] {
        let enumeration = enumeration(handle)?;
        offer(items, enumeration.items.len() as c_int);
        offer_text(name, name_len, enumeration.name);
        Ok(())
    }

    fn T_enum_get_item(
        handle: Handle, index: c_int, value: Out<c_int>, name: Out<c_char> [room(name_len)],
        name_len: Out<c_int>,
    ) [Caller] {
        offer_text(name, name_len, entry::<&str>(enumeration(handle)?.items, index)?);
        offer(value, index);
        Ok(())
    }
}
