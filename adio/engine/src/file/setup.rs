//! The second half of an open: what the ranks find on their nodes, and what rank 0 makes of it.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};
use parking_lot::Mutex;

use crate::{
    driver::{Driver, FileId, LockScope, Profile},
    group::Merge,
    hints::{Hints, Key, Switch},
    plan::{Aggregators, Candidates, Sharing},
    store::Probe,
};

/// The mounts of this process whose locks have been seen to hold between the job's nodes.
static PROVEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// How a rank and all below it reach the file.
#[derive(Clone, Encode, Decode)]
pub(super) struct Mounts {
    /// The weakest of their profiles.
    pub profile: Profile,
    /// The least that one of them shares with rank 0.
    pub sharing: Sharing,
    /// The first rank that shares so little, and its name for the file.
    pub stranger: (usize, String),
}

impl Mounts {
    /// `first` is the file that rank 0 has, and its name for it.
    pub fn of(
        driver: &dyn Driver,
        (rank, name): (usize, &str),
        first: (&FileId, &str),
        hints: &Hints,
    ) -> Self {
        let (mut profile, id, said) = (driver.profile(), driver.id(), hints.switch(Key::Locks));
        profile.locks = match (said, profile.locks) {
            (Switch::Enable, _) => LockScope::Global,
            (Switch::Disable, locks) => locks.max(LockScope::Local),
            (_, LockScope::Unknown) if PROVEN.lock().contains(&profile.mount) => LockScope::Global,
            (_, locks) => locks,
        };
        let sharing = match first.0.is_same(&id) {
            Some(true) if id.device == first.0.device => Sharing::Client,
            Some(true) => Sharing::File,
            // The hint says that all nodes have the same file system.
            None if id.inode == first.0.inode && said == Switch::Enable => Sharing::File,
            None if id.inode == first.0.inode || name == first.1 => Sharing::Unproven,
            _ => Sharing::Nothing,
        };
        Self { profile, sharing, stranger: (rank, name.into()) }
    }

    /// Whether only a [`Probe`] can show that the ranks have one file, or that their locks hold.
    pub fn are_in_doubt(&self, nodes: usize, is_writable: bool) -> bool {
        let has_several_clients = nodes > 1 || self.sharing == Sharing::File;
        match (self.sharing, self.profile.locks) {
            (Sharing::Nothing, _) | (_, LockScope::Local | LockScope::Absent) => false,
            (Sharing::Unproven, _) => true,
            (_, locks) => locks == LockScope::Unknown && is_writable && has_several_clients,
        }
    }

    /// Takes in whom the probe has excluded.
    pub fn settle(&mut self, seen: LockScope) {
        self.sharing = match (self.sharing, self.profile.locks, seen) {
            (Sharing::Unproven, _, LockScope::Global) => Sharing::File,
            (Sharing::Unproven, LockScope::Global, LockScope::Local) => Sharing::Nothing,
            (sharing, ..) => sharing,
        };
        if self.profile.locks == LockScope::Unknown {
            self.profile.locks = seen;
        }
    }

    /// Spares the later opens of a rank's mount their probe.
    pub fn remember(&self, own: &Profile) {
        if (own.locks, self.profile.locks) == (LockScope::Unknown, LockScope::Global) {
            PROVEN.lock().insert(own.mount);
        }
    }
}

impl Merge for Mounts {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.profile = self.profile.weakest(next.profile);
        if next.sharing > self.sharing {
            (self.sharing, self.stranger) = (next.sharing, next.stranger);
        }
        Ok(())
    }
}

impl Merge for LockScope {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        *self = next.max(*self);
        Ok(())
    }
}

/// What a rank and all below it report.
#[derive(Encode, Decode)]
pub(super) struct Report {
    /// `None` from ranks that have put off opening the file.
    pub mounts: Option<Mounts>,
    pub nodes: Vec<Candidates>,
    pub shares_memory: bool,
    pub concurrent: bool,
}

impl Merge for Report {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.shares_memory &= next.shares_memory;
        self.concurrent &= next.concurrent;
        self.mounts.merge(next.mounts).and(self.nodes.merge(next.nodes))
    }
}

/// What rank 0 decides from the reports.
#[derive(Clone, Encode, Decode)]
pub(super) struct Setup {
    pub nodes: usize,
    pub aggregators: Aggregators,
    pub mounts: Mounts,
    /// The lock that the other ranks are to look for, if the mounts are in doubt.
    pub probe: Option<Probe>,
    pub concurrent: bool,
    /// The name of the file that holds the shared file pointer, if it needs one.
    pub pointer_file: Option<Vec<u8>>,
}
