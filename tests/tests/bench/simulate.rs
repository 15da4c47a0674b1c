//! `mpio-bench simulate`.

use serde_json::Value;

use crate::{assert_has, bench, json};

fn cases(words: &str) -> Vec<Value> {
    let job =
        bench("simulate -n 32 --ranks-per-node 4 --targets 4 --stripe-size 64k --format json");
    let outcome = job.args(words.split(' ')).run().expect_success();
    json(&outcome.stdout)["cases"].as_array().unwrap().clone()
}

#[test]
fn the_table_compares_strategies_and_calls_its_times_modelled() {
    let table = bench("simulate -n 64 --ranks-per-node 8").run().expect_success().stdout;
    assert_has(
        &table,
        &["64 on 8 nodes", "even", "aligned", "cyclic", "conflicts", "modelled, not measured"],
    );
}

#[test]
fn aligned_domains_end_lock_conflicts_and_cyclic_ones_spare_the_targets() {
    let [even, aligned, cyclic] = &cases("--rows 100 --size 3200k --aggregators 4")[..] else {
        panic!("three strategies");
    };
    assert!(even["lock_conflicts"].as_u64() > Some(0));
    assert_eq!([&aligned["lock_conflicts"], &cyclic["lock_conflicts"]], [0, 0]);
    assert_eq!([&aligned["most_target_clients"], &cyclic["most_target_clients"]], [4, 1]);
}

#[test]
fn the_model_sets_the_time_but_not_the_counts() {
    for pattern in ["halo", "mesh", "tiles", "cyclic --read"] {
        let case = |rate| {
            cases(&format!(
                "--domains cyclic --aggregators 4 --target-bandwidth {rate} -p {pattern}"
            ))
        };
        let (slow, fast) = (&case("1m")[0], &case("1g")[0]);
        assert_eq!(slow["requests"], fast["requests"]);
        // Four targets take two seconds over 8 MiB.
        assert!(slow["modelled_microseconds"].as_u64() >= Some(2_000_000), "{slow}");
        assert!(fast["modelled_microseconds"].as_u64() < Some(100_000), "{fast}");
    }
}

#[test]
fn an_impossible_model_is_refused() {
    for (words, said) in [
        ("-n 1000000", "at most"),
        ("--targets 0", "not in 1.."),
        ("--stripe-size 1", "from 4KiB"),
        ("--network-bandwidth 0", "bandwidth"),
        ("--domains round", "one of"),
        ("--hint striping_unit=64k", "--stripe-size"),
        ("--pattern shared", "collective calls"),
    ] {
        bench("simulate").args(words.split(' ')).run().expect_failure(&[said]);
    }
}
