//! What the tests of recordings share.

use std::{collections::HashMap, fs::File, path::Path};

use mpio_record::{Action, Call, Pointer, Reader, Tiling, parse_file_name};
use mpio_tests::{Job, Mpi, Outcome};
use serde_json::Value;

use crate::{bench, json, names_in};

/// Runs a job with its recording in the folder `rec`.
pub fn record(job: Job) -> Outcome {
    job.env("MPIO_RECORD", "rec").run().expect_success()
}

/// A program of `habits.c`.
pub fn habit(words: &str) -> Job {
    Mpi::Core.compile("bench/habits.c").job(2).args(words.split(' '))
}

pub fn every_call(mpi: Mpi) -> Job {
    mpi.compile("bench/every_call.c").job(3).file("input", [7; 1000])
}

/// Runs the command among the files that a job has left.
pub fn after(outcome: Outcome, words: &str) -> Outcome {
    bench(words).in_folder(outcome.folder).run().expect_success()
}

pub fn advice(outcome: Outcome) -> Value {
    json(&after(outcome, "advise rec --format json").stdout)
}

pub fn kinds(advice: &Value) -> Vec<&str> {
    advice["findings"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

/// For each job in a folder, the calls of each rank in the order in which they started.
pub fn jobs(folder: &Path) -> Vec<Vec<Vec<Call>>> {
    let mut files =
        Vec::from_iter(names_in(folder).into_iter().map(|it| (parse_file_name(&it).unwrap(), it)));
    files.sort();
    let calls = |name: &String| {
        let reader = Reader::new(File::open(folder.join(name)).unwrap()).unwrap();
        let mut calls = reader.collect::<Result<Vec<_>, _>>().unwrap();
        calls.sort_by_key(|call| call.start);
        calls
    };
    files
        .chunk_by(|a, b| a.0.0 == b.0.0)
        .map(|job| job.iter().map(|it| calls(&it.1)).collect())
        .collect()
}

/// What a call asks of the library, apart from the name of its file.
fn request(call: &Call) -> Option<String> {
    let arguments = match &call.action {
        _ if call.has_failed => return None,
        Action::Delete(_) => return None,
        Action::Open(open) => format!("{:?}", (open.rights, open.group.rank, open.group.size)),
        Action::Close(_) | Action::SetInfo(_) => String::new(),
        Action::SetView(view) => {
            let view = &view.0;
            format!("{:?}", (view.start, view.etype_size, view.extent, &view.datarep))
        }
        Action::Access(access) => {
            let is_raced = access.routine.pointer == Pointer::Shared;
            let offset = access.offset.filter(|_| !is_raced);
            format!("{:?}", (offset, access.bytes, &access.memory))
        }
        other => format!("{other:?}"),
    };
    Some(format!("{} {arguments}", call.action.name()))
}

/// A rank's requests, each with the blocks of the file that it selects.
fn requests(calls: &[Call]) -> Vec<String> {
    let mut views = HashMap::<_, Tiling>::new();
    let placed = calls.iter().filter_map(|call| {
        let (mut text, tiling) = (request(call)?, views.entry(call.handle).or_default());
        match &call.action {
            Action::SetView(view) => *tiling = tiling.then(&view.0).unwrap(),
            Action::Access(access) if access.routine.pointer != Pointer::Shared => {
                let selection = tiling.select(access.offset.unwrap(), access.bytes);
                selection.inspect(|it| it.blocks(|block| text += &format!(" {block:?}")));
            }
            _ => {}
        }
        Some(text)
    });
    placed.collect()
}

pub fn assert_same_calls(job: &[Vec<Call>], original: &[Vec<Call>]) {
    assert_eq!(job.len(), original.len());
    for (rank, (made, expected)) in job.iter().zip(original).enumerate() {
        let (made, expected) = (requests(made), requests(expected));
        made.iter()
            .zip(&expected)
            .for_each(|(made, expected)| assert_eq!(made, expected, "rank {rank}"));
        assert_eq!(made.len(), expected.len());
    }
}

/// Replays `rec`, and compares the replay's own recordings with it.
pub fn assert_replay_is_the_same(recorded: Outcome) -> Outcome {
    let replay = bench("run --replay rec -r 1").env("MPIO_RECORD", "again");
    let outcome = replay.in_folder(recorded.folder).run().expect_success();
    let (original, replays) = (&jobs(&outcome.path("rec"))[0], jobs(&outcome.path("again")));
    assert_eq!(replays.len(), 2);
    replays.iter().for_each(|replay| assert_same_calls(replay, original));
    outcome
}
