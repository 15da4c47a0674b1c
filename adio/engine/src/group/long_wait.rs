//! Tells the user about a collective call that some rank has not made for a long time.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use rustix::time::{ClockId, clock_gettime};

/// How many seconds a rank waits before it says so. Zero is for ever.
#[derive(Default)]
pub(super) struct Patience(AtomicU64);

impl Patience {
    pub fn set(&self, seconds: u64) {
        self.0.store(seconds, Relaxed);
    }
}

/// One rank's wait in one call.
#[derive(Default)]
pub(super) struct Wait {
    /// In milliseconds.
    since: Option<u64>,
}

impl Wait {
    /// Called each time that the awaited message is not there. Gives the seconds of a wait that has
    /// just become too long. The patience then doubles, so that a program whose ranks often arrive
    /// far apart gets few warnings.
    pub fn overdue(&mut self, patience: &Patience) -> Option<u64> {
        // This clock is only a few loads, and takes no system call.
        let time = clock_gettime(ClockId::MonotonicCoarse);
        let now = time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000;
        let waited = now.saturating_sub(*self.since.get_or_insert(now)) / 1000;
        let limit = patience.0.load(Relaxed);
        (limit > 0 && waited >= limit).then(|| {
            self.since = Some(u64::MAX);
            patience.set(2 * limit);
            waited
        })
    }
}

/// Names parts of the tree, each of which lacks at least one of its ranks.
pub(super) fn name_missing(parts: impl Iterator<Item = Range<usize>>) -> String {
    let name = |part: Range<usize>| match part.len() {
        1 => format!("rank {}", part.start),
        _ => format!("some of the ranks {} to {}", part.start, part.end - 1),
    };
    parts.map(name).collect::<Vec<_>>().join(", ")
}
