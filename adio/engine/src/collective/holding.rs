//! Deciding whether the ranks hold a collective write, as write-behind asks, and when their logs go out.

use std::{future::ready, ops::Range};

use bincode::{Decode, Encode};
use mpio_base::Result;

use super::{
    Call, Footprint, Ordered,
    agreement::{Question, Sum, Verdict},
};
use crate::{access::Log, cache::Handle, group::Merge};

/// What a rank and all below it say of their parts and their logs.
#[derive(Encode, Decode)]
pub(crate) struct Holding {
    /// An ordered call has none yet.
    pub footprint: Option<Footprint>,
    /// Whether all parts can be held.
    pub fit: bool,
    /// How many calls some rank would rather not hold, from this one on.
    pub pause: u32,
    /// Whether some rank holds anything.
    pub holds: bool,
    /// The bytes in their published logs.
    pub published: u64,
    /// Whether some rank has no room, or has held its writes for long.
    pub must_flush: bool,
    /// Whether all ranks can afford to look through their logs for bytes that are overwritten.
    pub can_discard: bool,
    /// Whether all ranks are in a blocking call, so that a flush would be the next in all queues.
    pub are_blocking: bool,
}

/// What first becomes of the earlier collective writes.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Clearing {
    None,
    /// They are all in the file already.
    Forget,
    /// The ranks drop the bytes that this write replaces.
    Discard,
    Flush,
}

#[derive(Clone, Encode, Decode)]
pub(crate) struct Keeping {
    pub clearing: Clearing,
    pub holds: bool,
    pub flushes_after: bool,
    /// That of all parts.
    pub footprint: Option<Footprint>,
    /// How many later calls are made without asking.
    pub pause: u32,
}

impl Question for Holding {
    type Answer = Keeping;

    #[inline]
    fn merge(&mut self, next: Self, _: &Call<'_>, _: u64) -> Result<(), String> {
        self.fit &= next.fit;
        self.pause = self.pause.max(next.pause);
        self.holds |= next.holds;
        self.published += next.published;
        self.must_flush |= next.must_flush;
        self.can_discard &= next.can_discard;
        self.are_blocking &= next.are_blocking;
        self.footprint.merge(next.footprint)
    }

    #[inline]
    fn decide(
        all: Sum<Self>,
        call: &Call<'_>,
        ordered: Option<(Ordered<'_>, i64)>,
    ) -> impl Future<Output = Result<Verdict<Keeping>>> {
        ready(all.question.keeping(all.len, ordered, &call.file.cache).map(Verdict::new))
    }

    #[inline]
    fn split_off(keeping: &mut Keeping, _: u64) -> Keeping {
        keeping.clone()
    }
}

impl Holding {
    /// Rank 0's part in a write of `len` bytes, which if it is ordered starts at an offset.
    #[inline]
    fn keeping(
        self,
        len: u64,
        ordered: Option<(Ordered<'_>, i64)>,
        cache: &Handle,
    ) -> Result<Keeping> {
        let holds = self.fit && self.pause == 0;
        let footprint = match ordered.filter(|_| holds && len > 0) {
            Some((ordered, offset)) => Some(Footprint::of(&ordered.tiling.select(offset, len)?)),
            None => self.footprint,
        };
        // The page cache takes them faster than new memory could be filled.
        let is_ripe = || {
            cache.is_local()
                && self.published >= Log::DENSE_ENOUGH
                && self.published >= cache.published_extent()
        };
        let clearing = match footprint.as_ref().is_some_and(|new| cache.overlaps_published(new)) {
            _ if !self.holds => Clearing::Forget,
            _ if self.must_flush || !holds => Clearing::Flush,
            true if self.can_discard => Clearing::Discard,
            true => Clearing::Flush,
            false if is_ripe() => Clearing::Flush,
            false => Clearing::None,
        };
        let extent = |Range { start, end }: &Range<u64>| end - start;
        let is_dense =
            footprint.as_ref().is_some_and(|it| len >= extent(&it.span).max(Log::DENSE_ENOUGH));
        let (flushes_after, pause) = (is_dense && self.are_blocking, self.pause.saturating_sub(1));
        Ok(Keeping { clearing, holds, flushes_after, footprint, pause })
    }
}
