//! Waiting over a host.
//!
//! Neighbours ring a doorbell, but the host cannot, so a thread that must ask the host sleeps in
//! naps that grow with the time since anything happened.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    ptr,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use mpio_base::{
    Bell, Progress, Result,
    mailbox::{Doorbell, Ticket},
    wait::{LONGEST_SERVICE_NAP, Pace, Waiter, nap, note_activity, wait},
};
use parking_lot::Mutex;

use super::{
    link::{self, Polled},
    node::NODE,
};
use crate::{
    abi::{Handle, Status},
    environment,
    mpi::{mpi, no_cancel, result},
};

const LONGEST_NAP: Duration = Duration::from_millis(1);
/// A long wait may be one for the program's own messages, of which each test moves only a few
/// kilobytes. So after this time, a nap begins with a burst of tests.
const BURST_AFTER: Duration = Duration::from_millis(4);
const BURST_LEN: u32 = 64;
const BURST_TIME: Duration = Duration::from_micros(50);
/// While a long message is on its way.
const POLLS_PER_YIELD: u32 = 4;

pub static PROGRESS: LazyLock<Arc<Progress>> =
    LazyLock::new(|| Progress::new(Arc::new(Background)));
/// Whether the progress thread has a new task, or storage has finished a request.
static HAS_NEWS: AtomicBool = AtomicBool::new(false);
/// How many threads of the program ask the host for messages while they wait.
static POLLING_CALLERS: AtomicUsize = AtomicUsize::new(0);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);
/// A request that is never complete: testing it makes the host progress.
static NUDGE: Mutex<Option<Handle>> = Mutex::new(None);

thread_local! {
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
}

/// The bell of the program's threads.
pub struct Caller;

impl Bell for Caller {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        let polls = link::must_poll();
        if polls {
            POLLING_CALLERS.fetch_add(1, SeqCst);
        }
        wait_here(WaitingThread::new(), done);
        if polls {
            POLLING_CALLERS.fetch_sub(1, SeqCst);
        }
        hand_over_unsent();
        self.settle();
    }

    fn settle(&self) {
        let is_outermost = || !IS_WAITING.get() && !Progress::is_current_thread();
        if link::has_unsent() && !environment::is_concurrent() && is_outermost() {
            wait_here(WaitingThread::new(), &mut || !link::has_unsent());
        }
    }

    fn ring(&self) {
        note_activity();
        NODE.mailbox.inbox().bell().ring();
    }

    fn has_own_core(&self) -> bool {
        WaitingThread::new().pace() == Pace::Spin
    }
}

struct Background;

impl Bell for Background {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        // Nobody else may be about to push out what the last task sent.
        let thread = WaitingThread { is_between_tasks: true, ..WaitingThread::new() };
        wait_here(thread, &mut || done() && (!has_unsent() || IS_STOPPING.load(SeqCst)));
    }

    fn ring(&self) {
        HAS_NEWS.store(true, SeqCst);
        NODE.mailbox.inbox().service_bell().ring();
        NODE.mailbox.inbox().bell().ring();
    }
}

fn wait_here(thread: WaitingThread, done: &mut dyn FnMut() -> bool) {
    let was_waiting = IS_WAITING.replace(true);
    wait(thread, done);
    IS_WAITING.set(was_waiting);
}

/// What the progress thread could help on its way.
#[inline]
fn has_unsent() -> bool {
    NODE.mailbox.has_backlog() || (link::has_unsent() && environment::is_concurrent())
}

/// This thread may now go back to the program, while a receiver waits for the rest of a message.
/// The progress thread does not rest before that has gone, so any task will do.
#[inline]
pub fn hand_over_unsent() {
    if has_unsent() && !IS_WAITING.get() && !Progress::is_current_thread() {
        match PROGRESS.start() {
            Ok(()) => PROGRESS.spawn(async {}),
            Err(_) => wait_here(WaitingThread::new(), &mut || !NODE.mailbox.has_backlog()),
        }
    }
}

