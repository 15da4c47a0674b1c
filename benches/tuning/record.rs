//! What recording costs, how fast `advise` reads, and whether its measured gain comes true.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use mpio_tests::{Job, Mpi, command, peer, source};
use serde_json::Value;

use crate::{bench, median};

const ROUNDS: usize = 21;
/// Each of two ranks makes a quarter of these in writing, and a quarter in reading.
const MANY_CALLS: u64 = 10_000_000;

pub fn print_tables(folder: &Path) -> Result<()> {
    cost()?;
    reading(folder)?;
    promise()
}

/// The seconds of the yardstick's write and read. The two columns that are off show the noise.
fn cost() -> Result<()> {
    let yardstick = Mpi::Core.compile_with("../benches/yardstick/yardstick.c", &["-O2"]);
    println!(
        "\n| Write and read, ms | Off | Off again | MPIO_RECORD | Cost |\n|---|---:|---:|---:|---:|"
    );
    for (workload, mib) in [("block3d", "256"), ("appends", "64")] {
        let (mut times, mut order) = ([const { Vec::new() }; 3], [0, 1, 2]);
        for _ in 0..ROUNDS {
            fastrand::shuffle(&mut order);
            for column in order {
                let job = yardstick.job(2).args([workload, "data", mib]);
                let job = job.env("MPIO_RECORD", if column == 2 { "rec" } else { "" });
                let result: Value = serde_json::from_str(&job.run().expect_success().stdout)?;
                let seconds = |phase: &str| result[phase].as_f64().context("no time");
                times[column].push(1e3 * (seconds("write")? + seconds("read")?));
            }
        }
        let [off, again, on] = times.map(median);
        let cost = 100.0 * (on / off.midpoint(again) - 1.0);
        println!("| {workload}, {mib} MiB | {off:.1} | {again:.1} | {on:.1} | {cost:.1}% |");
    }
    Ok(())
}

/// `advise` runs with 256 MiB of address space, so it fails if it needs more.
fn reading(folder: &Path) -> Result<()> {
    let words =
        format!("run -r 1 -n 2 -p ior --independent --block 8 --segments {}", MANY_CALLS / 4);
    bench(folder, &words, &[("MPIO_RECORD", "rec")])?;
    let job = Job::plain(command("mpio-bench"))
        .args(["advise", "--format", "json"])
        .arg(folder.join("rec"));
    let start = std::time::Instant::now();
    let outcome = job.under(["prlimit", &format!("--as={}", 256 << 20)]).run().expect_success();
    let (seconds, advice) =
        (start.elapsed().as_secs_f64(), serde_json::from_str::<Value>(&outcome.stdout)?);
    let calls = advice["job"]["calls"].as_array().context("no calls")?.iter();
    let calls: u64 = calls.filter_map(|it| it["calls"].as_u64()).sum();
    println!("\n`advise` read {calls} calls in {seconds:.1} s, within 256 MiB of address space.");
    Ok(fs::remove_dir_all(folder.join("rec"))?)
}

/// The gain that `advise --measure` gives for an h5py program, beside that of the cured program.
fn promise() -> Result<()> {
    let advice = |arguments: &[&str], words: &str| -> Result<Value> {
        let job = Job::new(Mpi::Core, 2, peer("clients-mpich").join("bin/python"));
        let job = job.arg(source("bench/columns.py")).args(arguments).env("MPIO_RECORD", "rec");
        let outcome = job.run().expect_success();
        let printed = bench(&outcome.path(""), &format!("advise rec --format json {words}"), &[])?;
        Ok(serde_json::from_str(&printed)?)
    };
    let seconds = |arguments: &[&str]| -> Result<f64> {
        let once = |_| {
            advice(arguments, "")?["job"]["slowest_rank"]["seconds"].as_f64().context("no time")
        };
        Ok(median((0..5).map(once).collect::<Result<_>>()?))
    };
    let (before, after) = (seconds(&[])?, seconds(&["collective"])?);
    let finding = &advice(&[], "--measure")?["findings"][0];
    let measured = &finding["cures"][0]["measured"];
    let number = |name: &str| measured[name].as_f64().with_context(|| format!("no {name}"));
    println!(
        "\n| h5py, {} | Before, ms | After, ms | Gain |\n|---|---:|---:|---:|",
        finding["kind"]
    );
    let rows = [
        ("The program", before, after),
        ("The replay", number("seconds_before")?, number("seconds_after")?),
    ];
    for (title, before, after) in rows {
        println!("| {title} | {:.1} | {:.1} | {:.1}x |", 1e3 * before, 1e3 * after, before / after);
    }
    Ok(())
}
