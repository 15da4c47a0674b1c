//! What a rank does with each frame that arrives.

use std::collections::{BTreeMap, VecDeque};

use mpio_base::{
    buffer_pool,
    mailbox::{self, Label, Outbox, Payload},
};

use super::{
    frame::{Envelope, Frame},
    matching::{Body, Contexts, Message, Receive, Unmatched},
};
use crate::{
    Span,
    outcome::{Cell, Outcome},
};

/// The bytes of a frame and of its continuations, and the request that waits for them to go.
struct Outgoing(Span, Option<Cell>);

impl Payload for Outgoing {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn read(&self, position: usize, room: &mut [u8]) {
        self.0.read(position, room);
    }

    fn finish(&self) {
        self.1.iter().for_each(|cell| drop(cell.set(Outcome::default())));
    }
}

pub struct Protocol {
    pub contexts: Contexts,
    rank: usize,
    peers: Vec<Peer>,
    offers: BTreeMap<u64, (Span, Cell)>,
    offers_made: u64,
}

#[derive(Default)]
struct Peer {
    /// The message of which more frames are to come.
    current: Option<Incoming>,
    accepted: VecDeque<Incoming>,
}

struct Incoming {
    envelope: Envelope,
    len: usize,
    /// How many bytes are coming, and how many have.
    expected: usize,
    arrived: usize,
    sink: Sink,
}

enum Sink {
    Matched(Receive),
    Kept(Vec<u8>),
}

impl Protocol {
    pub fn new(rank: usize, ranks: usize) -> Self {
        Self {
            contexts: Contexts::default(),
            rank,
            peers: (0..ranks).map(|_| Peer::default()).collect(),
            offers: BTreeMap::new(),
            offers_made: 0,
        }
    }

    #[inline]
    pub fn unmatched(&mut self, context: u64) -> &mut Unmatched {
        self.contexts.entry(context).or_default()
    }

    /// Sends a frame with any number of bytes, and completes `cell` once they have gone.
    pub fn send(
        &self,
        outbox: &mut Outbox,
        to: usize,
        frame: Frame,
        bytes: Span,
        cell: Option<Cell>,
    ) {
        outbox.send(to, frame.encode(self.rank), Outgoing(bytes, cell));
    }

    pub fn offer(
        &mut self,
        outbox: &mut Outbox,
        to: usize,
        envelope: Envelope,
        bytes: Span,
    ) -> Cell {
        let (cell, frame) = (Cell::default(), Frame::Offer { envelope, len: bytes.len() });
        self.offers_made += 1;
        self.offers.insert(self.offers_made, (bytes, cell.clone()));
        let number = Span::owning(self.offers_made.to_ne_bytes().into());
        self.send(outbox, to, frame, number, None);
        cell
    }

    fn send_payload(&mut self, outbox: &mut Outbox, to: usize, offer: u64, len: usize) {
        let (bytes, cell) = self.offers.remove(&offer).expect("an offer is accepted once");
        if len == 0 {
            cell.get_or_init(Outcome::default);
        } else {
            self.send(outbox, to, Frame::Payload, bytes.part(0..len), Some(cell));
        }
    }

    fn append(&mut self, outbox: &mut Outbox, from: usize, mut incoming: Incoming, bytes: &[u8]) {
        match &mut incoming.sink {
            Sink::Matched(receive) => receive.store(incoming.arrived, bytes),
            Sink::Kept(kept) => kept.extend_from_slice(bytes),
        }
        incoming.arrived += bytes.len();
        if incoming.arrived < incoming.expected {
            self.peers[from].current = Some(incoming);
            return;
        }
        let Incoming { envelope, len, sink, .. } = incoming;
        match sink {
            Sink::Matched(receive) => receive.finish(envelope, len),
            Sink::Kept(kept) => self.arrive(outbox, Message { envelope, body: Body::Bytes(kept) }),
        }
    }

    pub fn arrive(&mut self, outbox: &mut Outbox, message: Message) {
        let unmatched = self.unmatched(message.envelope.context);
        match unmatched.take_receive(&message.envelope) {
            Some(receive) => self.deliver(outbox, message, receive),
            None => unmatched.keep(message),
        }
    }

    pub fn deliver(
        &mut self,
        outbox: &mut Outbox,
        Message { envelope, body }: Message,
        receive: Receive,
    ) {
        match body {
            Body::Bytes(bytes) => {
                receive.store(0, &bytes);
                receive.finish(envelope, bytes.len());
            }
            Body::Offered { from, offer, len } => {
                let expected = len.min(receive.into.len());
                let accept = Frame::Accept { offer, len: expected };
                self.send(outbox, from, accept, Span::EMPTY, None);
                if expected == 0 {
                    return receive.finish(envelope, len);
                }
                let sink = Sink::Matched(receive);
                let incoming = Incoming { envelope, len, expected, arrived: 0, sink };
                self.peers[from].accepted.push_back(incoming);
            }
        }
    }
}

impl mailbox::Protocol for Protocol {
    /// Says whether this met the last receive of its context. Then later frames had better stay
    /// in the inbox, from where they can go straight to the next receive.
    #[inline]
    fn handle(&mut self, outbox: &mut Outbox, label: Label, bytes: &[u8]) -> bool {
        let (frame, from) = Frame::decode(label);
        let incoming = match frame {
            Frame::Eager { envelope, len } => {
                let unmatched = self.unmatched(envelope.context);
                let sink = match (unmatched.take_receive(&envelope), bytes.len() == len) {
                    (Some(receive), true) => {
                        receive.store(0, bytes);
                        receive.finish(envelope, len);
                        return !unmatched.has_receives();
                    }
                    (None, true) => {
                        unmatched.keep(Message { envelope, body: Body::Bytes(bytes.to_vec()) });
                        return false;
                    }
                    (Some(receive), false) => Sink::Matched(receive),
                    (None, false) => Sink::Kept(buffer_pool::take(len)),
                };
                Some(Incoming { envelope, len, expected: len, arrived: 0, sink })
            }
            Frame::Offer { envelope, len } => {
                let offer = u64::from_ne_bytes(bytes.try_into().expect("an offer has a number"));
                self.arrive(outbox, Message { envelope, body: Body::Offered { from, offer, len } });
                return false;
            }
            Frame::Accept { offer, len } => {
                self.send_payload(outbox, from, offer, len);
                return false;
            }
            Frame::Payload => self.peers[from].accepted.pop_front(),
            Frame::More => self.peers[from].current.take(),
        };
        self.append(outbox, from, incoming.expect("bytes follow what announced them"), bytes);
        false
    }
}
