//! mpio's own threads, which leave the program's signals to the program's threads.

use std::{
    io, mem, ptr,
    thread::{Builder, JoinHandle},
};

/// Linux ends the process if a thread has one of these blocked when its own instruction raises it.
const FAULTS: [i32; 6] =
    [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

pub fn spawn<T: Send + 'static>(
    name: &str,
    body: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    without_signals(|| Builder::new().name(name.into()).spawn(body))
}

/// Runs `body` with signals blocked. The threads that it starts inherit that, and keep it.
pub fn without_signals<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: zeros are a valid signal set, and the calls use only the sets that they are given.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for signal in FAULTS {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let outcome = body();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        outcome
    }
}
