//! Write-behind: the layer that holds writes in memory, if the hint `mpio_write_behind` asks for it.
//!
//! Each rank keeps a log of its own writes to a file. The logs of all ranks go out together through
//! two-phase I/O in a collective call. A rank that cannot wait for one writes its log by itself.

mod cache;
mod clients;
mod collective;
mod footprint;
mod process;

pub(crate) use cache::WriteBehind;
pub(crate) use clients::Clients;
pub use clients::before_barrier;
pub(crate) use collective::{Flush, Held};
pub(crate) use process::{is_any_held, write_out_all};
