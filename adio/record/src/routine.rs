//! Which of MPI's routines a call was.

use std::fmt;

use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Direction {
    Read,
    Write,
}

impl Direction {
    pub const BOTH: [Direction; 2] = [Direction::Read, Direction::Write];
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(["read", "write"][*self as usize])
    }
}

/// What says where in the view an access starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Pointer {
    Explicit,
    Individual,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Completion {
    Blocking,
    Nonblocking,
    /// A split collective, from its begin to the end of its work.
    Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct Routine {
    pub direction: Direction,
    pub pointer: Pointer,
    pub is_collective: bool,
    pub completion: Completion,
}

/// The routine's name in C.
impl fmt::Display for Routine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = match self.completion {
            Completion::Blocking => ("", ""),
            Completion::Nonblocking => ("i", ""),
            Completion::Split => ("", "_begin"),
        };
        let manner = match (self.pointer, self.is_collective) {
            (Pointer::Explicit, false) => "_at",
            (Pointer::Explicit, true) => "_at_all",
            (Pointer::Individual, false) => "",
            (Pointer::Individual, true) => "_all",
            (Pointer::Shared, false) => "_shared",
            (Pointer::Shared, true) => "_ordered",
        };
        write!(out, "MPI_File_{before}{}{manner}{after}", self.direction)
    }
}

/// Any routine. It is shown as its name in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Access(Routine),
    Other(&'static str),
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Access(routine) => routine.fmt(out),
            Name::Other(name) => write!(out, "MPI_File_{name}"),
        }
    }
}
