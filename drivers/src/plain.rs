//! The drivers that keep a file's bytes in one file of the operating system.

use std::{
    io,
    ops::Range,
    os::fd::{AsFd, BorrowedFd},
    path::Path,
    slice,
};

use mpio_engine::{
    driver::{Cache, Driver, Lock, OpenMode, Piece, Profile},
    hints::{Hints, Key, Value},
};
use rustix::fs::OFlags;

use crate::{
    choice::{Choice, Kind},
    descriptor::Descriptor,
    file_system::FileSystem,
    lustre,
    transfer::{Buffer, Transfer, bytes_before, move_one, reborrow, share},
};

pub(crate) struct PlainFile {
    kind: Kind,
    pub file: Descriptor,
    transfer: Transfer,
    profile: Profile,
    first_target: Option<u64>,
}

impl PlainFile {
    pub fn open(path: &Path, how: OpenMode, hints: &Hints, choice: Choice) -> io::Result<Self> {
        // What can fail for want of support comes before the file is created.
        let ring = Transfer::chosen(choice, hints)?;
        if choice == Choice::Order(Kind::Lustre) {
            lustre::require(path)?;
        }
        let generic = matches!(choice.kind(), Some(Kind::Posix | Kind::Nfs));
        let file = match lustre::Wish::from_hints(hints) {
            Some(wish) if how.create && !generic && lustre::holds(path) => {
                wish.create(how, |how, flags| Descriptor::open(path, how, hints, flags))?
            }
            _ => Descriptor::open(path, how, hints, OFlags::empty())?,
        };
        let chosen_ring = ring.as_ref().map(|ring| ring.kind);
        let transfer =
            ring.unwrap_or_else(|| Transfer::best_for(slice::from_ref(&file), choice, hints));
        let kind = chosen_ring.or(choice.kind().filter(|_| generic)).unwrap_or(match file.system {
            FileSystem::Nfs => Kind::Nfs,
            FileSystem::Lustre => Kind::Lustre,
            _ => transfer.kind,
        });
        let on_lustre = file.system == FileSystem::Lustre && !generic;
        let layout =
            on_lustre.then(|| lustre::layout(&file, || lustre::count_targets(path))).flatten();
        let mut profile = Profile { striping: layout.map(|it| it.striping), ..file.profile() };
        if kind == Kind::Nfs {
            profile.cache = Cache::PerClient;
        }
        profile.mappable = profile.cache == Cache::Local && file.readable;
        let first_target = layout.and_then(|layout| layout.first_target);
        Ok(Self { kind, file, transfer, profile, first_target })
    }

    /// Returns the offset from which reading found nothing.
    fn transfer<B: Buffer>(&self, pieces: impl Iterator<Item = Piece<B>>) -> io::Result<u64> {
        let ends = self.transfer.run(slice::from_ref(&self.file), [pieces.collect()]);
        Ok(ends.map_err(|failure| failure.error)?[0])
    }
}

impl Driver for PlainFile {
    fn name(&self) -> &'static str {
        self.kind.name()
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn inode(&self) -> Option<u64> {
        Some(self.file.inode)
    }

    fn report(&self, hints: &mut Hints) {
        self.transfer.report(slice::from_ref(&self.file), hints);
        for key in [Key::StripingFactor, Key::StartIodevice, Key::StripeTargets] {
            hints.remove(key);
        }
        if let Some(striping) = self.profile.striping {
            hints.insert(Key::StripingUnit, Value::Number(striping.unit));
            hints.insert(Key::StripingFactor, Value::Number(striping.targets));
        }
        if let Some(target) = self.first_target {
            hints.insert(Key::StartIodevice, Value::Number(target));
        }
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        match pieces {
            [piece] if self.transfer.is_simple(&self.file) => {
                Ok(move_one(&self.file, reborrow(piece))? - piece.offset)
            }
            _ => {
                let end = self.transfer(pieces.iter_mut().map(reborrow))?;
                Ok(bytes_before(pieces, end))
            }
        }
    }

    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        match pieces {
            [piece] if self.transfer.is_simple(&self.file) => {
                move_one(&self.file, share(piece)).map(drop)
            }
            _ => self.transfer(pieces.iter().map(share)).map(drop),
        }
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.file.set_size(size)
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        self.file.allocate(0..size)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn close(&self) -> io::Result<()> {
        self.file.flush()
    }

    fn reserve(&self, range: Range<u64>) {
        self.file.reserve(range);
    }

    fn start_writeback(&self, range: Range<u64>) {
        self.file.start_writeback(range);
    }

    fn lock(&self, range: Range<u64>, kind: Lock) -> io::Result<()> {
        self.file.lock(range, kind)
    }

    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        self.file.try_lock(range, kind)
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.file.unlock(range)
    }

    fn is_locked(&self, range: Range<u64>) -> io::Result<bool> {
        self.file.is_locked(range)
    }

    fn mappable(&self) -> Option<BorrowedFd<'_>> {
        self.profile.mappable.then(|| self.file.as_fd())
    }
}
