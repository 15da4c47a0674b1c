//! Data sieving through a buffer: one large transfer, holes and all, in place of many small ones.

use std::ops::Range;

use mpio_base::Result;

use super::Job;
use crate::{driver::Piece, observe::Method, store::Permit};

impl Job<'_> {
    /// Returns the position that it got to, which is the end unless the file ended first.
    pub(super) fn sieve_read(&mut self, stream: Range<u64>) -> Result<u64> {
        self.note(Method::Sieve, &stream);
        let (selection, mut position) = (self.selection, stream.start);
        while position < stream.end {
            let window_end = selection.offset_at(position) + self.section.plan.buffer_size;
            let part = position..stream.end.min(selection.position_at(window_end));
            let Range { start: offset, end } = selection.span_of(&part);
            let bytes = self.buffer.get(end - offset)?;
            position =
                selection.position_at(offset + self.section.read(&mut [Piece { offset, bytes }])?);
            let from = selection.place(part.start, bytes.as_mut_ptr(), offset);
            // SAFETY: the buffer holds the file from `offset` up to beyond `position`.
            unsafe { self.data.copy_in(part.start..position, from, self.store.observer())? };
            if position < part.end {
                break;
            }
        }
        Ok(position)
    }

    /// Reads through a view whose blocks overlap or step back, and returns the position it got to.
    /// The stream is halved until a part lies within one buffer.
    pub(super) fn read_overlapping(&mut self, stream: Range<u64>) -> Result<u64> {
        let (size, len) = (self.section.plan.buffer_size, stream.end - stream.start);
        if len <= size {
            let (mut offset, mut end, mut blocks) = (u64::MAX, 0, 0);
            self.selection.runs(&stream, &mut |runs| {
                runs.for_each(|at, len| {
                    (offset, end, blocks) =
                        (offset.min(at as u64), end.max(at as u64 + len), blocks + 1)
                });
            });
            let gap = self.section.plan.read_through;
            if blocks == 1 || gap == 0 || (end - offset).saturating_sub(len) / blocks > gap {
                return self.list(stream);
            }
            if end - offset <= size {
                let bytes = self.buffer.get(end - offset)?;
                if self.section.read(&mut [Piece { offset, bytes }])? < end - offset {
                    return self.list(stream);
                }
                let from = self.selection.place(stream.start, bytes.as_mut_ptr(), offset);
                // SAFETY: the buffer holds every block of these positions.
                unsafe { self.data.copy_in(stream.clone(), from, self.store.observer())? };
                self.note(Method::Sieve, &stream);
                return Ok(stream.end);
            }
        }
        let middle = stream.start + len / 2;
        match self.read_overlapping(stream.start..middle)? {
            reached if reached < middle => Ok(reached),
            _ => self.read_overlapping(middle..stream.end),
        }
    }

    /// Writes positions that span at most one buffer, and returns their end.
    pub(super) fn sieve_write(&mut self, permit: &Permit<'_>, stream: Range<u64>) -> Result<u64> {
        self.note(Method::Sieve, &stream);
        let span = self.selection.span_of(&stream);
        self.section.modify(
            permit,
            span.start,
            self.buffer.get(span.end - span.start)?,
            |bytes| {
                let to = self.selection.place(stream.start, bytes.as_mut_ptr(), span.start);
                // SAFETY: the buffer holds the span of these positions.
                unsafe { self.data.copy_out(stream.clone(), to, self.store.observer()) }
            },
        )?;
        Ok(stream.end)
    }
}
