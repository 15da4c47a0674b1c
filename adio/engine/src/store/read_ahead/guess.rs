//! Guessing what a rank will read next.
//!
//! Every byte that is fetched unasked is paid from a *credit*, which grows by what each hit has
//! saved and by a little for each miss. So wrong guesses never cost much more than right ones gain.

use std::{collections::VecDeque, ops::Range};

use mpio_layout::MAX_BYTES;

use super::extents::{Blocks, Extents};
use crate::driver::Profile;

/// A miss may spend this part of the cost of its request.
const STAKE: u64 = 16;

/// How many blocks of a strided pattern are on their way or in memory.
const MOST_BLOCKS_AHEAD: u64 = 32;

/// So many reads in a row, each a little after the last, are taken for a pass over the file.
const ASCENT: u32 = 3;

/// How many large reads are remembered.
const LARGE_READS: usize = 32;

pub(super) struct Guess {
    profile: Profile,
    /// The size of the largest fetch, and how far they may run ahead of the reads.
    largest: u64,
    ahead: u64,
    /// The size of the largest read that is kept, and the last large ones, the latest last.
    largest_kept: u64,
    large: VecDeque<Range<u64>>,
    credit: u64,
    last: Range<u64>,
    /// The distance from the read before it, and whether that was the one before too.
    step: u64,
    is_regular: bool,
    ascent: u32,
}

impl Guess {
    pub fn new(profile: Profile, limit: u64) -> Self {
        let (largest_kept, large) = (limit / 8, VecDeque::new());
        let largest = profile.best_size.min(largest_kept).max(1);
        let ahead = (largest * profile.depth as u64).min(limit / 2);
        let (credit, (last, step, is_regular, ascent)) = (profile.request_cost, Default::default());
        Self {
            profile,
            largest,
            ahead,
            largest_kept,
            large,
            credit,
            last,
            step,
            is_regular,
            ascent,
        }
    }

    /// Whether a read of so many bytes in a span gains more from the cache than the copy costs.
    /// A large one does only if it repeats another, as sieves through the tiles of an array do.
    pub fn is_worth_keeping(&mut self, span: &Range<u64>, len: u64) -> bool {
        let (size, is_local) = (span.end - span.start, self.profile.depth == 1);
        let small =
            if is_local { self.largest.min(self.profile.request_cost / 2) } else { self.largest };
        if !(1..2 * len).contains(&size) || size >= small && (is_local || size > self.largest_kept)
        {
            return false;
        }
        size < small || self.repeats(span)
    }

    /// Whether a recent large read had most of this one's bytes.
    fn repeats(&mut self, span: &Range<u64>) -> bool {
        let common =
            |old: &Range<u64>| old.end.min(span.end).saturating_sub(old.start.max(span.start));
        let found = self.large.iter().position(|old| common(old) > (span.end - span.start) / 2);
        if found.is_some() || self.large.len() == LARGE_READS {
            self.large.remove(found.unwrap_or(0));
        }
        self.large.push_back(span.clone());
        found.is_some()
    }

    pub fn note(&mut self, span: &Range<u64>, is_hit: bool) {
        let (cost, len) = (self.profile.request_cost, span.end - span.start);
        let earned = if is_hit { cost + len } else { cost / STAKE };
        self.credit = (self.credit + earned).min(2 * self.ahead);
        let step = span.start.saturating_sub(self.last.start);
        self.is_regular = step == self.step && len == self.last.end - self.last.start;
        self.ascent =
            if (1..=self.largest).contains(&step) { self.ascent.saturating_add(1) } else { 0 };
        (self.last, self.step) = (span.clone(), step);
    }

    /// Whether the reads leave gaps that cost more to fetch than requests in flight together do.
    fn is_strided(&self) -> bool {
        let (Profile { request_cost, depth, .. }, len) =
            (self.profile, self.last.end - self.last.start);
        self.is_regular && self.step > len + request_cost / (2 * depth as u64)
    }

    fn affordable(&self) -> u64 {
        1 << self.credit.clamp(1, self.largest).ilog2()
    }

    /// What to fetch for the bytes that the last read misses.
    pub fn around(&mut self, gap: Range<u64>, extents: &Extents) -> Blocks {
        let (block, room) =
            (if self.is_strided() { 1 } else { self.affordable() }, extents.room_around(&gap));
        let start = room.start.max(gap.start - gap.start % block);
        let end = room.end.min(gap.end.next_multiple_of(block));
        self.credit = self.credit.saturating_sub((end - start) - (gap.end - gap.start));
        Blocks::one(start..end)
    }

    /// What to fetch in the background after the last read.
    pub fn next(&mut self, extents: &Extents) -> Option<Blocks> {
        let blocks = match () {
            _ if self.profile.depth == 1 || extents.has_met_end() => None,
            _ if self.is_strided() => self.next_blocks(extents),
            _ if self.ascent >= ASCENT && self.credit >= self.largest => {
                let horizon = self.last.end + self.ahead;
                let start =
                    Some(extents.reach(self.last.end..horizon)).filter(|it| *it < horizon)?;
                let end = extents.room_around(&(start..start)).end;
                Some(Blocks::one(start..end.min((start + 1).next_multiple_of(self.largest))))
            }
            _ => None,
        };
        blocks.inspect(|blocks| self.credit -= blocks.len * blocks.count)
    }

    fn next_blocks(&self, extents: &Extents) -> Option<Blocks> {
        let (len, stride) = (self.last.end - self.last.start, self.step);
        let half = (self.ahead / len).min(MOST_BLOCKS_AHEAD) / 2;
        let start_of = |index: u64| {
            let start = index.checked_mul(stride)?.checked_add(self.last.start);
            start.filter(|start| *start < MAX_BYTES as u64)
        };
        let is_free =
            |index: &u64| start_of(*index).is_some_and(|it| extents.is_free(&(it..it + len)));
        let first = (1..=half).find(is_free)?;
        let count = (first..first + half.min(self.credit / len)).take_while(is_free).count() as u64;
        (count > 0).then_some(Blocks { start: start_of(first)?, len, stride, count })
    }
}
