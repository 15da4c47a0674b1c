//! What the engine needs from storage. A driver moves bytes and reports geometry.
//!
//! Offsets and ranges here are file bytes. An error's kind decides its MPI class, and the engine
//! adds the file's name and the rank to its message.

use std::{
    ffi::{OsStr, OsString},
    io,
    ops::Range,
    os::fd::BorrowedFd,
};

use crate::hints::Hints;

/// Finds the driver for a name, from its prefix, the hints and the file system it is on.
pub trait Storage: Send + Sync {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>>;

    fn delete(&self, name: &OsStr, hints: &Hints) -> io::Result<()>;

    /// A name for the same file that holds after a change of the working directory.
    fn absolute(&self, name: &OsStr) -> OsString {
        name.into()
    }
}

/// How one rank opens a file. Only the first rank of a collective open creates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    /// With `create`: fail if the file exists.
    pub exclusive: bool,
}

/// How a file lies on its storage, and what may be done with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    pub striping: Option<Striping>,
    /// The size, a power of two, below which unaligned transfers cost extra; 0 if none do.
    pub alignment: u64,
    /// Whether reads work. A file opened for writing is also opened for reading if it permits.
    pub readable: bool,
    /// Whether [`Driver::lock`] excludes every other client of the file.
    pub locks: bool,
    /// Whether the bytes pass through this machine's page cache and no other, so that small
    /// transfers and repeated reads are cheap.
    pub cached: bool,
    /// Whether a client sees another's writes only if both hold a lock, as on NFS.
    pub needs_locks: bool,
}

/// RAID-0: byte `o` lies on target `o / unit % targets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bincode::Encode, bincode::Decode)]
pub struct Striping {
    pub unit: u64,
    pub targets: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// Memory and the file offset of its first byte.
pub struct Piece<B> {
    pub offset: u64,
    pub bytes: B,
}

/// One rank's open file. Several threads may call it at once.
///
/// The pieces of one call are not empty, ascend and do not overlap. A driver joins those that are
/// adjacent in the file, and carries on after short transfers and interruptions.
pub trait Driver: Send + Sync {
    /// What `mpio_driver` reports.
    fn name(&self) -> &'static str;

    fn geometry(&self) -> Geometry;

    /// The number of the file's inode, by which two names are told to mean different files.
    fn inode(&self) -> Option<u64> {
        None
    }

    /// Records the hints that really hold for this file, such as its striping.
    fn report(&self, _hints: &mut Hints) {}

    /// Fills the pieces up to the end of the file, and returns how many bytes that was. Holes
    /// read as zeros, and memory beyond the end of the file is left alone.
    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64>;

    /// Hands all the pieces to the operating system, and changes no other byte.
    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()>;

    fn size(&self) -> io::Result<u64>;

    fn set_size(&self, size: u64) -> io::Result<()>;

    /// Allocates the first `size` bytes, keeping their contents and growing the file if needed.
    fn preallocate(&self, size: u64) -> io::Result<()>;

    /// Returns when this rank's writes are on the device.
    fn sync(&self) -> io::Result<()>;

    /// Reports what only closing reveals, such as a write that an NFS server refused.
    fn close(&self) -> io::Result<()> {
        Ok(())
    }

    /// Advice that every byte of the range is about to be written. The size does not change.
    fn reserve(&self, _range: Range<u64>) {}

    /// Advice to start moving a written range to the device, without waiting for it.
    fn start_writeback(&self, _range: Range<u64>) {}

    /// Waits for a lock on the range, which may lie beyond the end of the file and ends at
    /// `i64::MAX` at most. Locks belong to this `Driver`, so they do not exclude its other
    /// threads. `Shared` needs a readable file and `Exclusive` a writable one.
    fn lock(&self, range: Range<u64>, kind: Lock) -> io::Result<()>;

    fn unlock(&self, range: Range<u64>) -> io::Result<()>;

    /// Whether another `Driver` holds a lock of either kind in the range.
    fn is_locked(&self, range: Range<u64>) -> io::Result<bool>;

    /// A readable descriptor whose shared mapping is the file, if `geometry().cached` and stores
    /// through a mapping are as good as writes.
    fn mappable(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}
