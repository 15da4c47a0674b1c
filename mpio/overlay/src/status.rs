//! The host's statuses: the count of an access, and a mark for one that failed.

use std::{cell::Cell, ffi::c_int};

use mpio_base::{Error, Result};
use mpio_file_abi::FileHandle;
use mpio_host::mpi::mpi;

use crate::error;

/// The source in the status of a failed access, whose tag is then the code. Both are undefined in
/// MPI, and no message has this source.
pub const FAILED: c_int = c_int::MIN;

#[derive(Clone, Copy)]
enum Watch {
    Off,
    /// This thread is in a wait or test call.
    On,
    /// The first failure in that call.
    Failed(FileHandle, c_int),
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
}

/// Whether this thread waits for requests or tests them.
pub fn is_in_call() -> bool {
    !matches!(WATCH.get(), Watch::Off)
}

/// Notes how an access ended, and gives the code for the host.
///
/// # Safety
/// `status` points to a status.
pub unsafe fn note(status: *mut c_int, file: FileHandle, error: Option<&Error>) -> c_int {
    let (abi, watch) = (&mpi().abi, WATCH.get());
    let code = error.map_or(0, |error| error::code("nonblocking access", error));
    let fields = match watch {
        Watch::On | Watch::Failed(..) if code != 0 => [FAILED, code, 0],
        _ => [abi.any_source, abi.any_tag, code],
    };
    if let (Watch::On, FAILED) = (watch, fields[0]) {
        WATCH.set(Watch::Failed(file, code));
    }
    // SAFETY: the source, the tag and the error lie here.
    unsafe { status.add(abi.status.source).cast::<[c_int; 3]>().write(fields) };
    fields[2]
}

/// # Safety
/// `status` points to a status.
#[inline]
pub unsafe fn fill(status: *mut c_int, bytes: u64) -> Result<()> {
    let mpi = mpi();
    // SAFETY: as the caller promises.
    unsafe {
        mpi.status_set_elements(status, mpi.byte, bytes as i64)?;
        mpi.status_set_cancelled(status, 0)
    }
}

/// Runs a wait or test call of the host. Gives its code, and the first failed access that it met.
#[inline]
pub fn watching(call: impl FnOnce() -> c_int) -> (c_int, Option<(FileHandle, c_int)>) {
    let outer = WATCH.replace(Watch::On);
    let code = call();
    match WATCH.replace(outer) {
        Watch::Failed(file, cause) => (code, Some((file, cause))),
        _ => (code, None),
    }
}
