//! What a rank does with each frame that arrives.

use std::collections::{BTreeMap, VecDeque};

use mpio_base::buffer_pool;

use super::{
    frame::{Envelope, Frame},
    matching::{Body, Mailbox, Mailboxes, Message, Receive},
    outbox::{Link, Outbox, Outgoing},
};
use crate::{Outcome, Request, Span, request::Cell};

pub struct Protocol {
    pub mailboxes: Mailboxes,
    pub outbox: Outbox,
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
    Unmatched(Vec<u8>),
}

impl Protocol {
    pub fn new(ranks: usize) -> Self {
        Self {
            mailboxes: Mailboxes::default(),
            outbox: Outbox::new(ranks),
            peers: (0..ranks).map(|_| Peer::default()).collect(),
            offers: BTreeMap::new(),
            offers_made: 0,
        }
    }

    #[inline]
    pub fn mailbox(&mut self, context: u64) -> &mut Mailbox {
        self.mailboxes.entry(context).or_default()
    }

    pub fn offer(&mut self, link: &Link, to: usize, envelope: Envelope, bytes: Span) -> Request {
        let (cell, frame) = (Cell::default(), Frame::Offer { envelope, len: bytes.len() });
        self.offers_made += 1;
        self.offers.insert(self.offers_made, (bytes, cell.clone()));
        let number = Span::owning(self.offers_made.to_ne_bytes().into());
        self.outbox.send(link, to, Outgoing::new(frame, number, None));
        Request(Some(cell))
    }

    /// Says whether this met the last receive of its context. Then later frames had better stay
    /// in the inbox, from where they can go straight to the next receive.
    #[inline]
    pub fn handle(&mut self, link: &Link, (frame, from): (Frame, usize), bytes: &[u8]) -> bool {
        let incoming = match frame {
            Frame::Eager { envelope, len } => {
                let mailbox = self.mailbox(envelope.context);
                let sink = match (mailbox.take_receive(&envelope), bytes.len() == len) {
                    (Some(receive), true) => {
                        receive.store(0, bytes);
                        receive.finish(envelope, len);
                        return !mailbox.has_receives();
                    }
                    (None, true) => {
                        mailbox.keep(Message { envelope, body: Body::Bytes(bytes.to_vec()) });
                        return false;
                    }
                    (Some(receive), false) => Sink::Matched(receive),
                    (None, false) => Sink::Unmatched(buffer_pool::take(len)),
                };
                Some(Incoming { envelope, len, expected: len, arrived: 0, sink })
            }
            Frame::Offer { envelope, len } => {
                let offer = u64::from_ne_bytes(bytes.try_into().expect("an offer has a number"));
                self.arrive(link, Message { envelope, body: Body::Offered { from, offer, len } });
                return false;
            }
            Frame::Accept { offer, len } => {
                self.pay(link, from, offer, len);
                return false;
            }
            Frame::Payload => self.peers[from].accepted.pop_front(),
            Frame::More => self.peers[from].current.take(),
        };
        self.append(link, from, incoming.expect("bytes follow what announced them"), bytes);
        false
    }

    fn pay(&mut self, link: &Link, to: usize, offer: u64, len: usize) {
        let (bytes, cell) = self.offers.remove(&offer).expect("an offer is accepted once");
        if len == 0 {
            cell.get_or_init(Outcome::default);
        } else {
            self.outbox.send(
                link,
                to,
                Outgoing::new(Frame::Payload, bytes.part(0..len), Some(cell)),
            );
        }
    }

    fn append(&mut self, link: &Link, from: usize, mut incoming: Incoming, bytes: &[u8]) {
        match &mut incoming.sink {
            Sink::Matched(receive) => receive.store(incoming.arrived, bytes),
            Sink::Unmatched(kept) => kept.extend_from_slice(bytes),
        }
        incoming.arrived += bytes.len();
        if incoming.arrived < incoming.expected {
            self.peers[from].current = Some(incoming);
            return;
        }
        let Incoming { envelope, len, sink, .. } = incoming;
        match sink {
            Sink::Matched(receive) => receive.finish(envelope, len),
            Sink::Unmatched(kept) => {
                self.arrive(link, Message { envelope, body: Body::Bytes(kept) })
            }
        }
    }

    pub fn arrive(&mut self, link: &Link, message: Message) {
        let mailbox = self.mailbox(message.envelope.context);
        match mailbox.take_receive(&message.envelope) {
            Some(receive) => self.deliver(link, message, receive),
            None => mailbox.keep(message),
        }
    }

    pub fn deliver(&mut self, link: &Link, Message { envelope, body }: Message, receive: Receive) {
        match body {
            Body::Bytes(bytes) => {
                receive.store(0, &bytes);
                receive.finish(envelope, bytes.len());
            }
            Body::Offered { from, offer, len } => {
                let expected = len.min(receive.into.len());
                let accept = Frame::Accept { offer, len: expected };
                self.outbox.send(link, from, Outgoing::new(accept, Span::EMPTY, None));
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
