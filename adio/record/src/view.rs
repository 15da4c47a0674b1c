//! A recorded file view, and the bytes of the file that an access selects through it.

use std::{ops::Range, sync::Arc};

use bincode::{Decode, Encode};
use mpio_layout::{Constructor, Datatype, Error, Layout, MAX_BYTES, Order, Primitive};

use crate::Shape;

/// All sizes are those in the file, whatever its data representation.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct View {
    /// The first byte that the view shows.
    pub start: u64,
    pub etype_size: u64,
    /// `None` if it is the same as in this handle's last view.
    pub filetype: Option<Arc<Shape>>,
    pub extent: i64,
    pub datarep: String,
}

/// A view that can say where its bytes are.
#[derive(Clone, Debug)]
pub struct Tiling {
    /// Its filetype is always given.
    pub view: View,
    tile: Datatype,
    is_contiguous: bool,
}

/// The view that a file has when it is opened.
impl Default for Tiling {
    fn default() -> Self {
        let tile = Datatype::from(Primitive::Byte);
        let filetype = Some(Shape::of(tile.layout(), 1).into());
        let view = View { start: 0, etype_size: 1, filetype, extent: 1, datarep: "native".into() };
        Self { view, tile, is_contiguous: true }
    }
}

impl Tiling {
    /// The view that follows this one.
    pub fn then(&self, view: &View) -> Result<Self, Error> {
        let Some(filetype) = &view.filetype else {
            let view = View { filetype: self.view.filetype.clone(), ..view.clone() };
            return Ok(Self { view, ..self.clone() });
        };
        let (of, extent) = (filetype.datatype()?, view.extent);
        let is_contiguous = of.layout().is_contiguous() && of.size() as i64 == extent && extent > 0;
        let tile = Datatype::new(Constructor::Resized { lower_bound: 0, extent, of })?;
        Ok(Self { view: view.clone(), tile, is_contiguous })
    }

    /// A datatype of bytes, with the view's extent.
    pub fn filetype(&self) -> &Datatype {
        &self.tile
    }

    /// So many bytes from an offset in etypes on, unless there are none or the view has no room.
    pub fn select(&self, offset: u64, bytes: u64) -> Option<Selection> {
        let within = |number: Option<u64>| number.filter(|&it| it <= MAX_BYTES as u64);
        let position = within(offset.checked_mul(self.view.etype_size))?;
        let (start, size) = (within(Some(self.view.start))?, self.tile.size());
        within(position.checked_add(bytes)).filter(|_| bytes > 0 && size > 0)?;
        if self.is_contiguous {
            let first = within(start.checked_add(position + bytes))? - bytes;
            return Some(Selection { layout: Layout::block(first as i64, bytes), part: 0..bytes });
        }
        let part = position % size..position % size + bytes;
        let first = ((position / size) as i64).checked_mul(self.tile.extent())?;
        let layout = self.tile.tiled(part.end.div_ceil(size) as i64).ok()?;
        let layout = layout.shifted(first.checked_add(start as i64)?).ok()?;
        (layout.bounds().start >= 0).then_some(Selection { layout, part })
    }
}

/// Some bytes of a file; at least one.
pub struct Selection {
    layout: Layout,
    /// Which positions of the layout.
    part: Range<u64>,
}

impl Selection {
    fn is_ascending(&self) -> bool {
        self.layout.order() == Order::Ascending
    }

    /// From its first byte to the end of its last.
    pub fn span(&self) -> Range<u64> {
        let [first, last] =
            [self.part.start, self.part.end - 1].map(|it| self.layout.offset_at(it));
        first.min(last) as u64..first.max(last) as u64 + 1
    }

    /// About how many contiguous blocks it has.
    pub fn block_count(&self) -> u64 {
        let (span, bytes) = (self.span(), self.part.end - self.part.start);
        match span.end - span.start == bytes {
            true => 1,
            false => bytes.div_ceil(self.layout.mean_block().max(1)).max(2),
        }
    }

    /// A view that overlaps itself counts as holding all of its span.
    pub fn contains(&self, offset: u64) -> bool {
        let below = |offset: u64| self.layout.position_at(offset as i64);
        self.span().contains(&offset) && (!self.is_ascending() || below(offset + 1) > below(offset))
    }

    /// Calls `visit` with each block in turn.
    pub fn blocks(&self, mut visit: impl FnMut(Range<u64>)) {
        self.layout.runs(self.part.clone(), &mut |runs| {
            runs.for_each(|offset, len| visit(offset as u64..offset as u64 + len));
        });
    }
}
