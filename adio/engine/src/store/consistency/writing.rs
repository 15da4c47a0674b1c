//! Plain writes and read-modify-writes, each under its lock.

use std::ops::Range;

use mpio_base::{Class, Result, Scratch};

use super::{
    Consistency,
    locking::{Grant, Purpose},
    shadow,
};
use crate::{
    driver::{Cache, Lock, Piece},
    plan::Locking,
    store::{Advice, Layer, Patch, Request},
};

/// On a contended file, one lock covers the pieces that start within so many bytes.
const LOCKED_SPAN: u64 = 1 << 20;

/// How often a write is repeated under another program's lock. Only a write that conflicts with it
/// could undo it so many times.
const MOST_TRIES: usize = 8;

impl<L: Layer> Consistency<L> {
    pub(super) async fn write(&self, mut pieces: &[Piece<&[u8]>], advice: Advice) -> Result<()> {
        if let Some(_lease) = self.use_lease() {
            return self.store(pieces, advice).await;
        }
        let span = shadow::of(Piece::span(pieces));
        match self.atomic_access_to(&span) {
            Some(true) => return self.store(pieces, advice).await,
            Some(false) => {
                return self.lock_and_write((&span, Lock::Exclusive), pieces, advice).await;
            }
            None => {}
        }
        let kind = if self.platform.profile.readable { Lock::Shared } else { Lock::Exclusive };
        while let [first, ..] = pieces {
            let is_near = |piece: &Piece<_>| piece.offset < first.offset + LOCKED_SPAN;
            let (near, rest) = pieces.split_at(pieces.partition_point(is_near));
            let claim = self.claim(shadow::of(Piece::span(near)), kind).await;
            let grant = match self.use_lease() {
                Some(_use) => Grant::Lease { _use },
                None => {
                    let purpose = Purpose::Write { may_lease: kind == Lock::Shared };
                    self.acquire((&claim.range, kind), purpose).await?
                }
            };
            if matches!(grant, Grant::Lease { .. } | Grant::Needless) {
                drop(claim);
                return self.store(pieces, advice).await;
            }
            if !self.write_under(grant, (&claim.range, kind), near, advice).await? {
                self.lock_and_write((&claim.range, kind), near, advice).await?;
            }
            pieces = rest;
        }
        Ok(())
    }

    /// If a shadow lies within an atomic access, whether that has got its lock.
    fn atomic_access_to(&self, shadow: &Range<u64>) -> Option<bool> {
        let claims = &self.state.lock().claims;
        let covers = |range: &Range<u64>| range.start <= shadow.start && shadow.end <= range.end;
        claims.iter().filter(|claim| covers(&claim.range)).find_map(|claim| claim.atomic)
    }

    /// The caller has the turn for this lock.
    async fn lock_and_write(
        &self,
        lock: (&Range<u64>, Lock),
        pieces: &[Piece<&[u8]>],
        advice: Advice,
    ) -> Result<()> {
        for _ in 0..MOST_TRIES {
            let grant = self.acquire(lock, Purpose::Write { may_lease: false }).await?;
            if self.write_under(grant, lock, pieces, advice).await? {
                break;
            }
        }
        Ok(())
    }

