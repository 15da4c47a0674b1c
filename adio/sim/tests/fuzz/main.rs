//! Seeded fuzzing with extreme values. A case fails if it panics, which arithmetic that overflows
//! does in this profile, or if it runs away with time or memory.
//!
//! `MPIO_FUZZ_SEEDS=FIRST..END` chooses other seeds than the first few thousand.

mod datatypes;
mod hints;
mod views;

#[path = "../sim/seeds.rs"]
mod seeds;

use std::{fs, sync::mpsc, thread, time::Duration};

use fastrand::Rng;

/// A case takes a millisecond or so; only one that runs away gets here, also on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_RESIDENT_KIB: i64 = 256 << 10;

/// Unlike that of `getrusage`, this figure leaves out the process that started the test.
fn peak_resident_kib() -> i64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
    words.nth(1).unwrap().parse().unwrap()
}

fn fuzz(usual: u64, case: fn(&mut Rng)) {
    let (seeds, (report, reports)) = (seeds::chosen("MPIO_FUZZ_SEEDS", usual), mpsc::channel());
    let mut theirs = seeds.clone();
    thread::spawn(move || {
        theirs.try_for_each(|seed| {
            case(&mut Rng::with_seed(seed));
            report.send(peak_resident_kib())
        })
    });
    for seed in seeds {
        let resident = reports.recv_timeout(PATIENCE);
        let resident = resident.unwrap_or_else(|error| panic!("seed {seed} fails: {error:?}"));
        assert!(resident <= MOST_RESIDENT_KIB, "{resident} KiB are in use by seed {seed}");
    }
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Mostly small, so that most constructions get far enough to meet the rest.
fn number(random: &mut Rng) -> i64 {
    let near = |random: &mut Rng, bits: u32| (1_i64 << bits).wrapping_add(random.i64(-1..=1));
    let (any, high) = (random.u32(..64), random.u32(58..64));
    match random.u8(..16) {
        0 => near(random, any),
        1 => near(random, high),
        2 => near(random, any).wrapping_neg(),
        3 => pick(random, &[i64::MIN, i64::MAX, -1, 1 << 62, -(1 << 62), 1 << 31]),
        4 | 5 => random.i64(..).rem_euclid(3000),
        _ => random.i64(0..5),
    }
}
