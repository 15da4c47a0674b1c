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

pub fn open<H: Host>(
    comm: H::Handle,
    name: Text,
    amode: c_int,
    info: H::Handle,
    out: Out<FileHandle>,
) -> Result<()> {
    let has_room = out.set(H::constants().file_null);
    let (comm, group) = H::join(comm)?;
    let arguments = has_room.and_then(|()| {
        let name = OsStr::from_bytes(name.bytes()?).into();
        Ok(Open { name, mode: mode::<H>(amode), hints: H::hints(info)? })
    });
    let file = block_on(comm.bell(), File::open(Arc::clone(&comm), Arc::new(Drivers), arguments))?;
    let entry = Entry {
        file,
        group,
        name: str::from_utf8(name.bytes()?).ok().map(String::from),
        amode,
        handler: Mutex::new(H::files().default_handler.lock().clone()),
        datarep: Mutex::new(None),
        has_datarep: false.into(),
        split: Mutex::new(None),
        view_types: Mutex::new([None, None]),
    };
    out.set(FileHandle(H::files().open.insert(Arc::new(entry))? as usize))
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
    let close = || variable.get()?.entry::<H>()?.file.close().wait();
    let code = enter("MPI_File_close", close, || OnFile::<H>::new(handle));
    if H::files().open.remove(handle.index()).is_ok() {
        // The handle came from this variable, so it is not null.
        let _ = variable.set(null);
    }
    code
}

pub fn delete<H: Host>(name: Text, info: H::Handle) -> Result<()> {
    File::delete(&Drivers, OsStr::from_bytes(name.bytes()?), H::hints(info)?)
}

/// Completes what the files that are still open have pending, as MPI ends. Gives the first failure.
pub fn finalize<H: Host>() -> Result<()> {
    let outcomes =
        Vec::from_iter(H::files().open.all().iter().map(|it| it.file.complete_pending()));
    outcomes.into_iter().collect()
}
