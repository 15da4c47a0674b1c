//! Joins layouts one after another into the most compact tree that holds them.

use std::{mem, sync::Arc};

use super::{Layout, Order, Parts, Shape};
use crate::{Result, product, sum};

#[derive(Default)]
pub(crate) struct Builder {
    parts: Vec<Layout>,
    /// The plain blocks since the last part: their offsets, and the position where each starts.
    offsets: Vec<i64>,
    starts: Vec<u64>,
    /// The position and the offset where the last of them ends.
    size: i64,
    end: Option<i64>,
}

impl Builder {
    /// With room for so many plain blocks.
    pub(crate) fn with_capacity(blocks: usize) -> Self {
        let (offsets, starts) = (Vec::with_capacity(blocks), Vec::with_capacity(blocks + 1));
        Self { offsets, starts, ..Self::default() }
    }

    /// Appends `count` copies of `child`, `stride` apart, with the first moved by `distance`.
    pub(crate) fn push(
        &mut self,
        child: &Arc<Layout>,
        count: i64,
        stride: i64,
        distance: i64,
    ) -> Result<()> {
        if count == 0 || child.size == 0 {
            return Ok(());
        }
        if child.is_contiguous() && (stride == child.end || count == 1) {
            return self.push_block(sum(child.origin, distance)?, product(count, child.end)?);
        }
        self.close_list()?;
        self.parts.push(child.repeated(count, stride)?.shifted(distance)?);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push_block(&mut self, offset: i64, len: i64) -> Result<()> {
        // Whether a block continues the last one is hard to predict, so no branch asks.
        let blocks = self.offsets.len() + usize::from(self.end != Some(offset));
        self.offsets.push(offset);
        self.starts.push(self.size as u64);
        self.offsets.truncate(blocks);
        self.starts.truncate(blocks);
        (self.size, self.end) = (sum(self.size, len)?, Some(sum(offset, len)?));
        Ok(())
    }

    fn close_list(&mut self) -> Result<()> {
        if self.end.take().is_none() {
            return Ok(());
        }
        let (mut offsets, mut sums) = (mem::take(&mut self.offsets), mem::take(&mut self.starts));
        sums.push(mem::take(&mut self.size) as u64);
        let origin = offsets[0];
        for offset in &mut offsets {
            *offset = sum(*offset, -origin)?;
        }
        let (len, stride) = (sums[1], offsets.get(1).copied().unwrap_or(0));
        let is_regular = sums.windows(2).all(|pair| pair[1] - pair[0] == len)
            && offsets.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(stride));
        let layout = if is_regular {
            Arc::new(Layout::block(origin, len)).repeated(offsets.len() as i64, stride)?
        } else {
            let mut whole = Layout::EMPTY;
            for (&offset, pair) in offsets.iter().zip(sums.windows(2)) {
                whole.extend(&Layout::block(offset, pair[1] - pair[0]))?;
            }
            offsets.shrink_to_fit();
            sums.shrink_to_fit();
            Layout { origin, shape: Shape::List(Arc::new(Parts { parts: offsets, sums })), ..whole }
        };
        self.parts.push(layout);
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Layout> {
        self.close_list()?;
        if self.parts.len() <= 1 {
            return Ok(self.parts.pop().unwrap_or(Layout::EMPTY));
        }
        let origin = self.parts[0].origin;
        let (mut whole, mut sums) = (Layout::EMPTY, vec![0]);
        for part in &mut self.parts {
            part.origin = sum(part.origin, -origin)?;
            whole.extend(part)?;
            sums.push(whole.size);
        }
        Ok(Layout {
            origin,
            shape: Shape::Sequence(Arc::new(Parts { parts: self.parts, sums })),
            ..whole
        })
    }
}

impl Layout {
    /// Updates everything but the shape for one more part at the end of the stream.
    #[inline(always)]
    fn extend(&mut self, part: &Layout) -> Result<()> {
        self.order =
            self.order.max(part.order).max(Order::at_seam(self.end, self.last, part.origin));
        self.size = sum(self.size as i64, part.size as i64)? as u64;
        self.widest_gap = self
            .widest_gap
            .max(part.widest_gap)
            .max(part.origin.saturating_sub(self.end).max(0) as u64);
        self.lowest = self.lowest.min(sum(part.origin, part.lowest)?);
        self.end = self.end.max(sum(part.origin, part.end)?);
        self.last = part.origin + part.last;
        self.blocks += part.blocks;
        self.bits |= part.bits | part.origin as u64;
        Ok(())
    }
}
