//! Moving bytes through a mapping of the page cache, where that is worth its cost.

mod fault;

use std::{
    io, mem,
    ops::Range,
    os::fd::{AsFd, AsRawFd},
};

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};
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

/// In a file without holes, waste allocates nothing, and only adds to what is written back.
const MORE_WASTE_WITHOUT_HOLES: u64 = 8;

/// Rank 0 writes the small parts of several ranks, which may lie far apart.
const RECENT_FOLIOS: usize = 8;

const HUGE: u64 = HUGE_PAGE as u64;

/// A new mapping costs as much as a call for each of so many blocks.
const WORTH_A_MAPPING: u64 = 16;

/// So many pages that are in the cache are mapped in the time of a call. A store may dirty them all.
const PAGES_FOR_A_CALL: u64 = 4;

/// With fewer blocks, asking whether their pages are in the cache costs more than it can save.
const WORTH_ASKING_THE_CACHE: u64 = 8;

/// Populating costs a call, and saves about half of a fault for each page.
const WORTH_POPULATING: u64 = 32 << 10;

/// The folios in which a file's last short writes began, the latest last.
#[derive(Default)]
pub(crate) struct RecentFolios {
    folios: Vec<RecentFolio>,
    /// Whether a store may have passed without a fault, which is what sets a file's time.
    owes_time: bool,
}

/// Short writes share one mapping of it and of the next folio.
#[derive(Default)]
struct RecentFolio {
    start: u64,
    /// Of the writes to it that have gone without a mapping.
    bytes: u64,
    blocks: u64,
    map: Option<MmapRaw>,
    /// The file's size after the last write through the mapping.
    size: u64,
}

impl RecentFolios {
    fn at(&mut self, start: u64) -> &mut RecentFolio {
        let mut take = |is_it: &dyn Fn(&RecentFolio) -> bool| {
            self.folios.iter().rposition(is_it).map(|index| self.folios.remove(index))
        };
        let folio = take(&|it| it.start == start).unwrap_or_else(|| {
            // Writes that have paid for one folio and go on into the next will pay for that too.
            let before = take(&|it| it.map.is_some() && it.start + LARGEST_FOLIO == start);
            RecentFolio { start, map: None, ..before.unwrap_or_default() }
        });
        if self.folios.len() == RECENT_FOLIOS {
            self.folios.remove(0);
        }
        self.owes_time |= folio.map.is_some();
        self.folios.push(folio);
        self.folios.last_mut().expect("it was just added")
    }

    pub fn settle_time(&mut self, file: &Descriptor) {
        if mem::take(&mut self.owes_time) {
            // SAFETY: without times, the call takes the present. A failure loses no data.
            unsafe { libc::futimens(file.as_fd().as_raw_fd(), std::ptr::null()) };
        }
    }
}

impl Mapping for PlainFile {
    fn copy(&self, window: &MappedWindow, copy: &mut dyn FnMut(*mut u8, u64)) -> io::Result<bool> {
        let MappedWindow { direction, span, .. } = window;
        let (is_write, len) = (*direction == Direction::Write, span.end - span.start);
        let (folio, is_dense) = (span.start / LARGEST_FOLIO * LARGEST_FOLIO, is_dense(window));
        let fills_folio = is_dense && !whole_huge_pages(span).is_empty();
        if is_write && !self.saves_calls(window, fills_folio) {
            return Ok(false);
        }
        let is_short = is_write && len <= LARGEST_FOLIO && !fills_folio;
        if let Some(blocks) = window.blocks.filter(|_| is_short)
            && let Some(mut recent) = self.recent.try_lock()
        {
            return self.copy_to_folio(recent.at(folio), (window, blocks), copy);
        }
        let is_too_dear = |blocks| {
            is_write && blocks < WORTH_A_MAPPING
                || !is_worth(&self.file, waste(&self.file, *direction, span), (len, blocks))
        };
        if window.blocks.is_some_and(is_too_dear) {
            return Ok(false);
        }
        if is_write && is_dense {
            self.reserve(span.clone(), span.end);
        }
        // A large folio that is mapped whole takes one fault. Otherwise each of its pages takes one,
        // and each of those goes through all its blocks.
        let folios = folio..span.end.next_multiple_of(LARGEST_FOLIO);
        let Some(map) = self.reach(window)?.then(|| self.map(*direction, &folios)).flatten() else {
            return Ok(false);
        };
        advise((&map, &folios), window);
        Ok(self.copy_through((&map, folios.start), span, copy)?.is_some())
    }
}

impl PlainFile {
    /// Whether a write through a mapping beats a call for each block, without filling wide holes. The fault that
    /// brings a small page in costs as much as a call, and one for a page that is in the cache much less.
    fn saves_calls(&self, window: &MappedWindow, fills_folio: bool) -> bool {
        let Some(blocks) = window.blocks else { return true };
        let (MappedWindow { span, wide_gaps, .. }, page) = (window, page_size() as u64);
        let len = span.end - span.start;
        let are_close = len / blocks <= 2 * page;
        // A read may have left a large folio over a wide gap.
        let may_fill_holes = || {
            !is_dense(window) && clean_bytes(&self.file, span) > Some(0) && is_sparse(&self.file)
        };
        if fills_folio && (are_close || *wide_gaps == 0)
            || is_dense(window) && len / blocks <= page
            || are_close && blocks >= 2 * (len - wide_gaps).div_ceil(page) && !may_fill_holes()
        {
            return true;
        }
        let is_cached = |(cached, _)| cached * page >= len;
        blocks >= WORTH_ASKING_THE_CACHE
            && len / blocks <= PAGES_FOR_A_CALL * page
            && os::cached_pages(self.file.as_fd(), span).is_some_and(is_cached)
            && !is_sparse(&self.file)
    }

