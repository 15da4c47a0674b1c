//! The version that the commands and the library report. The crate is internal to mpio, and stands
//! apart so that a new commit rebuilds little.

/// Such as `0.2.0 (1a2b3c4)`.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("MPIO_COMMIT"), ")");
