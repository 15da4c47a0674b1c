//! MPI datatypes as compact trees, with copy and byte-order kernels. No I/O and no MPI.
//!
//! This crate is internal to mpio. Its interface may change in any release.
//!
//! A [`Datatype`] has two sides. Its [`Layout`] says where its bytes lie, and its [`Signature`]
//! says which values they hold. The bytes of a layout in order, without the gaps, are its
//! *stream*: a *position* counts bytes of the stream, and an *offset* is a place in memory or in
//! a file.

mod buffer;
mod datatype;
mod error;
mod external32;
mod kernel;
mod layout;
mod primitive;
mod signature;

pub use buffer::Buffer;
pub use datatype::{
    ArrayOrder, Constructor, Datatype, Dimension, Distribution, Integers, Marker, Slice, Unit,
};
pub use error::{Error, Result};
pub use kernel::{instruction_set, prefetch};
pub use layout::{Layout, Order, Runs, Tree};
pub use primitive::{Family, Pair, Primitive};
pub use signature::{Signature, Totals};

/// The most bytes that a datatype holds, and the farthest that it reaches from its origin.
pub const MAX_BYTES: i64 = 1 << 62;

/// The deepest nesting of datatype constructors.
pub const MAX_DEPTH: u32 = 1024;

/// Checks a number, or the result of arithmetic that may have overflowed.
#[inline]
fn bounded(value: Option<i64>) -> Result<i64> {
    match value {
        Some(value) if (-MAX_BYTES..=MAX_BYTES).contains(&value) => Ok(value),
        _ => Err(Error::Overflow),
    }
}

#[inline]
fn product(a: i64, b: i64) -> Result<i64> {
    bounded(a.checked_mul(b))
}

#[inline]
fn sum(a: i64, b: i64) -> Result<i64> {
    bounded(a.checked_add(b))
}
