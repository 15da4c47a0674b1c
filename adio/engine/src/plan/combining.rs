//! Whether rank 0 should read or write the small parts of all ranks, once it knows where they lie.

use super::{Holes, Plan, Platform, Shape};
use crate::driver::Direction;

/// One more agreement costs about this fraction of a request.
const AGREEMENTS_IN_A_REQUEST: u64 = 4;

impl Plan {
    /// Whether the ranks would be done sooner if each moved its own part. `places` are the offsets and
    /// lengths of all their blocks. A close call goes to rank 0, which spares the servers.
    pub fn is_cheaper_apart(
        &self,
        platform: &Platform,
        all: &Shape,
        places: &[(u64, u64)],
    ) -> bool {
        let (profile, ranks) = (&platform.profile, all.ranks);
        let side_by_side = ranks.min(self.most_side_by_side(platform, all));
        if side_by_side < 2 || all.spans > all.extent() {
            return false;
        }
        let mean = self.cost(profile, (all.blocks / ranks, all.bytes / ranks), all.spans / ranks);
        let apart = mean * ranks / side_by_side + profile.request_cost / AGREEMENTS_IN_A_REQUEST;

        let mut places = places.to_vec();
        places.sort_unstable();
        let gap =
            |(offset, len): &(u64, u64), (next, _): &(u64, u64)| next.saturating_sub(offset + len);
        let widest = self.widest_bridged_gap(profile);
        let cost = |part: &[(u64, u64)]| {
            let blocks = part.chunk_by(|block, next| gap(block, next) == 0).count() as u64;
            let ((start, _), (offset, len)) = (part[0], part[part.len() - 1]);
            self.cost(profile, (blocks, part.iter().map(|it| it.1).sum()), offset + len - start)
        };
        let requests: u64 =
            places.chunk_by(|block, next| gap(block, next) <= widest).map(cost).sum();
        apart + apart / 4 < requests + all.bytes - all.bytes / ranks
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
        driver::Profile,
        group::Merge,
        hints::Hints,
        plan::{AccessHints, Sharing, Stage, plan},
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
        plan.is_cheaper_apart(&platform, &all, places)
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
