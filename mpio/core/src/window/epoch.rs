//! When a window may be accessed, and when an access is complete.

use std::{
    mem,
    sync::atomic::{Ordering, fence},
};

use mpio_base::{Class, Error, Result, ensure};

use super::{
    Window,
    server::{Lock, Order, Update},
    state::Peer,
};
use crate::{Call, Group, Mode, Pattern, Request, Span, runtime::current};

/// Tags that no answer has.
const POSTED: i64 = -2;
const COMPLETED: i64 = -3;

impl Window {
    /// Collective. Completes all accesses; unless `is_last`, more may follow.
    pub fn fence(&self, is_last: bool) -> Result<()> {
        let mut state = self.state.lock();
        state.check_no_lock().and(state.check_not_started()).and(state.check_not_posted())?;
        state.fenced = !is_last;
        drop(state);
        self.complete_at(0..self.comm.size());
        current().block_on(Call::Window, self.comm.collective(Call::Window).barrier())
    }

    /// Lets the ranks of `origins` start.
    pub fn post(&self, origins: &Group) -> Result<()> {
        let origins = self.ranks_of(origins)?;
        let mut state = self.state.lock();
        state.check_not_posted()?;
        state.posted = Some(self.expect(&origins, COMPLETED));
        drop(state);
        self.signal(&origins, POSTED);
        Ok(())
    }

    /// Waits until the ranks of `targets` have posted.
    pub fn start(&self, targets: &Group) -> Result<()> {
        let targets = self.ranks_of(targets)?;
        let mut state = self.state.lock();
        state.check_no_lock().and(state.check_not_started()).and(state.check_no_fenced_access())?;
        let posts = self.expect(&targets, POSTED);
        (state.started, state.fenced) = (Some(targets), false);
        drop(state);
        wait_all(posts);
        Ok(())
    }

    pub fn complete(&self) -> Result<()> {
        let targets = self.state.lock().started.take();
        let targets = targets
            .ok_or_else(|| Error::new(Class::RmaSync, "MPI_Win_start has not been called"))?;
        self.complete_at(targets.iter().copied());
        self.signal(&targets, COMPLETED);
        Ok(())
    }

    /// Ends the epoch of `post` if all its origins have completed. This makes no progress.
    pub fn try_end_exposure(&self) -> Result<bool> {
        let posted = &mut self.state.lock().posted;
        ensure!(posted.is_some(), RmaSync, "MPI_Win_post has not been called");
        Ok(posted.take_if(|completions| completions.iter().all(Request::is_done)).is_some())
    }

    pub fn lock(&self, rank: usize, lock: Lock) -> Result<()> {
        let mut state = self.state.lock();
        state.check_not_started().and(state.check_no_fenced_access())?;
        ensure!(
            !mem::replace(&mut state.peers[rank].locked, true),
            RmaSync,
            "rank {rank} is already locked"
        );
        state.fenced = false;
        drop(state);
        self.ask(rank, &Order::Lock(lock)).wait();
        Ok(())
    }

    pub fn unlock(&self, rank: usize) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(
            state.peers[rank].locked && !state.locked_all,
            RmaSync,
            "MPI_Win_lock has not locked rank {rank}"
        );
        state.peers[rank] = Peer::default();
        drop(state);
        self.ask(rank, &Order::Unlock).wait();
        Ok(())
    }

    pub fn lock_all(&self) -> Result<()> {
        self.state.lock().check_no_lock()?;
        // In one order on all ranks, or two could each hold what a third waits for.
        (0..self.comm.size()).try_for_each(|rank| self.lock(rank, Lock::Shared))?;
        self.state.lock().locked_all = true;
        Ok(())
    }

    pub fn unlock_all(&self) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(mem::take(&mut state.locked_all), RmaSync, "MPI_Win_lock_all has not been called");
        state.peers.fill(Peer::default());
        drop(state);
        wait_all((0..self.comm.size()).map(|rank| self.ask(rank, &Order::Unlock)).collect());
        Ok(())
    }

    /// Completes the accesses to one locked rank or to all, there too unless `is_local`.
    pub fn flush(&self, rank: Option<usize>, is_local: bool) -> Result<()> {
        let ranks = rank.map_or(0..self.comm.size(), |rank| rank..rank + 1);
        let state = self.state.lock();
        let peers = &state.peers[ranks.clone()];
        ensure!(peers.iter().any(|peer| peer.locked), RmaSync, "the window is not locked");
        let answers = peers.iter().filter_map(|peer| peer.last_answer.clone()).collect();
        drop(state);
        if is_local {
            wait_all(answers);
        } else {
            self.complete_at(ranks);
        }
        Ok(())
    }

    /// Orders this thread's loads and stores with others' accesses.
    pub fn sync(&self) {
        fence(Ordering::SeqCst);
        current().poll();
    }

    fn complete_at(&self, ranks: impl Iterator<Item = usize>) {
        let flush = |rank: usize| {
            let Peer { accesses, completed, .. } = self.state.lock().peers[rank];
            let nothing = Order::Access(Vec::new(), Update::Keep);
            (accesses > completed).then(|| (rank, accesses, self.ask(rank, &nothing)))
        };
        for (rank, accesses, answer) in ranks.filter_map(flush).collect::<Vec<_>>() {
            answer.wait();
            let peer = &mut self.state.lock().peers[rank];
            peer.completed = peer.completed.max(accesses).min(peer.accesses);
        }
        fence(Ordering::SeqCst);
    }

    fn ask(&self, rank: usize, order: &Order) -> Request {
        self.order(rank, order, &Span::EMPTY, Some(Span::EMPTY))
    }

    fn ranks_of(&self, group: &Group) -> Result<Vec<usize>> {
        let ranks = group.members().iter().map(|&member| self.comm.group().rank_of(member));
        let ranks: Option<_> = ranks.collect();
        ranks.ok_or_else(|| Error::new(Class::Group, "the group has ranks outside the window"))
    }

    fn expect(&self, ranks: &[usize], tag: i64) -> Vec<Request> {
        ranks
            .iter()
            .map(|&rank| self.comm.start_receive(Pattern::new(rank, tag), Span::EMPTY))
            .collect()
    }

    fn signal(&self, ranks: &[usize], tag: i64) {
        wait_all(
            ranks
                .iter()
                .map(|&rank| self.comm.start_send(rank, tag, &Span::EMPTY, Mode::Standard))
                .collect(),
        );
    }
}

fn wait_all(requests: Vec<Request>) {
    for request in requests {
        request.wait();
    }
}
