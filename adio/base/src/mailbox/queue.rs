//! The inbox of one rank: a bounded queue with many writers and one reader.
//!
//! A frame takes one slot, and its bytes lie in that slot or, if they are more, in a ring beside
//! the slots. A writer reserves both with one compare-and-swap. The reader watches only the stamp
//! of the next slot, so a small frame moves a single cache line between cores.

use std::{slice, sync::atomic::Ordering};

use super::sync::{AtomicU32, AtomicU64, UnsafeCell, fence};

const INLINE: usize = 88;
const LINE: u32 = 64;

/// What a frame says besides its bytes. The queue does not look inside.
pub type Label = [u64; 4];

#[repr(C, align(128))]
pub struct FrameSlot {
    /// The number of the frame in this slot, plus one.
    pub stamp: AtomicU32,
    pub len: AtomicU32,
    pub body: UnsafeCell<(Label, [u8; INLINE])>,
}

#[derive(Default)]
#[repr(C, align(128))]
pub struct Padded<T>(T);

#[derive(Default)]
#[repr(C)]
pub struct Control {
    reserved: Padded<AtomicU64>,
    released: Padded<AtomicU64>,
    /// Bit `r % 64` is set while writer `r` waits for room.
    blocked: AtomicU64,
}

/// How many frames, and how many bytes of the ring, came before. Both wrap.
#[derive(Clone, Copy, Default)]
struct Position {
    frame: u32,
    byte: u32,
}

impl Position {
    fn decode(word: u64) -> Self {
        Self { frame: word as u32, byte: (word >> 32) as u32 }
    }

    fn encode(self) -> u64 {
        u64::from(self.frame) | u64::from(self.byte) << 32
    }
}

/// What only the reader knows.
#[derive(Default)]
pub struct Reader {
    next: Position,
    released: Position,
}

impl Reader {
    pub fn frames_read(&self) -> u32 {
        self.next.frame
    }
}

/// Takes a slot's cache line ahead of time, so that the next frame need not wait for it.
#[inline]
fn prepare_to_write(_slot: &FrameSlot) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it changes no memory, and processors without the instruction skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _slot, options(nostack, readonly, preserves_flags));
    }
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    control: &'a Control,
    slots: &'a [FrameSlot],
    ring: *mut u8,
    ring_len: u32,
}

impl<'a> Queue<'a> {
    /// # Safety
    /// The parts start zeroed and belong to this queue alone, which has one [`Reader`]. The number
    /// of slots and `ring_len`, at least 256, are powers of two.
    pub unsafe fn new(
        control: &'a Control,
        slots: &'a [FrameSlot],
        ring: *mut u8,
        ring_len: u32,
    ) -> Self {
        Self { control, slots, ring, ring_len }
    }

    /// The most bytes in one frame.
    pub fn max_len(&self) -> usize {
        self.ring_len as usize / 4
    }

    fn slot(&self, frame: u32) -> &FrameSlot {
        &self.slots[frame as usize & (self.slots.len() - 1)]
    }

    /// Where in the ring a frame's bytes start, and the position after it. They never wrap.
    fn place(&self, at: Position, len: usize) -> (usize, Position) {
        let room = if len <= INLINE { 0 } else { (len as u32).next_multiple_of(LINE) };
        let offset = at.byte & (self.ring_len - 1);
        let rest = self.ring_len - offset;
        let (offset, taken) = if room > rest { (0, rest + room) } else { (offset, room) };
        let (frame, byte) = (at.frame.wrapping_add(1), at.byte.wrapping_add(taken));
        (offset as usize, Position { frame, byte })
    }

    fn reserve(&self, len: usize) -> Option<(u32, usize)> {
        loop {
            // In this order, what is released is never ahead of what is reserved.
            let released = Position::decode(self.control.released.0.load(Ordering::Acquire));
            let word = self.control.reserved.0.load(Ordering::Relaxed);
            let at = Position::decode(word);
            let (offset, end) = self.place(at, len);
            if end.frame.wrapping_sub(released.frame) as usize > self.slots.len()
                || end.byte.wrapping_sub(released.byte) > self.ring_len
            {
                return None;
            }
            let (reserved, order) = (&self.control.reserved.0, Ordering::Relaxed);
            if reserved.compare_exchange(word, end.encode(), order, order).is_ok() {
                return Some((at.frame, offset));
            }
        }
    }

    /// Appends a frame whose `len` bytes `fill` writes. If there is no room it returns false, and
    /// a later [`Queue::release`] names `writer`.
    #[inline]
    pub fn push(
        &self,
        writer: usize,
        label: Label,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        assert!(len <= self.max_len());
        let place = self.reserve(len).or_else(|| {
            self.control.blocked.fetch_or(1 << (writer % 64), Ordering::SeqCst);
            fence(Ordering::SeqCst);
            self.reserve(len)
        });
        let Some((frame, offset)) = place else { return false };
        let slot = self.slot(frame);
        // SAFETY: the reservation gives this writer the slot and its part of the ring, and the
        // reader released both before.
        slot.body.with_mut(|body| unsafe {
            let inline = (&raw mut (*body).1).cast();
            let start = if len <= INLINE { inline } else { self.ring.add(offset) };
            fill(slice::from_raw_parts_mut(start, len));
            (*body).0 = label;
        });
        slot.len.store(len as u32, Ordering::Relaxed);
        slot.stamp.store(frame.wrapping_add(1), Ordering::Release);
        prepare_to_write(self.slot(frame.wrapping_add(1)));
        true
    }

    /// Whether a frame follows the first `frames_read`.
    #[inline]
    pub fn is_ready(&self, frames_read: u32) -> bool {
        self.slot(frames_read).stamp.load(Ordering::Acquire) == frames_read.wrapping_add(1)
    }

    /// Whether a writer has begun a frame that has not been read.
    pub fn has_begun(&self, reader: &Reader) -> bool {
        Position::decode(self.control.reserved.0.load(Ordering::Relaxed)).frame != reader.next.frame
    }

    /// Shows the next frame to `take`, if there is one.
    #[inline]
    pub fn pop(&self, reader: &mut Reader, take: impl FnOnce(Label, &[u8])) -> bool {
        if !self.is_ready(reader.next.frame) {
            return false;
        }
        let slot = self.slot(reader.next.frame);
        let len = (slot.len.load(Ordering::Relaxed) as usize).min(self.max_len());
        let (offset, next) = self.place(reader.next, len);
        reader.next = next;
        // SAFETY: the stamp says that the writer is done, and no other comes before `release`.
        slot.body.with(|body| unsafe {
            let start = if len <= INLINE { (*body).1.as_ptr() } else { self.ring.add(offset) };
            take((*body).0, slice::from_raw_parts(start, len));
        });
        true
    }

    /// Gives back what was read, and returns the bits of the writers to wake. It does so a quarter
    /// of the queue at a time; a writer that finds no room has more than half of it ahead.
    #[inline]
    pub fn release(&self, reader: &mut Reader) -> u64 {
        let Reader { next, released } = *reader;
        if (next.frame.wrapping_sub(released.frame) as usize) < self.slots.len() / 4
            && next.byte.wrapping_sub(released.byte) < self.ring_len / 4
        {
            return 0;
        }
        reader.released = next;
        self.control.released.0.store(next.encode(), Ordering::Release);
        fence(Ordering::SeqCst);
        match self.control.blocked.load(Ordering::Relaxed) {
            0 => 0,
            _ => self.control.blocked.swap(0, Ordering::SeqCst),
        }
    }
}
