//! The table of hints, as `mpio hints` prints it and as a manual page.

use std::io::{self, Write};

use anyhow::Result;
use clap_mangen::roff::{Roff, bold, roman};
use mpio_engine::hints::{Hint, Hints, Key, Scope};

const SOURCES: &str = "For each hint, the first of these that has it wins: the info of the call; \
    the MPI_T control variable of the same name; the variable MPIO_HINTS, such as \
    cb_nodes=2;romio_ds_write=disable; the variable MPICH_MPIIO_HINTS; the file that ROMIO_HINTS \
    names; /etc/mpio.toml, or the file that MPIO_SITE_FILE names; /etc/romio-hints, unless \
    ROMIO_HINTS is set.";

/// A hint's name, and its default, meaning and values in words.
fn describe(key: Key) -> (&'static str, String, &'static str, String) {
    let Hint { name, kind, default, scope, help } = key.hint();
    let when = match scope {
        Scope::Open => "set at open, alike on all ranks",
        Scope::File => "set at any time, alike on all ranks",
        Scope::Rank => "set at any time, by each rank for itself",
        Scope::Report => "reported only",
    };
    let default = format!(" (default: {})", default.unwrap_or("chosen for each file"));
    (name, default, help, format!("Values: {kind}; {when}."))
}

pub fn page() -> String {
    let mut page = Roff::new();
    page.control("TH", ["MPIO-HINTS", "7"]);
    page.control("SH", ["NAME"]).text([roman("mpio-hints - hints that steer mpio's MPI-IO")]);
    page.control("SH", ["SOURCES"]).text([roman(SOURCES)]).control("SH", ["HINTS"]);
    for (name, default, help, values) in Key::all().iter().map(|&key| describe(key)) {
        page.control("TP", []).text([bold(name), roman(default)]);
        page.text([roman(help)]).text([roman(values)]);
    }
    page.control("SH", ["SEE ALSO"]).text([roman("mpio(1), mpio-doctor(1), mpio-bench-tune(1)")]);
    page.render()
}

pub fn print() -> Result<()> {
    let environment = Hints::from_environment();
    let mut out = io::stdout().lock();
    for &key in Key::all() {
        let (name, default, help, values) = describe(key);
        writeln!(out, "{name}{default}\n    {help}\n    {values}")?;
        if let Some(value) = environment.given(key) {
            writeln!(out, "    The environment sets it to {value}.")?;
        }
    }
    for reason in environment.ignored() {
        eprintln!("mpio: ignoring {reason}");
    }
    Ok(())
}
