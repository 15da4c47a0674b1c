//! `mpio-bench` as users run it, and `MPIO_RECORD`, `MPIO_EXPLAIN` and `MPIO_TRACE`.

mod advise;
#[cfg(feature = "peers")]
mod counts;
mod observe;
#[cfg(feature = "peers")]
mod peers;
mod record;
mod recording;
mod replay;
mod report;
mod run;
mod simulate;
mod sweep;
mod tune;

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use mpio_tests::{Job, Outcome, Running, command, source};
use rustix::process::{Signal, kill_process};
use serde_json::Value;

/// The command with these words, which have blanks between them.
fn bench(words: &str) -> Job {
    Job::plain(command("mpio-bench")).args(words.split_whitespace())
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// The points of a run or a sweep.
fn points(job: Job) -> Vec<Value> {
    let outcome = job.args(["--format", "json"]).run().expect_success();
    json(&outcome.stdout)["points"].as_array().unwrap().clone()
}

fn fixture(name: &str) -> String {
    fs::read_to_string(source("../fixtures/bench-v1").join(name)).unwrap()
}

fn read(outcome: &Outcome, name: &str) -> String {
    fs::read_to_string(outcome.path(name)).unwrap()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// Presses Ctrl-C once the job's folder is as wanted.
fn interrupt(running: Running, is_ready: impl Fn(&Path) -> bool) -> Outcome {
    let start = Instant::now();
    while !is_ready(&running.path("")) {
        assert!(start.elapsed() < Duration::from_secs(60), "the job never got there");
        thread::sleep(Duration::from_millis(10));
    }
    kill_process(running.pid(), Signal::INT).unwrap();
    running.wait()
}

fn has_scratch_file(folder: &Path) -> bool {
    names_in(folder).iter().any(|name| folder.join(name).join("data").exists())
}

#[test]
fn every_command_has_help_with_examples_and_completions() {
    let script = bench("completions bash").run().expect_success().stdout;
    for name in ["advise", "run", "sweep", "tune", "simulate", "report"] {
        let help = bench(name).arg("--help").run().expect_success().stdout;
        assert_has(&help, &[&format!("Examples:\n  mpio-bench {name} ")]);
        assert_has(&script, &[name]);
    }
    assert_has(&script, &["block3d", "--budget"]);
    assert_has(&bench("--version").run().expect_success().stdout, &[env!("CARGO_PKG_VERSION")]);
}
