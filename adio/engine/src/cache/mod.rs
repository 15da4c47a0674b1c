//! The cache that `mpio_write_behind` and `mpio_read_ahead` ask for. Its promise: a rank that hears
//! from a writer through MPI sees that write, and may overwrite it.
//!
//! - An independent write waits in a *private* log, which goes out before the process tells another
//!   anything ([`messages`]), or is then published by one of the [`notices`].
//! - A collective write waits in a *published* log. All ranks of the open know where it lies, and one
//!   that needs those bytes first [`recall`]s them. So it can stay while the ranks talk.
//! - What was [read ahead](crate::store) is dropped when the process hears from another, unless all
//!   ranks of the job know that none of them has the file open for writing.
//!
//! Whatever waits for a log is a task or the program's own thread, and never a worker.

mod backoff;
mod handle;
mod logs;
pub mod messages;
mod notices;
mod process;
mod recall;

pub(crate) use handle::Handle;
pub(crate) use logs::Kind;
pub(crate) use process::{Inode, Process, Stamp};
