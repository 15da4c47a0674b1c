//! List I/O: the blocks of the selection go to the driver as they are, straight from the user's
//! memory unless that is finely divided or needs converting.

use std::{ops::Range, slice};

use mpio_base::Result;
use mpio_layout::{Buffer, Layout};

use super::Job;
use crate::{
    driver::{Cache, Direction, Piece},
    observe::Method,
};

/// About how many pieces go to the driver at once.
const BATCH: u64 = 4096;

/// Packing memory blocks shorter than this costs less than the kernel's handling of each.
const SHORT_BLOCK: u64 = 1024;

/// The most that one call writes into the page cache. Other writes to the file get their turn
/// between two such steps, and blocks are allocated and written back a step at a time.
const CACHED_STEP: u64 = 8 << 20;

/// A file offset, and the address and length of the memory for it.
type Segment = (u64, *mut u8, usize);

impl Job<'_> {
    /// Returns the position that it got to, which is the end unless the file ended first.
    #[inline(always)]
    pub(super) fn list(&mut self, stream: Range<u64>) -> Result<u64> {
        if stream.is_empty() {
            return Ok(stream.end);
        }
        self.note(Method::List, &stream);
        let (len, memory) = (stream.end - stream.start, self.data.unconverted());
        match memory.and_then(Buffer::contiguous) {
            Some(start) if self.selection.layout().is_contiguous() && len <= CACHED_STEP => {
                let offset = self.selection.offset_at(stream.start);
                if self.is_write() {
                    self.store.reserve(offset..offset + len, offset + len);
                }
                let address = start.wrapping_add(stream.start as usize);
                Ok(stream.start + self.issue(&[(offset, address, len as usize)])?)
            }
            _ => self.list_in_steps(stream),
        }
    }

    fn is_write(&self) -> bool {
        self.section.plan.direction == Direction::Write
    }

    fn list_in_steps(&mut self, stream: Range<u64>) -> Result<u64> {
        let layout = self.selection.layout();
        let direct = self.data.unconverted().cloned().filter(|buffer| {
            buffer.contiguous().is_some() || buffer.layout().mean_block() >= SHORT_BLOCK
        });
        let batch = |layout: &Layout| layout.mean_block().saturating_mul(BATCH);
        let mut step =
            direct.as_ref().map_or(self.section.plan.buffer_size, |it| batch(it.layout()));
        step = step.min(batch(layout));
        if self.is_write() && self.store.setting.profile.cache == Cache::Local {
            step = step.min(CACHED_STEP);
        }
        let mut position = stream.start;
        while position < stream.end {
            let part = position..stream.end.min(position.saturating_add(step));
            if self.is_write() && layout.is_contiguous() {
                self.store.reserve(self.selection.span_of(&part), self.selection.span().end);
            }
            position += match &direct {
                Some(buffer) => self.submit(&part, buffer, part.start)?,
                None => self.through_buffer(&part)?,
            };
            if position < part.end {
                break;
            }
        }
        Ok(position)
    }

    fn through_buffer(&mut self, stream: &Range<u64>) -> Result<u64> {
        let (len, observer) = (stream.end - stream.start, self.store.observer());
        let is_write = self.is_write();
        let packed = self.buffer.get(len)?;
        if is_write {
            self.data.pack(stream.start, packed, observer)?;
        }
        // SAFETY: nothing else touches the job's buffer until `submit` has returned.
        let buffer = unsafe { Buffer::bytes(packed.as_mut_ptr(), Layout::block(0, len))? };
        let moved = self.submit(stream, &buffer, 0)?;
        if !is_write {
            self.data.unpack(stream.start, self.buffer.get(moved)?, observer)?;
        }
        Ok(moved)
    }

    /// Moves part of the selection to or from `buffer`, from a position in that on.
    fn submit(&self, stream: &Range<u64>, buffer: &Buffer, position: u64) -> Result<u64> {
        let (segments, mut moved) = (self.pair(stream, buffer, position), 0);
        // A driver takes ascending pieces only, and a view for reading may step back.
        for batch in segments.chunk_by(|(offset, _, len), (next, ..)| offset + *len as u64 <= *next)
        {
            let got = self.issue(batch)?;
            moved += got;
            if got < batch.iter().map(|segment| segment.2 as u64).sum() {
                break;
            }
        }
        Ok(moved)
    }

    /// Cuts the blocks of the file and of memory at each other's ends.
    fn pair(&self, stream: &Range<u64>, buffer: &Buffer, position: u64) -> Vec<Segment> {
        let mut memory = Vec::new();
        buffer.layout().runs(position..position + (stream.end - stream.start), &mut |runs| {
            runs.for_each(|offset, len| {
                memory.push((buffer.base().wrapping_offset(offset as isize), len))
            });
        });
        let (mut segments, mut next) = (Vec::new(), 0);
        self.selection.runs(stream, &mut |runs| {
            runs.for_each(|offset, len| {
                let mut block = offset as u64..offset as u64 + len;
                while !block.is_empty() {
                    let (address, left) = memory[next];
                    let len = left.min(block.end - block.start);
                    segments.push((block.start, address, len as usize));
                    block.start += len;
                    memory[next] = (address.wrapping_add(len as usize), left - len);
                    next += usize::from(left == len);
                }
            });
        });
        segments
    }

    #[inline(always)]
    fn issue(&self, segments: &[Segment]) -> Result<u64> {
        let readable = |&(offset, address, len): &Segment| {
            // SAFETY: each segment is part of a `Buffer`.
            Piece { offset, bytes: unsafe { slice::from_raw_parts(address, len) } }
        };
        let writable = |&(offset, address, len): &Segment| {
            // SAFETY: as above, and a buffer that is read into is writable.
            Piece { offset, bytes: unsafe { slice::from_raw_parts_mut(address, len) } }
        };
        match (self.section.plan.direction, segments) {
            (Direction::Read, [only]) => return self.section.read(&mut [writable(only)]),
            (Direction::Read, _) => {
                return self.section.read(&mut segments.iter().map(writable).collect::<Vec<_>>());
            }
            (Direction::Write, [only]) => self.section.write(&[readable(only)])?,
            (Direction::Write, _) => {
                self.section.write(&segments.iter().map(readable).collect::<Vec<_>>())?
            }
        }
        Ok(segments.iter().map(|segment| segment.2 as u64).sum())
    }
}
