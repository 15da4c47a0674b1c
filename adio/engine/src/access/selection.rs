//! The bytes of the file that one access selects.

use std::ops::Range;

use mpio_layout::{Layout, Order, Runs};

/// A layout at an address, and the position in its stream where a copy begins.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub layout: &'a Layout,
    pub base: *mut u8,
    pub position: u64,
}

/// Part of the stream of a layout whose offsets are file bytes. Positions count from that part.
#[derive(Clone)]
pub(crate) struct Selection {
    layout: Layout,
    start: u64,
    pub len: u64,
    span: Range<u64>,
}

impl Selection {
    pub const EMPTY: Self = Self { layout: Layout::EMPTY, start: 0, len: 0, span: 0..0 };

    #[inline]
    pub fn whole(layout: Layout) -> Self {
        let Range { start, end } = if layout.size() > 0 { layout.bounds() } else { 0..0 };
        Self { len: layout.size(), start: 0, span: start as u64..end as u64, layout }
    }

    /// So many bytes of a layout's stream, from a position on.
    pub fn part(layout: Layout, start: u64, len: u64) -> Self {
        let mut part = Self { start, len, ..Self::whole(layout) };
        if len < part.layout.size() {
            part.span = part.find_span(&(0..len));
        }
        part
    }

    pub fn slice(self, stream: Range<u64>) -> Self {
        Self::part(self.layout, self.start + stream.start, stream.end - stream.start)
    }

    /// The layout that the selection is part of.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn is_ascending(&self) -> bool {
        self.layout.order() == Order::Ascending
    }

    #[inline]
    pub fn offset_at(&self, position: u64) -> u64 {
        self.layout.offset_at(self.start + position) as u64
    }

    /// How many bytes of an ascending selection lie below an offset.
    pub fn position_at(&self, offset: u64) -> u64 {
        if offset >= self.span.end {
            return self.len;
        }
        let position = self.layout.position_at(offset.try_into().unwrap_or(i64::MAX));
        position.saturating_sub(self.start).min(self.len)
    }

    /// The positions of an ascending selection that lie in a range of the file.
    pub fn clip(&self, window: &Range<u64>) -> Range<u64> {
        self.position_at(window.start)..self.position_at(window.end)
    }

    /// A range of the file that holds the whole selection.
    #[inline]
    pub fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    /// A range of the file that holds some positions; the least one if the selection ascends.
    #[inline]
    pub fn span_of(&self, stream: &Range<u64>) -> Range<u64> {
        if *stream == (0..self.len) { self.span() } else { self.find_span(stream) }
    }

    fn find_span(&self, stream: &Range<u64>) -> Range<u64> {
        if stream.is_empty() {
            0..0
        } else if self.is_ascending() {
            self.offset_at(stream.start)..self.offset_at(stream.end - 1) + 1
        } else {
            self.layout.bounds().start as u64..self.layout.bounds().end as u64
        }
    }

    pub fn runs(&self, stream: &Range<u64>, visit: &mut impl FnMut(Runs<'_>)) {
        self.layout.runs(self.start + stream.start..self.start + stream.end, visit);
    }

    /// Every block starts and ends on a multiple of two to this power.
    pub fn alignment_bits(&self) -> u32 {
        self.layout.alignment_bits().min((self.start | self.len).trailing_zeros())
    }

    /// Puts the bytes from a position on in their places, in a window that starts at an offset.
    pub fn scatter(&self, position: u64, bytes: &[u8], (offset, window): (u64, &mut [u8])) {
        let (len, to) = (bytes.len() as u64, self.place(position, window.as_mut_ptr(), offset));
        let span = self.span_of(&(position..position + len));
        assert!(offset <= span.start && span.end <= offset + window.len() as u64);
        // SAFETY: the window holds the span of these positions.
        unsafe { to.layout.scatter(to.base, to.position..to.position + len, bytes.as_ptr()) };
    }

    /// The selection from a position on, in memory that holds the file's bytes from `offset` on.
    pub fn place(&self, position: u64, memory: *mut u8, offset: u64) -> Place<'_> {
        Place {
            layout: &self.layout,
            base: memory.wrapping_sub(offset as usize),
            position: self.start + position,
        }
    }
}
