//! The one file of a simulation, and a driver for it that holds the engine to its contract.

use std::{ffi::OsStr, io, ops::Range, path::PathBuf, sync::Arc, time::Duration};

use mpio_base::{Batch, Progress};
use mpio_engine::{
    Direction,
    driver::{Cache, Driver, Lock, OpenMode, Piece, Profile, Storage},
    hints::Hints,
};

use crate::{Transfer, comm::Seat, world::World};

#[derive(Default)]
pub(crate) struct Disk {
    pub size: u64,
    /// Kept only in a recorded simulation. Otherwise the file reads as zeros.
    pub bytes: Option<Vec<u8>>,
    locks: Vec<Held>,
    opens: u64,
}

struct Held {
    open: u64,
    range: Range<u64>,
    kind: Lock,
}

impl Disk {
    pub fn resize(&mut self, size: u64) {
        self.size = size;
        self.bytes.iter_mut().for_each(|bytes| bytes.resize(size as usize, 0));
    }

    fn store(&mut self, offset: u64, piece: &[u8]) {
        self.resize(self.size.max(offset + piece.len() as u64));
        if let Some(bytes) = &mut self.bytes {
            bytes[offset as usize..][..piece.len()].copy_from_slice(piece);
        }
    }

    /// Returns how many bytes lay before the end of the file.
    fn load(&self, offset: u64, piece: &mut [u8]) -> u64 {
        let len = piece.len().min(self.size.saturating_sub(offset) as usize);
        match &self.bytes {
            Some(bytes) if len > 0 => {
                piece[..len].copy_from_slice(&bytes[offset as usize..][..len])
            }
            _ => piece[..len].fill(0),
        }
        len as u64
    }

    fn others(&self, open: u64, range: &Range<u64>) -> impl Iterator<Item = &Held> {
        let overlaps = |held: &Held| held.range.start < range.end && range.start < held.range.end;
        self.locks.iter().filter(move |held| held.open != open && overlaps(held))
    }

    fn covers(&self, open: u64, range: &Range<u64>) -> bool {
        let covers = |held: &Held| held.range.start <= range.start && range.end <= held.range.end;
        self.locks.iter().any(|held| held.open == open && covers(held))
    }
}

impl Seat {
    /// Runs one call of the file system, unless it is chosen to fail.
    fn attempt<T>(&self, call: impl FnOnce(&mut World) -> T) -> io::Result<T> {
        self.world.with(|world| {
            if !world.happens(world.faults.io) {
                return Ok(call(world));
            }
            world.processes[self.rank].io_faults += 1;
            let kinds = [io::ErrorKind::Other, io::ErrorKind::StorageFull];
            Err(io::Error::new(kinds[world.random.usize(..kinds.len())], "injected error"))
        })
    }
}

/// Every name is the same file, which always exists.
impl Storage for Seat {
    fn open(&self, _: &OsStr, how: OpenMode, _: &Hints) -> io::Result<Box<dyn Driver>> {
        self.attempt(|world| {
            world.disk.opens += 1;
            world.account.costs.opens += 1;
            let profile = world.machine.profile();
            let profile = Profile { readable: profile.readable || how.read, ..profile };
            Box::new(Open { seat: self.clone(), number: world.disk.opens, how, profile }) as _
        })
    }

    /// The batch runs at once on a clock of its own, and its task hears of it at that clock's time.
    fn submit(&self, _: &Arc<Progress>, batch: Batch) {
        let start = self.world.with(|world| world.processes[self.rank].clock);
        let complete = batch();
        self.world.with(|world| {
            let end = std::mem::replace(&mut world.processes[self.rank].clock, start);
            world.complete_at(self.rank, end, complete);
        });
    }

    /// A simulated program never computes, so no time passes between its calls.
    fn after(&self, _: Duration, _: Box<dyn FnOnce() + Send>) -> bool {
        false
    }

    fn delete(&self, _: &OsStr, _: &Hints) -> io::Result<()> {
        self.attempt(|world| world.disk.resize(0))
    }
}

struct Open {
    seat: Seat,
    number: u64,
    how: OpenMode,
    profile: Profile,
}

