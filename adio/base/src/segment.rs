//! Memory shared by the ranks of one node.
//!
//! It is an anonymous file that neighbours reach through its maker's `/proc` entry, so only the
//! same user can open it and it is gone with the last process, however that ends.

use std::{
    any::Any,
    fs::File,
    ops::Range,
    os::{fd::AsRawFd, unix::fs::MetadataExt},
    ptr::NonNull,
    sync::{Arc, atomic::AtomicU64},
};

use bincode::{Decode, Encode};
use memmap2::{MmapOptions, MmapRaw};
use rustix::{
    fs::{MemfdFlags, memfd_create},
    mm::{self, MapFlags, ProtFlags},
    process::{Resource, getrlimit},
};

use crate::{Result, ensure, wire};

/// The size of a huge page, and of the largest pieces that the page cache is made of.
pub const HUGE_PAGE: usize = 2 << 20;

pub struct Segment {
    start: NonNull<u8>,
    len: usize,
    _owner: Arc<dyn Any + Send + Sync>,
    /// Keeps the name valid.
    file: Option<File>,
}

// SAFETY: a segment only hands out its address; users synchronise their own accesses.
unsafe impl Send for Segment {}
// SAFETY: as above.
unsafe impl Sync for Segment {}

/// Where a neighbour finds a segment. The identity tells it from whatever the same numbers name
/// in another process namespace.
#[derive(Encode, Decode)]
struct Name {
    process: u32,
    descriptor: i32,
    identity: (u64, u64),
}

impl Segment {
    /// Wraps memory that `owner` keeps alive.
    ///
    /// # Safety
    /// `len` bytes at `start`, aligned to 128, stay readable and writable while `owner` lives.
    pub unsafe fn new(start: NonNull<u8>, len: usize, owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self { start, len, _owner: owner, file: None }
    }

    /// Zeroed memory, and the name by which a neighbour can [`open`](Self::open) it.
    pub fn create(len: usize) -> Result<(Self, Vec<u8>)> {
        // Growing past this limit would raise SIGXFSZ.
        let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        ensure!(len as u64 <= limit, NoMem, "shared memory exceeds the file size limit");
        let file =
            File::from(memfd_create("mpio", MemfdFlags::CLOEXEC).map_err(std::io::Error::from)?);
        file.set_len(len as u64)?;
        let metadata = file.metadata()?;
        let name = Name {
            process: std::process::id(),
            descriptor: file.as_raw_fd(),
            identity: (metadata.dev(), metadata.ino()),
        };
        let segment = Self::map(&file, len)?;
        Ok((Self { file: Some(file), ..segment }, wire::encode(&name)))
    }

    pub fn open(name: &[u8], len: usize) -> Result<Self> {
        let name: Name = wire::decode(name)?;
        let path = format!("/proc/{}/fd/{}", name.process, name.descriptor);
        let metadata = std::fs::metadata(&path)?;
        ensure!(
            (metadata.dev(), metadata.ino()) == name.identity,
            NoMem,
            "{path} is not the node's shared memory"
        );
        let file = File::options().read(true).write(true).open(path)?;
        Self::map(&file, len)
    }

    fn map(file: &File, len: usize) -> Result<Self> {
        let segment = Self::anonymous(len)?;
        let (access, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::FIXED);
        // SAFETY: this replaces memory that the new segment owns and nothing has used.
        unsafe { mm::mmap(segment.start.as_ptr().cast(), len, access, flags, file, 0) }
            .map_err(std::io::Error::from)?;
        Ok(segment)
    }

    /// Zeroed memory for a node of one rank. If it could hold a huge page, it starts on one.
    pub fn private(len: usize) -> Result<Self> {
        #[repr(align(128))]
        struct Line([AtomicU64; 16]);
        if len > size_of::<Line>() {
            return Self::anonymous(len);
        }
        let line = Arc::new(Line(Default::default()));
        // SAFETY: atomic words may be written through a shared reference, and live in the owner.
        Ok(unsafe { Self::new(NonNull::from(&line.0).cast(), len, line) })
    }

    fn anonymous(len: usize) -> Result<Self> {
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { 1 };
        let map = MmapRaw::from(
            MmapOptions::new().len(len + alignment - 1).no_reserve_swap().map_anon()?,
        );
        let start = map.as_mut_ptr().map_addr(|address| address.next_multiple_of(alignment));
        let start = NonNull::new(start).expect("a mapping is never at address 0");
        // SAFETY: the range is page-aligned and within the mapping, which lives in the owner.
        Ok(unsafe { Self::new(start, len, Arc::new(map)) })
    }

    /// Asks for huge pages at the start, which saves each rank a fault for every small one. Unlike
    /// other advice, collapsing works whatever the system's default for shared memory is.
    pub fn use_huge_pages(&self, len: usize) {
        /// `MADV_COLLAPSE`, since Linux 6.1. It needs one page to be there already.
        const COLLAPSE: libc::c_int = 25;
        for page in 0..len.min(self.len) / HUGE_PAGE {
            let start = self.start.as_ptr().wrapping_add(page * HUGE_PAGE).cast();
            // SAFETY: the range is in the segment, and neither advice changes its contents.
            unsafe {
                libc::madvise(start, 1, libc::MADV_POPULATE_WRITE);
                libc::madvise(start, HUGE_PAGE, COLLAPSE);
            }
        }
    }

    /// Gives back the pages of a range that no rank is using. It then reads as zeros.
    pub fn discard(&self, range: Range<usize>) {
        let start = range.start.next_multiple_of(rustix::param::page_size());
        let len = (range.end.min(self.len).saturating_sub(start)) / rustix::param::page_size();
        let (start, len) =
            (self.start.as_ptr().wrapping_add(start).cast(), len * rustix::param::page_size());
        // SAFETY: the pages are in the segment. The first advice is for shared memory only.
        unsafe {
            if libc::madvise(start, len, libc::MADV_REMOVE) != 0 {
                libc::madvise(start, len, libc::MADV_DONTNEED);
            }
        }
    }

    /// Gives up the name, and the descriptor behind it, once every neighbour has attached.
    pub fn withdraw(&mut self) {
        self.file = None;
    }

    /// Words that the ranks of the node only ever access atomically.
    #[inline]
    pub fn words(&self, offset: usize, count: usize) -> &[AtomicU64] {
        assert!(offset.is_multiple_of(8) && offset + 8 * count <= self.len);
        // SAFETY: the range is aligned and inside the segment, and any bits are a valid word.
        unsafe { std::slice::from_raw_parts(self.start.add(offset).cast().as_ptr(), count) }
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn size(&self) -> usize {
        self.len
    }
}
