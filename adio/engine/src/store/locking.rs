//! The layer that takes byte-range locks, so that a write changes only its own bytes.
//!
//! Only a read-modify-write endangers other bytes. It takes an exclusive lock, and a write that
//! could fall into its holes takes a shared one. The [`Plan`] says which writes those are.

use std::ops::Range;

use mpio_base::{Error, Result};
use parking_lot::{Condvar, Mutex};

use super::{
    Lease,
    accounting::{Accounting, span},
};
use crate::{
    driver::{Direction, Lock, Locks, Piece},
    plan::{Consistency, Exclusion, Plan, Setting},
};

pub(super) struct Locking {
    pub file: Accounting,
    setting: Setting,
    /// A driver's locks do not exclude its other threads, so these ranges do.
    held: Mutex<Vec<Range<u64>>>,
    released: Condvar,
    writers: Mutex<Writers>,
    /// The lease, and how many threads hold a [`Permit`].
    lease: Mutex<(Lease, usize)>,
}

/// The writes of this rank that are under way, if the open may sieve under a lease.
#[derive(Default)]
struct Writers {
    independent: usize,
    is_in_collective: bool,
}

/// A collective write of this rank, from its first agreement to its last.
pub(crate) struct CollectiveWrite<'a> {
    locking: Option<&'a Locking>,
    /// Whether an independent write of this rank began earlier and is still under way.
    pub is_busy: bool,
}

/// The reads or writes of one access. It holds locks, so it never waits for another rank.
pub(crate) struct Section<'a> {
    pub(super) locking: &'a Locking,
    pub plan: &'a Plan,
    /// The lock that each request takes on its own range.
    each: Option<Lock>,
    may_modify: bool,
    is_counted: bool,
    /// In atomic mode, the lock on the whole access.
    whole: Option<Held<'a>>,
}

/// A range lock, released when dropped.
struct Held<'a> {
    locking: &'a Locking,
    range: Range<u64>,
}

/// Shows that no other open writes without locks, and keeps any from starting to.
pub(crate) struct Permit<'a>(Option<&'a Locking>);

impl Locking {
    pub fn new(file: Accounting, lease: Lease, setting: Setting) -> Self {
        let (held, released, writers) = Default::default();
        Self { file, setting, held, released, writers, lease: Mutex::new((lease, 0)) }
    }

    #[inline]
    fn tracks_writers(&self) -> bool {
        self.setting.consistency == Consistency::Leased && self.setting.may_modify
    }

    #[inline(always)]
    pub fn begin<'a>(&'a self, plan: &'a Plan, span: &Range<u64>) -> Result<Section<'a>> {
        let is_write = plan.direction == Direction::Write;
        let kind = if is_write { Lock::Exclusive } else { Lock::Shared };
        let each = (self.setting.consistency == Consistency::Locked).then_some(kind);
        let mut section =
            Section { locking: self, plan, each, may_modify: true, is_counted: false, whole: None };
        if is_write && self.tracks_writers() {
            section.join_writers()?;
        }
        if plan.atomic {
            section.whole = Some(self.hold(span.clone(), kind)?);
            self.file.refresh(span.clone())?;
        }
        Ok(section)
    }

    pub fn enter_collective_write(&self) -> CollectiveWrite<'_> {
        if !self.tracks_writers() {
            return CollectiveWrite { locking: None, is_busy: false };
        }
        let mut writers = self.writers.lock();
        writers.is_in_collective = true;
        CollectiveWrite { locking: Some(self), is_busy: writers.independent > 0 }
    }

    pub fn lease_differs(&self, wanted: bool) -> bool {
        self.tracks_writers() && self.lease.lock().0.is_held != wanted
    }

    pub fn set_lease(&self, wanted: bool) -> Result<()> {
        self.change_lease(&mut self.lease.lock().0, wanted)
    }

    fn change_lease(&self, lease: &mut Lease, wanted: bool) -> Result<()> {
        let changed = match (lease.is_held, wanted) {
            (false, true) => lease.acquire(self.file.calls(1)?),
            (true, false) => lease.release(self.file.calls(1)?),
            _ => Ok(()),
        };
        changed.map_err(|error| Error::from(error).during("lock"))
    }

    fn hold(&self, range: Range<u64>, kind: Lock) -> Result<Held<'_>> {
        let driver = self.file.calls(0)?;
        let overlaps = |other: &Range<u64>| other.start < range.end && range.start < other.end;
        let mut held = self.held.lock();
        self.released.wait_while(&mut held, |held| held.iter().any(overlaps));
        held.push(range.clone());
        drop(held);
        let held = Held { locking: self, range: range.clone() };
        if self.setting.profile.locks != Locks::Absent {
            self.file.calls(1)?;
            let blame = |error| Error::from(error).during(format_args!("lock {range:?}"));
            driver.lock(range.clone(), kind).map_err(blame)?;
        }
        Ok(held)
    }

    /// Nothing can be done if this fails, and closing the file releases the lock in any case.
    fn unlock(&self, range: Range<u64>) {
        let _ = self.file.calls(1).map(|driver| driver.unlock(range));
    }

    fn permit(&self) -> Result<Option<Permit<'_>>> {
        let (lease, users) = &mut *self.lease.lock();
        if *users == 0 {
            let [below, above] = lease.others();
            let try_lock = |range| Ok(self.file.calls(1)?.try_lock(range, Lock::Shared)?);
            if !try_lock(below.clone())? {
                return Ok(None);
            }
            let got: Result<bool> = try_lock(above);
            if got != Ok(true) {
                self.unlock(below);
                return got.map(|_| None);
            }
        }
        *users += 1;
        Ok(Some(Permit(Some(self))))
    }
}

