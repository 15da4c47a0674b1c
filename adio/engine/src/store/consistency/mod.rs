//! The layer that keeps a write from undoing another, whatever the clients cache. Its rules:
//!
//! 1. A rank that is not writing holds no lock, from at most a second after its last write.
//! 2. No request waits for a lock, a descriptor holds a shared lock only alone, and it never locks a byte twice.
//! 3. Bytes that a call does not own are written back only under an exclusive lock, after a read
//!    that no cache has answered or beyond the end of the file. Every other write holds a shared lock.
//! 4. A write has left its client before its lock is given up.
//! 5. What the rank has cached of a file that it wrote does not outlast a sync or the close.
//!
//! This file has the cache's side. [`locking`] gets and gives up locks, and [`writing`] uses them.

mod claims;
mod lease;
mod locking;
mod shadow;
mod writing;

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
};

use mpio_base::{Progress, Result, until};
use parking_lot::Mutex;
pub(crate) use shadow::Probe;

use super::{Advice, Completion, Layer, Request};
use crate::{
    driver::{Cache, Direction, Piece},
    plan::{Locking, Platform},
};

pub(crate) struct Consistency<L> {
    below: L,
    progress: Arc<Progress>,
    platform: Platform,
    rank: usize,
    /// The file's name as messages show it.
    name: String,
    /// For the task that ends an idle lease.
    this: Weak<Self>,
    counts: Counts,
    state: Mutex<claims::State>,
    /// Whether one of the rank's tasks is showing that it waits. CephFS's metadata server garbles a lock
    /// beyond byte 2^31 that its owner takes a second time.
    is_flagging: AtomicBool,
}

/// Each count but `changed` and `expired` says how far one of those two was when a request began
/// that has since succeeded.
#[derive(Default)]
struct Counts {
    /// Changes of the file that have ended. One that failed counts too, since a part may have arrived.
    changed: AtomicU64,
    flushed: AtomicU64,
    synced: AtomicU64,
    /// By a flush from the layer above.
    announced: AtomicU64,
    /// How often the rank has been told that other clients may have written.
    expired: AtomicU64,
    refreshed: AtomicU64,
}

impl<L: Layer> Layer for Consistency<L> {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        match request {
            Request::Read(_) if !self.is_stale() => self.below.submit(request),
            Request::Size if !self.cache().keeps_reads() => self.below.submit(request),
            Request::Write(_, advice)
                if advice.is_fenced || self.platform.locking == Locking::Never =>
            {
                self.change(request)
            }
            Request::Refresh => {
                self.expire();
                Completion::Done(Ok(0))
            }
            request => Completion::later(self.carry_out(request)),
        }
    }
}

impl<L: Layer> Consistency<L> {
    pub(super) fn new(
        below: L,
        progress: Arc<Progress>,
        (platform, rank): (Platform, usize),
        name: String,
    ) -> Arc<Self> {
        let expired = u64::from(platform.profile.is_stale_at_open).into();
        let (counts, state) = (Counts { expired, ..Counts::default() }, Mutex::default());
        Arc::new_cyclic(|this| Self {
            below,
            progress,
            platform,
            rank,
            name,
            this: Weak::clone(this),
            counts,
            state,
            is_flagging: AtomicBool::new(false),
        })
    }

    #[inline(always)]
    fn cache(&self) -> Cache {
        self.platform.profile.cache
    }

