//! The MPI_File entry points, generic over the MPI beneath.

mod export;
mod guard;
mod handle;
mod pointer;

pub use export::{Raise, enter};
pub use guard::guard;
pub use handle::Table;
pub use pointer::{In, Out, Text, length};
