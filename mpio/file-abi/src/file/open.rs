//! Opening, closing and deleting.

use std::{
    ffi::{OsStr, c_int},
    os::unix::ffi::OsStrExt,
    sync::Arc,
};

use mpio_base::{Result, block_on};
use mpio_drivers::Drivers;
use mpio_engine::{File, Mode, Open};
use parking_lot::Mutex;

use super::{Entry, FileHandle, handler::OnFile};
use crate::{Host, Out, Text, enter};

/// The code of an open or a deletion that is left to the host's own I/O.
pub const DECLINED: c_int = c_int::MIN;

/// Runs a call that says whether mpio has served it.
fn unless_declined<H: Host>(call: &'static str, body: impl Fn() -> Result<bool>) -> c_int {
    let mut is_served = true;
    let code = enter(call, &mut || body().map(|it| is_served = it), &OnFile::<H>::null);
    if is_served { code } else { DECLINED }
}

pub fn open<H: Host>(
    comm: H::Handle,
    name: Text,
    amode: c_int,
    info: H::Handle,
    out: Out<FileHandle>,
) -> c_int {
    unless_declined::<H>("MPI_File_open", || try_open::<H>(comm, name, amode, info, out))
}

fn try_open<H: Host>(
    comm: H::Handle,
    name: Text,
    amode: c_int,
    info: H::Handle,
    out: Out<FileHandle>,
) -> Result<bool> {
    let has_room = out.set(H::constants().file_null);
    let (comm, group) = H::join(comm)?;
    let arguments = has_room.and_then(|()| {
        let name = OsStr::from_bytes(name.bytes()?).into();
        Ok(Open { name, mode: mode::<H>(amode), hints: H::hints(info)? })
    });
    let opening =
        File::open_unless(H::has_better_driver, Arc::clone(&comm), Arc::new(Drivers), arguments);
    let Some(file) = block_on(comm.bell(), opening)? else { return Ok(false) };
    let entry = Entry {
        file,
        group,
        name: str::from_utf8(name.bytes()?).ok().map(String::from),
        amode,
        rank: comm.rank(),
        handler: Mutex::new(H::files().default_handler.lock().clone()),
        datarep: Mutex::new(None),
        has_datarep: false.into(),
        split: Mutex::new(None),
        view_types: Mutex::new([None, None]),
    };
    out.set(FileHandle(H::files().open.insert(Arc::new(entry))? as usize)).map(|()| true)
}

fn mode<H: Host>(amode: c_int) -> Mode {
    let bits = H::constants().modes;
    let has = |index: usize| amode & bits[index] != 0;
    Mode {
        read_only: has(0),
        write_only: has(1),
        read_write: has(2),
        create: has(3),
        exclusive: has(4),
        delete_on_close: has(5),
        unique_open: has(6),
        sequential: has(7),
        append: has(8),
        unknown: bits.iter().fold(amode, |rest, bit| rest & !bit) as u32,
    }
}

/// A close that fails still closes, but the handle lasts until its error handler has run.
pub fn close<H: Host>(variable: Out<FileHandle>) -> c_int {
    let null = H::constants().file_null;
    let handle = variable.get().unwrap_or(null);
    let mut close = || variable.get()?.entry::<H>()?.file.close().wait();
    let code = enter("MPI_File_close", &mut close, &|| OnFile::<H>::new(handle));
    if H::files().open.remove(handle.index()).is_ok() {
        // The handle came from this variable, so it is not null.
        let _ = variable.set(null);
    }
    code
}

pub fn delete<H: Host>(name: Text, info: H::Handle) -> c_int {
    unless_declined::<H>("MPI_File_delete", || {
        let name = OsStr::from_bytes(name.bytes()?);
        File::delete_unless(H::has_better_driver, &Drivers, name, H::hints(info)?)
    })
}

/// Completes what the files that are still open have pending, as MPI ends. Gives the first failure.
pub fn finalize<H: Host>() -> Result<()> {
    let outcomes =
        Vec::from_iter(H::files().open.all().iter().map(|it| it.file.complete_pending()));
    outcomes.into_iter().collect()
}
