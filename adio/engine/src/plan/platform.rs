//! What all ranks agree on at open: their nodes, their storage, and how they keep it consistent.

use bincode::{Decode, Encode};

use crate::{
    driver::{Cache, LockScope, Profile},
    hints::{Hints, Key, Switch, Value},
};

/// A window and the messages that carry it then stay in a core's cache together.
const WINDOW_ACROSS_NODES: u64 = 1 << 20;

/// The largest default window, however large the file system's blocks are.
const LARGEST_WINDOW: u64 = 16 << 20;

/// What keeps a read-modify-write, of this open or of another, from undoing a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Locking {
    /// No open of the file reads, modifies and writes. Either holes are written around through a
    /// mapping, or there are no locks to rely on.
    Never,
    /// Writes take locks, because another open may read, modify and write. This one does not.
    Writes,
    /// Writes take locks, and may read, modify and write.
    WritesAndSieves,
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct Platform {
    pub ranks: usize,
    pub nodes: usize,
    /// How many ranks aggregate writes.
    pub writers: usize,
    /// That of rank 0, with the weakest promises of any rank's mount.
    pub profile: Profile,
    pub locking: Locking,
    pub is_writable: bool,
    pub sharing: Sharing,
}

/// How much the ranks of an open have in common, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) enum Sharing {
    /// They reach one file through one client of its file system.
    Client,
    File,
    /// It has not been shown that they have the same file, so none may act for another.
    Unproven,
    Nothing,
}

impl Platform {
    pub fn new(
        (ranks, nodes, writers): (usize, usize, usize),
        (profile, sharing): (Profile, Sharing),
        is_writable: bool,
        hints: &Hints,
    ) -> Self {
        let may_sieve = profile.readable
            && profile.alignment == 0
            && hints.switch(Key::DsWrite) != Switch::Disable;
        let locking = match profile.locks {
            _ if profile.mappable || profile.locks_by_process => Locking::Never,
            LockScope::Global if may_sieve => Locking::WritesAndSieves,
            LockScope::Global | LockScope::Unknown => Locking::Writes,
            LockScope::Local if profile.cache == Cache::PerClient => Locking::Writes,
            LockScope::Local | LockScope::Absent => Locking::Never,
        };
        Self { ranks, nodes, writers, profile, locking, is_writable, sharing }
    }

    /// Whether one rank may read or write for another.
    pub fn shares_file(&self) -> bool {
        self.sharing <= Sharing::File
    }

    /// Whether bytes that pass from one rank to another also pass from one cache to another.
    #[inline]
    pub fn has_several_caches(&self) -> bool {
        self.profile.cache.keeps_reads() && self.sharing != Sharing::Client
    }

    /// Whether all ranks share one page cache.
    pub fn is_local(&self) -> bool {
        self.nodes == 1 && self.profile.cache == Cache::Local
    }

    /// Whether several nodes can share a range of a few requests' worth, and be done sooner than one.
    pub fn gains_from_spreading(&self) -> bool {
        self.nodes > 1
            && self.profile.striping.is_none()
            && self.profile.unit < self.profile.request_cost
    }

    /// Whether a lock of one rank excludes all the others.
    pub fn has_locks(&self) -> bool {
        match self.profile.locks {
            LockScope::Global => true,
            LockScope::Unknown | LockScope::Local => {
                self.nodes == 1 && self.sharing != Sharing::File
            }
            LockScope::Absent => self.ranks == 1,
        }
    }

    /// Gives the sizes that suit the storage to the hints that the user has left out.
    pub fn add_defaults(&self, hints: &mut Hints) {
        let Profile { best_size, depth, unit, cache, uncached_from, .. } = self.profile;
        let mut default = |key, size| {
            if hints.given(key).is_none() {
                hints.insert(key, Value::Number(size));
            }
        };
        if cache != Cache::Local {
            default(Key::CbBufferSize, best_size.max(unit).max(uncached_from).min(LARGEST_WINDOW));
            default(Key::ReadBufferSize, (best_size * depth as u64).min(LARGEST_WINDOW));
        } else if self.nodes > 1 {
            default(Key::CbBufferSize, WINDOW_ACROSS_NODES);
        }
    }
}
