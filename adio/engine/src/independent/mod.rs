//! One rank's own reads and writes.
//!
//! The selection is taken a window at a time. Where the plan finds its blocks few, they are passed to the
//! driver as a list. Where they are many and close, they are sieved as the plan says: through a
//! mapping of the file, or through a buffer.

mod list;
mod sieve;

use std::{
    future::poll_fn,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::pin,
    task::{Context, Poll},
};

use mpio_base::{HUGE_PAGE, Result, Scratch};
use mpio_layout::{Buffer, Layout};

use crate::{
    access::{Data, Selection},
    driver::{Direction, Lock},
    observe::Method,
    plan::{self, AccessHints, Holes, Plan, Shape, Stage},
    store::{Request, Store},
};

/// Ranks that store into the same small pages in step sleep on each page's lock in turn.
const WORTH_STARTING_APART: u64 = 8 << 10;

struct Job<'a> {
    store: &'a Store,
    plan: &'a Plan,
    selection: &'a Selection,
    data: &'a mut Data,
    buffer: Scratch,
}

/// Plans an independent call and makes it.
#[inline(always)]
pub(crate) async fn call(
    store: &Store,
    direction: Direction,
    (selection, data): (&Selection, &mut Data),
    hints: &AccessHints,
) -> Result<u64> {
    if selection.len == 0 {
        return Ok(0);
    }
    let shape = Shape::of(selection);
    let plan = plan::plan(direction, Stage::Independent, &shape, &store.platform, hints);
    transfer(store, &plan, selection, data).await
}

/// Moves the selection, and returns how many of its bytes lay before the end of the file.
#[inline(always)]
pub(crate) async fn transfer(
    store: &Store,
    plan: &Plan,
    selection: &Selection,
    data: &mut Data,
) -> Result<u64> {
    if selection.len == 0 {
        return Ok(0);
    }
    let mut job = Job { store, plan, selection, data, buffer: Scratch::default() };
    match job.only_block().filter(|_| !plan.atomic) {
        Some(address) => job.block(address).await,
        None if job.is_short() => Box::pin(job.exclusively()).await,
        None => Box::pin(store.progress.begin_on_worker(job.exclusively())).await,
    }
}

/// The same for the blocks of a layout of file offsets, which lie in `memory` as `places` says.
pub(crate) async fn transfer_blocks(
    store: &Store,
    plan: &Plan,
    blocks: Layout,
    (memory, places): (&mut [u8], Layout),
) -> Result<u64> {
    let Range { start, end } = places.bounds();
    assert!(start >= 0 && end as usize <= memory.len() && places.size() == blocks.size());
    // SAFETY: the places lie in the memory, which is borrowed until the transfer has returned.
    let mut data = Data::native(unsafe { Buffer::bytes(memory.as_mut_ptr(), places)? });
    transfer(store, plan, &Selection::whole(blocks), &mut data).await
}

impl Job<'_> {
    /// Whether it takes less time than handing it to a worker, sieved or block by block.
    fn is_short(&self) -> bool {
        let (Range { start, end }, profile) = (self.selection.span(), &self.store.platform.profile);
        self.data.unconverted().is_some()
            && (profile.is_short((end - start, 1))
                || profile.is_short((self.selection.len, Shape::of(self.selection).blocks)))
    }

    /// In atomic mode, an access locks all from its first byte to its last. Other ranks wait for
    /// that lock, so it is given up even after a panic.
    async fn exclusively(&mut self) -> Result<u64> {
        if !self.plan.atomic {
            return self.all().await;
        }
        let (store, span) = (self.store, self.selection.span());
        let kind = if self.is_write() { Lock::Exclusive } else { Lock::Shared };
        store.submit(Request::Lock(span.clone(), kind)).await?;
        let mut all = pin!(self.all());
        let poll = |context: &mut Context<'_>| match catch_unwind(AssertUnwindSafe(|| {
            all.as_mut().poll(context)
        })) {
            Ok(state) => state.map(Ok),
            Err(panic) => Poll::Ready(Err(panic)),
        };
        let moved = poll_fn(poll).await;
        let unlocked = store.submit(Request::Unlock(span)).await;
        moved.unwrap_or_else(|panic| resume_unwind(panic)).and_then(|moved| unlocked.map(|_| moved))
    }

    async fn all(&mut self) -> Result<u64> {
        let (selection, whole) = (self.selection, 0..self.selection.len);
        match (selection.layout().is_contiguous(), selection.is_ascending()) {
            (false, false) if !self.is_write() => self.read_overlapping(whole).await,
            (false, true) if self.plan.holes != Holes::Skip => self.sieve().await,
            _ => self.list(whole).await,
        }
    }

    /// Ranks that write the same range at the same time start at different places, so that they
    /// wait less for each other's locks and pages.
    async fn sieve(&mut self) -> Result<u64> {
        let (plan, span) = (self.plan, self.selection.span());
        let mut first = 0;
        if self.is_write() && !self.data.is_sequential() {
            let part = (span.end - span.start) / self.store.platform.ranks as u64;
            let start = span.start + part * self.store.rank as u64;
            let huge = start - start % HUGE_PAGE as u64;
            let unit = match plan.holes {
                Holes::Mapping if span.start <= huge && huge + HUGE_PAGE as u64 <= span.end => {
                    HUGE_PAGE as u64
                }
                Holes::Mapping => WORTH_STARTING_APART,
                _ => plan.sieve_size,
            };
            first = if part < unit { 0 } else { self.selection.position_at(start - start % unit) };
        }
        let moved = self.by_windows(first..self.selection.len).await?;
        if first > 0 {
            self.by_windows(0..first).await?;
        }
        Ok(moved)
    }

    /// Returns the position that it got to, which is the end unless the file ended first.
    async fn by_windows(&mut self, whole: Range<u64>) -> Result<u64> {
        let (selection, plan) = (self.selection, self.plan);
        // The bytes from `listed` to `position` are sparse, and wait to go in one long list.
        let (mut listed, mut position) = (whole.start, whole.start);
        while position < whole.end {
            let Range { start, end } = selection.span_of(&(position..whole.end));
            let fits = end - start <= plan.sieve_size;
            let end = if fits { u64::MAX } else { (start + 1).next_multiple_of(plan.sieve_size) };
            let stream = position..selection.position_at(end).min(whole.end);
            position = stream.end;
            for (part, holes) in plan.parts(&self.store.platform.profile, selection, &stream) {
                let stream = part.stream.clone();
                if listed < stream.start {
                    listed = self.list(listed..stream.start).await?;
                }
                if listed < stream.start {
                    return Ok(listed);
                }
                listed = match (holes, plan.direction) {
                    (Holes::Mapping, _) if self.mapped(&part).await? => stream.end,
                    (_, Direction::Read) => self.sieve_read(stream.clone()).await?,
                    (Holes::Buffer, _) => self.sieve_write(stream.clone(), part.blocks).await?,
                    _ => self.list(stream.clone()).await?,
                };
                if listed < stream.end {
                    return Ok(listed);
                }
            }
        }
        if listed < whole.end { self.list(listed..whole.end).await } else { Ok(listed) }
    }

    #[inline]
    fn is_write(&self) -> bool {
        self.plan.direction == Direction::Write
    }

    #[inline]
    fn note(&self, method: Method, stream: &Range<u64>) {
        self.store.observer.note(self.plan.direction, method, stream.end - stream.start);
    }
}
