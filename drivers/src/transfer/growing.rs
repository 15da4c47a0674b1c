//! Reading where a request must not pass the end of the file.
//!
//! If another client extends the file during such a request, ceph-fuse 16 answers with the bytes
//! beyond the old end, in the place of those before it.

use std::{io, mem, os::fd::AsFd, slice};

use mpio_engine::driver::Piece;
use rustix::param::page_size;

use super::{Transfer, cut, reborrow};
use crate::{descriptor::Descriptor, os};

impl Transfer {
    /// Returns the offset from which reading found nothing, or `u64::MAX`.
    pub(super) fn read_within(
        &self,
        file: &Descriptor,
        mut pieces: Vec<Piece<&mut [u8]>>,
    ) -> io::Result<u64> {
        let Some(end) = pieces.last().map(Piece::end) else { return Ok(u64::MAX) };
        let mut size = os::remembered_size(file.as_fd());
        if size < end {
            size = file.size()?;
        }
        let limit = end.min(size);
        pieces.retain(|piece| piece.offset < limit);
        loop {
            let within = pieces.iter_mut().map(|piece| cut(reborrow(piece), limit).0);
            let is_uncached = file.uncached.get().is_some();
            let ends = self.run_at_once(slice::from_ref(file), [within.collect()]);
            let found = ends.map_err(|failure| failure.error)?[0];
            // The page cache asks for whole pages, so it may have passed the end after all.
            let is_right = pieces.is_empty()
                || is_uncached
                || limit.next_multiple_of(page_size() as u64) <= size
                || mem::replace(&mut size, file.size()?) == size;
            if is_right {
                return Ok(if limit < end { found.min(limit) } else { found });
            }
            file.evict()?;
        }
    }
}
