//! What all ranks agree on at open: their nodes, their storage, and how they keep it consistent.

use bincode::{Decode, Encode};

use crate::{
    driver::{Cache, Locks, Profile},
    hints::{Hints, Key, Switch, Value},
};

/// A window and the messages that carry it then stay in a core's cache together.
const WINDOW_ACROSS_NODES: u64 = 1 << 20;

/// The largest default window, however large the file system's blocks are.
const LARGEST_WINDOW: u64 = 16 << 20;

/// What keeps one rank's write from undoing another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Consistency {
    /// No open of the file reads, modifies and writes, so no write needs a lock. Either holes are
    /// written around through a mapping, or there are no locks to rely on.
    Unlocked,
    /// Writes take no lock while the open holds a lease, which stops other opens from sieving.
    Leased,
    /// Every read and write takes a lock, which makes the client flush and refresh its cache.
    Locked,
}

impl Consistency {
    pub fn of(profile: &Profile) -> Self {
        match profile {
            Profile { cache: Cache::PerClient, .. } => Self::Locked,
            Profile { mappable: true, .. } | Profile { locks: Locks::Absent, .. } => Self::Unlocked,
            _ => Self::Leased,
        }
    }
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct Setting {
    pub ranks: usize,
    pub nodes: usize,
    /// That of rank 0, with the weakest promises of any rank's mount.
    pub profile: Profile,
    pub consistency: Consistency,
    /// Whether a write may read, modify and write under a lock.
    pub may_modify: bool,
    /// Whether the ranks have opened different files, so that none can act for another.
    pub separate_files: bool,
}

impl Setting {
    pub fn new(ranks: usize, nodes: usize, profile: Profile, hints: &Hints) -> Self {
        let consistency = Consistency::of(&profile);
        let may_modify = consistency != Consistency::Unlocked
            && profile.locks == Locks::Global
            && profile.readable
            && profile.alignment == 0
            && hints.switch(Key::DsWrite) != Switch::Disable;
        Self { ranks, nodes, profile, consistency, may_modify, separate_files: false }
    }

    /// Whether all ranks share one page cache.
    pub fn is_local(&self) -> bool {
        self.nodes == 1 && self.profile.cache == Cache::Local
    }

    /// Whether a lock of one rank excludes all the others.
    pub fn has_locks(&self) -> bool {
        match self.profile.locks {
            Locks::Global => true,
            Locks::Unknown | Locks::Local => self.nodes == 1,
            Locks::Absent => self.ranks == 1,
        }
    }

    /// Gives the sizes that suit the storage to the hints that the user has left out.
    pub fn add_defaults(&self, hints: &mut Hints) {
        let Profile { best_size, depth, unit, cache, .. } = self.profile;
        let mut default = |key, size| {
            if hints.given(key).is_none() {
                hints.insert(key, Value::Number(size));
            }
        };
        if cache != Cache::Local {
            default(Key::CbBufferSize, best_size.max(unit).min(LARGEST_WINDOW));
            default(Key::ReadBufferSize, (best_size * depth as u64).min(LARGEST_WINDOW));
        } else if self.nodes > 1 {
            default(Key::CbBufferSize, WINDOW_ACROSS_NODES);
        }
    }
}
