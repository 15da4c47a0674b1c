//! The format in which `MPIO_RECORD` stores a job's file calls: one file for each rank, which is
//! only ever appended to.
//!
//! `docs/recordings.md` gives the bytes of each version. They follow from the order of the fields and
//! variants in this crate, which a test holds against that page.
//!
//! This crate is internal to mpio. Its interface may change in any release, but later releases
//! read what it wrote.

mod call;
mod frame;
mod routine;
mod shape;
mod view;

pub use call::{
    Access, Action, Call, Format, Group, Hints, Library, Method, Open, Process, Rights, Storage,
    Whence, Work,
};
pub use frame::{Damage, Frame, Reader, Since2, VERSION, file_name, header, parse_file_name};
pub use routine::{Completion, Direction, Name, Pointer, Routine};
pub use shape::{Node, Shape};
pub use view::{Selection, Tiling, View};
