//! Data sieving through a mapping of the page cache. A write then stores only its own bytes, so it
//! needs no lock, and a read copies only what it wants.

use std::ops::Range;

use memmap2::{Advice, MmapOptions, MmapRaw};

use super::{Job, fault};
use crate::{
    Direction,
    driver::Piece,
    hints::Switch,
    observe::{Method, stats::Counter},
};
use mpio_base::{HUGE_PAGE, Result};

/// Below this span, a buffered read costs less than setting up a mapping.
const WORTH_MAPPING_TO_READ: u64 = 1 << 20;

const HUGE: u64 = HUGE_PAGE as u64;

impl Job<'_> {
    pub(super) fn may_map(&self) -> bool {
        let span = self.selection.span();
        let is_worthwhile = match self.tuning.mapping {
            Switch::Automatic if self.direction == Direction::Write => true,
            Switch::Automatic => {
                span.end - span.start >= WORTH_MAPPING_TO_READ
                    && self.tuning.map_size(Direction::Read) >= WORTH_MAPPING_TO_READ
            }
            switch => switch == Switch::Enable,
        };
        is_worthwhile && self.transfer.store.driver.mappable().is_some()
    }

    fn touches_every_page(&self) -> bool {
        self.selection.layout().widest_gap() < rustix::param::page_size() as u64
    }

    /// Returns the position to start from. Ranks that write the same range at the same time start
    /// at different places, so that they bring in different pages and keep off each other's lines.
    pub(super) fn begin_mapped_write(&self) -> u64 {
        let (store, span) = (self.transfer.store, self.selection.span());
        if !self.touches_every_page() {
            return 0;
        }
        store.reserve(span.clone());
        let (index, ranks) = if self.data.is_sequential() { (0, 1) } else { store.place };
        self.selection
            .position_at((span.start + (span.end - span.start) / ranks * index) / HUGE * HUGE)
    }

    /// Moves positions that lie in one window, and says whether that worked. If not, plain
    /// transfers will find the end of the file or the error that was in the way.
    pub(super) fn mapped(&mut self, stream: &Range<u64>) -> Result<bool> {
        let (store, span) = (self.transfer.store, self.selection.span_of(stream));
        let is_write = self.direction == Direction::Write;
        if store.driver.size()? < span.end {
            if !is_write {
                return Ok(false);
            }
            // Unlike truncating, writing never shrinks the file. This byte gets its value later.
            self.transfer.write(&[Piece { offset: self.selection.span().end - 1, bytes: &[0] }])?;
        }
        let timer = store.observer.time_transfer(self.direction, span.clone());
        let page = rustix::param::page_size() as u64;
        let pages = span.start - span.start % page..span.end.next_multiple_of(page);
        let Some(map) = self.map(&pages) else {
            return Ok(false);
        };
        drop(timer);

        let place = self.selection.place(stream.start, map.as_mut_ptr(), pages.start);
        // SAFETY: the mapping holds the span of these positions, and stays accessible even if the
        // file stops backing it.
        let copied = fault::survive(&map, || unsafe {
            match self.direction {
                Direction::Read => self.data.copy_in(stream.clone(), place, &store.observer),
                Direction::Write => self.data.copy_out(stream.clone(), place, &store.observer),
            }
        });
        drop(map);
        // A file cut short within the last page gives no fault, only zeros.
        if copied.transpose()?.is_none() || store.driver.size()? < span.end {
            return Ok(false);
        }
        self.note(Method::Mapping, stream);
        if is_write {
            self.written(span);
        }
        Ok(true)
    }

    fn map(&self, span: &Range<u64>) -> Option<MmapRaw> {
        let store = self.transfer.store;
        store.observer.count(Counter::SystemCalls, 1);
        let (mut options, file) = (MmapOptions::new(), store.driver.mappable()?);
        options.offset(span.start).len((span.end - span.start) as usize);
        let (map, populate) = match self.direction {
            Direction::Read => (options.map_raw_read_only(&file).ok()?, Advice::PopulateRead),
            Direction::Write => (options.map_raw(&file).ok()?, Advice::PopulateWrite),
        };
        // Advice only makes things faster, so its failures do not matter.
        if self.touches_every_page() {
            let (first, last) = (span.start.next_multiple_of(HUGE), span.end / HUGE * HUGE);
            if first < last {
                let _ = map.advise_range(
                    Advice::HugePage,
                    (first - span.start) as usize,
                    (last - first) as usize,
                );
            }
            let _ = map.advise(populate);
        } else if self.direction == Direction::Write {
            // Reading ahead would bring in large pages, and a store into one fills all its holes.
            let _ = map.advise(Advice::Random);
        }
        Some(map)
    }
}
