//! The one loop in which every thread of mpio waits.

use std::{ptr, time::Duration};

use super::backoff::{Backoff, Pace};
use crate::mailbox::{Doorbell, Ticket};

/// The parts of a wait that depend on the thread, and on the MPI beneath.
pub trait Waiter {
    /// Moves messages, and says whether any moved. The last poll before a sleep is `thorough`.
    fn poll(&mut self, thorough: bool) -> bool;

    fn pace(&self) -> Pace;

    /// The doorbell for the next sleep.
    fn doorbell(&self) -> &'static Doorbell;

    /// Sleeps on that doorbell. Nothing has happened for the time `idle`.
    fn sleep(&mut self, bell: &'static Doorbell, ticket: Ticket, idle: Duration);
}

/// Calls `done` until it returns true. It never sleeps past a ring that came after the last call
/// began.
#[inline]
pub fn wait(mut waiter: impl Waiter, mut done: impl FnMut() -> bool) {
    let mut backoff = Backoff::default();
    loop {
        let moved = waiter.poll(false);
        if done() {
            return;
        }
        let pace = waiter.pace();
        if backoff.observe(moved, pace) || backoff.pause(pace) {
            continue;
        }
        if look_and_sleep(&mut waiter, &mut backoff, pace, &mut done) {
            return;
        }
    }
}

/// Sleeps unless a last look finds work. Says whether that look found the wait over.
#[cold]
fn look_and_sleep(
    waiter: &mut dyn Waiter,
    backoff: &mut Backoff,
    pace: Pace,
    done: &mut dyn FnMut() -> bool,
) -> bool {
    let bell = waiter.doorbell();
    let ticket = bell.arm();
    let moved = waiter.poll(true);
    if done() {
        return true;
    }
    // That look may have begun work for which another doorbell rings.
    if !backoff.observe(moved, pace) && ptr::eq(bell, waiter.doorbell()) {
        waiter.sleep(bell, ticket, backoff.idle());
        backoff.observe(bell.has_rung(ticket), pace);
    }
    false
}
