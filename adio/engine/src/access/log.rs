//! Writes that a rank holds in memory, in the order in which they were made.

use std::{mem, ops::Range};

use mpio_base::{Result, buffer_pool};
use mpio_layout::{Layout, Runs};

use super::{Data, Selection};
use crate::observe::Observer;

/// What an entry takes besides its bytes: in a list that may be half empty, and in an [`Index`].
const ENTRY_COST: u64 = 2 * size_of::<Entry>() as u64 + 16;
const STRIDED_COST: u64 = ENTRY_COST + size_of::<Selection>() as u64;

#[derive(Default)]
pub(crate) struct Log {
    /// Each is filled up to its capacity and never moved.
    chunks: Vec<Vec<u8>>,
    entries: Vec<Entry>,
    /// From the lowest byte of any entry to the highest.
    pub span: Range<u64>,
    pub bytes: u64,
    pub blocks: u64,
    /// Every offset and length, or-ed together.
    pub bits: u64,
    /// Whether some entry starts before the end of an earlier one.
    pub steps_back: bool,
    /// How much memory it takes.
    pub cost: u64,
}

/// One write, or several that continue each other in the file.
struct Entry {
    offset: u64,
    len: u64,
    chunk: usize,
    start: usize,
    /// Unless it is one block.
    selection: Option<Box<Selection>>,
}

impl Entry {
    fn selection(&self) -> Selection {
        let block = || Selection::whole(Layout::block(self.offset as i64, self.len));
        self.selection.as_deref().cloned().unwrap_or_else(block)
    }

    fn span(&self) -> Range<u64> {
        self.selection.as_ref().map_or(self.offset..self.offset + self.len, |it| it.span())
    }

    fn blocks(&self) -> u64 {
        self.selection.as_ref().map_or(1, |it| self.len.div_ceil(it.layout().mean_block()))
    }

    /// The entry for some of its positions.
    fn part(&self, stream: Range<u64>) -> Self {
        let selection = self.selection().slice(stream.clone());
        Self {
            offset: selection.offset_at(0),
            len: selection.len,
            chunk: self.chunk,
            start: self.start + stream.start as usize,
            selection: self.selection.is_some().then(|| Box::new(selection)),
        }
    }
}

/// The smallest range that holds two others, of which the first may be empty.
pub(crate) fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    if a.is_empty() { b.clone() } else { a.start.min(b.start)..a.end.max(b.end) }
}

