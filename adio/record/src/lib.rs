//! The format in which `MPIO_RECORD` stores a job's file calls: one file for each rank, which is
//! only ever appended to.
//!
//! A file starts with the eight bytes `mpio-rec` and a version. Frames follow, each with its length
//! and its CRC-32 before it; these three numbers are 32-bit and little-endian. The first frame
//! holds a [`Process`]. The others hold [`Call`]s in the order in which they ended, each after the
//! distance of its start from that of the one before it in the frame. All are in bincode's
//! standard encoding, so the order of the fields and variants in this crate is part of the format.
//!
//! This crate is internal to mpio. Its interface may change in any release, but later releases
//! read what it wrote.

mod call;
mod frame;
mod routine;
mod shape;
mod view;

pub use call::{
    Access, Action, Call, Format, Group, Hints, Library, Method, Open, Process, Rights, Whence,
};
pub use frame::{Damage, Frame, Reader, VERSION, file_name, header, parse_file_name};
pub use routine::{Completion, Direction, Name, Pointer, Routine};
pub use shape::{Node, Shape};
pub use view::{Selection, Tiling, View};
