//! Getting a lock from the file system.
//!
//! A rank only ever tries, and pauses between its tries. So it cannot be part of a cycle of waits at
//! the server, it holds no thread, and it notices when the lock in its way is another program's.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    mem,
    ops::Range,
    sync::atomic::Ordering::SeqCst,
    time::Duration,
};

use mpio_base::{Class, Result, stderr};

use super::{
    Consistency,
    lease::Use,
    shadow::{self, LEASE, WAITING},
};
use crate::{
    driver::{Cache, Holder, Lock, LockScope},
    plan::{Platform, Sharing},
    store::{Layer, Request},
};

const SHORTEST_PAUSE: Duration = Duration::from_micros(50);

/// After this time, a rank says that it waits for another program.
const LONG_WAIT: Duration = Duration::from_secs(10);

/// What a lock is for, which decides when a rank stops trying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It may take the lease instead, if `may_lease` is set.
    Write {
        may_lease: bool,
    },
    /// It waits for as long as so many blocks would take one by one.
    Sieve(u64),
    Fence,
    Atomic,
}

pub(super) enum Grant<'a, L> {
    Range,
    Lease {
        _use: Use<'a, L>,
    },
    /// Another program has locked the whole file, or a sieve or a fence is out of patience.
    Refused,
    /// The file system has no locks.
    Needless,
}

