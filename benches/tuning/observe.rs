//! What watching costs. Off, each hook is a test of a flag, which costs less than the hook does
//! under `MPIO_EXPLAIN`, and less than all of mpio does over bare system calls.

use std::{fs::File, os::unix::fs::FileExt, path::Path, time::Instant};

use anyhow::Result;

use crate::{playoff, points, times};

/// The two columns that are off show the noise.
const COLUMNS: [(&str, &[(&str, &str)]); 4] = [
    ("Off", &[]),
    ("Off again", &[]),
    ("MPIO_EXPLAIN", &[("MPIO_EXPLAIN", "1")]),
    ("MPIO_TRACE", &[("MPIO_TRACE", "trace.json")]),
];

const CALLS: u64 = 1 << 14;
const SMALL: u64 = 256;

pub fn print_table(folder: &Path) -> Result<()> {
    let small = format!(
        "-n 1 -p ior --independent --block {} --transfer {SMALL} --segments 1",
        CALLS * SMALL
    );
    let rows = [
        ("block3d, 16 MiB", "-n 2 -p block3d -s 16m", false),
        ("halo, 16 MiB", "-n 2 -p halo -s 16m", false),
        ("16,384 calls of 256 bytes", &*small, true),
    ];
    let titles = COLUMNS.map(|(title, _)| title).join(" | ");
    println!(
        "\n| Write and read, ms | {titles} | System calls alone |\n|---|{}",
        "---:|".repeat(5)
    );
    for (title, options, has_floor) in rows {
        let medians =
            playoff(COLUMNS.len() + usize::from(has_floor), |column| match COLUMNS.get(column) {
                Some((_, set)) => {
                    Ok(times(&points(folder, &format!("run -r 2 {options}"), set)?[0]))
                }
                None => Ok(vec![system_calls(folder)?, system_calls(folder)?]),
            })?;
        let cells: String =
            medians.iter().map(|seconds| format!(" {:.1} |", seconds * 1e3)).collect();
        println!("| {title} |{cells}{}", if has_floor { "" } else { " |" });
    }
    Ok(())
}

/// The seconds of the small calls without MPI.
fn system_calls(folder: &Path) -> Result<f64> {
    let (file, mut bytes): (File, _) = (tempfile::tempfile_in(folder)?, [1; SMALL as usize]);
    let start = Instant::now();
    (0..CALLS).try_for_each(|call| file.write_all_at(&bytes, call * SMALL))?;
    (0..CALLS).try_for_each(|call| file.read_exact_at(&mut bytes, call * SMALL))?;
    Ok(start.elapsed().as_secs_f64())
}
