//! What the engine needs from storage. A driver moves bytes and reports a [`Profile`].
//!
//! The calls of a [`Driver`] block, and none waits for another process. The engine decides which
//! thread makes them. Offsets and ranges here are file bytes. An error's kind decides its MPI class,
//! and the engine adds the file's name and the rank to its message.

mod capability;
mod identity;
mod profile;

use std::{
    ffi::{OsStr, OsString},
    fmt, io,
    ops::Range,
    path::PathBuf,
};

use bincode::{Decode, Encode};
pub use capability::{
    Holder, Lock, LockAhead, Locks, MappedWindow, Mapping, SharedRecord, Writeback,
};
pub use identity::{FileId, Original};
pub use profile::{Cache, LockScope, Profile, Striping};

use crate::hints::Hints;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Direction {
    Read,
    Write,
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Direction::Read { "read" } else { "write" })
    }
}

/// Finds the driver for a name, from its prefix, the hints and the file system it is on.
pub trait Storage: Send + Sync {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>>;

    /// A first try at [`Storage::join`], before it is known which file the other rank gets. It trusts
    /// what this client has cached about the name.
    fn try_join(&self, _name: &OsStr, _how: OpenMode, _hints: &Hints) -> Option<Box<dyn Driver>> {
        None
    }

    /// Opens the file that another rank of the same collective open has opened, whatever this client
    /// has cached about the name. If the name leads to another file, it opens that one, and only if
    /// it leads to none does `how.create` count. The driver need not ask for the file's striping.
    fn join(
        &self,
        name: &OsStr,
        how: OpenMode,
        hints: &Hints,
        _original: &Original,
    ) -> io::Result<Box<dyn Driver>> {
        self.open(name, how, hints)
    }

    fn delete(&self, name: &OsStr, hints: &Hints) -> io::Result<()>;

    /// A name for the same file that holds after a change of the working directory.
    fn absolute(&self, name: &OsStr) -> OsString {
        name.into()
    }

    /// The record of this name, which its first use makes and [`Storage::delete`] removes.
    /// `has_locks` says whether the file system's locks hold between all its users.
    fn shared_record(&self, name: &OsStr, has_locks: bool) -> Box<dyn SharedRecord>;
}

/// How one rank opens a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    /// With `create`: fail if the file exists.
    pub exclusive: bool,
    /// With `create`: how many nodes open the file, which may steer its layout.
    pub nodes: usize,
    /// Whether ranks on other nodes have it open for writing too.
    pub is_shared: bool,
}

impl OpenMode {
    pub const READ: Self = Self {
        read: true,
        write: false,
        create: false,
        exclusive: false,
        nodes: 1,
        is_shared: false,
    };
    pub const CREATE: Self = Self { write: true, create: true, ..Self::READ };
}

/// Memory and the file offset of its first byte.
pub struct Piece<B> {
    pub offset: u64,
    pub bytes: B,
}

impl<B: AsRef<[u8]>> Piece<B> {
    #[inline]
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.bytes.as_ref().len() as u64)
    }

    /// From the first byte of some ascending pieces to their last.
    #[inline]
    pub fn span(pieces: &[Self]) -> Range<u64> {
        pieces[0].offset..pieces[pieces.len() - 1].end()
    }
}

/// One rank's open file. Several threads may call it at once.
///
/// The pieces of one call are not empty, ascend and do not overlap. A driver joins those that are
/// adjacent in the file, and carries on after short transfers and interruptions.
pub trait Driver: Send + Sync {
    /// What messages call the driver.
    fn name(&self) -> &'static str;

    fn profile(&self) -> Profile;

    fn id(&self) -> FileId;

    /// A path by which processes of this machine reach the file as long as this driver lives, even
    /// if the file is renamed or deleted.
    fn link(&self) -> Option<PathBuf> {
        None
    }

    /// Records the hints that really hold for this file, such as its striping.
    fn report(&self, _hints: &mut Hints) {}

    /// Fills the pieces up to the end of the file, and returns how many bytes that was. Holes
    /// read as zeros, and memory beyond the end of the file is left alone.
    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64>;

    /// The same past this machine's page cache, and without reading ahead. It fails with
    /// [`io::ErrorKind::ResourceBusy`] if the cache will not let go of the range.
    fn reread(&self, piece: Piece<&mut [u8]>) -> io::Result<u64> {
        self.read(&mut [piece])
    }

    /// Hands all the pieces to the operating system, and changes no other byte.
    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()>;

    fn size(&self) -> io::Result<u64>;

    fn set_size(&self, size: u64) -> io::Result<()>;

    /// Allocates the first `size` bytes, keeping their contents and growing the file if needed.
    fn preallocate(&self, size: u64) -> io::Result<()>;

    /// Returns when this rank's writes are on the device.
    fn sync(&self) -> io::Result<()>;

    /// Returns when this rank's writes have left its client for the server. After a failure, every
    /// later sync and close fails too.
    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    /// Drops the file from this machine's page cache, if that could be stale. No write is lost.
    fn evict(&self) -> io::Result<()> {
        Ok(())
    }

    /// Makes the client forget all that it has cached of the file's bytes and size, so that it then
    /// sees what other clients have flushed. No write is lost.
    fn refresh(&self) -> io::Result<()> {
        Ok(())
    }

    /// The same where only the writes before the open count.
    fn refresh_at_open(&self) -> io::Result<()> {
        self.refresh()
    }

    /// Ends this rank's writes, and reports what only closing reveals.
    fn close(&self) -> io::Result<()> {
        self.flush()
    }

    /// Advice that every byte from the start of `next` up to `end` will be written, `next` first.
    fn reserve(&self, _next: Range<u64>, _end: u64) {}

    /// Advice on when a range that was just written should start on its way to the device.
    fn write_back(&self, _range: Range<u64>, _when: Writeback) {}

    /// `None` if the profile says [`LockScope::Absent`].
    fn locks(&self) -> Option<&dyn Locks> {
        None
    }

    /// `None` unless the profile says that it locks ahead.
    fn lock_ahead(&self) -> Option<&dyn LockAhead> {
        None
    }

    /// `None` unless the profile says that the file is mappable.
    fn mapping(&self) -> Option<&dyn Mapping> {
        None
    }
}
