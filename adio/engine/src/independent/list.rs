//! List I/O: the blocks of the selection go to the driver as they are, straight from the user's
//! memory unless that is finely divided or needs converting.

use std::{ops::Range, slice};

use mpio_base::Result;
use mpio_layout::{Buffer, Layout};

use super::Job;
use crate::{
    access::Selection,
    driver::{Cache, Piece},
    observe::Method,
    plan::Plan,
    store::{Advice, Request, Store},
};

/// About how many pieces go to the driver at once.
const BATCH: u64 = 4096;

/// Packing memory blocks shorter than this costs less than the kernel's handling of each.
const SHORT_BLOCK: u64 = 1024;

/// The most that one call writes into the page cache. Other writes to the file get their turn
/// between two such steps, and blocks are allocated and written back a step at a time.
const CACHED_STEP: u64 = 8 << 20;

/// The start of an access's only block of memory.
#[derive(Clone, Copy)]
pub(super) struct Address(*mut u8);

// SAFETY: it is part of a `Buffer`, which any thread may use.
unsafe impl Send for Address {}

impl Job<'_> {
    /// Its memory, if the whole access is one request.
    #[inline(always)]
    pub(super) fn only_block(&self) -> Option<Address> {
        let is_block = self.selection.layout().is_contiguous() && self.selection.len <= CACHED_STEP;
        self.data.unconverted().filter(|_| is_block)?.contiguous().map(Address)
    }

    #[inline(always)]
    pub(super) async fn block(&mut self, address: Address) -> Result<u64> {
        let (offset, len) = (self.selection.offset_at(0), self.selection.len);
        self.note(Method::List, &(0..len));
        if self.is_write() {
            // SAFETY: the bytes are those of a `Buffer`.
            let bytes = unsafe { slice::from_raw_parts(address.0, len as usize) };
            let advice = advice(self.plan, self.selection, &(offset..offset + len));
            self.store.submit(Request::Write(&[Piece { offset, bytes }], advice)).await.map(|_| len)
        } else {
            // SAFETY: as above, and a buffer that is read into is writable.
            let bytes = unsafe { slice::from_raw_parts_mut(address.0, len as usize) };
            self.store.submit(Request::Read(&mut [Piece { offset, bytes }])).await
        }
    }

    /// Returns the position that it got to, which is the end unless the file ended first.
    pub(super) async fn list(&mut self, stream: Range<u64>) -> Result<u64> {
        self.note(Method::List, &stream);
        let (store, plan, selection) = (self.store, self.plan, self.selection);
        let direct = self.data.unconverted().cloned().filter(|buffer| {
            buffer.contiguous().is_some() || buffer.layout().mean_block() >= SHORT_BLOCK
        });
        let batch = |layout: &Layout| layout.mean_block().saturating_mul(BATCH);
        let mut step = direct.as_ref().map_or(plan.buffer_size, |it| batch(it.layout()));
        step = step.min(batch(selection.layout()));
        if self.is_write() && store.platform.profile.cache == Cache::Local {
            step = step.min(CACHED_STEP);
        }
        let mut position = stream.start;
        while position < stream.end {
            let part = position..stream.end.min(position.saturating_add(step));
            position += match &direct {
                Some(buffer) => {
                    submit(store, plan, (selection, &part), (buffer, part.start)).await?
                }
                None => self.through_buffer(&part).await?,
            };
            if position < part.end {
                break;
            }
        }
        Ok(position)
    }

    async fn through_buffer(&mut self, stream: &Range<u64>) -> Result<u64> {
        let (len, observer) = (stream.end - stream.start, &self.store.observer);
        let is_write = self.is_write();
        let packed = match is_write {
            true => self.data.part(stream.clone(), &mut self.buffer, observer)?.as_ptr().cast_mut(),
            false => self.buffer.get(len)?.as_mut_ptr(),
        };
        // SAFETY: nothing else touches those bytes until `submit` has returned, and a write only
        // reads them.
        let buffer = unsafe { Buffer::bytes(packed, Layout::block(0, len))? };
        let moved = submit(self.store, self.plan, (self.selection, stream), (&buffer, 0)).await?;
        if !is_write {
            self.data.unpack(stream.start, self.buffer.get(moved)?, observer)?;
        }
        Ok(moved)
    }
}

/// For a write of a range that lies in the selection.
#[inline(always)]
fn advice(plan: &Plan, selection: &Selection, span: &Range<u64>) -> Advice {
    let dense_until = match selection.layout().is_contiguous() {
        _ if plan.dense.0 <= span.start && span.end <= plan.dense.1 => plan.dense.1,
        true => selection.span().end,
        false => 0,
    };
    Advice { dense_until, writeback: plan.writeback, is_fenced: plan.is_fenced }
}

/// Moves part of a selection to or from a buffer, from a position in that on.
pub(super) async fn submit(
    store: &Store,
    plan: &Plan,
    part @ (selection, stream): (&Selection, &Range<u64>),
    memory: (&Buffer, u64),
) -> Result<u64> {
    if plan.direction == crate::Direction::Write {
        // SAFETY: each block is part of a `Buffer`.
        let pieces =
            pair(part, memory, |address, len| unsafe { slice::from_raw_parts(address, len) });
        for batch in pieces.chunk_by(ascend) {
            store
                .submit(Request::Write(batch, advice(plan, selection, &Piece::span(batch))))
                .await?;
        }
        return Ok(stream.end - stream.start);
    }
    // SAFETY: as above, and a buffer that is read into is writable.
    let writable = |address, len| unsafe { slice::from_raw_parts_mut(address, len) };
    let (mut pieces, mut moved) = (pair(part, memory, writable), 0);
    for batch in pieces.chunk_by_mut(ascend) {
        let wanted: u64 = batch.iter().map(|piece| piece.bytes.len() as u64).sum();
        let got = store.submit(Request::Read(batch)).await?;
        moved += got;
        if got < wanted {
            break;
        }
    }
    Ok(moved)
}

/// A driver takes ascending pieces only, and a view may step back.
fn ascend<B: AsRef<[u8]>>(first: &Piece<B>, second: &Piece<B>) -> bool {
    first.end() <= second.offset
}

/// Cuts the blocks of the file and of memory at each other's ends.
fn pair<B>(
    (selection, stream): (&Selection, &Range<u64>),
    (buffer, position): (&Buffer, u64),
    borrow: impl Fn(*mut u8, usize) -> B,
) -> Vec<Piece<B>> {
    let mut memory = Vec::new();
    buffer.layout().runs(position..position + (stream.end - stream.start), &mut |runs| {
        runs.for_each(|offset, len| {
            memory.push((buffer.base().wrapping_offset(offset as isize), len))
        });
    });
    let (mut pieces, mut next) = (Vec::new(), 0);
    selection.runs(stream, &mut |runs| {
        runs.for_each(|offset, len| {
            let mut block = offset as u64..offset as u64 + len;
            while !block.is_empty() {
                let (address, left) = memory[next];
                let len = left.min(block.end - block.start);
                pieces.push(Piece { offset: block.start, bytes: borrow(address, len as usize) });
                block.start += len;
                memory[next] = (address.wrapping_add(len as usize), left - len);
                next += usize::from(left == len);
            }
        });
    });
    pieces
}
