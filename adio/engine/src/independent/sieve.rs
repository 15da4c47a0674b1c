//! Data sieving: one large transfer or one mapping, holes and all, in place of many small transfers.

use std::ops::Range;

use mpio_base::Result;
use mpio_layout::{Buffer, Layout};

use super::{Job, list};
use crate::{
    driver::{Direction, MappedWindow, Piece},
    observe::Method,
    plan::Part,
    store::{Advice, Patch, Request},
};

impl Job<'_> {
    /// Moves a part, unless a mapping would cost more than it is worth or does not work.
    /// Says whether it did.
    pub(super) async fn mapped(&mut self, part: &Part) -> Result<bool> {
        let stream = &part.stream;
        let (store, plan, selection, data) =
            (self.store, self.plan, self.selection, &mut *self.data);
        let window = MappedWindow {
            direction: plan.direction,
            span: part.span.clone(),
            last: selection.span().end - 1,
            wide_gaps: part.wide_gaps,
            blocks: (!plan.must_map).then_some(part.blocks),
        };
        let mut copied = Ok(());
        let mut copy = |memory, offset| {
            let place = selection.place(stream.start, memory, offset);
            // SAFETY: the mapping holds the span of these positions, and stays accessible even if
            // the file stops backing it.
            copied = unsafe {
                match plan.direction {
                    Direction::Read => data.copy_in(stream.clone(), place, &store.observer),
                    Direction::Write => data.copy_out(stream.clone(), place, &store.observer),
                }
            };
        };
        let is_done = store.submit(Request::Map(&window, plan.writeback, &mut copy)).await? == 1;
        if is_done {
            copied?;
            self.note(Method::Mapping, stream);
            store.observer.note_transfer(plan.direction, 1, stream.end - stream.start);
        }
        Ok(is_done)
    }

    /// Returns the position that it got to, which is the end unless the file ended first.
    pub(super) async fn sieve_read(&mut self, stream: Range<u64>) -> Result<u64> {
        self.note(Method::Sieve, &stream);
        let (selection, mut position) = (self.selection, stream.start);
        while position < stream.end {
            let window_end = selection.offset_at(position) + self.plan.buffer_size;
            let part = position..stream.end.min(selection.position_at(window_end));
            let Range { start: offset, end } = selection.span_of(&part);
            let bytes = self.buffer.get(end - offset)?;
            let len = self.store.submit(Request::Read(&mut [Piece { offset, bytes }])).await?;
            position = selection.position_at(offset + len);
            let from = selection.place(part.start, bytes.as_mut_ptr(), offset);
            // SAFETY: the buffer holds the file from `offset` up to beyond `position`.
            unsafe { self.data.copy_in(part.start..position, from, &self.store.observer)? };
            if position < part.end {
                break;
            }
        }
        Ok(position)
    }

    /// Reads through a view whose blocks overlap or step back, and returns the position it got to.
    /// The stream is halved until a part lies within one buffer.
    pub(super) async fn read_overlapping(&mut self, whole: Range<u64>) -> Result<u64> {
        let mut parts = vec![whole.clone()];
        while let Some(stream) = parts.pop() {
            match self.read_if_near(stream.clone()).await? {
                Some(reached) if reached < stream.end => return Ok(reached),
                Some(_) => {}
                None => {
                    let middle = stream.start.midpoint(stream.end);
                    parts.extend([middle..stream.end, stream.start..middle]);
                }
            }
        }
        Ok(whole.end)
    }

    async fn read_if_near(&mut self, stream: Range<u64>) -> Result<Option<u64>> {
        let (size, len) = (self.plan.buffer_size, stream.end - stream.start);
        if len > size {
            return Ok(None);
        }
        let (mut offset, mut end, mut blocks) = (u64::MAX, 0, 0);
        self.selection.runs(&stream, &mut |runs| {
            runs.for_each(|at, len| {
                (offset, end, blocks) =
                    (offset.min(at as u64), end.max(at as u64 + len), blocks + 1)
            });
        });
        let gap = self.plan.read_through;
        if blocks == 1 || gap == 0 || (end - offset).saturating_sub(len) / blocks > gap {
            return self.list(stream).await.map(Some);
        }
        if end - offset > size {
            return Ok(None);
        }
        let bytes = self.buffer.get(end - offset)?;
        if self.store.submit(Request::Read(&mut [Piece { offset, bytes }])).await? < end - offset {
            return self.list(stream).await.map(Some);
        }
        let from = self.selection.place(stream.start, bytes.as_mut_ptr(), offset);
        // SAFETY: the buffer holds every block of these positions.
        unsafe { self.data.copy_in(stream.clone(), from, &self.store.observer)? };
        self.note(Method::Sieve, &stream);
        Ok(Some(stream.end))
    }

    /// Writes so many blocks, which span at most one buffer, and returns their end.
    pub(super) async fn sieve_write(&mut self, stream: Range<u64>, blocks: u64) -> Result<u64> {
        let (store, plan, selection) = (self.store, self.plan, self.selection);
        let bytes = self.data.part(stream.clone(), &mut self.buffer, &store.observer)?;
        let advice =
            Advice { dense_until: 0, writeback: plan.writeback, is_fenced: plan.is_fenced };
        let patch = Patch { selection, stream: stream.clone(), blocks, bytes, advice };
        let mut method = Method::Sieve;
        if store.submit(Request::Modify(&patch)).await? == 0 {
            let layout = Layout::block(0, bytes.len() as u64);
            // SAFETY: the block is the slice, and a write only reads it.
            let packed = unsafe { Buffer::bytes(bytes.as_ptr().cast_mut(), layout)? };
            list::submit(store, plan, (selection, &stream), (&packed, 0)).await?;
            method = Method::List;
        }
        self.note(method, &stream);
        Ok(stream.end)
    }
}
