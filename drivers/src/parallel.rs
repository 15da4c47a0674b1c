//! Blocking work on several files at once.

use std::thread;

use mpio_base::thread::without_signals;
use parking_lot::Mutex;

const MAX_THREADS: usize = 16;

/// Does all the jobs on at most `threads` threads, of which the caller's is one.
pub(crate) fn for_each<J>(
    threads: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) + Sync,
) {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        for _ in 1..threads.min(MAX_THREADS) {
            // The others do the share of a thread that cannot start.
            let _ = without_signals(|| thread::Builder::new().spawn_scoped(scope, drain));
        }
        drain();
    });
}
