//! Properties of file domains and of the choice of aggregators.

use std::collections::BTreeSet;

use mpio_engine::{
    driver::{Direction, Striping},
    hints::Hints,
    plan::{self, Aggregators, Candidates, Domains},
};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

fn strategy() -> impl Strategy<Value = plan::Strategy> {
    let unit = || prop_oneof![Just(1u64), 1..300u64];
    prop_oneof![
        (unit(), 0..2000u64).prop_map(|(unit, least)| plan::Strategy::Parts { unit, least }),
        unit().prop_map(|unit| plan::Strategy::Windows { unit }),
        unit().prop_map(|unit| plan::Strategy::Stripes { unit }),
    ]
}

/// The ranks of each node, given the node of each rank.
fn nodes_of(places: &[usize]) -> Vec<Vec<usize>> {
    let ranks_on = |node| (0..places.len()).filter(|&rank| places[rank] == node).collect();
    let mut nodes: Vec<Vec<usize>> =
        BTreeSet::from_iter(places).into_iter().copied().map(ranks_on).collect();
    nodes.sort();
    nodes
}

fn choose(nodes: &[Vec<usize>], hints: &str, striping: Option<Striping>) -> Vec<usize> {
    let (hints, size) = (Hints::from_list(hints), nodes.iter().map(Vec::len).sum());
    let candidates = |ranks: &Vec<usize>| Candidates::new(ranks, "host", size, &hints, striping);
    let candidates: Vec<_> = nodes.iter().map(candidates).collect();
    Aggregators::choose(&candidates, &hints, striping).ranks(Direction::Write).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn windows_cover_the_span_once_and_a_unit_has_one_aggregator(
        base in select(&[0u64, 1 << 40, (1 << 62) - 8000][..]),
        (start, len) in (0..3000u64, 1..5000u64),
        (aggregators, most) in (1..9usize, 1..700u64),
        strategy in strategy(),
    ) {
        let span = base + start..base + start + len;
        let domains = Domains::new(span.clone(), aggregators, most, strategy);
        let (plan::Strategy::Parts { unit, .. }
        | plan::Strategy::Windows { unit }
        | plan::Strategy::Stripes { unit }) = strategy;
        let (mut offset, mut steps, mut last) = (span.start, BTreeSet::new(), None);
        while offset < span.end {
            let step = domains.step_at(offset);
            let (window, aggregator) = (domains.window(step), domains.aggregator(step));
            prop_assert!(window.contains(&offset) && window.end - window.start <= most);
            prop_assert!(last.is_none() || window.start == offset);
            prop_assert!(steps.insert(step) && domains.step_at(window.end - 1) == step);
            prop_assert!(aggregator < aggregators && domains.round(step) < domains.rounds());
            prop_assert_eq!(domains.step(domains.round(step), aggregator), step);
            prop_assert!((window.start | window.end).trailing_zeros() >= domains.alignment_bits());
            prop_assert!(last.is_none_or(|last| last == aggregator) || offset % unit == 0);
            (offset, last) = (window.end, Some(aggregator));
        }
        prop_assert_eq!(offset, span.end);
    }

    #[test]
    fn a_stripe_has_the_same_aggregator_whatever_the_span(
        (start, len) in (0..1u64 << 50, 1..1u64 << 30),
        (unit, aggregators, most) in (1..1u64 << 22, 1..100usize, 1..1u64 << 22),
    ) {
        let strategy = plan::Strategy::Stripes { unit };
        let domains = Domains::new(start..start + len, aggregators, most, strategy);
        for offset in [start, start + len / 2, start + len - 1] {
            let aggregator = domains.aggregator(domains.step_at(offset));
            prop_assert_eq!(aggregator, (offset / unit) as usize % aggregators);
        }
    }

    #[test]
    fn cb_nodes_gives_that_many_distinct_ranks_with_every_node_used_first(
        places in vec(0..6usize, 1..40),
        wanted in 1..50usize,
    ) {
        let nodes = nodes_of(&places);
        let chosen = choose(&nodes, &format!("cb_nodes={wanted}"), None);
        prop_assert_eq!(chosen.len(), wanted.min(places.len()));
        prop_assert_eq!(BTreeSet::from_iter(&chosen).len(), chosen.len());
        let used = BTreeSet::from_iter(chosen.iter().map(|&rank| places[rank]));
        prop_assert_eq!(used.len(), wanted.min(nodes.len()));
    }

    #[test]
    fn aggregators_and_targets_divide_each_other(
        places in vec(0..6usize, 1..40),
        (targets, ratio) in (1..30usize, 1..4usize),
    ) {
        let striping = Some(Striping { unit: 1 << 20, targets: targets as u64 });
        let chosen = choose(&nodes_of(&places), &format!("romio_lustre_co_ratio={ratio}"), striping);
        let divides = |count: &usize| count.is_multiple_of(targets) || targets.is_multiple_of(*count);
        let best = (1..=places.len().min(targets * ratio)).rev().find(divides);
        prop_assert_eq!(Some(chosen.len()), best);
    }
}

#[test]
fn a_host_list_that_names_no_host_leaves_rank_0() {
    assert_eq!(choose(&nodes_of(&[0, 1, 0, 1]), "cb_config_list=elsewhere:4", None), [0]);
}

#[test]
fn with_lock_ahead_every_node_writes_to_a_single_target() {
    let (nodes, one) =
        (nodes_of(&[0, 0, 1, 1, 2, 2]), Some(Striping { unit: 1 << 20, targets: 1 }));
    assert_eq!(choose(&nodes, "", one), [0]);
    assert_eq!(choose(&nodes, "cray_cb_write_lock_mode=2", one), [0, 2, 4]);
    assert_eq!(choose(&nodes, "cray_cb_write_lock_mode=2;cray_cb_nodes_multiplier=2", one), [0, 2]);
}
