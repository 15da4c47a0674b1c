//! The drivers that keep a file's bytes in one file of the operating system.

use std::{
    io,
    ops::Range,
    os::fd::{AsFd, BorrowedFd},
    path::Path,
};

use mpio_engine::{
    driver::{Driver, Geometry, Lock, OpenMode, Piece},
    hints::{Hints, Key},
};
use rustix::fs::{Mode, OFlags};

use crate::{
    choice::Kind,
    descriptor::Descriptor,
    file_system::FileSystem,
    transfer::{end_of, move_all, move_one},
};

pub(crate) struct PlainFile {
    kind: Kind,
    file: Descriptor,
    geometry: Geometry,
}

impl PlainFile {
    pub fn open(
        path: &Path,
        how: OpenMode,
        hints: &Hints,
        wanted: Option<Kind>,
    ) -> io::Result<Self> {
        let permissions = Mode::from_raw_mode(hints.number(Key::FilePerm).unwrap_or(0o666) as u32);
        let file = Descriptor::open(path, how, permissions, OFlags::empty())?;
        let on_nfs = file.system == FileSystem::Nfs;
        let kind = wanted.unwrap_or(if on_nfs { Kind::Nfs } else { Kind::Posix });
        let geometry = Geometry {
            striping: None,
            alignment: 0,
            readable: file.readable,
            locks: file.locks_reach_all(),
            cached: file.system.is_local() && kind != Kind::Nfs,
            needs_locks: on_nfs || kind == Kind::Nfs,
        };
        Ok(Self { kind, file, geometry })
    }
}

impl Driver for PlainFile {
    fn name(&self) -> &'static str {
        self.kind.name()
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        if let [Piece { offset, bytes }] = pieces {
            return Ok(
                move_one(&self.file, Piece { offset: *offset, bytes: &mut **bytes })? - *offset
            );
        }
        let borrowed = pieces.iter_mut().map(|p| Piece { offset: p.offset, bytes: &mut *p.bytes });
        let end = move_all(&self.file, borrowed)?;
        Ok(pieces.iter().map(|piece| end_of(piece).min(end).saturating_sub(piece.offset)).sum())
    }

    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        self.file.check_limit(pieces.last().map_or(0, end_of))?;
        if let &[Piece { offset, bytes }] = pieces {
            return move_one(&self.file, Piece { offset, bytes }).map(drop);
        }
        move_all(&self.file, pieces.iter().map(|&Piece { offset, bytes }| Piece { offset, bytes }))
            .map(drop)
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

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.file.unlock(range)
    }

    fn is_locked(&self, range: Range<u64>) -> io::Result<bool> {
        self.file.is_locked(range)
    }

    fn mappable(&self) -> Option<BorrowedFd<'_>> {
        (self.geometry.cached && self.file.readable).then(|| self.file.as_fd())
    }
}