impl Section<'_> {
    /// Settles how a write takes turns with the other writes of its open.
    fn join_writers(&mut self) -> Result<()> {
        let (locking, plan) = (self.locking, self.plan);
        let mut locks = plan.exclusion == Exclusion::Always;
        if !plan.is_collective {
            let mut lease = locking.lease.lock();
            let mut writers = locking.writers.lock();
            (writers.independent, self.is_counted) = (writers.independent + 1, true);
            self.may_modify = !writers.is_in_collective;
            drop(writers);
            // The open's independent writes all lock, so its lease only hinders other opens.
            if locks && self.may_modify {
                locking.change_lease(&mut lease.0, false)?;
            }
            locks |= !self.may_modify;
        }
        self.each = locks.then_some(Lock::Shared);
        Ok(())
    }

    #[inline(always)]
    fn hold(&self, range: Range<u64>, kind: Option<Lock>) -> Result<Option<Held<'_>>> {
        kind.filter(|_| self.whole.is_none()).map(|it| self.locking.hold(range, it)).transpose()
    }

    /// Returns how many bytes lay before the end of the file.
    #[inline(always)]
    pub fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> Result<u64> {
        let _held = self.hold(span(pieces), self.each)?;
        self.locking.file.read(pieces)
    }

    #[inline(always)]
    pub fn write(&self, pieces: &[Piece<&[u8]>]) -> Result<()> {
        let _held = self.hold(span(pieces), self.each)?;
        self.locking.file.write(pieces, self.plan.writeback)
    }

    /// Takes the lock that allows a read-modify-write. `None` if some writer of the file takes no
    /// locks just now.
    pub fn permit_sieving(&self) -> Result<Option<Permit<'_>>> {
        match self.locking.setting.consistency {
            Consistency::Locked => Ok(Some(Permit(None))),
            Consistency::Leased if self.may_modify => self.locking.permit(),
            _ => Ok(None),
        }
    }

    /// Reads the file at `offset` into `bytes`, lets `change` work on them and writes them back.
    pub fn modify(
        &self,
        _permit: &Permit<'_>,
        offset: u64,
        bytes: &mut [u8],
        change: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let (file, range) = (&self.locking.file, offset..offset + bytes.len() as u64);
        let _held = self.hold(range.clone(), Some(Lock::Exclusive))?;
        file.refresh(range)?;
        let read = file.read(&mut [Piece { offset, bytes }])?;
        bytes[read as usize..].fill(0);
        change(bytes)?;
        file.write(&[Piece { offset, bytes }], self.plan.writeback)
    }
}

impl Drop for Section<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_counted {
            self.locking.writers.lock().independent -= 1;
        }
    }
}

impl Drop for CollectiveWrite<'_> {
    fn drop(&mut self) {
        self.locking.inspect(|locking| locking.writers.lock().is_in_collective = false);
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if self.locking.setting.profile.locks != Locks::Absent {
            self.locking.unlock(self.range.clone());
        }
        self.locking.held.lock().retain(|range| *range != self.range);
        self.locking.released.notify_all();
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let Some(locking) = self.0 else { return };
        let (lease, users) = &mut *locking.lease.lock();
        *users -= 1;
        if *users == 0 {
            lease.others().into_iter().for_each(|range| locking.unlock(range));
        }
    }
}
