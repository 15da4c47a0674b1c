//! Cuts messages into frames, puts those into inboxes, and keeps what does not fit yet.

use std::collections::VecDeque;

use super::{channels::is_for_service, inbox::Inbox, queue::Label};
use crate::buffer_pool::Sent;

/// So many low bits of a label's first word belong to the mailbox.
pub const RESERVED_BITS: u32 = 2;
/// Marks the frames of a message of the I/O engine.
pub(super) const CHANNEL: u64 = 1;
/// Marks every frame of a message but its first. No other frame of that sender comes in between.
pub const CONTINUED: u64 = 2;

/// The bytes of a message.
pub trait Payload: Send + 'static {
    fn size(&self) -> usize;

    /// Fills `room` with the bytes from `position` on.
    fn read(&self, position: usize, room: &mut [u8]);

    /// Called once the last byte is in the receiver's inbox.
    fn finish(&self) {}
}

impl Payload for Sent {
    #[inline]
    fn size(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn read(&self, position: usize, room: &mut [u8]) {
        room.copy_from_slice(&self.0[position..][..room.len()]);
    }
}

struct Outgoing<P: ?Sized> {
    label: Label,
    sent: usize,
    payload: P,
}

impl<P: Payload + ?Sized> Outgoing<P> {
    /// Pushes as much as fits, and says whether that was all.
    #[inline]
    fn advance(&mut self, to: &Inbox, writer: usize, moved: &mut bool) -> bool {
        loop {
            let len = to.frame_len().min(self.payload.size() - self.sent);
            if !push(to, writer, self.label, len, |room| self.payload.read(self.sent, room)) {
                return false;
            }
            self.label[0] |= CONTINUED;
            (self.sent, *moved) = (self.sent + len, true);
            if self.sent == self.payload.size() {
                self.payload.finish();
                return true;
            }
        }
    }
}

#[inline]
fn push(to: &Inbox, writer: usize, label: Label, len: usize, fill: impl FnOnce(&mut [u8])) -> bool {
    let is_pushed = to.queue.push(writer, label, len, fill);
    // In a process that computes, only a background thread can empty a full inbox.
    if !is_pushed || is_for_service(label) {
        to.service_bell().ring();
    }
    if is_pushed {
        to.bell().ring();
    }
    is_pushed
}

struct Peer {
    inbox: Inbox,
    unsent: VecDeque<Box<Outgoing<dyn Payload>>>,
}

/// The sending half of a mailbox. Peers are numbered in the order in which they were added.
pub struct Outbox {
    writer: usize,
    peers: Vec<Peer>,
    /// The peers that have unsent messages.
    backlog: Vec<usize>,
}

impl Outbox {
    pub(super) fn new(writer: usize) -> Self {
        Self { writer, peers: Vec::new(), backlog: Vec::new() }
    }

    /// Returns the peer's number.
    pub fn add_peer(&mut self, inbox: Inbox) -> usize {
        self.peers.push(Peer { inbox, unsent: VecDeque::new() });
        self.peers.len() - 1
    }

    /// Sends a message as one frame, unless it is too long or would have to wait.
    #[inline]
    pub fn try_send(
        &self,
        to: usize,
        label: Label,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        let Peer { inbox, unsent } = &self.peers[to];
        len <= inbox.frame_len() && unsent.is_empty() && push(inbox, self.writer, label, len, fill)
    }

    /// Sends a message of any length now, or after the earlier ones to that peer.
    #[inline]
    pub fn send(&mut self, to: usize, label: Label, payload: impl Payload) {
        let (peer, mut outgoing) = (&mut self.peers[to], Outgoing { label, sent: 0, payload });
        if peer.unsent.is_empty() {
            if outgoing.advance(&peer.inbox, self.writer, &mut false) {
                return;
            }
            self.backlog.push(to);
        }
        peer.unsent.push_back(Box::new(outgoing));
    }

    #[inline]
    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Sends what fits now, and says whether that was anything.
    pub(super) fn flush(&mut self) -> bool {
        let mut moved = false;
        self.backlog.retain(|&to| {
            let Peer { inbox, unsent } = &mut self.peers[to];
            while unsent.front_mut().is_some_and(|it| it.advance(inbox, self.writer, &mut moved)) {
                unsent.pop_front();
            }
            !unsent.is_empty()
        });
        moved
    }

    /// Wakes the peers that `Queue::release` has named.
    #[cold]
    pub(super) fn wake(&self, writers: u64) {
        for Peer { inbox, .. } in &self.peers {
            if writers >> (inbox.writer % 64) & 1 != 0 {
                inbox.bell().ring();
                inbox.service_bell().ring();
            }
        }
    }
}
