//! However a job on the core is ended, it ends soon, says why, and leaves only its synced data.

use std::{
    fs,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use mpio_tests::{Job, Mpi, Outcome, Running};
use rustix::process::{Signal, kill_process};

const RANKS: usize = 3;
const PROMISED: Duration = Duration::from_secs(2);
/// Wrappers that stay between the launcher and the program; the second leaves the process group.
const WRAPPERS: [&[&str]; 2] = [&["sh", "-c", r#""$@"; exit $?"#, "sh"], &["timeout", "100"]];

fn busy(phase: &str, fault: &str) -> Job {
    Mpi::Core.compile("tools/faults.c").job(RANKS).args([phase, fault])
}

fn is_alive(pid: &str) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

/// Starts a job, ends it by `trigger`, and checks what is left.
fn end(job: Job, trigger: impl FnOnce(&Running)) -> Outcome {
    // The ranks run flat out, and would take the cores from those of another job that is ending.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let mut running = job.start();
    let pids = running.await_output(|output| output.matches('\n').count() == RANKS);
    trigger(&running);
    let start = Instant::now();
    let outcome = running.wait();
    while pids.lines().any(|line| is_alive(&line["pid ".len()..])) && start.elapsed() < PROMISED {
        thread::sleep(Duration::from_millis(10));
    }
    assert!(start.elapsed() < PROMISED, "the job lingered: {outcome}");

    assert!(fs::read(outcome.path("data")).unwrap().starts_with(&b"abc".repeat(4096)));
    let names = fs::read_dir(&outcome.folder).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name != "go").collect::<Vec<_>>(), ["data"]);
    outcome
}

fn go(job: &Running) {
    fs::write(job.path("go"), "").unwrap();
}

fn send(signal: Signal) -> impl FnOnce(&Running) {
    move |job| kill_process(job.pid(), signal).unwrap()
}

fn check_fault(fault: &str, cause: &str, status: i32) {
    for phase in ["write", "open", "receive", "finalize"] {
        let outcome = end(busy(phase, fault), go).expect_failure(&["rank 1", cause]);
        assert_eq!(outcome.status.code(), Some(status), "{outcome}");
    }
}

#[test]
fn a_killed_rank_ends_the_job() {
    check_fault("kill", "signal 9", 137);
}

#[test]
fn an_aborting_rank_ends_the_job() {
    check_fault("abort", "code 42", 42);
}

#[test]
fn a_rank_that_exits_without_finalizing_ends_the_job() {
    check_fault("exit", "MPI_Finalize", 1);
}

#[test]
fn a_rank_that_never_initializes_ends_the_job() {
    let wrapper = ["sh", "-c", r#"[ $MPIO_RANK = 1 ] || exec "$@""#, "sh"];
    busy("write", "none").ranks_under(wrapper).run().expect_failure(&["rank 1", "MPI_Init"]);
}

#[test]
fn a_signal_ends_the_job_even_if_the_ranks_ignore_it() {
    for (signal, fault) in
        [(Signal::INT, "none"), (Signal::TERM, "none"), (Signal::INT, "stubborn")]
    {
        let outcome =
            end(busy("receive", fault), send(signal)).expect_failure(&["ended by signal"]);
        assert_eq!(outcome.status.code(), Some(128 + signal.as_raw()));
    }
}

#[test]
fn ranks_die_with_the_launcher() {
    end(busy("write", "stubborn"), send(Signal::KILL));
}

#[test]
fn ranks_behind_a_wrapper_end_too() {
    for wrapper in WRAPPERS {
        end(busy("receive", "exit").ranks_under(wrapper), go).expect_failure(&["rank 1"]);
        end(busy("receive", "none").ranks_under(wrapper), send(Signal::KILL));
    }
}
