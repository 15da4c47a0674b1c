//! The command `mpio-bench`: experiments with MPI-IO patterns and hints.

mod advise;
mod experiment;
mod output;
mod report;
mod simulate;
mod site;
mod sweep;
mod tune;
mod verdict;

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches, Parser, ValueHint};
use clap_complete::Shell;
use mpio_tools::{
    launch::{self, Failure},
    manual,
};
use mpio_workload::{
    hints, library, machine, pattern, profile, rank, recording, replay, results, words,
};

/// Measure MPI-IO, see why it is as fast as it is, and find better hints
///
/// Without a command, it times a short verified collective write and read.
#[derive(Parser)]
#[command(name = "mpio-bench", bin_name = "mpio-bench", version = mpio_version::VERSION)]
#[command(override_usage = "mpio-bench [COMMAND] [OPTIONS]")]
#[command(after_help = "Examples:
  mpio-bench
  MPIO_RECORD=rec mpio run -n 4 ./app && mpio-bench advise rec --measure
  mpio-bench run --pattern halo -n 4 --size 256MiB
  mpio-bench sweep --hint cb_buffer_size=256KiB,1MiB,4MiB --output r.json
  mpio-bench report r.json --output r.html
  mpio-bench tune --pattern mesh --budget 10s --output hints
  mpio-bench simulate --pattern block3d -n 16384 --ranks-per-node 64")]
enum Cli {
    /// Say what is slow in a recorded program, and measure the cures
    #[command(after_help = "Examples:
  mpio-bench advise rec
  mpio-bench advise rec --measure --dir /scratch/me --output hints
  mpio-bench advise rec --format json

To record a program, run it on mpio with MPIO_RECORD=rec in its environment.
--measure replays its calls in a scratch folder, without the program.")]
    Advise(advise::Options),
    /// Time one pattern, and verify its data
    #[command(after_help = "Examples:
  mpio-bench run --pattern halo -n 4 --size 256MiB --explain
  mpio-bench run --hint cb_buffer_size=4m --driver uring --sync --cold
  mpio-bench run --pattern ior --block 4m --transfer 1m --segments 8 --format json
  mpio-bench run --pattern cyclic --size 16m --library mpio,romio,ompio
  mpio-bench run --replay rec --library mpio,romio,ompio
  mpiexec -n 512 mpio over mpio-bench run --size 64GiB --dir /scratch/me

Each time is the slowest rank's, from before the open until after the close.")]
    Run(sweep::Options),
    /// Time every combination of hints, drivers, ranks, patterns and libraries
    #[command(after_help = "Examples:
  mpio-bench sweep --hint cb_buffer_size=256KiB,4MiB --hint cb_nodes=1,2 --output r.json
  mpio-bench sweep --pattern block3d,mesh -n 2,4 --driver posix,uring --format csv
  mpio-bench sweep plan.toml --output r.json

--pattern, -n, --hint, --driver and --library take lists, with commas between the values.
With --output, the same command resumes a sweep that was interrupted.")]
    Sweep {
        /// A TOML file whose keys are these options, with the hints under [hints]
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<PathBuf>,
        #[command(flatten)]
        options: sweep::Options,
    },
    /// Search for hints that beat the defaults, and write them to a file
    #[command(after_help = "Examples:
  mpio-bench tune --pattern halo -n 4 --budget 10s --output hints
  mpio-bench tune --replay rec --budget 1min --output hints
  mpio-bench tune --driver stripe --hint striping_factor=2,4,8 --hint striping_unit=1m,4m
  mpio-bench tune -n 4 --budget 5min --output hints -- ./app input.dat
  mpio-bench tune --budget 1h --output hints -- mpiexec -n 512 mpio over ./app
  ROMIO_HINTS=hints mpio run -n 4 ./app input.dat

It searches the hints that are given with lists of values, or else all that can matter for
the calls that it has seen.
Other hints, from the environment too, are where it starts, or hold in every run if it does
not search them. A program runs many times, and a run that is far too slow is ended.")]
    Tune(tune::Options),
    /// Compare file domains and numbers of aggregators on a modelled cluster
    #[command(after_help = "Examples:
  mpio-bench simulate --pattern block3d -n 16384 --ranks-per-node 64
  mpio-bench simulate -n 1024 --targets 8 --stripe-size 4m --aggregators 4,8,16,32
  mpio-bench simulate --replay rec --ranks-per-node 2
  mpio-bench simulate --domains cyclic --hint cb_buffer_size=256k,1m --format csv

mpio's own collective code runs for every rank, so the counts are real. The times are modelled.")]
    Simulate(simulate::Options),
    /// Turn saved results or a recording into a page with plots
    #[command(after_help = "Examples:
  mpio-bench report r.json --output r.html
  mpio-bench report rec --output r.html
  mpio-bench report r.json --plot phases --output phases.svg")]
    Report(report::Options),
    /// Print the completion script for a shell
    #[command(after_help = "Examples:
  source <(mpio-bench completions bash)
  mpio-bench completions fish > ~/.config/fish/completions/mpio-bench.fish")]
    Completions { shell: Shell },
}

