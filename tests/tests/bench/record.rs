//! `MPIO_RECORD`, and what `advise` makes of recordings that are unfinished, damaged or old.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use mpio_record::{Action, Method};
use mpio_tests::{Mpi, Outcome, source};
use rustix::process::{Signal, kill_process_group};
use serde_json::Value;

use crate::{
    assert_has, bench, json, names_in,
    recording::{advice, after, assert_same_calls, every_call, habit, jobs, kinds, record},
};

fn calls_of(advice: &Value, routine: &str) -> u64 {
    let mut calls = advice["job"]["calls"].as_array().unwrap().iter();
    calls.find(|it| it["routine"] == routine).map_or(0, |it| it["calls"].as_u64().unwrap())
}

#[test]
fn a_recording_has_each_call_with_its_routine_and_what_the_engine_did() {
    let outcome = record(every_call(Mpi::Core));
    let job = &jobs(&outcome.path("rec"))[0];
    let names = job[2].iter().map(|call| call.action.name().to_string().replace("MPI_File_", ""));
    assert_eq!(
        Vec::from_iter(names).join(" "),
        "open preallocate set_view write write_all write_at_all seek iwrite iwrite_at \
         iwrite_at_all write_at_all_begin sync read_at read_all_begin read_at_all set_size \
         set_atomicity set_view write_at get_size close open write_ordered write_shared \
         seek_shared read_ordered close open read_at_all close"
    );
    let (Action::Open(first), Action::Open(second)) = (&job[2][0].action, &job[2][21].action)
    else {
        panic!("{:?}", job[2])
    };
    assert_eq!(first.hints.taken, [("cb_buffer_size".into(), "262144".into())]);
    assert_eq!((&*second.name, second.group.rank, second.group.size), ("log", 0, 2));
    let Action::Access(read) = &job[2][28].action else { panic!("{:?}", job[2]) };
    assert_eq!((read.offset, read.bytes, read.missing), (Some(6), 1536, 542));

    let outcome = record(habit("interleaved cured"));
    let Action::Access(write) = &jobs(&outcome.path("rec"))[0][0][2].action else { panic!() };
    assert_eq!(write.method, Some(Method::TwoPhase));
    assert_has(write.decision.as_ref().unwrap(), &["two-phase", "because"]);
}

#[test]
fn a_recording_holds_no_data_and_takes_bounded_memory() {
    let outcome = record(habit("interleaved faulty"));
    for name in names_in(&outcome.path("rec")) {
        let bytes = fs::read(outcome.path("rec").join(name)).unwrap();
        assert!(!bytes.windows(6).any(|it| it == b"secret") && bytes.len() < 40 * 4096);
    }
    let outcome = record(Mpi::Core.compile("bench/many_events.c").job(2).arg("300000"));
    assert_eq!(calls_of(&advice(outcome), "MPI_File_read_at"), 600_020);
}

