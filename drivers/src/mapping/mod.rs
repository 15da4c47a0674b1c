//! Moving bytes through a mapping of the page cache, where that is worth its cost.

mod fault;

use std::{ops::Range, os::fd::AsFd};

use memmap2::{Advice, MmapOptions, MmapRaw};
use mpio_base::HUGE_PAGE;
use mpio_engine::driver::{Direction, Driver, MappedWindow, Mapping, Piece};
use rustix::param::page_size;

use crate::{
    descriptor::{Descriptor, LARGEST_FOLIO},
    mount::FileSystem,
    os,
    plain::PlainFile,
};

/// What a mapping may waste, for each byte of its span and for each block that it saves a call for.
/// The page cache has large pages, and one store allocates or makes dirty the whole of such a page.
const WASTE_FOR_A_BYTE: u64 = 1;
const WASTE_FOR_A_BLOCK: u64 = 512;

const HUGE: u64 = HUGE_PAGE as u64;

impl Mapping for PlainFile {
    fn copy(
        &self,
        window: &MappedWindow,
        copy: &mut dyn FnMut(*mut u8, u64),
    ) -> std::io::Result<bool> {
        let (MappedWindow { direction, span, .. }, page) = (window, page_size() as u64);
        let (is_write, is_dense) = (*direction == Direction::Write, window.widest_gap < page);
        let is_too_dear = |blocks| {
            let worth = (span.end - span.start) * WASTE_FOR_A_BYTE + blocks * WASTE_FOR_A_BLOCK;
            (is_write && !is_dense) || waste(&self.file, *direction, span) > worth
        };
        if window.blocks.is_some_and(is_too_dear) {
            return Ok(false);
        }
        if is_write && is_dense {
            self.reserve(span.clone(), span.end);
        }
        if self.size()? < span.end {
            if !is_write {
                return Ok(false);
            }
            // Unlike truncating, writing never shrinks the file. This byte gets its value later.
            self.write(&[Piece { offset: window.last, bytes: &[0] }])?;
        }
        let pages = span.start - span.start % page..span.end.next_multiple_of(page);
        let (mut options, file) = (MmapOptions::new(), self.file.as_fd());
        options.offset(pages.start).len((pages.end - pages.start) as usize);
        let mapped =
            if is_write { options.map_raw(&file) } else { options.map_raw_read_only(&file) };
        let Ok(map) = mapped else { return Ok(false) };
        advise(&map, &pages, *direction, is_dense);
        let has_survived = fault::survive(&map, || copy(map.as_mut_ptr(), pages.start)).is_some();
        drop(map);
        // A file cut short within the last page gives no fault, only zeros.
        Ok(has_survived && self.size()? >= span.end)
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

/// The most bytes that touching the span's pages through a mapping allocates or dirties needlessly.
fn waste(file: &Descriptor, direction: Direction, span: &Range<u64>) -> u64 {
    match (direction, file.system()) {
        (Direction::Read, FileSystem::Tmpfs) if is_sparse(file) => u64::MAX,
        (Direction::Read, _) | (_, FileSystem::Tmpfs) => 0,
        // A store makes its whole folio dirty, and allocates the folio's holes.
        (Direction::Write, _) => {
            let page = page_size() as u64;
            let before = span.start / LARGEST_FOLIO * LARGEST_FOLIO..span.start / page * page;
            let after = span.end.next_multiple_of(page)..span.end.next_multiple_of(LARGEST_FOLIO);
            let within_file = |side: &Range<u64>| {
                file.cached_size().unwrap_or(u64::MAX).clamp(side.start, side.end) - side.start
            };
            let sides = [before, after].into_iter().filter(|side| !side.is_empty());
            sides.map(|side| clean_bytes(file, &side).unwrap_or_else(|| within_file(&side))).sum()
        }
    }
}

fn is_sparse(file: &Descriptor) -> bool {
    !os::stat(file.as_fd()).is_ok_and(|status| status.st_blocks * 512 >= status.st_size)
}

/// How much of the range is in the page cache and not dirty, if Linux can tell.
fn clean_bytes(file: &Descriptor, range: &Range<u64>) -> Option<u64> {
    if file.system() == FileSystem::Overlay {
        return None;
    }
    let (cached, dirty) = os::cached_pages(file.as_fd(), range)?;
    Some(cached.saturating_sub(dirty) * page_size() as u64)
}
