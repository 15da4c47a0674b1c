//! How a thread waits: it keeps messages moving, spins or yields for a moment, and then sleeps.

mod backoff;
mod event_loop;
mod naps;

pub use backoff::{Pace, note_activity};
pub use event_loop::{Waiter, wait};
pub use naps::{LONGEST_SERVICE_NAP, nap};
