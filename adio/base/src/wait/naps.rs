//! How a thread sleeps when nothing may ring for what it waits for.

use std::{mem, time::Duration};

/// A nap is this part of the time that has passed in vain, so it adds little to any wait.
const NAP_DIVISOR: u32 = 8;
const FIRST_NAP: Duration = Duration::from_micros(50);

/// For a progress thread that only answers requests.
pub const LONGEST_SERVICE_NAP: Duration = Duration::from_millis(10);

/// After so many rings in a row that were for other threads, the progress thread stops listening.
const MOST_FALSE_ALARMS: u32 = 8;

pub fn nap(idle: Duration) -> Duration {
    FIRST_NAP + idle / NAP_DIVISOR
}

/// Counts the sleeps in a row that a ring has ended, with nothing to do afterwards.
#[derive(Default)]
pub struct FalseAlarms {
    count: u32,
    last_idle: Duration,
}

impl FalseAlarms {
    /// Follows a sleep before which nothing had happened for the time `idle`.
    pub fn note(&mut self, has_rung: bool, idle: Duration) {
        let was_in_vain = idle >= mem::replace(&mut self.last_idle, idle);
        self.count = if was_in_vain && has_rung { self.count + 1 } else { 0 };
    }

    /// Whether the thread had better sleep through the messages of neighbours, and look for them
    /// after naps. That spares those neighbours a system call for each message to the program's thread.
    pub fn are_too_many(&self) -> bool {
        self.count >= MOST_FALSE_ALARMS
    }
}