impl<L: Layer> Consistency<L> {
    /// The caller has the turn for this lock, and holds no lease.
    pub(super) async fn acquire(
        &self,
        (range, kind): (&Range<u64>, Lock),
        purpose: Purpose,
    ) -> Result<Grant<'_, L>> {
        if self.platform.profile.locks == LockScope::Absent || self.state.lock().has_no_locks {
            return Ok(Grant::Needless);
        }
        match self.keep_trying((range, kind), purpose).await {
            Err(error) if error.class == Class::UnsupportedOperation && !self.has_seen_locks() => {
                self.state.lock().has_no_locks = true;
                Ok(Grant::Needless)
            }
            outcome => outcome,
        }
    }

    /// If locks have worked, other ranks rely on them.
    fn has_seen_locks(&self) -> bool {
        let Platform { profile, sharing, .. } = self.platform;
        (profile.locks, sharing) == (LockScope::Global, Sharing::File)
            || self.state.lock().unlocked_at.is_some()
    }

    async fn keep_trying(
        &self,
        (range, kind): (&Range<u64>, Lock),
        purpose: Purpose,
    ) -> Result<Grant<'_, L>> {
        self.give_way().await?;
        let (start, term, mut has_warned) = (self.progress.now(), self.term(), false);
        let mut was_free = false;
        loop {
            let waited = self.progress.now() - start;
            // A writer that has had to wait takes the lease too, so that it gets a whole term.
            if purpose == (Purpose::Write { may_lease: true })
                && (!self.is_contended() || waited > term / 4)
            {
                match self.try_lease().await? {
                    Some(_use) => return Ok(Grant::Lease { _use }),
                    None => self.note_contention(),
                }
            }
            if self.try_lock(range.clone(), kind).await? {
                return Ok(Grant::Range);
            }
            let asked = self.progress.now();
            let holder = self.holder(range.clone(), kind).await?;
            // A cost is in bytes, and storage moves about one of them in a nanosecond.
            let request = Duration::from_nanos(self.platform.profile.request_cost)
                .max(self.progress.now() - asked);
            // No holder means that the lock has just been given up, so one more try follows at once. If
            // there is none twice in a row, the client does not show other nodes' locks.
            if !mem::replace(&mut was_free, holder.is_none()) && was_free {
                continue;
            }
            match (purpose, holder.filter(shadow::is_foreign)) {
                (_, Some(holder)) if !holder.is_own && self.needs_lock(purpose) => {
                    if waited > LONG_WAIT && !has_warned {
                        self.warn_of_foreign_lock();
                    }
                    has_warned = waited > LONG_WAIT;
                }
                (_, Some(_)) => return Ok(Grant::Refused),
                // Writing block by block would wait for another sieve too.
                _ if holder.is_some_and(|it| it.is_exclusive) => {}
                (Purpose::Sieve(blocks), _)
                    if waited.div_duration_f64(request) >= blocks as f64 =>
                {
                    return Ok(Grant::Refused);
                }
                (Purpose::Fence, _) if waited >= 2 * term => return Ok(Grant::Refused),
                _ => {}
            }
            let is_urgent = waited > term || holder.is_some_and(|it| it.start == LEASE.start);
            let pause = self.pause(waited);
            if is_urgent && !self.is_flagging.swap(true, SeqCst) {
                let flagged = self.show_waiting(kind, pause).await;
                self.is_flagging.store(false, SeqCst);
                flagged?;
            } else {
                self.progress.sleep(pause).await;
            }
        }
    }

    async fn show_waiting(&self, kind: Lock, pause: Duration) -> Result<()> {
        let has_flag = self.try_lock(WAITING, kind).await?;
        self.progress.sleep(pause).await;
        if has_flag {
            self.below.submit(Request::Unlock(WAITING)).await?;
        }
        Ok(())
    }

    /// Whether the rank must wait for another process's lock on the whole file.
    fn needs_lock(&self, purpose: Purpose) -> bool {
        match purpose {
            Purpose::Atomic if self.platform.ranks > 1 => true,
            Purpose::Write { .. } => self.cache() == Cache::PerClient,
            _ => false,
        }
    }

    /// Pauses differ a little, so that ranks do not try in step.
    fn pause(&self, waited: Duration) -> Duration {
        let mut random = DefaultHasher::new();
        (self.rank, waited).hash(&mut random);
        let pause = (waited / 4).clamp(SHORTEST_PAUSE, self.term() / 8);
        pause / 2 + pause * (random.finish() % 64) as u32 / 64
    }

    /// A rank that takes lock after lock leaves a gap once in each term, if another waits for one.
    async fn give_way(&self) -> Result<()> {
        let (now, term) = (self.progress.now(), self.term());
        let should_look = {
            let state = &mut *self.state.lock();
            let is_busy = state.unlocked_at.is_some_and(|time| now < time + term / 4);
            let is_due = now >= state.looked_at + term;
            state.looked_at = if is_due { now } else { state.looked_at };
            is_busy && is_due
        };
        if should_look && self.someone_waits().await? {
            self.progress.sleep(term / 4).await;
        }
        Ok(())
    }

    pub(super) async fn someone_waits(&self) -> Result<bool> {
        Ok(self.holder(WAITING, Lock::Exclusive).await?.is_some_and(|it| !shadow::is_foreign(&it)))
    }

    pub(super) async fn try_lock(&self, range: Range<u64>, kind: Lock) -> Result<bool> {
        Ok(self.below.submit(Request::Lock(range, kind)).await? == 1)
    }

    pub(super) async fn holder(&self, range: Range<u64>, kind: Lock) -> Result<Option<Holder>> {
        let mut holder = None;
        self.below.submit(Request::FindHolder(range, kind, &mut holder)).await?;
        Ok(holder)
    }

    /// Gives the lock up even if the writes under it cannot be flushed.
    pub(super) async fn unlock(&self, range: Range<u64>) -> Result<()> {
        let flushed = self.flush().await;
        let unlocked = self.below.submit(Request::Unlock(range)).await;
        self.state.lock().unlocked_at = Some(self.progress.now());
        flushed.and(unlocked.map(drop))
    }

    pub(super) async fn begin_atomic(&self, range: Range<u64>, kind: Lock) -> Result<()> {
        let claim = self.claim(shadow::of(range), kind).await;
        self.end_lease().await?;
        let grant = self.acquire((&claim.range, kind), Purpose::Atomic).await?;
        self.expire();
        claim.keep(matches!(grant, Grant::Range));
        Ok(())
    }

    pub(super) async fn end_atomic(&self, range: Range<u64>) -> Result<()> {
        let (claim, is_locked) = self.resume_claim(shadow::of(range));
        if is_locked { self.unlock(claim.range.clone()).await } else { Ok(()) }
    }

    #[cold]
    fn warn_of_foreign_lock(&self) {
        let Self { rank, name, .. } = self;
        stderr::warn(format_args!(
            "rank {rank} has waited {} s for another process's lock on {name:?}; it goes on waiting",
            LONG_WAIT.as_secs()
        ));
    }
}
