//! How a program joins a job of the core, and how that job ends when the program goes wrong.

use std::{fs, thread, time::Duration};

use mpio_tests::{Job, Mpi, Program};
use rustix::process::{Signal, kill_process};

fn program() -> Program {
    Mpi::Core.compile("staged/job_life.c")
}

fn job(ranks: usize, mode: &str) -> Job {
    program().job(ranks).arg(mode)
}

/// Each rank is a shell, to which the program and its argument are `"$@"`.
fn wrapped(ranks: usize, mode: &str, script: &str) -> Job {
    job(ranks, mode).ranks_under(["bash", "-c", script, "wrapper"])
}

fn output(job: Job) -> String {
    job.run().expect_success().stdout
}

#[test]
fn a_program_without_a_launcher_is_one_rank() {
    assert_eq!(output(Job::plain(program().path).arg("count")), "1 ranks\n");
}

#[test]
fn a_foreign_launcher_is_named() {
    for variable in ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"] {
        let started_as = |ranks| Job::plain(program().path).arg("count").env(variable, ranks);
        started_as("4").run().expect_failure(&[variable, "mpio run -n 4", "mpio over"]);
        assert_eq!(output(started_as("1")), "1 ranks\n");
        assert_eq!(output(job(2, "count").env(variable, "4")), "2 ranks\n");
    }
}

#[test]
fn a_wrapper_may_close_every_descriptor() {
    let script = r#"for fd in {3..99}; do eval "exec $fd>&-"; done; "$@"; exit"#;
    assert_eq!(output(wrapped(3, "count", script)), "3 ranks\n");
}

#[test]
fn a_program_that_a_rank_starts_is_a_job_of_its_own() {
    let output = output(job(2, "parent"));
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["1 ranks", "1 ranks", "2 ranks"]);
}

#[test]
fn a_second_program_cannot_take_the_same_rank() {
    wrapped(2, "count", r#""$@"; "$@""#).run().expect_failure(&["already run as rank"]);
}

#[test]
fn a_small_file_size_limit_only_shrinks_the_inboxes() {
    // The first run unpacks the library, which is larger than the limit.
    assert_eq!(output(job(1, "count")), "1 ranks\n");
    let limited = job(3, "count").under(["bash", "-c", r#"ulimit -f 64; "$@""#, "limit"]);
    assert_eq!(output(limited), "3 ranks\n");
}

#[test]
fn a_rank_dies_with_its_launcher_even_outside_its_session() {
    let mut running = wrapped(1, "stay", r#"setsid -w "$@"; exit"#).start();
    let output = running.await_output(|output| output.ends_with('\n'));
    let stat = format!("/proc/{}/stat", output.trim().trim_start_matches("process "));
    kill_process(running.pid(), Signal::KILL).unwrap();
    let is_gone = |_| {
        thread::sleep(Duration::from_millis(10));
        !fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "))
    };
    assert!((0..1000).any(is_gone));
}

#[test]
fn collectives_that_do_not_match_end_the_job() {
    job(3, "roots").run().expect_failure(&["deadlock", "rank 0, rank 1, rank 2 in MPI_Bcast"]);
    job(2, "skip").run().expect_failure(&["rank 0 in MPI_Allreduce", "rank 1 in MPI_Finalize"]);
    job(2, "wait").run().expect_failure(&["rank 0 in MPI_Finalize", "rank 1 in a wait"]);
    // The wait makes the access itself, unless the progress thread has begun it.
    let said = job(2, "file").run().expect_failure(&["rank 0 in MPI_Barrier"]).stderr;
    assert!(
        said.contains("rank 1 in a call on a file") || said.contains("rank 1 in a wait"),
        "{said}"
    );
}

#[test]
fn collectives_that_only_send_past_each_other_are_named_at_the_end() {
    let said = job(2, "senders").run().expect_success().stderr;
    assert!(said.contains("rank 0: warning") && said.contains("MPI_Bcast on rank 1"), "{said}");
    assert_eq!(job(5, "count").run().expect_success().stderr, "");
}

#[test]
fn an_abort_ends_the_job_though_its_wrapper_lives_on() {
    let job = wrapped(2, "abort", r#""$@"; sleep 1000"#);
    job.run().expect_failure(&["rank 1 aborted the job with code 3"]);
}

#[test]
fn a_slow_rank_is_no_deadlock() {
    assert_eq!(output(job(3, "slow")), "3 ranks\n");
    assert_eq!(output(job(3, "slow file")), "3 ranks\n");
}

#[test]
fn an_error_is_fatal_by_default_and_says_why() {
    job(2, "fatal").run().expect_failure(&["rank 1: MPI_Send: there is no rank 2", "MPI_ERR_RANK"]);
    job(1, "early").run().expect_failure(&["MPI_Barrier: MPI_Init has not been called"]);
    job(1, "late").run().expect_failure(&["MPI_Barrier: MPI is already finalized"]);
}
