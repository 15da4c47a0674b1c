//! A file's second descriptor, which bypasses the page cache.

use std::{
    fs::File,
    os::fd::{AsFd, BorrowedFd},
    path::Path,
};

use mpio_engine::{driver::Direction, hints::Hints};
use rustix::{
    fs::{self, Advice, AtFlags, Mode, OFlags, StatxFlags},
    param::page_size,
};

use crate::{
    hints::{DIRECT_READ, DIRECT_WRITE},
    mount::FileSystem,
    os::{self, Status},
};

/// Files that need a coarser alignment than this keep to the page cache.
pub(crate) const MAX_ALIGNMENT: u64 = 1 << 20;

pub(crate) struct Direct {
    pub fd: File,
    pub memory_alignment: u64,
    read_block: Option<u64>,
    write_block: Option<u64>,
}

impl Direct {
    /// `None` unless the hints ask for it and the file system can do it.
    pub fn open(
        path: &Path,
        file: BorrowedFd<'_>,
        system: FileSystem,
        hints: &Hints,
    ) -> Option<Self> {
        let read = hints.flag(DIRECT_READ.key());
        let write = hints.flag(DIRECT_WRITE.key()) && !system.truncates_after_failure();
        if !read && !write {
            return None;
        }
        let access = fs::fcntl_getfl(file).ok()? & OFlags::RWMODE;
        let fd = os::open(path, access | OFlags::DIRECT, Mode::empty()).ok()?;
        let (first, second) = (Status::of(file).ok()?, Status::of(fd.as_fd()).ok()?);
        if (first.device, first.inode) != (second.device, second.inode) {
            return None;
        }
        let (memory_alignment, block) = alignments(fd.as_fd())?;
        // The kernel writes back whole pages or blocks, so none may be part cached, part direct.
        let disk_block = if system.is_local() { fs::fstatfs(&fd).ok()?.f_bsize as u64 } else { 0 };
        let page = block.max(page_size() as u64).max(disk_block);
        if !page.is_power_of_two() || page > MAX_ALIGNMENT {
            return None;
        }
        if write {
            // Read-ahead would cache a head together with its direct neighbours, as one folio.
            fs::fadvise(file, 0, None, Advice::Random).ok()?;
        }
        let (read_block, write_block) = (read.then_some(block), write.then_some(page));
        Some(Self { fd, memory_alignment, read_block, write_block })
    }

    pub fn alignment(&self) -> u64 {
        self.write_block.or(self.read_block).unwrap_or(0)
    }

    /// The unit of direct transfers, unless those in this direction use the page cache.
    pub fn block(&self, direction: Direction) -> Option<u64> {
        if direction == Direction::Read { self.read_block } else { self.write_block }
    }
}

/// The alignments of memory and of offsets, of which the second is a multiple of the first.
fn alignments(fd: BorrowedFd<'_>) -> Option<(u64, u64)> {
    let (memory, offset) = match fs::statx(fd, "", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN) {
        Ok(status) if status.stx_mask & StatxFlags::DIOALIGN.bits() != 0 => {
            (status.stx_dio_mem_align.into(), status.stx_dio_offset_align.into())
        }
        _ => (page_size() as u64, page_size() as u64),
    };
    let usable = memory.is_power_of_two() && offset.is_power_of_two();
    (usable && memory <= page_size() as u64).then_some((memory, offset.max(memory)))
}
