//! A word in shared memory that threads sleep on.
//!
//! A waiter arms it, looks for work once more, and sleeps. A ringer publishes work and then looks
//! whether it is armed. Each has a full fence between its write and its read, so at least one of
//! them sees the other.

use std::{sync::atomic::Ordering, time::Duration};

use super::sync::{Futex, fence};

const ARMED: u32 = 1;

/// The low bit says that someone may sleep; the rest counts rings that found it set.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Doorbell(Futex);

/// The state of a bell as it was armed.
pub type Ticket = u32;

impl Doorbell {
    #[inline]
    pub fn ring(&self) {
        fence(Ordering::SeqCst);
        let state = self.0.load(Ordering::Relaxed);
        if state & ARMED != 0 {
            let next = state.wrapping_add(1);
            // Whoever wins this wakes the sleepers for all.
            if self.0.compare_exchange(state, next, Ordering::SeqCst, Ordering::Relaxed).is_ok() {
                self.0.wake_all();
            }
        }
    }

    pub fn arm(&self) -> Ticket {
        let ticket = self.0.fetch_or(ARMED, Ordering::SeqCst) | ARMED;
        fence(Ordering::SeqCst);
        ticket
    }

    pub fn has_rung(&self, ticket: Ticket) -> bool {
        self.0.load(Ordering::SeqCst) != ticket
    }

    /// Sleeps unless the bell has rung since it was armed. It may return early.
    pub fn sleep(&self, ticket: Ticket, limit: Option<Duration>) {
        self.0.wait(ticket, limit);
    }
}
