//! Who talks to which target, and to which aggregator.

use std::collections::BTreeSet;

use mpio_engine::Direction::{Read, Write};
use mpio_sim::Record;

use crate::trial::{Trial, blocks, clients, machine, shares_a_stripe, stripes};

const UNIT: u64 = 1024;

#[test]
fn under_cyclic_domains_a_stripe_has_one_writer_and_a_target_as_few_as_can_be() {
    // Targets, a hint, and how many aggregators that gives.
    let shapes = [
        (4, "", 4),
        (6, "", 6),
        (4, "romio_lustre_co_ratio=2", 8),
        (4, "cb_nodes=2", 2),
        (3, "cb_nodes=12", 12),
        (16, "", 8),
        (6, "cb_config_list=*:1", 3),
    ];
    for (targets, hint, aggregators) in shapes {
        for (start, window) in [(0, 4096), (1000, 1024), (77_777, 300)] {
            let hints = format!("mpio_file_domains=cyclic;cb_buffer_size={window};{hint}");
            let trial = Trial::collective(machine(12, 3, Some((UNIT, targets))), Write, &hints);
            let record = trial.interleaved(start);
            assert_eq!(clients(&record).len(), aggregators, "{hints}");
            assert!(!shares_a_stripe(&record, UNIT), "{hints}");
            let by_target = |(stripe, rank)| (stripe % targets, rank);
            let pairs: BTreeSet<_> = stripes(&record, UNIT).into_iter().map(by_target).collect();
            assert_eq!(pairs.len(), aggregators.max(targets as usize), "{hints}");
        }
    }
}

#[test]
fn even_domains_split_stripes_and_aligned_ones_do_not() {
    for (domains, splits) in [("even", true), ("aligned", false)] {
        let hints = format!("mpio_file_domains={domains}");
        let record =
            Trial::collective(machine(12, 3, Some((UNIT, 4))), Write, &hints).interleaved(100);
        assert_eq!(shares_a_stripe(&record, UNIT), splits);
    }
}

/// The pairs of nodes, of four ranks each, between which a message went.
fn links(record: &Record) -> BTreeSet<(usize, usize)> {
    let nodes = record.messages.iter().map(|message| (message.from / 4, message.to / 4));
    nodes.filter(|(from, to)| from != to).collect()
}

#[test]
fn a_node_talks_only_to_the_aggregator_that_it_has_data_for() {
    // Each of 16 nodes has an aggregator, and all of its data lies in the domain of another.
    let partner = |node: usize| (node + 5) % 16;
    for direction in [Read, Write] {
        let hints =
            format!("cb_config_list=*:1;mpio_file_domains=even;romio_cb_{direction}=enable");
        let trial = Trial::collective(machine(64, 4, None), direction, &hints);
        let agreement = links(&trial.run(|_| blocks(0, 0, 0, 0)));
        let record =
            trial.run(|rank| blocks(4096 * partner(rank / 4) + 64 * (rank % 4), 64, 256, 16));
        let needed = (0..16).flat_map(|node| [(node, partner(node)), (partner(node), node)]);
        assert_eq!(links(&record), needed.chain(agreement).collect());
    }
}

#[test]
fn a_node_sends_its_data_once_and_from_one_rank() {
    let trial = Trial::collective(machine(16, 4, None), Write, "cb_nodes=1;cb_buffer_size=32k");
    let record = trial.interleaved(0);
    let data = record.messages.iter().filter(|message| message.len >= 1024 && message.from >= 4);
    let data: Vec<_> =
        data.map(|message| (message.from / 4, message.to, message.len / 1024)).collect();
    assert_eq!(data.len(), 3 * 3);
    assert_eq!(BTreeSet::from_iter(data), [(1, 0, 8), (2, 0, 8), (3, 0, 8)].into());
}

#[test]
fn a_node_that_has_all_of_a_window_does_its_io_and_sends_no_data() {
    // The ranks of each node interleave within a slab of their own, which ends inside a window.
    let slab = 4 * 64 * 90;
    for direction in [Read, Write] {
        let trial = Trial::collective(machine(16, 4, None), direction, "cb_buffer_size=2k");
        let record = trial.run(|rank| blocks(slab * (rank / 4) + 64 * (rank % 4), 64, 256, 90));
        let between_nodes = record.messages.iter().filter(|it| it.from / 4 != it.to / 4);
        let sent: usize = between_nodes.map(|message| message.len).sum();
        assert!(sent < slab / 2, "{direction}: {sent} bytes of {}", 4 * slab);
        assert_eq!(record.transfers.len(), (4 * slab).div_ceil(2 << 10));
    }
}

#[test]
fn holes_beyond_the_end_of_the_file_are_not_read() {
    let trial = Trial::collective(machine(4, 2, None), Write, "cb_buffer_size=4k");
    let reads = |start: usize| {
        let record = trial.run(|rank| blocks(start + 64 * rank, 64, 320, 100));
        record.transfers.iter().filter(|transfer| transfer.direction == Read).count()
    };
    assert_eq!([reads(0), reads(Trial::SIZE)], [8, 0]);
}
