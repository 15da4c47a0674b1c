//! The start of MPI, and the thread level.
//!
//! The progress thread may call the host only under `MPI_THREAD_MULTIPLE`. But that level makes
//! some hosts choose a slower network or refuse windows. So the overlay asks for it only where it
//! is known to be harmless, and then tells the program the level that it asked for itself.

use std::{
    ffi::{c_int, c_void},
    sync::{OnceLock, atomic::Ordering::SeqCst},
};

use mpio_base::Class;
use mpio_file_abi::Out;
use mpio_host::{
    abi::Handle,
    comm,
    environment::{raises_default_level, raises_level},
    mpi::mpi,
};

use crate::{
    ending,
    host::Overlay,
    intercept::{forward, intercept},
    messages,
    state::SESSIONS,
};

const THREAD_SINGLE: c_int = 0;

/// The level that the program would have got, if the overlay has asked for another.
static REPORTED: OnceLock<c_int> = OnceLock::new();

fn started(code: c_int) -> c_int {
    if code == 0 {
        ending::watch::<Overlay>();
        comm::prepare();
        messages::watch();
        messages::look_for_parent();
    }
    code
}

fn start_raised(argc: *mut c_int, argv: *mut c_void, required: c_int) -> c_int {
    let (most, mut level) = (mpi().abi.thread_multiple, 0);
    let provided = &raw mut level;
    let code = forward!(Init_thread(argc: *mut c_int, argv: *mut c_void, most: c_int, provided: *mut c_int));
    if code == 0 {
        REPORTED.get_or_init(|| level.min(required));
    }
    started(code)
}

fn report(code: c_int, provided: Out<c_int>) -> c_int {
    if let (0, Some(&level)) = (code, REPORTED.get()) {
        // Some hosts take a null pointer here.
        let _ = provided.set(level);
    }
    code
}

intercept! {
    fn Init(argc: *mut c_int, argv: *mut c_void) {
        if raises_default_level() {
            return start_raised(argc, argv, THREAD_SINGLE);
        }
        started(forward!(Init(argc: *mut c_int, argv: *mut c_void)))
    }

    fn Init_thread(argc: *mut c_int, argv: *mut c_void, required: c_int, provided: Out<c_int>) {
        if raises_level() && (THREAD_SINGLE..=mpi().abi.thread_multiple).contains(&required) {
            return report(start_raised(argc, argv, required), provided);
        }
        started(forward!(Init_thread(argc: *mut c_int, argv: *mut c_void, required: c_int, provided: Out<c_int>)))
    }

    fn Session_init(info: Handle, handler: Handle, session: *mut Handle) {
        if !mpi().has("PMPI_Session_init") {
            return mpi().abi.class_number(Class::UnsupportedOperation);
        }
        let code = forward!(Session_init(info: Handle, handler: Handle, session: *mut Handle));
        SESSIONS.fetch_add(usize::from(code == 0), SeqCst);
        comm::prepare();
        messages::watch();
        code
    }

    fn Session_finalize(session: *mut Handle) {
        SESSIONS.fetch_sub(1, SeqCst);
        ending::end_if_unused::<Overlay>();
        let code = forward!(Session_finalize(session: *mut Handle));
        SESSIONS.fetch_add(usize::from(code != 0), SeqCst);
        code
    }

    fn Query_thread(provided: Out<c_int>) {
        report(forward!(Query_thread(provided: Out<c_int>)), provided)
    }
}
