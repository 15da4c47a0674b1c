//! File views, and how an offset in etypes becomes a selection of the file's bytes.

use std::ops::Range;

use mpio_base::{Class, Error, Result, ensure};
use mpio_layout::{Datatype, Layout, MAX_BYTES, Order, Primitive};

use super::{Datarep, Selection};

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
    /// Where a tile without holes starts.
    dense_from: Option<i64>,
}

fn too_far() -> Error {
    Error::new(Class::Arg, "the offset lies beyond 2^62 bytes")
}

impl Tiling {
    pub fn new(view: View, writable: bool) -> Result<Self> {
        let displacement = view.displacement.unwrap_or(0);
        ensure!(
            (-MAX_BYTES..=MAX_BYTES).contains(&displacement),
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
        let is_dense = size > 0 && tile.layout().is_contiguous() && tile.extent() == size as i64;
        let dense_from = is_dense.then(|| tile.layout().bounds().start);
        Ok(Self { view, etype_size, etype_extent: etype.extent(), tile, dense_from })
    }

    pub fn check_displacement(&self) -> Result<()> {
        let displacement = self.displacement();
        ensure!(displacement >= 0, Arg, "the displacement {displacement} is not from 0 to 2^62");
        Ok(())
    }

    pub fn check_filetype(&self) -> Result<()> {
        let (size, etype) = (self.tile.size(), self.etype_size);
        ensure!(
            size.is_multiple_of(etype),
            Type,
            "a filetype of {size} bytes is not made of etypes of {etype}"
        );
        Ok(())
    }

    /// The filetype as it lies in the file.
    pub fn tile(&self) -> &Datatype {
        &self.tile
    }

    /// Whether the filetype selects no bytes.
    pub fn is_empty(&self) -> bool {
        self.tile.size() == 0
    }

    /// The extent of a filetype whose copies run backwards through the file.
    pub fn negative_extent(&self) -> Option<i64> {
        Some(self.tile.extent()).filter(|&extent| extent < 0 && !self.is_empty())
    }

    fn displacement(&self) -> i64 {
        self.view.displacement.unwrap_or(0)
    }

    /// Where the view starts, if it has no holes.
    #[inline]
    pub fn contiguous_from(&self) -> Option<i64> {
        self.dense_from.map(|start| self.displacement().saturating_add(start))
    }

    #[inline]
    pub fn check_len(&self, len: u64) -> Result<()> {
        let size = self.etype_size;
        ensure!(
            len.is_multiple_of(size),
            Type,
            "{len} bytes are not a whole number of etypes of {size}"
        );
        Ok(())
    }

    /// The `len` visible bytes from an offset in etypes on.
    #[inline(always)]
    pub fn select(&self, offset: i64, len: u64) -> Result<Selection> {
        self.select_after((offset, 0), len)
    }

    /// The same from some bytes into an etype on.
    #[inline(always)]
    pub fn select_after(&self, (offset, bytes): (i64, u64), len: u64) -> Result<Selection> {
        ensure!(offset >= 0, Arg, "the offset is negative ({offset})");
        if len == 0 {
            return Ok(Selection::EMPTY);
        }
        let position = (offset as u64)
            .checked_mul(self.etype_size)
            .and_then(|position| position.checked_add(bytes))
            .filter(|&position| position <= MAX_BYTES as u64);
        let position = position.ok_or_else(too_far)?;
        if let Some(start) = self.contiguous_from() {
            let layout =
                Layout::block(position as i64, len).shifted(start).map_err(|_| too_far())?;
            ensure!(
                layout.bounds().start >= 0,
                Arg,
                "the access reaches before the start of the file"
            );
            return Ok(Selection::whole(layout));
        }
        self.select_with_holes(position, len)
    }

    fn select_with_holes(&self, position: u64, len: u64) -> Result<Selection> {
        let size = self.tile.size();
        ensure!(size > 0, Type, "the filetype selects no bytes");
        let (tile, start) = (position / size, position % size);
        let layout = ((tile as i64).checked_mul(self.tile.extent()))
            .and_then(|distance| distance.checked_add(self.displacement()))
            .and_then(|distance| {
                self.tile.tiled((start + len).div_ceil(size) as i64).ok()?.shifted(distance).ok()
            });
        let layout = layout.ok_or_else(too_far)?;
        let is_inside = layout.bounds().start >= 0
            || layout.order() == Order::Ascending && layout.offset_at(start) >= 0;
        ensure!(is_inside, Arg, "the access reaches before the start of the file");
        let selection = Selection::part(layout, start, len);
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
        let one_tile = self.tile.size().div_ceil(self.etype_size.max(1)) as i64;
        let (mut low, mut high) =
            (0, if self.tile.extent() > 0 && one_tile > 0 { MAX_BYTES } else { one_tile });
        while low < high {
            let middle = low + (high - low) / 2;
            if is_inside(middle) { low = middle + 1 } else { high = middle }
        }
        low
    }
}
