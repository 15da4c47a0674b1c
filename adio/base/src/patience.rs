//! What a waiting thread does before it sleeps: it spins for a moment, and then yields.
//!
//! Even where every rank could have a core, Linux at times puts two on one. Spinning would then
//! keep out the very rank that is waited for, and sleeping would hide the imbalance.

use std::{
    cell::Cell,
    hint, thread,
    time::{Duration, Instant},
};

const SPIN: Duration = Duration::from_micros(20);
const SPINS_PER_CLOCK: u32 = 32;
/// Longer than waking takes, or two ranks that answer each other would never both be awake.
const LIMIT: Duration = Duration::from_millis(2);
const BACKGROUND_LIMIT: Duration = Duration::from_micros(200);
/// The most that one stretch counts for. The rest was the caller's own work, or another's turn.
const LONGEST_STRETCH: Duration = Duration::from_micros(200);
/// A yield that lasts so long has fed a busy process, and the next would do so again.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// How long a thread then does without yielding.
const DISTRUST: Duration = Duration::from_millis(20);

thread_local! {
    static LAST_SLOW_YIELD: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Whether a waiting thread has a core to itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    Own,
    /// It takes turns with other threads of the job.
    Shared,
    /// It works for a program that may be computing on the same core.
    Background,
}

/// How long a thread has looked in vain.
#[derive(Default)]
pub struct Patience {
    spins: u32,
    spent: Duration,
    clock: Option<Instant>,
}

impl Patience {
    /// Lets a moment pass, unless it is time to sleep.
    #[inline]
    pub fn pause(&mut self, seat: Seat) -> bool {
        self.spins += 1;
        if seat == Seat::Own && !self.spins.is_multiple_of(SPINS_PER_CLOCK) {
            hint::spin_loop();
            return true;
        }
        self.consult_clock(seat)
    }

    fn consult_clock(&mut self, seat: Seat) -> bool {
        let now = Instant::now();
        self.spent += (now - self.clock.replace(now).unwrap_or(now)).min(LONGEST_STRETCH);
        let is_wary = || LAST_SLOW_YIELD.get().is_some_and(|then| now - then < DISTRUST);
        match seat {
            _ if self.spent >= LIMIT => return false,
            Seat::Background if self.spent >= BACKGROUND_LIMIT || is_wary() => return false,
            Seat::Own if self.spent < SPIN || is_wary() => return true,
            _ => thread::yield_now(),
        }
        if now.elapsed() > SLOW_YIELD {
            LAST_SLOW_YIELD.set(Some(now));
        }
        true
    }
}
