//! The lock server.

use std::ops::Range;

use mpio_engine::driver::{Holder, Lock};

/// Who has a lock: an open of the engine by its number, or the program on one rank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Open(u64),
    Program(usize),
}

#[derive(Clone)]
pub(crate) struct Held {
    pub owner: Owner,
    /// The node to which it is confined, if it is.
    pub node: Option<usize>,
    pub range: Range<u64>,
    pub kind: Lock,
}

#[derive(Default)]
pub(crate) struct LockServer(Vec<Held>);

impl LockServer {
    /// A lock that is in the way of one that a rank wants.
    pub fn holder(&self, wanted: &Held, rank: usize) -> Option<Holder> {
        let conflicts = |held: &&Held| {
            held.owner != wanted.owner
                && held.node == wanted.node
                && (held.range.start < wanted.range.end && wanted.range.start < held.range.end)
                && [held.kind, wanted.kind].contains(&Lock::Exclusive)
        };
        let held = self.0.iter().find(conflicts)?;
        Some(Holder {
            start: held.range.start,
            is_exclusive: held.kind == Lock::Exclusive,
            is_own: held.owner == Owner::Program(rank),
        })
    }

    pub fn try_lock(&mut self, wanted: Held, rank: usize) -> bool {
        let is_free = self.holder(&wanted, rank).is_none();
        self.0.extend(is_free.then_some(wanted));
        is_free
    }

    /// Says whether the owner had just this lock.
    pub fn unlock(&mut self, owner: Owner, range: &Range<u64>) -> bool {
        let index = self.0.iter().position(|held| held.owner == owner && held.range == *range);
        index.map(|index| self.0.remove(index)).is_some()
    }

    pub fn unlock_all(&mut self, owner: Owner) {
        self.0.retain(|held| held.owner != owner);
    }

    pub fn of(&self, owner: Owner) -> impl Iterator<Item = &Held> {
        self.0.iter().filter(move |held| held.owner == owner)
    }
}
