//! The drivers that keep a file's bytes in one file of the operating system.

use std::{
    io,
    ops::Range,
    os::fd::{AsFd, AsRawFd},
    path::{Path, PathBuf},
    process, slice,
};

use mpio_engine::{
    driver::{
        Cache, Driver, FileId, LockScope, Locks, Mapping, OpenMode, Piece, Profile, Writeback,
    },
    hints::{Hints, Key, Value},
};
use parking_lot::Mutex;
use rustix::fs::OFlags;

use crate::{
    choice::{Choice, Kind},
    descriptor::Descriptor,
    hints::{DRIVER, START_IODEVICE, STRIPE_TARGETS, STRIPING_FACTOR},
    lustre,
    mapping::RecentFolio,
    mount::FileSystem,
    transfer::{Buffer, Transfer, bytes_before, move_one, reborrow, share},
    writeback::Pacing,
};

pub(crate) struct PlainFile {
    kind: Kind,
    pub file: Descriptor,
    transfer: Transfer,
    profile: Profile,
    first_target: Option<u64>,
    pacing: Pacing,
    pub recent: Mutex<RecentFolio>,
}

impl PlainFile {
    pub fn open(path: &Path, how: OpenMode, hints: &Hints, choice: Choice) -> io::Result<Self> {
        // What can fail for want of support comes before the file is created.
        let ring = Transfer::chosen(choice, hints)?;
        if choice == Choice::Prefix(Kind::Lustre) {
            lustre::require(path)?;
        }
        let file = match lustre::Request::from_hints(hints) {
            Some(request) if how.create && !choice.is_generic() && lustre::holds(path) => {
                request.create(how, |how, flags| Descriptor::open(path, how, hints, flags))?
            }
            _ => Descriptor::open(path, how, hints, OFlags::empty())?,
        };
        Ok(Self::new(file, ring, hints, choice))
    }

    fn new(file: Descriptor, ring: Option<Transfer>, hints: &Hints, choice: Choice) -> Self {
        let chosen =
            ring.as_ref().map(|ring| ring.kind).or(choice.kind().filter(|_| choice.is_generic()));
        let transfer =
            ring.unwrap_or_else(|| Transfer::best_for(slice::from_ref(&file), choice, hints));
        let kind = chosen.unwrap_or(match file.system() {
            FileSystem::Nfs => Kind::Nfs,
            FileSystem::Lustre => Kind::Lustre,
            _ => transfer.kind,
        });
        let mut profile = file.profile();
        if kind == Kind::Nfs {
            (profile.cache, profile.mappable) = (Cache::PerClient, false);
        }
        let (pacing, recent) = Default::default();
        Self { kind, file, transfer, profile, first_target: None, pacing, recent }
    }

    /// Asks Lustre for the file's stripes, which costs a call to its metadata server.
    pub fn learn_layout(&mut self, path: &Path) {
        let is_generic = matches!(self.kind, Kind::Posix | Kind::Nfs);
        if self.file.system() == FileSystem::Lustre
            && !is_generic
            && let Some(layout) = lustre::layout(&self.file, || lustre::count_targets(path))
        {
            (self.profile.striping, self.profile.unit) =
                (Some(layout.striping), layout.striping.unit);
            self.first_target = layout.first_target;
        }
    }

    /// Returns the offset from which reading found nothing.
    fn transfer<B: Buffer>(&self, pieces: impl Iterator<Item = Piece<B>>) -> io::Result<u64> {
        let ends = self.transfer.run(slice::from_ref(&self.file), [pieces.collect()]);
        Ok(ends.map_err(|failure| failure.error)?[0])
    }

    /// Returns the offset from which reading found nothing, or one that is beyond all the pieces.
    #[inline]
    fn read_once(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        match pieces {
            [piece] if self.transfer.is_simple(&self.file, piece) => {
                move_one(&self.file, reborrow(piece))
            }
            _ => self.transfer(pieces.iter_mut().map(reborrow)),
        }
    }
}

impl Driver for PlainFile {
    fn name(&self) -> &'static str {
        self.kind.name()
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn id(&self) -> FileId {
        self.file.id()
    }

    fn link(&self) -> Option<PathBuf> {
        Some(format!("/proc/{}/fd/{}", process::id(), self.file.as_fd().as_raw_fd()).into())
    }

    fn report(&self, hints: &mut Hints) {
        self.transfer.report(slice::from_ref(&self.file), hints);
        hints.insert(DRIVER.key(), Value::Text(self.name().into()));
        for key in [STRIPING_FACTOR.key(), START_IODEVICE.key(), STRIPE_TARGETS.key()] {
            hints.remove(key);
        }
        if let Some(striping) = self.profile.striping {
            hints.insert(Key::StripingUnit, Value::Number(striping.unit));
            hints.insert(STRIPING_FACTOR.key(), Value::Number(striping.targets));
        }
        if let Some(target) = self.first_target {
            hints.insert(START_IODEVICE.key(), Value::Number(target));
        }
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        let mut end = self.read_once(pieces)?;
        if pieces.last().is_some_and(|last| end < last.end()) && self.file.has_grown(end)? {
            end = self.read_once(pieces)?;
        }
        Ok(bytes_before(pieces, end))
    }

    fn reread(&self, piece: Piece<&mut [u8]>) -> io::Result<u64> {
        let _exact = self.file.bypass(piece.offset..piece.end())?;
        self.read(&mut [piece])
    }

    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        match pieces {
            [piece] if self.transfer.is_simple(&self.file, piece) => {
                move_one(&self.file, share(piece)).map(drop)
            }
            _ => self.transfer(pieces.iter().map(share)).map(drop),
        }
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.pacing.note_resize();
        self.file.set_size(size)
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        self.file.allocate(0..size)
    }

    fn sync(&self) -> io::Result<()> {
        self.pacing.note_sync();
        self.recent.lock().settle_time(&self.file);
        self.file.sync()
    }

    fn flush(&self) -> io::Result<()> {
        self.file.flush()
    }

    fn evict(&self) -> io::Result<()> {
        self.file.evict()
    }

    fn refresh(&self) -> io::Result<()> {
        self.file.refresh()
    }

    fn close(&self) -> io::Result<()> {
        self.recent.lock().settle_time(&self.file);
        self.file.close()
    }

    fn reserve(&self, next: Range<u64>, end: u64) {
        self.pacing.to_reserve(next, end).into_iter().for_each(|it| self.file.reserve(it));
    }

    fn write_back(&self, range: Range<u64>, when: Writeback) {
        self.pacing
            .to_write_back(range, when)
            .into_iter()
            .for_each(|it| self.file.start_writeback(it));
    }

    fn locks(&self) -> Option<&dyn Locks> {
        (self.profile.locks != LockScope::Absent).then_some(&self.file)
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        self.profile.mappable.then_some(self)
    }
}
