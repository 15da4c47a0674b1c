//! How the tasks of one rank take turns with their descriptor, whose locks do not exclude them.

use std::{collections::VecDeque, ops::Range, time::Duration};

use mpio_base::until;

use super::{Consistency, lease::Lease};
use crate::driver::Lock;

#[derive(Default)]
pub(super) struct State {
    /// In the order of their arrival, which is that of their turns.
    pub claims: VecDeque<Entry>,
    tickets: u64,
    pub lease: Lease,
    /// The ticket and the range of the claim of a fence.
    fence: Option<(u64, Range<u64>)>,
    /// Set when the file system has said that it has no locks.
    pub has_no_locks: bool,
    /// When the rank last gave up a lock, and when it last looked for ranks that wait.
    pub unlocked_at: Option<Duration>,
    pub looked_at: Duration,
}

pub(super) struct Entry {
    ticket: u64,
    pub range: Range<u64>,
    kind: Lock,
    /// Set while it is that of an atomic access, to whether that has got its lock.
    pub atomic: Option<bool>,
}

/// A task's turn to lock a range. A turn for a shared lock is the only one at that time.
pub(super) struct Claim<'a, L> {
    file: &'a Consistency<L>,
    ticket: u64,
    pub range: Range<u64>,
}

impl<L> Consistency<L> {
    pub(super) async fn claim(&self, range: Range<u64>, kind: Lock) -> Claim<'_, L> {
        let ticket = {
            let state = &mut *self.state.lock();
            state.tickets += 1;
            let (ticket, range) = (state.tickets, range.clone());
            state.claims.push_back(Entry { ticket, range, kind, atomic: None });
            ticket
        };
        let claim = Claim { file: self, ticket, range };
        let is_in_the_way = |other: &Entry| {
            [kind, other.kind].contains(&Lock::Shared)
                || other.range.start < claim.range.end && claim.range.start < other.range.end
        };
        let is_turn = || {
            let claims = &self.state.lock().claims;
            !claims.iter().take_while(|other| other.ticket != ticket).any(is_in_the_way)
        };
        until(|| is_turn().then_some(())).await;
        claim
    }

    /// Takes back the claim of an atomic access, and says whether that has got its lock.
    pub(super) fn resume_claim(&self, range: Range<u64>) -> (Claim<'_, L>, bool) {
        let claims = &mut self.state.lock().claims;
        let entry = claims.iter_mut().find(|it| it.atomic.is_some() && it.range == range);
        let Entry { ticket, atomic, .. } = entry.expect("an unlock follows its lock");
        (Claim { file: self, ticket: *ticket, range }, atomic.take() == Some(true))
    }

    pub(super) fn resume_fence(&self) -> Option<Claim<'_, L>> {
        let (ticket, range) = self.state.lock().fence.take()?;
        Some(Claim { file: self, ticket, range })
    }
}

impl<L> Claim<'_, L> {
    /// Leaves it in place for the requests of an atomic access.
    pub fn keep(self, is_locked: bool) {
        let mut state = self.file.state.lock();
        let mine = state.claims.iter_mut().filter(|entry| entry.ticket == self.ticket);
        mine.for_each(|entry| entry.atomic = Some(is_locked));
        std::mem::forget(self);
    }

    /// Leaves it in place until the fence is given up. The rank's other accesses wait meanwhile.
    pub fn keep_as_fence(self) {
        self.file.state.lock().fence = Some((self.ticket, self.range.clone()));
        std::mem::forget(self);
    }
}

impl<L> Drop for Claim<'_, L> {
    fn drop(&mut self) {
        let mut state = self.file.state.lock();
        state.claims.retain(|entry| entry.ticket != self.ticket);
        if !state.claims.is_empty() {
            drop(state);
            self.file.progress.wake();
        }
    }
}
