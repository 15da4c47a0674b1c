//! `mpio hints`: the table of hints, and what the environment makes of them.

use std::io::{self, Write};

use anyhow::Result;
use mpio_engine::hints::{Hint, Hints, Key, Scope};

pub fn print() -> Result<()> {
    let environment = Hints::from_environment();
    let mut out = io::stdout().lock();
    for &key in Key::all() {
        let Hint { name, kind, default, scope, help } = key.hint();
        let when = match scope {
            Scope::Open => "set at open, alike on all ranks",
            Scope::File => "set at any time, alike on all ranks",
            Scope::Rank => "set at any time, by each rank for itself",
            Scope::Report => "reported only",
        };
        writeln!(out, "{name} (default: {})", default.unwrap_or("chosen for each file"))?;
        writeln!(out, "    {help}\n    Values: {kind}; {when}.")?;
        if let Some(value) = environment.given(key) {
            writeln!(out, "    The environment sets it to {value}.")?;
        }
    }
    for reason in environment.ignored() {
        eprintln!("mpio: ignoring {reason}");
    }
    Ok(())
}
