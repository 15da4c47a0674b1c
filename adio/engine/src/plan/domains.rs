//! File domains: how a range of the file is dealt to aggregators, and cut into windows.
//!
//! The range is cut into cells, which go to the aggregators in turn, and each cell into windows.
//! A *round* is one window of every aggregator, and a *step* numbers the windows round by round.

use std::ops::Range;

use crate::{
    driver::Profile,
    hints::{Hints, Key},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// One cell for each aggregator, of at least `least` bytes, that ends on a multiple of `unit`.
    Parts { unit: u64, least: u64 },
    /// Cells of one window, that end on multiples of `unit`.
    Windows { unit: u64 },
    /// Cells of one stripe. If the numbers of aggregators and targets divide each other, each
    /// target hears from as few aggregators as it can.
    Stripes { unit: u64 },
}

impl Strategy {
    pub fn new(hints: &Hints, profile: &Profile) -> Self {
        let stripe = profile.striping.map(|striping| striping.unit);
        let asked = hints.number(Key::StripingUnit).filter(|&unit| unit > 0);
        let unit = stripe.or(asked).unwrap_or(profile.unit).max(1);
        let least = hints.number(Key::MinDomainSize).unwrap_or(0);
        match hints.text(Key::Domains) {
            Some("even") => Self::Parts { unit: 1, least },
            Some("aligned") => Self::Parts { unit, least },
            Some("automatic") if least > 0 => Self::Parts { unit, least },
            // A window spans several stripes if one alone is not worth a request, or would be cached.
            Some("automatic") if unit < profile.request_cost => Self::Windows { unit },
            Some("automatic") if profile.uncached_from > unit => Self::Windows { unit },
            _ if stripe.is_some() => Self::Stripes { unit },
            _ => Self::Windows { unit },
        }
    }

    /// The value of `mpio_file_domains` that it stands for.
    pub fn name(self) -> &'static str {
        match self {
            Self::Parts { unit: 1, .. } => "even",
            Self::Parts { .. } => "aligned",
            Self::Windows { .. } | Self::Stripes { .. } => "cyclic",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domains {
    /// Where the first cell starts, at or before the range.
    origin: u64,
    start: u64,
    end: u64,
    cell: u64,
    window: u64,
    aggregators: u64,
}

impl Domains {
    /// Divides a range that is not empty into windows of at most `window` bytes.
    pub fn new(span: Range<u64>, aggregators: usize, window: u64, strategy: Strategy) -> Self {
        let aggregators = aggregators as u64;
        let (Strategy::Parts { unit, .. }
        | Strategy::Windows { unit }
        | Strategy::Stripes { unit }) = strategy;
        let window = if window > unit { window / unit * unit } else { window };
        // Counting turns from offset 0 gives a cell the same aggregator in every call.
        let cyclic = |cell: u64| (span.start - span.start % cell.saturating_mul(aggregators), cell);
        let (origin, cell) = match strategy {
            Strategy::Parts { least, .. } => {
                let origin = span.start - span.start % unit;
                (
                    origin,
                    (span.end - origin).div_ceil(aggregators).max(least).next_multiple_of(unit),
                )
            }
            Strategy::Windows { .. } => cyclic(window.max(unit)),
            Strategy::Stripes { .. } => cyclic(unit),
        };
        Self {
            origin,
            start: span.start,
            end: span.end,
            cell,
            window: window.min(cell).min(span.end - origin),
            aggregators,
        }
    }

    fn windows_in_cell(&self) -> u64 {
        self.cell.min(self.end - self.origin).div_ceil(self.window)
    }

    pub fn window_size(&self) -> u64 {
        self.window
    }

    pub fn cell_size(&self) -> u64 {
        self.cell
    }

    pub fn rounds(&self) -> u64 {
        (self.end - self.origin).div_ceil(self.cell).div_ceil(self.aggregators)
            * self.windows_in_cell()
    }

    /// The step whose window holds an offset of the range.
    pub fn step_at(&self, offset: u64) -> u64 {
        let (cell, within) =
            ((offset - self.origin) / self.cell, (offset - self.origin) % self.cell);
        self.step(
            cell / self.aggregators * self.windows_in_cell() + within / self.window,
            self.aggregator(cell),
        )
    }

    /// Gives the step whose window holds an offset, and where that window ends.
    pub fn window_at(&self) -> impl Fn(u64) -> (u64, u64) {
        |offset| {
            let step = self.step_at(offset);
            (step, self.window(step).end)
        }
    }

    pub fn step(&self, round: u64, aggregator: usize) -> u64 {
        round * self.aggregators + aggregator as u64
    }

    pub fn round(&self, step: u64) -> u64 {
        step / self.aggregators
    }

    /// The index of the aggregator of a step.
    pub fn aggregator(&self, step: u64) -> usize {
        (step % self.aggregators) as usize
    }

    /// The window of a step that `step_at` has named.
    pub fn window(&self, step: u64) -> Range<u64> {
        let (round, windows) = (self.round(step), self.windows_in_cell());
        let cell_start =
            self.origin + self.step(round / windows, self.aggregator(step)) * self.cell;
        let start = cell_start + round % windows * self.window;
        start.max(self.start)
            ..(start + self.window).min(cell_start.saturating_add(self.cell)).min(self.end)
    }

    /// Every window starts and ends on a multiple of two to this power.
    pub fn alignment_bits(&self) -> u32 {
        (self.origin | self.start | self.end | self.cell | self.window).trailing_zeros()
    }
}