/// The commands that this one starts of itself. Being apart, they stay out of help and completions.
#[derive(Parser)]
enum Inner {
    /// Is to mpio what `mpiexec` is to the others.
    Launch {
        ranks: usize,
        program: OsString,
        args: Vec<OsString>,
    },
    /// Is asked for by `mpio install`.
    InstallManual {
        prefix: PathBuf,
    },
    Rank {
        request: String,
        prefixes: Vec<PathBuf>,
    },
}

fn main() -> ExitCode {
    let Err(error) = execute(env::args_os().collect()) else {
        return ExitCode::SUCCESS;
    };
    // A reader such as `head` has seen enough.
    if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if let Some(interrupted @ site::Interrupted(signal)) = error.downcast_ref() {
        let _ = writeln!(io::stderr(), "mpio-bench: {interrupted}");
        return (128 + signal).into();
    }
    let _ = writeln!(io::stderr(), "mpio-bench: {error:#}");
    error.downcast_ref().map_or(1, Failure::status).into()
}

fn execute(words: Vec<OsString>) -> Result<()> {
    match Inner::try_parse_from(&words) {
        Ok(Inner::Launch { ranks, program, args }) => {
            return launch::run(ranks, &program, &args);
        }
        Ok(Inner::Rank { request, prefixes }) => return rank::run_once(&request, &prefixes),
        Ok(Inner::InstallManual { prefix }) => return manual::install(Cli::command(), &prefix),
        Err(_) => {}
    }
    match parse(words)? {
        Cli::Advise(options) => advise::run(&options),
        Cli::Run(options) => sweep::run(&options),
        Cli::Sweep { options, file } => sweep::sweep(&options, file.as_deref()),
        Cli::Tune(options) => tune::run(&options),
        Cli::Simulate(options) => simulate::run(&options),
        Cli::Report(options) => report::run(&options),
        Cli::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mpio-bench", &mut script);
            output::print(script)
        }
    }
}

/// Reads the command line, in which `run` may be left out, and a sweep file adds options.
fn parse(mut words: Vec<OsString>) -> Result<Cli> {
    let is_run_option = |word: &OsString| {
        let is_own = ["-h", "--help", "-V", "--version"].iter().any(|own| word == own);
        word.as_encoded_bytes().starts_with(b"-") && !is_own
    };
    if words.get(1).is_none_or(is_run_option) {
        words.insert(words.len().min(1), "run".into());
    }
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(&words).unwrap_or_else(|error| error.exit());
    let cli = Cli::from_arg_matches(&matches)?;
    let (Cli::Sweep { file: Some(file), .. }, Some(sweep), Some((_, typed))) =
        (&cli, command.find_subcommand("sweep"), matches.subcommand())
    else {
        return Ok(cli);
    };
    words.splice(2..2, sweep::file::options(file, sweep, typed)?.into_iter().map(Into::into));
    Cli::try_parse_from(words).map_err(|error| {
        let reason = error.to_string();
        anyhow!(
            "{file:?}: {}",
            reason.lines().next().unwrap_or_default().trim_start_matches("error: ")
        )
    })
}
