//! Pairs messages with receives, in the order that MPI prescribes.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasherDefault, Hasher},
    sync::Arc,
};

use mpio_base::{Class, Error};

use super::frame::Envelope;
use crate::{
    Span,
    outcome::{Cell, Outcome, Status},
};

/// Which messages a receive takes. `None` is a wildcard.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub source: Option<usize>,
    pub tag: Option<i64>,
}

impl Pattern {
    pub const ANY: Pattern = Pattern { source: None, tag: None };

    pub fn new(source: usize, tag: i64) -> Self {
        Self { source: Some(source), tag: Some(tag) }
    }

    fn matches(self, envelope: &Envelope) -> bool {
        self.source.is_none_or(|source| source == usize::from(envelope.source))
            && self.tag.is_none_or(|tag| tag == envelope.tag)
    }
}

/// A message that has arrived, and that no receive has matched.
pub struct Message {
    pub(crate) envelope: Envelope,
    pub(crate) body: Body,
}

pub enum Body {
    Bytes(Vec<u8>),
    /// The bytes are still with the rank `from` of the job.
    Offered {
        from: usize,
        offer: u64,
        len: usize,
    },
}

impl Message {
    pub fn status(&self) -> Status {
        match &self.body {
            Body::Bytes(bytes) => status(self.envelope, bytes.len()),
            Body::Offered { len, .. } => status(self.envelope, *len),
        }
    }
}

fn status(Envelope { source, tag, call, .. }: Envelope, len: usize) -> Status {
    Status { from: Some((source.into(), tag)), bytes: len as u64, cancelled: false, call }
}

pub struct Receive {
    pub into: Span,
    pub cell: Cell,
}

impl Receive {
    /// Keeps the part of some bytes of the message that fits.
    #[inline]
    pub fn store(&self, position: usize, bytes: &[u8]) {
        if let Some(room) = self.into.len().checked_sub(position) {
            self.into.write(position, &bytes[..bytes.len().min(room)]);
        }
    }

    #[inline]
    pub fn finish(self, envelope: Envelope, len: usize) {
        let (room, source) = (self.into.len(), envelope.source);
        let error = (len > room).then(|| {
            let message = format!("rank {source} sent {len} bytes, but there is room for {room}");
            Box::new(Error::new(Class::Truncate, message))
        });
        self.cell.get_or_init(|| Outcome { status: status(envelope, len.min(room)), error });
    }
}

/// The unmatched receives and messages of one context.
#[derive(Default)]
pub struct Unmatched {
    receives: VecDeque<(Pattern, Receive)>,
    /// By source, so that one sender's backlog does not slow the search for another's. Each has
    /// its number in the order of arrival.
    messages: Vec<VecDeque<(u64, Message)>>,
    arrivals: u64,
    waiting: usize,
}

impl Unmatched {
    pub fn post(&mut self, pattern: Pattern, receive: Receive) {
        self.receives.push_back((pattern, receive));
    }

    pub fn has_receives(&self) -> bool {
        !self.receives.is_empty()
    }

    #[inline]
    pub fn take_receive(&mut self, envelope: &Envelope) -> Option<Receive> {
        let index = self.receives.iter().position(|(pattern, _)| pattern.matches(envelope))?;
        remove(&mut self.receives, index).map(|(_, receive)| receive)
    }

    /// Whether it was here.
    pub fn withdraw(&mut self, cell: &Cell) -> bool {
        let index = self.receives.iter().position(|(_, receive)| Arc::ptr_eq(&receive.cell, cell));
        index.and_then(|index| self.receives.remove(index)).is_some()
    }

    /// A message of a collective call, if one is waiting.
    pub fn stray(&self) -> Option<Envelope> {
        let mut envelopes = self.messages.iter().flatten().map(|(_, message)| message.envelope);
        envelopes.find(|envelope| envelope.call != 0)
    }

    pub fn keep(&mut self, message: Message) {
        let source = usize::from(message.envelope.source);
        if source >= self.messages.len() {
            self.messages.resize_with(source + 1, VecDeque::new);
        }
        self.messages[source].push_back((self.arrivals, message));
        self.arrivals += 1;
        self.waiting += 1;
    }

    #[inline]
    fn find(&self, pattern: Pattern) -> Option<(usize, usize)> {
        let first_from = |source: usize| {
            let mut messages = self.messages.get(source)?.iter();
            Some((source, messages.position(|(_, message)| pattern.matches(&message.envelope))?))
        };
        match pattern.source {
            _ if self.waiting == 0 => None,
            Some(source) => first_from(source),
            None => (0..self.messages.len())
                .filter_map(first_from)
                .min_by_key(|&(source, index)| self.messages[source][index].0),
        }
    }

    pub fn peek(&self, pattern: Pattern) -> Option<&Message> {
        self.find(pattern).map(|(source, index)| &self.messages[source][index].1)
    }

    #[inline]
    pub fn take(&mut self, pattern: Pattern) -> Option<Message> {
        let (source, index) = self.find(pattern)?;
        self.waiting -= 1;
        remove(&mut self.messages[source], index).map(|(_, message)| message)
    }
}

#[inline]
fn remove<T>(queue: &mut VecDeque<T>, index: usize) -> Option<T> {
    if index == 0 { queue.pop_front() } else { queue.remove(index) }
}

pub type Contexts = HashMap<u64, Unmatched, BuildHasherDefault<ContextHasher>>;

/// A context is a hash already.
#[derive(Default)]
pub struct ContextHasher(u64);

impl Hasher for ContextHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a context is hashed as one number");
    }

    fn write_u64(&mut self, context: u64) {
        self.0 = context;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
