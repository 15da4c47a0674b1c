//! Cutting a window of an access at its large gaps, and giving each part its cheapest method.

use std::ops::Range;

use mpio_layout::Runs;

use super::{Holes, Plan};
use crate::{
    access::Selection,
    driver::{Direction, Profile},
};

/// A gap of this size may hold a whole page.
pub(super) const PAGE: u64 = 4096;

/// With this many blocks, a mapping that is there already beats a call for each.
const MAPPED_BLOCKS: u64 = 3;

/// A new mapping costs about so many requests.
const MAPPING_REQUESTS: u64 = 16;

/// Below this span, a buffered read costs less than setting up a mapping.
const WORTH_MAPPING_TO_READ: u64 = 1 << 20;

/// Blocks that follow each other with no large gap between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Part {
    pub stream: Range<u64>,
    pub span: Range<u64>,
    pub blocks: u64,
    /// The bytes of those gaps that may hold a whole page.
    pub wide_gaps: u64,
}

impl Part {
    /// Takes in so many blocks, which hold `bytes` in a span after this one.
    fn extend(&mut self, span: Range<u64>, (blocks, bytes): (u64, u64), wide_gaps: u64) {
        if self.blocks == 0 {
            self.span = span.start..span.start;
        }
        let gap = span.start - self.span.end;
        self.wide_gaps += wide_gaps + if gap >= PAGE { gap } else { 0 };
        (self.span.end, self.blocks) = (span.end, self.blocks + blocks);
        self.stream.end += bytes;
    }
}

impl Plan {
    /// The parts of some positions of an ascending selection that are worth sieving, and how. All
    /// between them goes block by block.
    pub fn parts(
        &self,
        profile: &Profile,
        selection: &Selection,
        stream: &Range<u64>,
    ) -> Vec<(Part, Holes)> {
        let (cut, mut parts) = (self.widest_bridged_gap(profile), Vec::new());
        let mut part = Part { stream: stream.start..stream.start, ..Part::default() };
        let mut add = |span: Range<u64>, size: (u64, u64), wide_gaps: u64| {
            if part.blocks > 0 && span.start - part.span.end > cut {
                let next = Part { stream: part.stream.end..part.stream.end, ..Part::default() };
                let done = std::mem::replace(&mut part, next);
                parts.extend(self.method(profile, &done).map(|holes| (done, holes)));
            }
            part.extend(span, size, wide_gaps);
        };
        if selection.layout().widest_gap() < PAGE.min(cut) {
            let mut blocks = 0;
            selection.runs(stream, &mut |runs| blocks += runs.count());
            add(selection.span_of(stream), (blocks, stream.end - stream.start), 0);
        } else {
            selection.runs(stream, &mut |runs| match runs {
                Runs::Strided { offset, len, count: count @ 2.., stride }
                    if stride as u64 - len <= cut =>
                {
                    let (offset, gap) = (offset as u64, stride as u64 - len);
                    let span = offset..offset + (count - 1) * stride as u64 + len;
                    add(
                        span,
                        (count, count * len),
                        if gap >= PAGE { (count - 1) * gap } else { 0 },
                    );
                }
                _ => runs.for_each(|at, len| add(at as u64..at as u64 + len, (1, len), 0)),
            });
        }
        parts.extend(self.method(profile, &part).map(|holes| (part, holes)));
        parts
    }

    /// Passing over a wider gap costs more than starting anew behind it.
    pub(super) fn widest_bridged_gap(&self, profile: &Profile) -> u64 {
        match (self.direction, self.holes) {
            _ if self.must_sieve => u64::MAX,
            (Direction::Read, _) => self.read_through,
            (_, Holes::Mapping) => MAPPING_REQUESTS * profile.request_cost,
            _ => profile.request_cost + profile.lock_cost,
        }
    }

    /// What so many blocks and bytes in a span cost, one by one or sieved.
    pub(super) fn cost(&self, profile: &Profile, size: (u64, u64), span: u64) -> u64 {
        let sieved = match (self.holes, self.direction) {
            (Holes::Skip, _) => u64::MAX,
            (_, Direction::Read) => span + profile.request_cost,
            (_, Direction::Write) => {
                (span + profile.request_cost + profile.lock_cost).saturating_mul(2)
            }
        };
        sieved.min(listed(profile, size))
    }

