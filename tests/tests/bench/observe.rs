//! `MPIO_EXPLAIN` and `MPIO_TRACE` in a program that knows nothing of them.

use std::collections::BTreeSet;

use mpio_tests::{Job, Mpi, Outcome};
use serde_json::Value;

use crate::{assert_has, json, names_in, read, recording::habit};

/// The bytes that each rank of the program writes to a file.
const SHARE: u64 = 4 << 16;

fn program(ranks: usize) -> Job {
    Mpi::Core.compile("bench/interleave.c").job(ranks)
}

/// The complete events of a trace, all of which has the fields that the Trace Event Format needs.
fn slices(outcome: &Outcome) -> Vec<Value> {
    let events = json(&read(outcome, "trace.json")).as_array().unwrap().clone();
    let (slices, metadata): (Vec<_>, _) = events.into_iter().partition(|event| event["ph"] == "X");
    assert!(metadata.iter().all(|event| event["ph"] == "M" && event["name"].is_string()));
    for slice in &slices {
        assert!(slice["name"].is_string() && slice["cat"].is_string() && slice["tid"].is_u64());
        assert!(slice["ts"].is_u64() && slice["dur"].is_u64(), "{slice}");
        let names_it = |it: &Value| {
            it["name"] == "process_name" && it["args"]["name"] == format!("rank {}", slice["pid"])
        };
        assert!(metadata.iter().any(|it| it["pid"] == slice["pid"] && names_it(it)), "{slice}");
    }
    slices
}

fn all(slices: &[Value], pointer: &str) -> BTreeSet<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    slices.iter().map(|slice| text(slice.pointer(pointer).unwrap())).collect()
}

#[test]
fn explain_tells_the_method_the_plan_the_time_and_ignored_hints() {
    let job = program(3).arg("out").hint("cb_nodes", "2").hint("cb_buffer_size", "64k");
    let said = job.env("MPIO_EXPLAIN", "1").run().expect_success().stderr;
    assert_has(
        &said,
        &["\"out\"", "aggregators: 2 (ranks 0, 1)", "collective write x1: two-phase, because"],
    );
    assert_has(
        &said,
        &["domains", "6 rounds", "exchange", "waiting", "cb_bufer_size", "786432 bytes written"],
    );
    assert_eq!(said.matches("aggregators:").count(), 1, "only one rank speaks");
}

#[test]
fn both_are_silent_when_off() {
    let outcome =
        program(2).arg("out").env("MPIO_EXPLAIN", "0").env("MPIO_TRACE", "").run().expect_success();
    assert_eq!((&*outcome.stderr, names_in(&outcome.path(""))), ("", vec!["out".into()]));
}

#[test]
fn a_trace_has_a_track_for_each_rank_and_every_file_of_its_job() {
    let odd = "a \"b\"\\\n<i>é";
    let first =
        program(3).args(["plain", odd]).env("MPIO_TRACE", "trace.json").run().expect_success();
    let found = slices(&first);
    assert_eq!(all(&found, "/pid"), ["0", "1", "2"].map(String::from).into());
    assert_eq!(all(&found, "/args/file"), ["plain", odd].map(String::from).into());
    let writes = found.iter().filter(|slice| slice["name"] == "write");
    assert_eq!(writes.map(|it| it["args"]["bytes"].as_u64().unwrap()).sum::<u64>(), 2 * 3 * SHARE);

    let second = program(2).arg("later").env("MPIO_TRACE", "trace.json").in_folder(first.folder);
    let found = slices(&second.run().expect_success());
    assert_eq!(
        (all(&found, "/pid").len(), all(&found, "/args/file")),
        (2, ["later".into()].into())
    );
}

