//! The values of hints, and how users spell them.

use std::fmt;

use bincode::{Decode, Encode};

use super::table::Kind;

/// The longest value of a hint, in bytes.
pub const MAX_VALUE_LEN: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Switch {
    Automatic,
    Enable,
    Disable,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Value {
    Switch(Switch),
    Flag(bool),
    Number(u64),
    /// The -1 of [`Kind::CountOrAll`].
    All,
    Permissions(u32),
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Switch(Switch::Automatic) => out.write_str("automatic"),
            Value::Switch(Switch::Enable) => out.write_str("enable"),
            Value::Switch(Switch::Disable) => out.write_str("disable"),
            Value::Flag(flag) => flag.fmt(out),
            Value::Number(number) => number.fmt(out),
            Value::All => out.write_str("-1"),
            Value::Permissions(bits) => write!(out, "{bits:04o}"),
            Value::Text(text) => text.fmt(out),
        }
    }
}

/// What a value must look like, to follow "expected".
impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Switch => out.write_str("enable, disable or automatic"),
            Kind::Flag => out.write_str("true or false"),
            Kind::Bytes { least, most } => write!(out, "a size from {least} to {most} bytes"),
            Kind::Count { least, most } => write!(out, "a number from {least} to {most}"),
            Kind::CountOrAll { most } => write!(out, "a number from -1 to {most}"),
            Kind::Permissions => out.write_str("octal permissions"),
            Kind::Choice(words) => write!(out, "one of {}", words.join(", ")),
            Kind::HostList => out.write_str("a list of host:count"),
            Kind::Text => write!(out, "text of at most {MAX_VALUE_LEN} bytes"),
        }
    }
}

impl Kind {
    /// Reads a value, ignoring blanks around it and the letter case of keywords.
    pub fn parse(self, text: &str) -> Option<Value> {
        let text = Some(text.trim()).filter(|text| (1..=MAX_VALUE_LEN).contains(&text.len()))?;
        let word = text.to_ascii_lowercase();
        let within =
            |least, most, number| (least..=most).contains(&number).then_some(Value::Number(number));
        match self {
            Kind::Switch if word == "automatic" => Some(Value::Switch(Switch::Automatic)),
            Kind::Switch => truth(&word)
                .map(|on| Value::Switch(if on { Switch::Enable } else { Switch::Disable })),
            Kind::Flag => truth(&word).map(Value::Flag),
            Kind::Bytes { least, most } => within(least, most, parse_size(text)?),
            Kind::Count { least, most } => within(least, most, text.parse().ok()?),
            Kind::CountOrAll { .. } if text == "-1" => Some(Value::All),
            Kind::CountOrAll { most } => within(0, most, text.parse().ok()?),
            Kind::Permissions => u32::from_str_radix(text, 8)
                .ok()
                .filter(|&bits| bits <= 0o7777)
                .map(Value::Permissions),
            Kind::Choice(words) => words.contains(&word.as_str()).then_some(Value::Text(word)),
            Kind::HostList => parse_host_list(text).map(|_| Value::Text(text.into())),
            Kind::Text => Some(Value::Text(text.into())),
        }
    }
}

fn truth(word: &str) -> Option<bool> {
    match word {
        "enable" | "enabled" | "requested" | "true" | "1" => Some(true),
        "disable" | "disabled" | "false" | "0" => Some(false),
        _ => None,
    }
}

/// Reads a size in bytes: `4194304`, `4m`, `4M`, `4MB` and `4 MiB` are all the same.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let shift = match &text[digits.len()..] {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return None,
    };
    digits.trim_end().parse::<u64>().ok()?.checked_mul(1 << shift)
}

/// Reads `cb_config_list` into hosts (`*` for any other) and their most aggregators.
pub(crate) fn parse_host_list(text: &str) -> Option<Vec<(&str, usize)>> {
    let entries = text.split(',').map(|entry| {
        let (host, count) = entry.split_once(':').unwrap_or((entry, "1"));
        let count = match count.trim() {
            "*" => usize::MAX,
            number => number.parse().ok()?,
        };
        Some((host.trim(), count)).filter(|(host, _)| !host.is_empty())
    });
    entries.collect()
}
