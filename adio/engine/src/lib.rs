//! The MPI-IO engine: views, sieving, two-phase I/O, file pointers, atomicity and data
//! representations, over any [`mpio_base::Comm`] and any [`driver::Driver`].
//!
//! [`File`] is the entry. Every read and write is one [`Access`], which becomes an [`Operation`]
//! that the caller waits for or starts in the background. From the top down, it passes through
//! `file`, `cache`, `collective`, `independent` and the layers of `store` to a `driver`.
//! `plan` chooses among their methods.
//!
//! This crate is internal to mpio. Its interface may change in any release.

mod access;
mod cache;
mod collective;
pub mod driver;
mod file;
mod group;
pub mod hints;
mod independent;
mod observe;
pub mod plan;
mod store;

pub use access::{Adapter, Converter, DEVICE_CHUNK, Datarep, DeviceMemory, Rows, View};
pub use cache::messages;
pub use driver::Direction;
pub use file::{Access, Coordination, Diagnosis, File, Mode, Open, Operation, Position, Whence};
pub use group::Rule;
pub use observe::stats;
