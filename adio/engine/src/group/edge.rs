//! One edge of the tree of an agreement, along which a parent and a child take turns.

use std::hint;

use bincode::Encode;
use mpio_base::{Comm, Handoff, Tag, buffer_pool, wire};
use parking_lot::Mutex;

use super::topic::Topic;

pub(super) struct Edge {
    /// The rank at the other end.
    pub rank: usize,
    /// Set at the end of an open whose ranks are all on one node.
    pub handoff: Option<Mutex<Handoff>>,
    /// A message that has come through the `Comm`.
    arrived: Mutex<Option<Vec<u8>>>,
}

impl Edge {
    pub fn to(rank: usize) -> Self {
        Self { rank, handoff: None, arrived: Mutex::new(None) }
    }

    #[inline(always)]
    pub fn send(&self, comm: &dyn Comm, message: &impl Encode) {
        match self.handoff.as_ref().is_some_and(|handoff| handoff.lock().put(message)) {
            true => comm.notify(self.rank),
            false => comm.send(self.rank, Topic::Agreement as Tag, wire::encode(message)),
        }
    }

    /// Passes the next message to `read` if it is there, or comes within so many `spins`. It stays
    /// there if `keeps` is set.
    #[inline(always)]
    pub fn poll<T>(
        &self,
        comm: &dyn Comm,
        (mut spins, keeps): (usize, bool),
        read: impl FnOnce(&[u8]) -> T,
    ) -> Option<T> {
        if let Some(handoff) = &self.handoff {
            let mut handoff = handoff.lock();
            while !handoff.is_ready() {
                spins = spins.checked_sub(1)?;
                hint::spin_loop();
            }
            if let Some(message) = handoff.message() {
                return Some(read(message));
            }
        }
        let mut arrived = self.arrived.lock();
        let receive = || Some(comm.receive(Some(self.rank), Topic::Agreement as Tag)?.1);
        let message = arrived.take().or_else(receive)?;
        let outcome = read(&message);
        if keeps {
            *arrived = Some(message)
        } else {
            buffer_pool::give(message)
        }
        Some(outcome)
    }
}
