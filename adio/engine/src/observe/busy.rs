//! The time during which at least one request is in flight, however many overlap.

use parking_lot::Mutex;

/// How many are, and up to when the time has been counted.
#[derive(Default)]
pub(super) struct Busy(Mutex<(u32, u64)>);

impl Busy {
    pub const fn new() -> Self {
        Self(Mutex::new((0, 0)))
    }

    pub fn enter(&self, now: u64) {
        let (requests, since) = &mut *self.0.lock();
        if *requests == 0 {
            *since = now;
        }
        *requests += 1;
    }

    /// Gives the nanoseconds that no other request has counted.
    pub fn leave(&self, now: u64) -> u64 {
        let (requests, since) = &mut *self.0.lock();
        *requests -= 1;
        now.saturating_sub(std::mem::replace(since, now.max(*since)))
    }
}
