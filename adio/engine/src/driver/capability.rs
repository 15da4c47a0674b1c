//! What only some storage has.

use std::{io, ops::Range};

use super::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// A lock that is in the way of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its first byte.
    pub start: u64,
    /// Whether it is known to keep readers out too.
    pub is_exclusive: bool,
    /// Whether the program has taken it itself, in this process.
    pub is_own: bool,
}

/// Byte-range locks. They belong to one driver, so they do not exclude its other threads.
///
/// A range may lie beyond the end of the file, and ends at `i64::MAX` at most. If the file system
/// turns out to have no locks, the calls fail with [`io::ErrorKind::Unsupported`].
pub trait Locks {
    /// Says whether it got the lock. `Shared` needs a readable file and `Exclusive` a writable one.
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool>;

    fn unlock(&self, range: Range<u64>) -> io::Result<()>;

    /// One of the locks that would make [`Locks::try_lock`] fail.
    fn holder(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>>;
}

/// Asking beforehand for the locks under which a client caches the file. Left to itself, a server
/// grants each client more than it asks for, and then has to take that back for the next.
pub trait LockAhead {
    /// Announces the ascending ranges that this rank will read or write next, and says whether the
    /// storage takes that up. Without any, it ends the announcement.
    fn announce(&self, direction: Direction, ranges: Vec<Range<u64>>) -> bool;
}

/// Reading and writing through a mapping of the page cache. A write then stores only its own bytes,
/// so it needs no lock, and a read copies only what it wants.
pub trait Mapping {
    /// Calls `copy` with the address and the file offset of a mapping that holds the window, and
    /// says whether that worked. If not, plain transfers will find the end of the file or the error
    /// that was in the way.
    fn copy(&self, window: &MappedWindow, copy: &mut dyn FnMut(*mut u8, u64)) -> io::Result<bool>;
}

/// The part of an access that goes through one mapping.
#[derive(Clone, Debug)]
pub struct MappedWindow {
    pub direction: Direction,
    pub span: Range<u64>,
    /// The last byte of the whole access.
    pub last: u64,
    /// The bytes of those holes between its blocks that may hold a whole page.
    pub wide_gaps: u64,
    /// How many blocks it has, unless the hints ask for a mapping whatever it costs.
    pub blocks: Option<u64>,
}

/// Whether written bytes start on their way to the device at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Writeback {
    #[default]
    No,
    IfProgramSyncs,
    Yes,
}

/// Two numbers that the ranks of several nodes take turns with, by way of the storage. They start
/// as zeros.
pub trait SharedRecord: Send {
    /// Waits for this rank's turn, passes the numbers to `change`, and stores what that returns.
    fn update(&mut self, change: &mut dyn FnMut([i64; 2]) -> Option<[i64; 2]>) -> io::Result<()>;
}
