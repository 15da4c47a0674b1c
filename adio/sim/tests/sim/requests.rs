//! How many requests, locks, opens and round trips a call costs on a shared file system.

use std::time::Duration;

use mpio_engine::{
    Coordination,
    Direction::{self, Read, Write},
    Position,
    driver::Lock,
    hints::Hints,
};
use mpio_sim::{Costs, Machine, Simulation, Threads, estimate};

use crate::trial::{Trial, access, blocks, lens, machine};

const MIB: usize = 1 << 20;

/// Ranks take turns with blocks of one size, until each has so many.
fn dealt(
    machine: &Machine,
    direction: Direction,
    hints: &str,
    block: usize,
    count: usize,
) -> Costs {
    let part = |rank| blocks(block * rank, block, block * machine.ranks, count);
    estimate(machine, direction, &Hints::from_list(hints), part).unwrap()
}

#[test]
fn an_aggregator_keeps_the_drivers_depth_in_flight() {
    for (direction, ranks_per_node) in [(Read, 1), (Read, 4), (Write, 1), (Write, 4)] {
        let mut machine = machine(4, ranks_per_node, None);
        (machine.file_system.latency, machine.file_system.bandwidth) =
            (Duration::from_millis(10), 1e12);
        machine.file_system.lock_handover = Duration::ZERO;
        for depth in [2, 4, 8] {
            machine.file_system.profile.depth = depth;
            let costs = dealt(&machine, direction, "cb_nodes=1;cb_buffer_size=4k", 64, 512);
            assert_eq!((costs.requests, costs.most_in_flight), (32, depth));
            assert_eq!(costs.time.as_millis() as usize / 10, 32 / depth, "{direction} {costs:?}");
        }
    }
}

#[test]
fn a_write_without_holes_takes_one_lock_on_each_rank_that_writes() {
    for (block, count) in [(64, 16), (64, 16384), (MIB, 2)] {
        let costs = dealt(&machine(4, 2, None), Write, "", block, count);
        assert_eq!(costs.locks, costs.io_ranks as u64, "{block}");
    }
}

#[test]
fn a_collective_write_with_holes_makes_two_requests_for_each_window() {
    let trial = Trial::collective(machine(4, 2, None), Write, "cb_buffer_size=32k");
    let record = trial.run(|rank| blocks(64 * rank, 64, 512, Trial::SIZE / 512));
    for direction in [Read, Write] {
        assert_eq!(lens(&record, direction), [32 * 1024 - 256; 3]);
    }
    assert!(record.transfers.iter().all(|transfer| transfer.lock == Some(Lock::Exclusive)));
}

#[test]
fn a_small_call_takes_one_round_trip_and_one_request() {
    for direction in [Read, Write] {
        let costs = dealt(&machine(8, 1, None), direction, "", 256, 64);
        assert_eq!((costs.messages, costs.requests), (2 * 7, 1));
    }
}

#[test]
fn small_parts_that_lie_far_apart_are_moved_by_their_own_ranks() {
    for direction in [Read, Write] {
        let part = |rank| blocks(rank * 4 * MIB, 256, 256, 1);
        let costs = estimate(&machine(8, 1, None), direction, &Hints::default(), part).unwrap();
        assert_eq!((costs.requests, costs.io_ranks, costs.file_bytes), (8, 8, 8 * 256));
    }
}

#[test]
fn small_writes_are_combined_again_when_they_are_adjacent_again() {
    let simulation = Simulation::new(machine(4, 1, None)).recorded(Vec::new());
    let run = simulation.run(async |rank| {
        let file = rank.open(Hints::default()).await.unwrap();
        for (call, stride) in [MIB, MIB, 100, 100, MIB].into_iter().enumerate() {
            let offset = Position::At((1000 * call + stride * rank.index()) as i64);
            access(&file, Write, offset, Coordination::Collective, 100).await.unwrap();
        }
        file.close().await.unwrap();
    });
    run.unwrap();
    let mut lens = lens(&simulation.record(), Write);
    lens.sort();
    assert_eq!(lens, [&[100; 12][..], &[400; 2]].concat());
}

#[test]
fn a_call_of_less_than_a_window_for_each_aggregator_is_spread_over_them() {
    for direction in [Read, Write] {
        let costs = dealt(&machine(4, 1, None), direction, "", 1024, 256);
        assert_eq!((costs.requests, costs.io_ranks), (4, 4));
        let aligned = dealt(&machine(4, 1, None), direction, "striping_unit=1m", 1024, 256);
        assert_eq!((aligned.requests, aligned.io_ranks), (1, 1));
    }
}

