//! The private logs that ranks have published instead of writing them before a message.
//!
//! Ranks whose independent writes interleave would each read, modify and write the same stripes. So a
//! rank with many blocks only tells all others where they lie, and a later sync or close merges them.
//! It does the same for a *counter*: one block that it writes anew between its messages, such as the number
//! of records in a netCDF file. While that notice stands, the next values need no other.

use std::{mem, ops::Range};

use bincode::{Decode, Encode};

use super::backoff::Backoff;
use crate::{
    access::{Log, hull, overlap},
    collective::{Cover, Footprints},
    group::Merge,
};

/// A notice costs about as much as so many requests, and one more for so many ranks.
const LEAST_BLOCKS: usize = 4;
const RANKS_FOR_A_BLOCK: usize = 16;

#[derive(Clone, Encode, Decode)]
pub(super) struct Notice {
    span: Range<u64>,
    cover: Cover,
    /// `None` if it is that of several ranks.
    giver: Option<usize>,
    /// The bytes are in the file after the collective flush with this number.
    flush: u64,
}

impl Merge for Notice {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        (self.span, self.flush) = (hull(&self.span, &next.span), self.flush.max(next.flush));
        self.giver = None;
        self.cover.merge(next.cover)
    }
}

#[derive(Default)]
pub(super) struct Notices {
    pub footprints: Footprints,
    /// Whether another rank has recalled them, and so may have cut the file short since.
    pub is_recalled: bool,
    /// Whether some rank has yet to get this rank's notice.
    pub is_giving: bool,
    has_own: bool,
    /// That of the last private log, if it was one block.
    last_block: Option<Range<u64>>,
    /// A block that all ranks take for published, and that no other has published too.
    counter: Option<Range<u64>>,
    /// How many collective flushes this rank has begun, and the one that ends all notices.
    flushes: u64,
    last_flush: u64,
    backoff: Backoff,
}

impl Notices {
    pub fn are_none(&self) -> bool {
        self.footprints.end() == 0
    }

    /// That of this rank's log, if it is worth one.
    pub fn give(&mut self, log: &Log, (rank, ranks): (usize, usize)) -> Option<Notice> {
        (!log.is_empty()).then_some(())?;
        let block = (log.blocks == 1 && log.bytes == log.span.end - log.span.start)
            .then(|| log.span.clone());
        let counter = mem::replace(&mut self.last_block, block.clone())
            .filter(|last| Some(last) == block.as_ref() && !self.footprints.may_touch(last));
        let least = if counter.is_some() { 1 } else { LEAST_BLOCKS + ranks / RANKS_FOR_A_BLOCK };
        let cover = (log.blocks >= least as u64).then(|| Cover::of_log(log))?;
        cover.0.as_ref().is_none_or(|ranges| ranges.len() >= least).then_some(())?;
        if self.backoff.skips() {
            return None;
        }
        let notice =
            Notice { span: log.span.clone(), cover, giver: Some(rank), flush: self.flushes + 1 };
        (self.is_giving, self.has_own) = (true, true);
        self.take(&notice, rank);
        self.counter = counter.or(self.counter.take());
        Some(notice)
    }

    /// Whether this rank may add a write to its published log without a word to the others.
    pub fn covers(&self, span: &Range<u64>) -> bool {
        self.counter.as_ref() == Some(span) && !self.is_giving
    }

    pub fn take(&mut self, Notice { span, cover, giver, flush }: &Notice, rank: usize) {
        self.counter.take_if(|counter| *giver != Some(rank) && overlap(counter, span));
        let ranges = cover.0.as_deref().unwrap_or(std::slice::from_ref(span));
        ranges.iter().for_each(|range| self.footprints.add_range(range.clone()));
        self.last_flush = self.last_flush.max(*flush);
    }

    pub fn note_recall(&mut self) {
        (self.is_recalled, self.counter) = (!self.are_none(), None);
        if mem::take(&mut self.has_own) {
            self.backoff.note(false);
        }
    }

    pub fn begin_flush(&mut self) -> u64 {
        if mem::take(&mut self.has_own) {
            self.backoff.note(true);
        }
        (self.flushes, self.counter) = (self.flushes + 1, None);
        self.flushes
    }

    /// All bytes that were published before this flush are in the file.
    pub fn forget(&mut self, flush: u64) {
        if self.last_flush <= flush {
            (self.footprints, self.is_recalled, self.counter) = Default::default();
        }
    }
}
