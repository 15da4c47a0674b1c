//! The private logs that ranks have published instead of writing them before a message.
//!
//! Ranks whose independent writes interleave would each read, modify and write the same stripes. So a
//! rank with many blocks only tells all others where they lie, and a later sync or close merges them.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::backoff::Backoff;
use crate::{
    access::{Log, hull},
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
    /// The bytes are in the file after the collective flush with this number.
    flush: u64,
}

impl Merge for Notice {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        (self.span, self.flush) = (hull(&self.span, &next.span), self.flush.max(next.flush));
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
    pub fn give(&mut self, log: &Log, ranks: usize) -> Option<Notice> {
        let least = LEAST_BLOCKS + ranks / RANKS_FOR_A_BLOCK;
        let cover = (log.blocks >= least as u64).then(|| Cover::of_log(log))?;
        cover.0.as_ref().is_none_or(|ranges| ranges.len() >= least).then_some(())?;
        if self.backoff.skips() {
            return None;
        }
        let notice = Notice { span: log.span.clone(), cover, flush: self.flushes + 1 };
        (self.is_giving, self.has_own) = (true, true);
        self.take(&notice);
        Some(notice)
    }

    pub fn take(&mut self, Notice { span, cover, flush }: &Notice) {
        let ranges = cover.0.as_deref().unwrap_or(std::slice::from_ref(span));
        ranges.iter().for_each(|range| self.footprints.add_range(range.clone()));
        self.last_flush = self.last_flush.max(*flush);
    }

    pub fn note_recall(&mut self) {
        self.is_recalled = !self.are_none();
        if std::mem::take(&mut self.has_own) {
            self.backoff.note(false);
        }
    }

    pub fn begin_flush(&mut self) -> u64 {
        if std::mem::take(&mut self.has_own) {
            self.backoff.note(true);
        }
        self.flushes += 1;
        self.flushes
    }

    /// All bytes that were published before this flush are in the file.
    pub fn forget(&mut self, flush: u64) {
        if self.last_flush <= flush {
            (self.footprints, self.is_recalled) = Default::default();
        }
    }
}
