//! What all parts of mpio share: errors, buffers, waiting, shared memory, and the trait [`Comm`]
//! through which the I/O engine reaches an MPI.
//!
//! This crate is internal to mpio. Its interface may change in any release.

pub mod buffer_pool;
mod comm;
mod error;
pub mod loader;
pub mod mailbox;
mod patience;
mod progress;
mod segment;
pub mod stderr;
pub mod thread;
mod waiting;
pub mod wire;

pub use comm::{Bell, Comm, Identity, Tag};
pub use error::{Class, Error, Result};
pub use patience::{Patience, Seat};
pub use progress::{Lane, Progress, Task};
pub use segment::{HUGE_PAGE, Segment};
pub use waiting::{block_on, poll_once, until};
