//! What the MPI beneath calls around the program's own communication, and at its end.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Weak,
        atomic::{
            AtomicBool, AtomicU32, AtomicU64,
            Ordering::{Relaxed, SeqCst},
        },
    },
    time::{Duration, Instant},
};

use mpio_base::{Bell, Progress, block_on, poll_once, stderr};
use parking_lot::Mutex;

use super::Process;

/// How long an abort waits for the storage.
const LAST_WRITES: Duration = Duration::from_secs(10);

/// Whether a hint has ever asked for the cache. Until then, a message costs one look at this.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static HEARD: AtomicU64 = AtomicU64::new(0);
static HAS_OUTSIDERS: AtomicBool = AtomicBool::new(false);
/// A simulation has several processes in one.
static PROCESSES: Mutex<Vec<Weak<Process>>> = Mutex::new(Vec::new());

#[inline(always)]
pub fn is_watched() -> bool {
    IS_WATCHED.load(Relaxed)
}

pub(super) fn count() -> u64 {
    HEARD.load(SeqCst)
}

pub(super) fn has_outsiders() -> bool {
    HAS_OUTSIDERS.load(SeqCst)
}

pub(super) fn watch(process: &Arc<Process>) {
    static OWNER: AtomicU32 = AtomicU32::new(0);
    extern "C" fn at_exit() {
        // A child that was forked has a copy of the logs, which are not its own to write.
        if OWNER.load(Relaxed) == std::process::id() {
            each_process(
                |_| true,
                |process, bell| {
                    block_on(bell, process.write_out());
                    process
                        .users()
                        .iter()
                        .filter_map(|it| it.last_failure())
                        .for_each(stderr::warn);
                },
            );
        }
    }
    if !IS_WATCHED.swap(true, SeqCst) {
        OWNER.store(std::process::id(), Relaxed);
        // SAFETY: the function is safe to call, and the C library forgets it if mpio is unloaded.
        unsafe { libc::atexit(at_exit) };
    }
    let mut processes = PROCESSES.lock();
    processes.retain(|it| it.strong_count() > 0 && it.as_ptr() != Arc::as_ptr(process));
    processes.push(Arc::downgrade(process));
}

/// Works on a thread of the program. A panic has been printed, and must not stop the program's call.
#[inline(never)]
fn each_process(is_meant: fn(&Process) -> bool, work: impl Fn(&Process, &dyn Bell)) {
    let meant = |it: &Weak<Process>| it.upgrade().filter(|it| is_meant(it));
    let processes: Vec<_> = PROCESSES.lock().iter().filter_map(meant).collect();
    for process in processes.iter().filter(|_| !Progress::is_current_thread()) {
        if let Some(comm) = process.users().iter().find_map(|user| user.comm.upgrade()) {
            let _ = catch_unwind(AssertUnwindSafe(|| work(process, comm.bell())));
        }
    }
}

/// What a call of the program can pass between processes.
#[derive(Clone, Copy)]
pub enum Communication {
    /// This process may learn something by it, but no other.
    Hears,
    /// Both may. Even a receive tells, if the send was synchronous.
    Tells,
    /// The other processes may be of another job.
    Meets,
}

/// Makes such a call.
#[inline(always)]
pub fn around<T>(communication: Communication, call: impl FnOnce() -> T) -> T {
    before(communication);
    let output = call();
    after();
    output
}

/// This and [`after`] are what [`around`] does. The C entry points call them, to spare the build a closure for each.
#[inline]
pub fn before(communication: Communication) {
    match communication {
        Communication::Hears => {}
        Communication::Tells => before_telling(),
        Communication::Meets => {
            meet_outsiders();
            before_telling();
        }
    }
}

#[inline]
pub fn after() {
    if is_watched() {
        HEARD.fetch_add(1, SeqCst);
    }
}

/// Comes before a call by which another process could learn something. A write that fails is kept
/// for its file's next call to return.
#[inline(always)]
pub fn before_telling() {
    #[inline(never)]
    fn release() {
        each_process(Process::owes, |process, bell| block_on(bell, process.release(None)));
    }
    if is_watched() {
        release();
    }
}

/// The same as [`around`] for a simulated process, which is about to send or has received.
pub async fn exchange(progress: &Progress) {
    let process = Process::of(progress);
    process.release(None).await;
    process.note_hearing();
}

/// From now on, the process may talk to others that are not of its job, or use files without mpio.
pub fn meet_outsiders() {
    if !HAS_OUTSIDERS.swap(true, SeqCst) {
        each_process(
            |_| true,
            |process, bell| {
                process.note_debt();
                process.users().iter().for_each(|user| block_on(bell, user.end_guarantee()));
            },
        );
    }
}

/// Writes out what this rank holds, unless that takes too long.
pub fn before_abort() {
    each_process(
        |process| process.held.used() > 0,
        |process, bell| {
            let deadline = Instant::now() + LAST_WRITES;
            let (mut writes, mut is_done) =
                (Box::pin(Progress::beside_others(process.write_out())), false);
            bell.wait_until(&mut || {
                is_done = is_done || poll_once(writes.as_mut()).is_ready();
                is_done || Instant::now() > deadline
            });
            if !is_done {
                stderr::warn("the storage has not taken the held writes in time, so they are lost");
            }
            // Dropping it would wait for the storage.
            std::mem::forget(writes);
            process.users().iter().filter_map(|it| it.last_failure()).for_each(stderr::warn);
        },
    );
}
