//! The ring of windows that the ranks of a node share.
//!
//! The node's windows take the slots in turn. A slot is *open* until all its contributors have
//! arrived. One rank then claims it, and releases it after a write. After a read it publishes the
//! slot to the contributors, of whom the last to leave releases it.

use std::{
    collections::VecDeque,
    ops::{Deref, DerefMut},
    slice,
    sync::{Arc, Weak, atomic::AtomicU64},
};

use mpio_base::Segment;
use parking_lot::Mutex;

use super::turns::Turns;

/// Windows start on multiples of this, which suits direct I/O.
const ALIGNMENT: usize = 4096;

/// The words of [`Turns`] in front of a slot's bitmap, which starts on cache lines of its own.
const HEADER_WORDS: usize = 16;

/// Rings between two calls keep so much memory. Those that were used longest ago give theirs back.
const MOST_IDLE_BYTES: usize = 24 << 20;

/// The rings that this process leads and that have their memory, with their slots and window sizes.
static IDLE: Mutex<VecDeque<(Weak<Segment>, u64, usize)>> = Mutex::new(VecDeque::new());

#[derive(Clone)]
pub(super) struct Ring {
    segment: Arc<Segment>,
    slots: u64,
    window: usize,
    /// How many windows earlier calls have passed through the ring.
    passed: u64,
    /// What all ranks have moved in the calls that used it.
    pub bytes: u64,
}

/// The bytes of a slot's window, and of its words. All the windows come first.
pub(super) fn slot_sizes(window: u64) -> (usize, usize) {
    let words = HEADER_WORDS + (window as usize).div_ceil(64);
    ((window as usize).next_multiple_of(ALIGNMENT), (8 * words).next_multiple_of(ALIGNMENT))
}

impl Ring {
    pub fn new(segment: Segment, slots: usize, window: u64) -> Self {
        let (body, head) = slot_sizes(window);
        assert!(slots * (body + head) <= segment.size());
        Self {
            segment: Arc::new(segment),
            slots: slots as u64,
            window: window as usize,
            passed: 0,
            bytes: 0,
        }
    }

    pub fn window_size(&self) -> u64 {
        self.window as u64
    }

    /// The part of a node's leader, before any rank touches the ring in a call that moves so many
    /// `bytes` in all.
    pub fn wake(&self, bytes: u64) {
        let mut idle = IDLE.lock();
        let place = idle.iter().position(|it| it.0.as_ptr() == Arc::as_ptr(&self.segment));
        let has_memory = place.and_then(|index| idle.remove(index)).is_some();
        drop(idle);
        let windows = self.slots as usize * slot_sizes(self.window as u64).0;
        if !has_memory && bytes >= windows as u64 {
            self.segment.use_huge_pages(windows);
        }
    }

    /// The leader's part when all ranks have left the ring.
    pub fn rest(&self) {
        let mut idle = IDLE.lock();
        idle.retain(|(segment, ..)| segment.strong_count() > 0);
        let bytes = |&(_, slots, window): &(_, u64, usize)| slots as usize * window;
        idle.push_back((Arc::downgrade(&self.segment), self.slots, self.window));
        while idle.len() > 1 && idle.iter().map(bytes).sum::<usize>() > MOST_IDLE_BYTES {
            let (segment, slots, window) = idle.pop_front().expect("there are several");
            let Some(segment) = segment.upgrade() else { continue };
            let ((body, head), slots) = (slot_sizes(window as u64), slots as usize);
            segment.discard(0..slots * body);
            // The bitmaps are clear between calls, but the words in front of them count on.
            for start in (slots * body..).step_by(head).take(slots) {
                segment.discard(start + 8 * HEADER_WORDS..start + head);
            }
        }
    }

    /// Ends a call that used so many windows.
    pub fn advance(&mut self, windows: u64) {
        self.passed += windows;
    }

    /// The slot of this call's window number `index`, which has so many contributors.
    pub fn slot(&self, index: u64, contributors: u32) -> Slot<'_> {
        let (turn, (body, head)) = (self.passed + index, slot_sizes(self.window as u64));
        let slot = (turn % self.slots) as usize;
        let words = self.segment.words(self.slots as usize * body + slot * head, head / 8);
        let (header, bitmap) = words.split_at(HEADER_WORDS);
        Slot {
            ring: self,
            index,
            turns: Turns::new(header, turn / self.slots, contributors),
            bitmap,
            memory: slot * body,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    ring: &'a Ring,
    index: u64,
    turns: Turns<'a, AtomicU64>,
    bitmap: &'a [AtomicU64],
    /// Where the window starts in the segment.
    memory: usize,
}

impl<'a> Deref for Slot<'a> {
    type Target = Turns<'a, AtomicU64>;

    fn deref(&self) -> &Turns<'a, AtomicU64> {
        &self.turns
    }
}

impl<'a> Slot<'a> {
    pub fn memory(self) -> *mut u8 {
        self.ring.segment.start().as_ptr().wrapping_add(self.memory)
    }

    pub fn bitmap(self, bits: u64) -> &'a [AtomicU64] {
        &self.bitmap[..bits.div_ceil(64) as usize]
    }

    /// Takes the first `len` bytes of the window, if all its contributors have arrived.
    pub fn claim(self, len: u64) -> Option<Claim> {
        assert!(len as usize <= self.ring.window);
        let claim = || Claim { ring: self.ring.clone(), index: self.index, len: len as usize };
        self.turns.try_claim().then(claim)
    }
}

/// The bytes of a complete window, which no other rank touches until this is given up.
pub(super) struct Claim {
    ring: Ring,
    index: u64,
    len: usize,
}

impl Claim {
    fn slot(&self) -> Slot<'_> {
        self.ring.slot(self.index, 0)
    }

    /// Opens the slot for its next window.
    pub fn release(self) {
        self.slot().release();
    }

    /// Hands a window that was read, which is valid below `end_of_file`, to the contributors.
    pub fn publish(self, end_of_file: u64) {
        self.slot().publish(end_of_file);
    }
}

impl Deref for Claim {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes lie in the slot, and only one claim on a window succeeds.
        unsafe { slice::from_raw_parts(self.slot().memory(), self.len) }
    }
}

impl DerefMut for Claim {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.slot().memory(), self.len) }
    }
}
