//! What a driver says of its storage. The engine chooses its methods by this alone.

use bincode::{Decode, Encode};

/// Costs are in bytes: the number that the storage moves in the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Profile {
    /// What one read or write costs besides its bytes.
    pub request_cost: u64,
    /// What one call to lock or unlock costs.
    pub lock_cost: u64,
    /// The size beyond which a request gets no more efficient.
    pub best_size: u64,
    /// How many requests a rank should keep in flight.
    pub depth: usize,
    /// Clients lock and cache the file in multiples of this, so two should not write into one.
    pub unit: u64,
    pub striping: Option<Striping>,
    /// The size, a power of two, below which unaligned transfers cost extra; 0 if none do.
    pub alignment: u64,
    pub cache: Cache,
    /// Whether a new open may still be given what the client cached for an earlier one.
    pub is_stale_at_open: bool,
    pub locks: LockScope,
    /// Whether reads work. A file opened for writing is also opened for reading if it permits.
    pub readable: bool,
    /// Whether the driver has a [`Mapping`](super::Mapping).
    pub mappable: bool,
    /// Whether the driver has [`LockAhead`](super::LockAhead).
    pub locks_ahead: bool,
    /// Writes from this size on pass by the client's cache, and so need none of its locks; 0 if none do.
    pub uncached_from: u64,
    /// Whether the server takes all the locks of a process for those of one owner, so that two opens
    /// of a file release each other's.
    pub locks_by_process: bool,
    /// Tells this mount from the others of the process.
    pub mount: u64,
}

/// What a client keeps to itself, from the strongest promise to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Cache {
    /// The bytes pass through this machine's page cache and no other.
    Local,
    /// Clients see each other's writes at once.
    Coherent,
    /// A client sees another's writes after [`Driver::refresh`](super::Driver::refresh).
    WriteThrough,
    /// That also needs the writer's [`Driver::flush`](super::Driver::flush).
    WriteBack,
    /// The same, and a client that holds no lock writes whole pages back, as on NFS.
    PerClient,
}

impl Cache {
    /// Whether a read may give what another client has overwritten since.
    pub fn keeps_reads(self) -> bool {
        self >= Self::WriteThrough
    }

    /// Whether a write may stay with its client after it has returned.
    pub fn keeps_writes(self) -> bool {
        self >= Self::WriteBack
    }
}

/// Whom a byte-range lock excludes, from the strongest promise to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum LockScope {
    /// Every client of the file system.
    Global,
    /// The mount does not say, so the engine finds out.
    Unknown,
    /// Only the processes of this machine.
    Local,
    /// Calls to lock fail.
    Absent,
}

/// RAID-0: byte `o` lies on target `o / unit % targets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Striping {
    pub unit: u64,
    pub targets: u64,
}

impl Profile {
    /// A local file system, where a request is a system call and a copy.
    pub const PAGE_CACHE: Self = Self {
        request_cost: 4 << 10,
        lock_cost: 4 << 10,
        best_size: 256 << 10,
        depth: 1,
        unit: 1,
        striping: None,
        alignment: 0,
        cache: Cache::Local,
        is_stale_at_open: false,
        locks: LockScope::Global,
        readable: true,
        mappable: false,
        locks_ahead: false,
        uncached_from: 0,
        locks_by_process: false,
        mount: 0,
    };

    /// A server or a device, where a request is a round trip.
    pub const REMOTE: Self = Self {
        request_cost: 256 << 10,
        lock_cost: 256 << 10,
        best_size: 1 << 20,
        depth: 4,
        cache: Cache::Coherent,
        ..Self::PAGE_CACHE
    };

    /// Whether so many bytes in so many requests are a short copy to or from the page cache, which
    /// even the progress thread can afford.
    #[inline(always)]
    pub fn is_short(&self, (bytes, requests): (u64, u64)) -> bool {
        let cost = bytes.saturating_add(requests.saturating_mul(self.request_cost));
        self.cache == Cache::Local && cost <= self.best_size + self.request_cost
    }

    /// This profile, with no promise that another rank's mount does not make too.
    pub fn weakest(self, other: Self) -> Self {
        Self {
            alignment: self.alignment.max(other.alignment),
            cache: self.cache.max(other.cache),
            is_stale_at_open: self.is_stale_at_open || other.is_stale_at_open,
            locks: self.locks.max(other.locks),
            readable: self.readable && other.readable,
            mappable: self.mappable && other.mappable,
            locks_by_process: self.locks_by_process || other.locks_by_process,
            ..self
        }
    }
}
