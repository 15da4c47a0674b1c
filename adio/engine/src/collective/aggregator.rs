//! An aggregator's part: joining the nodes' shares of its windows, and their I/O.
//!
//! It keeps as many windows in flight as the storage's profile asks for, and exchanges the next
//! ones meanwhile. Windows are taken in the order in which their offers become complete, so that
//! nodes at work on distant parts of the file do not wait for each other.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    pin::Pin,
    sync::atomic::Ordering::Relaxed,
    task::Poll,
};

use futures_lite::future::yield_now;
use mpio_base::{Progress, Result, Scratch, Tag, buffer_pool, poll_once, until, wire};

use super::{coverage::Mask, message::WindowMessage, ring::Claim, two_phase::TwoPhase, window_io};
use crate::{driver::Direction, group::Topic, observe::stats::Counter};

/// How many windows are exchanged while others are being written.
const EXCHANGING: usize = 2;

/// One window, from its first offer until its I/O is done.
#[derive(Default)]
struct Assembly {
    step: u64,
    /// By forwarder, the masks of the other nodes that have yet to send or get their bytes.
    others: BTreeMap<usize, Mask>,
    /// How many nodes have made their offer.
    offers: usize,
    /// The bytes of all nodes, but for those that keep theirs.
    mask: Option<Mask>,
    /// If this node has a share: its window, in which the rest is then put together.
    own: Option<Claim>,
    /// Otherwise it is put together here.
    buffer: Scratch,
    len: u64,
}

impl Assembly {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.own.as_deref_mut().map_or_else(|| self.buffer.get(self.len), Ok)
    }
}

/// The I/O of a window. It gives the offset below which the window is valid.
type InFlight<'a> = Pin<Box<dyn Future<Output = (Assembly, Result<u64>)> + Send + 'a>>;

enum Event {
    Offer {
        from: usize,
        step: u64,
        mask: Option<Mask>,
        own: Option<Claim>,
    },
    Data(usize, Vec<u8>),
    /// With the offset below which the window is valid.
    Done(Assembly, Result<u64>),
}

/// A window passes through these collections in order.
struct Aggregator<'a> {
    call: &'a TwoPhase<'a>,
    /// How many windows are known to be still to do.
    left: usize,
    offered: BTreeMap<u64, Assembly>,
    ready: VecDeque<Assembly>,
    invited: BTreeMap<u64, Assembly>,
    assembled: VecDeque<Assembly>,
    in_flight: Vec<InFlight<'a>>,
    /// After the first error, no more I/O is attempted.
    outcome: Result<()>,
}

impl TwoPhase<'_> {
    pub(super) async fn aggregate(&self) -> Result<()> {
        let (offered, ready, invited, assembled, in_flight) = Default::default();
        let (call, outcome) = (self, Ok(()));
        let left = self.own_steps().count();
        let mut aggregator =
            Aggregator { call, left, offered, ready, invited, assembled, in_flight, outcome };
        while let Some(event) = until(|| aggregator.next_event_or_end()).await {
            match event? {
                Event::Offer { from, step, mask, own } => {
                    aggregator.take_offer(from, step, mask, own);
                }
                Event::Data(from, message) => aggregator.take_data(from, message),
                Event::Done(assembly, outcome) => {
                    aggregator.finish(assembly, outcome);
                    aggregator.left -= 1;
                    // The rank's other parts get their turn before the next window's I/O.
                    self.file.group.comm.bell().ring();
                    yield_now().await;
                }
            }
            aggregator.advance();
        }
        aggregator.outcome
    }
}

