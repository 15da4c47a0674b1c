//! The routines that move no data: views, hints, pointers, size, atomicity and sync.

use std::{
    ffi::{c_char, c_int},
    sync::atomic::Ordering::Relaxed,
};

use mpio_base::{Class, Error, Result};
pub use mpio_engine::File;
use mpio_engine::{
    Operation, View, Whence,
    hints::{Key, Value},
};

use super::{FileHandle, Holder, datarep};
use crate::{Host, Out, OutArray, Text, gpu};

const FAILED_SEEK: &str = "a seek has failed, so the file pointer stays";

/// Answers a question about a file.
pub fn get<H: Host, T: Copy, V: TryInto<T>>(
    file: FileHandle,
    out: Out<T>,
    ask: impl FnOnce(&File) -> Result<V>,
) -> Result<()> {
    out.fit(ask(&file.entry::<H>()?.file)?)
}

/// Makes a collective call whose arguments need no decoding.
pub fn set<H: Host>(file: FileHandle, call: impl FnOnce(&File) -> Operation<()>) -> Result<()> {
    call(&file.entry::<H>()?.file).wait()
}

pub fn get_amode<H: Host>(file: FileHandle, out: Out<c_int>) -> Result<()> {
    out.set(file.entry::<H>()?.amode)
}

pub fn get_group<H: Host>(file: FileHandle, out: Out<H::Handle>) -> Result<()> {
    let entry = file.entry::<H>()?;
    out.check()?;
    H::give(H::new_group(&entry.group)?, out)
}

pub fn get_info<H: Host>(file: FileHandle, out: Out<H::Handle>) -> Result<()> {
    let entry = file.entry::<H>()?;
    out.check()?;
    let mut hints = entry.file.hints();
    let kinds = gpu::memory_kinds(hints.text(Key::MemoryKinds).unwrap_or_default().into());
    hints.insert(Key::MemoryKinds, Value::Text(kinds));
    let pairs = hints.iter().map(|(key, value)| (key.name(), value.to_string()));
    let name = entry.name.clone().map(|name| ("filename", name));
    H::give(H::new_info(pairs.chain(name).collect())?, out)
}

pub fn set_info<H: Host>(file: FileHandle, info: H::Handle) -> Result<()> {
    file.entry::<H>()?.collectively(H::hints(info), File::set_hints)
}

pub fn set_view<H: Host>(
    file: FileHandle,
    displacement: i64,
    [etype, filetype]: [H::Handle; 2],
    datarep: Text,
    info: H::Handle,
) -> Result<()> {
    let entry = file.entry::<H>()?;
    let mut registration = None;
    let arguments = datarep::find::<H>(datarep).and_then(|(datarep, found)| {
        registration = found;
        let displacement =
            Some(displacement).filter(|&bytes| bytes != H::constants().displacement_current);
        let (etype, filetype) = (H::committed_datatype(etype)?, H::committed_datatype(filetype)?);
        let (etype, filetype) = (etype.into_owned(), filetype.into_owned());
        Ok((View { displacement, etype, filetype, datarep }, H::hints(info)?))
    });
    let outcome = entry.collectively(arguments, |file, (view, hints)| file.set_view(view, hints));
    outcome
        .inspect_err(entry.warner("MPI_File_set_view has failed, so the old view stays", true))?;
    entry.has_datarep.store(registration.is_some(), Relaxed);
    *entry.datarep.lock() = registration;
    *entry.view_types.lock() = [etype, filetype].map(|it| H::hold_datatype(it).map(Holder));
    Ok(())
}

pub fn get_view<H: Host>(
    file: FileHandle,
    displacement: Out<i64>,
    [etype, filetype]: [Out<H::Handle>; 2],
    datarep: OutArray<c_char>,
) -> Result<()> {
    let entry = file.entry::<H>()?;
    let view = entry.file.view();
    etype.check().and(filetype.check())?;
    displacement.set(view.displacement.unwrap_or(0))?;
    datarep.set_text(view.datarep.name())?;
    let holders = entry.view_types.lock();
    for (holder, (datatype, out)) in
        holders.iter().zip([(view.etype, etype), (view.filetype, filetype)])
    {
        let held = holder.as_ref().and_then(|holder| H::held_datatype(holder.0));
        H::give(held.map_or_else(|| H::new_datatype(&datatype), Ok)?, out)?;
    }
    Ok(())
}

pub fn get_type_extent<H: Host>(
    file: FileHandle,
    datatype: H::Handle,
    out: Out<i64>,
) -> Result<()> {
    get::<H, _, _>(file, out, |file| Ok(file.datarep().in_file(&H::datatype(datatype)?)?.extent()))
}

pub fn seek<H: Host>(file: FileHandle, offset: i64, whence: c_int) -> Result<()> {
    let entry = file.entry_or_warn::<H>()?;
    let outcome = decode_whence::<H>(whence).and_then(|whence| entry.file.seek(offset, whence));
    outcome.inspect_err(entry.warner(FAILED_SEEK, false))
}

pub fn seek_shared<H: Host>(file: FileHandle, offset: i64, whence: c_int) -> Result<()> {
    let seek = |file: &File, whence| file.seek_shared(offset, whence);
    let entry = file.entry_or_warn::<H>()?;
    let outcome = entry.collectively(decode_whence::<H>(whence), seek);
    outcome.inspect_err(entry.warner(FAILED_SEEK, true))
}

fn decode_whence<H: Host>(whence: c_int) -> Result<Whence> {
    let index = H::constants().whences.iter().position(|&known| known == whence);
    let unknown = || Error::new(Class::Arg, format!("{whence} is not MPI_SEEK_SET, CUR or END"));
    Ok([Whence::Start, Whence::Current, Whence::End][index.ok_or_else(unknown)?])
}
