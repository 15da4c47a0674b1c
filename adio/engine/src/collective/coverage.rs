//! Which bytes of a window the ranks have selected: a bitmap, with one bit for each `2^shift` bytes.
//!
//! Counting bytes would not do, since ranks may overlap and so hide a hole.

use std::{
    iter,
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use bincode::{Decode, Encode};
use mpio_layout::Runs;

/// Sets the bits of ascending blocks in a bitmap that other ranks are marking too.
pub(super) struct Marker<'a> {
    words: &'a [AtomicU64],
    shift: u32,
    /// The file offset of the window.
    start: u64,
    /// The word being put together, which is stored only when the blocks have moved on.
    index: usize,
    bits: u64,
}

impl<'a> Marker<'a> {
    pub fn new(words: &'a [AtomicU64], shift: u32, start: u64) -> Self {
        Self { words, shift, start, index: 0, bits: 0 }
    }

    pub fn mark(&mut self, runs: Runs<'_>) {
        let (shift, start) = (self.shift, self.start);
        let bit = |offset: i64| (offset as u64 - start) >> shift;
        match runs {
            Runs::Strided { offset, len, count, stride } if count > 1 && stride >> shift <= 32 => {
                self.periodic(bit(offset), len >> shift, stride as u64 >> shift, count);
            }
            _ => runs.for_each(|offset, len| self.block(bit(offset), len >> shift)),
        }
    }

    /// Marks as many blocks at a time as fit in a word.
    fn periodic(&mut self, mut at: u64, len: u64, stride: u64, mut count: u64) {
        let group = 64 / stride;
        let pattern = (0..group).fold(0, |pattern, i| pattern | ones(len) << (i * stride));
        while count > 0 {
            let blocks = count.min(group);
            self.put(at, pattern & ones(blocks * stride));
            (at, count) = (at + blocks * stride, count - blocks);
        }
    }

    #[inline(always)]
    fn block(&mut self, mut at: u64, mut len: u64) {
        while len > 64 {
            self.put(at, !0);
            (at, len) = (at + 64, len - 64);
        }
        self.put(at, ones(len));
    }

    #[inline(always)]
    fn put(&mut self, at: u64, pattern: u64) {
        let (index, wide) = ((at / 64) as usize, u128::from(pattern) << (at % 64));
        for (index, bits) in [(index, wide as u64), (index + 1, (wide >> 64) as u64)] {
            if bits == 0 {
                continue;
            }
            if index != self.index {
                self.store();
                (self.index, self.bits) = (index, 0);
            }
            self.bits |= bits;
        }
    }

    #[inline(always)]
    fn store(&self) {
        match self.bits {
            0 => {}
            u64::MAX => self.words[self.index].store(!0, Relaxed),
            bits => drop(self.words[self.index].fetch_or(bits, Relaxed)),
        }
    }
}

impl Drop for Marker<'_> {
    fn drop(&mut self) {
        self.store();
    }
}

/// From 1 to 64 low bits.
fn ones(count: u64) -> u64 {
    u64::MAX >> (64 - count)
}

/// Up to this many bits in the mean block, copying bit by bit beats copying block by block.
const SHORT_BLOCK: u64 = 24;

/// A finished bitmap, with repeated words stored once. This is what nodes send each other.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(super) struct Mask {
    shift: u32,
    runs: Vec<([u8; 8], u32)>,
}

impl Mask {
    fn new(shift: u32, words: impl Iterator<Item = u64>) -> Self {
        let mut runs: Vec<([u8; 8], u32)> = Vec::new();
        for word in words.map(u64::to_le_bytes) {
            match runs.last_mut() {
                Some((last, repeats)) if *last == word => *repeats += 1,
                _ => runs.push((word, 1)),
            }
        }
        Self { shift, runs }
    }

    /// Takes a bitmap that nobody is marking any more, and clears it.
    pub fn take(words: &[AtomicU64], shift: u32) -> Self {
        let mask = Self::new(shift, words.iter().map(|word| word.load(Relaxed)));
        words.iter().filter(|word| word.load(Relaxed) != 0).for_each(|word| word.store(0, Relaxed));
        mask
    }

    fn runs(&self) -> impl Iterator<Item = (u64, u64)> {
        self.runs.iter().map(|&(word, repeats)| (u64::from_le_bytes(word), repeats.into()))
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.runs().flat_map(|(word, repeats)| iter::repeat_n(word, repeats as usize))
    }

