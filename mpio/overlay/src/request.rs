//! Nonblocking accesses as generalized requests of the host.
//!
//! Where the progress thread may not call the host, it lists the requests that have finished, and a
//! hook completes them from inside the host's own waiting.

use std::{
    ffi::{c_int, c_void},
    mem, slice,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{Relaxed, SeqCst},
        },
    },
    thread,
};

use mpio_base::{Bell, Result};
use mpio_file_abi::{Done, FileHandle};
use mpio_host::{
    abi::Handle,
    comm::{self, Caller},
    environment,
    mpi::{mpi, no_cancel, result},
};
use parking_lot::Mutex;

use crate::status;

static FINISHED: Mutex<Vec<Handle>> = Mutex::new(Vec::new());
/// Spares the host's progress the lock of that list.
static HAS_FINISHED: AtomicBool = AtomicBool::new(false);
/// How many requests wait for their access to end.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Hosts spin while they wait, so a hook also yields the core to the progress thread.
#[derive(PartialEq)]
enum Hook {
    /// MPICH polls each request.
    Polled,
    /// Open MPI calls a function whenever it makes progress.
    Progress,
    None,
}

static HOOK: LazyLock<Hook> = LazyLock::new(|| {
    if mpi().has("PMPIX_Grequest_start") {
        Hook::Polled
    } else if mpi().has("opal_progress_register") {
        Hook::Progress
    } else {
        Hook::None
    }
});
/// Whether the host has been given [`progress`] since it started.
static IS_HOOKED: AtomicBool = AtomicBool::new(false);

extern "C" fn progress() -> c_int {
    if RUNNING.load(Relaxed) > 0 && status::is_in_call() {
        thread::yield_now();
    }
    mpi().insist(complete_finished());
    0
}

/// Called as the host ends.
pub fn forget() {
    IS_HOOKED.store(false, SeqCst);
}

struct State {
    file: FileHandle,
    outcome: OnceLock<Result<u64>>,
    /// The request, if it was made before the access ended and is still to be completed.
    waiting: Mutex<Option<Handle>>,
}

impl State {
    fn finish(&self, outcome: Result<u64>) {
        let mut waiting = self.waiting.lock();
        self.outcome.get_or_init(|| outcome);
        let Some(request) = waiting.take() else { return };
        RUNNING.fetch_sub(1, Relaxed);
        if environment::is_concurrent() {
            mpi().insist(mpi().grequest_complete(request));
        } else {
            FINISHED.lock().push(request);
            HAS_FINISHED.store(true, SeqCst);
        }
    }

    fn wait(&self) {
        Caller.wait_until(&mut || self.outcome.get().is_some());
    }

    /// # Safety
    /// The pointer is the state of a request that the host has not freed.
    unsafe fn at<'a>(state: *const c_void) -> &'a Self {
        // SAFETY: the request holds a reference.
        unsafe { &*state.cast() }
    }
}

pub fn start(file: FileHandle, start: impl FnOnce(Done) -> Result<()>) -> Result<Handle> {
    if *HOOK == Hook::Progress && !IS_HOOKED.swap(true, SeqCst) {
        mpi().register_progress(progress)?;
    }
    complete_finished()?;
    let state = Arc::new(State { file, outcome: OnceLock::new(), waiting: Mutex::new(None) });
    let shared = Arc::clone(&state);
    start(Box::new(move |outcome| shared.finish(outcome)))?;
    if *HOOK == Hook::None && !environment::is_concurrent() {
        state.wait();
    }

    let pointer = Arc::into_raw(Arc::clone(&state)).cast();
    // SAFETY: these functions take this state, whose reference `free` gives back.
    let request = result(|request| unsafe {
        match *HOOK {
            Hook::Polled => {
                mpi().polled_grequest_start(query, free, no_cancel, poll, wait, pointer, request)
            }
            _ => mpi().grequest_start(query, free, no_cancel, pointer, request),
        }
    })?;
    let mut waiting = state.waiting.lock();
    match state.outcome.get() {
        Some(_) => mpi().grequest_complete(request)?,
        None => {
            RUNNING.fetch_add(1, Relaxed);
            *waiting = Some(request);
        }
    }
    Ok(request)
}

/// Taking the list guards against the host calling back into this.
pub fn complete_finished() -> Result<()> {
    if !(HAS_FINISHED.load(Relaxed) && HAS_FINISHED.swap(false, SeqCst)) {
        return Ok(());
    }
    let finished = mem::take(&mut *FINISHED.lock());
    finished.into_iter().try_for_each(|request| mpi().grequest_complete(request))
}

unsafe extern "C" fn query(state: *const c_void, status: *mut c_int) -> c_int {
    // SAFETY: the host passes the request's state and a status.
    let State { file, outcome, .. } = unsafe { State::at(state) };
    let outcome = outcome.wait();
    // SAFETY: as above.
    unsafe {
        mpi().insist(status::fill(status, *outcome.as_ref().unwrap_or(&0)));
        status::note(status, *file, outcome.as_ref().err())
    }
}

unsafe extern "C" fn free(state: *const c_void) -> c_int {
    // SAFETY: the host calls this once, and `start` made the reference.
    drop(unsafe { Arc::from_raw(state.cast::<State>()) });
    0
}

/// MPICH makes no progress of its own while it polls.
unsafe extern "C" fn poll(state: *const c_void, _: *mut c_int) -> c_int {
    // SAFETY: the host passes the request's state.
    if unsafe { State::at(state) }.outcome.get().is_none() {
        comm::nudge_host();
        thread::yield_now();
    }
    mpi().insist(complete_finished());
    0
}

unsafe extern "C" fn wait(
    count: c_int,
    states: *const *const c_void,
    _: f64,
    _: *mut c_int,
) -> c_int {
    // SAFETY: the host passes the states of so many requests.
    for &state in unsafe { slice::from_raw_parts(states, count as usize) } {
        // SAFETY: as above.
        unsafe { State::at(state) }.wait();
    }
    mpi().insist(complete_finished());
    0
}
