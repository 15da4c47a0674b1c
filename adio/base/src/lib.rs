//! What all parts of mpio share: errors, buffers, waiting, shared memory, and the trait [`Comm`]
//! through which the I/O engine reaches an MPI.
//!
//! This crate is internal to mpio. Its interface may change in any release.

pub mod buffer_pool;
mod comm;
mod error;
mod future;
pub mod loader;
pub mod mailbox;
mod progress;
mod segment;
pub mod stderr;
pub mod thread;
pub mod wait;
pub mod wire;

pub use comm::{Bell, Comm, Identity, Tag};
pub use error::{Class, Error, Result};
pub use future::{block_on, poll_once, until};
pub use progress::{Lane, Progress, Task};
pub use segment::{HUGE_PAGE, Segment};
