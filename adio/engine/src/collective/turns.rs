//! Whose turn it is at one slot of the ring. This file is also compiled under loom.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

const STAGE: usize = 0;
const ARRIVED: usize = 1;
const DEPARTED: usize = 2;
const END_OF_FILE: usize = 3;

/// An atomic word, of the standard library or of loom.
pub(super) trait Word {
    fn load(&self, order: Ordering) -> u64;
    fn store(&self, value: u64, order: Ordering);
    fn fetch_add(&self, value: u64, order: Ordering) -> u64;
}

impl Word for std::sync::atomic::AtomicU64 {
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    fn fetch_add(&self, value: u64, order: Ordering) -> u64 {
        self.fetch_add(value, order)
    }
}

/// One window's passage through a slot, whose words start as zeros.
pub(super) struct Turns<'a, W> {
    words: &'a [W],
    /// The stage at which the slot is open for this window; one more when it is published.
    open: u64,
    contributors: u64,
}

impl<W> Clone for Turns<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Turns<'_, W> {}

impl<'a, W: Word> Turns<'a, W> {
    /// `earlier` is how many windows the slot has held before.
    pub fn new(words: &'a [W], earlier: u64, contributors: u32) -> Self {
        Self { words, open: 2 * earlier, contributors: contributors.into() }
    }

    pub fn is_open(self) -> bool {
        self.words[STAGE].load(Acquire) == self.open
    }

    /// Says that a contributor has finished with the open slot, and whether it was the last.
    pub fn arrive(self) -> bool {
        self.words[ARRIVED].fetch_add(1, AcqRel) + 1 == self.contributors
    }

    /// Succeeds once, after all contributors have arrived.
    pub fn try_claim(self) -> bool {
        self.is_open()
            && self.words[ARRIVED].load(Acquire) == self.contributors
            && self.words[ARRIVED].fetch_add(1, AcqRel) == self.contributors
    }

    pub fn publish(self, end_of_file: u64) {
        self.words[END_OF_FILE].store(end_of_file, Relaxed);
        self.words[STAGE].store(self.open + 1, Release);
    }

    /// What `publish` was given, once it has been.
    pub fn published(self) -> Option<u64> {
        (self.words[STAGE].load(Acquire) == self.open + 1)
            .then(|| self.words[END_OF_FILE].load(Relaxed))
    }

    /// Says that a contributor has finished with the published slot, and whether it was the last.
    pub fn depart(self) -> bool {
        self.words[DEPARTED].fetch_add(1, AcqRel) + 1 == self.contributors
    }

    pub fn release(self) {
        self.words[ARRIVED].store(0, Relaxed);
        self.words[DEPARTED].store(0, Relaxed);
        self.words[STAGE].store(self.open + 2, Release);
    }
}
