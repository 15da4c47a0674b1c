//! Runs the commands that the README and the tutorial show, with MPICH as the site's MPI.
#![cfg(feature = "peers")]

use std::{env, fs};

use mpio_tests::{Host, Job, Outcome, command, mpio, source};

/// Runs a page's blocks of shell as one script. Cargo has built the commands already, so of its
/// lines only what `cargo run` starts is left; `install.rs` tests `cargo install`.
fn run_page(page: &str) -> Outcome {
    let text = fs::read_to_string(source("..").join(page)).unwrap();
    let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let lines = blocks.flat_map(str::lines);
    let lines = lines.map(|line| line.trim_start_matches("cargo run --release --bin "));
    let script = Vec::from_iter(lines.filter(|line| !line.starts_with("cargo "))).join("\n");

    command("mpio-bench");
    let first = [mpio().with_file_name(""), Host::Mpich.prefix().join("bin")];
    let usual = env::var_os("PATH").unwrap();
    let path = env::join_paths(first.into_iter().chain(env::split_paths(&usual))).unwrap();
    let job = Job::plain("sh").arg("-exc").arg(format!("ln -s \"$0\" docs\n{script}"));
    let job = job.arg(source("../docs")).env("PATH", path).env("MPICH_CC", "cc");
    let job = job.env("LD_RUN_PATH", Host::Mpich.prefix().join("lib"));
    job.env("UCX_TLS", "self,sm").env("FI_PROVIDER", "shm").seconds(600).run().expect_success()
}

fn assert_table_is_whole(outcome: &Outcome) {
    let table = (0..64_000).flat_map(|index| f64::from(index).to_ne_bytes());
    assert!(fs::read(outcome.path("table.dat")).unwrap().into_iter().eq(table));
}

#[test]
fn the_commands_of_the_readme_work() {
    let outcome = run_page("README.md");
    assert_table_is_whole(&outcome);
    assert!(outcome.stdout.contains("all verified"), "{outcome}");
}

#[test]
fn the_commands_of_the_tutorial_work() {
    let outcome = run_page("docs/tutorial.md");
    assert_table_is_whole(&outcome);
    assert!(outcome.stdout.contains("Independent writes that interleave"), "{outcome}");
    assert!(outcome.stderr.contains("collective write x1"), "{outcome}");
    assert!(["job.html", "sweep.html", "hints"].iter().all(|it| outcome.path(it).exists()));
}
