//! Completes the files' pending work and lets go of the host, as the program ends MPI.

use std::{
    ffi::{c_int, c_void},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use mpio_base::{Result, stderr};
use mpio_file_abi::{Host, finalize, guard};
use mpio_host::{
    abi::Handle,
    comm,
    environment::{call_at_finalize, has_world},
    mpi::mpi,
};

use crate::{datatype, error, handler, request, state::SESSIONS};

/// Whether `MPI_Finalize` has begun, and the overlay has yet to let go of the host.
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// `MPI_Finalize` deletes the attributes of `MPI_COMM_SELF` first, in the reverse of their order.
/// So this one goes after those from which libraries close their files.
pub fn watch<H: Host>() {
    static WATCHING: OnceLock<Result<()>> = OnceLock::new();
    extern "C" fn end<H: Host>(_: Handle, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        IS_ENDING.store(true, SeqCst);
        end_if_unused::<H>();
        0
    }
    if has_world() {
        mpi().insist(WATCHING.get_or_init(|| call_at_finalize(end::<H>)).clone());
    }
}

/// Called when the world or a session is about to end.
pub fn end_if_unused<H: Host>() {
    if SESSIONS.load(SeqCst) > 0 {
        return;
    }
    if !IS_ENDING.swap(false, SeqCst) && has_world() {
        return;
    }
    // The host gives the program no code from here, so a failure can only be printed.
    if let Err(error) = guard(finalize::<H>) {
        stderr::warn(error);
    }
    mpi().insist(guard(|| comm::finish().and_then(|()| request::complete_finished())));
    // A later session starts the host afresh, without what the overlay has made in it.
    H::files().forget_default_handler();
    datatype::forget();
    error::forget();
    handler::forget();
    request::forget();
}
