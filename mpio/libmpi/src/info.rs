//! Info objects. They work before `MPI_Init` and after `MPI_Finalize` too.

use std::{
    env,
    ffi::{c_char, c_int},
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, Table, Text, export};

use crate::{
    errhandler::NoObject,
    handle::{Info, prefix},
};

const ENV: Info = Info(0x5c00_0001);
const MAX_KEY: usize = 255;
pub const MAX_VALUE: usize = 1024;

/// Keys and values, in the order in which the keys were first set.
type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

static INFOS: Table<Pairs> = Table::new(prefix(Info::NULL.0), Class::Info, "info");

impl Info {
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        INFOS
            .insert(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
            .map(Self)
    }

    /// For a call that knows no hints.
    pub fn check(self) -> Result<()> {
        if self == Self::NULL { Ok(()) } else { self.read(|_| ()) }
    }

    /// Gives the program an info object with no keys.
    pub fn empty(result: Out<Self>) -> Result<()> {
        result.check()?;
        result.set(Self::new([])?)
    }

    pub fn read<R>(self, read: impl FnOnce(&Pairs) -> R) -> Result<R> {
        if self == ENV { Ok(read(&environment())) } else { INFOS.with(self.0, |pairs| read(pairs)) }
    }

    fn value(self, key: Text) -> Result<Option<Vec<u8>>> {
        let key = checked_key(&key)?;
        self.read(|pairs| pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1.clone()))
    }

    fn duplicate(self, result: Out<Self>) -> Result<()> {
        result.check()?;
        result.set(Self(INFOS.insert(self.read(Pairs::clone)?)?))
    }
}

fn environment() -> Pairs {
    let command = env::args_os().next().map(|command| ("command", command.into_encoded_bytes()));
    let ranks =
        mpio_core::process().map(|process| ("maxprocs", process.world().size().to_string().into()));
    command.into_iter().chain(ranks).map(|(key, value)| (key.into(), value)).collect()
}

fn checked_key(key: &Text) -> Result<&[u8]> {
    let key = key.bytes().map_err(|_| Error::new(Class::InfoKey, "the key is null"))?;
    ensure!((1..=MAX_KEY).contains(&key.len()), InfoKey, "a key has 1 to {MAX_KEY} characters");
    Ok(key)
}

fn check_length(len: c_int) -> Result<()> {
    ensure!(len >= 0, Arg, "the length is negative ({len})");
    Ok(())
}

export! {
    fn Info_create(info: Out<Info>) [NoObject] { Info::empty(info) }
    fn Info_dup(info: Info, newinfo: Out<Info>) [NoObject] { info.duplicate(newinfo) }

    fn Info_create_env(_argc: c_int, _argv: *mut *mut c_char, info: Out<Info>) [NoObject] {
        ENV.duplicate(info)
    }

    fn Info_free(info: Out<Info>) [NoObject] {
        INFOS.remove(info.get()?.0)?;
        info.set(Info::NULL)
    }

    fn Info_set(info: Info, key: Text, value: Text) [NoObject] {
        let key = checked_key(&key)?;
        let value = value.bytes().map_err(|_| Error::new(Class::InfoValue, "the value is null"))?;
        ensure!(value.len() <= MAX_VALUE, InfoValue, "a value has at most {MAX_VALUE} characters");
        INFOS.with(info.0, |pairs| match pairs.iter_mut().find(|pair| pair.0 == key) {
            Some(pair) => pair.1 = value.into(),
            None => pairs.push((key.into(), value.into())),
        })
    }

    fn Info_delete(info: Info, key: Text) [NoObject] {
        let name = checked_key(&key)?;
        let removed =
            INFOS.with(info.0, |pairs| pairs.extract_if(.., |pair| pair.0 == name).count())?;
        ensure!(removed > 0, InfoNoKey, "there is no key {:?}", key.string()?);
        Ok(())
    }

    fn Info_get(
        info: Info, key: Text, valuelen: c_int, value: Out<c_char> [i64::from(valuelen) + 1],
        flag: Out<c_int>,
    ) [NoObject] {
        let found = info.value(key)?;
        check_length(valuelen)?;
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| value.set_text(found).map(drop))
    }

    fn Info_get_string(
        info: Info, key: Text, buflen: Out<c_int>, value: Out<c_char> [buflen.get().unwrap_or(0)],
        flag: Out<c_int>,
    ) [NoObject] {
        let found = info.value(key)?;
        check_length(buflen.get()?)?;
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| value.set_text(&found).and(buflen.fit(found.len() + 1)))
    }

    fn Info_get_valuelen(info: Info, key: Text, valuelen: Out<c_int>, flag: Out<c_int>) [NoObject] {
        let found = info.value(key)?;
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| valuelen.fit(found.len()))
    }

    fn Info_get_nkeys(info: Info, nkeys: Out<c_int>) [NoObject] {
        nkeys.fit(info.read(Pairs::len)?)
    }

    fn Info_get_nthkey(info: Info, n: c_int, key: Out<c_char> [MAX_KEY]) [NoObject] {
        let found = info.read(|pairs| pairs.get(n as usize).map(|pair| pair.0.clone()))?;
        let found =
            found.ok_or_else(|| Error::new(Class::Arg, format!("there is no key number {n}")))?;
        key.set_text(found).map(drop)
    }
}
