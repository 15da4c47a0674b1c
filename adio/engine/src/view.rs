//! File views, and the bytes of the file that one access selects through a view.

use std::ops::Range;

use mpio_layout::{Datatype, Layout, MAX_BYTES, Order, Primitive, Runs};

use crate::{Datarep, data::Place};
use mpio_base::{Class, Error, Result, ensure};

/// A view as the user gives it.
#[derive(Clone, Debug)]
pub struct View {
    /// In bytes. `None` is `MPI_DISPLACEMENT_CURRENT`, which a file never reports.
    pub displacement: Option<i64>,
    pub etype: Datatype,
    pub filetype: Datatype,
    pub datarep: Datarep,
}

impl Default for View {
    fn default() -> Self {
        let (etype, filetype) = (Primitive::Byte.into(), Primitive::Byte.into());
        Self { displacement: Some(0), etype, filetype, datarep: Datarep::Native }
    }
}

/// A view that has been checked, with its sizes as they are in the file.
#[derive(Clone)]
pub(crate) struct Tiling {
    pub view: View,
    pub etype_size: u64,
    pub etype_extent: i64,
    tile: Datatype,
}

fn too_far() -> Error {
    Error::new(Class::Arg, "the offset lies beyond 2^62 bytes")
}

impl Tiling {
    pub fn new(view: View, writable: bool) -> Result<Self> {
        let displacement = view.displacement.unwrap_or(0);
        ensure!(
            (0..=MAX_BYTES).contains(&displacement),
            Arg,
            "the displacement {displacement} is not from 0 to 2^62"
        );
        let (etype, tile) =
            (view.datarep.in_file(&view.etype)?, view.datarep.in_file(&view.filetype)?);
        for (what, layout) in [("etype", etype.layout()), ("filetype", tile.layout())] {
            ensure!(layout.bounds().start >= 0, Type, "the {what} has a negative displacement");
            ensure!(
                layout.order() != Order::Unordered,
                Type,
                "the displacements of the {what} decrease"
            );
            ensure!(
                !writable || layout.order() == Order::Ascending,
                Type,
                "the {what} overlaps itself in a writable file"
            );
        }
        let (etype_size, size) = (etype.size(), tile.size());
        ensure!(
            size.is_multiple_of(etype_size),
            Type,
            "a filetype of {size} bytes is not made of etypes of {etype_size}"
        );
        ensure!(size == 0 || tile.extent() >= 0, Type, "the filetype has a negative extent");
        Ok(Self { view, etype_size, etype_extent: etype.extent(), tile })
    }

    fn displacement(&self) -> i64 {
        self.view.displacement.unwrap_or(0)
    }

    /// Where the view starts, if it has no holes.
    pub fn contiguous_from(&self) -> Option<i64> {
        let layout = self.tile.layout();
        let is_contiguous = layout.size() > 0
            && layout.is_contiguous()
            && self.tile.extent() == layout.size() as i64;
        is_contiguous.then(|| self.displacement().saturating_add(layout.bounds().start))
    }

    /// How many etypes an access of `len` bytes is.
    pub fn etypes(&self, len: u64) -> Result<i64> {
        let size = self.etype_size;
        ensure!(
            len.is_multiple_of(size),
            Type,
            "{len} bytes are not a whole number of etypes of {size}"
        );
        Ok((len / size.max(1)) as i64)
    }

    /// The `len` visible bytes from an offset in etypes on.
    #[inline]
    pub fn select(&self, offset: i64, len: u64) -> Result<Selection> {
        ensure!(offset >= 0, Arg, "the offset is negative ({offset})");
        if len == 0 {
            return Ok(Selection::EMPTY);
        }
        let size = self.tile.size();
        ensure!(size > 0, Type, "the filetype selects no bytes");
        let position = (offset as u64)
            .checked_mul(self.etype_size)
            .filter(|&position| position <= MAX_BYTES as u64);
        let position = position.ok_or_else(too_far)?;
        if let Some(start) = self.contiguous_from() {
            let layout =
                Layout::block(position as i64, len).shifted(start).map_err(|_| too_far())?;
            return Ok(Selection::whole(layout));
        }
        let (tile, start) = (position / size, position % size);
        let layout = ((tile as i64).checked_mul(self.tile.extent()))
            .and_then(|distance| distance.checked_add(self.displacement()))
            .and_then(|distance| {
                self.tile.tiled((start + len).div_ceil(size) as i64).ok()?.shifted(distance).ok()
            });
        let selection = Selection { layout: layout.ok_or_else(too_far)?, start, len };
        let Range { start, end } = selection.span();
        let is_block = selection.is_ascending() && end - start == len;
        Ok(if is_block { Selection::whole(Layout::block(start as i64, len)) } else { selection })
    }

    /// The byte of the file where an offset in etypes lies.
    pub fn byte_offset(&self, offset: i64) -> Result<i64> {
        if self.tile.size() == 0 {
            return self.select(offset, 0).map(|_| self.displacement());
        }
        Ok(self.select(offset, 1)?.offset_at(0) as i64)
    }

    /// The offset of the first etype that starts at or after the end of the file.
    pub fn end_offset(&self, file_size: u64) -> i64 {
        let is_inside =
            |offset| self.byte_offset(offset).is_ok_and(|byte| (byte as u64) < file_size);
        // Tiles with no extent all lie on the first, so there the search ends with that one.
        let one_tile = (self.tile.size() / self.etype_size.max(1)) as i64;
        let (mut low, mut high) =
            (0, if self.tile.extent() > 0 && one_tile > 0 { MAX_BYTES } else { one_tile });
        while low < high {
            let middle = low + (high - low) / 2;
            if is_inside(middle) { low = middle + 1 } else { high = middle }
        }
        low
    }
}

/// Part of the stream of a layout whose offsets are file bytes. Positions count from that part.
pub(crate) struct Selection {
    layout: Layout,
    start: u64,
    pub len: u64,
}

impl Selection {
    pub const EMPTY: Self = Self { layout: Layout::EMPTY, start: 0, len: 0 };

    pub fn whole(layout: Layout) -> Self {
        Self { len: layout.size(), start: 0, layout }
    }

    /// The layout that the selection is part of.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn is_ascending(&self) -> bool {
        self.layout.order() == Order::Ascending
    }

    pub fn offset_at(&self, position: u64) -> u64 {
        self.layout.offset_at(self.start + position) as u64
    }

    /// How many bytes of an ascending selection lie below an offset.
    pub fn position_at(&self, offset: u64) -> u64 {
        let position = self.layout.position_at(offset.try_into().unwrap_or(i64::MAX));
        position.saturating_sub(self.start).min(self.len)
    }

    /// The positions of an ascending selection that lie in a range of the file.
    pub fn clip(&self, window: &Range<u64>) -> Range<u64> {
        self.position_at(window.start)..self.position_at(window.end)
    }

    /// A range of the file that holds the whole selection.
    pub fn span(&self) -> Range<u64> {
        self.span_of(&(0..self.len))
    }

    /// A range of the file that holds some positions; the least one if the selection ascends.
    pub fn span_of(&self, stream: &Range<u64>) -> Range<u64> {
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

    /// The selection from a position on, in memory that holds the file's bytes from `offset` on.
    pub fn place(&self, position: u64, memory: *mut u8, offset: u64) -> Place<'_> {
        Place {
            layout: &self.layout,
            base: memory.wrapping_sub(offset as usize),
            position: self.start + position,
        }
    }
}
