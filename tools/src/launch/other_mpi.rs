//! Notices a rank that starts another MPI library instead of mpio's.
//!
//! That happens to a program built for MPICH when a wrapper script replaces `LD_PRELOAD`. Each rank
//! would then run as a job of one rank, and succeed. But MPICH first greets its launcher on the
//! socket that `PMI_FD` names, so the ranks get such a socket, and any greeting fails the job.

use std::{
    io::{self, Read},
    os::{fd::AsRawFd, unix::net::UnixStream},
    process::Command,
};

use rustix::io::{FdFlags, fcntl_setfd};

pub(super) struct PmiSocket {
    launcher_end: UnixStream,
    /// All ranks inherit it.
    rank_end: UnixStream,
}

impl PmiSocket {
    pub fn new() -> io::Result<Self> {
        let (launcher_end, rank_end) = UnixStream::pair()?;
        launcher_end.set_nonblocking(true)?;
        fcntl_setfd(&rank_end, FdFlags::empty())?;
        Ok(Self { launcher_end, rank_end })
    }

    pub fn offer(&self, command: &mut Command) {
        command.env("PMI_FD", self.rank_end.as_raw_fd().to_string());
    }

    pub fn was_greeted(&self) -> bool {
        matches!((&self.launcher_end).read(&mut [0]), Ok(1))
    }
}
