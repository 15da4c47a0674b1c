//! Started from bad hints, how near `tune` gets to the best point of a full sweep, in at most a
//! quarter of that sweep's timed runs.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{bench, is_wanted, median, playoff, points, times};

const WORKLOADS: [(&str, &str); 3] = [
    ("block3d", "--size 16m"),
    ("halo", "--size 8m --hint mpio_ranks_per_node=1"),
    ("mesh", "--size 8m"),
];
const LISTS: &str = "--hint cb_buffer_size=default,8k,64k,256k,4m,16m --hint cb_nodes=default,1 \
    --hint romio_cb_write=default,disable --hint romio_cb_read=default,enable";
const BAD: &str = "cb_buffer_size=8k;cb_nodes=1;romio_cb_read=enable";
const REPEATS: usize = 4;
/// The sweep's own ranking is noisy, so this many of its best points are measured again.
const FINALISTS: usize = 3;
const MOST_BEHIND: f64 = 1.1;

pub fn print_table(folder: &Path) -> Result<()> {
    let wanted = WORKLOADS.iter().filter(|(pattern, _)| is_wanted(&["search", pattern]));
    let mut missed = Vec::new();
    for (index, (pattern, options)) in wanted.enumerate() {
        if index == 0 {
            println!(
                "\n| Pattern | Runs of sweep | of tune | Bad hints, ms | Best point | Tuned | Tuned / best |"
            );
            println!("|---|{}", "---:|".repeat(6));
        }
        if print_row(folder, pattern, options)? > MOST_BEHIND {
            missed.push(pattern);
        }
    }
    ensure!(missed.is_empty(), "tune ended more than 10% behind on {missed:?}");
    Ok(())
}

/// Returns the time with the tuned hints as a multiple of the best point's.
fn print_row(folder: &Path, pattern: &str, options: &str) -> Result<f64> {
    let workload = format!("-n 2 --pattern {pattern} {options}");
    let mut swept = points(folder, &format!("sweep {workload} {LISTS} --repeat {REPEATS}"), &[])?;
    swept.sort_by(|a, b| median(times(a)).total_cmp(&median(times(b))));
    let sweep_runs = swept.len() * REPEATS;

    let tune =
        format!("tune {workload} {LISTS} --budget 1h --runs {} --output hints", sweep_runs / 4);
    let said = bench(folder, &tune, &[("MPIO_HINTS", BAD)])?;
    let mut words = said.split_whitespace().skip_while(|&word| word != "Search");
    let tune_runs = words.nth(1).context("tune did not count its runs")?;

    let tuned = fs::read_to_string(folder.join("hints"))?;
    let tuned = tuned.lines().filter(|line| !line.starts_with('#')).map(|it| it.replace(' ', "="));
    let mut contestants = vec![BAD.into(), Vec::from_iter(tuned).join(";")];
    contestants.extend(swept[..FINALISTS].iter().map(as_list));
    let medians = playoff(contestants.len(), |index| {
        let hints = [("MPIO_HINTS", &*contestants[index])];
        Ok(times(&points(folder, &format!("run {workload} --repeat 3"), &hints)?[0]))
    })?;
    let best = medians[2..].iter().copied().fold(f64::INFINITY, f64::min);
    let ([bad, best, tuned], behind) =
        ([medians[0], best, medians[1]].map(|it| it * 1e3), medians[1] / best);
    println!(
        "| {pattern} | {sweep_runs} | {tune_runs} | {bad:.1} | {best:.1} | {tuned:.1} | {behind:.2} |"
    );
    Ok(behind)
}

/// A point's hints as `MPIO_HINTS` takes them.
fn as_list(point: &Value) -> String {
    let hints = point["hints"].as_object().into_iter().flatten();
    hints.map(|(name, value)| format!("{name}={};", value.as_str().unwrap_or_default())).collect()
}
