//! Errors about the parts of a striped file.

use std::{io, path::Path};

/// Says which part of a striped file an error is about.
pub(super) fn blame(part: &str, path: &Path, error: io::Error) -> io::Error {
    // The file itself exists, so a missing part is damage and not "no such file".
    let (kind, cause) = match error.kind() {
        io::ErrorKind::NotFound => (io::ErrorKind::InvalidData, "it is missing".into()),
        kind => (kind, error.to_string()),
    };
    io::Error::new(kind, format!("{part} {path:?}: {cause}"))
}

pub(super) fn damaged(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
