//! Hints as the command line and files give them, checked against the engine's table.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use mpio_engine::hints::{Hints, Ignored, Key, Kind};

use crate::words::{exact_size, read_text, unknown};

/// Names and values, spelled so that every library reads them.
pub type Settings = BTreeMap<String, String>;

/// The value that leaves a hint to the library.
pub const DEFAULT: &str = "default";
pub const DRIVER: &str = "mpio_driver";

/// The longest name and value that every MPI's info objects take.
const LONGEST_NAME: usize = 35;
const LONGEST_VALUE: usize = 255;

/// A hint and the values to try. `None` is the library's default.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub values: Vec<Option<String>>,
}

impl Axis {
    /// Reads `name=value,value`. Another library may have `foreign` hints, which mpio lacks.
    pub fn parse(text: &str, foreign: bool) -> Result<Self> {
        let (name, values) =
            text.split_once('=').with_context(|| format!("hint {text:?}: expected NAME=VALUE"))?;
        let name = name.trim().to_ascii_lowercase();
        let key = Key::find(&name);
        if key.is_none() {
            ensure!(foreign && (1..=LONGEST_NAME).contains(&name.len()), unknown_hint(&name));
            eprintln!("mpio-bench: warning: passing on the {}", unknown_hint(&name));
        }
        let is_one_value = match key.map(|key| key.hint().kind) {
            Some(Kind::Text) => true,
            // One list has no use for a second `*`.
            Some(Kind::HostList) => {
                !values.split(',').all(|it| it.trim().starts_with('*') || is_default(it))
            }
            _ => false,
        };
        let values = values.split(|letter| letter == ',' && !is_one_value);
        let values = values.map(|value| spell(&name, value)).collect::<Result<_>>()?;
        Ok(Self { name, values })
    }

    pub fn apply(&self, index: usize, settings: &mut Settings) {
        match &self.values[index] {
            Some(value) => settings.insert(self.name.clone(), value.clone()),
            None => settings.remove(&self.name),
        };
    }
}

/// Joins the axes of one name, and drops repeated values.
pub fn merged(axes: Vec<Axis>) -> Vec<Axis> {
    let mut merged: Vec<Axis> = Vec::new();
    for Axis { name, values } in axes {
        match merged.iter_mut().find(|axis| axis.name == name) {
            Some(axis) => axis.values.extend(values),
            None => merged.push(Axis { name, values }),
        }
    }
    merged.iter_mut().for_each(|axis| axis.values = crate::words::distinct(axis.values.drain(..)));
    merged
}

/// The settings with every combination of the axes' values, unless those are too many.
pub fn combinations(base: &Settings, axes: &[Axis], most: usize) -> Result<Vec<Settings>> {
    let mut all = vec![base.clone()];
    for axis in axes {
        let count = axis.values.len();
        ensure!(all.len() * count <= most, "the lists make more than {most} combinations of hints");
        all = all.into_iter().flat_map(|settings| vec![settings; count]).collect();
        all.iter_mut().enumerate().for_each(|(index, it)| axis.apply(index % count, it));
    }
    Ok(all)
}

fn is_default(value: &str) -> bool {
    value.trim().eq_ignore_ascii_case(DEFAULT)
}

fn unknown_hint(name: &str) -> String {
    unknown("hint", name, Key::all().iter().map(|key| key.name())) + " (see `mpio hints`)"
}

/// ROMIO, for one, would read `4m` as 4.
fn spell(name: &str, value: &str) -> Result<Option<String>> {
    if is_default(value) {
        return Ok(None);
    }
    let mut hints = Hints::default();
    let value = match hints.set(name, value) {
        Ok(key) => hints.given(key).map(ToString::to_string).unwrap_or_default(),
        Err(Ignored::Unknown(_)) => value.trim().into(),
        Err(reason) => bail!(reason),
    };
    let fits = (1..=LONGEST_VALUE).contains(&value.len()) && !value.contains(char::is_control);
    ensure!(fits, "hint {name}: expected 1 to {LONGEST_VALUE} printable characters");
    Ok(Some(value))
}

/// The hints that were given rather than left to their defaults.
pub fn given(hints: &Hints) -> Settings {
    let pair = |&key: &Key| Some((key.name().into(), hints.given(key)?.to_string()));
    Key::all().iter().filter_map(pair).collect()
}

/// Reads a file in the form that `ROMIO_HINTS` names.
pub fn read_file(path: &Path) -> Result<Settings> {
    let hints = Hints::from_file_text(&read_text(path)?);
    match hints.ignored().last() {
        Some(Ignored::Unknown(name)) => bail!("{path:?}: {}", unknown_hint(name)),
        Some(reason) => bail!("{path:?}: {reason}"),
        None => Ok(given(&hints)),
    }
}

/// A value as people read it.
pub fn shown(name: &str, value: Option<&str>) -> String {
    let is_size = Key::find(name).is_some_and(|key| matches!(key.hint().kind, Kind::Bytes { .. }));
    let size = value.and_then(|value| value.parse().ok()).filter(|_| is_size);
    size.map_or_else(|| value.unwrap_or(DEFAULT).into(), exact_size)
}

/// All the settings on one line.
pub fn listed(settings: &Settings) -> String {
    let pairs = settings.iter().map(|(name, value)| format!("{name}={}", shown(name, Some(value))));
    if settings.is_empty() { "no hints".into() } else { pairs.collect::<Vec<_>>().join(" ") }
}

/// The hints as lines of a file that `ROMIO_HINTS` names.
pub fn lines(hints: &Settings) -> String {
    hints.iter().map(|(name, value)| format!("{name} {value}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let values = Axis::parse(text, false).unwrap().values;
        values.into_iter().map(Option::unwrap_or_default).collect()
    }

    #[test]
    fn values_are_spelled_for_romio() {
        assert_eq!(values("CB_Buffer_Size = 4m, 4MiB,Default"), ["4194304", "4194304", ""]);
        assert_eq!(values("romio_cb_write=TRUE"), ["enable"]);
    }

    #[test]
    fn commas_that_belong_to_a_value_stay_in_it() {
        assert_eq!(values("cb_config_list=io1:4,*:0"), ["io1:4,*:0"]);
        assert_eq!(values("cb_config_list=default,*:1,*:*"), ["", "*:1", "*:*"]);
        assert_eq!(values("mpio_stripe_targets=/a,/b"), ["/a,/b"]);
    }
}