impl Aggregator<'_> {
    fn next_event_or_end(&mut self) -> Option<Option<Result<Event>>> {
        match self.left > 0 || !self.call.own_offers.lock().is_empty() {
            true => self.next_event().map(Some),
            false => self.call.has_forwarded.load(Relaxed).then_some(None),
        }
    }

    fn next_event(&mut self) -> Option<Result<Event>> {
        let group = &self.call.file.group;
        let poll = |(index, io): (usize, &mut InFlight<'_>)| match poll_once(io.as_mut()) {
            Poll::Ready(done) => Some((index, done)),
            Poll::Pending => None,
        };
        let done = self.in_flight.iter_mut().enumerate().find_map(poll);
        if let Some((index, (assembly, outcome))) = done {
            drop(self.in_flight.remove(index));
            return Some(Ok(Event::Done(assembly, outcome)));
        }
        if let Some((step, mask, claim)) = self.call.own_offers.lock().pop_front() {
            return Some(Ok(Event::Offer {
                from: group.rank,
                step,
                mask: Some(mask),
                own: Some(claim),
            }));
        }
        if self.call.file.store.platform.nodes == 1 {
            return None;
        }
        if let Some((from, message)) = group.comm.receive(None, Topic::Offer as Tag) {
            let offer = |(step, mask)| Event::Offer { from, step, mask, own: None };
            return Some(wire::decode(&message).map(offer));
        }
        let (from, message) = group.comm.receive(None, Topic::Data as Tag)?;
        Some(Ok(Event::Data(from, message)))
    }

    fn take_offer(&mut self, from: usize, step: u64, mask: Option<Mask>, own: Option<Claim>) {
        if self.call.aggregator(step) != self.call.file.group.rank {
            self.left += 1;
            return self.ready.push_back(Assembly { step, mask, own, ..Default::default() });
        }
        let assembly = self.offered.entry(step).or_insert(Assembly { step, ..Default::default() });
        assembly.offers += 1;
        if let Some(mask) = mask {
            assembly.mask =
                Some(assembly.mask.as_ref().map_or_else(|| mask.clone(), |all| all.union(&mask)));
            match own {
                Some(claim) => assembly.own = Some(claim),
                None => drop(assembly.others.insert(from, mask)),
            }
        }
        if assembly.offers == self.call.nodes_in(step) {
            match self.offered.remove(&step).filter(|assembly| assembly.mask.is_some()) {
                Some(assembly) => self.ready.push_back(assembly),
                None => self.left -= 1,
            }
        }
    }

    fn take_data(&mut self, from: usize, message: Vec<u8>) {
        const INVITED: &str = "data comes only when invited";
        let _timer = self.call.observer().time(Counter::Exchange);
        let WindowMessage { step, bytes, .. } = WindowMessage::decode(&message);
        let assembly = self.invited.get_mut(&step).expect(INVITED);
        let mask = assembly.others.remove(&from).expect(INVITED);
        match assembly.bytes() {
            Ok(window) => mask.expand(bytes, window),
            Err(error) => self.outcome = self.outcome.clone().and(Err(error)),
        }
        if assembly.others.is_empty() {
            self.assembled.extend(self.invited.remove(&step));
        }
        buffer_pool::give(message);
    }

    /// Starts the exchanges and the I/O that there is room for.
    fn advance(&mut self) {
        let (call, depth) = (self.call, self.call.file.store.platform.profile.depth);
        while self.invited.len() + self.assembled.len() + self.in_flight.len() < depth + EXCHANGING
            && let Some(mut assembly) = self.ready.pop_front()
        {
            let range = call.domains.window(assembly.step);
            assembly.len = range.end - range.start;
            if call.plan.direction == Direction::Read || assembly.others.is_empty() {
                self.assembled.push_back(assembly);
            } else {
                self.invite(assembly);
            }
        }
        while self.in_flight.len() < depth
            && let Some(mut assembly) = self.assembled.pop_front()
        {
            let (store, range) = (&call.file.store, call.domains.window(assembly.step));
            let mask = assembly.mask.take().filter(|_| self.outcome.is_ok());
            let io = store.progress.begin_on_worker(async move {
                let outcome = match (mask, assembly.bytes()) {
                    (None, _) => Ok(range.start),
                    (Some(mask), Ok(bytes)) => {
                        window_io::transfer(store, &call.plan, &range, &mask, bytes).await
                    }
                    (_, Err(error)) => Err(error),
                };
                (assembly, outcome)
            });
            self.in_flight.push(match depth {
                1 => Box::pin(io),
                _ => Box::pin(Progress::beside_others(io)),
            });
        }
    }

    fn invite(&mut self, assembly: Assembly) {
        let group = &self.call.file.group;
        for (&forwarder, mask) in &assembly.others {
            group.comm.expect(forwarder, Topic::Data as Tag, mask.size() + WindowMessage::OVERHEAD);
            group.send(forwarder, Topic::Reply, wire::encode(&assembly.step));
        }
        self.invited.insert(assembly.step, assembly);
    }

    /// Gives up a window whose I/O is done, and after a read sends the other nodes their bytes.
    fn finish(&mut self, mut assembly: Assembly, outcome: Result<u64>) {
        let (call, step) = (self.call, assembly.step);
        let end_of_file = *outcome.as_ref().unwrap_or(&call.domains.window(step).start);
        self.outcome = mem::replace(&mut self.outcome, Ok(())).and(outcome.map(drop));
        let _timer = call.observer().time(Counter::Exchange);
        for (forwarder, mask) in mem::take(&mut assembly.others) {
            let window = assembly.bytes().ok().map(|bytes| &*bytes);
            let reply = WindowMessage::encode(step, end_of_file, &mask, window);
            call.file.group.send(forwarder, Topic::Reply, reply);
        }
        assembly.own.into_iter().for_each(|claim| call.finish(claim, end_of_file));
    }
}
