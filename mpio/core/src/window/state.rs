//! Which epochs are open on a window, and which accesses are unfinished.

use mpio_base::{Result, ensure};

use crate::Request;

#[derive(Default)]
pub struct State {
    /// The last fence may have begun an epoch. It has if an access follows.
    pub fenced: bool,
    /// The targets of `start`, and the completions that `post` waits for.
    pub started: Option<Vec<usize>>,
    pub posted: Option<Vec<Request>>,
    pub locked_all: bool,
    pub peers: Vec<Peer>,
}

#[derive(Clone, Default)]
pub struct Peer {
    pub locked: bool,
    /// How many accesses have gone there, and how many are known to be complete.
    pub accesses: u64,
    pub completed: u64,
    /// Answers come in order, so the last stands for all.
    pub last_answer: Option<Request>,
}

impl State {
    pub fn new(ranks: usize) -> Self {
        Self { peers: vec![Peer::default(); ranks], ..Self::default() }
    }

    pub fn check_access(&self, rank: usize) -> Result<()> {
        let is_active = match &self.started {
            Some(targets) => targets.contains(&rank),
            None => self.fenced,
        };
        ensure!(is_active || self.peers[rank].locked, RmaSync, "no epoch is open to rank {rank}");
        Ok(())
    }

    pub fn note(&mut self, rank: usize, answer: Request) {
        self.peers[rank].accesses += 1;
        if !answer.is_done() {
            self.peers[rank].last_answer = Some(answer);
        }
    }

    pub fn check_no_lock(&self) -> Result<()> {
        ensure!(!self.peers.iter().any(|peer| peer.locked), RmaSync, "the window is still locked");
        Ok(())
    }

    pub fn check_no_fenced_access(&self) -> Result<()> {
        let is_open = self.fenced && self.peers.iter().any(|peer| peer.accesses > peer.completed);
        ensure!(!is_open, RmaSync, "no MPI_Win_fence has ended the accesses since the last");
        Ok(())
    }

    pub fn check_not_started(&self) -> Result<()> {
        ensure!(self.started.is_none(), RmaSync, "MPI_Win_complete has not been called");
        Ok(())
    }

    pub fn check_not_posted(&self) -> Result<()> {
        ensure!(self.posted.is_none(), RmaSync, "MPI_Win_wait has not been called");
        Ok(())
    }
}
