//! Puts frames into other ranks' inboxes, and keeps what does not fit yet.

use std::collections::VecDeque;

use super::frame::Frame;
use crate::{Outcome, Request, Span, request::Cell, shm::Memory};

/// Small enough that the receiver copies one piece out while the sender copies the next in.
const PIECE: usize = 32 << 10;

/// Where frames go, and who sends them.
pub struct Link {
    pub memory: Memory,
    pub rank: usize,
}

impl Link {
    fn piece(&self) -> usize {
        PIECE.min(self.memory.inbox(self.rank).max_len())
    }

    #[inline]
    fn push(&self, to: usize, frame: Frame, len: usize, fill: impl FnOnce(&mut [u8])) -> bool {
        let pushed = self.memory.inbox(to).push(self.rank, frame.encode(self.rank), len, fill);
        let station = &self.memory.stations()[to];
        // A rank that computes has nobody else to empty a full inbox.
        if pushed { &station.bell } else { &station.service_bell }.ring();
        pushed
    }
}

pub struct Outgoing {
    frame: Frame,
    bytes: Span,
    sent: usize,
    /// Completed once all is in the receiver's inbox.
    cell: Option<Cell>,
}

impl Outgoing {
    pub fn new(frame: Frame, bytes: Span, cell: Option<Cell>) -> Self {
        Self { frame, bytes, sent: 0, cell }
    }

    /// Pushes as much as fits, and says whether that was all.
    fn advance(&mut self, link: &Link, to: usize, moved: &mut bool) -> bool {
        loop {
            let len = link.piece().min(self.bytes.len() - self.sent);
            if !link.push(to, self.frame, len, |room| self.bytes.read(self.sent, room)) {
                return false;
            }
            (self.frame, self.sent, *moved) = (Frame::More, self.sent + len, true);
            if self.sent == self.bytes.len() {
                self.cell.iter().for_each(|cell| drop(cell.set(Outcome::default())));
                return true;
            }
        }
    }
}

pub struct Outbox {
    queues: Vec<VecDeque<Outgoing>>,
    /// The ranks whose queue is not empty.
    backlog: Vec<usize>,
}

impl Outbox {
    pub fn new(ranks: usize) -> Self {
        Self { queues: (0..ranks).map(|_| VecDeque::new()).collect(), backlog: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.backlog.is_empty()
    }

    /// Sends one whole frame if that needs no waiting.
    #[inline]
    pub fn try_send(
        &self,
        link: &Link,
        (to, frame): (usize, Frame),
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        len <= link.piece() && self.queues[to].is_empty() && link.push(to, frame, len, fill)
    }

    /// Sends now, or after what is ahead.
    pub fn send(&mut self, link: &Link, to: usize, mut outgoing: Outgoing) {
        if self.queues[to].is_empty() {
            if outgoing.advance(link, to, &mut false) {
                return;
            }
            self.backlog.push(to);
        }
        self.queues[to].push_back(outgoing);
    }

    /// As [`Outbox::send`], with a request that is complete once `bytes` is no longer needed.
    pub fn send_tracked(&mut self, link: &Link, to: usize, frame: Frame, bytes: Span) -> Request {
        let cell = Some(Cell::default());
        self.send(link, to, Outgoing::new(frame, bytes, cell.clone()));
        Request(cell)
    }

    /// Sends what fits now, and says whether that was anything.
    pub fn flush(&mut self, link: &Link) -> bool {
        let mut moved = false;
        self.backlog.retain(|&to| {
            let queue = &mut self.queues[to];
            while queue.front_mut().is_some_and(|first| first.advance(link, to, &mut moved)) {
                queue.pop_front();
            }
            !queue.is_empty()
        });
        moved
    }
}