/// Reads an array of 4 MiB in 16 tiles, each with 128 bytes of every row for each rank.
fn tiles(hints: &str) -> Costs {
    let threads = Threads { is_concurrent: true, ..Threads::default() };
    let simulation =
        Simulation::new(machine(2, 1, None)).with_threads(threads).recorded(vec![1; 4 * MIB]);
    let run = simulation.run(async |rank| {
        let file = rank.open_to_read(Hints::from_list(hints)).await.unwrap();
        for tile in 0..16 {
            let part = blocks(128 * (2 * tile + rank.index()), 128, 32 << 10, 128).unwrap();
            file.set_view(part.view, Hints::default()).await.unwrap();
            let read = access(&file, Read, Position::At(0), Coordination::Collective, part.bytes);
            assert_eq!(read.await, Ok(part.bytes));
        }
        file.close().await.unwrap();
    });
    run.unwrap();
    simulation.costs()
}

#[test]
fn small_parts_that_span_many_windows_go_through_all_aggregators() {
    assert_eq!(tiles("").io_ranks, 2);
}

#[test]
fn read_ahead_keeps_what_a_second_sieve_has_read_again() {
    let [plain, cached] = ["", "mpio_read_ahead=32m"].map(|hints| tiles(hints).file_bytes as usize);
    assert!(plain > 15 * 4 * MIB && cached < 3 * 4 * MIB, "{plain} and {cached}");
}

#[test]
fn a_range_that_all_ranks_read_is_read_once() {
    for len in [1000, 4 * MIB] {
        let whole = |_| blocks(0, len, len, 1);
        let costs = estimate(&machine(8, 2, None), Read, &Hints::default(), whole).unwrap();
        assert_eq!(costs.file_bytes, len as u64);
    }
}

#[test]
fn a_program_without_independent_access_opens_only_on_ranks_that_aggregate_or_touch_the_file() {
    let simulation = Simulation::new(machine(32, 8, None));
    let run = simulation.run(async |rank| {
        let file = rank.open(Hints::from_list("romio_no_indep_rw=true")).await.unwrap();
        if rank.index() == 13 {
            access(&file, Write, Position::At(0), Coordination::Independent, 8).await.unwrap();
        }
        file.sync().await.unwrap();
        file.close().await.unwrap();
    });
    run.unwrap();
    assert_eq!(simulation.costs().opens, 4 * 2 + 1);
}

#[test]
fn held_fields_that_each_leave_holes_become_one_dense_write() {
    let threads = Threads { is_concurrent: true, ..Threads::default() };
    let simulation =
        Simulation::new(machine(4, 2, None)).with_threads(threads).recorded(Vec::new());
    let run = simulation.run(async |rank| {
        let file = rank.open(Hints::from_list("mpio_write_behind=1m;cb_nodes=1")).await.unwrap();
        for field in 0..4 {
            let part = blocks(64 * (4 * field + rank.index()), 64, 1024, 100).unwrap();
            file.set_view(part.view, Hints::default()).await.unwrap();
            let written =
                access(&file, Write, Position::At(0), Coordination::Collective, part.bytes);
            written.await.unwrap();
        }
        file.close().await.unwrap();
    });
    run.unwrap();
    assert_eq!(
        (lens(&simulation.record(), Read), lens(&simulation.record(), Write)),
        (vec![], vec![102_400])
    );
}

#[test]
fn a_counter_that_is_written_between_collective_calls_reaches_the_file_twice() {
    let threads = Threads { is_concurrent: true, ..Threads::default() };
    let simulation =
        Simulation::new(machine(4, 2, None)).with_threads(threads).recorded(Vec::new());
    let run = simulation.run(async |rank| {
        let file = rank.open(Hints::from_list("mpio_write_behind=1m;cb_nodes=1")).await.unwrap();
        for record in 0..20 {
            let place = Position::At(8 + 400 * record + 100 * rank.index() as i64);
            access(&file, Write, place, Coordination::Collective, 100).await.unwrap();
            if rank.index() == 0 {
                access(&file, Write, Position::At(0), Coordination::Independent, 8).await.unwrap();
            }
        }
        file.close().await.unwrap();
    });
    run.unwrap();
    assert_eq!(lens(&simulation.record(), Write), [8, 8008]);
}
