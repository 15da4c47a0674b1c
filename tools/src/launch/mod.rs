//! Starts the ranks of a job on the core, and sees them to their end.

mod failure;
mod group;
mod input;
mod output;
mod signals;
mod supervise;

use std::{
    ffi::{OsStr, OsString},
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
pub use failure::Failure;
use mpio_core::launch::Job;
pub use signals::ending_signals;

use self::{group::Group, output::Output, signals::Signals, supervise::Supervisor};
use crate::bundle::Bundle;

/// A job to start.
///
/// From the first job on, signals such as SIGINT no longer end this process: a job that they
/// interrupt returns a [`Failure`], and between jobs they are the caller's to handle.
pub struct Launch {
    pub ranks: usize,
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Added to this process's environment.
    pub env: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn new<A: AsRef<OsStr>>(
        ranks: usize,
        program: impl Into<OsString>,
        args: impl IntoIterator<Item = A>,
    ) -> Self {
        let args = args.into_iter().map(|arg| arg.as_ref().into()).collect();
        Self { ranks, program: program.into(), args, env: Vec::new() }
    }

    /// Runs the job on this process's standard streams. If the job fails, the error is a
    /// [`Failure`].
    pub fn run(&self) -> Result<()> {
        self.complete(input::forward()?, Output::new(tokio::io::stdout()))
    }

    /// Runs the job without input, and returns its standard output.
    pub fn capture(&self) -> Result<Vec<u8>> {
        let stdout = Output::new(Vec::new());
        self.complete(Stdio::null(), stdout.clone())?;
        Ok(stdout.take())
    }

    fn complete(&self, stdin: Stdio, stdout: Output<impl output::Sink>) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async { self.start(stdin, stdout)?.finish().await });
        // A write to a reader that has stalled never returns.
        runtime.shutdown_background();
        result
    }

    fn start(&self, stdin: Stdio, stdout: Output<impl output::Sink>) -> Result<Supervisor> {
        let bundle = Bundle::for_loader()?;
        let group = Group::create().context("start the job's guardian")?;
        let job = Job::create(self.ranks).context("create the job")?;
        let mut supervisor = Supervisor::new(job, group, Signals::listen()?);
        let stderr = Output::new(tokio::io::stderr());
        let mut stdin = Some(stdin);
        for _ in 0..self.ranks {
            let mut command = Command::new(&self.program);
            command.args(&self.args).envs(self.env.iter().cloned());
            command.stdin(stdin.take().unwrap_or_else(Stdio::null));
            bundle.preload_core(&mut command);
            let started = supervisor.spawn(command, &stdout, &stderr);
            started.map_err(|error| Failure::cannot_start(&self.program, &error))?;
        }
        Ok(supervisor)
    }
}
