//! Sweep files: TOML whose keys are the long options of `sweep`, with the hints in a table.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgMatches, Command, parser::ValueSource};
use mpio_engine::hints::Key;
use toml::{Table, Value};

use crate::words::{read_text, unknown};

const VERSION: &str = "1";

/// A file that came from someone else neither chooses a file to overwrite nor a program to run.
const ONLY_TYPED: [&str; 4] = ["output", "mpi", "hint", "help"];

/// The file's settings as options, except those that were `typed` too.
pub fn options(path: &Path, command: &Command, typed: &ArgMatches) -> Result<Vec<String>> {
    let table = read_text(path)?.parse::<Table>().with_context(|| format!("{path:?}"))?;
    ensure!(!table.is_empty(), "{path:?} holds no settings");
    let folder = path.parent().unwrap_or(Path::new(""));
    translate(&table, folder, command, typed).with_context(|| format!("{path:?}"))
}

fn translate(
    table: &Table,
    folder: &Path,
    command: &Command,
    typed: &ArgMatches,
) -> Result<Vec<String>> {
    let allowed = |arg: &&Arg| arg.get_long().is_some_and(|name| !ONLY_TYPED.contains(&name));
    let allowed = || command.get_arguments().filter(allowed);
    let mut options = Vec::new();
    for (key, value) in table {
        let name = key.to_ascii_lowercase().replace('_', "-");
        if name == "version" {
            ensure!(texts(value)? == [VERSION], "this mpio-bench reads only version = {VERSION}");
        } else if name == "hints" {
            options.extend(hints(value, typed)?);
        } else if let Some(arg) = allowed().find(|arg| arg.get_long() == Some(&name)) {
            if typed.value_source(arg.get_id().as_str()) != Some(ValueSource::CommandLine) {
                options.extend(option(arg, &name, value, folder).with_context(|| key.clone())?);
            }
        } else {
            ensure!(!["output", "mpi"].contains(&&*name), "give --{name} on the command line");
            ensure!(Key::find(key).is_none(), "put the hint {key} under [hints]");
            bail!(unknown(
                "key",
                key,
                allowed().filter_map(Arg::get_long).chain(["hints", "version"])
            ));
        }
    }
    Ok(options)
}

fn option(arg: &Arg, name: &str, value: &Value, folder: &Path) -> Result<Vec<String>> {
    if !arg.get_action().takes_values() {
        let is_on = value.as_bool().context("expected true or false")?;
        return Ok(is_on.then(|| format!("--{name}")).into_iter().collect());
    }
    let values = texts(value)?;
    ensure!(values.len() == 1 || arg.get_value_delimiter().is_some(), "expected one value");
    let option = |value| match name {
        "hints-file" | "replay" => format!("--{name}={}", folder.join(value).display()),
        _ => format!("--{name}={value}"),
    };
    Ok(values.into_iter().map(option).collect())
}

fn hints(table: &Value, typed: &ArgMatches) -> Result<Vec<String>> {
    let typed = typed.get_many::<String>("hint").into_iter().flatten();
    let typed: Vec<_> = typed.filter_map(|hint| Some(hint.split_once('=')?.0.trim())).collect();
    let mut options = Vec::new();
    for (name, value) in table.as_table().context("hints: expected a table, under [hints]")? {
        if !typed.iter().any(|typed| typed.eq_ignore_ascii_case(name)) {
            let values = texts(value).with_context(|| name.clone())?;
            options.extend(values.iter().map(|value| format!("--hint={name}={value}")));
        }
    }
    Ok(options)
}

/// One value, or a list of them.
fn texts(value: &Value) -> Result<Vec<String>> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    ensure!(!values.is_empty(), "the list is empty");
    let text = |value: &Value| match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Boolean(flag) => Ok(flag.to_string()),
        other => {
            bail!("expected text, a whole number, true or false, but found a {}", other.type_str())
        }
    };
    values.iter().map(text).collect()
}
