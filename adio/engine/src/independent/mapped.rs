//! Data sieving through a mapping of the page cache.

use std::ops::Range;

use mpio_base::Result;

use super::Job;
use crate::{driver::Direction, observe::Method};

/// What a mapping may waste, for each byte of its span and for each block that it saves a call for.
/// The page cache has large pages, and one store allocates or makes dirty the whole of such a page.
const WASTE_FOR_A_BYTE: u64 = 1;
const WASTE_FOR_A_BLOCK: u64 = 512;

impl Job<'_> {
    /// Moves so many blocks that lie in one window, unless a mapping would cost more than they are
    /// worth or does not work. Says whether it did.
    pub(super) fn mapped(&mut self, stream: &Range<u64>, blocks: u64) -> Result<bool> {
        let (selection, plan) = (self.selection, self.section.plan);
        let (span, is_write) = (selection.span_of(stream), plan.direction == Direction::Write);
        let is_dense = selection.layout().widest_gap() < rustix::param::page_size() as u64;
        let worth = (span.end - span.start) * WASTE_FOR_A_BYTE + blocks * WASTE_FOR_A_BLOCK;
        if !plan.must_map && ((is_write && !is_dense) || self.section.mapping_waste(&span)? > worth)
        {
            return Ok(false);
        }
        if is_write && is_dense {
            self.store.reserve(span.clone(), span.end);
        }
        let (data, observer) = (&mut *self.data, self.store.observer());
        let copy = |memory, offset| {
            let place = selection.place(stream.start, memory, offset);
            // SAFETY: the mapping holds the span of these positions, and stays accessible even if
            // the file stops backing it.
            unsafe {
                match plan.direction {
                    Direction::Read => data.copy_in(stream.clone(), place, observer),
                    Direction::Write => data.copy_out(stream.clone(), place, observer),
                }
            }
        };
        let is_done = self.section.map((span, selection.span().end - 1), is_dense, copy)?;
        if is_done {
            self.note(Method::Mapping, stream);
        }
        Ok(is_done)
    }
}
