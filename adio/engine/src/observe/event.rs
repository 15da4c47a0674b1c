//! What there is to see: the program's calls, and the engine's phases within them.

use std::{
    ops::Range,
    sync::OnceLock,
    time::{Instant, SystemTime},
};

use mpio_record::{Call, Direction};

use super::stats::Counter;

pub(super) struct Event<'a> {
    /// The name of the file, as a string of JSON.
    pub file: &'a str,
    pub kind: Kind<'a>,
}

pub(super) enum Kind<'a> {
    Call(&'a Call),
    Phase(Phase),
}

pub(super) struct Phase {
    pub counter: Counter,
    /// Nanoseconds since 1970.
    pub time: Range<u64>,
    /// The bytes of the file that it read or wrote.
    pub transfer: Option<(Direction, Range<u64>)>,
}

/// Nanoseconds since 1970, the one clock that nodes have in common. The wall clock is read only
/// once, so events keep their order.
#[inline]
pub(crate) fn now() -> u64 {
    static ORIGIN: OnceLock<(Instant, u64)> = OnceLock::new();
    let wall = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let (origin, wall) = *ORIGIN.get_or_init(|| (Instant::now(), wall()));
    wall + origin.elapsed().as_nanos() as u64
}
