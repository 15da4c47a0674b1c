//! MPI datatypes as compact trees, with copy and byte-order kernels.

mod error;

pub use error::{Error, Result};
