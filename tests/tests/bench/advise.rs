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
fn it_finds_too_many_changes_of_size() {
    check("many-resizes", "1,000 resizes");
}

#[test]
fn it_names_a_late_rank_and_does_not_blame_the_calls_that_wait() {
    check("late-rank", "from work outside MPI-IO");
    let found = advice(record(habit("late-rank faulty")));
    assert_eq!(found["findings"][0]["title"], "Rank 1 is late");
    let seconds = |part| found["job"]["seconds"][part].as_f64().unwrap();
    assert!(seconds("waiting") > seconds("view"), "{found:#}");
}

#[test]
fn it_finds_a_collective_write_that_takes_many_requests() {
    check("many-requests", "system calls went into 2 writes");
}

#[test]
fn it_finds_bytes_beyond_those_asked_for() {
    check("excess-bytes", "The writes ask for 4 MiB");
}

#[test]
fn it_finds_bytes_that_are_overwritten() {
    check("overwritten", "Of 128 MiB written, 50% is written again");
}

#[test]
fn it_finds_too_few_stripes() {
    check("narrow-striping", "2 nodes write 64 MiB to a file whose stripe count is 1");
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
        ("many-views", "the same accesses joined into few calls"),
        ("many-resizes", "only the last change of size"),
        ("overwritten", "no byte written twice"),
        ("many-syncs", "only the last sync"),
        ("harmful-hint", "cb_buffer_size unset"),
    ] {
        let outcome = record(habit(&format!("{kind} faulty")));
        let outcome = after(outcome, "advise rec --measure -r 4 --format json");
        let found = json(&outcome.stdout);
        let [advised, rest] = ["findings", "without_gain"].map(|it| found[it].as_array().unwrap());
        let finding = advised.iter().chain(rest).find(|it| it["kind"] == kind).unwrap();
        let trial =
            finding["cures"].as_array().unwrap().iter().find(|it| it["title"] == cure).unwrap();
        // Only a cure that gains is advised, and the best comes first.
        let saving = |it: &serde_json::Value| {
            let figure = |name: &str| it["cures"][0]["measured"][name].as_f64();
            figure("gain")
                .map(|_| figure("seconds_before").unwrap() - figure("seconds_after").unwrap())
        };
        assert!(
            advised.iter().all(|it| saving(it).is_some())
                && rest.iter().all(|it| saving(it).is_none())
        );
        assert!(advised.iter().rev().map(saving).is_sorted(), "{found:#}");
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
fn the_file_of_hints_has_those_that_gained() {
    let words = "advise rec --measure -r 4 --format json --output hints";
    let outcome = after(record(habit("small-calls faulty")), words);
    let found = json(&outcome.stdout);
    let trials =
        found["findings"].as_array().unwrap().iter().flat_map(|it| it["cures"].as_array().unwrap());
    let mut gains = trials.filter(|it| it["measured"]["gain"].is_number());
    let has_gained = gains.any(|it| it["title"].as_str().unwrap().contains("mpio_write_behind"));
    assert_eq!(read(&outcome, "hints").starts_with("mpio_write_behind 67108864\n"), has_gained);
    let job = habit("small-calls faulty").in_folder(outcome.folder).env("ROMIO_HINTS", "hints");
    let said = job.env("MPIO_EXPLAIN", "1").run().expect_success().stderr;
    assert_eq!(said.contains("by write-behind"), has_gained, "{said}");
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
        "<code>MPI_File_set_view</code>",
        "Where the time went",
        "Offset against time",
        "Calls by size",
    ];
    assert_has(&page, &titles);
    assert_has(&page, &["&lt;script&gt;"]);
    assert_eq!(page.matches("<svg").count(), 4);
    assert!(!page.contains("\nRead\n") && !page.contains("<h2>Job"), "a part is empty or repeated");
    assert!(!["<script", "\u{1b}", "href=", "NaN"].iter().any(|it| page.contains(it)));
    let outcome = after(outcome, "advise rec");
    assert!(!outcome.stdout.contains('\u{1b}'));
    assert_eq!(advice(outcome)["findings"][0]["files"], json!([name]));
}
