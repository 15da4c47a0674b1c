//! Choosing between list I/O, sieving and aggregation.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::Tuning;
use crate::{Direction, hints::Switch, team::Merge, view::Selection};

/// The gap that takes as long to read as a call takes to make: from the page cache, and from a
/// device or a server.
const CACHED_GAP: u64 = 4 << 10;
const REMOTE_GAP: u64 = 256 << 10;

/// With this many blocks, each this near the last, a mapping beats a call for each.
const MAPPED_BLOCKS: u64 = 16;
const MAPPED_PERIOD: u64 = 8 << 10;

/// Blocks of this size go into the page cache as fast as larger ones, and come out of it likewise.
const LARGE_TO_WRITE: u64 = 256 << 10;
const LARGE_TO_READ: u64 = 16 << 10;

/// The most bytes of one rank, and of all, that rank 0 writes for the others.
const RECORD: u64 = 128 << 10;
const ALL_RECORDS: u64 = 4 << 20;

/// How many ranks can each pass over the same cached range before one pass and an exchange wins.
const SHARED_PASSES: u64 = 8;

/// How a stretch of one rank's selection fills the file.
#[derive(Clone, Copy)]
pub(crate) struct Density {
    pub span: u64,
    pub bytes: u64,
    pub blocks: u64,
}

/// The widest hole that a read should fetch and throw away.
pub(crate) fn reads_through(tuning: &Tuning, cached: bool) -> u64 {
    match tuning.sieving(Direction::Read) {
        Switch::Disable => 0,
        Switch::Enable => u64::MAX,
        Switch::Automatic if cached => CACHED_GAP,
        Switch::Automatic => REMOTE_GAP,
    }
}

pub(crate) fn sieves(
    direction: Direction,
    Density { span, bytes, blocks }: Density,
    tuning: &Tuning,
    cached: bool,
) -> bool {
    if span == bytes {
        return false;
    }
    let mean_gap = (span - bytes).div_ceil(blocks - 1);
    match (direction, tuning.sieving(direction)) {
        (_, switch @ (Switch::Enable | Switch::Disable)) => switch == Switch::Enable,
        (Direction::Read, _) => {
            mean_gap <= reads_through(tuning, cached) && bytes / blocks < LARGE_TO_WRITE
        }
        (Direction::Write, _) if cached => {
            blocks >= MAPPED_BLOCKS && span / blocks <= MAPPED_PERIOD
        }
        // Sieving a write takes a lock, a read and a write, and it may fill the holes of a sparse file.
        (Direction::Write, _) => blocks > 3 && span / blocks <= REMOTE_GAP / 4,
    }
}

/// What all ranks know about the file and the machine.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct Setting {
    pub nodes: usize,
    /// Whether all ranks share one page cache.
    pub local: bool,
    pub mappable: bool,
}

/// What a rank does in a collective call before it has heard from the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opening {
    /// Its whole part, for a reason. If all do, the call costs one sweep more than an independent one.
    Alone(&'static str),
    /// It sends its one small block along with the sweep.
    Record,
    Wait,
}

pub(crate) fn opening(
    direction: Direction,
    selection: &Selection,
    tuning: &Tuning,
    setting: Setting,
    ranks: usize,
) -> Opening {
    let is_record = || {
        let is_small = selection.len <= RECORD && selection.len * ranks as u64 <= ALL_RECORDS;
        direction == Direction::Write && setting.local && ranks > 1 && is_small
    };
    match tuning.aggregation(direction) {
        _ if selection.len == 0 => Opening::Wait,
        _ if tuning.atomic => Opening::Alone("the file is in atomic mode"),
        _ if !selection.is_ascending() => Opening::Alone("the view overlaps itself"),
        Switch::Disable => Opening::Alone("hints disable aggregation"),
        Switch::Enable => Opening::Wait,
        _ if !selection.layout().is_contiguous() => Opening::Wait,
        _ if is_record() => Opening::Record,
        _ if setting.local || selection.len >= tuning.window => {
            Opening::Alone("the access is contiguous")
        }
        _ => Opening::Wait,
    }
}

/// The selections of the ranks that have not gone alone.
#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct Summary {
    pub span: Range<u64>,
    pub bytes: u64,
    /// Every block starts and ends on a multiple of two to this power.
    pub alignment_bits: u32,
    ranks: u64,
    blocks: u64,
    /// The lengths of the ranks' own spans, added up.
    spans: u64,
}

impl Summary {
    pub fn of(selection: &Selection) -> Self {
        let (span, bytes) = (selection.span(), selection.len);
        let blocks = bytes.div_ceil(selection.layout().mean_block().max(1));
        Self {
            spans: span.end - span.start,
            span,
            bytes,
            alignment_bits: selection.alignment_bits(),
            ranks: 1,
            blocks,
        }
    }

    /// Whether to aggregate, and why.
    pub fn aggregates(
        &self,
        direction: Direction,
        tuning: &Tuning,
        setting: Setting,
    ) -> (bool, &'static str) {
        let (span, mean_block) = (self.span.end - self.span.start, self.bytes / self.blocks);
        let is_write = direction == Direction::Write;
        if tuning.aggregation(direction) == Switch::Enable {
            (true, "hints enable aggregation")
        } else if self.ranks == 1
            || (self.spans <= span && (setting.local || self.bytes / self.ranks >= tuning.window))
        {
            (false, "the ranks do not interleave")
        } else if !setting.local {
            if mean_block >= tuning.window {
                (false, "the blocks are large")
            } else {
                (true, "the ranks interleave small blocks")
            }
        } else if mean_block >= if is_write { LARGE_TO_WRITE } else { LARGE_TO_READ } {
            (false, "the blocks are large")
        } else if self.blocks < self.ranks * MAPPED_BLOCKS {
            (false, "the blocks are few")
        } else if !is_write && self.spans / span <= SHARED_PASSES {
            (false, "the ranks share a page cache")
        } else if is_write && self.bytes < span / 16 * 15 && setting.mappable {
            (false, "holes remain, which a mapping leaves alone")
        } else {
            (true, "the ranks interleave small blocks")
        }
    }
}

impl Merge for Summary {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.span = self.span.start.min(next.span.start)..self.span.end.max(next.span.end);
        self.bytes = self.bytes.saturating_add(next.bytes);
        self.alignment_bits = self.alignment_bits.min(next.alignment_bits);
        self.ranks += next.ranks;
        self.blocks = self.blocks.saturating_add(next.blocks);
        self.spans = self.spans.saturating_add(next.spans);
        Ok(())
    }
}
