//! The layer that counts and times each request, and keeps track of what is not yet on the device.

use std::{
    io,
    ops::Range,
    sync::atomic::{
        AtomicBool,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use mpio_base::{Error, Result};
use parking_lot::Mutex;

use super::Deferred;
use crate::{
    driver::{Direction, Driver, Piece},
    observe::{Observer, stats::Counter},
    plan::Writeback,
};

/// Below this size, allocating blocks ahead of a write saves less than the call costs.
const WORTH_RESERVING: u64 = 1 << 20;

/// How far ahead blocks are allocated. A write that is killed leaves them beyond the end of the file.
const MOST_RESERVED: u64 = 32 << 20;

/// How much of a file starts on its way at a time. Smaller requests fill the device's queue early.
const WRITEBACK_STEP: u64 = 8 << 20;

/// Whether the program has synced any file.
static HAS_SYNCED: AtomicBool = AtomicBool::new(false);

pub(super) struct Accounting {
    driver: Deferred,
    pub observer: Observer,
    /// Set after each change, so that no sync can clear it while the change is still to come.
    dirty: AtomicBool,
    /// Whether this rank has ever changed the file.
    has_changed: AtomicBool,
    /// Held during a sync, so that a second one cannot find the file clean and return first.
    syncing: Mutex<()>,
    /// The span of the writes since writeback was last started.
    unsent: Mutex<Option<Range<u64>>>,
    reserved: Mutex<Range<u64>>,
}

impl Accounting {
    pub fn new(driver: Deferred, observer: Observer) -> Self {
        let (dirty, has_changed, syncing, unsent, reserved) = Default::default();
        Self { driver, observer, dirty, has_changed, syncing, unsent, reserved }
    }

    /// The driver, for so many system calls that change nothing in the file.
    #[inline]
    pub fn calls(&self, count: u64) -> Result<&dyn Driver> {
        self.observer.count(Counter::SystemCalls, count);
        self.driver.get()
    }

    /// Returns how many bytes lay before the end of the file.
    #[inline(always)]
    pub fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> Result<u64> {
        let _timer = self.observer.time_transfer(Direction::Read, span(pieces));
        self.calls(requests(pieces))?.read(pieces).map_err(|error| at(pieces[0].offset, error))
    }

    #[inline(always)]
    pub fn write(&self, pieces: &[Piece<&[u8]>], writeback: Writeback) -> Result<()> {
        let timer = self.observer.time_transfer(Direction::Write, span(pieces));
        let written = self.calls(requests(pieces))?.write(pieces);
        drop(timer);
        self.note_written(span(pieces), writeback);
        written.map_err(|error| at(pieces[0].offset, error))
    }

    /// Follows every write, also one that failed, since a part of it may have arrived.
    #[inline(always)]
    pub fn note_written(&self, range: Range<u64>, writeback: Writeback) {
        self.note_change();
        let is_wanted = match writeback {
            Writeback::No => false,
            Writeback::IfProgramSyncs => HAS_SYNCED.load(Relaxed),
            Writeback::Yes => true,
        };
        if is_wanted {
            self.start_writeback(range);
        }
    }

    #[inline(always)]
    fn note_change(&self) {
        self.has_changed.store(true, Relaxed);
        self.dirty.store(true, Release);
    }

    /// Passes a written range on to the device once enough has come together.
    fn start_writeback(&self, range: Range<u64>) {
        let mut unsent = self.unsent.lock();
        let range = unsent
            .take()
            .map_or(range.clone(), |it| it.start.min(range.start)..it.end.max(range.end));
        if range.end - range.start < WRITEBACK_STEP {
            *unsent = Some(range);
            return;
        }
        drop(unsent);
        self.advise(|driver| driver.start_writeback(range));
    }

    #[inline]
    pub fn reserve(&self, next: Range<u64>, end: u64) {
        if end - next.start >= WORTH_RESERVING {
            let mut reserved = self.reserved.lock();
            if next.start < reserved.start || reserved.end < next.end {
                let start = if reserved.contains(&next.start) { reserved.end } else { next.start };
                *reserved = next.start..end.min(next.start + MOST_RESERVED);
                let range = start..reserved.end;
                drop(reserved);
                self.advise(|driver| driver.reserve(range));
            }
        }
    }

    fn advise(&self, advice: impl FnOnce(&dyn Driver)) {
        let _timer = self.observer.time(Counter::Io);
        self.observer.count(Counter::SystemCalls, 1);
        self.driver.if_open().map(advice);
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.driver.get()?.size()?)
    }

    /// Changes the file's size or allocation.
    pub fn change(&self, change: impl FnOnce(&dyn Driver) -> io::Result<()>) -> Result<()> {
        let _timer = self.observer.time(Counter::Io);
        let changed = change(self.calls(1)?);
        self.note_change();
        *self.reserved.lock() = 0..0;
        Ok(changed?)
    }

    pub fn sync(&self) -> Result<()> {
        HAS_SYNCED.store(true, Relaxed);
        let _syncing = self.syncing.lock();
        *self.unsent.lock() = None;
        if self.dirty.swap(false, Acquire) {
            let _timer = self.observer.time(Counter::Io);
            self.calls(1)?.sync().inspect_err(|_| self.dirty.store(true, Release))?;
        }
        Ok(())
    }

    pub fn refresh(&self, range: Range<u64>) -> Result<()> {
        Ok(self.driver.if_open().map_or(Ok(()), |driver| driver.refresh(range))?)
    }

    /// Only a rank that has written can learn anything from this, and it may cost a round trip.
    pub fn close(&self) -> Result<()> {
        Ok(self
            .driver
            .if_open()
            .filter(|_| self.has_changed.load(Relaxed))
            .map_or(Ok(()), Driver::close)?)
    }
}

#[cold]
fn at(offset: u64, error: io::Error) -> Error {
    Error::from(error).during(format_args!("from byte {offset}"))
}

fn end<B: AsRef<[u8]>>(piece: &Piece<B>) -> u64 {
    piece.offset + piece.bytes.as_ref().len() as u64
}

pub(super) fn span<B: AsRef<[u8]>>(pieces: &[Piece<B>]) -> Range<u64> {
    pieces[0].offset..end(&pieces[pieces.len() - 1])
}

/// Pieces that are adjacent in the file make one request.
fn requests<B: AsRef<[u8]>>(pieces: &[Piece<B>]) -> u64 {
    pieces.chunk_by(|first, second| end(first) == second.offset).count() as u64
}
