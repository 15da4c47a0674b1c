//! Where the bytes of a datatype lie, as a tree that is never flattened.
//!
//! A regular pattern takes a few words whatever its size. Irregular ones are lists with prefix
//! sums, so that any position is found in logarithmic time.

mod builder;
mod cursor;
mod tree;

use std::{ops::Range, sync::Arc};

pub(crate) use builder::Builder;
pub use cursor::Runs;
pub use tree::Tree;

use crate::{Result, bounded, product, sum};

/// How the order of a layout's stream relates to the order of its offsets, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Each block starts at or after the end of the one before.
    Ascending,
    /// Blocks overlap, but none starts before the one before it.
    Overlapping,
    Unordered,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The offset of the first byte of the stream. All other offsets in the tree count from it.
    origin: i64,
    size: u64,
    lowest: i64,
    /// One past the highest byte.
    end: i64,
    /// Where the last block starts.
    last: i64,
    blocks: u64,
    widest_gap: u64,
    /// Every offset and length in the tree, or-ed together.
    bits: u64,
    order: Order,
    shape: Shape,
}

#[derive(Clone, Debug)]
enum Shape {
    Block,
    /// At least two copies, of which the first starts at the origin.
    Repeat {
        count: u64,
        stride: i64,
        child: Arc<Layout>,
    },
    /// Plain blocks, each given by its offset.
    List(Arc<Parts<i64>>),
    Sequence(Arc<Parts<Layout>>),
}

/// Part `i` holds the positions `sums[i]..sums[i + 1]`, and is never empty.
#[derive(Debug)]
struct Parts<T> {
    parts: Vec<T>,
    sums: Vec<u64>,
}

impl Order {
    /// The order at the seam between a layout and whatever starts at `next` from its origin.
    fn at_seam(end: i64, last: i64, next: i64) -> Self {
        if next >= end {
            Order::Ascending
        } else if next >= last {
            Order::Overlapping
        } else {
            Order::Unordered
        }
    }
}

impl Layout {
    pub const EMPTY: Layout = Layout::block(0, 0);

    /// `len` contiguous bytes at `offset`.
    pub const fn block(offset: i64, len: u64) -> Self {
        Self {
            origin: offset,
            size: len,
            lowest: 0,
            end: len as i64,
            last: 0,
            blocks: (len > 0) as u64,
            widest_gap: 0,
            bits: len,
            order: Order::Ascending,
            shape: Shape::Block,
        }
    }

    /// The given ranges of offsets, in their order.
    pub fn from_blocks(blocks: impl IntoIterator<Item = Range<u64>>) -> Result<Self> {
        let mut builder = Builder::default();
        for block in blocks.into_iter().filter(|block| !block.is_empty()) {
            let end = bounded(block.end.try_into().ok())?;
            builder.push_block(block.start as i64, end - block.start as i64)?;
        }
        builder.finish()
    }

    /// `count` copies, each `stride` bytes after the one before.
    #[inline(always)]
    pub(crate) fn repeated(self: &Arc<Self>, count: i64, stride: i64) -> Result<Self> {
        match product(count, self.size as i64)? as u64 {
            0 => Ok(Self::EMPTY),
            size if self.is_contiguous() && stride == self.end => {
                Self::block(self.origin, size).checked()
            }
            size => self.repeated_apart(count, stride, size),
        }
    }

    fn repeated_apart(self: &Arc<Self>, count: i64, stride: i64, size: u64) -> Result<Self> {
        if count == 1 {
            return Ok(Self::clone(self));
        }
        let reach = product(count - 1, stride)?;
        let count = count as u64;
        let shape = match &self.shape {
            Shape::Repeat { count: inner, stride: step, child }
                if product(*inner as i64, *step) == Ok(stride) =>
            {
                Shape::Repeat { count: count * inner, stride: *step, child: Arc::clone(child) }
            }
            _ => Shape::Repeat { count, stride, child: Arc::clone(self) },
        };
        let layout = Self {
            origin: self.origin,
            size,
            lowest: sum(self.lowest, reach.min(0))?,
            end: sum(self.end, reach.max(0))?,
            last: sum(self.last, reach)?,
            blocks: self.blocks * count,
            widest_gap: self.widest_gap.max(stride.saturating_sub(self.end).max(0) as u64),
            bits: self.bits | stride as u64,
            order: self.order.max(Order::at_seam(self.end, self.last, stride)),
            shape,
        };
        layout.checked()
    }

    /// The same bytes, `distance` further on.
    #[inline(always)]
    pub fn shifted(mut self, distance: i64) -> Result<Self> {
        if self.size > 0 {
            self.origin = sum(self.origin, distance)?;
        }
        self.checked()
    }

    #[inline(always)]
    fn checked(self) -> Result<Self> {
        sum(self.origin, self.lowest)?;
        sum(self.origin, self.end)?;
        Ok(self)
    }

    /// Bytes in the stream.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// From the lowest offset to one past the highest.
    pub fn bounds(&self) -> Range<i64> {
        self.origin + self.lowest..self.origin + self.end
    }

    pub fn order(&self) -> Order {
        self.order
    }

    pub fn is_contiguous(&self) -> bool {
        matches!(self.shape, Shape::Block)
    }

    /// The mean length of a block, rounded down; 0 if there is none.
    pub fn mean_block(&self) -> u64 {
        self.size / self.blocks.max(1)
    }

    /// The most bytes between one block of an ascending layout and the next.
    pub fn widest_gap(&self) -> u64 {
        self.widest_gap
    }

    /// Every block starts and ends on a multiple of two to this power.
    pub fn alignment_bits(&self) -> u32 {
        (self.bits | self.origin as u64).trailing_zeros()
    }
}
