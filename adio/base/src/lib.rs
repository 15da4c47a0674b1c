//! What all parts of mpio share: errors, buffers, waiting, shared memory, and the trait [`Comm`]
//! through which the I/O engine reaches an MPI.
//!
//! This crate is internal to mpio. Its interface may change in any release.

pub mod buffer_pool;
mod comm;
mod completion;
mod creation;
mod error;
mod future;
mod handoff;
pub mod loader;
pub mod mailbox;
mod progress;
mod scratch;
mod segment;
pub mod stderr;
pub mod thread;
pub mod wait;
pub mod wire;

pub use comm::{Bell, Comm, FIRST_SERVICE_TAG, Identity, Tag, process_number};
pub use completion::Completion;
pub use creation::open_or_create;
pub use error::{Class, Error, Result};
pub use future::{block_on, poll_once, until};
pub use handoff::Handoff;
pub use progress::{Callback, Executor, Job, Order, Progress, Started, Task, TaskQueue};
pub use scratch::Scratch;
pub use segment::{HUGE_PAGE, Segment};
