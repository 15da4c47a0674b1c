//! One rank's driver, with the locks that its transfers need and an account of them.
//!
//! A write changes only its own bytes. Where the file can be mapped that takes no lock, because
//! nothing is ever read, modified and written back. Elsewhere sieving does just that, so every
//! write locks its range. An open that will not lock announces itself, and sieving then stops.

use std::{
    hash::{BuildHasher, RandomState},
    io,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use mpio_layout::MAX_BYTES;
use parking_lot::{Mutex, MutexGuard};

use crate::{
    Direction,
    driver::{Driver, Geometry, Lock, Piece},
    hints::Switch,
    observe::{Observer, stats::Counter},
};
use mpio_base::{Error, Result};

/// A byte beyond all data, locked for sharing by whoever is sieving a write.
const SIEVING: Range<u64> = MAX_BYTES as u64..MAX_BYTES as u64 + 1;

/// Each open that writes without locks holds one byte of this range while it lasts.
const UNLOCKED: Range<u64> = SIEVING.end..i64::MAX as u64;

/// Below this size, allocating blocks ahead of a write saves less than the call costs.
const WORTH_RESERVING: u64 = 1 << 20;

/// An access of this size is taken for a checkpoint, which will be wanted on the disk; in a program
/// that is known to sync its files, a smaller one too.
const CHECKPOINT: u64 = 64 << 20;
const SYNCED_CHECKPOINT: u64 = 8 << 20;

/// How much of a file starts on its way at a time. Smaller requests fill the device's queue early.
pub(crate) const WRITEBACK_STEP: u64 = 8 << 20;

static HAS_SYNCED: AtomicBool = AtomicBool::new(false);

/// Whether a write of so many bytes should start on its way to the disk as it goes.
pub(crate) fn starts_writeback(hint: Switch, len: u64, is_local: bool) -> bool {
    match hint {
        Switch::Automatic if HAS_SYNCED.load(Relaxed) => len >= SYNCED_CHECKPOINT,
        // The clients of a file system that nodes share send their pages on by themselves.
        Switch::Automatic => is_local && len >= CHECKPOINT,
        switch => switch == Switch::Enable,
    }
}

pub(crate) struct Store {
    pub driver: Box<dyn Driver>,
    pub geometry: Geometry,
    pub observer: Observer,
    /// This rank's index among those of its node, and how many they are.
    pub place: (u64, u64),
    locks_writes: bool,
    /// Range locks belong to the driver, not to a thread, so threads take turns with them.
    turn: Mutex<()>,
    /// Whether there is anything to sync.
    dirty: AtomicBool,
    /// The span of the writes since writeback was last started.
    unsent: Mutex<Option<Range<u64>>>,
}

/// Whether the writes of an open should lock their ranges.
pub(crate) fn wants_locks(driver: &dyn Driver, sieves: bool) -> bool {
    let Geometry { locks, needs_locks, readable, alignment, .. } = driver.geometry();
    needs_locks || (locks && sieves && readable && alignment == 0 && driver.mappable().is_none())
}

/// Stops other opens of the file from sieving writes. One rank of an open whose writes will take
/// no locks calls this first.
pub(crate) fn announce(driver: &dyn Driver) -> io::Result<()> {
    if !driver.geometry().locks || driver.mappable().is_some() {
        return Ok(());
    }
    let byte = UNLOCKED.start + RandomState::new().hash_one(()) % (UNLOCKED.end - UNLOCKED.start);
    driver.lock(byte..byte + 1, Lock::Exclusive)?;
    driver.lock(SIEVING, Lock::Exclusive)?;
    driver.unlock(SIEVING)
}

impl Store {
    pub fn new(driver: Box<dyn Driver>, locks_writes: bool, observer: Observer) -> Self {
        let geometry = driver.geometry();
        Self {
            driver,
            geometry,
            observer,
            place: (0, 1),
            locks_writes,
            turn: Mutex::new(()),
            dirty: AtomicBool::new(false),
            unsent: Mutex::new(None),
        }
    }

    /// Starts one access. In atomic mode `atomic` is its whole range, which stays locked.
    #[inline(always)]
    pub fn begin(&self, direction: Direction, atomic: Option<Range<u64>>) -> Result<Transfer<'_>> {
        let is_write = direction == Direction::Write;
        if is_write {
            self.touch();
        }
        let kind = if is_write { Lock::Exclusive } else { Lock::Shared };
        let locks = self.geometry.needs_locks || (is_write && self.locks_writes);
        let turn = (locks || atomic.is_some()).then(|| self.turn.lock());
        let whole = atomic.map(|range| self.hold(range, kind)).transpose()?;
        Ok(Transfer {
            store: self,
            each: (locks && whole.is_none()).then_some(kind),
            _whole: whole,
            _turn: turn,
        })
    }

    fn hold(&self, range: Range<u64>, kind: Lock) -> Result<Held<'_>> {
        self.observer.count(Counter::SystemCalls, 2);
        self.driver
            .lock(range.clone(), kind)
            .map_err(|error| Error::from(error).during(format_args!("lock {range:?}")))?;
        Ok(Held { driver: &*self.driver, range })
    }

    /// Advice that every page of the range is about to be written.
    pub fn reserve(&self, range: Range<u64>) {
        if range.end - range.start >= WORTH_RESERVING {
            let _timer = self.observer.time(Counter::Io);
            self.observer.count(Counter::SystemCalls, 1);
            self.driver.reserve(range);
        }
    }

    /// Takes a range that was just written, and passes it on once enough has come together.
    pub fn start_writeback(&self, range: Range<u64>) {
        let mut unsent = self.unsent.lock();
        let range = unsent
            .take()
            .map_or(range.clone(), |it| it.start.min(range.start)..it.end.max(range.end));
        if range.end - range.start < WRITEBACK_STEP {
            *unsent = Some(range);
            return;
        }
        drop(unsent);
        let _timer = self.observer.time(Counter::Io);
        self.observer.count(Counter::SystemCalls, 1);
        self.driver.start_writeback(range);
    }

    /// Notes a change that the next sync must cover.
    pub fn touch(&self) {
        self.dirty.store(true, Relaxed);
    }

    pub fn sync(&self) -> Result<()> {
        HAS_SYNCED.store(true, Relaxed);
        *self.unsent.lock() = None;
        if self.dirty.swap(false, Relaxed) {
            let _timer = self.observer.time(Counter::Io);
            self.observer.count(Counter::SystemCalls, 1);
            self.driver.sync().inspect_err(|_| self.touch())?;
        }
        Ok(())
    }
}

