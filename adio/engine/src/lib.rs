//! The MPI-IO engine: views, sieving, two-phase I/O, file pointers, atomicity and data
//! representations, over any [`Comm`] and any [`driver::Driver`].
//!
//! [`File`] is the entry. Every read and write is one [`Access`], which becomes an [`Operation`]
//! that the caller waits for or starts in the background.

mod collective;
mod comm;
mod data;
mod datarep;
pub mod driver;
mod error;
mod file;
pub mod hints;
mod independent;
mod node;
mod observe;
pub mod plan;
mod progress;
mod segment;
pub mod spare;
mod store;
mod team;
mod trays;
mod view;
mod waiting;
mod wire;

pub use comm::{Bell, Comm, Identity, Tag};
pub use datarep::{Converter, Datarep};
pub use error::{Class, Error, Result};
pub use file::{Access, Coordination, Direction, File, Mode, Open, Operation, Position, Whence};
pub use observe::stats;
pub use progress::{Lane, Progress, Task};
pub use segment::Segment;
pub use view::View;
pub use waiting::{block_on, poll_once, until};
