//! What the engine needs from storage. A driver moves bytes and reports a [`Profile`].
//!
//! The calls of a [`Driver`] block. The engine puts those of one piece of work, such as the lock,
//! read, write and unlock of a window, into a [`Batch`], and [`Storage::submit`] completes many
//! batches at once. Offsets and ranges here are file bytes. An error's kind decides its MPI class,
//! and the engine adds the file's name and the rank to its message.

mod profile;

use std::{
    ffi::{OsStr, OsString},
    fmt, io,
    ops::Range,
    os::fd::BorrowedFd,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use bincode::{Decode, Encode};
use mpio_base::{Batch, Progress};
pub use profile::{Cache, Locks, Profile, Striping};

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
    /// has cached about the name. The driver need not ask for the file's striping.
    fn join(
        &self,
        name: &OsStr,
        how: OpenMode,
        hints: &Hints,
        _original: &Original,
    ) -> io::Result<Box<dyn Driver>> {
        self.open(name, how, hints)
    }

    /// Starts a batch of calls to this storage's drivers, and returns without waiting for it.
    fn submit(&self, progress: &Arc<Progress>, batch: Batch) {
        progress.submit(batch);
    }

    /// Runs `work` in the background after a delay, and says whether it will.
    fn after(&self, delay: Duration, work: Box<dyn FnOnce() + Send>) -> bool {
        let wait = move || {
            std::thread::sleep(delay);
            work();
        };
        mpio_base::thread::spawn("mpio-timer", wait).is_ok()
    }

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

/// The file that another rank has open.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct Original {
    pub inode: Option<u64>,
    /// If that rank is on this machine, its [`Driver::link`].
    pub link: Option<PathBuf>,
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
    /// What messages call the driver.
    fn name(&self) -> &'static str;

    fn profile(&self) -> Profile;

    /// The number of the file's inode, by which two names are told to mean different files.
    fn inode(&self) -> Option<u64> {
        None
    }

    /// A path by which processes of this machine reach the file as long as this driver lives, even
    /// if the file is renamed or deleted. They can then put off opening it.
    fn link(&self) -> Option<PathBuf> {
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

    /// Forgets what this client has cached of the range and of the file's size, so that it then
    /// sees what other clients have written. Its own writes are not lost.
    fn refresh(&self, _range: Range<u64>) -> io::Result<()> {
        Ok(())
    }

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

    /// The same without waiting. Says whether it got the lock.
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool>;

    fn unlock(&self, range: Range<u64>) -> io::Result<()>;

    /// Whether another `Driver` holds a lock of either kind in the range.
    fn is_locked(&self, range: Range<u64>) -> io::Result<bool>;

    /// A readable descriptor whose shared mapping is the file, if stores through a mapping are as
    /// good as writes.
    fn mappable(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// The most bytes that touching every page of the range through a mapping could allocate or
    /// make dirty, beyond what plain reads or writes of those pages would.
    fn mapping_waste(&self, _direction: Direction, _range: Range<u64>) -> u64 {
        0
    }
}
