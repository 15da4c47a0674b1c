//! Names and sizes, as users type and read them.

use std::{collections::HashSet, hash::Hash, path::Path, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use mpio_engine::hints::{self, parse_size};

pub const MIB: f64 = (1 << 20) as f64;

/// The complaint about a name that is none of the known ones.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name: String = name.trim().chars().take(80).collect();
    let typed = name.to_lowercase();
    let likeness = |known: &str| {
        strsim::normalized_damerau_levenshtein(known, &typed) + strsim::sorensen_dice(known, &typed)
    };
    match known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!("unknown {what} {name:?}; the nearest name is {nearest}"),
        None => format!("unknown {what} {name:?}"),
    }
}

/// The word for a choice on the command line.
pub fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

pub fn size(text: &str) -> Result<u64> {
    parse_size(text).ok_or_else(|| anyhow!("expected a whole size such as 4m, 4MiB or 4194304"))
}

/// A size that holds a whole number of doubles.
pub fn size_in_words(text: &str) -> Result<u64> {
    let bytes = size(text)?;
    ensure!(bytes > 0 && bytes.is_multiple_of(8), "expected a positive multiple of 8 bytes");
    Ok(bytes)
}

/// A time such as `10s` or `500ms`. A bare number counts seconds.
pub fn duration(text: &str) -> Result<Duration> {
    let text = text.trim();
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    let time = humantime::parse_duration(&format!("{text}{unit}")).ok();
    let time = time.filter(|time| time.as_secs() <= 30 * 24 * 3600);
    time.context("expected a time such as 500ms, 10s or 5min, of at most 30 days")
}

/// A size in the largest unit that it is a multiple of, so that it can be typed again.
pub fn exact_size(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    let fitting = units.iter().find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift);
    fitting.map_or(bytes.to_string(), |(shift, unit)| format!("{}{unit}", bytes >> shift))
}

pub fn rough_size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string().replace(".00 ", " ")
}

/// A count with its noun, as in "1 rank" and "2 ranks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A time with about three digits.
pub fn seconds(seconds: f64) -> String {
    let (number, unit) = if seconds < 1.0 { (seconds * 1e3, "ms") } else { (seconds, "s") };
    let decimals = [100.0, 10.0].iter().filter(|&&least| number < least).count();
    format!("{number:.decimals$} {unit}")
}

/// Text from a file, without the characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    let shown = |it: char| if it.is_control() { it.escape_debug().to_string() } else { it.into() };
    text.chars().map(shown).collect()
}

/// The items in their order, without repeats.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Reads a file of settings.
pub fn read_text(path: &Path) -> Result<String> {
    hints::read_text(path).with_context(|| format!("read {path:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_size_reads_back_the_same() {
        for (bytes, shown) in [(0, "0"), (47008, "47008"), (3 << 19, "1536KiB"), (4 << 20, "4MiB")]
        {
            assert_eq!(exact_size(bytes), shown);
            assert_eq!(size(shown).unwrap(), bytes);
        }
    }
}