    async fn carry_out(&self, request: Request<'_, '_>) -> Result<u64> {
        let Counts { changed, announced, .. } = &self.counts;
        match request {
            Request::Read(_) | Request::Size => {
                if self.cache() == Cache::PerClient {
                    self.expire();
                }
                // Only a client that caches writes misleads its driver about the size.
                if self.cache() == Cache::WriteBack || !matches!(request, Request::Size) {
                    self.refresh().await?;
                }
                return self.below.submit(request).await;
            }
            Request::Evict => self.evict().await?,
            Request::Reread(_) | Request::FindHolder(..) | Request::Announce(..) => {
                return self.below.submit(request).await;
            }
            Request::Map(window, ..) if window.direction == Direction::Read => {
                return self.below.submit(request).await;
            }
            Request::Map(..) | Request::Resize(_) => return self.change(request).await,
            Request::Allocate(size) => self.allocate(size).await?,
            Request::Write(pieces, advice) => self.write(pieces, advice).await?,
            Request::Modify(patch) => return self.modify(patch).await.map(u64::from),
            Request::Lock(range, kind) => self.begin_atomic(range, kind).await?,
            Request::Unlock(range) => self.end_atomic(range).await?,
            Request::Yield => self.yield_lease().await?,
            Request::Fence(range) => return self.fence(range).await.map(u64::from),
            Request::Unfence => self.unfence().await?,
            Request::Refresh | Request::RefreshAtOpen => unreachable!("a refresh is only noted"),
            Request::Push => self.flush().await?,
            Request::Flush => {
                let count = changed.load(SeqCst);
                self.flush().await?;
                return Ok(u64::from(announced.fetch_max(count, SeqCst) < count));
            }
            Request::Sync => {
                let synced = self.sync().await.and(self.give_up_lease().await);
                self.expire();
                synced.and(self.evict().await)?;
            }
            Request::Close => self.close().await?,
        }
        Ok(0)
    }

    #[inline(always)]
    fn change<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        self.below.submit(request).then(|| _ = self.counts.changed.fetch_add(1, SeqCst))
    }

    /// Writes, under whatever lock the caller holds.
    async fn store(&self, pieces: &[Piece<&[u8]>], advice: Advice) -> Result<()> {
        self.change(Request::Write(pieces, advice)).await?;
        // Programs count on NFS to show a write to other clients at once, as it does under ROMIO.
        if self.cache() == Cache::PerClient { self.flush().await } else { Ok(()) }
    }

    /// Makes a request unless a count has reached its goal.
    async fn catch_up(
        &self,
        (count, goal): (&AtomicU64, u64),
        request: Request<'_, '_>,
    ) -> Result<()> {
        if count.load(SeqCst) < goal {
            self.below.submit(request).await?;
            count.fetch_max(goal, SeqCst);
        }
        Ok(())
    }

    async fn refresh(&self) -> Result<()> {
        let Counts { expired, refreshed, .. } = &self.counts;
        let goal = expired.load(SeqCst);
        let is_opening = goal == 1 && self.platform.profile.is_stale_at_open;
        let request = if is_opening { Request::RefreshAtOpen } else { Request::Refresh };
        self.catch_up((refreshed, goal), request).await
    }

    async fn flush(&self) -> Result<()> {
        let Counts { changed, flushed, .. } = &self.counts;
        match self.cache().keeps_writes() {
            true => self.catch_up((flushed, changed.load(SeqCst)), Request::Flush).await,
            false => Ok(()),
        }
    }

    async fn sync(&self) -> Result<()> {
        let Counts { changed, flushed, synced, .. } = &self.counts;
        self.catch_up((synced, changed.load(SeqCst)), Request::Sync).await?;
        flushed.fetch_max(synced.load(SeqCst), SeqCst);
        Ok(())
    }

    fn expire(&self) {
        self.counts.expired.fetch_add(self.cache().keeps_reads().into(), SeqCst);
    }

    #[inline(always)]
    fn is_stale(&self) -> bool {
        let Counts { expired, refreshed, .. } = &self.counts;
        self.cache() == Cache::PerClient || refreshed.load(SeqCst) < expired.load(SeqCst)
    }

    async fn evict(&self) -> Result<()> {
        match self.cache().keeps_reads() {
            true => self.below.submit(Request::Evict).await.map(drop),
            false => Ok(()),
        }
    }

    /// Only a rank that has written can learn anything from closing, which may cost a round trip.
    async fn close(&self) -> Result<()> {
        let Counts { changed, flushed, .. } = &self.counts;
        let (count, mut outcome) = (changed.load(SeqCst), Ok(()));
        if count > 0 {
            outcome = self.below.submit(Request::Close).await.map(drop);
            flushed.fetch_max(count, SeqCst);
        }
        outcome = outcome.and(self.give_up_lease().await);
        if self.platform.is_writable {
            outcome = outcome.and(self.evict().await);
        }
        // The caller is to be the last that holds the descriptor.
        until(|| (self.this.strong_count() == 1).then_some(())).await;
        outcome
    }
}
