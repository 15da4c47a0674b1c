//! A forwarder's part: passing its node's complete windows on to their aggregators.
//!
//! It *offers* a window by sending its mask. The aggregator *replies* when every node has offered
//! that window: with the bytes in a read, and in a write with an invitation to send them. If the
//! forwarder is itself the aggregator, it hands over the window's memory instead.
//!
//! A window of which the node has every byte need not travel. The forwarder *keeps* it, as if it were
//! its aggregator, and offers the real one nothing.

use std::{collections::BTreeMap, sync::atomic::Ordering::Relaxed};

use mpio_base::{Tag, buffer_pool, until, wire};

use super::{
    coverage::Mask,
    message::WindowMessage,
    ring::Claim,
    two_phase::{TwoPhase, Window},
};
use crate::{driver::Direction, group::Topic, observe::stats::Counter};

enum Event<'a> {
    Complete(Window<'a>, Claim),
    Reply(usize, Vec<u8>),
}

impl TwoPhase<'_> {
    pub(super) async fn forward(&self) {
        let group = &self.file.group;
        let mut waiting = self.windows(|step| self.forwarder(step) == group.rank).peekable();
        let mut offered = BTreeMap::<u64, (Claim, Mask)>::new();
        while waiting.peek().is_some() || !offered.is_empty() {
            let event = until(|| {
                let receive = || group.comm.receive(None, Topic::Reply as Tag);
                if let Some((from, message)) = (!offered.is_empty()).then(receive).flatten() {
                    return Some(Event::Reply(from, message));
                }
                let Window { slot, range, .. } = waiting.peek()?;
                let claim = slot.claim(range.end - range.start)?;
                Some(Event::Complete(waiting.next()?, claim))
            });
            match event.await {
                Event::Complete(window, claim) => {
                    let (step, mask) =
                        (window.step, Mask::take(window.bitmap(self.shift), self.shift));
                    if self.aggregator(step) == group.rank {
                        self.own_offers.lock().push_back((step, mask, claim));
                    } else if self.keeps(&window, &mask) {
                        self.offer(step, None);
                        self.own_offers.lock().push_back((step, mask, claim));
                    } else {
                        self.offer(step, Some(&mask));
                        offered.insert(step, (claim, mask));
                    }
                }
                Event::Reply(aggregator, message) => {
                    let _timer = self.observer().time(Counter::Exchange);
                    let mut take = |step| offered.remove(&step).expect("a reply follows an offer");
                    if self.plan.direction == Direction::Read {
                        let reply = WindowMessage::decode(&message);
                        let (mut claim, mask) = take(reply.step);
                        mask.expand(reply.bytes, &mut claim);
                        self.finish(claim, reply.end_of_file);
                    } else {
                        let step = wire::decode(&message).expect("an invitation is a step");
                        let (claim, mask) = take(step);
                        group.send(
                            aggregator,
                            Topic::Data,
                            WindowMessage::encode(step, 0, &mask, Some(&claim)),
                        );
                        self.finish(claim, 0);
                    }
                    buffer_pool::give(message);
                }
            }
        }
        self.has_forwarded.store(true, Relaxed);
    }

    fn offer(&self, step: u64, mask: Option<&Mask>) {
        self.file.group.send(self.aggregator(step), Topic::Offer, wire::encode(&(step, mask)));
    }
}
