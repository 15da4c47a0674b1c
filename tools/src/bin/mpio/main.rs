//! The command `mpio`, which is also `mpicc`, `mpiexec` and their like when called by those names.

mod compile;
mod doctor;
mod gfortran;
mod hints;
mod install;
mod modulefile;
mod stripe;

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{self, ExitCode},
};

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, ValueHint, value_parser};
use clap_complete::Shell;
use compile::Language;
use mpio_core::launch::MAX_RANKS;
use mpio_tools::{
    bundle::Bundle,
    launch::{self, Failure},
};
use mpio_version::VERSION;

/// The usual names of MPI's commands, and the subcommands that they stand for.
const ALIASES: [(&str, &str); 8] = [
    ("mpicc", "cc"),
    ("mpicxx", "c++"),
    ("mpic++", "c++"),
    ("mpifort", "fc"),
    ("mpif90", "fc"),
    ("mpif77", "fc"),
    ("mpiexec", "run"),
    ("mpirun", "run"),
];

/// MPI-IO, on one machine by itself or on a cluster over the site's MPI
#[derive(Parser)]
#[command(name = "mpio", bin_name = "mpio", version = VERSION)]
#[command(after_help = "Examples:
  mpio cc app.c -o app             Build a program
  mpio run -n 4 ./app              Run it, or any program built for MPICH, on this machine
  mpiexec -n 512 mpio over ./app   Run a program on its own MPI, with mpio's I/O

`mpio hints` and the manual page mpio-hints(7) list the hints. mpio-bench(1) finds what is slow.")]
enum Cli {
    /// Start a program as several ranks on this machine
    #[command(
        version = VERSION,
        display_name = "mpio",
        after_help = "Examples:
  mpio run -n 4 ./app input.dat
  mpio run -n 2 python write_hdf5.py
  MPIO_HINTS='cb_buffer_size=4m' MPIO_EXPLAIN=1 mpio run -n 8 ./app

Rank 0 gets standard input. The exit status is that of the first rank to fail."
    )]
    Run {
        /// The number of ranks; also spelled -np
        #[arg(short = 'n', long, alias = "np", value_name = "N", default_value_t = 1)]
        #[arg(allow_negative_numbers = true, value_parser = value_parser!(i64).range(1..=MAX_RANKS as i64))]
        ranks: i64,
        #[command(flatten)]
        program: Program,
    },
    /// Run a program on its own MPI, with mpio's I/O
    #[command(after_help = "Examples:
  mpiexec -n 512 mpio over ./app
  srun mpio over python write_hdf5.py")]
    Over(Program),
    /// Run the C compiler with mpio's headers and library
    #[command(after_help = "Examples:
  mpio cc -O2 app.c -o app
  MPIO_CC=clang mpio cc -c app.c   Use another compiler than cc
  mpio cc -show                    Print the command instead of running it")]
    Cc(CompilerArgs),
    /// Run the C++ compiler with mpio's headers and library
    #[command(
        name = "c++",
        after_help = "Examples:
  mpio c++ -O2 app.cpp -o app
  MPIO_CXX=clang++ mpio c++ -c app.cpp   Use another compiler than c++
  mpio c++ -show                         Print the command instead of running it"
    )]
    Cxx(CompilerArgs),
    /// Run the Fortran compiler with mpio's modules and libraries
    #[command(after_help = "Examples:
  mpio fc -O2 app.f90 -o app
  MPIO_FC=gfortran-14 mpio fc -c app.f90   Use another compiler than gfortran
  mpio fc -show                            Print the command instead of running it")]
    Fc(CompilerArgs),
    /// Say what mpio finds and chooses for a folder or a file, and try a short write there
    #[command(after_help = "Examples:
  mpio doctor
  mpiexec -n 4 mpio doctor /scratch/run   Check what the nodes share, over the site's MPI

Begin a bug report with its output. It does not open a file that PATH names.")]
    Doctor {
        #[arg(default_value = ".", value_hint = ValueHint::AnyPath)]
        path: PathBuf,
    },
    /// List the hints, with their values, defaults and meanings
    #[command(after_help = "Examples:
  mpio hints
  ROMIO_HINTS=my-hints mpio hints   Also show what a hints file sets, and its mistakes")]
    Hints,
    /// Examine and convert striped files
    #[command(subcommand)]
    #[command(after_help = "Examples:
  mpio stripe info out.dat
  mpio stripe export out.dat plain.dat
  mpio stripe import plain.dat in.dat --unit 4m --targets /disk0,/disk1")]
    Stripe(stripe::Command),
    /// Install mpio as a machine's MPI, or only as the I/O of a cluster's MPI
    #[command(after_help = "Examples:
  mpio install --prefix ~/opt/mpio                With mpicc, mpiexec, headers and libmpi
  mpio install --prefix /sw/mpio --overlay        With nothing that hides the site's MPI")]
    Install {
        /// The folder to put bin, lib and share in
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        prefix: PathBuf,
        /// Install only the commands, the overlay, manual pages, completions and modulefiles
        #[arg(long)]
        overlay: bool,
    },
    /// Print the completion script for a shell
    #[command(after_help = "Examples:
  source <(mpio completions bash)
  mpio completions fish > ~/.config/fish/completions/mpio.fish")]
    Completions { shell: Shell },
}

#[derive(Args)]
struct Program {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

#[derive(Args)]
struct CompilerArgs {
    /// The compiler's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    args: Vec<OsString>,
}

fn main() -> ExitCode {
    let Err(error) = execute(Cli::parse_from(arguments())) else {
        return ExitCode::SUCCESS;
    };
    // A reader such as `head` has seen enough.
    if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "mpio: {error:#}");
    error.downcast_ref().map_or(1, Failure::status).into()
}

/// The command line, with MPI's traditional spellings put into clap's.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    let name = words.first().and_then(|first| Path::new(first).file_name()).unwrap_or_default();
    if let Some((_, subcommand)) = ALIASES.iter().find(|(alias, _)| name == *alias) {
        words.insert(1, subcommand.into());
    }
    if let [_, subcommand, option, ..] = &mut words[..]
        && (*subcommand == "run" && *option == "-np")
    {
        *option = "-n".into();
    }
    words
}

fn execute(cli: Cli) -> Result<()> {
    match cli {
        Cli::Run { ranks, program: Program { words } } => {
            launch::run(ranks as usize, &words[0], &words[1..])
        }
        Cli::Over(Program { words }) => become_program(Bundle::over_host(&words[0], &words[1..])?),
        Cli::Cc(CompilerArgs { args }) => compile::run(Language::C, args),
        Cli::Cxx(CompilerArgs { args }) => compile::run(Language::Cxx, args),
        Cli::Fc(CompilerArgs { args }) => compile::run(Language::Fortran, args),
        Cli::Doctor { path } => doctor::run(&path),
        Cli::Hints => hints::print(),
        Cli::Stripe(command) => stripe::run(command),
        Cli::Install { prefix, overlay } => install::run(&prefix, overlay),
        Cli::Completions { shell } => Ok(io::stdout().write_all(&completions(shell))?),
    }
}

/// Replaces this process, and so returns only an error.
fn become_program(mut command: process::Command) -> Result<()> {
    let error = command.exec();
    Err(Failure::cannot_start(command.get_program(), &error).into())
}

fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mpio", &mut script);
    script
}
