//! Striped files: RAID-0 over object files, which a folder's layout record ties together.
//!
//! Programs reach them through [`Drivers`](crate::Drivers). The functions here serve the command
//! `mpio stripe`.

mod file;
mod folder;
mod format;
mod map;
mod object;
mod tools;

use std::{io, path::Path};

pub(crate) use file::StripedFile;
pub(crate) use folder::delete;
pub use tools::{ObjectReport, Report, export, import, inspect};

/// Says which part of a striped file an error is about.
fn blame(part: &str, path: &Path, error: io::Error) -> io::Error {
    // The file itself exists, so a missing part is damage and not "no such file".
    let (kind, cause) = match error.kind() {
        io::ErrorKind::NotFound => (io::ErrorKind::InvalidData, "it is missing".into()),
        kind => (kind, error.to_string()),
    };
    io::Error::new(kind, format!("{part} {path:?}: {cause}"))
}

fn damaged(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
