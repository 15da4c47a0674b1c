//! The constants and integer types of `mpi.h` that several modules use.

use std::ffi::c_int;

use mpio_base::{Result, ensure};

/// `MPI_Aint`.
pub type Aint = i64;
/// `MPI_Count`.
pub type Large = i64;
/// `MPI_Aint` in a function's plain form, and `MPI_Count` in its large-count form.
pub type Bytes = i64;
/// A `void *` that is only stored and passed back.
pub type Opaque = usize;

pub const UNDEFINED: c_int = -32766;
pub const PROC_NULL: c_int = -1;
pub const ANY_SOURCE: c_int = -2;
pub const ANY_TAG: c_int = -1;

pub const THREAD_MULTIPLE: c_int = 3;

pub const IDENT: c_int = 0;
pub const CONGRUENT: c_int = 1;
pub const SIMILAR: c_int = 2;
pub const UNEQUAL: c_int = 3;

/// A number, or `MPI_UNDEFINED` if there is none or it does not fit.
pub fn or_undefined<T: From<c_int>>(value: Option<impl TryInto<T>>) -> T {
    value.and_then(|value| value.try_into().ok()).unwrap_or(UNDEFINED.into())
}

pub fn tag(tag: c_int) -> Result<i64> {
    ensure!(tag >= 0, Tag, "the tag is negative ({tag})");
    Ok(tag.into())
}
