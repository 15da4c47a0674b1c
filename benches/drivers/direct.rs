//! Direct I/O in an existing file, beside fio's io_uring engine at the same block size and depth.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use mpio_drivers::hints::DIRECT_WRITE;
use mpio_engine::{
    driver::{Driver, Piece},
    hints::Hints,
};

use crate::{FILE_LEN, MIB, PAGE, is_wanted, medians, open, print_head, print_row, rate};

const DRIVERS: [&str; 3] = ["posix", "tokio-uring", "uring"];
const HINTS: &str = "direct_read=true;direct_write=true;mpio_uring_depth=32";
const RANDOM_CALLS: usize = 8;
const BLOCKS_PER_CALL: usize = 1024;

/// A title, and fio's name for the workload.
const ROWS: [(&str, &str); 4] = [
    ("write, 1 MiB sequential", "write"),
    ("read, 1 MiB sequential", "read"),
    ("write, 4 KiB random", "randwrite"),
    ("read, 4 KiB random", "randread"),
];

pub fn print_table(path: &Path, memory: &mut [u8]) -> Result<()> {
    let files = DRIVERS.map(|driver| open(driver, path, HINTS));
    let files = files.into_iter().collect::<Result<Vec<_>>>()?;
    let mut real = Hints::default();
    files[0].report(&mut real);
    ensure!(real.flag(DIRECT_WRITE.key()), "{path:?} does not take direct I/O");
    files[0].write(&[Piece { offset: 0, bytes: memory }])?;
    files[0].sync()?;

    let columns = [&DRIVERS[..], &["fio", "uring / fio", "uring / posix"]].concat();
    print_head("Direct, depth 32, MiB/s", &columns);
    for (title, workload) in ROWS.into_iter().filter(|row| is_wanted("direct", row.0)) {
        let rates = medians(files.len() + 1, |column| match files.get(column) {
            Some(file) => measure(&**file, workload, memory),
            None => fio(path, workload),
        })?;
        print_row(title, &rates, &[rates[2] / rates[3], rates[2] / rates[0]]);
    }
    Ok(())
}

fn measure(file: &dyn Driver, workload: &str, memory: &mut [u8]) -> Result<f64> {
    let (len, calls) = match workload.starts_with("rand") {
        true => (PAGE, (0..RANDOM_CALLS).map(|_| scattered_offsets()).collect()),
        false => (MIB, vec![(0..FILE_LEN as u64).step_by(MIB).collect()]),
    };
    rate(|| {
        for offsets in &calls {
            let places = offsets.iter().zip(memory.chunks_mut(len));
            if workload.ends_with("write") {
                let pieces = places.map(|(&offset, bytes)| Piece { offset, bytes: &*bytes });
                file.write(&pieces.collect::<Vec<_>>())?;
            } else {
                let pieces = places.map(|(&offset, bytes)| Piece { offset, bytes });
                let found = file.read(&mut pieces.collect::<Vec<_>>())?;
                ensure!(found as usize == offsets.len() * len, "a read was short");
            }
        }
        Ok(calls.iter().map(Vec::len).sum::<usize>() * len)
    })
}

/// Random blocks, ascending as a driver needs them, and never adjacent, so that none are joined.
fn scattered_offsets() -> Vec<u64> {
    let mut offsets =
        fastrand::choose_multiple((0..FILE_LEN as u64).step_by(2 * PAGE), BLOCKS_PER_CALL);
    offsets.sort_unstable();
    offsets
}

fn fio(path: &Path, workload: &str) -> Result<f64> {
    let (block, total) = match workload.starts_with("rand") {
        true => (PAGE, RANDOM_CALLS * BLOCKS_PER_CALL * PAGE),
        false => (MIB, FILE_LEN),
    };
    let output = Command::new("fio")
        .args(["--name=peer", "--ioengine=io_uring", "--direct=1", "--iodepth=32"])
        .args(["--gtod_reduce=1", "--output-format=json", &format!("--rw={workload}")])
        .args([format!("--bs={block}"), format!("--size={FILE_LEN}"), format!("--io_size={total}")])
        .arg("--filename")
        .arg(path.file_name().context("the file has no name")?)
        .current_dir(path.parent().context("the file has no folder")?)
        .output()
        .context("cannot run fio")?;
    ensure!(output.status.success(), "fio: {}", String::from_utf8_lossy(&output.stderr));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let bytes = report["jobs"][0][workload.trim_start_matches("rand")]["bw_bytes"].as_f64();
    Ok(bytes.context("fio reported no bandwidth")? / MIB as f64)
}
