//! Messages of any size between the ranks of a job, matched by context, source and tag.

mod frame;
mod matching;
mod protocol;

pub use frame::Envelope;
use frame::Frame;
use matching::{Body, Receive};
pub use matching::{Message, Pattern};
use mpio_base::mailbox::Mailbox;
use protocol::Protocol;

use crate::{
    Span,
    job_memory::{Memory, RankRecord},
    outcome::{Cell, Outcome, Status},
};

/// The longest message that is sent before its receive is known.
const EAGER_LIMIT: usize = 64 << 10;

pub struct Transport {
    pub memory: &'static Memory,
    pub rank: usize,
    /// Its peers are the ranks of the job.
    pub mailbox: Mailbox<Protocol>,
}

impl Transport {
    pub fn new(memory: &'static Memory, rank: usize) -> Self {
        let ranks = memory.records().len();
        let mailbox = Mailbox::new(memory.inbox(rank), Protocol::new(rank, ranks));
        for peer in 0..ranks {
            mailbox.with(|_, outbox| outbox.add_peer(memory.inbox(peer)));
        }
        Self { memory, rank, mailbox }
    }

    pub fn record(&self) -> &RankRecord {
        &self.memory.records()[self.rank]
    }

    pub fn ring_own(&self) {
        self.mailbox.inbox().bell().ring();
    }

    /// `to` is a rank of the job. A synchronous send is complete only once it has been matched.
    /// There is no cell if the send is complete already.
    #[inline]
    pub fn send(
        &self,
        to: usize,
        envelope: Envelope,
        bytes: &Span,
        synchronous: bool,
    ) -> Option<Cell> {
        if synchronous || bytes.len() > EAGER_LIMIT {
            return Some(
                self.mailbox.with(|it, outbox| it.offer(outbox, to, envelope, bytes.clone())),
            );
        }
        self.send_eager(to, envelope, bytes)
    }

    /// Sends without waiting for a receive, however long the message.
    #[inline]
    pub fn send_eager(&self, to: usize, envelope: Envelope, bytes: &Span) -> Option<Cell> {
        let frame = Frame::Eager { envelope, len: bytes.len() };
        self.mailbox.with(|protocol, outbox| {
            if outbox.try_send(to, frame.encode(self.rank), bytes.len(), |room| bytes.read(0, room))
            {
                return None;
            }
            let cell = Some(Cell::default());
            protocol.send(outbox, to, frame, bytes.clone(), cell.clone());
            cell
        })
    }

    #[inline]
    pub fn receive(&self, context: u64, pattern: Pattern, into: Span) -> Cell {
        let cell = Cell::default();
        let receive = Receive { into, cell: cell.clone() };
        self.mailbox.with(|protocol, outbox| {
            let unmatched = protocol.unmatched(context);
            match unmatched.take(pattern) {
                Some(message) => protocol.deliver(outbox, message, receive),
                None => unmatched.post(pattern, receive),
            }
        });
        cell
    }

    pub fn receive_message(&self, message: Message, into: Span) -> Cell {
        let cell = Cell::default();
        let receive = Receive { into, cell: cell.clone() };
        self.mailbox.with(|protocol, outbox| protocol.deliver(outbox, message, receive));
        cell
    }

    pub fn peek(&self, context: u64, pattern: Pattern) -> Option<Status> {
        self.mailbox.with(|it, _| it.contexts.get(&context)?.peek(pattern).map(Message::status))
    }

    #[inline]
    pub fn take(&self, context: u64, pattern: Pattern) -> Option<Message> {
        self.mailbox.with(|protocol, _| protocol.contexts.get_mut(&context)?.take(pattern))
    }

    /// Takes a message from a context in which all are sent eagerly.
    #[inline]
    pub fn take_bytes(&self, context: u64, pattern: Pattern) -> Option<(Envelope, Vec<u8>)> {
        match self.take(context, pattern)? {
            Message { envelope, body: Body::Bytes(bytes) } => Some((envelope, bytes)),
            _ => unreachable!("an offer in a context of eager messages"),
        }
    }

    pub fn cancel(&self, cell: &Cell) {
        if self.mailbox.with(|it, _| it.contexts.values_mut().any(|it| it.withdraw(cell))) {
            let status = Status { cancelled: true, ..Status::default() };
            cell.get_or_init(|| Outcome { status, error: None });
            self.ring_own();
        }
    }

    /// Forgets contexts, unless they have receives to finish or a stray to report.
    pub fn close(&self, closed: &[u64]) {
        self.mailbox.with(|Protocol { contexts, .. }, _| {
            for context in closed {
                if contexts
                    .get(context)
                    .is_some_and(|it| !it.has_receives() && it.stray().is_none())
                {
                    contexts.remove(context);
                }
            }
        });
    }

    /// A message of a collective call that no call of this rank has taken.
    pub fn stray(&self) -> Option<Envelope> {
        while self.mailbox.poll(true) {}
        self.mailbox.with(|it, _| it.contexts.values().find_map(|unmatched| unmatched.stray()))
    }
}
