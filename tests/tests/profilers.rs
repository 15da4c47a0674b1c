//! A profiler that intercepts as Darshan does sees all of the I/O, whether it is preloaded or linked.

use std::path::PathBuf;

use mpio_tests::{Job, Mpi, Outcome};

const PROGRAM: &str = "profilers/subject.c";

fn profiler(mpi: Mpi) -> PathBuf {
    mpi.compile_with("profilers/counter.c", &["-shared", "-fPIC", "-ldl"]).path
}

/// Each rank is a node, so that the shared pointer is another node's for one of them.
#[track_caller]
fn expect_all_counted(job: Job) -> Outcome {
    let outcome = job.env("MPIO_SHARED_MEMORY", "0").env("MPIO_EXPLAIN", "1").run().expect_mpio();
    let calls = "calls: 1 init, 1 open, 1 write_all, 1 write_shared\n";
    assert_eq!(outcome.stdout.matches(calls).count(), 2, "{outcome}");
    let counts = outcome.stdout.lines().filter_map(|line| line.strip_prefix("bytes: "));
    let bytes: usize = counts.map(|count| count.parse::<usize>().unwrap()).sum();
    assert_eq!(bytes, 2 * (4096 + 1) * size_of::<i32>(), "{outcome}");
    outcome
}

fn counts_when_preloaded(mpi: Mpi) {
    let preload = format!("LD_PRELOAD={}", profiler(mpi).display());
    expect_all_counted(mpi.compile(PROGRAM).job(2).ranks_under(["env", &preload]));
}

fn counts_when_linked(mpi: Mpi) {
    let profiler = profiler(mpi).display().to_string();
    let outcome = expect_all_counted(mpi.compile_with(PROGRAM, &[&profiler]).job(2).arg(" a\"b"));
    assert!(outcome.stdout.contains("argument: [ a\"b]\n"), "{outcome}");
    assert!(!outcome.stdout.contains(&profiler), "children would get the profiler: {outcome}");
}

#[test]
fn on_the_core() {
    counts_when_preloaded(Mpi::Core);
    counts_when_linked(Mpi::Core);
}

#[cfg(feature = "peers")]
#[test]
fn over_each_host() {
    use mpio_tests::Host::{Intel, Mpich, OpenMpi};
    for host in [Mpich, OpenMpi, Intel] {
        counts_when_preloaded(Mpi::Over(host));
        counts_when_linked(Mpi::Over(host));
    }
}
