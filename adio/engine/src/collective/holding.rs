//! Deciding whether the ranks hold a collective write, as write-behind asks, and when their logs go out.

use std::ops::Range;

use bincode::{Decode, Encode};
use mpio_base::Result;
use parking_lot::Mutex;

use super::{Footprint, Ordered, footprint::Footprints};
use crate::{access::Log, group::Merge};

/// What a rank and all below it say of their parts and their logs.
#[derive(Encode, Decode)]
pub(crate) struct Holding {
    /// An ordered call has none yet.
    pub footprint: Option<Footprint>,
    /// Of the independent writes that the ranks hold.
    pub independent: Option<Footprint>,
    /// Whether all parts can be held.
    pub fit: bool,
    /// Whether some rank holds anything.
    pub holds: bool,
    /// Whether some rank has no room, or has held its writes for long.
    pub must_flush: bool,
    /// Whether all ranks are in a blocking call, so that a flush would be the next in all queues.
    pub are_blocking: bool,
}

#[derive(Clone, Copy, Encode, Decode)]
pub(crate) struct Keeping {
    pub flushes_first: bool,
    pub holds: bool,
    pub flushes_after: bool,
}

impl Merge for Box<Holding> {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.fit &= next.fit;
        self.holds |= next.holds;
        self.must_flush |= next.must_flush;
        self.are_blocking &= next.are_blocking;
        self.footprint.merge(next.footprint).and(self.independent.merge(next.independent))
    }
}

impl Holding {
    /// Rank 0's part in a write of `len` bytes, which if it is ordered starts at an offset.
    pub(super) fn decide(
        self,
        len: u64,
        ordered: Option<(Ordered<'_>, i64)>,
        footprints: &Mutex<Footprints>,
    ) -> Result<Keeping> {
        let footprint = match ordered {
            Some((Ordered { tiling, is_uniform: true, .. }, offset)) => {
                Some(Footprint::solid(tiling.select(offset, len)?.span()))
            }
            Some(_) => Some(Footprint::solid(0..u64::MAX)),
            None => self.footprint,
        };
        let mut footprints = footprints.lock();
        let overwrites = footprint.as_ref().is_some_and(|new| {
            footprints.may_overlap(new) || self.independent.is_some_and(|it| it.may_overlap(new))
        });
        let flushes_first = self.holds && (overwrites || self.must_flush || !self.fit);
        let extent = |Range { start, end }: &Range<u64>| end - start;
        let is_dense =
            footprint.as_ref().is_some_and(|it| len >= extent(&it.span).max(Log::DENSE_ENOUGH));
        if flushes_first || !self.holds {
            footprints.clear();
        }
        footprint.filter(|_| self.fit).into_iter().for_each(|new| footprints.add(new));
        Ok(Keeping { flushes_first, holds: self.fit, flushes_after: is_dense && self.are_blocking })
    }
}
