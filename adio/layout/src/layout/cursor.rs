//! Moving through a layout: from positions to offsets and back, and over a range as runs of blocks.

use std::ops::Range;

use super::{Layout, Order, Parts, Shape};
use crate::kernel;

/// Blocks that follow each other in the stream, in a form that one kernel call handles.
#[derive(Clone, Copy, Debug)]
pub enum Runs<'a> {
    Strided {
        offset: i64,
        len: u64,
        count: u64,
        stride: i64,
    },
    /// Block `i` is `sums[i + 1] - sums[i]` bytes at `origin + offsets[i]`.
    Listed {
        origin: i64,
        offsets: &'a [i64],
        sums: &'a [u64],
    },
}

impl Runs<'_> {
    fn block(offset: i64, len: u64) -> Self {
        Runs::Strided { offset, len, count: 1, stride: 0 }
    }

    pub fn count(&self) -> u64 {
        match *self {
            Runs::Strided { count, .. } => count,
            Runs::Listed { offsets, .. } => offsets.len() as u64,
        }
    }

    /// Bytes in all the blocks.
    pub fn size(&self) -> u64 {
        match *self {
            Runs::Strided { len, count, .. } => len * count,
            Runs::Listed { offsets, sums, .. } => sums[offsets.len()] - sums[0],
        }
    }

    /// Calls `visit` with the offset and length of each block.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(i64, u64)) {
        match self {
            Runs::Strided { offset, len, count, stride } => {
                (0..count as i64).for_each(|i| visit(offset + i * stride, len));
            }
            Runs::Listed { origin, offsets, sums } => {
                for (offset, pair) in offsets.iter().zip(sums.windows(2)) {
                    visit(origin + offset, pair[1] - pair[0]);
                }
            }
        }
    }
}

impl<T> Parts<T> {
    fn index_at(&self, position: u64) -> usize {
        self.sums.partition_point(|&sum| sum <= position) - 1
    }
}

impl Layout {
    /// The offset of the byte at a position, which must be in the stream.
    #[inline]
    pub fn offset_at(&self, position: u64) -> i64 {
        assert!(position < self.size, "position {position} is outside the stream");
        self.origin + if self.is_contiguous() { position as i64 } else { self.locate(position) }
    }

    fn locate(&self, position: u64) -> i64 {
        match &self.shape {
            Shape::Block => position as i64,
            Shape::Repeat { stride, child, .. } => {
                (position / child.size) as i64 * stride + child.locate(position % child.size)
            }
            Shape::List(list) => {
                let i = list.index_at(position);
                list.parts[i] + (position - list.sums[i]) as i64
            }
            Shape::Sequence(sequence) => {
                let i = sequence.index_at(position);
                sequence.parts[i].offset_at(position - sequence.sums[i])
            }
        }
    }

    /// How many bytes of an ascending layout lie below an offset. This clips it to a window.
    pub fn position_at(&self, offset: i64) -> u64 {
        debug_assert_eq!(self.order, Order::Ascending);
        self.count_below(offset.saturating_sub(self.origin))
    }

    fn count_below(&self, offset: i64) -> u64 {
        if offset <= 0 {
            return 0;
        }
        if offset >= self.end {
            return self.size;
        }
        match &self.shape {
            Shape::Block => offset as u64,
            Shape::Repeat { stride, child, .. } => {
                (offset / stride) as u64 * child.size + child.count_below(offset % stride)
            }
            Shape::List(list) => {
                let i = list.parts.partition_point(|&start| start < offset) - 1;
                list.sums[i + 1].min(list.sums[i] + (offset - list.parts[i]) as u64)
            }
            Shape::Sequence(sequence) => {
                let i = sequence.parts.partition_point(|part| part.origin < offset) - 1;
                sequence.sums[i] + sequence.parts[i].position_at(offset)
            }
        }
    }

