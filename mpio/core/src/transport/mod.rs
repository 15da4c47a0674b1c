//! Messages of any size between the ranks of a job, matched by context, source and tag.

mod frame;
mod matching;
mod outbox;
mod protocol;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub use frame::Envelope;
use frame::Frame;
use matching::{Body, Receive};
pub use matching::{Message, Pattern};
use outbox::{Link, Outgoing};
use parking_lot::Mutex;
use protocol::Protocol;

use crate::{
    Outcome, Request, Span, Status,
    request::Cell,
    shm::{Memory, Station, queue::Reader},
};

/// The longest message that is sent before its receive is known.
const EAGER_LIMIT: usize = 64 << 10;
/// So that a flood of frames cannot keep a caller from seeing that it is done.
const FRAMES_PER_POLL: usize = 64;

pub struct Transport {
    link: Link,
    state: Mutex<(Reader, Protocol)>,
    /// Copies of the state, so that polling in vain takes no lock.
    frames_read: AtomicU32,
    has_backlog: AtomicBool,
}

impl Transport {
    pub fn new(memory: Memory, rank: usize) -> Self {
        let state = Mutex::new((Reader::default(), Protocol::new(memory.stations().len())));
        let link = Link { memory, rank };
        Self { link, state, frames_read: AtomicU32::new(0), has_backlog: AtomicBool::new(false) }
    }

    pub fn rank(&self) -> usize {
        self.link.rank
    }

    #[inline]
    pub fn stations(&self) -> &[Station] {
        self.link.memory.stations()
    }

    #[inline]
    pub fn station(&self) -> &Station {
        &self.stations()[self.link.rank]
    }

    pub fn ring_own(&self) {
        self.station().bell.ring();
    }

    #[inline]
    fn with<R>(&self, action: impl FnOnce(&mut Protocol) -> R) -> R {
        let protocol = &mut self.state.lock().1;
        let result = action(protocol);
        self.has_backlog.store(!protocol.outbox.is_empty(), Relaxed);
        result
    }

    /// `to` is a rank of the job. A synchronous send is complete only once it has been matched.
    #[inline]
    pub fn send(&self, to: usize, envelope: Envelope, bytes: &Span, synchronous: bool) -> Request {
        if synchronous || bytes.len() > EAGER_LIMIT {
            return self.with(|protocol| protocol.offer(&self.link, to, envelope, bytes.clone()));
        }
        self.send_eager(to, envelope, bytes)
    }

    /// Sends without waiting for a receive, however long the message.
    #[inline]
    pub fn send_eager(&self, to: usize, envelope: Envelope, bytes: &Span) -> Request {
        let (link, frame) = (&self.link, Frame::Eager { envelope, len: bytes.len() });
        self.with(|Protocol { outbox, .. }| {
            if outbox.try_send(link, (to, frame), bytes.len(), |room| bytes.read(0, room)) {
                return Request::DONE;
            }
            outbox.send_tracked(link, to, frame, bytes.clone())
        })
    }

    /// Sends a message for [`Transport::take_bytes`], and keeps it for as long as that takes.
    #[inline]
    pub fn send_bytes(&self, to: usize, envelope: Envelope, bytes: Vec<u8>) {
        let link = &self.link;
        if to == link.rank {
            self.with(|protocol| {
                protocol.arrive(link, Message { envelope, body: Body::Bytes(bytes) })
            });
            return self.ring_own();
        }
        let frame = Frame::Eager { envelope, len: bytes.len() };
        self.with(|Protocol { outbox, .. }| {
            if !outbox.try_send(link, (to, frame), bytes.len(), |room| room.copy_from_slice(&bytes))
            {
                outbox.send(link, to, Outgoing::new(frame, Span::owning(bytes), None));
            }
        });
    }

    #[inline]
    pub fn receive(&self, context: u64, pattern: Pattern, into: Span) -> Request {
        let cell = Cell::default();
        let receive = Receive { into, cell: cell.clone() };
        self.with(|protocol| {
            let mailbox = protocol.mailbox(context);
            match mailbox.take(pattern) {
                Some(message) => protocol.deliver(&self.link, message, receive),
                None => mailbox.post(pattern, receive),
            }
        });
        Request(Some(cell))
    }

    pub fn receive_message(&self, message: Message, into: Span) -> Request {
        let cell = Cell::default();
        let receive = Receive { into, cell: cell.clone() };
        self.with(|protocol| protocol.deliver(&self.link, message, receive));
        Request(Some(cell))
    }

    pub fn peek(&self, context: u64, pattern: Pattern) -> Option<Status> {
        self.state.lock().1.mailboxes.get(&context)?.peek(pattern).map(Message::status)
    }

    #[inline]
    pub fn take(&self, context: u64, pattern: Pattern) -> Option<Message> {
        self.state.lock().1.mailboxes.get_mut(&context)?.take(pattern)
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
        if self.state.lock().1.mailboxes.values_mut().any(|mailbox| mailbox.withdraw(cell)) {
            let status = Status { cancelled: true, ..Status::default() };
            cell.get_or_init(|| Outcome { status, error: None });
            self.ring_own();
        }
    }

    /// Forgets contexts, unless they have receives to finish or a stray to report.
    pub fn close(&self, contexts: &[u64]) {
        let mailboxes = &mut self.state.lock().1.mailboxes;
        for context in contexts {
            if mailboxes.get(context).is_some_and(|it| !it.has_receives() && it.stray().is_none()) {
                mailboxes.remove(context);
            }
        }
    }

    /// A message of a collective call that no call of this rank has taken.
    pub fn stray(&self) -> Option<Envelope> {
        while self.poll() {}
        self.state.lock().1.mailboxes.values().find_map(|mailbox| mailbox.stray())
    }

    pub fn has_backlog(&self) -> bool {
        self.has_backlog.load(Relaxed)
    }

    /// Whether [`Transport::poll`] seems worth its lock. Another thread may be in the middle of a
    /// frame, so this is no reason to sleep.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.link.memory.inbox(self.link.rank).is_ready(self.frames_read.load(Relaxed))
            || self.has_backlog()
    }

    /// Moves frames in and out, and says whether there were any.
    pub fn poll(&self) -> bool {
        let (link, inbox) = (&self.link, self.link.memory.inbox(self.link.rank));
        let (reader, protocol) = &mut *self.state.lock();
        let (mut moved, mut satisfied) = (false, false);
        for _ in 0..FRAMES_PER_POLL {
            let handle = |label, bytes: &[u8]| {
                satisfied = protocol.handle(link, Frame::decode(label), bytes)
            };
            if !inbox.pop(reader, handle) {
                break;
            }
            moved = true;
            self.wake_writers(inbox.release(reader));
            if satisfied {
                break;
            }
        }
        self.frames_read.store(reader.frames_read(), Relaxed);
        if !protocol.outbox.is_empty() {
            moved |= protocol.outbox.flush(link);
            self.has_backlog.store(!protocol.outbox.is_empty(), Relaxed);
        }
        moved
    }

    #[inline]
    fn wake_writers(&self, bits: u64) {
        if bits != 0 {
            for (rank, station) in self.stations().iter().enumerate() {
                if bits >> (rank % 64) & 1 != 0 {
                    station.bell.ring();
                    station.service_bell.ring();
                }
            }
        }
    }
}
