//! One rank's own reads and writes.
//!
//! The selection is taken a window at a time. Where its blocks are few, they are passed to the
//! driver as a list. Where they are many and close, they are sieved: through a mapping of the
//! file if there can be one, else through a buffer.

mod fault;
mod list;
mod mapped;
mod sieve;

use std::ops::Range;

use mpio_layout::{Buffer, Layout};

use crate::{
    Direction,
    data::Data,
    driver::Piece,
    hints::Switch,
    observe::Method,
    plan::{self, Tuning},
    store::{self, Store, Transfer},
    view::Selection,
};
use mpio_base::Result;

struct Job<'a> {
    transfer: &'a Transfer<'a>,
    direction: Direction,
    selection: &'a Selection,
    data: &'a mut Data,
    tuning: &'a Tuning,
    buffer: Vec<u8>,
}

/// Moves the selection, and returns how many of its bytes lay before the end of the file.
pub(crate) fn transfer(
    store: &Store,
    direction: Direction,
    selection: &Selection,
    data: &mut Data,
    tuning: &Tuning,
) -> Result<u64> {
    if selection.len == 0 {
        return Ok(0);
    }
    let transfer = &store.begin(direction, tuning.atomic.then(|| selection.span()))?;
    let mut job = Job { transfer, direction, selection, data, tuning, buffer: Vec::new() };
    if direction == Direction::Read && !selection.is_ascending() {
        return job.read_overlapping(0..selection.len);
    }
    if selection.layout().is_contiguous() || !selection.is_ascending() {
        return job.list(0..selection.len);
    }
    let may_map = job.may_map();
    let first = if may_map && direction == Direction::Write { job.begin_mapped_write() } else { 0 };
    let moved = job.by_windows(first..selection.len, may_map)?;
    job.by_windows(0..first, may_map).map(|_| moved)
}

/// The same for plain bytes that are too few to allocate ahead, or to write back unasked.
#[inline]
pub(crate) fn transfer_few(
    store: &Store,
    direction: Direction,
    selection: &Selection,
    bytes: &mut [u8],
    tuning: &Tuning,
) -> Result<u64> {
    if bytes.is_empty() || !selection.layout().is_contiguous() || tuning.writeback == Switch::Enable
    {
        // SAFETY: the block is the slice, which is left alone until the transfer has returned.
        let all = unsafe { Buffer::bytes(bytes.as_mut_ptr(), Layout::block(0, selection.len))? };
        return transfer(store, direction, selection, &mut Data::native(all), tuning);
    }
    let transfer = store.begin(direction, tuning.atomic.then(|| selection.span()))?;
    store.observer.note(direction, Method::List, selection.len);
    let offset = selection.offset_at(0);
    match direction {
        Direction::Read => transfer.read(&mut [Piece { offset, bytes }]),
        Direction::Write => transfer.write(&[Piece { offset, bytes }]).map(|()| selection.len),
    }
}

impl Job<'_> {
    /// Returns the position that it got to, which is the end unless the file ended first.
    fn by_windows(&mut self, whole: Range<u64>, may_map: bool) -> Result<u64> {
        let (selection, transfer) = (self.selection, self.transfer);
        let mut permit = None;
        // The bytes from `listed` to `position` are sparse, and wait to go in one long list.
        let (mut listed, mut position) = (whole.start, whole.start);
        while position < whole.end {
            let start = selection.offset_at(position);
            let end = if may_map {
                (start + 1).next_multiple_of(self.tuning.map_size(self.direction))
            } else {
                start + self.tuning.buffer_size(self.direction)
            };
            let stream = position..selection.position_at(end).min(whole.end);
            position = stream.end;
            if !self.is_dense(&stream) {
                continue;
            }
            if !may_map && self.direction == Direction::Write && permit.is_none() {
                permit = transfer.permit_sieving()?;
                if permit.is_none() {
                    break;
                }
            }
            listed = self.list(listed..stream.start)?;
            if listed < stream.start {
                return Ok(listed);
            }
            listed = match (may_map && self.mapped(&stream)?, &permit, self.direction) {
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

    fn is_dense(&self, stream: &Range<u64>) -> bool {
        let (span, mut blocks) = (self.selection.span_of(stream), 0);
        self.selection.runs(stream, &mut |runs| blocks += runs.count());
        let density =
            plan::Density { span: span.end - span.start, bytes: stream.end - stream.start, blocks };
        plan::sieves(self.direction, density, self.tuning, self.transfer.store.geometry.cached)
    }

    fn note(&self, method: Method, stream: &Range<u64>) {
        self.transfer.store.observer.note(self.direction, method, stream.end - stream.start);
    }

    fn writes_back(&self) -> bool {
        let is_local = self.transfer.store.geometry.cached;
        self.direction == Direction::Write
            && store::starts_writeback(self.tuning.writeback, self.selection.len, is_local)
    }

    /// Lets a range that was just written start on its way to the disk, if that is wanted.
    fn written(&self, span: Range<u64>) {
        if self.writes_back() {
            self.transfer.store.start_writeback(span);
        }
    }
}

/// The first `len` bytes of a buffer, which grows if it must.
fn room(buffer: &mut Vec<u8>, len: u64) -> &mut [u8] {
    if buffer.len() < len as usize {
        buffer.resize(len as usize, 0);
    }
    &mut buffer[..len as usize]
}
