//! Watches the ranks, and ends the job at its first failure or on a signal.

use std::{
    io,
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use anyhow::Result;
use mpio_core::launch::{Job, RankState};
use rustix::process::{Signal, getpid, kill_process};
use tokio::{
    select,
    sync::watch,
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Failure,
    group::Group,
    other_mpi::PmiSocket,
    output::Output,
    signals::{ENDING, Signals},
};

/// After a failure, the other ranks have this long to say what they were about to.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// The time from a request to end until SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// How often to look for failures that no exit announces.
const CHECK: Duration = Duration::from_millis(100);

pub(super) struct Supervisor {
    job: Job,
    group: Group,
    signals: Signals,
    pmi: Option<PmiSocket>,
    ranks: usize,
    exits: JoinSet<io::Result<(usize, ExitStatus)>>,
    streams: JoinSet<io::Result<()>>,
    /// Set once no process of the group is left to write.
    killed: watch::Sender<bool>,
    /// A rank that has ended well, but before `MPI_Init`.
    absent: Option<usize>,
    /// The next step in ending the job.
    due: Option<(Instant, Signal)>,
    interrupted: bool,
    failure: Option<Failure>,
}

impl Supervisor {
    pub fn new(job: Job, group: Group, signals: Signals, pmi: Option<PmiSocket>) -> Self {
        Self {
            job,
            group,
            signals,
            pmi,
            ranks: 0,
            exits: JoinSet::new(),
            streams: JoinSet::new(),
            killed: watch::Sender::new(false),
            absent: None,
            due: None,
            interrupted: false,
            failure: None,
        }
    }

    /// Starts the next rank.
    pub fn spawn(
        &mut self,
        mut command: Command,
        stdout: &Output,
        stderr: &Output,
    ) -> io::Result<()> {
        let rank = self.ranks;
        self.job.prepare(rank, &mut command);
        self.group.admit(&mut command);
        self.pmi.iter().for_each(|pmi| pmi.offer(&mut command));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tokio::process::Command::from(command).spawn()?;
        self.ranks += 1;

        self.group.follow(rank, child.id());
        if let (Some(out), Some(err)) = (child.stdout.take(), child.stderr.take()) {
            self.streams.spawn(stdout.clone().copy(out, self.killed.subscribe()));
            self.streams.spawn(stderr.clone().copy(err, self.killed.subscribe()));
        }
        self.exits.spawn(async move { Ok((rank, child.wait().await?)) });
        Ok(())
    }

    /// Waits for the ranks and their output.
    pub async fn finish(mut self) -> Result<()> {
        while !(self.exits.is_empty() && self.streams.is_empty()) {
            let (time, step) = self.due.unwrap_or((Instant::now(), Signal::KILL));
            select! {
                biased;
                signal = self.signals.next() => self.on_signal(signal),
                Some(exit) = self.exits.join_next() => {
                    let (rank, status) = exit??;
                    self.on_exit(rank, status);
                }
                Some(copied) = self.streams.join_next() => {
                    if let Err(error) = copied? {
                        self.fail(Failure::lost_output(&error));
                    }
                }
                () = sleep_until(time), if self.due.is_some() => self.escalate(step),
                () = sleep(CHECK), if self.due.is_none() => self.check_ranks(),
            }
        }
        self.failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    fn on_signal(&mut self, signal: Signal) {
        self.group.signal(signal);
        if signal == Signal::TSTP {
            let _ = kill_process(getpid(), Signal::STOP);
        } else if ENDING.contains(&signal) {
            self.failure.get_or_insert(Failure::interruption(signal.as_raw()));
            self.interrupted = true;
            self.due.get_or_insert((Instant::now() + GRACE, Signal::KILL));
        }
    }

    fn on_exit(&mut self, rank: usize, status: ExitStatus) {
        self.group.follow(rank, None);
        let state = self.job.state(rank);
        match Failure::of_rank(rank, state, status) {
            // No rank waits for this one any more, and the others may be saving their results.
            Some(failure) if state == RankState::Finalized && status.code().is_some() => {
                self.failure.get_or_insert(failure);
            }
            Some(failure) => self.fail(failure),
            None if state == RankState::NotStarted => self.absent = self.absent.or(Some(rank)),
            None => {}
        }
        if self.exits.is_empty() {
            // What the ranks have left running, such as a filter on their output, may finish.
            self.due.get_or_insert((Instant::now() + GRACE, Signal::KILL));
        }
    }

    /// A rank may have aborted beneath a wrapper that lives on, or wait for one that never comes.
    fn check_ranks(&mut self) {
        if self.pmi.as_ref().is_some_and(PmiSocket::was_greeted) {
            self.fail(Failure::other_mpi());
        }
        for rank in 0..self.ranks {
            match (self.job.state(rank), self.absent) {
                (RankState::Aborted(code), _) => self.fail(Failure::aborted(rank, code)),
                (RankState::Running, Some(absent)) => self.fail(Failure::never_joined(absent)),
                _ => {}
            }
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
        self.due.get_or_insert((Instant::now() + LAST_WORDS, Signal::TERM));
    }

    fn escalate(&mut self, signal: Signal) {
        self.group.signal(signal);
        self.due = if signal == Signal::TERM {
            Some((Instant::now() + GRACE, Signal::KILL))
        } else if !self.killed.send_replace(true) {
            Some((Instant::now() + LAST_WORDS, Signal::KILL))
        } else {
            // A slow reader gets all of the output, unless the user has asked to stop.
            if self.interrupted {
                self.streams.detach_all();
            }
            None
        };
    }
}
