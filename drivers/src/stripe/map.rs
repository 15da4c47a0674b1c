//! Where the bytes of a striped file lie in its objects.

use std::ops::Range;

use mpio_engine::driver::Piece;

use crate::transfer::{Buffer, cut};

/// Stripe `k` of the file follows stripe `k - objects` in object `k % objects`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Map {
    pub unit: u64,
    pub objects: usize,
}

impl Map {
    /// Where data starts in an object, after the label. Stripes stay as aligned as they would be
    /// in one file, which keeps the page cache's folios large.
    pub fn data_start(self) -> u64 {
        1 << self.unit.trailing_zeros().clamp(12, 20)
    }

    /// The object that holds a byte of the file, and the byte's offset in it.
    pub fn locate(self, offset: u64) -> (usize, u64) {
        let (stripe, count) = (offset / self.unit, self.objects as u64);
        (
            (stripe % count) as usize,
            self.data_start() + stripe / count * self.unit + offset % self.unit,
        )
    }

    /// The length that an object has when every byte of a file of this size is written.
    pub fn object_len(self, object: usize, size: u64) -> u64 {
        let round = self.unit * self.objects as u64;
        let rest = (size % round).saturating_sub(object as u64 * self.unit);
        self.data_start() + size / round * self.unit + rest.min(self.unit)
    }

    pub fn object_range(self, object: usize, range: &Range<u64>) -> Range<u64> {
        self.object_len(object, range.start)..self.object_len(object, range.end)
    }

    /// The offset in the file of an object's byte.
    pub fn file_offset(self, object: usize, offset: u64) -> u64 {
        let data = offset - self.data_start();
        let stripe = (data / self.unit).saturating_mul(self.objects as u64);
        let start = stripe.saturating_add(object as u64).saturating_mul(self.unit);
        start.saturating_add(data % self.unit).min(i64::MAX as u64 - 1)
    }

    /// The least size of a file that has an object of this length.
    pub fn file_size(self, object: usize, len: u64) -> u64 {
        if len > self.data_start() { self.file_offset(object, len - 1) + 1 } else { 0 }
    }

    /// Cuts pieces of the file into pieces of objects, in the file's order.
    pub fn scatter<B: Buffer>(
        self,
        mut pieces: impl Iterator<Item = Piece<B>>,
    ) -> impl Iterator<Item = (usize, Piece<B>)> {
        let mut rest = None;
        std::iter::from_fn(move || {
            let piece = rest.take().or_else(|| pieces.next())?;
            let (object, offset) = self.locate(piece.offset);
            let stripe_end = piece.offset - piece.offset % self.unit + self.unit;
            let (front, back) = cut(piece, stripe_end);
            rest = (back.offset < back.end()).then_some(back);
            Some((object, Piece { offset, bytes: front.bytes }))
        })
    }
}