    /// Yields the blocks of a range of the stream, in order and clipped to it.
    pub fn runs(&self, stream: Range<u64>, visit: &mut impl FnMut(Runs<'_>)) {
        assert!(stream.end <= self.size, "position {} is outside the stream", stream.end);
        if !stream.is_empty() {
            self.walk(self.origin, stream.start, stream.end, visit);
        }
    }

    fn walk(&self, origin: i64, from: u64, to: u64, visit: &mut impl FnMut(Runs<'_>)) {
        match &self.shape {
            Shape::Block => visit(Runs::block(origin + from as i64, to - from)),
            Shape::Repeat { stride, child, .. } => {
                child.walk_copies(origin, *stride, from, to, visit)
            }
            Shape::List(list) => list.walk(origin, from, to, visit),
            Shape::Sequence(sequence) => {
                let first = sequence.index_at(from);
                let parts = sequence.parts[first..].iter().zip(&sequence.sums[first..]);
                for (part, &start) in parts.take_while(|(_, start)| **start < to) {
                    part.walk(
                        origin + part.origin,
                        from.saturating_sub(start),
                        part.size.min(to - start),
                        visit,
                    );
                }
            }
        }
    }

    fn walk_copies(
        &self,
        origin: i64,
        stride: i64,
        from: u64,
        to: u64,
        visit: &mut impl FnMut(Runs<'_>),
    ) {
        let start_of = |copy: u64| origin + copy as i64 * stride;
        let (mut first, head) = (from / self.size, from % self.size);
        let (last, tail) = (to / self.size, to % self.size);
        if first == last {
            return self.walk(start_of(first), head, tail, visit);
        }
        if head > 0 {
            self.walk(start_of(first), head, self.size, visit);
            first += 1;
        }
        match &self.shape {
            _ if first == last => {}
            Shape::Block => visit(Runs::Strided {
                offset: start_of(first),
                len: self.size,
                count: last - first,
                stride,
            }),
            Shape::Repeat { count, stride, child } if child.is_contiguous() => (first..last)
                .for_each(|copy| {
                    visit(Runs::Strided {
                        offset: start_of(copy),
                        len: child.size,
                        count: *count,
                        stride: *stride,
                    });
                }),
            Shape::List(list) => (first..last).for_each(|copy| {
                visit(Runs::Listed {
                    origin: start_of(copy),
                    offsets: &list.parts,
                    sums: &list.sums,
                });
            }),
            _ => (first..last).for_each(|copy| self.walk(start_of(copy), 0, self.size, visit)),
        }
        if tail > 0 {
            self.walk(start_of(last), 0, tail, visit);
        }
    }

    /// Copies a range of the stream from the layout at `base` to contiguous memory.
    ///
    /// # Safety
    /// Those bytes of the layout are readable, `packed` is writable for as many, and the two do
    /// not overlap.
    pub unsafe fn gather(&self, base: *const u8, stream: Range<u64>, packed: *mut u8) {
        // SAFETY: as the caller promises; gathering only reads through `base`.
        unsafe { self.transfer::<true>(base.cast_mut(), stream, packed) }
    }

    /// Copies contiguous memory to a range of the stream of the layout at `base`.
    ///
    /// # Safety
    /// Those bytes of the layout are writable, `packed` is readable for as many, and the two do
    /// not overlap.
    pub unsafe fn scatter(&self, base: *mut u8, stream: Range<u64>, packed: *const u8) {
        // SAFETY: as the caller promises; scattering only reads through `packed`.
        unsafe { self.transfer::<false>(base, stream, packed.cast_mut()) }
    }

    unsafe fn transfer<const GATHER: bool>(
        &self,
        base: *mut u8,
        stream: Range<u64>,
        mut packed: *mut u8,
    ) {
        let copy = kernel::copier::<GATHER>();
        self.runs(stream, &mut |runs| {
            // SAFETY: the runs are the caller's bytes, in order, and `packed` keeps step with them.
            unsafe {
                copy(base, &runs, packed);
                packed = packed.add(runs.size() as usize);
            }
        });
    }
}

impl Parts<i64> {
    fn walk(&self, origin: i64, from: u64, to: u64, visit: &mut impl FnMut(Runs<'_>)) {
        let partial = |i: usize, from: u64, to: u64| {
            Runs::block(origin + self.parts[i] + (from - self.sums[i]) as i64, to - from)
        };
        let (first, last) = (self.index_at(from), self.index_at(to - 1));
        if first == last {
            return visit(partial(first, from, to));
        }
        visit(partial(first, from, self.sums[first + 1]));
        if first + 1 < last {
            visit(Runs::Listed {
                origin,
                offsets: &self.parts[first + 1..last],
                sums: &self.sums[first + 1..=last],
            });
        }
        visit(partial(last, self.sums[last], to));
    }
}
