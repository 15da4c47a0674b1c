//! One open file of the operating system: its opening, its size and its blocks.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom},
    ops::Range,
    os::fd::{AsFd, AsRawFd, BorrowedFd},
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use mpio_engine::{
    driver::{Cache, Direction, FileId, OpenMode, Profile},
    hints::Hints,
};
use parking_lot::Mutex;
use rustix::{
    fs::{self, FileType, Mode, OFlags},
    io::Errno,
    process::{Resource, getrlimit},
};

use crate::{
    closer,
    direct::Direct,
    hints::FILE_PERM,
    mount::{self, FileSystem, Mount},
    os::{self, Status},
    uncached::Uncached,
    writeback,
};

/// The page cache holds a file in folios of up to this size, and drops each only as a whole.
pub(crate) const LARGEST_FOLIO: u64 = 2 << 20;

/// Writes shorter than this trust the last look at the file size limit, which would slow them.
const SMALL_WRITE: u64 = 16 << 10;

pub(crate) struct Descriptor {
    fd: File,
    pub status: Status,
    pub mount: Mount,
    pub readable: bool,
    pub direct: Option<Direct>,
    pub uncached: Uncached,
    /// `RLIMIT_FSIZE` when a write last looked, or 0.
    size_limit: AtomicU64,
    /// The first error of a write that had already returned.
    pub failure: Mutex<Option<Errno>>,
}

impl AsFd for Descriptor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        writeback::forget(self.fd.as_raw_fd());
    }
}

impl Descriptor {
    /// Opens a regular file or a device. `flags` are added to those that `how` implies.
    pub fn open(path: &Path, how: OpenMode, hints: &Hints, mut flags: OFlags) -> io::Result<Self> {
        flags.set(OFlags::CREATE, how.create);
        flags.set(OFlags::EXCL, how.create && how.exclusive);
        let open = |access| os::open(path, flags | access, permissions(hints));
        let (fd, readable) = match open(if how.write { OFlags::RDWR } else { OFlags::RDONLY }) {
            Err(Errno::ACCESS) if how.write && !how.read => (open(OFlags::WRONLY)?, false),
            opened => (opened?, true),
        };
        let status = Status::of(fd.as_fd())?;
        let mount = match status.file_type {
            FileType::RegularFile => Mount::of(fd.as_fd(), &status),
            FileType::CharacterDevice | FileType::BlockDevice => Mount::DEVICE,
            FileType::Directory => return Err(Errno::ISDIR.into()),
            _ => {
                let fault = "it is a pipe, which has no offsets";
                return Err(io::Error::new(io::ErrorKind::InvalidFilename, fault));
            }
        };
        if mount.system.misreads_past_the_end() {
            // The kernel's read-ahead would pass the end of a file that another client is extending.
            rustix::fs::fadvise(&fd, 0, None, rustix::fs::Advice::Random)?;
        }
        if how.write
            && mount.system.cache() == Cache::WriteBack
            && mount.system != FileSystem::BeeGfs
        {
            closer::start();
        }
        let regular = status.file_type == FileType::RegularFile;
        let direct = regular.then(|| Direct::open(path, fd.as_fd(), mount.system, hints)).flatten();
        let (uncached, size_limit, failure) = Default::default();
        let file = Self { fd, status, mount, readable, direct, uncached, size_limit, failure };
        if how.is_shared {
            file.expect_other_writers();
        }
        Ok(file)
    }

