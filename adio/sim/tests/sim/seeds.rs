//! Which seeds a random test runs.

use std::{env, ops::Range, panic};

/// Those that the variable gives as `FIRST..END`, or else the first `usual`.
pub fn chosen(variable: &str, usual: u64) -> Range<u64> {
    let Ok(text) = env::var(variable) else { return 0..usual };
    let range = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(range).unwrap_or_else(|| panic!("{variable} is FIRST..END"))
}

/// Runs the chosen seeds of the simulator, and names the first that fail.
#[allow(dead_code, reason = "the fuzz tests share this file")]
pub fn check_each(check: fn(u64)) {
    let fails = |&seed: &u64| panic::catch_unwind(|| check(seed)).is_err();
    let failed: Vec<u64> = chosen("MPIO_SIM_SEEDS", 1000).filter(fails).take(10).collect();
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}