pub(crate) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Log {
    /// A log without holes gains nothing from growing beyond this, so it starts on its way.
    pub const DENSE_ENOUGH: u64 = 2 << 20;

    /// The size of a chunk, unless the memory is small or one write is larger.
    pub const CHUNK: u64 = 1 << 20;

    /// Leaves some of its memory to the next log, and gives its cost.
    pub fn recycle(self) -> u64 {
        let is_usual =
            |chunk: &Vec<u8>| (Self::CHUNK / 8..=Self::CHUNK).contains(&(chunk.capacity() as u64));
        self.chunks.into_iter().filter(is_usual).for_each(buffer_pool::give);
        self.cost
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What a selection costs to hold besides its bytes. It keeps its layout alive.
    pub fn overhead(selection: &Selection) -> u64 {
        if selection.layout().is_contiguous() {
            return ENTRY_COST;
        }
        let mut cost = STRIDED_COST;
        selection.runs(&(0..selection.len), &mut |runs| {
            cost += if let Runs::Listed { .. } = runs { 16 * runs.count() } else { 0 };
        });
        cost
    }

    #[inline]
    fn has_room(&self, len: u64) -> bool {
        self.chunks.last().is_some_and(|last| (last.capacity() - last.len()) as u64 >= len)
    }

    #[inline]
    fn is_continued_by(&self, selection: &Selection) -> bool {
        let is_before = |last: &Entry| {
            last.selection.is_none()
                && last.chunk + 1 == self.chunks.len()
                && last.offset + last.len == selection.offset_at(0)
        };
        selection.layout().is_contiguous() && self.entries.last().is_some_and(is_before)
    }

    /// How much [`Log::push`] would add to the cost, if a new chunk had at least this size.
    #[inline]
    pub fn growth(&self, selection: &Selection, chunk: u64) -> u64 {
        match self.has_room(selection.len) {
            true if self.is_continued_by(selection) => 0,
            true => Self::overhead(selection),
            false => Self::overhead(selection) + chunk.max(selection.len),
        }
    }

    /// Copies an ascending write that is not empty, for which `growth` has been set aside.
    #[inline]
    pub fn push(
        &mut self,
        (selection, data): (&Selection, &mut Data),
        (chunk, growth): (u64, u64),
        observer: &Observer,
    ) -> Result<()> {
        self.cost += growth;
        let (len, span) = (selection.len, selection.span());
        if !self.has_room(len) {
            let size = chunk.max(len) as usize;
            let mut bytes = buffer_pool::take_exactly(size).map_err(std::io::Error::from)?;
            // The first chunk may be all that a few small writes need.
            buffer_pool::populate(
                &mut bytes,
                if self.chunks.is_empty() { len as usize } else { size },
            );
            self.chunks.push(bytes);
        }
        let (continues, chunk) = (self.is_continued_by(selection), self.chunks.len() - 1);
        let start = self.chunks[chunk].len();
        data.append_to(&mut self.chunks[chunk], observer)?;
        let is_block = selection.layout().is_contiguous();
        match self.entries.last_mut() {
            Some(last) if continues => last.len += len,
            _ => {
                let selection = (!is_block).then(|| Box::new(selection.clone()));
                let entry = Entry { offset: span.start, len, chunk, start, selection };
                self.blocks += entry.blocks();
                self.entries.push(entry);
            }
        }
        self.bits |= 1 << selection.alignment_bits().min(63);
        self.steps_back |= span.start < self.span.end;
        (self.span, self.bytes) = (hull(&self.span, &span), self.bytes + len);
        Ok(())
    }

    /// Takes in a log that has none of its bytes.
    pub fn append(&mut self, other: &mut Self) {
        let Self { chunks, entries, span, bytes, blocks, bits, steps_back, cost } =
            mem::take(other);
        self.cost += cost;
        if !entries.is_empty() {
            let first = self.chunks.len();
            self.chunks.extend(chunks);
            self.entries
                .extend(entries.into_iter().map(|it| Entry { chunk: first + it.chunk, ..it }));
            self.steps_back |= steps_back || span.start < self.span.end;
            self.span = hull(&self.span, &span);
            (self.bytes, self.blocks, self.bits) =
                (self.bytes + bytes, self.blocks + blocks, self.bits | bits);
        }
    }

    /// Drops its bytes in ascending ranges.
    pub fn discard(&mut self, ranges: &[Range<u64>]) {
        let mut kept = Vec::with_capacity(self.entries.len());
        for entry in mem::take(&mut self.entries) {
            let (span, mut position) = (entry.span(), 0);
            let later = &ranges[ranges.partition_point(|range| range.end <= span.start)..];
            for range in later.iter().take_while(|range| range.start < span.end) {
                let gone = entry.selection().clip(range);
                if !gone.is_empty() {
                    kept.extend((position < gone.start).then(|| entry.part(position..gone.start)));
                    self.bits |= range.start | range.end;
                    self.cost += if position < gone.start { STRIDED_COST } else { 0 };
                    position = gone.end;
                }
            }
            match position {
                0 => kept.push(entry),
                _ => kept.extend((position < entry.len).then(|| entry.part(position..entry.len))),
            }
        }
        let Some(last) = kept.last() else { return *self = Self::default() };
        // Bytes that are overwritten right after their write then take no room.
        for freed in self.chunks.drain(last.chunk + 1..) {
            self.cost -= freed.capacity() as u64;
        }
        self.chunks[last.chunk].truncate(last.start + last.len as usize);
        self.span = kept.iter().fold(0..0, |span, entry| hull(&span, &entry.span()));
        self.bytes = kept.iter().map(|entry| entry.len).sum();
        self.blocks = kept.iter().map(Entry::blocks).sum();
        self.entries = kept;
    }

    fn bytes_of(&self, entry: &Entry) -> &[u8] {
        &self.chunks[entry.chunk][entry.start..][..entry.len as usize]
    }

    /// Each entry's place in the file, and its bytes.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (Selection, &[u8])> {
        self.entries.iter().map(|entry| (entry.selection(), self.bytes_of(entry)))
    }

    /// Sorts the entries into windows. `window_at` gives the number and the end of the window that
    /// holds an offset.
    pub fn index(&self, window_at: impl Fn(u64) -> (u64, u64)) -> Index<'_> {
        let (mut pairs, mut last) = (Vec::with_capacity(self.entries.len()), (0, 0..0));
        for (number, entry) in self.entries.iter().enumerate() {
            if entry.selection.is_none()
                && last.1.contains(&entry.offset)
                && entry.offset + entry.len <= last.1.end
            {
                pairs.push((last.0, number));
                continue;
            }
            let (selection, mut position) = (entry.selection(), 0);
            while position < entry.len {
                let offset = selection.offset_at(position);
                let (window, end) = window_at(offset);
                pairs.push((window, number));
                (position, last) = (selection.position_at(end), (window, offset..end));
            }
        }
        pairs.sort_unstable();
        Index { log: self, pairs }
    }
}

/// The entries of a log by window, and within a window from the oldest to the newest.
pub(crate) struct Index<'a> {
    log: &'a Log,
    pairs: Vec<(u64, usize)>,
}

impl Index<'_> {
    /// The numbers of the windows that have any bytes, in ascending order.
    pub fn windows(&self) -> impl Iterator<Item = u64> {
        self.pairs.chunk_by(|a, b| a.0 == b.0).map(|pairs| pairs[0].0)
    }

    /// Copies the bytes of a window to their places, later ones over earlier ones, and passes those
    /// places to `visit`.
    ///
    /// # Safety
    /// `memory` is writable, and stands for all of `range`.
    pub unsafe fn fill(
        &self,
        (window, range): (u64, &Range<u64>),
        memory: *mut u8,
        visit: &mut impl FnMut(Runs<'_>),
    ) {
        let pairs = &self.pairs[self.pairs.partition_point(|pair| pair.0 < window)..];
        for &(_, number) in pairs.iter().take_while(|pair| pair.0 == window) {
            let entry = &self.log.entries[number];
            let selection = entry.selection();
            let stream = selection.clip(range);
            let bytes = &self.log.bytes_of(entry)[stream.start as usize..stream.end as usize];
            let to = selection.place(stream.start, memory, range.start);
            let positions = to.position..to.position + bytes.len() as u64;
            // SAFETY: the stream is clipped to the range, for which the caller vouches.
            unsafe { to.layout.scatter(to.base, positions, bytes.as_ptr()) };
            selection.runs(&stream, visit);
        }
    }
}
