//! Waiting: keep messages moving, spin and yield for a moment, then sleep.
//!
//! Neighbours ring a doorbell, but the host cannot, so a thread that must serve the host sleeps in
//! naps that grow with the time since anything happened.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    ptr,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use mpio_base::{Bell, Lane, Progress, Result};
use mpio_base::{Patience, Seat, mailbox::doorbell::Doorbell};
use parking_lot::Mutex;

use super::{link, post::POST};
use crate::{
    abi::{Handle, Status},
    environment,
    mpi::{mpi, result},
};

/// A nap is this part of the time that has passed in vain, so it adds little to any wait.
const NAP_DIVISOR: u32 = 8;
const FIRST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(1);
const LONGEST_BACKGROUND_NAP: Duration = Duration::from_millis(10);
/// Each test may move only a few kilobytes of the program's messages, so a nap follows many.
const NUDGES: u32 = 64;
/// After so many rings in a row that were for other threads, the progress thread stops listening.
const FALSE_ALARMS: u32 = 8;

pub static PROGRESS: LazyLock<Arc<Progress>> =
    LazyLock::new(|| Progress::new(Arc::new(Background)));
/// Wakes the progress thread for a new task while it does not listen to the station.
static NEW_TASK: LazyLock<Doorbell> = LazyLock::new(Doorbell::default);
static HAS_NEW_TASK: AtomicBool = AtomicBool::new(false);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);
/// A request that is never complete: testing it makes the host progress.
static NUDGE: Mutex<Option<Handle>> = Mutex::new(None);

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
    /// Whether the engine has got something done on this thread.
    static WAS_ACTIVE: Cell<bool> = const { Cell::new(false) };
}

/// The bell of the program's threads.
pub struct Caller;

impl Bell for Caller {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        Waiter::new().wait(done);
        hand_over_unsent();
    }

    fn ring(&self) {
        note_activity();
        POST.own.ring();
    }

    fn has_own_core(&self) -> bool {
        seat() == Seat::Own
    }
}

struct Background;

impl Bell for Background {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        IS_BACKGROUND.set(true);
        // Nobody else may be about to push out what the last task sent.
        Waiter::new().wait(&mut || done() && (!has_unsent() || IS_STOPPING.load(SeqCst)));
    }

    fn ring(&self) {
        HAS_NEW_TASK.store(true, SeqCst);
        NEW_TASK.ring();
        POST.own.ring();
    }
}

pub fn note_activity() {
    WAS_ACTIVE.set(true);
}

pub fn after_sending() {
    note_activity();
    if !IS_WAITING.get() {
        hand_over_unsent();
    }
}

fn may_call_host() -> bool {
    !IS_BACKGROUND.get() || environment::is_concurrent()
}

/// Says whether a message between nodes moved.
pub fn poll_links() -> bool {
    link::any_open() && may_call_host() && mpi().insist(link::poll())
}

/// What the progress thread could help on its way.
fn has_unsent() -> bool {
    POST.has_backlog() || (link::has_unsent() && environment::is_concurrent())
}

/// This thread may now go back to the program, while a receiver waits for the rest of a message.
/// The progress thread does not rest before that has gone, so any task will do.
fn hand_over_unsent() {
    if has_unsent() && !IS_BACKGROUND.get() {
        match PROGRESS.start() {
            Ok(()) => PROGRESS.spawn(Lane::unique(), Box::pin(async {})),
            Err(_) => Waiter::new().wait(&mut || !POST.has_backlog()),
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
    let Some(mut nudge) = NUDGE.try_lock() else { return };
    let request = nudge.get_or_insert_with(|| {
        let cancel = crate::mpi::no_cancel;
        // SAFETY: the functions use no state.
        mpi().insist(result(|it| unsafe {
            mpi().grequest_start(query, free, cancel, ptr::null(), it)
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

struct Waiter {
    seat: Seat,
    patience: Patience,
    /// Since when it has slept with nothing happening.
    idle_since: Option<Instant>,
    false_alarms: u32,
}

impl Waiter {
    fn new() -> Self {
        Self { seat: seat(), patience: Patience::default(), idle_since: None, false_alarms: 0 }
    }

    fn is_background(&self) -> bool {
        self.seat == Seat::Background
    }

    fn wait(mut self, done: &mut dyn FnMut() -> bool) {
        let was_waiting = IS_WAITING.replace(true);
        while !self.look(done) && !self.pause(done) {}
        IS_WAITING.set(was_waiting);
    }

    /// Moves messages, and says whether the wait is over.
    fn look(&mut self, done: &mut dyn FnMut() -> bool) -> bool {
        let has_new_task = self.is_background() && HAS_NEW_TASK.swap(false, SeqCst);
        // Frames that arrive may be for another thread, so they keep only callers awake.
        let mut moved = POST.poll() && (!self.is_background() || POST.has_backlog());
        moved |= poll_links() && !self.is_background();
        let is_done = done();
        if WAS_ACTIVE.replace(false) || moved || has_new_task {
            (self.idle_since, self.false_alarms, self.patience) = (None, 0, Patience::default());
        }
        is_done
    }

    /// Lets some time pass. Says whether a last look before sleeping found the wait over.
    fn pause(&mut self, done: &mut dyn FnMut() -> bool) -> bool {
        !self.patience.pause(self.seat) && self.sleep(done)
    }

    fn sleep(&mut self, done: &mut dyn FnMut() -> bool) -> bool {
        let idle =
            self.idle_since.get_or_insert_with(Instant::now).elapsed() + FIRST_NAP * NAP_DIVISOR;
        if !self.is_background() {
            (0..NUDGES).for_each(|_| nudge_host());
        }
        let is_deaf = self.is_background() && self.false_alarms >= FALSE_ALARMS;
        let bell = if is_deaf { &*NEW_TASK } else { &POST.own.bell };
        let ticket = bell.arm();
        if self.look(done) {
            return true;
        }
        if self.idle_since.is_some() {
            bell.sleep(ticket, self.nap(idle, is_deaf));
            self.false_alarms = if bell.has_rung(ticket) { self.false_alarms + 1 } else { 0 };
        }
        false
    }

    /// How long to sleep at most.
    fn nap(&self, idle: Duration, is_deaf: bool) -> Option<Duration> {
        let must_look = is_deaf || (link::any_open() && may_call_host());
        match (must_look, self.is_background()) {
            (true, false) => Some((idle / NAP_DIVISOR).min(LONGEST_NAP)),
            (true, true) => Some((idle / NAP_DIVISOR).min(LONGEST_BACKGROUND_NAP)),
            (false, false) => Some(LONGEST_NAP),
            (false, true) => None,
        }
    }
}

fn seat() -> Seat {
    match IS_BACKGROUND.get() {
        true => Seat::Background,
        false if is_crowded() || PROGRESS.has_work() => Seat::Shared,
        false => Seat::Own,
    }
}

fn is_crowded() -> bool {
    // Not the cores of this process, since a host's launcher may bind each rank to one.
    // SAFETY: this only asks for a number.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } as usize);
    POST.population() > *CORES
}
