//! Reading and writing through a mapping of the page cache. A write then stores only its own bytes,
//! so it needs no lock, and a read copies only what it wants.

use std::ops::Range;

use memmap2::{Advice, MmapOptions, MmapRaw};
use mpio_base::{HUGE_PAGE, Result};

use super::{Section, fault};
use crate::driver::{Direction, Piece};

const HUGE: u64 = HUGE_PAGE as u64;

impl Section<'_> {
    /// How many bytes a mapping of the span could allocate or make dirty to no purpose.
    pub fn mapping_waste(&self, span: &Range<u64>) -> Result<u64> {
        Ok(self.locking.file.calls(0)?.mapping_waste(self.plan.direction, span.clone()))
    }

    /// Calls `copy` with the address and the file offset of a mapping that holds `span`, and says
    /// whether that worked. If not, plain transfers will find the end of the file or the error that
    /// was in the way. `last` is the last byte that the whole access writes, and `is_dense` says
    /// that every page will be touched.
    pub fn map(
        &self,
        (span, last): (Range<u64>, u64),
        is_dense: bool,
        copy: impl FnOnce(*mut u8, u64) -> Result<()>,
    ) -> Result<bool> {
        let (file, direction) = (&self.locking.file, self.plan.direction);
        if file.size()? < span.end {
            if direction == Direction::Read {
                return Ok(false);
            }
            // Unlike truncating, writing never shrinks the file. This byte gets its value later.
            self.write(&[Piece { offset: last, bytes: &[0] }])?;
        }
        let timer = file.observer.time_transfer(direction, span.clone());
        let page = rustix::param::page_size() as u64;
        let pages = span.start - span.start % page..span.end.next_multiple_of(page);
        let mapped = file.calls(1)?.mappable().and_then(|descriptor| {
            let mut options = MmapOptions::new();
            options.offset(pages.start).len((pages.end - pages.start) as usize);
            match direction {
                Direction::Read => options.map_raw_read_only(&descriptor).ok(),
                Direction::Write => options.map_raw(&descriptor).ok(),
            }
        });
        let Some(map) = mapped else { return Ok(false) };
        advise(&map, &pages, direction, is_dense);
        drop(timer);

        let copied = fault::survive(&map, || copy(map.as_mut_ptr(), pages.start));
        drop(map);
        if direction == Direction::Write {
            file.note_written(span.clone(), self.plan.writeback);
        }
        // A file cut short within the last page gives no fault, only zeros.
        Ok(copied.transpose()?.is_some() && file.size()? >= span.end)
    }
}

/// Advice only makes things faster or smaller, so its failures do not matter.
fn advise(map: &MmapRaw, pages: &Range<u64>, direction: Direction, is_dense: bool) {
    let on = |range: Range<u64>, advice| {
        let (start, len) = (range.start - pages.start, range.end.saturating_sub(range.start));
        let _ = (len > 0).then(|| map.advise_range(advice, start as usize, len as usize));
    };
    let huge = pages.start.next_multiple_of(HUGE)..pages.end / HUGE * HUGE;
    let huge = if is_dense && !huge.is_empty() { huge } else { pages.end..pages.end };
    if direction == Direction::Write {
        // Reading ahead would bring in large pages, and a store into one fills all its holes.
        on(pages.start..huge.start, Advice::Random);
        on(huge.end..pages.end, Advice::Random);
    }
    on(huge, Advice::HugePage);
    if is_dense {
        let is_write = direction == Direction::Write;
        on(pages.clone(), if is_write { Advice::PopulateWrite } else { Advice::PopulateRead });
    }
}
