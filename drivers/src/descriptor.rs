//! One open file of the operating system: everything about it but moving its bytes.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom},
    ops::Range,
    os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd},
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use mpio_base::wait_for_lock;
use mpio_engine::{
    driver::{Cache, Lock, OpenMode, Profile},
    hints::Hints,
};
use parking_lot::Mutex;
use rustix::{
    fs::{self, Advice, FallocateFlags, FileType, Mode, OFlags},
    io::{Errno, retry_on_intr},
    process::{Resource, getrlimit},
};

use crate::{
    direct::Direct,
    hints::FILE_PERM,
    mount::{FileSystem, Mount},
    os::{self, Status},
    writeback,
};

/// Every byte that a file can have.
pub(crate) const EVERYTHING: Range<u64> = 0..i64::MAX as u64;

/// The page cache holds a file in folios of up to this size, and drops each only as a whole.
pub(crate) const LARGEST_FOLIO: u64 = 2 << 20;

/// Writes shorter than this trust the last look at the file size limit, which would slow them.
const SMALL_WRITE: u64 = 16 << 10;

pub(crate) struct Descriptor {
    fd: File,
    pub status: Status,
    mount: Mount,
    pub readable: bool,
    pub direct: Option<Direct>,
    /// `RLIMIT_FSIZE` when a write last looked, or 0.
    size_limit: AtomicU64,
    /// Linux reports a lost write to one `fsync` only, and later ones succeed without the data.
    sync_failure: Mutex<Option<Errno>>,
    /// Lustre's server assumes that at most one request of an open file waits for a lock. This is
    /// held for that request, while other threads only try.
    waiting: Mutex<()>,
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
        let regular = status.file_type == FileType::RegularFile;
        let direct = regular.then(|| Direct::open(path, fd.as_fd(), mount.system, hints)).flatten();
        let (size_limit, sync_failure, waiting) = Default::default();
        let file = Self { fd, status, mount, readable, direct, size_limit, sync_failure, waiting };
        // A FUSE file system may keep the pages of an earlier open without a check. NFS 4 can keep
        // a stale page, even for a read under a lock, after two clients have written to it at once.
        // An unknown file system may be local, where this would only cost its readers their cache.
        if matches!(mount.system, FileSystem::Fuse | FileSystem::Nfs) {
            file.drop_pages(EVERYTHING)?;
        }
        Ok(file)
    }

    pub fn system(&self) -> FileSystem {
        self.mount.system
    }

    fn is_regular(&self) -> bool {
        self.status.file_type == FileType::RegularFile
    }

    /// What the file's mount and its direct I/O make of it, without stripes.
    pub fn profile(&self) -> Profile {
        let system = self.system();
        let is_cached = system.is_local() && self.direct.is_none();
        Profile {
            unit: if system.is_local() { 1 } else { self.status.block_size },
            alignment: self.direct.as_ref().map_or(0, Direct::alignment),
            cache: match system {
                FileSystem::Nfs => Cache::PerClient,
                _ if is_cached => Cache::Local,
                _ => Cache::Coherent,
            },
            locks: self.mount.locks,
            readable: self.readable,
            mappable: is_cached && self.readable && system.can_map(),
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

    /// Forgets what this client has cached of the range. NFS forgets the size too. Elsewhere asking
    /// for it can wait until a read ends early, which [`Descriptor::has_grown`] then checks.
    pub fn refresh(&self, range: Range<u64>) -> io::Result<()> {
        if self.system() == FileSystem::Nfs {
            os::current_size(self.as_fd())?;
        }
        if self.system().may_be_stale() { self.drop_pages(range) } else { Ok(()) }
    }

    fn drop_pages(&self, range: Range<u64>) -> io::Result<()> {
        let start = range.start / LARGEST_FOLIO * LARGEST_FOLIO;
        let end = range.end.min(EVERYTHING.end).next_multiple_of(LARGEST_FOLIO).min(EVERYTHING.end);
        let Some(len) = end.checked_sub(start).and_then(|len| len.try_into().ok()) else {
            return Ok(());
        };
        // Dirty pages would stay. Linux reports a failed write here instead of to the next sync.
        if let Err(errno) = os::write_back(self.as_fd(), start..end) {
            self.sync_failure.lock().get_or_insert(errno);
            return Err(errno.into());
        }
        Ok(fs::fadvise(&self.fd, start, Some(len), Advice::DontNeed)?)
    }

    /// Whether a read that found nothing from `end` on was misled by a cached size.
    pub fn has_grown(&self, end: u64) -> io::Result<bool> {
        Ok(matches!(self.system(), FileSystem::Fuse | FileSystem::Unknown) && self.size()? > end)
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

    pub fn allocate(&self, range: Range<u64>) -> io::Result<()> {
        if !self.is_regular() || range.is_empty() {
            return Ok(());
        }
        if range.end > size_limit().min(i64::MAX as u64) {
            return Err(Errno::FBIG.into());
        }
        let (start, len) = (range.start as i64, (range.end - range.start) as i64);
        // Where the file system has no `fallocate`, the C library writes a zero into each block that
        // seems to be empty or beyond the end. It must not judge that by what is cached.
        self.size()?;
        self.refresh(range)?;
        // SAFETY: the call takes no pointers.
        let allocate = || match unsafe { libc::posix_fallocate(self.fd.as_raw_fd(), start, len) } {
            0 => Ok(()),
            code => Err(Errno::from_raw_os_error(code)),
        };
        retry_on_intr(allocate)?;
        self.flush()
    }

    pub fn reserve(&self, range: Range<u64>) {
        // The limit is read afresh because an overlay may lie on tmpfs, which would signal.
        if self.system().has_extents() && !range.is_empty() && range.end <= size_limit() {
            let len = range.end - range.start;
            // The write that follows reports any real lack of space.
            let _ = fs::fallocate(&self.fd, FallocateFlags::KEEP_SIZE, range.start, len);
        }
    }

    pub fn start_writeback(&self, range: Range<u64>) {
        if !range.is_empty() {
            writeback::start(self.fd.as_raw_fd(), range);
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        writeback::forget(self.fd.as_raw_fd());
        let mut failure = self.sync_failure.lock();
        if failure.is_none() && self.status.file_type != FileType::CharacterDevice {
            *failure = self.fd.sync_data().err().map(os::errno);
        }
        failure.map_or(Ok(()), |errno| Err(errno.into()))
    }

    /// Closes a duplicate, which makes a remote file system send its writes and report on them.
    pub fn flush(&self) -> io::Result<()> {
        if self.system().is_local() {
            return Ok(());
        }
        let Ok(duplicate) = self.fd.try_clone() else { return self.sync() };
        // SAFETY: the duplicate is ours, and is not used again.
        if unsafe { libc::close(duplicate.into_raw_fd()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    pub fn lock(&self, range: Range<u64>, kind: Lock) -> io::Result<()> {
        wait_for_lock(|| {
            let turn = self.waiting.try_lock();
            if turn.is_none() && self.system() == FileSystem::Lustre {
                return self.try_lock(range.clone(), kind);
            }
            self.control_lock(libc::F_OFD_SETLKW, lock_type(kind), range.clone()).map(|_| true)
        })
    }

    pub fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        match self.control_lock(libc::F_OFD_SETLK, lock_type(kind), range) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
                Ok(false)
            }
            locked => locked.map(|_| true),
        }
    }

    pub fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.control_lock(libc::F_OFD_SETLK, libc::F_UNLCK, range).map(drop)
    }

    pub fn is_locked(&self, range: Range<u64>) -> io::Result<bool> {
        Ok(self.control_lock(libc::F_OFD_GETLK, libc::F_WRLCK, range)? != libc::F_UNLCK)
    }

    /// Returns the kind of lock that the kernel left in the request.
    fn control_lock(&self, command: i32, kind: i32, range: Range<u64>) -> io::Result<i32> {
        // A length of 0 would mean the whole file, and `/dev/null` is shared with strangers.
        if range.is_empty() || self.status.file_type == FileType::CharacterDevice {
            return Ok(libc::F_UNLCK);
        }
        let signed = |number| i64::try_from(number).map_err(|_| Errno::OVERFLOW);
        let mut request = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: signed(range.start)?,
            l_len: signed(range.end - range.start)?,
            l_pid: 0,
        };
        // SAFETY: the commands for locks take a pointer to one `flock`, which outlives the call.
        while unsafe { libc::fcntl(self.fd.as_raw_fd(), command, &raw mut request) } < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(request.l_type.into())
    }
}

fn lock_type(kind: Lock) -> i32 {
    if kind == Lock::Shared { libc::F_RDLCK } else { libc::F_WRLCK }
}

pub(crate) fn permissions(hints: &Hints) -> Mode {
    Mode::from_raw_mode(hints.number(FILE_PERM.key()).unwrap_or(0o666) as u32)
}

fn size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}