    /// The descriptor for the transfers that no hint makes direct.
    #[inline]
    pub fn for_transfer(&self, direction: Direction) -> BorrowedFd<'_> {
        match direction {
            Direction::Read => self.uncached.get().unwrap_or(self.as_fd()),
            Direction::Write => self.as_fd(),
        }
    }

    pub fn id(&self) -> FileId {
        FileId {
            inode: self.status.inode,
            device: mount::on_this_kernel(self.status.device),
            server: self.mount.server,
            is_local: self.system().is_local(),
        }
    }

    pub fn system(&self) -> FileSystem {
        self.mount.system
    }

    pub fn is_regular(&self) -> bool {
        self.status.file_type == FileType::RegularFile
    }

    /// What the file's mount and its direct I/O make of it, without stripes.
    pub fn profile(&self) -> Profile {
        let system = self.system();
        let is_cached = system.is_local() && self.direct.is_none();
        Profile {
            unit: match system {
                _ if system.is_local() => 1,
                // Its clients take no locks for their caches, and its block size is only that of a request.
                FileSystem::Gluster { .. } => rustix::param::page_size() as u64,
                _ => self.status.block_size,
            },
            alignment: self.direct.as_ref().map_or(0, Direct::alignment),
            cache: if is_cached { Cache::Local } else { system.cache().max(Cache::Coherent) },
            // A FUSE file system may keep the pages of an earlier open without a check. An unknown
            // one may be local, where a refresh would only cost its readers their cache.
            is_stale_at_open: system.is_fuse(),
            locks: self.mount.locks,
            readable: self.readable,
            mappable: is_cached && self.readable && system.can_map(),
            locks_by_process: system == FileSystem::BeeGfs,
            mount: self.mount.id,
            ..if is_cached { Profile::PAGE_CACHE } else { Profile::REMOTE }
        }
    }

    /// The first offset from `offset` on that is not known to be in a hole.
    pub fn next_data(&self, offset: u64) -> io::Result<Option<u64>> {
        match fs::seek(&self.fd, fs::SeekFrom::Data(offset)) {
            Err(Errno::NXIO) => Ok(None),
            Err(Errno::INVAL) => Ok(Some(offset)),
            found => Ok(Some(found?)),
        }
    }

    /// Refuses to pass the process's file size limit, which Linux would answer with a fatal signal.
    #[inline]
    pub fn check_limit(&self, write: Range<u64>) -> io::Result<()> {
        if write.end - write.start < SMALL_WRITE && write.end <= self.size_limit.load(Relaxed) {
            return Ok(());
        }
        let limit = if self.is_regular() { size_limit() } else { u64::MAX };
        self.size_limit.store(limit, Relaxed);
        if write.end > limit { Err(Errno::FBIG.into()) } else { Ok(()) }
    }

    /// The size as this client last heard of it.
    pub fn cached_size(&self) -> io::Result<u64> {
        (&self.fd).seek(SeekFrom::End(0))
    }

    /// The size that the server has, which this client then remembers.
    pub fn size(&self) -> io::Result<u64> {
        if self.system().may_be_stale() {
            os::current_size(self.as_fd())
        } else {
            self.cached_size()
        }
    }

    pub fn is_unlinked(&self) -> io::Result<bool> {
        Ok(os::stat(self.as_fd())?.st_nlink == 0)
    }

    /// A device keeps the size that it has.
    pub fn set_size(&self, size: u64) -> io::Result<()> {
        if !self.is_regular() {
            return Ok(());
        }
        // NFS also needs this look at the size, since it skips a change to the size that it knows.
        if size > self.size()? && size > size_limit() {
            return Err(Errno::FBIG.into());
        }
        self.fd.set_len(size)
    }

    pub fn start_writeback(&self, range: Range<u64>) {
        if !range.is_empty() {
            writeback::start(self.fd.as_raw_fd(), range);
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        writeback::forget(self.fd.as_raw_fd());
        // Of two syncs at once, the one that Linux does not tell must fail too.
        let mut failure = self.failure.lock();
        if failure.is_none() && self.status.file_type != FileType::CharacterDevice {
            *failure = self.fd.sync_data().err().map(os::errno);
        }
        failure.map_or(Ok(()), |errno| Err(errno.into()))
    }
}

pub(crate) fn permissions(hints: &Hints) -> Mode {
    Mode::from_raw_mode(hints.number(FILE_PERM.key()).unwrap_or(0o666) as u32)
}

pub(crate) fn size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}
