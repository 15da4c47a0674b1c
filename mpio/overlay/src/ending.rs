//! Lets go of the host, as the program ends MPI.

use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use mpio_base::Result;
use mpio_file_abi::guard;
use mpio_host::{
    abi::Handle,
    comm,
    environment::has_world,
    mpi::{mpi, no_copy, result},
};

use crate::{request, state::SESSIONS};

/// Whether `MPI_Finalize` has begun, and the overlay has yet to let go of the host.
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// `MPI_Finalize` deletes the attributes of `MPI_COMM_SELF` first, in the reverse of their order.
/// So this one goes after those from which libraries close their files.
pub fn watch() {
    static WATCHING: OnceLock<Result<()>> = OnceLock::new();
    extern "C" fn end(_: Handle, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        IS_ENDING.store(true, SeqCst);
        end_if_unused();
        0
    }
    if has_world() {
        mpi().insist(Clone::clone(WATCHING.get_or_init(|| {
            let key = result(|key| mpi().comm_keyval(no_copy, end, key, 0))?;
            // SAFETY: the value is never used.
            unsafe { mpi().comm_set_attr(mpi().abi.comm_self, key, ptr::null_mut()) }
        })));
    }
}

pub fn end_if_unused() {
    if SESSIONS.load(SeqCst) == 0 && IS_ENDING.swap(false, SeqCst) {
        mpi().insist(guard(|| comm::finish().and_then(|()| request::complete_finished())));
    }
}
