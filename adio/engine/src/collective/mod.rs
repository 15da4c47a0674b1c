//! Collective and ordered reads and writes.

mod aggregator;
mod agreement;
mod call;
mod contributor;
mod coverage;
mod footprint;
mod forwarder;
mod holding;
mod lock_ahead;
mod log_io;
mod message;
mod participants;
mod ring;
mod senders;
mod small;
mod turns;
mod two_phase;
mod window_io;

pub(crate) use agreement::{Ordered, Pointer};
pub(crate) use call::Call;
pub(crate) use footprint::{Cover, Footprint, Footprints};
pub(crate) use holding::{Clearing, Holding, Keeping};
pub(crate) use log_io::write_log;
pub(crate) use participants::Collective;
