//! `mpio-bench sweep`, its files and its journal.

use std::fs;

use serde_json::Value;

use crate::{assert_has, bench, fixture, interrupt, json, names_in, points, read};

fn plan(points: &[Value]) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {}", it["workload"], it["ranks"], it["hints"]);
    points.iter().map(line).collect()
}

#[test]
fn it_measures_the_product_of_the_lists() {
    let words = "sweep -s 1m -r 2 -n 1,2 --driver posix,nfs --hint cb_buffer_size=default,64k,65536 -o r.json";
    let outcome = bench(words).run().expect_success();
    assert_has(&outcome.stdout, &["ranks", "cb_buffer_size", "64KiB", "default", "Fastest"]);
    assert_eq!(names_in(&outcome.path("")), ["r.json"]);
    let results = json(&read(&outcome, "r.json"));
    let points = results["points"].as_array().unwrap();
    assert_eq!(std::collections::BTreeSet::from_iter(plan(points)).len(), 8);
    for point in points {
        assert_eq!(point["seconds"]["write"].as_array().unwrap().len(), 2);
        assert_eq!(point["effective_hints"]["mpio_driver"], point["hints"]["mpio_driver"]);
    }
}

#[test]
fn a_file_of_version_1_says_what_the_options_do() {
    let typed = "sweep -p halo -s 1m --ghost 1 -n 2 -r 1 --sync --hint cb_buffer_size=64k,1m --hint cb_nodes=1,2";
    let expected = plan(&points(bench(typed)));
    let clean = fixture("sweep.toml");
    let windows = format!(
        "\u{feff}{}",
        clean.replace('\n', "\r\n").replace(" = ", "\t=\t").replace("size", "Size")
    );
    for text in [clean, windows] {
        assert_eq!(plan(&points(bench("sweep s.toml").file("s.toml", text))), expected);
    }
}

#[test]
fn options_override_the_file() {
    let job = bench("sweep s.toml -n 3 --hint cb_nodes=3").file("s.toml", fixture("sweep.toml"));
    let found = points(job);
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|point| point["ranks"] == 3 && point["hints"]["cb_nodes"] == "3"));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (text, said) in [
        ("version = 2", "version = 1"),
        ("# nothing", "no settings"),
        ("patern = 'halo'", "nearest name is pattern"),
        ("pattern = 'hallo'", "nearest name is halo"),
        ("size = 4MiB", "line 1"),
        ("size = ['1m', '2m']", "expected one value"),
        ("ranks = []", "empty"),
        ("sync = 1", "true or false"),
        ("cb_nodes = 1", "under [hints]"),
        ("output = 'x'", "command line"),
        ("[hints]\ncb_nodes = 1.5", "cb_nodes"),
    ] {
        bench("sweep s.toml").file("s.toml", text).run().expect_failure(&["s.toml", said]);
    }
    let list = Vec::from_iter((1..200).map(|it| it.to_string())).join(",");
    let huge = format!("sweep --hint cb_nodes={list} --hint cb_buffer_size={list}");
    bench(&huge).run().expect_failure(&["more than 10000"]);
}

#[test]
fn no_command_writes_over_its_input() {
    for words in ["sweep", "run --hints-file", "tune --hints-file"] {
        let text = if words == "sweep" { "size = '1m'" } else { "cb_nodes 1" };
        let job = bench(words).args(["mine", "-o", "./mine"]).file("mine", text);
        assert_eq!(read(&job.run().expect_failure(&["another --output"]), "mine"), text);
    }
}

#[test]
fn an_interrupted_sweep_resumes_with_its_runs() {
    let words = "sweep -s 1m -n 2 --hint cb_nodes=1,2 -o r.json -r";
    let lines = |folder: &std::path::Path| {
        let journal = fs::read_to_string(folder.join("r.json.journal")).unwrap_or_default();
        Vec::from_iter(journal.lines().map(String::from))
    };
    let outcome = interrupt(bench(words).arg("1000").start(), |folder| lines(folder).len() > 7);
    let outcome = outcome.expect_failure(&["the same command resumes", "interrupted"]);
    assert_eq!(names_in(&outcome.path("")), ["r.json.journal"]);
    let entries: Vec<_> = lines(&outcome.path(""))[1..].iter().map(|line| json(line)).collect();
    assert!(
        entries.chunks_exact(2).all(|round| round[0]["point"] != round[1]["point"]),
        "not interleaved"
    );

    let other = bench("sweep -s 2m -o r.json").in_folder(outcome.folder).run();
    let other = other.expect_failure(&["another sweep"]);
    let other = bench(words).arg("9").hint("mpio_driver", "nfs").in_folder(other.folder).run();
    let other = other.expect_failure(&["another sweep"]);
    let repeats = entries.len() / 2 + 1;
    let outcome =
        bench(words).arg(repeats.to_string()).in_folder(other.folder).run().expect_success();
    assert_has(&outcome.stderr, &[&format!("resuming after {} runs", entries.len())]);
    assert_eq!(names_in(&outcome.path("")), ["r.json"]);
    let results = json(&read(&outcome, "r.json"));
    let times =
        &results["points"][entries[2]["point"].as_u64().unwrap() as usize]["seconds"]["write"];
    assert_eq!(times.as_array().unwrap().len(), repeats);
    assert_eq!(times[0], entries[2]["run"]["seconds"]["write"]);
}

#[test]
fn a_journal_of_version_1_resumes_despite_a_torn_line() {
    let folder = mpio_tests::scratch();
    let place = serde_json::to_string(&folder.path().canonicalize().unwrap()).unwrap();
    let journal =
        fixture("results.json.journal").replace("\"/scratch\"", &place) + "{\"point\":1,\"ru";
    let job =
        bench("sweep s.toml -o r.json").in_folder(folder).file("s.toml", fixture("sweep.toml"));
    let outcome = job.file("r.json.journal", journal).run().expect_success();
    assert_has(&outcome.stderr, &["resuming after 5 runs"]);
}

#[test]
fn a_file_in_the_journals_place_is_left_alone() {
    let job = bench("sweep -o r.json").file("r.json.journal", "mine");
    assert_eq!(read(&job.run().expect_failure(&["no journal"]), "r.json.journal"), "mine");
}
