//! The plan for the same accesses on three kinds of storage.

use super::*;
use crate::{
    driver::{
        Cache,
        Direction::{self, Read, Write},
        LockScope, Profile, Striping, Writeback,
    },
    hints::Hints,
};

const MIB: u64 = 1 << 20;
const RANKS: u64 = 4;
const OWN: Stage = Stage::Own { converted: false, in_order: false };
const ALL: Stage = Stage::All { combined: false };

const PAGE_CACHE: Profile = Profile { mappable: true, ..Profile::PAGE_CACHE };
const SERVER: Profile = Profile { unit: 128 << 10, ..Profile::REMOTE };

fn striped(unit: u64) -> Profile {
    Profile { striping: Some(Striping { unit, targets: 2 }), ..Profile::REMOTE }
}

struct Open(Platform, AccessHints);

impl Open {
    fn new(profile: Profile) -> Self {
        Self::with(profile, "")
    }

    fn with(profile: Profile, hints: &str) -> Self {
        let (mut hints, nodes) =
            (Hints::from_list(hints), if profile.cache == Cache::Local { 1 } else { 2 });
        let platform =
            Platform::new((RANKS as usize, nodes, nodes), (profile, Sharing::File), true, &hints);
        platform.add_defaults(&mut hints);
        Self(platform, AccessHints::new(&hints, &profile))
    }

    fn plan(&self, direction: Direction, stage: Stage, shape: &Shape) -> Plan {
        plan(direction, stage, shape, &self.0, &self.1)
    }

    fn route(&self, direction: Direction, stage: Stage, shape: &Shape) -> Route {
        self.plan(direction, stage, shape).route
    }
}

/// So many `ranks` of [`RANKS`] take turns with blocks of one size, over a range of the file.
fn dealt(ranks: u64, block: u64, span: u64) -> Shape {
    let bytes = span / RANKS * ranks;
    Shape { bytes, blocks: bytes / block, ranks, spans: span * ranks, ..Shape::block(0, span) }
}

#[test]
fn a_page_cache_aggregates_only_dense_writes_and_maps_around_holes() {
    let open = Open::new(PAGE_CACHE);
    assert_eq!(open.route(Write, ALL, &dealt(4, 256, 64 * MIB)), Route::TwoPhase);
    assert_eq!(open.route(Read, OWN, &dealt(1, 256, 64 * MIB)), Route::Independent);
    assert_eq!(open.route(Write, OWN, &Shape::block(0, 50_000)), Route::Combined);
    assert_eq!(open.route(Read, OWN, &Shape::block(0, 50_000)), Route::Independent);
    let holes = open.plan(Write, ALL, &dealt(2, 256, 128 * MIB));
    assert_eq!((holes.route, holes.holes), (Route::Independent, Holes::Mapping));
    assert_eq!((open.0.locking, holes.writeback), (Locking::Never, Writeback::Yes));
}

#[test]
fn a_server_gets_few_large_requests() {
    let open = Open::new(SERVER);
    for direction in [Read, Write] {
        assert_eq!(open.route(direction, OWN, &dealt(1, 256, 64 << 10)), Route::Combined);
        assert_eq!(open.route(direction, ALL, &dealt(4, 256, 64 * MIB)), Route::TwoPhase);
        assert_eq!(open.route(direction, ALL, &dealt(4, MIB, 64 * MIB)), Route::Independent);
        let alone = open.plan(direction, Stage::Independent, &dealt(1, 256, MIB));
        assert_eq!(alone.holes, Holes::Buffer);
    }
    let holes = open.plan(Write, ALL, &dealt(2, 256, 64 * MIB));
    assert_eq!((holes.route, holes.holes), (Route::TwoPhase, Holes::Buffer));
    assert_eq!(open.1.strategy, Strategy::Windows { unit: 128 << 10 });
}

#[test]
fn a_range_that_all_ranks_read_from_a_server_is_read_once() {
    let (open, whole) = (Open::new(SERVER), Shape::block(0, 64 * MIB));
    assert_eq!(open.route(Read, OWN, &whole), Route::TwoPhase);
    let all = Shape { bytes: 256 * MIB, blocks: 4, ranks: 4, spans: 256 * MIB, ..whole };
    assert_eq!(open.route(Read, ALL, &all), Route::TwoPhase);
}

