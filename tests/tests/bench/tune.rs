//! `mpio-bench tune`.

use mpio_tests::{Mpi, Outcome};

use crate::{assert_has, bench, names_in, points, read};

/// The lines of the hints file that ROMIO would read.
fn hint_lines(outcome: &Outcome) -> Vec<String> {
    read(outcome, "hints").lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
}

#[test]
fn it_finds_a_programs_hint_and_gives_up_on_a_run_that_hangs() {
    let program = Mpi::Core.compile("bench/picky.c").path;
    let job = bench("tune -n 2 --budget 100s --runs 28 --hint cb_buffer_size=1,3m -o hints --");
    let outcome = job.arg(program).arg("3145728").run().expect_success();
    assert_has(&outcome.stdout, &["as fast as the defaults, beyond the noise"]);
    assert_eq!(hint_lines(&outcome), ["cb_buffer_size 3145728"]);
    assert_eq!(outcome.stderr, "");

    let job = bench("run -s 1m -r 1").in_folder(outcome.folder).env("ROMIO_HINTS", "hints");
    assert_eq!(points(job)[0]["effective_hints"]["cb_buffer_size"], "3145728");
}

#[test]
fn it_drops_bad_hints_and_keeps_fixed_ones() {
    let job =
        bench("tune -n 2 --budget 100s --runs 12 --driver nfs --hint cb_buffer_size=1 -o hints --");
    let program = Mpi::Core.compile("bench/picky.c").path;
    let outcome = job.arg(program).arg("2097152").run().expect_success();
    assert_has(&outcome.stdout, &["\nstart ", "cb_buffer_size=1 ", "too slow", "\ndefaults "]);
    let lines = hint_lines(&outcome);
    assert!(lines.contains(&"mpio_driver nfs".into()), "{lines:?}");
    assert!(!lines.contains(&"cb_buffer_size 1".into()), "{lines:?}");
    assert_eq!(names_in(&outcome.path("")), ["hints"]);
}

#[test]
fn it_times_a_pattern_from_the_given_hints() {
    let job = bench("tune -n 2 -s 1m --budget 100s --runs 24 --driver nfs -o hints");
    let outcome = job.hint("cb_buffer_size", "8").hint("cb_nodes", "1").run().expect_success();
    assert_has(&outcome.stdout, &["\nstart ", "cb_buffer_size=8 cb_nodes=1", "\ndefaults "]);
    assert!(hint_lines(&outcome).contains(&"mpio_driver nfs".into()));
    assert_eq!(names_in(&outcome.path("")), ["hints"]);
}

#[test]
fn with_too_few_runs_it_claims_nothing() {
    let outcome = bench("tune -s 1m --runs 2 -o hints").run().expect_success();
    assert_has(&outcome.stdout, &["Too few runs"]);
    assert_eq!(hint_lines(&outcome), [""; 0]);
}

#[test]
fn it_says_why_a_program_cannot_be_tuned() {
    assert_has(&bench("tune --runs 2 -- true").run().stderr, &["closed no file through mpio"]);
    for (words, said) in [
        ("-o hints -- false", "the job failed"),
        ("-n 2 -- ./missing", "cannot start"),
        ("--budget 200ms -- sleep 100", "longer than the whole --budget"),
        ("--budget soon", "expected a time"),
        ("--pattern halo -- true", "do not apply to a program"),
        ("-n 2,3", "one number of ranks"),
    ] {
        let outcome = bench("tune").args(words.split(' ')).run().expect_failure(&[said]);
        assert_eq!(names_in(&outcome.path("")), [""; 0]);
    }
}