    /// The bytes of either of two masks of one window.
    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.shift, self.words().zip(other.words()).map(|(a, b)| a | b))
    }

    /// How many bytes are selected.
    pub fn size(&self) -> usize {
        (self.runs().map(|(word, repeats)| u64::from(word.count_ones()) * repeats).sum::<u64>()
            << self.shift) as usize
    }

    /// Calls `visit` with each longest range of selected bytes, counted from the window's start.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(Range<usize>)) {
        let (mut at, mut carry, mut start) = (0, 0, None);
        for (word, repeats) in self.runs().chain([(0, 1)]) {
            let distinct = if word == 0 || word == !0 { 1 } else { repeats };
            for i in 0..distinct {
                let mut edges = word ^ (word << 1 | carry);
                carry = word >> 63;
                while edges != 0 {
                    let edge =
                        ((at + i * 64 + u64::from(edges.trailing_zeros())) << self.shift) as usize;
                    edges &= edges - 1;
                    match start.take() {
                        Some(start) => visit(start..edge),
                        None => start = Some(edge),
                    }
                }
            }
            at += repeats * 64;
        }
    }

    /// The selected ranges, joined across gaps of at most `bridge` bytes.
    pub fn blocks(&self, bridge: u64) -> Vec<Range<u64>> {
        let mut blocks: Vec<Range<u64>> = Vec::new();
        self.for_each(|block| match blocks.last_mut() {
            Some(last) if block.start as u64 - last.end <= bridge => last.end = block.end as u64,
            _ => blocks.push(block.start as u64..block.end as u64),
        });
        blocks
    }

    /// Appends the selected bytes of a window.
    pub fn compress(&self, window: &[u8], packed: &mut Vec<u8>) {
        self.for_each_piece(
            #[inline(always)]
            |start, len| packed.extend_from_slice(&window[start..start + len]),
        );
    }

    /// Puts what `compress` gave back in a window.
    pub fn expand(&self, mut packed: &[u8], window: &mut [u8]) {
        self.for_each_piece(
            #[inline(always)]
            |start, len| {
                let (bytes, rest) = packed.split_at(len);
                window[start..start + len].copy_from_slice(bytes);
                packed = rest;
            },
        );
    }

    /// Gives the start and length of ascending pieces that make up the selection. Short blocks go
    /// bit by bit, so that each copy has a constant length and needs no call.
    #[inline(always)]
    fn for_each_piece(&self, mut visit: impl FnMut(usize, usize)) {
        let count = |bits: fn(u64) -> u64| -> u64 {
            self.runs().map(|(word, repeats)| u64::from(bits(word).count_ones()) * repeats).sum()
        };
        let are_short = || count(|word| word) <= SHORT_BLOCK * count(|word| word & !(word << 1));
        match self.shift {
            0 if are_short() => self.for_each_bit::<1>(visit),
            1 if are_short() => self.for_each_bit::<2>(visit),
            2 if are_short() => self.for_each_bit::<4>(visit),
            3 if are_short() => self.for_each_bit::<8>(visit),
            4 if are_short() => self.for_each_bit::<16>(visit),
            _ => self.for_each(|block| visit(block.start, block.len())),
        }
    }

    #[inline(always)]
    fn for_each_bit<const LEN: usize>(&self, mut visit: impl FnMut(usize, usize)) {
        for (index, mut word) in self.words().enumerate() {
            while word != 0 {
                visit((64 * index + word.trailing_zeros() as usize) * LEN, LEN);
                word &= word - 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const START: u64 = 1 << 40;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_mask_holds_exactly_the_marked_bytes(
            ranks in vec((0..300u64, prop_oneof![1..5u64, 1..200u64], 0..40u64, 1..60u64), 1..4),
            shift in 0..6u32,
        ) {
            let words: Vec<AtomicU64> = (0..256).map(|_| AtomicU64::new(0)).collect();
            let (mut want, mut union) = (vec![false; (256 * 64) << shift], Mask::take(&words, shift));
            for (first, len, gap, count) in ranks {
                let (offset, stride) = ((START + (first << shift)) as i64, ((len + gap) << shift) as i64);
                let runs = Runs::Strided { offset, len: len << shift, count, stride };
                runs.for_each(|offset, len| want[(offset as u64 - START) as usize..][..len as usize].fill(true));
                Marker::new(&words, shift, START).mark(runs);
                union = union.union(&Mask::take(&words, shift));
            }
            let window: Vec<u8> = (0..want.len()).map(|i| (i % 255) as u8 + 1).collect();
            let (mut packed, mut restored) = (Vec::new(), vec![0; window.len()]);
            union.compress(&window, &mut packed);
            union.expand(&packed, &mut restored);
            prop_assert_eq!(packed.len(), union.size());
            prop_assert_eq!(restored, window.iter().zip(want).map(|(byte, on)| byte * u8::from(on)).collect::<Vec<_>>());
        }
    }
}
