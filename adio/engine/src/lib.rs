//! The MPI-IO engine: views, sieving, two-phase I/O and file pointers.
#![allow(dead_code, unused_imports)]

mod comm;
pub mod driver;
mod error;
pub mod hints;
mod progress;
mod segment;
mod wire;

pub use comm::{Bell, Comm, Tag};
pub use error::{Class, Error, Result};
pub use progress::{Lane, Progress, Task, block_on};
pub use segment::Segment;
