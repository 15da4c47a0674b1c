//! How the opens of one file keep unlocked writes and read-modify-writes apart, and how the nodes
//! of one open find out whether locks hold between them.
//!
//! Both use locks on bytes beyond all data. An open that writes without locks holds a *lease*: an
//! exclusive lock on one byte, which its rank 0 picks at random. A rank that sieves holds a shared
//! lock on all those bytes but its own open's. So each has to wait until the other is done.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    io,
    ops::Range,
};

use bincode::{Decode, Encode};
use mpio_layout::MAX_BYTES;
use parking_lot::Mutex;

use crate::driver::{Driver, Lock, Locks, Profile};

/// mpio never locks this byte, so a lock there is another program's, on the whole file.
const FOREIGN: Range<u64> = MAX_BYTES as u64..MAX_BYTES as u64 + 1;
const LEASES: Range<u64> = FOREIGN.end..i64::MAX as u64;

/// The mounts of this process whose locks have been seen to hold between the job's nodes.
static PROVEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct Lease {
    byte: u64,
    /// Only rank 0 ever holds it.
    pub is_held: bool,
}

impl Lease {
    pub fn new() -> Self {
        let random = RandomState::new().hash_one(()) % (1 << 61);
        Self { byte: LEASES.start + 1 + random, is_held: false }
    }

    fn range(&self) -> Range<u64> {
        self.byte..self.byte + 1
    }

    /// Waits until other opens have finished sieving. A lock on the whole file stops them as well
    /// as the lease would, and may be the program's own, so this does not wait for one.
    pub fn acquire(&mut self, driver: &dyn Driver) -> io::Result<()> {
        if !driver.try_lock(self.range(), Lock::Exclusive)? && !driver.is_locked(FOREIGN)? {
            driver.lock(self.range(), Lock::Exclusive)?;
        }
        self.is_held = true;
        Ok(())
    }

    pub fn release(&mut self, driver: &dyn Driver) -> io::Result<()> {
        self.is_held = false;
        driver.unlock(self.range())
    }

    /// The bytes of all other leases.
    pub fn others(&self) -> [Range<u64>; 2] {
        [LEASES.start..self.byte, self.byte + 1..LEASES.end]
    }

    /// On another node than rank 0's, which holds the lease: whom this mount's locks exclude.
    pub fn test(&self, driver: &dyn Driver) -> io::Result<Locks> {
        match driver.is_locked(self.range()) {
            Ok(is_seen) => Ok(if is_seen { Locks::Global } else { Locks::Local }),
            Err(error) => Self::absent(error),
        }
    }

    /// Takes the errors with which a file system says that it has no locks.
    pub fn absent(error: io::Error) -> io::Result<Locks> {
        match error.raw_os_error() {
            Some(libc::ENOSYS | libc::ENOLCK | libc::EOPNOTSUPP | libc::EINVAL) => {
                Ok(Locks::Absent)
            }
            _ => Err(error),
        }
    }

    /// What the mount says of its locks, or else what an earlier open has found.
    pub fn known_locks(profile: &Profile) -> Locks {
        match profile.locks {
            Locks::Unknown if PROVEN.lock().contains(&profile.mount) => Locks::Global,
            locks => locks,
        }
    }

    pub fn remember_global_locks(profile: &Profile) {
        if profile.locks == Locks::Unknown {
            PROVEN.lock().insert(profile.mount);
        }
    }
}
