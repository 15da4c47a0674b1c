//! Where in a file the ranks' accesses lie in relation to each other, in a fixed amount of memory.

use std::{collections::BTreeMap, ops::Range};

use mpio_record::Selection;

/// Ranks gain little from joining blocks of this length.
pub const LONG_BLOCK: u64 = 64 << 10;

/// A *burst* is accesses with fewer nanoseconds between them, as within one call of a library.
pub const BURST_GAP: u64 = 10_000;
pub const RUNS_WORTH_A_VIEW: u64 = 8;

fn widen(hull: &mut Option<Range<u64>>, span: Range<u64>) {
    let known = hull.get_or_insert(span.clone());
    *known = known.start.min(span.start)..known.end.max(span.end);
}

/// The way that one rank's accesses take through a file.
#[derive(Default)]
pub struct Trail {
    hull: Option<Range<u64>>,
    last_end: Option<u64>,
    runs: u64,
    bursts: u64,
    bytes: u64,
}

impl Trail {
    pub fn add(&mut self, span: Range<u64>, (blocks, bytes): (u64, u64), begins_burst: bool) {
        self.bursts += u64::from(begins_burst || self.last_end.is_none());
        let continues = self.last_end.replace(span.end) == Some(span.start);
        self.runs = self.runs.saturating_add(blocks - u64::from(continues));
        self.bytes = self.bytes.saturating_add(bytes);
        widen(&mut self.hull, span);
    }
}

/// The trails of all ranks.
#[derive(Default)]
pub struct Weave {
    hull: Option<Range<u64>>,
    /// The sum of the ranks' spans, and the longest of them.
    spans: f64,
    longest: f64,
    /// Contiguous runs, also across calls.
    pub runs: u64,
    bursts: u64,
    bytes: u64,
}

impl Weave {
    pub fn add(&mut self, trail: &Trail) {
        let Some(span) = trail.hull.clone() else { return };
        let len = (span.end - span.start) as f64;
        (self.spans, self.longest) = (self.spans + len, self.longest.max(len));
        self.runs = self.runs.saturating_add(trail.runs);
        self.bursts += trail.bursts;
        self.bytes = self.bytes.saturating_add(trail.bytes);
        widen(&mut self.hull, span);
    }

    pub fn mean_run(&self) -> u64 {
        self.bytes / self.runs.max(1)
    }

    /// Whether each of a library's calls has so many runs that a view pays.
    pub fn has_long_bursts(&self) -> bool {
        self.runs >= self.bursts.max(1).saturating_mul(RUNS_WORTH_A_VIEW)
    }

    /// Whether the ranks pass over the same part of the file, each leaving gaps between short runs.
    pub fn interleaves(&self) -> bool {
        let hull = self.hull.as_ref().map_or(0, |hull| hull.end - hull.start) as f64;
        let overlap = self.spans - hull;
        let has_gaps = self.bytes as f64 <= 0.75 * self.spans;
        overlap > 0.5 * (self.spans - self.longest) && has_gaps && self.mean_run() < LONG_BLOCK
    }
}

/// How many of the storage's units the writes touched, and how many blocks began within one.
#[derive(Default)]
pub struct Alignment {
    pub units: u64,
    pub misses: u64,
}

impl Alignment {
    /// The most blocks of one access that are looked at.
    const MOST_BLOCKS: u64 = 1 << 16;

    /// Returns whether a block of the write starts within a unit, other than where the rank's last
    /// one ended.
    pub fn add(&mut self, selection: &Selection, unit: u64, last_end: Option<u64>) -> bool {
        let (before, mut last_end) = (self.misses, last_end);
        if selection.block_count() <= Self::MOST_BLOCKS {
            selection.blocks(|block| {
                let continues = last_end.replace(block.end) == Some(block.start);
                self.misses += u64::from(!continues && !block.start.is_multiple_of(unit));
            });
        }
        self.misses > before
    }

    /// The share of the units that were written in part: two for each block that missed.
    pub fn partial_share(&self) -> f64 {
        (2.0 * self.misses as f64 / self.units.saturating_add(self.misses).max(1) as f64).min(1.0)
    }
}

/// How many visitors, such as ranks or calls, each of an even sample of a file's bytes has had.
/// Visitors come one after another.
#[derive(Default)]
pub struct Visits {
    /// The sample is the middle byte of every 3^level. So each is part of the one before, and none
    /// falls in step with an array whose sizes are powers of two.
    level: u32,
    /// By offset: how many visitors it has had, and the last of them.
    counts: BTreeMap<u64, (u32, u32)>,
    /// The bytes that were looked for at this level, less an allowance for each access.
    effort: u64,
}

impl Visits {
    const MOST_SAMPLES: u64 = 384;
    const MOST_EFFORT: u64 = 1 << 18;
    /// 3^39 is the last power that is below the largest offset.
    const COARSEST: u32 = 39;

    fn stride(&self) -> u64 {
        3_u64.pow(self.level)
    }

    fn coarsen(&mut self) {
        (self.level, self.effort) = ((self.level + 1).min(Self::COARSEST), 0);
        let stride = self.stride();
        self.counts.retain(|offset, _| offset % stride == stride / 2);
    }

    pub fn add(&mut self, visitor: u32, selection: &Selection) {
        let span = selection.span();
        while (span.end - span.start) / self.stride() > Self::MOST_SAMPLES {
            self.coarsen();
        }
        let stride = self.stride();
        let first = span.start.saturating_sub(stride / 2).next_multiple_of(stride) + stride / 2;
        self.effort = self.effort.saturating_sub(2);
        for offset in (first..span.end).step_by(stride as usize) {
            self.effort += 1;
            if selection.contains(offset) {
                let (count, last) = self.counts.entry(offset).or_insert((1, visitor));
                *count += u32::from(std::mem::replace(last, visitor) != visitor);
            }
        }
        if self.counts.len() as u64 > Self::MOST_SAMPLES || self.effort > Self::MOST_EFFORT {
            self.coarsen();
        }
    }

    /// How many visitors a byte has that has any, on average.
    pub fn mean(&self) -> f64 {
        let visits: f64 = self.counts.values().map(|&(count, _)| f64::from(count)).sum();
        if self.counts.is_empty() { 1.0 } else { visits / self.counts.len() as f64 }
    }
}
