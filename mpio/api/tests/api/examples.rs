//! The programs in `examples/`, which `cargo test` builds unless it is told to build one test only.

use std::{fs, path::PathBuf};

use mpio_tests::{Job, Mpi};

use crate::numbers;

pub fn program(name: &str) -> PathBuf {
    mpio_tests::profile_folder().join("examples").join(name)
}

fn example(name: &str, ranks: usize) -> Job {
    Job::new(Mpi::Core, ranks, program(name))
}

#[test]
fn a_checkpoint_restarts_at_other_rank_counts() {
    let mut outcome = example("checkpoint", 4).args(["state", "5"]).run().expect_success();
    for ranks in [3, 1, 7] {
        let job = example("checkpoint", ranks).args(["state", "5"]).in_folder(outcome.folder);
        outcome = job.run().expect_success();
    }
    assert_eq!(outcome.stdout, "saved step 20 from 7 ranks\n");
    let cell = |i: u32| f64::from(i / 200 + 1 + 2 * (i % 200 + 1) + (1..=20).sum::<u32>());
    let cells = (0..300 * 200).flat_map(|i| cell(i).to_be_bytes());
    let expected: Vec<u8> = 20_u64.to_be_bytes().into_iter().chain(cells).collect();
    assert!(fs::read(outcome.path("state")).unwrap() == expected);

    let job = example("checkpoint", 2).args(["state", "1"]).file("state", &expected[..9000]);
    job.run().expect_failure(&["cut short"]);
}

#[test]
fn overlapped_checkpoints_hold_the_state_from_before_each_step() {
    let step = |step| (0..100_000).map(move |i| i * 3_u64.pow(step) + 3_u64.pow(step) / 2);
    let expected: Vec<u64> = (0..4).flat_map(step).collect();
    for ranks in [1, 2, 5] {
        let outcome = example("overlap", ranks).args(["history", "4"]).run().expect_success();
        assert!(numbers::<u64>(outcome.path("history")) == expected);
    }
}
