//! Why a job failed, in words and as an exit status.

use std::{
    ffi::{CStr, OsStr},
    fmt, io,
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
};

use mpio_core::launch::RankState;

#[derive(Debug)]
pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    /// The exit status that a shell would give. It is never 0.
    pub fn status(&self) -> u8 {
        self.status
    }

    fn new(status: i32, message: String) -> Self {
        Self { message, status: (status as u8).max(1) }
    }

    pub fn cannot_start(program: &OsStr, error: &io::Error) -> Self {
        let status = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        Self::new(status, format!("cannot start {program:?}: {error}"))
    }

    pub(super) fn interruption(signal: i32) -> Self {
        Self::new(128 + signal, format!("job ended by {}", describe(signal)))
    }

    pub(super) fn lost_output(error: &io::Error) -> Self {
        let status =
            if error.kind() == io::ErrorKind::BrokenPipe { 128 + libc::SIGPIPE } else { 1 };
        Self::new(status, format!("cannot forward the job's output: {error}"))
    }

    pub(super) fn aborted(rank: usize, code: i32) -> Self {
        Self::new(code, format!("rank {rank} aborted the job with code {code}"))
    }

    pub(super) fn never_joined(rank: usize) -> Self {
        Self::new(1, format!("rank {rank} exited without calling MPI_Init, unlike other ranks"))
    }

    pub(super) fn other_mpi() -> Self {
        let message = "a rank has started its own MPI instead of mpio's, because something has \
            replaced LD_PRELOAD; add to that variable instead, as in \
            LD_PRELOAD=\"profiler.so:$LD_PRELOAD\"";
        Self::new(1, message.into())
    }

    /// What was wrong, if anything, with the way a rank ended.
    pub(super) fn of_rank(rank: usize, state: RankState, exit: ExitStatus) -> Option<Self> {
        let code = exit.code().unwrap_or_default();
        let (status, cause) = match (state, exit.signal()) {
            (RankState::Aborted(code), _) => return Some(Self::aborted(rank, code)),
            (_, Some(signal)) => (128 + signal, format!("was killed by {}", describe(signal))),
            (RankState::Running, _) => {
                (code, format!("exited with status {code} without calling MPI_Finalize"))
            }
            _ if code != 0 => (code, format!("exited with status {code}")),
            _ => return None,
        };
        Some(Self::new(status, format!("rank {rank} {cause}")))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

fn describe(signal: i32) -> String {
    // SAFETY: `strsignal` returns a C string for any number, valid until this thread's next call.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
    format!("signal {signal} ({})", name.to_string_lossy())
}
