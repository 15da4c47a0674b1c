//! What moving bytes through a mapping costs, beyond the pages that it touches.

use std::{
    ops::Range,
    os::fd::{AsFd, AsRawFd},
};

use mpio_engine::driver::Direction;
use rustix::param::page_size;

use crate::{
    descriptor::{Descriptor, LARGEST_FOLIO},
    mount::FileSystem,
    os,
};

/// The number of `cachestat`, which came with Linux 6.5.
const SYS_CACHESTAT: libc::c_long = 451;

/// The most bytes that touching the span's pages through a mapping allocates or dirties needlessly.
pub(crate) fn waste(file: &Descriptor, direction: Direction, span: Range<u64>) -> u64 {
    match (direction, file.system()) {
        (Direction::Read, FileSystem::Tmpfs) if is_sparse(file) => u64::MAX,
        (Direction::Read, _) | (_, FileSystem::Tmpfs) => 0,
        // A store makes its whole folio dirty, and allocates the folio's holes.
        (Direction::Write, _) => {
            let page = page_size() as u64;
            let before = span.start / LARGEST_FOLIO * LARGEST_FOLIO..span.start / page * page;
            let after = span.end.next_multiple_of(page)..span.end.next_multiple_of(LARGEST_FOLIO);
            let within_file = |side: &Range<u64>| {
                file.cached_size().unwrap_or(u64::MAX).clamp(side.start, side.end) - side.start
            };
            let sides = [before, after].into_iter().filter(|side| !side.is_empty());
            sides.map(|side| clean_bytes(file, &side).unwrap_or_else(|| within_file(&side))).sum()
        }
    }
}

fn is_sparse(file: &Descriptor) -> bool {
    !os::stat(file.as_fd()).is_ok_and(|status| status.st_blocks * 512 >= status.st_size)
}

/// How much of the range is in the page cache and not dirty, if Linux can tell.
fn clean_bytes(file: &Descriptor, range: &Range<u64>) -> Option<u64> {
    if file.system() == FileSystem::Overlay {
        return None;
    }
    let (question, mut pages) = ([range.start, range.end - range.start], [0u64; 5]);
    // SAFETY: the call reads an offset and a length, and writes five counts of pages.
    let code = unsafe {
        libc::syscall(SYS_CACHESTAT, file.as_fd().as_raw_fd(), &question, &raw mut pages, 0)
    };
    let [cached, dirty, ..] = pages;
    (code == 0).then(|| cached.saturating_sub(dirty) * page_size() as u64)
}
