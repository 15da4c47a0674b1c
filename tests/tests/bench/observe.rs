//! `MPIO_EXPLAIN` and `MPIO_TRACE` in a program that knows nothing of them.

use std::collections::BTreeSet;

use mpio_tests::{Job, Mpi, Outcome};
use serde_json::Value;

use crate::{assert_has, json, names_in, read};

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