/// Perfetto drops an event that overlaps another on its track.
#[test]
fn the_events_of_a_track_never_overlap() {
    let job = program(2).arg("out").hint("cb_buffer_size", "4k").env("MPIO_TRACE", "trace.json");
    let found = slices(&job.run().expect_success());
    let numbers = |slice: &Value| ["tid", "ts", "dur"].map(|name| slice[name].as_u64().unwrap());
    let mut events: Vec<_> = found.iter().map(numbers).collect();
    events.sort();
    assert!(events.len() > 256);
    for ([track, start, length], next) in events.iter().zip(&events[1..]) {
        assert!(*track != next[0] || start + length <= next[1], "{start} {length} {next:?}");
    }
}

#[test]
fn a_trace_overwrites_nothing_else_and_never_fails_the_program() {
    let job = |path| program(2).arg("out").file("notes", "mine").env("MPIO_TRACE", path);
    for path in ["notes", "missing/trace.json"] {
        let outcome = job(path).run().expect_success();
        assert_has(&outcome.stderr, &["cannot write the trace"]);
        assert_eq!(read(&outcome, "notes"), "mine");
    }
}

#[test]
fn a_trace_shows_each_call_around_its_phases() {
    let found =
        slices(&program(2).arg("out").env("MPIO_TRACE", "trace.json").run().expect_success());
    let (calls, phases): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it["cat"] == "call");
    let names = ["close", "open", "read_at_all", "set_view", "write_at_all"];
    assert_eq!(all(&calls, "/name"), names.map(|it| format!("MPI_File_{it}")).into());
    let span = |it: &Value| {
        [it["ts"].as_u64().unwrap(), it["ts"].as_u64().unwrap() + it["dur"].as_u64().unwrap()]
    };
    assert!(!phases.is_empty());
    for phase in &phases {
        let holds =
            |call: &Value| span(call)[0] <= span(phase)[0] && span(phase)[1] <= span(call)[1];
        assert!(calls.iter().any(|call| call["pid"] == phase["pid"] && holds(call)), "{phase}");
    }
}

/// The program checks its own memory.
#[test]
fn no_rank_holds_the_events_of_a_trace() {
    let job = Mpi::Core.compile("bench/many_events.c").job(4).arg("25000");
    let trace = read(&job.env("MPIO_TRACE", "trace.json").run().expect_success(), "trace.json");
    assert_eq!(trace.matches("\"MPI_File_read_at\"").count(), 4 * 25010);
}

#[test]
fn a_trace_that_does_not_fit_stays_whole_and_spares_the_job() {
    let job = Mpi::Core.compile("bench/many_events.c").job(2).args(["5000", "500000"]);
    let outcome = job.env("MPIO_TRACE", "trace.json").run().expect_success();
    assert_has(&outcome.stderr, &["cannot write the trace", "too large"]);
    assert!(slices(&outcome).len() > 1000);
}

#[test]
fn explain_counts_calls_and_sums_up_a_file_that_is_opened_again_and_again() {
    let said = habit("many-opens faulty").env("MPIO_EXPLAIN", "1").run().expect_success().stderr;
    assert_has(&said, &["  2 independent writes of 16384 bytes (MPI_File_write_at)"]);
    assert_has(
        &said,
        &["\"data\" was opened 200 times", "  396 independent writes of 16384 bytes"],
    );
    assert!(said.lines().count() < 30, "{said}");
}

#[test]
fn explain_does_not_call_the_values_of_get_info_ignored() {
    let said = habit("ignored-hint cured").env("MPIO_EXPLAIN", "1").run().expect_success().stderr;
    assert!(said.contains("MPI_File_set_info") && !said.contains("ignored"), "{said}");
}

#[test]
fn both_report_on_a_file_that_is_left_open() {
    let job = Mpi::Core.compile("bench/unfinished.c").job(2).env("MPIO_EXPLAIN", "1");
    let outcome = job.env("MPIO_TRACE", "trace.json").run().expect_success();
    assert_has(&outcome.stderr, &["\"data\" was left open", "10 collective writes of 4 bytes"]);
    assert_eq!(
        slices(&outcome).iter().filter(|it| it["name"] == "MPI_File_write_at_all").count(),
        20
    );
}