/// The program may have messages of its own under way, for which another rank waits.
pub fn nudge_host() {
    extern "C" fn query(_: *const c_void, _: *mut c_int) -> c_int {
        0
    }
    extern "C" fn free(_: *const c_void) -> c_int {
        0
    }
    let Some(mut nudge) = NUDGE.try_lock().filter(|_| !IS_STOPPING.load(SeqCst)) else { return };
    let request = nudge.get_or_insert_with(|| {
        // SAFETY: the functions use no state.
        mpi().insist(result(|it| unsafe {
            mpi().grequest_start(query, free, no_cancel, ptr::null(), it)
        }))
    });
    mpi().insist(mpi().test(request, &mut 0, &mut Status::default()));
}

/// Ends the progress thread, and what waiting holds of the host.
pub fn stop() -> Result<()> {
    IS_STOPPING.store(true, SeqCst);
    PROGRESS.stop();
    let Some(mut request) = NUDGE.lock().take() else { return Ok(()) };
    mpi().grequest_complete(request).and_then(|()| mpi().request_free(&mut request))
}

pub fn resume() {
    if IS_STOPPING.swap(false, SeqCst) {
        PROGRESS.resume();
    }
}

struct WaitingThread {
    is_background: bool,
    /// Whether this is the progress thread's own loop, and not a wait within a task.
    is_between_tasks: bool,
    polls: u32,
}

impl WaitingThread {
    #[inline]
    fn new() -> Self {
        let is_background = Progress::is_current_thread();
        Self { is_background, is_between_tasks: false, polls: 0 }
    }

    /// Says whether to look again at once.
    fn poll_links(&mut self) -> bool {
        let polled = mpi().insist(link::poll());
        // A thread that waits moves its own messages, and a second one would only take its core.
        if self.is_background && !PROGRESS.has_work() && POLLING_CALLERS.load(SeqCst) > 0 {
            return false;
        }
        if polled == Polled::Transferring {
            self.polls = self.polls.wrapping_add(1);
            // The other end may need this core. A background thread would lose it to the program.
            if !self.is_background && self.polls.is_multiple_of(POLLS_PER_YIELD) {
                thread::yield_now();
            }
        }
        polled != Polled::Idle
    }

    fn has_only_services(&self) -> bool {
        self.is_between_tasks && !PROGRESS.has_work() && !has_unsent()
    }

    fn longest_sleep(&self, idle: Duration) -> Option<Duration> {
        let longest = if self.has_only_services() { LONGEST_SERVICE_NAP } else { LONGEST_NAP };
        match link::must_poll() {
            true => Some(nap(idle).min(longest)),
            false => (!self.is_background).then_some(LONGEST_NAP),
        }
    }
}

impl Waiter for WaitingThread {
    #[inline]
    fn poll(&mut self, thorough: bool) -> bool {
        // The storage of the program's threads is no reason for an idle service to stay awake.
        if self.is_background && HAS_NEWS.swap(false, SeqCst) && PROGRESS.has_work() {
            note_activity();
        }
        NODE.mailbox.poll(thorough) | (link::must_poll() && self.poll_links())
            || thorough && self.is_between_tasks && NODE.mailbox.is_held_up()
    }

    #[inline]
    fn pace(&self) -> Pace {
        Pace::choose(&PROGRESS, self.is_background, NODE.is_crowded())
    }

    fn doorbell(&self) -> &'static Doorbell {
        let inbox = NODE.mailbox.inbox();
        if self.has_only_services() { inbox.service_bell() } else { inbox.bell() }
    }

    fn sleep(&mut self, bell: &Doorbell, ticket: Ticket, idle: Duration) {
        if !self.is_background {
            let is_long = idle >= BURST_AFTER && self.pace() != Pace::Sleep;
            let (start, tests) = (Instant::now(), if is_long { BURST_LEN } else { 1 });
            // Polling the links has made the host progress once already.
            let tests = u32::from(link::must_poll())..tests;
            tests.take_while(|_| start.elapsed() < BURST_TIME).for_each(|_| nudge_host());
        }
        bell.sleep(ticket, self.longest_sleep(idle));
    }
}
