//! Whether rank 0 should read or write the small parts of all ranks, once it knows where they lie.

use super::{AccessHints, Holes, Plan, Platform, Route, Shape};
use crate::driver::{Direction, Profile};

/// One more agreement costs about this fraction of a request.
const AGREEMENTS_IN_A_REQUEST: u64 = 4;

/// Two-phase I/O adds two agreements, and its offers cost about as much as a third.
const TWO_PHASE_AGREEMENTS: u64 = 3;

/// An offset and a length.
type Place = (u64, u64);

impl Plan {
    /// The cheapest route for small parts whose blocks lie at these places. Unless another is clearly
    /// cheaper, they are combined, which spares the servers.
    pub fn route_of_small_parts(
        &self,
        (platform, hints): (&Platform, &AccessHints),
        all: &Shape,
        places: &[Place],
    ) -> Route {
        let (profile, ranks) = (&platform.profile, all.ranks);
        let interleave = all.spans > all.extent();
        let side_by_side = self.most_side_by_side(platform, all).min(match interleave {
            true => ((all.extent() + hints.window / 2) / hints.window).min(platform.nodes as u64),
            false => ranks,
        });
        if side_by_side < 2 {
            return Route::Combined;
        }
        let mut places = places.to_vec();
        places.sort_unstable();
        let combined = self.cost_of(profile, &places) + all.bytes - all.bytes / ranks;
        let agreement = profile.request_cost / AGREEMENTS_IN_A_REQUEST;
        let (route, cost) = if interleave {
            let planning = profile.request_cost + TWO_PHASE_AGREEMENTS * agreement;
            (Route::TwoPhase, combined / side_by_side + planning)
        } else if places.is_sorted_by(|(offset, len), (next, _)| offset + len <= *next) {
            let mean =
                self.cost(profile, (all.blocks / ranks, all.bytes / ranks), all.spans / ranks);
            (Route::Independent, mean * ranks / side_by_side + agreement)
        } else {
            // Bytes that several ranks select are moved once.
            return Route::Combined;
        };
        if cost + cost / 4 < combined { route } else { Route::Combined }
    }

    /// What sorted blocks cost one rank.
    fn cost_of(&self, profile: &Profile, places: &[Place]) -> u64 {
        let gap = |(offset, len): &Place, (next, _): &Place| next.saturating_sub(offset + len);
        let widest = self.widest_bridged_gap(profile);
        let cost = |part: &[Place]| {
            let blocks = part.chunk_by(|block, next| gap(block, next) == 0).count() as u64;
            let ((start, _), (offset, len)) = (part[0], part[part.len() - 1]);
            self.cost(profile, (blocks, part.iter().map(|it| it.1).sum()), offset + len - start)
        };
        places.chunk_by(|block, next| gap(block, next) <= widest).map(cost).sum()
    }

    /// How many ranks the storage serves at once. Writes to one file take turns on a node, unless
    /// they go through a mapping, and so do those within the unit that a client locks.
    fn most_side_by_side(&self, platform: &Platform, all: &Shape) -> u64 {
        let depth = platform.profile.depth as u64;
        match self.direction {
            _ if self.holes == Holes::Mapping && all.blocks > all.ranks => all.ranks,
            Direction::Read => depth,
            Direction::Write => {
                depth.min(platform.nodes as u64).min(all.extent().div_ceil(platform.profile.unit))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        group::Merge,
        hints::Hints,
        plan::{Sharing, Stage, plan},
    };

    /// Each rank is on a node of its own, and has one block.
    fn is_apart(direction: Direction, unit: u64, places: &[(u64, u64)]) -> bool {
        let (hints, ranks) = (Hints::default(), places.len());
        let profile = Profile { unit, ..Profile::REMOTE };
        let platform = Platform::new((ranks, ranks, ranks), (profile, Sharing::File), true, &hints);
        let mut all = None;
        places.iter().for_each(|&(at, len)| all.merge(Some(Shape::block(at, len))).unwrap());
        let (all, hints) = (all.unwrap(), AccessHints::new(&hints, &profile));
        let plan = plan(direction, Stage::All { combined: true }, &all, &platform, &hints);
        plan.route_of_small_parts((&platform, &hints), &all, places) == Route::Independent
    }

    fn every(stride: u64, len: u64) -> Vec<(u64, u64)> {
        (0..64).map(|rank| (rank * stride, len)).collect()
    }

    #[test]
    fn parts_are_combined_only_where_that_saves_requests() {
        for direction in [Direction::Read, Direction::Write] {
            assert!(is_apart(direction, 1 << 20, &every(4 << 20, 100)));
            assert!(!is_apart(direction, 1 << 20, &every(4096, 4096)));
            assert!(!is_apart(direction, 1 << 20, &every(200, 100)));
            let with_outlier = [every(200, 100), vec![(1 << 40, 8)]].concat();
            assert!(!is_apart(direction, 1 << 20, &with_outlier));
            assert!(!is_apart(
                direction,
                1 << 20,
                &[every(4 << 20, 100), every(4 << 20, 100)].concat()
            ));
        }
    }

    #[test]
    fn writes_within_one_unit_of_locking_stay_combined() {
        let places = [(0, 200 << 10), (200 << 10, 200 << 10)];
        assert!(is_apart(Direction::Write, 4096, &places));
        assert!(!is_apart(Direction::Write, 1 << 20, &places));
        assert!(is_apart(Direction::Read, 1 << 20, &places));
    }
}
