//! Collective and ordered reads and writes.

mod aggregator;
mod call;
mod contributor;
mod coverage;
mod forwarder;
mod headcount;
mod held;
mod message;
mod participants;
mod ring;
mod small;
mod turns;
mod two_phase;
mod window_io;

pub(crate) use call::{CollectiveAccess, Ordered, Pointer};
pub(crate) use held::write_log;
pub(crate) use participants::Collective;
