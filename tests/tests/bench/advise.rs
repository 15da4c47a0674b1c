//! `mpio-bench advise`, and the page of a recording.

use serde_json::json;

use crate::{
    assert_has, json, names_in, read,
    recording::{advice, after, habit, kinds, record},
};

/// The program of that name has the finding, and its cured form has none at all.
fn check(kind: &str, evidence: &str) {
    let faulty = advice(record(habit(&format!("{kind} faulty"))));
    assert_eq!(kinds(&faulty).first(), Some(&kind), "{faulty:#}");
    assert_has(faulty["findings"][0]["evidence"].as_str().unwrap(), &[evidence]);
    let cured = advice(record(habit(&format!("{kind} cured"))));
    assert_eq!(cured["findings"], json!([]), "{cured:#}");
}

#[test]
fn it_finds_independent_calls_that_interleave() {
    check("interleaved", "8,192 independent calls");
}

#[test]
fn it_finds_small_calls() {
    check("small-calls", "32,768 of 32,768 writes");
}

#[test]
fn it_finds_unaligned_blocks() {
    check("unaligned", "512 written blocks start within one of the storage's units of 256 KiB");
}

#[test]
fn it_finds_imbalance() {
    check("imbalance", "Rank 1 moves 128 MiB");
}

#[test]
fn it_finds_bytes_that_many_ranks_read() {
    check("repeated-reads", "read by 2.0 of them");
}

#[test]
fn it_finds_too_many_opens() {
    check("many-opens", "200 opens");
}

#[test]
fn it_finds_too_many_views() {
    check("many-views", "200 views");
}

#[test]
fn it_finds_too_many_syncs() {
    check("many-syncs", "20 syncs");
}

#[test]
fn it_finds_a_hint_that_hurts() {
    check("harmful-hint", "short rounds");
}

#[test]
fn it_finds_a_hint_that_was_ignored() {
    check("ignored-hint", "mpio ignored: unknown hint \"cb_bufer_size\".");
}

#[test]
fn it_gives_the_figures_of_the_job_and_of_each_file() {
    let outcome = after(record(habit("interleaved cured")), "advise rec");
    let parts = ["File \"data\", 2 ranks", "MPI_File_write_all", "up to 256 KiB", "No findings"];
    assert_has(&outcome.stdout, &parts);
    let advice = advice(outcome);
    for profile in [&advice["job"], &advice["files"][0]] {
        assert_eq!(profile["calls"][0]["bytes"], 2 << 18);
        assert_eq!(profile["sizes"], json!([{ "up_to_bytes": 1 << 18, "writes": 2, "reads": 0 }]));
        assert_eq!(profile["collective_share"], json!({ "calls": 1.0, "bytes": 1.0 }));
        assert!(profile["slowest_rank"]["rank"].as_u64().unwrap() < 2);
        let is_timed = |part| profile["seconds"][part].as_f64().unwrap() > 0.0;
        assert_eq!(
            ["open", "view", "data", "sync", "close"].map(is_timed),
            [true, true, true, false, true]
        );
    }
}

#[test]
fn it_measures_each_cure_in_a_scratch_folder() {
    for (kind, cure) in [
        ("interleaved", "the same writes made collective"),
        ("many-opens", "the file kept open"),
        ("many-syncs", "only the last sync"),
        ("harmful-hint", "cb_buffer_size unset"),
    ] {
        let outcome = record(habit(&format!("{kind} faulty")));
        let outcome = after(outcome, "advise rec --measure -r 4 --format json");
        let trial = &json(&outcome.stdout)["findings"][0]["cures"][0];
        assert_eq!(trial["title"], cure);
        let [before, after] =
            ["seconds_before", "seconds_after"].map(|it| trial["measured"][it].as_f64().unwrap());
        assert!(
            trial["measured"]["gain"]
                .as_f64()
                .is_none_or(|gain| (gain * after / before - 1.0).abs() < 1e-9),
            "{trial}"
        );
        assert_eq!(names_in(&outcome.path("")), ["data", "rec"]);
    }
}

#[test]
fn the_page_of_a_recording_has_findings_and_plots_and_names_stay_text() {
    let name = "<script>\u{1b}[2J&";
    let outcome =
        after(record(habit("interleaved faulty").arg(name)), "report rec --output r.html");
    let page = read(&outcome, "r.html");
    let titles = [
        "Finding 1: Independent writes",
        "Timeline by rank",
        "Offset against time",
        "Calls by size",
    ];
    assert_has(&page, &titles);
    assert_has(&page, &["&lt;script&gt;"]);
    assert_eq!(page.matches("<svg").count(), 3);
    assert!(!["<script", "\u{1b}", "href=", "NaN"].iter().any(|it| page.contains(it)));
    let outcome = after(outcome, "advise rec");
    assert!(!outcome.stdout.contains('\u{1b}'));
    assert_eq!(advice(outcome)["findings"][0]["files"], json!([name]));
}