/// A range lock, released when dropped.
pub(crate) struct Held<'a> {
    driver: &'a dyn Driver,
    range: Range<u64>,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        // Nothing can be done if this fails, and closing the file releases the lock in any case.
        let _ = self.driver.unlock(self.range.clone());
    }
}

/// The transfers of one access. It holds locks, so it never lives across a wait for another rank.
pub(crate) struct Transfer<'a> {
    pub store: &'a Store,
    /// The lock that each step takes on its own range.
    each: Option<Lock>,
    _whole: Option<Held<'a>>,
    _turn: Option<MutexGuard<'a, ()>>,
}

impl Transfer<'_> {
    #[inline(always)]
    fn hold(&self, range: Range<u64>) -> Result<Option<Held<'_>>> {
        self.each.map(|kind| self.store.hold(range, kind)).transpose()
    }

    /// Returns how many bytes lay before the end of the file.
    #[inline(always)]
    pub fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> Result<u64> {
        let _held = self.hold(span(pieces))?;
        self.read_held(pieces)
    }

    #[inline(always)]
    pub fn write(&self, pieces: &[Piece<&[u8]>]) -> Result<()> {
        let _held = self.hold(span(pieces))?;
        self.write_held(pieces)
    }

    /// Leave to read, modify and write, unless some writer of the file takes no locks.
    pub fn permit_sieving(&self) -> Result<Option<Held<'_>>> {
        let Store { driver, geometry, locks_writes, .. } = self.store;
        if !(*locks_writes && geometry.locks && geometry.readable) {
            return Ok(None);
        }
        let permit = self.store.hold(SIEVING, Lock::Shared)?;
        Ok((!driver.is_locked(UNLOCKED)?).then_some(permit))
    }

    /// Reads the file at `offset` into `bytes`, lets `change` work on them and writes them back.
    pub fn modify(
        &self,
        _permit: &Held<'_>,
        offset: u64,
        bytes: &mut [u8],
        change: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let _held = self.hold(offset..offset + bytes.len() as u64)?;
        let read = self.read_held(&mut [Piece { offset, bytes }])?;
        bytes[read as usize..].fill(0);
        change(bytes)?;
        self.write_held(&[Piece { offset, bytes }])
    }

    #[inline(always)]
    fn read_held(&self, pieces: &mut [Piece<&mut [u8]>]) -> Result<u64> {
        let observer = &self.store.observer;
        let _timer = observer.time_transfer(Direction::Read, span(pieces));
        observer.count(Counter::SystemCalls, calls(pieces));
        self.store.driver.read(pieces).map_err(|error| at(pieces[0].offset, error))
    }

    #[inline(always)]
    fn write_held(&self, pieces: &[Piece<&[u8]>]) -> Result<()> {
        let observer = &self.store.observer;
        let _timer = observer.time_transfer(Direction::Write, span(pieces));
        observer.count(Counter::SystemCalls, calls(pieces));
        self.store.driver.write(pieces).map_err(|error| at(pieces[0].offset, error))
    }
}

fn at(offset: u64, error: io::Error) -> Error {
    Error::from(error).during(format_args!("from byte {offset}"))
}

fn end<B: AsRef<[u8]>>(piece: &Piece<B>) -> u64 {
    piece.offset + piece.bytes.as_ref().len() as u64
}

fn span<B: AsRef<[u8]>>(pieces: &[Piece<B>]) -> Range<u64> {
    pieces[0].offset..end(&pieces[pieces.len() - 1])
}

/// Pieces that are adjacent in the file make one request.
fn calls<B: AsRef<[u8]>>(pieces: &[Piece<B>]) -> u64 {
    pieces.chunk_by(|first, second| end(first) == second.offset).count() as u64
}
