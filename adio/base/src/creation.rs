//! Opening a file that another node may be creating at the same moment.

use std::{
    fs::{File, OpenOptions},
    io::{ErrorKind, Result},
    path::Path,
};

/// When two clients create a file at once, GlusterFS gives one of them `EEXIST`, even without
/// `O_EXCL`. That client's next open finds the file.
pub fn open_or_create(options: &OpenOptions, path: &Path) -> Result<File> {
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => options.open(path),
        opened => opened,
    }
}
