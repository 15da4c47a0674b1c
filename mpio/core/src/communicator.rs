//! Communicators, and messages between two of their ranks.
//!
//! A new communicator's context is a hash of its parent's and of the number of the collective
//! call that made it. So its ranks agree on it without a message, whatever other threads do, and
//! contexts never run out.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use mpio_base::{Result, ensure};
use parking_lot::Mutex;

use crate::{
    Group, Message, Pattern, Request, Span, Status, runtime::current, transport::Envelope,
};

pub(crate) const WORLD: u64 = derive_context(0, 0);
pub(crate) const ALONE: u64 = derive_context(0, 1);
pub(crate) const FINALIZE: u64 = derive_context(0, 2);
pub(crate) const ONE_SIDED: u64 = derive_context(0, 3);

/// Two rounds of the SplitMix64 finalizer.
pub(crate) const fn derive_context(parent: u64, number: u64) -> u64 {
    const fn mix(word: u64) -> u64 {
        let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    }
    mix(parent ^ mix(number))
}

/// When a send is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// When its memory can be reused.
    Standard,
    /// When a receive has matched it, too.
    Synchronous,
}

/// Clones are the same communicator. Ranks given to its methods must be below its size.
#[derive(Clone)]
pub struct Communicator(Arc<Shared>);

struct Shared {
    /// Of point-to-point messages. Its complement is that of collectives.
    context: u64,
    group: Group,
    rank: usize,
    collectives: AtomicI64,
    /// How often [`Communicator::create_among`] was called with each group and tag.
    creations: Mutex<HashMap<u64, u64>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        current().transport.close(&[self.context, !self.context]);
    }
}

impl Communicator {
    pub(crate) fn new(context: u64, group: Group, rank: usize) -> Self {
        let (collectives, creations) = Default::default();
        Self(Arc::new(Shared { context, group, rank, collectives, creations }))
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.0.group.size()
    }

    #[inline]
    pub fn group(&self) -> &Group {
        &self.0.group
    }

    #[inline]
    pub(crate) fn context(&self) -> u64 {
        self.0.context
    }

    #[inline]
    pub(crate) fn envelope(&self, tag: i64) -> Envelope {
        Envelope { context: self.0.context, source: self.0.rank as u16, tag, call: 0 }
    }

    #[inline]
    pub(crate) fn next_collective(&self) -> i64 {
        // The collective calls on one communicator never run at once, so this needs no locked add.
        let number = self.0.collectives.load(Ordering::Relaxed);
        self.0.collectives.store(number + 1, Ordering::Relaxed);
        number
    }

    #[inline]
    pub fn start_send(&self, to: usize, tag: i64, bytes: &Span, mode: Mode) -> Request {
        let to = self.group().members()[to];
        Request(current().transport.send(to, self.envelope(tag), bytes, mode == Mode::Synchronous))
    }

    #[inline]
    pub fn start_receive(&self, pattern: Pattern, into: Span) -> Request {
        Request(Some(current().transport.receive(self.0.context, pattern, into)))
    }

    /// Looks among the messages that have arrived. This makes no progress.
    pub fn probe(&self, pattern: Pattern) -> Option<Status> {
        current().transport.peek(self.0.context, pattern)
    }

    /// As [`Communicator::probe`], but no other receive can then match the message.
    pub fn claim(&self, pattern: Pattern) -> Option<Message> {
        current().transport.take(self.0.context, pattern)
    }

    /// Collective, though it waits for nobody.
    pub fn duplicate(&self) -> Self {
        Self::new(self.child_context(), self.group().clone(), self.rank())
    }

    /// Collective, though it waits for nobody. Groups that ranks give are equal or disjoint.
    pub fn create(&self, group: &Group) -> Result<Option<Self>> {
        self.child(self.child_context(), group)
    }

    /// As [`Communicator::create`], but only the members of the group call it.
    pub fn create_among(&self, group: &Group, tag: i64) -> Result<Option<Self>> {
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((group, tag));
        let calls =
            *self.0.creations.lock().entry(key).and_modify(|calls| *calls += 1).or_default();
        self.child(derive_context(derive_context(!self.0.context, key), calls), group)
    }

    fn child_context(&self) -> u64 {
        derive_context(self.0.context, self.next_collective() as u64)
    }

    fn child(&self, context: u64, group: &Group) -> Result<Option<Self>> {
        ensure!(
            group.is_subset(self.group()),
            Group,
            "the group has ranks outside the communicator"
        );
        let rank = group.rank_of(self.group().members()[self.rank()]);
        Ok(rank.map(|rank| Self::new(context, group.clone(), rank)))
    }
}

impl Message {
    pub fn start_receive(self, into: Span) -> Request {
        Request(Some(current().transport.receive_message(self, into)))
    }
}
