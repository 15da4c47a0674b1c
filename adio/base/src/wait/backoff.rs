//! What a waiting thread does before it sleeps: it spins for a moment, and then yields.
//!
//! Even where every rank could have a core, Linux at times puts two on one. Spinning would then
//! keep out the very rank that is waited for, and sleeping would hide the imbalance.

use std::{
    cell::Cell,
    hint, thread,
    time::{Duration, Instant},
};

use crate::Progress;

const SPIN: Duration = Duration::from_micros(20);
const SPINS_PER_CLOCK: u32 = 32;
/// Longer than waking takes, or two ranks that answer each other would never both be awake.
const LIMIT: Duration = Duration::from_millis(2);
const BACKGROUND_LIMIT: Duration = Duration::from_micros(200);
/// The most that one pause counts for. The rest was the caller's own work, or another's turn.
const LONGEST_PAUSE: Duration = Duration::from_micros(200);
/// A yield that lasts so long gave the core to a busy process, and the next would do so again.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// How long a thread then does without yielding.
const NO_YIELD_PERIOD: Duration = Duration::from_millis(20);

thread_local! {
    static LAST_SLOW_YIELD: Cell<Option<Instant>> = const { Cell::new(None) };
    static WAS_ACTIVE: Cell<bool> = const { Cell::new(false) };
}

/// Records that this thread has got something done, so that more is likely to follow soon.
#[inline]
pub fn note_activity() {
    WAS_ACTIVE.set(true);
}

/// How a thread spends the time before it sleeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It has a core to itself.
    Spin,
    /// It takes turns with other threads of the job.
    Yield,
    /// It works for a program that may be computing on the same core, so it yields only briefly.
    Background,
    /// It sleeps at once, and leaves the core to the threads and daemons that serve the storage.
    Sleep,
}

impl Pace {
    /// `is_crowded` says whether the ranks of this machine outnumber its cores.
    #[inline]
    pub fn choose(progress: &Progress, is_background: bool, is_crowded: bool) -> Self {
        match () {
            _ if progress.is_waiting_for_storage() => Self::Sleep,
            _ if is_background => Self::Background,
            _ if is_crowded || progress.has_work() => Self::Yield,
            _ => Self::Spin,
        }
    }
}

/// How long a thread has looked in vain.
#[derive(Default)]
pub struct Backoff {
    spins: u32,
    spent: Duration,
    clock: Option<Instant>,
    first_sleep: Option<Instant>,
}

impl Backoff {
    /// Says whether to look again at once, and starts over if this thread has had something to do.
    /// Messages that `moved` past a background thread are mostly for other threads.
    #[inline]
    pub fn observe(&mut self, moved: bool, pace: Pace) -> bool {
        let was_active = WAS_ACTIVE.replace(false);
        if was_active || (moved && pace != Pace::Background) {
            *self = Self::default();
        }
        was_active || moved
    }

    /// Lets a moment pass, unless it is time to sleep.
    #[inline]
    pub fn pause(&mut self, pace: Pace) -> bool {
        self.spins = self.spins.wrapping_add(1);
        if pace == Pace::Spin && self.spent < LIMIT && !self.spins.is_multiple_of(SPINS_PER_CLOCK) {
            hint::spin_loop();
            return true;
        }
        pace != Pace::Sleep && self.pause_by_the_clock(pace)
    }

    fn pause_by_the_clock(&mut self, pace: Pace) -> bool {
        let now = Instant::now();
        self.spent += (now - self.clock.replace(now).unwrap_or(now)).min(LONGEST_PAUSE);
        let shuns_yield = || LAST_SLOW_YIELD.get().is_some_and(|at| now - at < NO_YIELD_PERIOD);
        match pace {
            _ if self.spent >= LIMIT => return false,
            Pace::Background if self.spent >= BACKGROUND_LIMIT || shuns_yield() => return false,
            Pace::Spin if self.spent < SPIN || shuns_yield() => return true,
            _ => thread::yield_now(),
        }
        if now.elapsed() > SLOW_YIELD {
            LAST_SLOW_YIELD.set(Some(now));
        }
        true
    }

    /// The time since the first sleep after anything happened.
    pub fn idle(&mut self) -> Duration {
        self.first_sleep.get_or_insert_with(Instant::now).elapsed()
    }
}
