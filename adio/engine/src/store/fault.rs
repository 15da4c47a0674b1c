//! Surviving `SIGBUS` in a mapping of a file that was truncated, or whose disk is full or failing.
//!
//! A handler is installed only while some thread copies through such a mapping. It replaces the
//! mapping with anonymous memory, so that the copy runs to its end, and notes that it did.

use std::{
    cell::UnsafeCell,
    ffi::{c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst, compiler_fence},
};

use memmap2::MmapRaw;
use parking_lot::Mutex;

thread_local! {
    /// The first and the end address of the pages in use. The handler clears the end.
    static GUARDED: [AtomicUsize; 2] = const { [AtomicUsize::new(0), AtomicUsize::new(0)] };
}

/// How many threads need the handler.
static USERS: Mutex<usize> = Mutex::new(0);

/// The program's own action for `SIGBUS`.
struct Previous(UnsafeCell<libc::sigaction>);

// SAFETY: it is written only under `USERS`, while the handler that reads it is not installed.
unsafe impl Sync for Previous {}

// SAFETY: all zeros is the default action.
static PREVIOUS: Previous = Previous(UnsafeCell::new(unsafe { mem::zeroed() }));

/// Runs `copy`, and returns its result unless the file failed to back the mapping of whole pages.
pub(super) fn survive<T>(map: &MmapRaw, copy: impl FnOnce() -> T) -> Option<T> {
    let _handler = Handler::install();
    let start = map.as_ptr() as usize;
    let pages = [start, start + map.len()];
    let swap = |pages: [usize; 2]| {
        GUARDED.with(|guarded| [0, 1].map(|i| guarded[i].swap(pages[i], Relaxed)))
    };
    let outer = swap(pages);
    compiler_fence(SeqCst);
    let result = copy();
    compiler_fence(SeqCst);
    (swap(outer) == pages).then_some(result)
}

/// Holds the thread's own signal mask, since a fault whose signal is blocked ends the process.
struct Handler(libc::sigset_t);

impl Handler {
    fn install() -> Self {
        let mut users = USERS.lock();
        // SAFETY: zeros are valid for these C structures, and `USERS` guards `PREVIOUS`.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaddset(&mut action.sa_mask, libc::SIGBUS);
            if *users == 0 {
                libc::sigaction(libc::SIGBUS, &action, PREVIOUS.0.get());
            }
            *users += 1;
            let mut mask = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &action.sa_mask, &mut mask);
            Self(mask)
        }
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        let mut users = USERS.lock();
        *users -= 1;
        // SAFETY: both were filled in by `install`.
        unsafe {
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut());
            if *users == 0 {
                libc::sigaction(libc::SIGBUS, PREVIOUS.0.get(), ptr::null_mut());
            }
        }
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`. The pages that get replaced are this thread's own
    // mapping, and nothing here takes a lock.
    unsafe {
        let [start, end] = GUARDED.with(|guarded| [0, 1].map(|i| guarded[i].load(Relaxed)));
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        if (start..end).contains(&((*info).si_addr() as usize))
            && libc::mmap(
                start as *mut c_void,
                end - start,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            ) != libc::MAP_FAILED
        {
            GUARDED.with(|guarded| guarded[1].store(0, Relaxed));
            return;
        }
        // The signal is the program's. A fault repeats by itself; one that was sent is sent again.
        libc::sigaction(signal, PREVIOUS.0.get(), ptr::null_mut());
        if (*info).si_code <= 0 {
            libc::raise(signal);
        }
    }
}
