//! File drivers: POSIX, NFS, io_uring, striped folders and Lustre.
//!
//! [`Drivers`] is the way in. Every driver is a layout (one file, or objects in a striped folder)
//! over a way of moving bytes (system calls or a ring).

mod choice;
mod descriptor;
mod file_system;
mod lustre;
mod parallel;
mod plain;
pub mod stripe;
mod transfer;
mod writeback;

pub use choice::Drivers;

use std::path::Path;

/// The folder that holds the file, whether or not the path names one.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
