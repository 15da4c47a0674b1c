//! The MPI-IO engine: views, sieving, two-phase I/O, file pointers, atomicity and data
//! representations, over any [`Comm`] and any [`driver::Driver`].
//!
//! [`File`] is the entry. Every read and write is one [`Access`], which becomes an [`Operation`]
//! that the caller waits for or starts in the background.

mod collective;
mod data;
mod datarep;
pub mod driver;
mod file;
pub mod hints;
mod independent;
mod node;
mod observe;
pub mod plan;
mod store;
mod team;
mod trays;
mod view;

pub use datarep::{Converter, Datarep};
pub use file::{Access, Coordination, Direction, File, Mode, Open, Operation, Position, Whence};
pub use observe::stats;
pub use view::View;
