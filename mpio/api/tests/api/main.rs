//! The Rust API in real jobs. A test starts its own executable again as the ranks of one.

mod access;
mod background;
mod errors;
mod examples;
mod groups;

use std::{env, thread};

use mpio::World;
use mpio_tests::{Job, Mpi, Outcome};

/// In a rank, runs the body and ends. In the test, returns a job of such ranks.
fn job(ranks: usize, body: impl FnOnce(World)) -> Job {
    if mpio_core::launch::is_launched() {
        body(mpio::init().unwrap());
        std::process::exit(0);
    }
    let test = thread::current().name().expect("the harness names its threads").to_owned();
    Job::new(Mpi::Core, ranks, env::current_exe().unwrap()).args(["--exact", "--nocapture", &test])
}

/// Expects the body to pass on every rank, on one node and on one node for each rank.
fn run(ranks: usize, body: impl Fn(&mut World)) -> [Outcome; 2] {
    let whole = |mut world: World| {
        body(&mut world);
        world.finalize().unwrap();
        println!("\nfinalized");
    };
    [ranks, 1].map(|per_node| {
        let job = job(ranks, whole).hint("mpio_ranks_per_node", &per_node.to_string());
        let outcome = job.run().expect_success();
        assert_eq!(outcome.stdout.matches("finalized").count(), ranks, "{outcome}");
        outcome
    })
}

/// What a file holds, as native numbers.
fn numbers<T: bytemuck::Pod>(path: impl AsRef<std::path::Path>) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap())
}
