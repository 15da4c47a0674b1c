//! Surviving `SIGBUS` in a mapping of a file that was truncated, or whose disk is full or failing.
//!
//! A handler is installed only while some thread copies through such a mapping. It replaces the
//! mapping with anonymous memory, so that the copy runs to its end, and notes that it did. Any other
//! `SIGBUS` goes on to the program's action, which the program may change at any time.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst, compiler_fence},
};

use libc::{SIGBUS, siginfo_t};
use memmap2::MmapRaw;
use parking_lot::Mutex;

thread_local! {
    /// The first and the end address of the pages in use. The handler clears the end.
    static GUARDED: [AtomicUsize; 2] = const { [AtomicUsize::new(0), AtomicUsize::new(0)] };
    /// The signal that was last passed on, and the depth of the stack at that time.
    static PASSED: [AtomicUsize; 2] = const { [AtomicUsize::new(0), AtomicUsize::new(0)] };
}

struct Installation {
    /// How many threads need the handler.
    users: usize,
    programs: libc::sigaction,
}

// SAFETY: all zeros is the default action.
const DEFAULT_ACTION: libc::sigaction = unsafe { mem::zeroed() };

static INSTALLATION: Mutex<Installation> =
    Mutex::new(Installation { users: 0, programs: DEFAULT_ACTION });

/// Those parts of the program's action which the handler reads, since it can take no lock.
static PROGRAMS_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static PROGRAMS_FLAGS: AtomicI32 = AtomicI32::new(0);

/// Runs `copy`, and returns its result unless the file failed to back the mapping of whole pages.
pub(super) fn survive<T>(map: &MmapRaw, copy: impl FnOnce() -> T) -> Option<T> {
    let _handler = Handler::install();
    let start = map.as_ptr() as usize;
    let pages = [start, start + map.len()];
    let outer = GUARDED.with(|guarded| swap(guarded, pages));
    compiler_fence(SeqCst);
    let result = copy();
    compiler_fence(SeqCst);
    (GUARDED.with(|guarded| swap(guarded, outer)) == pages).then_some(result)
}

fn swap(cells: &[AtomicUsize; 2], values: [usize; 2]) -> [usize; 2] {
    [0, 1].map(|i| cells[i].swap(values[i], Relaxed))
}

/// Sets the action for `SIGBUS`, and returns the one before unless that was mpio's.
fn exchange(action: &libc::sigaction) -> Option<libc::sigaction> {
    // SAFETY: zeros are a valid action, and each one that is set here is mpio's or the program's.
    let before = unsafe {
        let mut before: libc::sigaction = mem::zeroed();
        libc::sigaction(SIGBUS, action, &mut before);
        before
    };
    (before.sa_sigaction != on_fault as *const () as usize).then_some(before)
}

/// Holds the thread's own signal mask, since a fault whose signal is blocked ends the process.
struct Handler(libc::sigset_t);

impl Handler {
    /// Each copy does this anew, in case the program has set an action since the last one began.
    fn install() -> Self {
        // SAFETY: zeros are valid for these C structures.
        let (mut action, mut mask): (libc::sigaction, _) =
            unsafe { (mem::zeroed(), mem::zeroed()) };
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        // SAFETY: the calls use only the sets that they are given.
        unsafe {
            libc::sigaddset(&mut action.sa_mask, SIGBUS);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &action.sa_mask, &mut mask);
        }
        let mut installation = INSTALLATION.lock();
        installation.users += 1;
        if let Some(programs) = exchange(&action) {
            installation.programs = programs;
            PROGRAMS_FLAGS.store(programs.sa_flags, SeqCst);
            PROGRAMS_HANDLER.store(programs.sa_sigaction, SeqCst);
        }
        Self(mask)
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        // SAFETY: `install` has filled in the mask.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        let mut installation = INSTALLATION.lock();
        installation.users -= 1;
        if installation.users == 0
            && let Some(newer) = exchange(&installation.programs)
        {
            exchange(&newer);
        }
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let [start, end] = GUARDED.with(|guarded| [0, 1].map(|i| guarded[i].load(Relaxed)));
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the kernel passes a valid `info`. The pages that get replaced are this thread's own
    // mapping, and nothing here takes a lock.
    unsafe {
        if (*info).si_code > 0
            && (start..end).contains(&((*info).si_addr() as usize))
            && libc::mmap(start as *mut c_void, end - start, access, flags, -1, 0)
                != libc::MAP_FAILED
        {
            GUARDED.with(|guarded| guarded[1].store(0, Relaxed));
        } else {
            pass_on(signal, info, context);
        }
    }
}

/// Does what the program's action asks for, while mpio's handler stays for the other threads.
///
/// # Safety
/// The arguments are those of a signal handler.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let (handler, flags) = (PROGRAMS_HANDLER.load(SeqCst), PROGRAMS_FLAGS.load(SeqCst));
    // A handler that was set during a copy may call the one that it replaced, which is this one.
    let depth = (&raw const handler).addr();
    let [last_info, last_depth] = PASSED.with(|passed| swap(passed, [info.addr(), depth]));
    let is_loop = last_info == info.addr() && depth < last_depth;
    // SAFETY: `info` is valid, and the flags say which signature the program's handler has.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        if handler == libc::SIG_IGN && was_sent {
        } else if is_loop || [libc::SIG_DFL, libc::SIG_IGN].contains(&handler) {
            // A fault repeats by itself; a signal that was sent is sent again.
            libc::signal(signal, libc::SIG_DFL);
            if was_sent {
                libc::raise(signal);
            }
        } else {
            if flags & libc::SA_RESETHAND != 0 {
                libc::signal(signal, libc::SIG_DFL);
            }
            if flags & libc::SA_SIGINFO != 0 {
                mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                    signal, info, context,
                );
            } else {
                mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal);
            }
        }
    }
    PASSED.with(|passed| swap(passed, [0, 0]));
}