    /// `None` if the part goes block by block.
    fn method(&self, profile: &Profile, part: &Part) -> Option<Holes> {
        let (span, bytes) = (part.span.end - part.span.start, part.stream.end - part.stream.start);
        let (blocks, request) = (part.blocks, profile.request_cost);
        let sieves = match (self.holes, self.direction) {
            _ if span == bytes => false,
            (Holes::Skip, _) => false,
            _ if self.must_sieve => true,
            (_, Direction::Read) => bytes / blocks < profile.best_size,
            (Holes::Mapping, _) => {
                // The driver cannot then refuse a mapping that would fill holes.
                let farthest = if self.must_map { 2 * PAGE } else { MAPPING_REQUESTS * request };
                blocks >= MAPPED_BLOCKS && span / blocks <= farthest
            }
            (Holes::Buffer, _) => {
                self.cost(profile, (blocks, bytes), span) < listed(profile, (blocks, bytes))
            }
        };
        let is_short = self.direction == Direction::Read && span < WORTH_MAPPING_TO_READ;
        sieves.then_some(if is_short && !self.must_map { Holes::Buffer } else { self.holes })
    }
}

fn listed(profile: &Profile, (blocks, bytes): (u64, u64)) -> u64 {
    bytes.saturating_add(blocks.saturating_mul(profile.request_cost))
}

#[cfg(test)]
mod tests {
    use mpio_layout::Layout;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{
        hints::Hints,
        plan::{AccessHints, Platform, Shape, Sharing, Stage, plan},
    };

    /// What the planned requests cost by the profile, and what one sieve of the whole span would.
    fn costs(profile: Profile, direction: Direction, blocks: &[(u64, u64)]) -> (u64, u64) {
        let mut end = 0;
        let place = |&(gap, len): &(u64, u64)| {
            end += gap + len;
            end - len..end
        };
        let selection = Selection::whole(Layout::from_blocks(blocks.iter().map(place)).unwrap());
        let (hints, shape) = (Hints::default(), Shape::of(&selection));
        let platform = Platform::new((1, 1, 1), (profile, Sharing::Client), true, &hints);
        let hints = AccessHints::new(&hints, &profile);
        let plan = plan(direction, Stage::Independent, &shape, &platform, &hints);
        let sieved = |span: u64| match direction {
            Direction::Read => span + plan.read_through,
            Direction::Write => 2 * (span + profile.request_cost + profile.lock_cost),
        };
        let request = [plan.read_through, profile.request_cost][direction as usize];
        let mut cost = selection.len + blocks.len() as u64 * request;
        for (part, _) in plan.parts(&profile, &selection, &(0..selection.len)) {
            assert_eq!(part.span, selection.span_of(&part.stream));
            cost += sieved(part.span.end - part.span.start);
            cost -= part.stream.end - part.stream.start + part.blocks * request;
        }
        (cost, sieved(shape.extent()))
    }

    fn size() -> impl Strategy<Value = u64> {
        prop_oneof![8 => 1..300u64, 2 => 1..9000u64, 1 => 1..(1u64 << 20)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_cost_stays_near_plain_sieving_and_changes_little_with_one_gap(
            mut blocks in vec((size(), 1..300u64), 2..200),
            (index, gap) in (any::<prop::sample::Index>(), size()),
            profile in prop::sample::select(vec![Profile::PAGE_CACHE, Profile::REMOTE]),
            direction in prop::sample::select(vec![Direction::Read, Direction::Write]),
        ) {
            let (before, sieved) = costs(profile, direction, &blocks);
            prop_assert!(before <= sieved);
            index.get_mut(&mut blocks).0 = gap;
            let (after, _) = costs(profile, direction, &blocks);
            prop_assert!(after <= 3 * before && before <= 3 * after, "{before} and {after}");
        }
    }
}
