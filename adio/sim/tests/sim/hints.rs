//! ROMIO's hints decide which ranks call the driver, and with what.

use mpio_engine::{
    Coordination,
    Direction::{self, Read, Write},
    driver::{Cache, Lock, LockScope},
    hints::{Hints, Key},
};
use mpio_sim::{Placement, Record, Simulation};

use crate::trial::{Trial, blocks, clients, lens, machine, shares_a_stripe};

const SIZE: u64 = Trial::SIZE as u64;

/// Twelve ranks on three nodes, with a file that has no stripes.
fn interleaved(direction: Direction, hints: &str) -> Record {
    Trial::collective(machine(12, 4, None), direction, hints).interleaved(0)
}

/// One rank takes 64 of every 128 bytes.
fn alone(direction: Direction, hints: &str) -> Record {
    let trial = Trial::collective(machine(1, 1, None), direction, hints);
    Trial { coordination: Coordination::Independent, ..trial }
        .run(|_| blocks(0, 64, 128, Trial::SIZE / 128))
}

#[test]
fn cb_nodes_is_the_number_of_aggregators_and_they_spread_over_the_nodes() {
    for (direction, placement) in [(Read, Placement::Blocks), (Write, Placement::RoundRobin)] {
        let machine = mpio_sim::Machine { placement, ..machine(12, 4, None) };
        for wanted in 1..=14 {
            let hints = format!("cb_nodes={wanted};cb_buffer_size=4k");
            let ranks =
                clients(&Trial::collective(machine.clone(), direction, &hints).interleaved(0));
            assert_eq!(ranks.len(), wanted.min(12));
            let on = |node| ranks.iter().filter(|&&rank| machine.node_of(rank) == node).count();
            assert!((0..3).all(|node| on(node) <= wanted.div_ceil(3)), "{ranks:?}");
        }
    }
}

#[test]
fn cb_config_list_says_how_many_aggregators_each_host_has() {
    let lists: [(&str, &[usize]); 6] = [
        ("*:1", &[0, 4, 8]),
        ("*:2", &[0, 1, 4, 5, 8, 9]),
        ("node1:3,*:0", &[4, 5, 6]),
        ("node2:*", &[8, 9, 10, 11]),
        ("NODE0:0, *:1", &[4, 8]),
        ("*:2;cb_nodes=4", &[0, 1, 4, 8]),
    ];
    for (list, ranks) in lists {
        let hints = format!("cb_buffer_size=4k;cb_config_list={list}");
        assert_eq!(clients(&interleaved(Write, &hints)), ranks, "{list}");
    }
}

#[test]
fn cb_buffer_size_is_the_size_of_an_aggregators_requests() {
    for (direction, size) in [(Read, 1024), (Read, 16384), (Write, 3072), (Write, 32768)] {
        let record = interleaved(direction, &format!("cb_buffer_size={size}"));
        assert_eq!(lens(&record, direction), vec![size; (SIZE / size) as usize]);
    }
}

#[test]
fn romio_cb_switches_turn_aggregation_off_for_their_own_direction() {
    for (off, other) in [(Read, Write), (Write, Read)] {
        let hints = format!("cb_nodes=1;romio_cb_{off}=disable");
        assert_eq!(clients(&interleaved(off, &hints)).len(), 12);
        assert_eq!(clients(&interleaved(other, &hints)), [0]);
    }
}

#[test]
fn romio_cb_switches_force_aggregation_of_large_contiguous_parts() {
    for direction in [Read, Write] {
        let clients_with = |switch| {
            let hints = format!("cb_nodes=2;cb_buffer_size=1k;romio_cb_{direction}={switch}");
            let trial = Trial::collective(machine(12, 4, None), direction, &hints);
            clients(&trial.run(|rank| blocks(8192 * rank, 8192, 8192, 1))).len()
        };
        assert_eq!((clients_with("automatic"), clients_with("enable")), (12, 2));
    }
}

#[test]
fn romio_ds_switches_choose_between_one_request_and_one_for_each_block() {
    for direction in [Read, Write] {
        let listed = alone(direction, &format!("romio_ds_{direction}=disable"));
        assert_eq!(lens(&listed, direction), vec![64; Trial::SIZE / 128]);
        assert_eq!(listed.transfers.len(), Trial::SIZE / 128);
        let sieved = alone(direction, &format!("romio_ds_{direction}=enable"));
        assert_eq!(lens(&sieved, direction), [SIZE - 64]);
    }
}

#[test]
fn a_sieved_write_reads_first_and_holds_a_lock_throughout() {
    let record = alone(Write, "romio_ds_write=enable");
    let steps: Vec<_> = record.transfers.iter().map(|it| (it.direction, it.lock)).collect();
    assert_eq!(steps, [Read, Write].map(|direction| (direction, Some(Lock::Exclusive))));
}

#[test]
fn writes_are_never_sieved_without_locks() {
    let mut trial = Trial::collective(machine(1, 1, None), Write, "romio_ds_write=enable");
    trial.machine.file_system.profile.locks = LockScope::Local;
    let record = trial.run(|_| blocks(0, 64, 128, 100));
    assert_eq!((lens(&record, Read), lens(&record, Write)), (vec![], vec![64; 100]));
}

#[test]
fn ind_buffer_sizes_bound_the_sieved_requests_of_their_own_direction() {
    let hints = "romio_ds_read=enable;romio_ds_write=enable;\
                 ind_rd_buffer_size=8k;ind_wr_buffer_size=2k";
    for (direction, size) in [(Read, 8192), (Write, 2048)] {
        let expected = vec![size - 64; (SIZE / size) as usize];
        assert_eq!(lens(&alone(direction, hints), direction), expected);
    }
}

#[test]
fn striping_unit_ends_the_domains_on_its_multiples() {
    for domains in ["automatic", "aligned", "cyclic"] {
        let hints = format!("cb_buffer_size=4k;mpio_file_domains={domains}");
        assert!(shares_a_stripe(&interleaved(Write, &hints), 3000));
        let aligned = interleaved(Write, &format!("{hints};striping_unit=3000"));
        assert!(clients(&aligned).len() > 1 && !shares_a_stripe(&aligned, 3000));
    }
}

#[test]
fn visibility_is_not_called_immediate_across_clients_that_hold_writes() {
    for (cache, ranks_per_node, is_immediate) in [
        (Cache::Coherent, 1, true),
        (Cache::WriteBack, 2, true),
        (Cache::WriteBack, 1, false),
        (Cache::PerClient, 1, false),
    ] {
        let mut machine = machine(2, ranks_per_node, None);
        machine.file_system.profile.cache = cache;
        let run = Simulation::new(machine).run(async |rank| {
            let file = rank.open(Hints::default()).await.unwrap();
            assert_eq!(file.hints().flag(Key::VisibilityImmediate), is_immediate, "{cache:?}");
            file.close().await.unwrap();
        });
        run.unwrap();
    }
}
