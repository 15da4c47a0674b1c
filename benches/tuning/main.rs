//! `cargo bench -p mpio-benches --bench tuning`: `tune` beside a full sweep, the cost of
//! `MPIO_RECORD`, `MPIO_EXPLAIN` and `MPIO_TRACE`, and the speed and the accuracy of `advise`.
//!
//! A word after `--` keeps only the tables `search`, `observe` or `record`, or one pattern of the
//! first. `record` needs the h5py of docs/testing.md.

mod observe;
mod record;
mod search;

use std::{env, path::Path, process::Command};

use anyhow::{Result, ensure};
use serde_json::Value;

fn main() -> Result<()> {
    let folder = mpio_tests::scratch();
    if is_wanted(&["observe"]) {
        observe::print_table(folder.path())?;
    }
    if is_wanted(&["record"]) {
        record::print_tables(folder.path())?;
    }
    search::print_table(folder.path())
}

fn is_wanted(names: &[&str]) -> bool {
    env::args().skip(1).all(|word| word.starts_with("--") || names.contains(&&*word))
}

/// Runs `mpio-bench` with words that have blanks between them, and returns what it printed.
fn bench(folder: &Path, words: &str, environment: &[(&str, &str)]) -> Result<String> {
    let mut command = Command::new(mpio_tests::command("mpio-bench"));
    command.args(words.split_whitespace()).envs(environment.iter().copied());
    let output = command.current_dir(folder).output()?;
    ensure!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The points of a run or a sweep.
fn points(folder: &Path, words: &str, environment: &[(&str, &str)]) -> Result<Vec<Value>> {
    let printed = bench(folder, &format!("{words} --format json"), environment)?;
    Ok(serde_json::from_value(serde_json::from_str::<Value>(&printed)?["points"].take())?)
}

/// The seconds of each of a point's writes and reads together.
fn times(point: &Value) -> Vec<f64> {
    let of = |direction| point["seconds"][direction].as_array().into_iter().flatten();
    of("write").zip(of("read")).filter_map(|(a, b)| Some(a.as_f64()? + b.as_f64()?)).collect()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2].midpoint(times[(times.len() - 1) / 2])
}

/// The median time of each contestant, over rounds in which they take turns in random order.
fn playoff(count: usize, mut measure: impl FnMut(usize) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let (mut samples, mut order) = (vec![Vec::new(); count], Vec::from_iter(0..count));
    for _ in 0..7 {
        fastrand::shuffle(&mut order);
        for &index in &order {
            samples[index].extend(measure(index)?);
        }
    }
    Ok(samples.into_iter().map(median).collect())
}
