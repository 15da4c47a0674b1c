//! The drivers beside each other and beside fio: `cargo bench -p mpio-benches --bench drivers`.
//!
//! Words after `--` keep only the rows whose table or title has them all, as in `-- direct read`.
//! `MPIO_BENCH_DIR` names the folder to measure in.

mod cached;
mod direct;

use std::{env, path::Path, time::Instant};

use anyhow::Result;
use mpio_drivers::Drivers;
use mpio_engine::{
    driver::{Driver, OpenMode, Storage},
    hints::Hints,
};

const MIB: usize = 1 << 20;
const PAGE: usize = 4096;
const FILE_LEN: usize = 256 * MIB;
const REPEATS: usize = 11;

fn main() -> Result<()> {
    let parent = env::var_os("MPIO_BENCH_DIR").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    let folder = tempfile::tempdir_in(parent)?;
    let mut room = vec![0; FILE_LEN + PAGE];
    fastrand::Rng::with_seed(1).fill(&mut room);
    let aligned = room.as_ptr().align_offset(PAGE);
    let memory = &mut room[aligned..][..FILE_LEN];

    direct::print_table(&folder.path().join("direct"), memory)?;
    cached::print_table(&folder.path().join("cached"), memory)
}

fn is_wanted(table: &str, title: &str) -> bool {
    let mut words = env::args().skip(1).filter(|word| !word.starts_with("--"));
    words.all(|word| word == table || title.contains(&word))
}

fn open(prefix: &str, path: &Path, hints: &str) -> Result<Box<dyn Driver>> {
    let mut name = std::ffi::OsString::from(format!("{prefix}:"));
    name.push(path);
    let how = OpenMode::CREATE;
    Ok(Drivers.open(&name, how, &Hints::from_list(hints))?)
}

/// The rate in MiB/s of work that returns how many bytes it moved.
fn rate(work: impl FnOnce() -> Result<usize>) -> Result<f64> {
    let start = Instant::now();
    Ok(work()? as f64 / MIB as f64 / start.elapsed().as_secs_f64())
}

/// The median of each column. Columns take turns in random order, so that noise harms them alike.
fn medians(columns: usize, mut measure: impl FnMut(usize) -> Result<f64>) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); columns];
    let mut order: Vec<_> = (0..columns).collect();
    for _ in 0..REPEATS {
        fastrand::shuffle(&mut order);
        for &column in &order {
            samples[column].push(measure(column)?);
        }
    }
    samples.iter_mut().for_each(|column| column.sort_by(f64::total_cmp));
    Ok(samples.iter().map(|column| column[REPEATS / 2]).collect())
}

fn print_head(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n|---|{}", columns.join(" | "), "---:|".repeat(columns.len()));
}

fn print_row(title: &str, rates: &[f64], ratios: &[f64]) {
    let rates = rates.iter().map(|rate| format!("{rate:.0}"));
    let cells: Vec<_> = rates.chain(ratios.iter().map(|ratio| format!("{ratio:.2}"))).collect();
    println!("| {title} | {} |", cells.join(" | "));
}
