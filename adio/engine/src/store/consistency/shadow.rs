//! Which bytes mpio locks.
//!
//! They all lie beyond any data, so that a program's locks on its own bytes never meet them. A range
//! of the file is locked by way of its *shadow*. Another program's lock on the whole file does cover
//! them, and is told from mpio's by where it starts.

use std::{
    hash::{BuildHasher, RandomState},
    ops::Range,
};

use bincode::{Decode, Encode};
use mpio_base::{Class, Result};
use mpio_layout::MAX_BYTES;

use crate::{
    driver::{Holder, Lock, LockScope},
    store::{Layer, Request},
};

/// A rank that has waited long for a lock holds this, so that the others give way.
pub(super) const WAITING: Range<u64> = MAX_BYTES as u64..MAX_BYTES as u64 + 1;

/// A gap on each side keeps the locks of one descriptor from being joined.
const PROBES: Range<u64> = WAITING.end + 1..WAITING.end + (1 << 40);

/// It covers all shadows, and starts before any of them.
pub(super) const LEASE: Range<u64> = PROBES.end + 1..SHADOWS + LAST_OFFSET + 1;

const SHADOWS: u64 = PROBES.end + 2;

/// All later bytes share the shadow of this one.
const LAST_OFFSET: u64 = 1 << 61;

pub(super) fn of(range: Range<u64>) -> Range<u64> {
    SHADOWS + range.start.min(LAST_OFFSET)..SHADOWS + range.end.min(LAST_OFFSET + 1)
}

pub(super) fn is_foreign(holder: &Holder) -> bool {
    holder.start < WAITING.start
}

/// A byte that rank 0 locks during an open. A rank that sees the lock has the same file, and knows
/// that locks hold between the two clients.
#[derive(Clone, Copy, Encode, Decode)]
pub(crate) struct Probe(u64);

impl Probe {
    fn range(self) -> Range<u64> {
        self.0..self.0 + 1
    }

    /// Gives the probe, or else what is known without one.
    pub async fn take(file: &impl Layer, kind: Lock) -> Result<Result<Self, LockScope>> {
        let probe =
            Self(PROBES.start + RandomState::new().hash_one(()) % (PROBES.end - PROBES.start));
        match file.submit(Request::Lock(probe.range(), kind)).await {
            Ok(0) => Ok(Err(LockScope::Unknown)),
            Err(error) if error.class == Class::UnsupportedOperation => Ok(Err(LockScope::Absent)),
            locked => locked.map(|_| Ok(probe)),
        }
    }

    /// Whom the locks exclude, as far as another rank can tell.
    pub async fn look(self, file: &impl Layer) -> Result<LockScope> {
        let mut holder = None;
        match file.submit(Request::FindHolder(self.range(), Lock::Exclusive, &mut holder)).await {
            Err(error) if error.class == Class::UnsupportedOperation => Ok(LockScope::Absent),
            found => found.map(|_| match holder {
                Some(holder) if is_foreign(&holder) => LockScope::Unknown,
                Some(_) => LockScope::Global,
                None => LockScope::Local,
            }),
        }
    }

    pub async fn release(self, file: &impl Layer) -> Result<()> {
        file.submit(Request::Unlock(self.range())).await.map(drop)
    }
}
