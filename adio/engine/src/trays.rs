//! Where the ranks of a single node leave the messages of a sweep for each other.
//!
//! Sweeps go up and down in turn, so a rank and its parent need just one tray, and a message is
//! encoded and decoded right where it lies. An answer in the cache line of its question takes half
//! as long as one in a line of its own.

use std::{
    slice,
    sync::{
        Arc,
        atomic::{
            AtomicU32, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use bincode::Encode;

use mpio_base::{Segment, wire};

/// Room for the largest record that travels in a sweep. Only the pages in use take memory.
const TRAY: usize = 132 << 10;

/// A tray's first cache line has the number of the turn, the length of the last message each way
/// and, if the latest is short, that message. A long one keeps off the line, on which the other
/// rank is spinning.
const HEADER: usize = 16;
const SHORT: usize = 64 - HEADER;
const LONG_FROM: usize = 128;
const WATCHED: usize = 512;

/// The length of a message that did not fit.
const ELSEWHERE: u32 = u32::MAX;

/// The way between a rank and its parent.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    Up,
    Down,
}

pub(crate) struct Trays {
    segment: Arc<Segment>,
    /// Where in the segment they start.
    offset: usize,
    /// How many sweeps this rank has begun.
    sweep: AtomicU64,
}

impl Trays {
    pub fn size_for(ranks: usize) -> usize {
        ranks * TRAY
    }

    pub fn new(segment: Arc<Segment>, offset: usize) -> Self {
        Self { segment, offset, sweep: AtomicU64::new(0) }
    }

    pub fn begin_sweep(&self) {
        self.sweep.store(self.sweep.load(Relaxed) + 1, Relaxed);
    }

    #[inline]
    fn tray(&self, child: usize) -> (&[AtomicU64], *mut u8) {
        let words = self.segment.words(self.offset + child * TRAY, TRAY / 8);
        (words, words.as_ptr().cast_mut().cast())
    }

    fn turn(&self, way: Way) -> u64 {
        2 * self.sweep.load(Relaxed) + way as u64
    }

    /// Leaves a message, or else a note that it comes by other means. Says whether it fitted.
    #[inline(always)]
    pub fn put(&self, child: usize, way: Way, message: &impl Encode) -> bool {
        let (header, bytes) = self.tray(child);
        // SAFETY: it is this rank's turn, so the other is done with the last message.
        let room = unsafe { slice::from_raw_parts_mut(bytes.add(LONG_FROM), TRAY - LONG_FROM) };
        let len = wire::encode_into(message, room);
        if len.is_some_and(|len| len <= SHORT) {
            // SAFETY: as above.
            unsafe { bytes.add(HEADER).copy_from_nonoverlapping(room.as_ptr(), SHORT) };
        }
        length(header, way).store(len.map_or(ELSEWHERE, |len| len as u32), Relaxed);
        header[0].store(self.turn(way), Release);
        len.is_some()
    }

    /// This sweep's message once it has been left, or `Some(None)` if it did not fit. The bytes
    /// must be done with before this rank answers.
    #[inline]
    pub fn look(&self, child: usize, way: Way) -> Option<Option<&[u8]>> {
        let (header, bytes) = self.tray(child);
        let len = || length(header, way).load(Relaxed) as usize;
        // A message is much like the last, so its first lines are fetched together with the header.
        let last = Some(len()).filter(|len| (SHORT + 1..=WATCHED).contains(len));
        for line in header[LONG_FROM / 8..][..last.unwrap_or(0).div_ceil(8)].chunks(8) {
            mpio_layout::prefetch(line.as_ptr().cast());
        }
        (header[0].load(Acquire) == self.turn(way)).then(|| {
            let len = Some(len()).filter(|&len| len <= TRAY - LONG_FROM)?;
            let start = if len <= SHORT { HEADER } else { LONG_FROM };
            // SAFETY: the message is in the tray, and stays until this rank has answered it.
            Some(unsafe { slice::from_raw_parts(bytes.add(start), len) })
        })
    }
}

#[inline]
fn length(header: &[AtomicU64], way: Way) -> &AtomicU32 {
    // SAFETY: the second word is only ever used as these two halves.
    unsafe { AtomicU32::from_ptr(header[1].as_ptr().cast::<u32>().add(way as usize)) }
}
