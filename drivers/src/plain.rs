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
        Cache, Direction, Driver, FileId, LockAhead, LockScope, Locks, Mapping, OpenMode, Piece,
        Profile, Writeback,
    },
    hints::{Hints, Key, Value},
};
use parking_lot::Mutex;
use rustix::fs::OFlags;

use crate::{
    choice::{Choice, Kind},
    descriptor::Descriptor,
    hints::{DRIVER, OVERSTRIPING_RATIO, START_IODEVICE, STRIPE_TARGETS, STRIPING_FACTOR},
    layout::{Layout, Wish, system_at},
    lustre::{self, Announcement},
    mapping::RecentFolios,
    mount::FileSystem,
    transfer::{Buffer, Transfer, bytes_before, move_one, reborrow, share},
    writeback::Pacing,
};

pub(crate) struct PlainFile {
    kind: Kind,
    pub file: Descriptor,
    transfer: Transfer,
    profile: Profile,
    layout: Option<Layout>,
    announcement: Option<Announcement>,
    pacing: Pacing,
    pub recent: Mutex<RecentFolios>,
}

impl PlainFile {
    pub fn open(path: &Path, how: OpenMode, hints: &Hints, choice: Choice) -> io::Result<Self> {
        // What can fail for want of support comes before the file is created.
        let ring = Transfer::chosen(choice, hints)?;
        if choice == Choice::Prefix(Kind::Lustre) {
            lustre::require(path)?;
        }
        let open = |how, flags| Descriptor::open(path, how, hints, flags);
        let wish = (how.create && !choice.is_generic()).then(|| Wish::new(hints, how.nodes));
        let wish = wish.filter(|wish| wish.is_hinted() || wish.nodes > 1);
        let file = match wish.and_then(|wish| Some((wish, system_at(path).ok()?.striper()?))) {
            Some((wish, striper)) => striper.create(path, &wish, how, &open)?,
            None => open(how, OFlags::empty())?,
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
        profile.locks_ahead = file.system() == FileSystem::Lustre && !choice.is_generic();
        let announcement = profile.locks_ahead.then(|| Announcement::new(hints));
        let (pacing, recent) = Default::default();
        Self { kind, file, transfer, profile, layout: None, announcement, pacing, recent }
    }

    /// Asks the file system for the file's stripes, which may cost a call to its metadata server.
    pub fn learn_layout(&mut self, path: &Path, choice: Choice) {
        let striper = self.file.system().striper().filter(|_| !choice.is_generic());
        self.layout = striper.and_then(|it| it.learn(&self.file, path, &mut self.profile));
    }

    #[inline]
    fn announce_more<B>(&self, pieces: &[Piece<B>]) {
        if let (Some(announcement), [.., last]) = (&self.announcement, pieces) {
            announcement.reach(&self.file, last.offset);
        }
    }

    /// Returns the offset from which reading found nothing.
    fn transfer<B: Buffer>(&self, pieces: impl Iterator<Item = Piece<B>>) -> io::Result<u64> {
        let ends = self.transfer.run(slice::from_ref(&self.file), [pieces.collect()]);
        Ok(ends.map_err(|failure| failure.error)?[0])
    }

    /// Returns the offset from which reading found nothing, or one that is beyond all the pieces.
    #[inline(always)]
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
        let of_layout =
            |field: fn(Layout) -> Option<u64>| self.layout.and_then(field).map(Value::Number);
        hints.settle(STRIPING_FACTOR.key(), of_layout(|it| Some(it.count)));
        hints.settle(START_IODEVICE.key(), of_layout(|it| it.first_target));
        hints.settle(OVERSTRIPING_RATIO.key(), of_layout(|it| Some(it.ratio)));
        hints.settle(STRIPE_TARGETS.key(), None);
        // On any other file, the hint still aligns the file domains.
        if let Some(layout) = self.layout {
            hints.settle(Key::StripingUnit, Some(Value::Number(layout.unit)));
        }
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        self.announce_more(pieces);
        let wanted = pieces.last().map_or(0, Piece::end);
        let (end, _) = self.file.read_to(
            wanted,
            #[inline(always)]
            || self.read_once(pieces),
        )?;
        Ok(bytes_before(pieces, end))
    }

    fn reread(&self, piece: Piece<&mut [u8]>) -> io::Result<u64> {
        let (_exact, wanted) = (self.file.bypass(piece.offset..piece.end())?, piece.end());
        if self.file.ends_before(piece.offset)? {
            return Ok(0);
        }
        let pieces = &mut [piece];
        self.announce_more(pieces);
        match self.file.read_to(wanted, || self.read_once(pieces))? {
            (end, true) => Ok(bytes_before(pieces, end)),
            _ => {
                Err(io::Error::new(io::ErrorKind::ResourceBusy, "a read ends before the file does"))
            }
        }
    }

    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        self.announce_more(pieces);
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

    fn refresh_at_open(&self) -> io::Result<()> {
        self.file.refresh_at_open()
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

    fn lock_ahead(&self) -> Option<&dyn LockAhead> {
        self.profile.locks_ahead.then_some(self)
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        self.profile.mappable.then_some(self)
    }
}

impl LockAhead for PlainFile {
    fn announce(&self, direction: Direction, ranges: Vec<Range<u64>>) -> bool {
        self.announcement.as_ref().is_some_and(|it| it.replace(&self.file, direction, ranges))
    }
}
