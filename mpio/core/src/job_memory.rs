//! The memory of a job: a header, then a record and an inbox for each rank.
//!
//! Each rank has one inbox for all senders, so the memory grows with the ranks, not their square.

use std::{
    fs::File,
    io, slice,
    sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering},
};

use memmap2::{MmapOptions, MmapRaw};
use mpio_base::mailbox::Inbox;
use rustix::process::{Resource, getrlimit};

/// Changes with the layout of the memory or of a frame.
const MAGIC: u64 = u64::from_le_bytes(*b"mpiojob2");
const RING_LENS: [usize; 4] = [256 << 10, 64 << 10, 16 << 10, 2 << 10];

#[repr(C, align(128))]
struct Header {
    magic: AtomicU64,
    ranks: AtomicU32,
    ring_len: AtomicU32,
    /// How many cores the launcher may use.
    cores: AtomicU32,
    launcher: AtomicU32,
}

/// How far a rank has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankState {
    NotStarted,
    Running,
    Finalized,
    /// It ended the job with this code.
    Aborted(i32),
}

/// What the launcher and the other ranks see of a rank.
#[repr(C, align(128))]
pub struct RankRecord {
    state: AtomicU64,
    pub process: AtomicI32,
    /// The ticket of the bell while the rank is stuck in a collective call, else zero.
    pub stuck: AtomicU32,
    /// Which call that is.
    pub stuck_in: AtomicU32,
}

impl RankRecord {
    pub fn state(&self) -> RankState {
        match self.state.load(Ordering::SeqCst) {
            0 => RankState::NotStarted,
            1 => RankState::Running,
            2 => RankState::Finalized,
            word => RankState::Aborted((word >> 32) as i32),
        }
    }

    pub fn set_state(&self, state: RankState) {
        let word = match state {
            RankState::NotStarted => 0,
            RankState::Running => 1,
            RankState::Finalized => 2,
            RankState::Aborted(code) => 3 | u64::from(code as u32) << 32,
        };
        self.state.store(word, Ordering::SeqCst);
    }
}

pub struct Memory {
    map: MmapRaw,
    ranks: usize,
    ring_len: usize,
}

fn inboxes_start(ranks: usize) -> usize {
    size_of::<Header>() + ranks * size_of::<RankRecord>()
}

fn total_len(ranks: usize, ring_len: usize) -> usize {
    inboxes_start(ranks) + ranks * Inbox::size_for(ring_len)
}

impl Memory {
    /// Lays a job out in an empty file, with smaller inboxes if the file size limit demands it.
    pub fn create(file: &File, ranks: usize) -> io::Result<Self> {
        let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        let ring_len = RING_LENS.into_iter().find(|&len| total_len(ranks, len) as u64 <= limit);
        let ring_len = ring_len.ok_or_else(|| {
            io::Error::other("the file size limit (ulimit -f) leaves no room for shared memory")
        })?;
        file.set_len(total_len(ranks, ring_len) as u64)?;
        Ok(Self::format(MmapOptions::new().map_raw(file)?, ranks, ring_len))
    }

    /// The memory of a job of one rank, which nobody else needs to reach.
    pub fn private() -> io::Result<Self> {
        let map = MmapOptions::new().len(total_len(1, RING_LENS[0])).map_anon()?;
        Ok(Self::format(map.into(), 1, RING_LENS[0]))
    }

    fn format(map: MmapRaw, ranks: usize, ring_len: usize) -> Self {
        let memory = Self { map, ranks, ring_len };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let header = memory.header();
        header.ranks.store(ranks as u32, Ordering::Relaxed);
        header.ring_len.store(ring_len as u32, Ordering::Relaxed);
        header.cores.store(cores as u32, Ordering::Relaxed);
        header.launcher.store(std::process::id(), Ordering::Relaxed);
        header.magic.store(MAGIC, Ordering::Release);
        memory
    }

    pub fn open(file: &File) -> io::Result<Self> {
        let foreign = || io::Error::other("the launcher is from another version of mpio");
        let mut memory = Self { map: MmapOptions::new().map_raw(file)?, ranks: 0, ring_len: 0 };
        if memory.map.len() < size_of::<Header>()
            || memory.header().magic.load(Ordering::Acquire) != MAGIC
        {
            return Err(foreign());
        }
        memory.ranks = memory.header().ranks.load(Ordering::Relaxed) as usize;
        memory.ring_len = memory.header().ring_len.load(Ordering::Relaxed) as usize;
        let fits = RING_LENS.contains(&memory.ring_len)
            && memory.map.len() == total_len(memory.ranks, memory.ring_len);
        fits.then_some(memory).ok_or_else(foreign)
    }

    fn header(&self) -> &Header {
        // SAFETY: the mapping starts with a header, which is all atomics.
        unsafe { &*self.map.as_ptr().cast() }
    }

    /// The process that made the job.
    pub fn launcher(&self) -> u32 {
        self.header().launcher.load(Ordering::Relaxed)
    }

    pub fn cores(&self) -> usize {
        self.header().cores.load(Ordering::Relaxed) as usize
    }

    #[inline]
    pub fn records(&self) -> &[RankRecord] {
        // SAFETY: a record for each rank follows the header, and is all atomics.
        unsafe {
            slice::from_raw_parts(self.map.as_ptr().add(size_of::<Header>()).cast(), self.ranks)
        }
    }

    #[inline]
    pub fn inbox(&'static self, rank: usize) -> Inbox {
        assert!(rank < self.ranks);
        let start = inboxes_start(self.ranks) + rank * Inbox::size_for(self.ring_len);
        // SAFETY: each rank's inbox lies here, apart from all others, and began as zeros. Only the
        // process that claimed the rank reads it.
        unsafe { Inbox::at(self.map.as_mut_ptr().add(start), self.ring_len, rank) }
    }
}
