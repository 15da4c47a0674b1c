//! File drivers: POSIX, NFS, io_uring, striped folders and Lustre.
//!
//! [`Drivers`] is the way in. Every driver is a layout (one file, or objects in a striped folder)
//! over a way of moving bytes (system calls or a ring). This crate is internal to mpio, and its
//! interface may change in any release.

mod allocation;
mod beegfs;
mod cache;
mod ceph;
mod choice;
mod closer;
mod descriptor;
mod direct;
mod gluster;
pub mod hints;
mod layout;
mod locks;
mod lustre;
mod mapping;
mod mount;
mod names;
mod os;
mod parallel;
mod plain;
mod record;
mod storage;
pub mod stripe;
mod transfer;
mod uncached;
mod unchanged;
mod writeback;

pub use mount::describe_mount;
pub use storage::Drivers;
