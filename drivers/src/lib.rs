//! File drivers: POSIX, NFS, io_uring, striped folders and Lustre.
//!
//! [`Drivers`] is the way in. Every driver is a layout (one file, or objects in a striped folder)
//! over a way of moving bytes (system calls or a ring).

mod choice;
mod descriptor;
mod file_system;
mod plain;
mod transfer;

pub use choice::Drivers;
