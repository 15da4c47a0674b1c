//! Moves bytes with blocking system calls.

use std::io;

use mpio_engine::driver::{Direction, Profile};

use super::batch::{Mover, Run};
use crate::{descriptor::Descriptor, parallel};

/// The least work that repays starting a thread.
const BYTES_PER_THREAD: usize = 2 << 20;

pub(crate) struct Posix {
    /// The profile of files whose reads wait for a server. Several of those are made at once.
    /// Writes are not, since a client either caches them or makes them take turns.
    remote: Option<Profile>,
}

impl Posix {
    pub fn for_files(files: &[Descriptor]) -> Self {
        let remote = files.iter().find(|file| !file.system().is_local());
        Self { remote: remote.map(Descriptor::profile) }
    }

    fn overlapped(&self, direction: Direction) -> Option<&Profile> {
        self.remote.as_ref().filter(|_| direction == Direction::Read)
    }
}

impl Mover for Posix {
    fn execute(&self, runs: &mut [Run<'_>]) {
        if let [first, _, ..] = runs
            && let Some(profile) = self.overlapped(first.direction())
        {
            return parallel::for_each(profile.depth.min(runs.len()), runs.iter_mut(), finish);
        }
        let same_file = |a: &Run<'_>, b: &Run<'_>| a.port.file == b.port.file;
        let files = runs.chunk_by(same_file).count();
        let shares = || runs.iter().map(Run::remaining).sum::<usize>() / BYTES_PER_THREAD;
        match if files > 1 { files.min(shares()) } else { 1 } {
            0 | 1 => finish_in_turn(runs),
            threads => parallel::for_each(threads, runs.chunk_by_mut(same_file), finish_in_turn),
        }
    }

    fn longest_run(&self, direction: Direction) -> u64 {
        self.overlapped(direction).map_or(1 << 30, |profile| profile.best_size)
    }
}

fn finish_in_turn(runs: &mut [Run<'_>]) {
    for run in runs {
        finish(run);
        if run.has_failed() {
            break;
        }
    }
}

#[inline(always)]
pub(super) fn finish(run: &mut Run<'_>) {
    while run.advance(attempt(run)) {}
}

#[inline(always)]
pub(super) fn attempt(run: &Run<'_>) -> io::Result<usize> {
    let (fd, offset) = (run.fd(), run.offset() as i64);
    // SAFETY: a run borrows its descriptor and its memory, the latter exclusively for a read.
    let moved = unsafe {
        match (run.direction(), run.slices()) {
            (Direction::Read, [one]) => libc::pread(fd, one.iov_base, one.iov_len, offset),
            (Direction::Write, [one]) => libc::pwrite(fd, one.iov_base, one.iov_len, offset),
            (Direction::Read, all) => libc::preadv(fd, all.as_ptr(), all.len() as i32, offset),
            (Direction::Write, all) => libc::pwritev(fd, all.as_ptr(), all.len() as i32, offset),
        }
    };
    usize::try_from(moved).map_err(|_| io::Error::last_os_error())
}