#[test]
fn a_killed_job_leaves_its_calls_and_they_can_be_replayed() {
    let job = Mpi::Core.compile("bench/unfinished.c").job(3).arg("hang").env("MPIO_RECORD", "rec");
    let (running, start) = (job.start(), Instant::now());
    let is_complete = || {
        let advice = bench("advise --format json").arg(running.path("rec")).run();
        advice.status.success() && {
            let advice = json(&advice.stdout);
            [30, 3]
                == ["MPI_File_write_at_all", "MPI_File_write_at"].map(|it| calls_of(&advice, it))
        }
    };
    while !is_complete() {
        assert!(start.elapsed() < Duration::from_secs(100), "the calls never reached the files");
        thread::sleep(Duration::from_millis(200));
    }
    kill_process_group(running.pid(), Signal::KILL).unwrap();
    let outcome = after(running.wait(), "run --replay rec -r 1");
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_file_that_is_left_open_is_recorded_to_its_last_call() {
    let advice = advice(record(Mpi::Core.compile("bench/unfinished.c").job(3)));
    assert_eq!(["MPI_File_write_at", "MPI_File_close"].map(|it| calls_of(&advice, it)), [3, 0]);
}

#[test]
fn a_folder_that_cannot_be_written_costs_one_warning() {
    let job = habit("many-opens faulty").file("taken", "mine").env("MPIO_RECORD", "taken/rec");
    let said = job.run().expect_success().stderr;
    assert_has(&said, &["cannot write the recording", "taken/rec"]);
    assert_eq!(said.lines().count(), 1, "{said}");

    let job = Mpi::Core.compile("bench/many_events.c").job(1).args(["50000", "200000"]);
    let outcome = record(job);
    assert_has(&outcome.stderr, &["cannot write the recording", "too large"]);
    assert!((100..50000).contains(&calls_of(&advice(outcome), "MPI_File_read_at")));
}

/// A recording of 16,384 small writes on each of two ranks, with a change to the file of rank 1.
fn spoilt(spoil: fn(&mut Vec<u8>)) -> (Outcome, String) {
    let outcome = record(habit("small-calls faulty"));
    let name = names_in(&outcome.path("rec")).pop().unwrap();
    let mut bytes = fs::read(outcome.path("rec").join(&name)).unwrap();
    spoil(&mut bytes);
    fs::write(outcome.path("rec").join(&name), bytes).unwrap();
    (outcome, name)
}

#[test]
fn a_spoilt_recording_gives_what_can_be_read_and_names_the_file() {
    type Case = (fn(&mut Vec<u8>), &'static str, bool);
    let cases: [Case; 5] = [
        (|bytes| bytes.truncate(bytes.len() - 3), "cut short", true),
        (|bytes| *bytes.last_mut().unwrap() ^= 1, "damaged", true),
        (|bytes| bytes[8] = 3, "version 3", false),
        (|bytes| bytes[0] = b'#', "not a recording", false),
        (Vec::clear, "cut short", false),
    ];
    for (spoil, said, has_calls) in cases {
        let (outcome, name) = spoilt(spoil);
        let outcome = after(outcome, "advise rec --format json");
        assert_has(&outcome.stderr, &[&name, said]);
        let advice = json(&outcome.stdout);
        assert_eq!(calls_of(&advice, "MPI_File_write_at") > 16384, has_calls, "{said}");
        assert_eq!(kinds(&advice), ["small-calls"]);
        let replay = bench("run --replay rec -r 1").in_folder(outcome.folder).run();
        assert_eq!(replay.status.success(), has_calls, "{replay}");
        assert_has(&replay.stderr, &[&name]);
    }
}

#[test]
fn what_is_no_recording_is_refused() {
    bench("advise missing").run().expect_failure(&["\"missing\"", "No such file"]);
    bench("advise .").run().expect_failure(&["holds no recording", "MPIO_RECORD"]);
    bench("advise .").file("1.0.mpio", "text").run().expect_failure(&["1.0.mpio", "no call"]);
}

#[test]
fn of_several_jobs_in_a_folder_the_last_counts() {
    let first = record(habit("small-calls faulty"));
    let outcome = after(record(habit("many-syncs faulty").in_folder(first.folder)), "advise rec");
    assert_has(&outcome.stderr, &["holds 2 jobs"]);
    assert!(outcome.stdout.contains("Too many syncs") && !outcome.stdout.contains("Small writes"));
}

#[test]
fn a_recording_of_each_version_is_read_and_replayed() {
    let new = record(every_call(Mpi::Core));
    for version in 1..=mpio_record::VERSION {
        let sample = source(format!("../fixtures/record-v{version}"));
        let outcome = bench("advise --format json").arg(&sample).run().expect_success();
        let advice = json(&outcome.stdout);
        assert_eq!((&*outcome.stderr, advice["files"].as_array().unwrap().len()), ("", 4));
        assert_eq!(calls_of(&advice, "MPI_File_write_at_all_begin"), 3);
        assert_same_calls(&jobs(&new.path("rec"))[0], &jobs(&sample)[0]);
        bench("run -r 1 --replay").arg(sample).run().expect_success();
    }
}
