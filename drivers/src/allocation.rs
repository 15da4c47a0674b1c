//! Giving a file its blocks before they are written.

use std::{io, ops::Range};

use mpio_engine::driver::Piece;
use rustix::{
    fs::{FallocateFlags, fallocate},
    io::{Errno, retry_on_intr},
};

use crate::{
    descriptor::{Descriptor, size_limit},
    transfer::move_one,
};

/// How much is read or written at a time where the file system cannot allocate.
const STEP: u64 = 16 << 20;
/// No hole is smaller.
const BLOCK: usize = 512;

impl Descriptor {
    pub fn allocate(&self, range: Range<u64>) -> io::Result<()> {
        if !self.is_regular() || range.is_empty() {
            return Ok(());
        }
        if range.end > size_limit().min(i64::MAX as u64) {
            return Err(Errno::FBIG.into());
        }
        let len = range.end - range.start;
        match retry_on_intr(|| fallocate(self, FallocateFlags::empty(), range.start, len)) {
            Err(Errno::OPNOTSUPP | Errno::NOSYS) => self.write_zeros_over_zeros(range)?,
            allocated => allocated?,
        }
        if self.system().may_be_stale() { self.sync() } else { Ok(()) }
    }

    /// Not every file system tells where its holes are, so each block of zeros may be one.
    fn write_zeros_over_zeros(&self, range: Range<u64>) -> io::Result<()> {
        self.refresh()?;
        let (size, mut buffer) =
            (self.size()?, vec![0; STEP.min(range.end - range.start) as usize]);
        let start = if self.readable { range.start } else { range.start.max(size) };
        for offset in (start..range.end).step_by(STEP as usize) {
            let bytes = &mut buffer[..STEP.min(range.end - offset) as usize];
            let known = size.saturating_sub(offset).min(bytes.len() as u64) as usize;
            let read = || move_one(self, Piece { offset, bytes: &mut bytes[..known] });
            let (end, _) = self.read_to(offset + known as u64, read)?;
            let found = (end.saturating_sub(offset) as usize).min(known);
            bytes[found..].fill(0);
            let mut write = |zeros: Range<usize>| {
                move_one(self, Piece { offset: offset + zeros.start as u64, bytes: &bytes[zeros] })
            };
            // The zeros from `start` on have not been written yet.
            let mut start = 0;
            for (at, block) in (0..).step_by(BLOCK).zip(bytes[..found].chunks(BLOCK)) {
                if !is_zero(block) {
                    (start < at).then_some(start..at).map(&mut write).transpose()?;
                    start = at + block.len();
                }
            }
            (start < bytes.len()).then_some(start..bytes.len()).map(write).transpose()?;
        }
        Ok(())
    }

    pub fn reserve(&self, range: Range<u64>) {
        // The limit is read afresh because an overlay may lie on tmpfs, which would signal.
        if self.system().has_extents() && !range.is_empty() && range.end <= size_limit() {
            let len = range.end - range.start;
            // The write that follows reports any real lack of space.
            let _ = fallocate(self, FallocateFlags::KEEP_SIZE, range.start, len);
        }
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |all, byte| all | byte) == 0
}