    /// The mapping is made once the writes without one have cost as much as it wastes.
    fn copy_to_folio(
        &self,
        recent: &mut RecentFolio,
        (window, blocks): (&MappedWindow, u64),
        copy: &mut dyn FnMut(*mut u8, u64),
    ) -> io::Result<bool> {
        let (span, start) = (&window.span, recent.start);
        if recent.map.is_none() {
            (recent.bytes, recent.blocks) =
                (recent.bytes + span.end - span.start, recent.blocks + blocks);
            if recent.blocks >= WORTH_A_MAPPING
                && is_worth(
                    &self.file,
                    waste(&self.file, Direction::Write, span),
                    (recent.bytes, recent.blocks),
                )
            {
                recent.map = self.map(Direction::Write, &(start..start + 2 * LARGEST_FOLIO));
                recent.map.iter().for_each(|map| _ = map.advise(Advice::Random));
            }
        }
        let Some(map) = recent.map.take() else { return Ok(false) };
        let is_reached = self.reach(window)?;
        if span.end - span.start >= WORTH_POPULATING {
            populate((&map, start), window);
        }
        let copied = is_reached.then(|| self.copy_through((&map, start), span, copy));
        let Some(size) = copied.transpose()?.flatten() else { return Ok(false) };
        let last_page = size - size % page_size() as u64;
        if mem::replace(&mut recent.size, size) < size && span.end > last_page {
            // When the file grows again, Linux interrupts each core that has its last page mapped.
            // SAFETY: the page stays in the page cache, with what was stored in it.
            let _ = unsafe {
                map.unchecked_advise_range(
                    UncheckedAdvice::DontNeed,
                    (last_page - start) as usize,
                    1,
                )
            };
        }
        recent.map = Some(map);
        Ok(true)
    }

    /// Says whether the file holds the window, after making it grow for a write.
    fn reach(&self, window: &MappedWindow) -> io::Result<bool> {
        let is_short = self.size()? < window.span.end;
        if is_short && window.direction == Direction::Write {
            // Unlike truncating, writing never shrinks the file. This byte gets its value later.
            return self.write(&[Piece { offset: window.last, bytes: &[0] }]).map(|()| true);
        }
        Ok(!is_short)
    }

    fn map(&self, direction: Direction, pages: &Range<u64>) -> Option<MmapRaw> {
        let (mut options, file) = (MmapOptions::new(), self.file.as_fd());
        options.offset(pages.start).len((pages.end - pages.start) as usize);
        match direction {
            Direction::Read => options.map_raw_read_only(&file).ok(),
            Direction::Write => options.map_raw(&file).ok(),
        }
    }

    /// Gives the file's size, unless the file has failed to hold the span.
    fn copy_through(
        &self,
        (map, offset): (&MmapRaw, u64),
        span: &Range<u64>,
        copy: &mut dyn FnMut(*mut u8, u64),
    ) -> io::Result<Option<u64>> {
        // A file cut short within the last page gives no fault, only zeros.
        let size = fault::survive(map, || copy(map.as_mut_ptr(), offset)).map(|()| self.size());
        Ok(size.transpose()?.filter(|size| *size >= span.end))
    }
}

fn is_worth(file: &Descriptor, waste: u64, (bytes, blocks): (u64, u64)) -> bool {
    let worth = bytes * WASTE_FOR_A_BYTE + blocks * WASTE_FOR_A_BLOCK;
    waste <= worth || waste <= worth * MORE_WASTE_WITHOUT_HOLES && !is_sparse(file)
}

/// Whether nearly every page of the span is touched.
fn is_dense(MappedWindow { span, wide_gaps, .. }: &MappedWindow) -> bool {
    *wide_gaps <= (span.end - span.start) / 8
}

/// The huge pages of which the span reaches every small page.
fn whole_huge_pages(span: &Range<u64>) -> Range<u64> {
    let page = page_size() as u64;
    (span.start / page * page).next_multiple_of(HUGE)..span.end.next_multiple_of(page) / HUGE * HUGE
}

/// Advice only makes things faster or smaller, so its failures do not matter.
fn advise_on((map, offset): (&MmapRaw, u64), range: Range<u64>, advice: Advice) {
    let (start, len) = (range.start - offset, range.end.saturating_sub(range.start));
    let _ = (len > 0).then(|| map.advise_range(advice, start as usize, len as usize));
}

fn advise((map, folios): (&MmapRaw, &Range<u64>), window: &MappedWindow) {
    let (at, huge) = ((map, folios.start), whole_huge_pages(&window.span));
    let huge = if is_dense(window) && !huge.is_empty() { huge } else { folios.end..folios.end };
    if window.direction == Direction::Write {
        // Reading ahead would bring in large pages, and a store into one fills all its holes.
        advise_on(at, folios.start..huge.start, Advice::Random);
        advise_on(at, huge.end..folios.end, Advice::Random);
    }
    advise_on(at, huge, Advice::HugePage);
    populate(at, window);
}

fn populate(at: (&MmapRaw, u64), window: &MappedWindow) {
    let (span, huge) = (window.span.clone(), whole_huge_pages(&window.span));
    match window.direction {
        _ if !is_dense(window) => {}
        Direction::Read => advise_on(at, span, Advice::PopulateRead),
        Direction::Write => {
            // Each fault would otherwise read its one small page.
            let huge = if huge.is_empty() { span.end..span.end } else { huge };
            advise_on(at, span.start..huge.start, Advice::WillNeed);
            advise_on(at, huge.end..span.end, Advice::WillNeed);
            advise_on(at, span, Advice::PopulateWrite);
        }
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
