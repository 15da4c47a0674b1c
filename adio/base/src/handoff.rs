//! A place in shared memory where two ranks that strictly take turns leave a message for each other.
//!
//! Unlike a message through the [mailbox](crate::mailbox), it is encoded and decoded where it lies,
//! and a short answer arrives in the cache line of its question. A small collective call is little
//! more than such a round trip.

use std::{
    slice,
    sync::{
        Arc,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use bincode::Encode;

use crate::{Segment, wire};

/// The first cache line has a word that says whose turn it is and how long the message is, and the
/// message if it is short. A long one keeps off that line, on which the other rank is spinning.
const HEADER: usize = 8;
const SHORT: usize = 64 - HEADER;
const LONG_FROM: usize = 128;
const PREFETCHED: usize = 512;

/// The length of a message that did not fit.
const ELSEWHERE: usize = Handoff::SIZE;

/// One rank's end.
pub struct Handoff {
    segment: Arc<Segment>,
    offset: usize,
    /// The lowest bit of the header while it is this end's turn.
    turn: u64,
    /// The length of the last message that came.
    last: usize,
}

impl Handoff {
    /// Room for the largest part of a small collective call. Only the pages in use take memory.
    pub const SIZE: usize = 132 << 10;

    /// # Safety
    /// [`Handoff::SIZE`] bytes at this multiple of 128 in the segment start as zeros. They are used by
    /// two ends only, of which one `begins`.
    pub unsafe fn new(segment: Arc<Segment>, offset: usize, begins: bool) -> Self {
        Self { segment, offset, turn: (!begins).into(), last: 0 }
    }

    #[inline]
    fn parts(&self) -> (&AtomicU64, *mut u8) {
        let words = self.segment.words(self.offset, Self::SIZE / 8);
        (&words[0], words.as_ptr().cast_mut().cast())
    }

    /// Leaves a message and ends this end's turn. Says whether it fitted; if not, the other end
    /// learns that it comes by other means.
    #[inline(always)]
    pub fn put(&mut self, message: &impl Encode) -> bool {
        let (header, bytes) = self.parts();
        assert_eq!(header.load(Acquire) & 1, self.turn, "it is the other rank's turn");
        // SAFETY: the other end leaves the bytes alone during this end's turn.
        let len = unsafe {
            let room = slice::from_raw_parts_mut(bytes.add(LONG_FROM), Self::SIZE - LONG_FROM);
            let len = wire::encode_into(message, room);
            if len.is_some_and(|len| len <= SHORT) {
                bytes.add(HEADER).copy_from_nonoverlapping(room.as_ptr(), SHORT);
            }
            len
        };
        header.store((len.unwrap_or(ELSEWHERE) as u64) << 1 | (self.turn ^ 1), Release);
        len.is_some()
    }

    /// Whether the other end has ended its turn.
    #[inline]
    pub fn is_ready(&self) -> bool {
        let (header, bytes) = self.parts();
        // A message is much like the last, so its lines are fetched together with the header.
        if (SHORT + 1..=PREFETCHED).contains(&self.last) {
            let lines = (LONG_FROM..LONG_FROM + self.last).step_by(64);
            lines.for_each(|line| mpio_layout::prefetch(bytes.wrapping_add(line).cast()));
        }
        header.load(Relaxed) & 1 == self.turn
    }

    /// The message, once it [is ready](Self::is_ready), unless it did not fit.
    #[inline]
    pub fn message(&mut self) -> Option<&[u8]> {
        let word = self.parts().0.load(Acquire);
        assert_eq!(word & 1, self.turn, "it is the other rank's turn");
        self.last = (word >> 1) as usize;
        let start = if self.last <= SHORT { HEADER } else { LONG_FROM };
        // SAFETY: the bytes stay as they are until `put`, which cannot be called while they are lent.
        let message = || unsafe { slice::from_raw_parts(self.parts().1.add(start), self.last) };
        (self.last <= Self::SIZE - LONG_FROM).then(message)
    }
}
