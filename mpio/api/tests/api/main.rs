//! The Rust API in real jobs. A test starts its own executable again as the ranks of one.

mod access;
mod background;
mod errors;
mod examples;
mod groups;
#[cfg(feature = "peers")]
mod hosts;

use std::{env, thread};

use mpio::World;
use mpio_tests::{Host, Job, Mpi, Outcome};

const IS_RANK: &str = "MPIO_TEST_IS_RANK";

fn is_rank() -> bool {
    env::var_os(IS_RANK).is_some()
}

fn ranks_of_this_test(mpi: Mpi, ranks: usize) -> Job {
    let test = thread::current().name().expect("the harness names its threads").to_owned();
    let job = Job::new(mpi, ranks, env::current_exe().unwrap());
    job.args(["--exact", "--nocapture", &test]).env(IS_RANK, "1")
}

/// In a rank, runs the body and ends. In the test, returns a job of such ranks.
fn job_on(mpi: Mpi, ranks: usize, body: impl FnOnce(World)) -> Job {
    if is_rank() {
        body(mpio::init().unwrap());
        std::process::exit(0);
    }
    ranks_of_this_test(mpi, ranks)
}

fn job(ranks: usize, body: impl FnOnce(World)) -> Job {
    job_on(Mpi::Core, ranks, body)
}

/// Expects the body to pass on every rank, on one node and on one node for each rank. With the
/// feature `peers`, it also runs on one node of Open MPI and on several of MPICH.
fn run(ranks: usize, body: impl Fn(&mut World)) -> Vec<Outcome> {
    let whole = |mut world: World| {
        body(&mut world);
        world.finalize().unwrap();
        println!(
            "
finalized"
        );
    };
    let on_core =
        |per_node: usize| job(ranks, whole).hint("mpio_ranks_per_node", &per_node.to_string());
    let mut jobs = vec![on_core(ranks), on_core(1)];
    if cfg!(feature = "peers") {
        jobs.push(job_on(Mpi::Alone(Host::OpenMpi), ranks, whole));
        jobs.push(job_on(Mpi::Alone(Host::Mpich), ranks, whole).env("MPIO_SHARED_MEMORY", "0"));
    }
    let check = |job: Job| {
        let outcome = job.run().expect_success();
        assert_eq!(outcome.stdout.matches("finalized").count(), ranks, "{outcome}");
        outcome
    };
    jobs.into_iter().map(check).collect()
}

/// What a file holds, as native numbers.
fn numbers<T: bytemuck::Pod>(path: impl AsRef<std::path::Path>) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap())
}
