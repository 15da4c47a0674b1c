//! What the plan needs to know of an access: of one rank's part, or of all parts together.

use std::ops::Range;

use bincode::{Decode, Encode};

use crate::{
    access::{Log, Selection},
    group::Merge,
};

#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct Shape {
    pub span: Range<u64>,
    pub bytes: u64,
    pub blocks: u64,
    /// The ranks that have any bytes.
    pub ranks: u64,
    /// The lengths of the ranks' own spans, added up.
    pub spans: u64,
    /// Every block starts and ends on a multiple of two to this power.
    pub alignment_bits: u32,
    /// Whether each rank's blocks follow each other in the file without overlapping.
    pub is_ascending: bool,
}

impl Shape {
    /// That of a selection that is not empty.
    #[inline]
    pub fn of(selection: &Selection) -> Self {
        let (bytes, layout) = (selection.len, selection.layout());
        if layout.is_contiguous() {
            return Self::block(selection.offset_at(0), bytes);
        }
        let span = selection.span();
        Self {
            spans: span.end - span.start,
            span,
            bytes,
            blocks: bytes.div_ceil(layout.mean_block()),
            ranks: 1,
            alignment_bits: selection.alignment_bits(),
            is_ascending: selection.is_ascending(),
        }
    }

    /// That of held writes, which go out in the order of the file.
    pub fn of_log(log: &Log) -> Self {
        let (bytes, blocks, alignment_bits) = (log.bytes, log.blocks, log.bits.trailing_zeros());
        Self {
            bytes,
            blocks,
            alignment_bits,
            ..Self::block(log.span.start, log.span.end - log.span.start)
        }
    }

    /// That of one block.
    #[inline]
    pub fn block(offset: u64, len: u64) -> Self {
        let (span, alignment_bits) = (offset..offset + len, (offset | len).trailing_zeros());
        Self {
            span,
            bytes: len,
            blocks: 1,
            ranks: 1,
            spans: len,
            alignment_bits,
            is_ascending: true,
        }
    }

    /// The length of the span.
    pub fn extent(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// Whether the ranks select the span one and a half times or more.
    pub fn is_repeated(&self) -> bool {
        self.bytes / 3 >= self.extent() / 2
    }

    /// Whether the ranks leave more than a little of the span unselected.
    pub fn has_holes(&self) -> bool {
        self.bytes < self.extent() / 16 * 15
    }
}

impl Merge for Shape {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.span = self.span.start.min(next.span.start)..self.span.end.max(next.span.end);
        self.bytes = self.bytes.saturating_add(next.bytes);
        self.blocks = self.blocks.saturating_add(next.blocks);
        self.ranks += next.ranks;
        self.spans = self.spans.saturating_add(next.spans);
        self.alignment_bits = self.alignment_bits.min(next.alignment_bits);
        self.is_ascending &= next.is_ascending;
        Ok(())
    }
}