    /// Says whether the write is safe from every read-modify-write.
    ///
    /// Another program's lock keeps those out too, but may be released at any time. So a write
    /// under it counts only if such a lock is there afterwards, and the bytes are still in place.
    async fn write_under(
        &self,
        grant: Grant<'_, L>,
        (range, kind): (&Range<u64>, Lock),
        pieces: &[Piece<&[u8]>],
        advice: Advice,
    ) -> Result<bool> {
        let written = self.store(pieces, advice).await;
        match grant {
            Grant::Range => return written.and(self.unlock(range.clone()).await).map(|()| true),
            Grant::Refused => written?,
            _ => return written.map(|()| true),
        }
        // Unlike a flush, a sync closes no descriptor, which would release the program's own lock.
        if self.cache() == Cache::WriteBack {
            self.sync().await?;
        }
        if !self.holder(range.clone(), kind).await?.is_some_and(|it| shadow::is_foreign(&it)) {
            return Ok(false);
        }
        let mut buffer = Scratch::default();
        for piece in pieces.iter().filter(|_| self.platform.profile.readable) {
            let steps = (piece.offset..).step_by(LOCKED_SPAN as usize);
            for (offset, wanted) in steps.zip(piece.bytes.chunks(LOCKED_SPAN as usize)) {
                let bytes = buffer.get(wanted.len() as u64)?;
                if self.reread(offset, bytes).await?.is_some_and(|len| bytes[..len] != *wanted) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Gives how many bytes lay before the end of the file, unless only a cache could have answered.
    async fn reread(&self, offset: u64, bytes: &mut [u8]) -> Result<Option<usize>> {
        // A driver may trust the size that its client has heard of, if the client holds no writes back.
        if !self.cache().keeps_writes() {
            self.refresh().await?;
        }
        match self.below.submit(Request::Reread(Piece { offset, bytes })).await {
            Err(error) if error.class == Class::FileInUse => Ok(None),
            read => Ok(Some(read? as usize)),
        }
    }

    /// Where a file system cannot allocate, its driver writes zeros over zeros, which is a
    /// read-modify-write.
    pub(super) async fn allocate(&self, size: u64) -> Result<()> {
        if self.platform.locking == Locking::Never {
            return self.change(Request::Allocate(size)).await.map(drop);
        }
        let claim = self.claim(shadow::of(0..size), Lock::Exclusive).await;
        self.end_lease().await?;
        let purpose = Purpose::Write { may_lease: false };
        let grant = self.acquire((&claim.range, Lock::Exclusive), purpose).await?;
        let allocated = self.change(Request::Allocate(size)).await.map(drop);
        match grant {
            Grant::Range => allocated.and(self.unlock(claim.range.clone()).await),
            _ => allocated,
        }
    }

    /// Says whether it has written the blocks.
    pub(super) async fn modify(&self, patch: &Patch<'_>) -> Result<bool> {
        if self.platform.locking != Locking::WritesAndSieves {
            return Ok(false);
        }
        let span = patch.selection.span_of(&patch.stream);
        if patch.advice.is_fenced {
            let mut buffer = Scratch::default();
            let bytes = buffer.get(span.end - span.start)?;
            return self.write_patched(patch, (span.start, bytes), 0).await.map(|()| true);
        }
        if let Some(is_locked) = self.atomic_access_to(&shadow::of(span.clone())) {
            return Ok(is_locked && self.read_and_write(patch, span).await?);
        }
        // The ranks of a node share their pages, and one must not fill a page that another drops.
        let page = if self.cache().keeps_reads() { rustix::param::page_size() as u64 } else { 1 };
        let pages = span.start / page * page..span.end.next_multiple_of(page);
        self.note_contention();
        let claim = self.claim(shadow::of(pages), Lock::Exclusive).await;
        self.end_lease().await?;
        let purpose = Purpose::Sieve(patch.blocks);
        let Grant::Range = self.acquire((&claim.range, Lock::Exclusive), purpose).await? else {
            return Ok(false);
        };
        let modified = self.read_and_write(patch, span).await;
        let unlocked = self.unlock(claim.range.clone()).await;
        modified.and_then(|is_done| unlocked.map(|()| is_done))
    }

    /// The caller has an exclusive lock on the span.
    async fn read_and_write(&self, patch: &Patch<'_>, span: Range<u64>) -> Result<bool> {
        let (mut buffer, offset) = (Scratch::default(), span.start);
        let bytes = buffer.get(span.end - offset)?;
        // Such a client may answer from a cache of its own, with old bytes or an old end of the
        // file. It has neither after a write, and this byte is the caller's to write.
        let distrusts_client = self.cache() == Cache::WriteBack;
        if distrusts_client {
            let last = Piece { offset: span.end - 1, bytes: &patch.bytes[patch.bytes.len() - 1..] };
            self.store(&[last], Advice::default()).await?;
        }
        let Some(len) = self.reread(offset, bytes).await? else { return Ok(false) };
        if distrusts_client && len < bytes.len() {
            return Ok(false);
        }
        self.write_patched(patch, (offset, bytes), len).await.map(|()| true)
    }

    /// The file has the first `len` of these bytes, and ends there.
    async fn write_patched(
        &self,
        patch: &Patch<'_>,
        (offset, bytes): (u64, &mut [u8]),
        len: usize,
    ) -> Result<()> {
        bytes[len..].fill(0);
        patch.selection.scatter(patch.stream.start, patch.bytes, (offset, bytes));
        self.store(&[Piece { offset, bytes }], patch.advice).await
    }

    /// The caller knows that the client holds no writes back, and that the server tells the size.
    pub(super) async fn fence(&self, range: Range<u64>) -> Result<bool> {
        let is_empty = async || Ok(self.below.submit(Request::Size).await? <= range.start);
        if !is_empty().await? {
            return Ok(false);
        }
        let claim = self.claim(shadow::of(range.clone()), Lock::Exclusive).await;
        self.end_lease().await?;
        let Grant::Range = self.acquire((&claim.range, Lock::Exclusive), Purpose::Fence).await?
        else {
            return Ok(false);
        };
        claim.keep_as_fence();
        match is_empty().await {
            Ok(true) => Ok(true),
            other => self.unfence().await.and(other),
        }
    }

    pub(super) async fn unfence(&self) -> Result<()> {
        match self.resume_fence() {
            Some(claim) => self.unlock(claim.range.clone()).await,
            None => Ok(()),
        }
    }
}
