//! `mpio stripe`: looking into striped files, and converting them.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use mpio_drivers::{
    hints::{START_IODEVICE, STRIPE_TARGETS, STRIPING_FACTOR},
    stripe::{self, Report},
};
use mpio_engine::hints::{Hints, Ignored, Key};

#[derive(Subcommand)]
pub enum Command {
    /// Print a striped file's size, layout and objects
    Info { striped: PathBuf },
    /// Check that the record and all the objects are present, its own and whole
    Check { striped: PathBuf },
    /// Give the objects on targets to a striped file that was moved to another file system or restored
    Adopt { striped: PathBuf },
    /// Copy a striped file to a plain file
    Export {
        striped: PathBuf,
        plain: PathBuf,
        /// Replace PLAIN if it exists
        #[arg(short, long)]
        force: bool,
    },
    /// Copy a plain file to a new striped file
    Import {
        plain: PathBuf,
        striped: PathBuf,
        #[command(flatten)]
        layout: Layout,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Layout (else from the hint of that meaning in MPIO_HINTS)")]
pub struct Layout {
    /// The size of a stripe, such as 64k [hint: striping_unit] [default: 1MiB]
    #[arg(long, alias = "striping-unit", value_name = "SIZE")]
    unit: Option<String>,
    /// The number of objects [hint: striping_factor] [default: one for each target, or 4]
    #[arg(long, alias = "striping-factor", value_name = "N")]
    factor: Option<String>,
    /// Folders for the objects [hint: mpio_stripe_targets] [default: inside STRIPED]
    #[arg(long, value_name = "DIR,...")]
    targets: Option<String>,
    /// The target of the first stripe [hint: start_iodevice] [default: 0]
    #[arg(long, alias = "start-iodevice", value_name = "N")]
    start: Option<String>,
}

impl Layout {
    fn into_hints(self) -> Result<Hints> {
        let mut hints = Hints::from_environment();
        for reason in hints.ignored().iter().filter(|it| !matches!(it, Ignored::Unknown(_))) {
            writeln!(io::stderr(), "mpio: ignoring {reason}")?;
        }
        for (key, flag) in [
            (Key::StripingUnit, self.unit),
            (STRIPING_FACTOR.key(), self.factor),
            (STRIPE_TARGETS.key(), self.targets),
            (START_IODEVICE.key(), self.start),
        ] {
            flag.map(|text| hints.set(key.name(), &text)).transpose()?;
        }
        Ok(hints)
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Info { striped } => {
            let report = stripe::inspect(&striped)?;
            print_layout(&report)?;
            verdict(&striped, &report)
        }
        Command::Check { striped } => {
            verdict(&striped, &stripe::inspect(&striped)?)?;
            Ok(writeln!(io::stdout(), "{striped:?} is sound")?)
        }
        Command::Adopt { striped } => Ok(stripe::adopt(&striped)?),
        Command::Export { striped, plain, force } => {
            match stripe::export(&striped, &plain, force) {
                Err(error)
                    if error.kind() == io::ErrorKind::AlreadyExists
                        && plain.is_file()
                        && !force =>
                {
                    bail!("{plain:?} exists; --force replaces it")
                }
                outcome => Ok(outcome?),
            }
        }
        Command::Import { plain, striped, layout } => {
            Ok(stripe::import(&plain, &striped, &layout.into_hints()?)?)
        }
    }
}

fn print_layout(report: &Report) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "format version   {}", report.version)?;
    writeln!(
        out,
        "size             {}",
        report.size.map_or("unknown".into(), |it| it.to_string())
    )?;
    writeln!(out, "striping_unit    {}", report.unit)?;
    writeln!(out, "striping_factor  {}", report.objects.len())?;
    writeln!(out, "start_iodevice   {}", report.first_target)?;
    for (index, object) in report.objects.iter().enumerate() {
        let state = object.state.as_ref().map_or("faulty".into(), |len| format!("{len} bytes"));
        writeln!(out, "object {index:<9} {:?}, {state}", object.path)?;
    }
    Ok(())
}

fn verdict(striped: &Path, report: &Report) -> Result<()> {
    let faults = report.objects.iter().filter_map(|object| object.state.as_ref().err());
    let faults: String = faults.map(|fault| format!("\n  {fault}")).collect();
    if !faults.is_empty() {
        bail!("{striped:?} is not sound:{faults}");
    }
    Ok(())
}