#[test]
fn writes_lock_only_where_some_open_may_sieve() {
    for (cache, locks, locking) in [
        (Cache::Coherent, LockScope::Global, Locking::WritesAndSieves),
        (Cache::WriteBack, LockScope::Unknown, Locking::Writes),
        (Cache::PerClient, LockScope::Local, Locking::Writes),
        (Cache::Coherent, LockScope::Local, Locking::Never),
        (Cache::Coherent, LockScope::Absent, Locking::Never),
    ] {
        assert_eq!(Open::new(Profile { cache, locks, ..SERVER }).0.locking, locking);
    }
}

#[test]
fn no_rank_acts_for_another_unless_they_are_known_to_have_one_file() {
    for sharing in [Sharing::Unproven, Sharing::Nothing] {
        let mut open = Open::new(SERVER);
        open.0.sharing = sharing;
        for stage in [OWN, ALL, Stage::Ordered { converted: false }] {
            assert_eq!(open.route(Write, stage, &dealt(4, 256, 4096)), Route::Independent);
        }
    }
}

#[test]
fn without_locks_between_nodes_no_write_reads_first() {
    for cache in [Cache::Coherent, Cache::PerClient] {
        let open = Open::new(Profile { cache, locks: LockScope::Local, ..SERVER });
        for stage in [Stage::Independent, ALL] {
            assert_eq!(open.plan(Write, stage, &dealt(1, 256, MIB)).holes, Holes::Skip);
        }
    }
}

#[test]
fn windows_follow_large_stripes_and_span_small_ones() {
    let (large, small) = (Open::new(striped(4 * MIB)), Open::new(striped(64 << 10)));
    assert_eq!(large.1.strategy, Strategy::Stripes { unit: 4 * MIB });
    assert_eq!(small.1.strategy, Strategy::Windows { unit: 64 << 10 });
    // Rank 0 writes for all only as much as one target holds.
    assert_eq!(large.route(Write, OWN, &Shape::block(0, 50_000)), Route::Combined);
    assert_eq!(small.route(Write, OWN, &Shape::block(0, 50_000)), Route::TwoPhase);
}

#[test]
fn stripes_limit_the_writers_and_not_the_readers() {
    let (hints, striping) = (Hints::default(), striped(MIB).striping);
    let node = |first: usize| Candidates::new(&[first, first + 1], "host", 16, &hints, striping);
    let nodes: Vec<_> = (0..16).step_by(2).map(node).collect();
    let aggregators = Aggregators::choose(&nodes, &hints, striping);
    assert_eq!([Write, Read].map(|direction| aggregators.count(direction)), [2, 16]);
}

fn lustre(targets: u64) -> Profile {
    let striping = Some(Striping { unit: MIB, targets });
    Profile { striping, unit: MIB, locks_ahead: true, ..Profile::REMOTE }
}

#[test]
fn writers_lock_ahead_if_they_share_a_target_or_a_hint_says_so() {
    for (profile, hints, block, wanted) in [
        (lustre(1), "", 256, true),
        (lustre(2), "", 256, false),
        (lustre(2), "", MIB, true),
        (lustre(2), "cray_cb_write_lock_mode=2", 256, true),
        (lustre(1), "cray_cb_write_lock_mode=0", 256, false),
        (lustre(1), "cray_cb_write_lock_mode=2;romio_lustre_cb_lock_ahead_write=0", 256, false),
        (Profile { uncached_from: 2 * MIB, ..lustre(1) }, "", 256, false),
        (striped(MIB), "romio_lustre_cb_lock_ahead_write=1", 256, false),
    ] {
        let (open, shape) = (Open::with(profile, hints), dealt(4, block, 64 * MIB));
        assert_eq!(
            open.plan(Write, ALL, &shape).locks_ahead,
            wanted,
            "{hints} {block} {profile:?}"
        );
        assert!(!open.plan(Read, ALL, &shape).locks_ahead);
        assert!(!open.plan(Write, Stage::Independent, &shape).locks_ahead);
    }
}

#[test]
fn a_window_spans_enough_stripes_to_pass_by_the_cache() {
    let Open(_, hints) = Open::new(Profile { uncached_from: 2 * MIB, ..lustre(4) });
    let domains = Domains::new(0..64 * MIB, 4, hints.window, hints.strategy);
    assert_eq!(domains.window(domains.step_at(3 * MIB)), 2 * MIB..4 * MIB);
}
