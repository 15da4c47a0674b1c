//! Transfers through the page cache, in one file and in four objects of 1 MiB stripes.

use std::{path::Path, thread};

use anyhow::{Result, ensure};
use mpio_drivers::Drivers;
use mpio_engine::{
    driver::{Driver, Piece, Storage},
    hints::Hints,
};

use crate::{FILE_LEN, MIB, PAGE, is_wanted, medians, open, print_head, print_row, rate};

/// A title, a prefix and hints.
const COLUMNS: [(&str, &str, &str); 5] = [
    ("posix", "posix", ""),
    ("uring", "uring", ""),
    ("tokio-uring", "tokio-uring", ""),
    ("stripe on uring", "stripe", "striping_factor=4;mpio_stripe_backend=uring"),
    ("stripe", "stripe", "striping_factor=4"),
];

#[derive(Clone, Copy)]
enum Work {
    Write {
        call: usize,
        writers: usize,
        sync: bool,
    },
    /// Every other piece of each call's range, or the whole if one piece is all of it.
    Read {
        call: usize,
        piece: usize,
    },
}

const ROWS: [(&str, Work); 7] = [
    ("write, 1 MiB calls", Work::Write { call: MIB, writers: 1, sync: false }),
    ("write, 1 MiB calls, 2 writers", Work::Write { call: MIB, writers: 2, sync: false }),
    ("write, 32 MiB calls", Work::Write { call: 32 * MIB, writers: 1, sync: false }),
    ("write, 32 MiB calls, then sync", Work::Write { call: 32 * MIB, writers: 1, sync: true }),
    ("read, 1 MiB calls", Work::Read { call: MIB, piece: MIB }),
    ("read, 32 MiB calls", Work::Read { call: 32 * MIB, piece: 32 * MIB }),
    ("read, lists of 4 KiB", Work::Read { call: MIB, piece: PAGE }),
];

pub fn print_table(path: &Path, memory: &mut [u8]) -> Result<()> {
    print_head(
        "Cached, MiB/s",
        &[&COLUMNS.map(|column| column.0)[..], &["stripe / posix"]].concat(),
    );
    for (title, work) in ROWS.into_iter().filter(|row| is_wanted("cached", row.0)) {
        let rates = medians(COLUMNS.len(), |column| {
            let (_, prefix, hints) = COLUMNS[column];
            let measured = measure(&*open(prefix, path, hints)?, work, memory);
            Drivers.delete(path.as_os_str(), &Hints::default())?;
            measured
        })?;
        print_row(title, &rates, &[rates[4] / rates[0]]);
    }
    Ok(())
}

fn measure(file: &dyn Driver, work: Work, memory: &mut [u8]) -> Result<f64> {
    match work {
        Work::Write { call, writers, sync } => rate(|| {
            write(file, memory, call, writers)?;
            if sync { file.sync() } else { file.close() }?;
            Ok(FILE_LEN)
        }),
        Work::Read { call, piece } => {
            write(file, memory, MIB, 1)?;
            rate(|| read(file, memory, call, piece))
        }
    }
}

/// The writers take the calls in turn.
fn write(file: &dyn Driver, memory: &[u8], call: usize, writers: usize) -> Result<()> {
    let share = |writer| {
        let mut calls = (0..).step_by(call).zip(memory.chunks(call)).skip(writer).step_by(writers);
        calls.try_for_each(|(offset, bytes)| file.write(&[Piece { offset, bytes }]))
    };
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..writers).map(|writer| scope.spawn(move || share(writer))).collect();
        share(0)?;
        others.into_iter().try_for_each(|other| Ok(other.join().expect("a writer panicked")?))
    })
}

fn read(file: &dyn Driver, memory: &mut [u8], call: usize, piece: usize) -> Result<usize> {
    let mut total = 0;
    for (start, window) in (0..).step_by(call).zip(memory.chunks_mut(call)) {
        let places = (start..).step_by(piece).zip(window.chunks_mut(piece)).step_by(2);
        let mut pieces: Vec<_> = places.map(|(offset, bytes)| Piece { offset, bytes }).collect();
        ensure!(file.read(&mut pieces)? as usize == pieces.len() * piece, "a read was short");
        total += pieces.len() * piece;
    }
    Ok(total)
}
