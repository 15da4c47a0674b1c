//! The cost model, against figures worked out by hand.

use std::time::Duration;

use mpio_base::{Class, Error};
use mpio_engine::{Direction, hints::Hints};
use mpio_sim::{Costs, Failure, Machine, estimate};

use crate::trial::{blocks, machine};

/// Four nodes of one rank, whose network costs nothing. A target takes 1 ms for a stripe.
fn ideal(targets: u64) -> Machine {
    let mut machine = machine(4, 1, Some((1000, targets)));
    (machine.network.latency, machine.network.bandwidth) = (Duration::ZERO, f64::INFINITY);
    (machine.file_system.latency, machine.file_system.bandwidth) = (Duration::ZERO, 1e6);
    machine.file_system.lock_handover = Duration::ZERO;
    machine
}

/// Eight stripes, of which each rank has a quarter.
fn quarters(machine: &Machine, direction: Direction, hints: &str) -> Costs {
    let part = |rank| blocks(250 * rank, 250, 1000, 8);
    estimate(machine, direction, &Hints::from_list(hints), part).unwrap()
}

#[test]
fn targets_share_the_work() {
    for direction in [Direction::Read, Direction::Write] {
        for targets in [1, 2, 4] {
            let costs = quarters(&ideal(targets), direction, "");
            assert_eq!(costs.time, Duration::from_millis(8 / targets));
            assert_eq!((costs.file_bytes, costs.requests, costs.lock_conflicts), (8000, 8, 0));
            // A target has one writer, and every node reads.
            let ranks = if direction == Direction::Write { targets } else { 4 };
            let clients = (ranks / targets) as usize;
            assert_eq!((costs.io_ranks as u64, costs.most_target_clients), (ranks, clients));
            // Three quarters of the bytes change nodes, and so do their masks.
            assert!((6000..8000).contains(&costs.network_bytes), "{costs:?}");
        }
    }
}

#[test]
fn each_stripe_that_changes_hands_is_counted_and_paid_for() {
    let mut machine = ideal(1);
    machine.file_system.lock_handover = Duration::from_millis(10);
    let costs =
        quarters(&machine, Direction::Write, "romio_cb_write=disable;romio_ds_write=disable");
    assert_eq!((costs.lock_conflicts, costs.most_target_clients), (8 * 3, 4));
    assert_eq!(costs.time, Duration::from_millis(8 + 8 * 3 * 10));
}

#[test]
fn an_agreement_takes_a_message_up_and_one_down() {
    let mut machine = ideal(1);
    machine.network.latency = Duration::from_millis(3);
    let costs = estimate(&machine, Direction::Write, &Hints::default(), |_| blocks(0, 0, 0, 0));
    let Costs { time, messages, most_messages, .. } = costs.unwrap();
    assert_eq!((time, messages, most_messages), (Duration::from_millis(6), 6, 3));
}

#[test]
fn a_slow_link_bounds_what_one_aggregator_takes_in() {
    let mut machine = ideal(1);
    (machine.network.bandwidth, machine.file_system.bandwidth) = (1e6, f64::INFINITY);
    let time = quarters(&machine, Direction::Write, "").time;
    assert!((8..16).contains(&time.as_millis()), "{time:?}");
}

#[test]
fn bad_machines_and_views_are_errors() {
    let hints = Hints::default();
    let none = estimate(&Machine::new(0, 1), Direction::Read, &hints, |_| blocks(0, 1, 1, 1));
    assert!(matches!(none, Err(Failure::Machine(_))));
    let part =
        |rank| if rank == 2 { Err(Error::new(Class::Type, "bad")) } else { blocks(0, 1, 1, 1) };
    let refused = estimate(&ideal(1), Direction::Read, &hints, part);
    assert!(matches!(refused, Err(Failure::Call(Error { class: Class::Type, .. }))));
}