impl Open {
    fn take_lock(&self, world: &mut World, range: Range<u64>, kind: Lock) -> bool {
        let goes_with = |held: &Held| held.kind == Lock::Shared && kind == Lock::Shared;
        let is_free = world.disk.others(self.number, &range).all(goes_with);
        world.account.costs.locks += 1;
        world.disk.locks.extend(is_free.then_some(Held { open: self.number, range, kind }));
        is_free
    }

    /// Checks, records and times the pieces of one call.
    fn request<B: AsRef<[u8]>>(
        &self,
        world: &mut World,
        direction: Direction,
        pieces: &[Piece<B>],
    ) {
        let (rank, mut requests) = (self.seat.rank, Vec::<Range<u64>>::new());
        let is_allowed =
            if direction == Direction::Read { self.profile.readable } else { self.how.write };
        world.require(is_allowed, rank, "transfers against the mode of its open");
        for Piece { offset, bytes } in pieces {
            let end = offset + bytes.as_ref().len() as u64;
            let ascends = *offset < end && requests.last().is_none_or(|last| last.end <= *offset);
            world.require(ascends, rank, "passes pieces that are empty or do not ascend");
            match requests.last_mut() {
                Some(last) if last.end == *offset => last.end = end,
                _ => requests.push(*offset..end),
            }
        }
        let World { machine, hardware, account, processes, .. } = world;
        let clock = &mut processes[rank].clock;
        *clock = hardware.serve(machine, (rank, *clock), direction, &requests, account);
        for range in requests {
            let locked = world.disk.covers(self.number, &range);
            world.require(
                locked || self.profile.cache != Cache::PerClient,
                rank,
                "transfers without a lock",
            );
            world.account.transfer(Transfer { rank, direction, range, locked });
        }
    }
}

impl Driver for Open {
    fn name(&self) -> &'static str {
        "simulated"
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn link(&self) -> Option<PathBuf> {
        Some("simulated".into())
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        self.seat.attempt(|world| {
            self.request(world, Direction::Read, pieces);
            pieces.iter_mut().map(|piece| world.disk.load(piece.offset, piece.bytes)).sum()
        })
    }

    /// A write that fails has stored a part of its first piece.
    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        let written = self.seat.attempt(|world| {
            self.request(world, Direction::Write, pieces);
            pieces.iter().for_each(|piece| world.disk.store(piece.offset, piece.bytes));
        });
        if let (Err(_), [Piece { offset, bytes }, ..]) = (&written, pieces) {
            self.seat.world.with(|world| {
                let len = world.random.usize(1..=bytes.len());
                world.disk.store(*offset, &bytes[..len]);
            });
        }
        written
    }

    fn size(&self) -> io::Result<u64> {
        self.seat.attempt(|world| world.disk.size)
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.seat.attempt(|world| world.disk.resize(size))
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        self.seat.attempt(|world| world.disk.resize(world.disk.size.max(size)))
    }

    fn sync(&self) -> io::Result<()> {
        self.seat.attempt(|_| {})
    }

    fn close(&self) -> io::Result<()> {
        self.seat.attempt(|_| {})
    }

    /// Ranks run one at a time, so whoever holds a lock now has kept it while it waits.
    fn lock(&self, range: Range<u64>, kind: Lock) -> io::Result<()> {
        self.seat.attempt(|world| {
            let is_free = self.take_lock(world, range, kind);
            world.require(is_free, self.seat.rank, "blocks on the lock of a rank that waits");
        })
    }

    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        Ok(self.seat.world.with(|world| self.take_lock(world, range, kind)))
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        let is_it = |held: &Held| held.open == self.number && held.range == range;
        self.seat.world.with(|world| world.disk.locks.retain(|held| !is_it(held)));
        Ok(())
    }

    fn is_locked(&self, range: Range<u64>) -> io::Result<bool> {
        self.seat.attempt(|world| world.disk.others(self.number, &range).next().is_some())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.seat.world.with(|world| world.disk.locks.retain(|held| held.open != self.number));
    }
}
