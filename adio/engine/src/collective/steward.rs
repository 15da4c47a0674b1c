//! A steward's part: passing the node's complete windows on, to the file or to an aggregator.
//!
//! It *offers* a window by sending its mask. The aggregator *replies* when every node has offered
//! that window: with the bytes in a read, or in a write with leave to send them. A steward that is
//! itself the aggregator sends and gets no bytes, and has its reply when the window's I/O is done.

use std::{collections::BTreeMap, slice, sync::atomic::AtomicU64};

use super::{TwoPhase, Window, coverage::Mask};
use crate::{Direction, observe::stats::Counter, team::Topic};
use mpio_base::{Result, Tag, buffer_pool, until, wire};

/// Some bytes of the window of a step. The numbers follow the bytes in a message, so that those
/// stay aligned and are never copied for encoding.
pub(super) struct Parcel<'a> {
    pub step: u64,
    pub end_of_file: u64,
    pub bytes: &'a [u8],
}

impl<'a> Parcel<'a> {
    pub const OVERHEAD: usize = 16;

    /// A message with the bytes that a mask selects in a window, or with none.
    pub fn seal(step: u64, end_of_file: u64, contents: Option<(&Mask, &[u8])>) -> Vec<u8> {
        let mut message =
            buffer_pool::take(contents.map_or(0, |(mask, _)| mask.size()) + Self::OVERHEAD);
        if let Some((mask, window)) = contents {
            mask.compress(window, &mut message);
        }
        message.extend([step, end_of_file].map(u64::to_le_bytes).as_flattened());
        message
    }

    pub fn open(message: &'a [u8]) -> Self {
        let (bytes, numbers) = message.split_at(message.len() - Self::OVERHEAD);
        let [step, end_of_file] = [0, 1].map(|i| u64::from_le_bytes(numbers.as_chunks().0[i]));
        Self { step, end_of_file, bytes }
    }
}

enum Event<'a> {
    Complete(Window<'a>),
    Reply(usize, Vec<u8>),
}

impl Window<'_> {
    /// # Safety
    /// The slot is complete, this rank is its steward, and the slice is dropped before the slot
    /// is handed on.
    unsafe fn bytes<'a>(&self) -> &'a mut [u8] {
        // SAFETY: the slot has room for a window, and no other rank touches it at this stage.
        unsafe {
            slice::from_raw_parts_mut(
                self.slot.memory(),
                (self.range.end - self.range.start) as usize,
            )
        }
    }
}

impl TwoPhase<'_> {
    pub(super) async fn tend(&self) -> Result<()> {
        let team = &self.file.team;
        let mut waiting = self.windows(|step| self.steward(step) == team.rank).peekable();
        let (mut offered, mut outcome) = (BTreeMap::<u64, (Window<'_>, Mask)>::new(), Ok(()));
        while waiting.peek().is_some() || !offered.is_empty() {
            let event = until(|| {
                let reply = if offered.is_empty() {
                    None
                } else {
                    team.comm.receive(None, Topic::Reply as Tag)
                };
                let complete =
                    || waiting.next_if(|window| window.slot.is_complete()).map(Event::Complete);
                reply.map(|(from, message)| Event::Reply(from, message)).or_else(complete)
            });
            match event.await {
                Event::Complete(window) => {
                    let mask = Mask::take(self.bitmap(&window), self.shift);
                    if self.is_private(window.step) {
                        // SAFETY: the slot is complete, and `finish` comes after.
                        let end_of_file = self.transfer_window(
                            &window.range,
                            &mask,
                            unsafe { window.bytes() },
                            &mut outcome,
                        );
                        self.finish(&window, end_of_file);
                        team.pause().await;
                    } else {
                        self.offer(&window, &mask);
                        offered.insert(window.step, (window, mask));
                    }
                }
                Event::Reply(from, message) => {
                    let parcel = Parcel::open(&message);
                    let (window, mask) =
                        offered.remove(&parcel.step).expect("a reply follows an offer");
                    self.answer(&window, &mask, from, &parcel);
                    buffer_pool::give(message);
                }
            }
        }
        outcome
    }

    pub(super) fn bitmap<'w>(&self, window: &Window<'w>) -> &'w [AtomicU64] {
        window.slot.bitmap((window.range.end - window.range.start) >> self.shift)
    }

    fn offer(&self, &Window { step, index, .. }: &Window<'_>, mask: &Mask) {
        let (team, aggregator) = (&self.file.team, self.aggregator(step));
        let offer = match aggregator == team.rank {
            true => wire::encode(&(step, mask, index)),
            false => wire::encode(&(step, mask)),
        };
        team.send(aggregator, Topic::Offer, offer);
    }

    fn answer(&self, window: &Window<'_>, mask: &Mask, aggregator: usize, reply: &Parcel<'_>) {
        let _timer = self.file.store.observer.time(Counter::Exchange);
        // SAFETY: the slot has been complete since the offer, and `finish` comes after.
        let bytes = unsafe { window.bytes() };
        match self.direction {
            _ if aggregator == self.file.team.rank => {}
            Direction::Read => mask.expand(reply.bytes, bytes),
            Direction::Write => self.file.team.send(
                aggregator,
                Topic::Data,
                Parcel::seal(window.step, 0, Some((mask, bytes))),
            ),
        }
        self.finish(window, reply.end_of_file);
    }

    fn finish(&self, window: &Window<'_>, end_of_file: u64) {
        match self.direction {
            Direction::Read => window.slot.publish(end_of_file),
            Direction::Write => window.slot.release(),
        }
        self.notify_node();
    }
}
