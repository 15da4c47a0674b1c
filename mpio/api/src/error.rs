//! Errors: a kind to match on, and a message that says what failed, where and why.

use std::{fmt, io};

use mpio_base::Class;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message names the call, the file, the rank and the cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) mpio_base::Error);

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file.
    NotFound,
    /// The file exists, and must not.
    AlreadyExists,
    /// The file, its file system or the mode of its open forbids the call.
    PermissionDenied,
    /// The device, a quota or the limit on a file's size has no room.
    StorageFull,
    /// An argument is wrong: a name, a mode, a hint, a selection, a view, an offset or a rank.
    InvalidInput,
    /// Ranks are in different collective calls, or differ in arguments that must be the same.
    RanksDisagree,
    /// This driver or file system cannot do it.
    Unsupported,
    /// There is not enough memory.
    OutOfMemory,
    /// The storage has failed.
    Io,
    /// Anything else. Such errors may get a kind of their own later.
    Other,
}

impl Error {
    pub(crate) fn new(class: Class, message: impl Into<String>) -> Self {
        Self(mpio_base::Error::new(class, message))
    }

    pub(crate) fn from_layout(error: mpio_layout::Error) -> Self {
        Self(error.into())
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        use Class::*;
        match self.0.class {
            NoSuchFile => ErrorKind::NotFound,
            FileExists => ErrorKind::AlreadyExists,
            Access | ReadOnly => ErrorKind::PermissionDenied,
            NoSpace | Quota => ErrorKind::StorageFull,
            Amode | Arg | BadFile | Buffer | Comm | Count | InfoKey | InfoValue | Root | Type => {
                ErrorKind::InvalidInput
            }
            NotSame | Truncate => ErrorKind::RanksDisagree,
            UnsupportedOperation => ErrorKind::Unsupported,
            NoMem => ErrorKind::OutOfMemory,
            Io => ErrorKind::Io,
            _ => ErrorKind::Other,
        }
    }
}

/// Fails with an error of the given class unless the condition holds.
pub(crate) fn require(holds: bool, class: Class, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(class, message())) }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::AlreadyExists => io::ErrorKind::AlreadyExists,
            ErrorKind::PermissionDenied => io::ErrorKind::PermissionDenied,
            ErrorKind::StorageFull => io::ErrorKind::StorageFull,
            ErrorKind::InvalidInput | ErrorKind::RanksDisagree => io::ErrorKind::InvalidInput,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            ErrorKind::OutOfMemory => io::ErrorKind::OutOfMemory,
            ErrorKind::Io | ErrorKind::Other => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
