//! Which seeds a random test runs.

use std::{env, ops::Range};

/// Those that the variable gives as `FIRST..END`, or else the first `usual`.
pub fn chosen(variable: &str, usual: u64) -> Range<u64> {
    let Ok(text) = env::var(variable) else { return 0..usual };
    let range = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(range).unwrap_or_else(|| panic!("{variable} is FIRST..END"))
}
