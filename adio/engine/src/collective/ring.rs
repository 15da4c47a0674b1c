//! The ring of windows that the ranks of a node share.
//!
//! The node's windows take the slots in turn. A slot is *open* until all its contributors have
//! arrived. It then belongs to one rank, its steward, who releases it after a write, or after a
//! read publishes it to the contributors, of whom the last to leave releases it.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{AcqRel, Acquire, Relaxed, Release},
};

use crate::{node::Node, team::Team};
use mpio_base::{Result, Segment};

const PAGE: usize = 4096;

/// The words in front of a slot's bitmap, which starts on cache lines of its own.
const STAGE: usize = 0;
const ARRIVED: usize = 1;
const DEPARTED: usize = 2;
const END_OF_FILE: usize = 3;
const HEADER_WORDS: usize = 16;

pub(crate) struct Ring {
    segment: Segment,
    slots: u64,
    window: usize,
    /// How many windows earlier calls have passed through the ring.
    passed: u64,
}

/// The bytes of a slot's window, and of its words. All the windows come first.
fn slot_sizes(window: usize) -> (usize, usize) {
    (
        window.next_multiple_of(PAGE),
        (8 * (HEADER_WORDS + window.div_ceil(64))).next_multiple_of(PAGE),
    )
}

impl Ring {
    /// Every rank of the node calls this, in a call that moves so many `bytes` in all.
    pub async fn new(
        team: &Team,
        node: &Node,
        stewards: usize,
        window: u64,
        bytes: u64,
    ) -> Result<Self> {
        // Each steward has a window to work on while two more are being filled.
        let (slots, window) = (stewards.max(2) + 2, window as usize);
        let (body, head) = slot_sizes(window);
        let segment = node.share(team, slots * (body + head)).await?;
        if team.rank == node.leader() && bytes >= (slots * body) as u64 {
            segment.use_huge_pages(slots * body);
        }
        Ok(Self { segment, slots: slots as u64, window, passed: 0 })
    }

    pub fn window_size(&self) -> u64 {
        self.window as u64
    }

    /// Ends a call that used so many windows.
    pub fn advance(&mut self, windows: u64) {
        self.passed += windows;
        self.segment.withdraw();
    }

    /// The slot of this call's window number `index`, which has so many contributors.
    pub fn slot(&self, index: u64, contributors: u32) -> Slot<'_> {
        let (turn, (body, head)) = (self.passed + index, slot_sizes(self.window));
        let slot = (turn % self.slots) as usize;
        Slot {
            words: self.segment.words(self.slots as usize * body + slot * head, head / 8),
            segment: &self.segment,
            window: slot * body,
            open: 2 * (turn / self.slots),
            contributors: contributors.into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    words: &'a [AtomicU64],
    segment: &'a Segment,
    /// Where the window starts in the segment.
    window: usize,
    /// The stage at which the slot is open for this window; one more when it is published.
    open: u64,
    contributors: u64,
}

impl<'a> Slot<'a> {
    pub fn memory(self) -> *mut u8 {
        self.segment.start().as_ptr().wrapping_add(self.window)
    }

    pub fn bitmap(self, bits: u64) -> &'a [AtomicU64] {
        &self.words[HEADER_WORDS..][..bits.div_ceil(64) as usize]
    }

    pub fn is_open(self) -> bool {
        self.words[STAGE].load(Acquire) == self.open
    }

    /// Says that a contributor has finished with the open slot, and whether it was the last.
    pub fn arrive(self) -> bool {
        self.words[ARRIVED].fetch_add(1, AcqRel) + 1 == self.contributors
    }

    pub fn is_complete(self) -> bool {
        self.is_open() && self.words[ARRIVED].load(Acquire) == self.contributors
    }

    /// Hands a window that was read, which is valid below `end_of_file`, to the contributors.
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
