//! Starts the ranks of a job on the core, and sees them to their end.

mod failure;
mod group;
mod input;
mod other_mpi;
mod output;
mod signals;
mod supervise;

use std::{
    ffi::{OsStr, OsString},
    process::Stdio,
};

use anyhow::{Context, Result};
pub use failure::Failure;
use mpio_core::launch::Job;
pub use signals::ending_signals;

use self::{
    group::Group, other_mpi::PmiSocket, output::Output, signals::Signals, supervise::Supervisor,
};
use crate::bundle::Bundle;

/// Runs a job on this process's standard streams. If the job fails or a signal such as SIGINT
/// ends it, the error is a [`Failure`].
pub fn run(ranks: usize, program: &OsStr, args: &[OsString]) -> Result<()> {
    let stdin = input::forward()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async { start(ranks, program, args, stdin)?.finish().await });
    // A write to a reader that has stalled never returns.
    runtime.shutdown_background();
    result
}

fn start(ranks: usize, program: &OsStr, args: &[OsString], stdin: Stdio) -> Result<Supervisor> {
    let bundle = Bundle::for_loader()?;
    let group = Group::create().context("start the job's guardian")?;
    let job = Job::create(ranks).context("create the job")?;
    // A single rank is a whole job on any MPI.
    let pmi = (ranks > 1).then(PmiSocket::new).transpose()?;
    let mut supervisor = Supervisor::new(job, group, Signals::listen()?, pmi);
    let (stdout, stderr) = (Output::new(tokio::io::stdout()), Output::new(tokio::io::stderr()));
    let mut stdin = Some(stdin);
    for _ in 0..ranks {
        let mut command = bundle.on_core(program, args);
        command.stdin(stdin.take().unwrap_or_else(Stdio::null));
        let started = supervisor.spawn(command, &stdout, &stderr);
        started.map_err(|error| Failure::cannot_start(program, &error))?;
    }
    Ok(supervisor)
}
