//! Striped files: RAID-0 over object files, which a folder's layout record ties together.
//!
//! Programs reach them through [`Drivers`](crate::Drivers). The functions here serve the command
//! `mpio stripe`.

mod damage;
mod file;
mod folder;
mod format;
mod map;
mod object;
mod tools;

pub(crate) use file::StripedFile;
pub(crate) use folder::delete;
pub use tools::{ObjectReport, Report, adopt, export, import, inspect};
