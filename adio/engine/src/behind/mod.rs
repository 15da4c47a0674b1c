//! Write-behind: holding writes in memory, if the hint `mpio_write_behind` asks for it.
//!
//! Each rank keeps a log of its own writes to a file. The logs of all ranks go out together in a
//! collective write. A rank that cannot wait for one writes its log by itself. Whatever waits for a
//! log is a task or the program's own thread, and never a worker.

mod cache;
mod clients;
mod process;

pub(crate) use cache::WriteBehind;
pub(crate) use clients::Clients;
pub use clients::before_barrier;
pub(crate) use process::{Process, is_any_held};
