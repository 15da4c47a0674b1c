//! A driver for the simulated file, which holds the engine to its contract.

use std::{ffi::OsStr, io, ops::Range, path::PathBuf};

use mpio_engine::{
    Direction,
    driver::{
        Cache, Driver, FileId, Holder, Lock, LockScope, Locks, OpenMode, Piece, Profile,
        SharedRecord, Storage,
    },
    hints::Hints,
};

use crate::{
    Transfer,
    comm::Seat,
    disk::Mount,
    locks::{Held, Owner},
    world::World,
};

/// The name of the file. Any other is that of a shared record.
pub(crate) const NAME: &str = "simulated";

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

    fn mount<'a>(&self, world: &'a mut World) -> Mount<'a> {
        let (node, cache) = (world.machine.node_of(self.rank), world.machine.profile().cache);
        Mount { disk: &mut world.disk, node, cache }
    }

    /// A call that never fails, since the engine may make it when no call of the program is under way.
    fn on_mount(&self, call: impl FnOnce(&mut Mount<'_>)) -> io::Result<()> {
        self.world.with(|world| call(&mut self.mount(world)));
        Ok(())
    }

    pub(crate) fn lock(&self, world: &World, owner: Owner, range: Range<u64>, kind: Lock) -> Held {
        let is_local = world.machine.profile().locks == LockScope::Local;
        Held { owner, node: is_local.then(|| world.machine.node_of(self.rank)), range, kind }
    }
}

/// The file always exists.
impl Storage for Seat {
    fn open(&self, _: &OsStr, how: OpenMode, _: &Hints) -> io::Result<Box<dyn Driver>> {
        self.attempt(|world| {
            world.opens += 1;
            world.account.costs.opens += 1;
            self.mount(world).open();
            let profile = world.machine.profile();
            let profile = Profile { readable: profile.readable || how.read, ..profile };
            let node =
                if profile.cache == Cache::Local { 0 } else { world.machine.node_of(self.rank) };
            let id = FileId { inode: 1, device: node as u64, server: Some(1), is_local: false };
            let owner = Owner::Open(world.opens);
            Box::new(Open { seat: self.clone(), owner, id, how, profile }) as _
        })
    }

    fn delete(&self, name: &OsStr, _: &Hints) -> io::Result<()> {
        if name == NAME {
            return self.attempt(|world| self.mount(world).resize(|_| 0));
        }
        self.world.with(|world| world.record = [0; 2]);
        Ok(())
    }

    fn shared_record(&self, _: &OsStr, _: bool) -> Box<dyn SharedRecord> {
        Box::new(self.clone())
    }
}

impl SharedRecord for Seat {
    fn update(&mut self, change: &mut dyn FnMut([i64; 2]) -> Option<[i64; 2]>) -> io::Result<()> {
        self.attempt(|world| world.record = change(world.record).unwrap_or(world.record))
    }
}

struct Open {
    seat: Seat,
    owner: Owner,
    id: FileId,
    how: OpenMode,
    profile: Profile,
}

impl Open {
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
        for piece in pieces {
            let (offset, end) = (piece.offset, piece.end());
            let ascends = offset < end && requests.last().is_none_or(|last| last.end <= offset);
            world.require(ascends, rank, "passes pieces that are empty or do not ascend");
            match requests.last_mut() {
                Some(last) if last.end == offset => last.end = end,
                _ => requests.push(offset..end),
            }
        }
        let World { machine, hardware, account, processes, .. } = world;
        let clock = &mut processes[rank].clock;
        *clock = hardware.serve(machine, (rank, *clock), direction, &requests, account);
        world.note_progress(rank);
        let lock = world.locks.of(self.owner).next().map(|held| held.kind);
        let is_covered = lock.is_some() || world.processes[rank].has_locked_file;
        let needs_lock = (direction, self.profile.cache) == (Direction::Write, Cache::PerClient);
        world.require(is_covered || !needs_lock, rank, "writes whole pages without a lock");
        for range in requests {
            world.account.transfer(Transfer { rank, direction, range, lock });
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

    fn id(&self) -> FileId {
        self.id
    }

    fn link(&self) -> Option<PathBuf> {
        Some(NAME.into())
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        self.seat.attempt(|world| {
            self.request(world, Direction::Read, pieces);
            let mut mount = self.seat.mount(world);
            pieces.iter_mut().map(|piece| mount.read(piece.offset, piece.bytes)).sum()
        })
    }

    fn reread(&self, piece: Piece<&mut [u8]>) -> io::Result<u64> {
        self.evict().and_then(|()| self.read(&mut [piece]))
    }

    /// A write that fails has stored a part of its first piece.
    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        let written = self.seat.attempt(|world| {
            self.request(world, Direction::Write, pieces);
            let mut mount = self.seat.mount(world);
            pieces.iter().for_each(|piece| mount.write(piece.offset, piece.bytes));
        });
        if let (Err(_), [Piece { offset, bytes }, ..]) = (&written, pieces) {
            self.seat.world.with(|world| {
                let len = world.random.usize(1..=bytes.len());
                let mut mount = self.seat.mount(world);
                mount.write(*offset, &bytes[..len]);
                mount.flush();
            });
        }
        written
    }

    fn size(&self) -> io::Result<u64> {
        self.seat.attempt(|world| self.seat.mount(world).size())
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.seat.attempt(|world| self.seat.mount(world).resize(|_| size))
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        self.seat.attempt(|world| self.seat.mount(world).resize(|old| old.max(size)))
    }

    fn sync(&self) -> io::Result<()> {
        self.seat.attempt(|world| self.seat.mount(world).flush())
    }

    fn flush(&self) -> io::Result<()> {
        self.seat.on_mount(|mount| mount.flush())
    }

    fn evict(&self) -> io::Result<()> {
        self.seat.on_mount(|mount| mount.evict())
    }

    fn refresh(&self) -> io::Result<()> {
        self.seat.on_mount(|mount| mount.refresh())
    }

    fn close(&self) -> io::Result<()> {
        self.flush().and_then(|()| self.seat.attempt(|_| {}))
    }

    fn locks(&self) -> Option<&dyn Locks> {
        (self.profile.locks != LockScope::Absent).then_some(self)
    }
}

impl Locks for Open {
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        self.seat.attempt(|world| {
            let (rank, wanted) = (self.seat.rank, self.seat.lock(world, self.owner, range, kind));
            let is_alone = |held: &Held| ![held.kind, kind].contains(&Lock::Shared);
            let is_allowed = world.locks.of(self.owner).all(is_alone);
            world.require(is_allowed, rank, "holds a shared lock together with another");
            let is_apart = |held: &Held| {
                held.range.end <= wanted.range.start || wanted.range.end <= held.range.start
            };
            let is_new = world.locks.of(self.owner).all(is_apart);
            world.require(is_new, rank, "locks a byte that it has locked");
            let is_possible =
                if kind == Lock::Shared { self.profile.readable } else { self.how.write };
            world.require(is_possible, rank, "locks against the mode of its open");
            world.account.costs.locks += 1;
            world.locks.try_lock(wanted, rank)
        })
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.seat.world.with(|world| {
            let was_held = world.locks.unlock(self.owner, &range);
            world.require(was_held, self.seat.rank, "gives up a lock that it has not got");
        });
        Ok(())
    }

    fn holder(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>> {
        Ok(self.seat.world.with(|world| {
            world.locks.holder(&self.seat.lock(world, self.owner, range, kind), self.seat.rank)
        }))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.seat.world.with(|world| world.locks.unlock_all(self.owner));
    }
}
