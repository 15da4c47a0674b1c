//! One rank's own reads and writes.
//!
//! The selection is taken a window at a time. Where its blocks are few, they are passed to the
//! driver as a list. Where they are many and close, they are sieved as the plan says: through a
//! mapping of the file, or through a buffer.

mod list;
mod mapped;
mod sieve;

use std::{ops::Range, sync::Arc};

use mpio_base::{HUGE_PAGE, Result, Scratch};
use mpio_layout::{Buffer, Layout};

use crate::{
    access::{Data, Selection},
    driver::{Direction, Piece},
    observe::Method,
    plan::{Holes, Plan, Shape, Stage, Tuning},
    store::{Section, Store},
};

struct Job<'a> {
    store: &'a Store,
    section: &'a Section<'a>,
    selection: &'a Selection,
    data: &'a mut Data,
    buffer: Scratch,
}

/// Plans an independent call and makes it, on this thread.
#[inline(always)]
pub(crate) fn call(
    store: &Store,
    direction: Direction,
    (selection, data): (&Selection, &mut Data),
    tuning: &Tuning,
) -> Result<u64> {
    if selection.len == 0 {
        return Ok(0);
    }
    let shape = Shape::of(selection);
    let plan = crate::plan::plan(direction, Stage::Independent, &shape, &store.setting, tuning);
    transfer(store, &plan, selection, data)
}

/// Does `work` on an access: on a worker thread, if this one must not block for it. `is_plain` says
/// that the work is no more than a transfer of the selection.
#[inline(always)]
pub(crate) async fn run(
    store: &Arc<Store>,
    is_plain: bool,
    (selection, data): (&Selection, &mut Data),
    work: impl FnOnce(&Store, &Selection, &mut Data) -> Result<u64> + Send + 'static,
) -> Result<u64> {
    let is_block = is_plain && selection.layout().is_contiguous() && data.unconverted().is_some();
    if store.may_block_for(if is_block { selection.len } else { u64::MAX }) {
        return work(store, selection, data);
    }
    let (selection, mut lent) = (selection.clone(), data.take());
    let moved;
    (moved, *data) = Box::pin(store.run(move |it| (work(it, &selection, &mut lent), lent))).await;
    moved
}

/// Moves the selection, and returns how many of its bytes lay before the end of the file.
#[inline(always)]
pub(crate) fn transfer(
    store: &Store,
    plan: &Plan,
    selection: &Selection,
    data: &mut Data,
) -> Result<u64> {
    if selection.len == 0 {
        return Ok(0);
    }
    let section = &store.begin(plan, &selection.span())?;
    let mut job = Job { store, section, selection, data, buffer: Scratch::default() };
    let whole = 0..selection.len;
    match (selection.layout().is_contiguous(), selection.is_ascending()) {
        (false, false) if plan.direction == Direction::Read => job.read_overlapping(whole),
        (false, true) if plan.holes != Holes::Skip => job.sieve(),
        _ => job.list(whole),
    }
}

/// The same for the blocks of a layout of file offsets, which lie in `memory` as `places` says.
pub(crate) fn transfer_blocks(
    store: &Store,
    plan: &Plan,
    blocks: Layout,
    (memory, places): (&mut [u8], Layout),
) -> Result<u64> {
    let Range { start, end } = places.bounds();
    assert!(start >= 0 && end as usize <= memory.len() && places.size() == blocks.size());
    // SAFETY: the places lie in the memory, which is borrowed until the transfer has returned.
    let mut data = Data::native(unsafe { Buffer::bytes(memory.as_mut_ptr(), places)? });
    transfer(store, plan, &Selection::whole(blocks), &mut data)
}

/// The same for one short block, which needs no layout.
#[inline]
pub(crate) fn transfer_block(
    store: &Store,
    plan: &Plan,
    offset: u64,
    bytes: &mut [u8],
) -> Result<u64> {
    let len = bytes.len() as u64;
    let section = store.begin(plan, &(offset..offset + len))?;
    match plan.direction {
        Direction::Read => section.read(&mut [Piece { offset, bytes }]),
        Direction::Write => section.write(&[Piece { offset, bytes }]).map(|()| len),
    }
}

/// Writes a selection from its bytes in order.
pub(crate) fn write_packed(
    store: &Store,
    plan: &Plan,
    selection: &Selection,
    bytes: &[u8],
) -> Result<()> {
    assert!(plan.direction == Direction::Write && selection.len == bytes.len() as u64);
    // SAFETY: the bytes are borrowed until the write has returned.
    transfer(store, plan, selection, &mut unsafe { Data::packed_in(bytes) }).map(drop)
}

impl Job<'_> {
    /// Ranks that write the same range at the same time start at different places, so that they
    /// wait less for each other's locks and pages.
    fn sieve(&mut self) -> Result<u64> {
        let (plan, span) = (self.section.plan, self.selection.span());
        let mut first = 0;
        if plan.direction == Direction::Write && !self.data.is_sequential() {
            let part = (span.end - span.start) / self.store.setting.ranks as u64;
            let start = span.start + part * self.store.rank as u64;
            let unit =
                if plan.holes == Holes::Mapping { HUGE_PAGE as u64 } else { plan.sieve_size };
            first = if part < unit { 0 } else { self.selection.position_at(start - start % unit) };
        }
        let moved = self.by_windows(first..self.selection.len)?;
        self.by_windows(0..first).map(|_| moved)
    }

    /// Returns the position that it got to, which is the end unless the file ended first.
    fn by_windows(&mut self, whole: Range<u64>) -> Result<u64> {
        let (selection, section) = (self.selection, self.section);
        let (plan, mut permit) = (section.plan, None);
        // The bytes from `listed` to `position` are sparse, and wait to go in one long list.
        let (mut listed, mut position) = (whole.start, whole.start);
        while position < whole.end {
            let start = selection.offset_at(position);
            let fits = selection.span_of(&(position..whole.end)).end - start <= plan.sieve_size;
            let end = if fits { u64::MAX } else { (start + 1).next_multiple_of(plan.sieve_size) };
            let stream = position..selection.position_at(end).min(whole.end);
            position = stream.end;
            let (span, mut blocks) = (selection.span_of(&stream), 0);
            selection.runs(&stream, &mut |runs| blocks += runs.count());
            let (span, bytes) = (span.end - span.start, stream.end - stream.start);
            if !plan.sieves(&self.store.setting, span, bytes, blocks) {
                continue;
            }
            if (plan.holes, plan.direction) == (Holes::Buffer, Direction::Write) && permit.is_none()
            {
                permit = section.permit_sieving()?;
            }
            listed = self.list(listed..stream.start)?;
            if listed < stream.start {
                return Ok(listed);
            }
            let is_mapped = plan.holes == Holes::Mapping && self.mapped(&stream, blocks)?;
            listed = match (is_mapped, &permit, plan.direction) {
                (true, ..) => stream.end,
                (_, _, Direction::Read) => self.sieve_read(stream.clone())?,
                (_, Some(permit), _) => self.sieve_write(permit, stream.clone())?,
                _ => self.list(stream.clone())?,
            };
            if listed < stream.end {
                return Ok(listed);
            }
        }
        self.list(listed..whole.end)
    }

    #[inline]
    fn note(&self, method: Method, stream: &Range<u64>) {
        self.store.observer().note(self.section.plan.direction, method, stream.end - stream.start);
    }
}
