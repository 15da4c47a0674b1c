//! The start and the end of MPI.
//!
//! The progress thread may call the host only under `MPI_THREAD_MULTIPLE`, so the overlay asks for
//! that level, and tells the program the one that it asked for itself.

use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use mpio_base::{Result, ensure};
use mpio_file_abi::{Out, guard};
use mpio_host::{
    abi::Handle,
    comm,
    environment::{has_world, is_enabled, is_finalized},
    mpi::{mpi, no_copy, result},
};

use crate::{
    intercept::{forward, intercept},
    request,
};

const THREAD_SINGLE: c_int = 0;

/// The level that the program would have got, if the overlay has asked for another.
static REPORTED: OnceLock<c_int> = OnceLock::new();
/// Whether `MPI_Finalize` has begun, and the overlay has yet to let go of the host.
static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// The program's open sessions, which keep MPI going after `MPI_Finalize`.
static SESSIONS: AtomicUsize = AtomicUsize::new(0);

pub fn check() -> Result<()> {
    ensure!(SESSIONS.load(SeqCst) > 0 || !is_finalized(), Other, "MPI is already finalized");
    Ok(())
}

/// `MPI_Finalize` deletes the attributes of `MPI_COMM_SELF` first, in the reverse of their order.
/// So this one goes after those from which libraries close their files.
pub fn watch_for_the_end() {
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

fn end_if_unused() {
    if SESSIONS.load(SeqCst) == 0 && IS_ENDING.swap(false, SeqCst) {
        mpi().insist(guard(|| comm::finish().and_then(|()| request::complete_finished())));
    }
}

fn started(code: c_int) -> c_int {
    if code == 0 {
        watch_for_the_end();
        comm::prepare();
    }
    code
}

fn raises_level() -> bool {
    is_enabled("MPIO_RAISE_THREAD_LEVEL")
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
        if raises_level() {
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
        let code = forward!(Session_init(info: Handle, handler: Handle, session: *mut Handle));
        SESSIONS.fetch_add(usize::from(code == 0), SeqCst);
        code
    }

    fn Session_finalize(session: *mut Handle) {
        SESSIONS.fetch_sub(1, SeqCst);
        end_if_unused();
        let code = forward!(Session_finalize(session: *mut Handle));
        SESSIONS.fetch_add(usize::from(code != 0), SeqCst);
        code
    }

    fn Query_thread(provided: Out<c_int>) {
        report(forward!(Query_thread(provided: Out<c_int>)), provided)
    }
}
