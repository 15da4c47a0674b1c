//! The collective routines, by which ranks find out that they are in different calls.

use std::fmt;

use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Routine {
    Open,
    Close,
    Read,
    Write,
    ReadOrdered,
    WriteOrdered,
    SeekShared,
    SetView,
    SetInfo,
    SetSize,
    SetAtomicity,
    Preallocate,
    Sync,
    /// Writing out what write-behind holds.
    Flush,
    /// A call whose arguments this rank could not even decode.
    Unknown,
}

impl fmt::Display for Routine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Routine::Open => "open",
            Routine::Close => "close",
            Routine::Read => "read",
            Routine::Write => "write",
            Routine::ReadOrdered => "read_ordered",
            Routine::WriteOrdered => "write_ordered",
            Routine::SeekShared => "seek_shared",
            Routine::SetView => "set_view",
            Routine::SetInfo => "set_info",
            Routine::SetSize => "set_size",
            Routine::SetAtomicity => "set_atomicity",
            Routine::Preallocate => "preallocate",
            Routine::Sync => "sync",
            Routine::Flush => "write-behind to",
            Routine::Unknown => "collective call on",
        })
    }
}
