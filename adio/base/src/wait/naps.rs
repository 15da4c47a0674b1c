//! How a thread sleeps when nothing may ring for what it waits for.

use std::time::Duration;

/// A nap is this part of the time that has passed in vain, so it adds little to any wait.
const NAP_DIVISOR: u32 = 8;
const FIRST_NAP: Duration = Duration::from_micros(50);

/// For a progress thread that only answers requests.
pub const LONGEST_SERVICE_NAP: Duration = Duration::from_millis(10);

pub fn nap(idle: Duration) -> Duration {
    FIRST_NAP + idle / NAP_DIVISOR
}
