//! MPI_T's performance variables, which are the engine's counters, and their sessions.

use std::{
    collections::BTreeMap,
    ffi::{c_char, c_int},
    time::Duration,
};

use mpio_engine::stats::{self, Counter};
use mpio_file_abi::{Out, Text, export};

use super::{
    BIND_NO_OBJECT, Caller, Code, Handle, NULL, Result, VERBOSITY_USER_BASIC, answer, entry, find,
    new_handle, offer, offer_text, room, state,
};
use crate::handle::Type;

const CLASS_COUNTER: c_int = 246;
const CLASS_AGGREGATE: c_int = 247;
const CLASS_TIMER: c_int = 248;

#[unsafe(export_name = "MPI_T_PVAR_ALL_HANDLES")]
static ALL_HANDLES: Handle = 0x7000_0000;

pub(super) type Session = BTreeMap<Handle, Meter>;

/// One handle's view of a counter, which itself never stops and is never reset.
pub(super) struct Meter {
    counter: Counter,
    /// The value at the last [`Meter::settle`].
    value: u64,
    /// The counter at that time, if the meter runs.
    mark: Option<u64>,
}

impl Meter {
    fn settle(&mut self) {
        let now = self.counter.read();
        if let Some(mark) = &mut self.mark {
            self.value = self.value.wrapping_add(now - *mark);
            *mark = now;
        }
    }

    /// In C, a time is a `double` of seconds.
    fn read(&self, buffer: Out<u64>) -> Result {
        let seconds = Duration::from_nanos(self.value).as_secs_f64();
        Ok(buffer.set(if self.counter.is_time() { seconds.to_bits() } else { self.value })?)
    }

    fn write(&mut self, buffer: Out<u64>) -> Result {
        let bits = buffer.get()?;
        let time = Duration::try_from_secs_f64(f64::from_bits(bits)).ok();
        let nanoseconds = time.and_then(|time| time.as_nanos().try_into().ok());
        self.value = if self.counter.is_time() { nanoseconds.ok_or(Code::Invalid)? } else { bits };
        Ok(())
    }
}

fn name_of(counter: Counter) -> String {
    format!("mpio_{}{}", if counter.is_time() { "time_" } else { "" }, counter.name())
}

fn class_of(counter: Counter) -> c_int {
    match counter {
        Counter::BytesRead | Counter::BytesWritten => CLASS_AGGREGATE,
        _ if counter.is_time() => CLASS_TIMER,
        _ => CLASS_COUNTER,
    }
}

fn in_session<T>(session: Handle, action: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
    action(state()?.sessions.get_mut(&session).ok_or(Code::InvalidSession)?)
}

/// Acts on a meter that is up to date.
fn on_meter(session: Handle, handle: Handle, action: impl FnOnce(&mut Meter) -> Result) -> Result {
    in_session(session, |meters| {
        let meter = meters.get_mut(&handle).ok_or(Code::InvalidHandle)?;
        meter.settle();
        action(meter)
    })
}

/// The same, where the handle may be `MPI_T_PVAR_ALL_HANDLES`.
fn on_meters(session: Handle, handle: Handle, action: fn(&mut Meter)) -> Result {
    in_session(session, |meters| {
        let wanted = match handle {
            _ if handle == ALL_HANDLES => NULL..=Handle::MAX,
            _ if meters.contains_key(&handle) => handle..=handle,
            _ => return Err(Code::InvalidHandle),
        };
        for (_, meter) in meters.range_mut(wanted) {
            meter.settle();
            action(meter);
        }
        Ok(())
    })
}

export! {
    fn T_pvar_get_num(count: Out<c_int>) [Caller] { answer(count, Counter::ALL.len()) }

    fn T_pvar_get_index(name: Text, class: c_int, index: Out<c_int>) [Caller] {
        let in_class = |&counter: &Counter| (class_of(counter) == class).then(|| name_of(counter));
        find(Counter::ALL, name, index, |counter, name| in_class(counter).as_deref() == Some(name))
    }

    fn T_pvar_get_info(
        index: c_int, name: Out<c_char> [room(name_len)], name_len: Out<c_int>,
        verbosity: Out<c_int>, class: Out<c_int>, datatype: Out<Type>, enumeration: Out<Handle>,
        help: Out<c_char> [room(help_len)], help_len: Out<c_int>, bind: Out<c_int>,
        readonly: Out<c_int>, continuous: Out<c_int>, atomic: Out<c_int>,
    ) [Caller] {
        let counter = *entry(Counter::ALL, index)?;
        let type_name = if counter.is_time() { "MPI_DOUBLE" } else { "MPI_UNSIGNED_LONG_LONG" };
        offer_text(name, name_len, &name_of(counter));
        offer_text(help, help_len, counter.help());
        offer(verbosity, VERBOSITY_USER_BASIC);
        offer(class, class_of(counter));
        offer(datatype, Type::named(type_name)?);
        offer(enumeration, NULL);
        offer(bind, BIND_NO_OBJECT);
        offer(readonly, 0);
        offer(continuous, 0);
        offer(atomic, 1);
        Ok(())
    }

    fn T_pvar_session_create(session: Out<Handle>) [Caller] {
        let (mut state, made) = (state()?, new_handle());
        session.set(made)?;
        state.sessions.insert(made, Session::new());
        Ok(())
    }

    fn T_pvar_session_free(session: Out<Handle>) [Caller] {
        state()?.sessions.remove(&session.get()?).ok_or(Code::InvalidSession)?;
        Ok(session.set(NULL)?)
    }

    fn T_pvar_handle_alloc(
        session: Handle, index: c_int, _object: usize, handle: Out<Handle>, count: Out<c_int>,
    ) [Caller] {
        let (counter, made) = (*entry(Counter::ALL, index)?, new_handle());
        in_session(session, |meters| {
            count.set(1)?;
            handle.set(made)?;
            meters.insert(made, Meter { counter, value: 0, mark: None });
            stats::start_counting();
            Ok(())
        })
    }

    fn T_pvar_handle_free(session: Handle, handle: Out<Handle>) [Caller] {
        in_session(session, |meters| meters.remove(&handle.get()?).ok_or(Code::InvalidHandle))?;
        Ok(handle.set(NULL)?)
    }

    fn T_pvar_start(session: Handle, handle: Handle) [Caller] {
        on_meters(session, handle, |meter| meter.mark = meter.mark.or(Some(meter.counter.read())))
    }

    fn T_pvar_stop(session: Handle, handle: Handle) [Caller] {
        on_meters(session, handle, |meter| meter.mark = None)
    }

    fn T_pvar_reset(session: Handle, handle: Handle) [Caller] {
        on_meters(session, handle, |meter| meter.value = 0)
    }

    fn T_pvar_read(session: Handle, handle: Handle, buffer: Out<u64>) [Caller] {
        on_meter(session, handle, |meter| meter.read(buffer))
    }

    fn T_pvar_readreset(session: Handle, handle: Handle, buffer: Out<u64>) [Caller] {
        on_meter(session, handle, |meter| meter.read(buffer).map(|()| meter.value = 0))
    }

    fn T_pvar_write(session: Handle, handle: Handle, buffer: Out<u64>) [Caller] {
        on_meter(session, handle, |meter| meter.write(buffer))
    }
}
