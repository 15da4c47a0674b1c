//! The *lease*: one shared lock on the whole file, under which a rank makes any number of writes.
//!
//! A rank takes it for its first write. Once in each *term* it looks whether it is still writing and
//! whether another rank waits, and otherwise gives it up. For some terms after it has been in the
//! way, the file counts as contended, and each write locks only its own range.

use std::{mem, sync::Weak, time::Duration};

use mpio_base::{Result, until};

use super::{Consistency, shadow::LEASE};
use crate::{driver::Lock, store::Layer};

/// A term grows with the ranks, so that together they ask the server a bounded number of questions.
const TERM_FOR_A_RANK: Duration = Duration::from_millis(1);
const SHORTEST_TERM: Duration = Duration::from_millis(20);
const LONGEST_TERM: Duration = Duration::from_millis(400);

const CONTENDED_TERMS: u32 = 10;

#[derive(Default)]
pub(super) struct Lease {
    stage: Stage,
    /// The writes that are under way.
    users: usize,
    /// Whether one has ended in this term.
    was_used: bool,
    has_timer: bool,
    contended_until: Duration,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Free,
    Held,
    Ending,
}

/// A write under the lease.
pub(super) struct Use<'a, L>(&'a Consistency<L>);

impl<L> Drop for Use<'_, L> {
    fn drop(&mut self) {
        let lease = &mut self.0.state.lock().lease;
        (lease.users, lease.was_used) = (lease.users - 1, true);
        if (lease.users, lease.stage) == (0, Stage::Ending) {
            self.0.progress.wake();
        }
    }
}

impl<L: Layer> Consistency<L> {
    pub(super) fn term(&self) -> Duration {
        (TERM_FOR_A_RANK * self.platform.ranks as u32).clamp(SHORTEST_TERM, LONGEST_TERM)
    }

    pub(super) fn is_contended(&self) -> bool {
        self.progress.now() < self.state.lock().lease.contended_until
    }

    pub(super) fn note_contention(&self) {
        let until = self.progress.now() + CONTENDED_TERMS * self.term();
        self.state.lock().lease.contended_until = until;
    }

    pub(super) fn use_lease(&self) -> Option<Use<'_, L>> {
        let lease = &mut self.state.lock().lease;
        (lease.stage == Stage::Held).then(|| {
            lease.users += 1;
            Use(self)
        })
    }

    /// The caller has the turn for a shared lock.
    pub(super) async fn try_lease(&self) -> Result<Option<Use<'_, L>>> {
        if !self.try_lock(LEASE, Lock::Shared).await? {
            return Ok(None);
        }
        self.state.lock().lease.stage = Stage::Held;
        if !self.start_term() {
            self.end_lease().await?;
        }
        Ok(self.use_lease())
    }

    /// Says whether the term will end.
    fn start_term(&self) -> bool {
        let lease = &mut self.state.lock().lease;
        if lease.stage == Stage::Held && !lease.has_timer {
            lease.has_timer = self.progress.spawn_after(self.term(), Self::end_term(&self.this));
        }
        lease.has_timer
    }

    fn end_term(this: &Weak<Self>) -> impl Future<Output = ()> + Send + use<L> {
        let this = Weak::clone(this);
        async move {
            let Some(this) = this.upgrade() else { return };
            if this.state.lock().lease.stage == Stage::Held {
                if this.someone_waits().await != Ok(false) {
                    this.note_contention();
                    // The driver keeps a failure of the flush for the next sync or the close.
                    let _ = this.give_up_lease().await;
                } else if this.is_idle() {
                    let _ = this.give_up_lease().await;
                }
            }
            this.state.lock().lease.has_timer = false;
            this.start_term();
            let progress = this.progress.clone();
            drop(this);
            progress.wake();
        }
    }

    fn is_idle(&self) -> bool {
        let lease = &mut self.state.lock().lease;
        !mem::take(&mut lease.was_used) && lease.users == 0
    }

    pub(super) async fn yield_lease(&self) -> Result<()> {
        self.note_contention();
        self.give_up_lease().await
    }

    pub(super) async fn give_up_lease(&self) -> Result<()> {
        if self.state.lock().lease.stage == Stage::Free {
            return Ok(());
        }
        let _claim = self.claim(LEASE, Lock::Shared).await;
        self.end_lease().await
    }

    /// Returns when the rank has no lease. The caller has a turn, so no task takes a new one.
    pub(super) async fn end_lease(&self) -> Result<()> {
        let has = |wanted: fn(&Lease) -> bool| wanted(&self.state.lock().lease).then_some(());
        let is_mine = {
            let stage = &mut self.state.lock().lease.stage;
            *stage == Stage::Held && mem::replace(stage, Stage::Ending) == Stage::Held
        };
        if !is_mine {
            until(|| has(|lease| lease.stage == Stage::Free)).await;
            return Ok(());
        }
        until(|| has(|lease| lease.users == 0)).await;
        let unlocked = self.unlock(LEASE).await;
        self.state.lock().lease.stage = Stage::Free;
        self.progress.wake();
        unlocked
    }
}
