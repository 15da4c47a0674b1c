//! One open file of the operating system: everything about it but moving its bytes.

use std::{
    io,
    ops::Range,
    os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd},
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use mpio_engine::{
    driver::{Cache, Lock, Locks, OpenMode, Profile},
    hints::{Hints, Key},
};
use parking_lot::Mutex;
use rustix::{
    fs::{self, FallocateFlags, FileType, Mode, OFlags, SeekFrom},
    io::{Errno, retry_on_intr},
    process::{Resource, getrlimit},
};

use crate::{file_system::FileSystem, transfer::Direct, writeback};

/// Writes shorter than this trust the last look at the file size limit, which would slow them.
const SMALL_WRITE: u64 = 16 << 10;

pub(crate) struct Descriptor {
    fd: OwnedFd,
    file_type: FileType,
    pub inode: u64,
    pub system: FileSystem,
    pub readable: bool,
    pub direct: Option<Direct>,
    /// `RLIMIT_FSIZE` when a write last looked, or 0.
    size_limit: AtomicU64,
    /// Linux reports a lost write to one `fsync` only, and later ones succeed without the data.
    sync_failure: Mutex<Option<Errno>>,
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
    pub fn open(path: &Path, how: OpenMode, hints: &Hints, flags: OFlags) -> io::Result<Self> {
        let permissions = permissions(hints);
        let mut flags = flags | OFlags::CLOEXEC | OFlags::NOCTTY;
        flags.set(OFlags::CREATE, how.create);
        flags.set(OFlags::EXCL, how.create && how.exclusive);
        let open = |access| open_promptly(path, flags | access, permissions);
        let (fd, readable) = match open(if how.write { OFlags::RDWR } else { OFlags::RDONLY }) {
            Err(Errno::ACCESS) if how.write && !how.read => (open(OFlags::WRONLY)?, false),
            opened => (opened?, true),
        };
        let fs::Stat { st_mode, st_ino: inode, .. } = fs::fstat(&fd)?;
        let file_type = FileType::from_raw_mode(st_mode);
        let system = match file_type {
            FileType::RegularFile => {
                fs::fstatfs(&fd).map_or(FileSystem::Unknown, |status| FileSystem::of(&status))
            }
            FileType::CharacterDevice | FileType::BlockDevice => FileSystem::Unknown,
            FileType::Directory => return Err(Errno::ISDIR.into()),
            _ => {
                let fault = "it is a pipe, which has no offsets";
                return Err(io::Error::new(io::ErrorKind::InvalidFilename, fault));
            }
        };
        let regular = file_type == FileType::RegularFile;
        let direct = regular.then(|| Direct::open(path, fd.as_fd(), system, hints)).flatten();
        let (size_limit, sync_failure) = (AtomicU64::new(0), Mutex::new(None));
        Ok(Self { fd, file_type, inode, system, readable, direct, size_limit, sync_failure })
    }

    pub fn is_cached(&self) -> bool {
        self.system.is_local() && self.direct.is_none()
    }

    pub fn alignment(&self) -> u64 {
        self.direct.as_ref().map_or(0, Direct::alignment)
    }

    /// The first offset from `offset` on that is not known to be in a hole.
    pub fn next_data(&self, offset: u64) -> io::Result<Option<u64>> {
        match fs::seek(&self.fd, SeekFrom::Data(offset)) {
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
        let limit = if self.file_type == FileType::RegularFile { size_limit() } else { u64::MAX };
        self.size_limit.store(limit, Relaxed);
        if write.end > limit { Err(Errno::FBIG.into()) } else { Ok(()) }
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(retry_on_intr(|| fs::seek(&self.fd, SeekFrom::End(0)))?)
    }

    pub fn is_unlinked(&self) -> io::Result<bool> {
        Ok(fs::fstat(&self.fd)?.st_nlink == 0)
    }

    /// A device keeps the size that it has.
    pub fn set_size(&self, size: u64) -> io::Result<()> {
        if self.file_type != FileType::RegularFile {
            return Ok(());
        }
        if size > size_limit() && size > self.size()? {
            return Err(Errno::FBIG.into());
        }
        Ok(retry_on_intr(|| fs::ftruncate(&self.fd, size))?)
    }

    pub fn allocate(&self, range: Range<u64>) -> io::Result<()> {
        if self.file_type != FileType::RegularFile || range.is_empty() {
            return Ok(());
        }
        if range.end > size_limit().min(i64::MAX as u64) {
            return Err(Errno::FBIG.into());
        }
        let (start, len) = (range.start as i64, (range.end - range.start) as i64);
        // The C library touches each block where the file system has no `fallocate`.
        // SAFETY: the call takes no pointers.
        let allocate = || match unsafe { libc::posix_fallocate(self.fd.as_raw_fd(), start, len) } {
            0 => Ok(()),
            code => Err(Errno::from_raw_os_error(code)),
        };
        Ok(retry_on_intr(allocate)?)
    }

    pub fn reserve(&self, range: Range<u64>) {
        // The limit is read afresh because an overlay may lie on tmpfs, which would signal.
        if self.system == FileSystem::Extents && !range.is_empty() && range.end <= size_limit() {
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
        if failure.is_none() && self.file_type != FileType::CharacterDevice {
            *failure = retry_on_intr(|| fs::fdatasync(&self.fd)).err();
        }
        failure.map_or(Ok(()), |errno| Err(errno.into()))
    }

    /// Closes a duplicate, which makes a remote file system send its writes and report on them.
    pub fn flush(&self) -> io::Result<()> {
        if self.system.is_local() {
            return Ok(());
        }
        let Ok(duplicate) = self.fd.try_clone() else { return self.sync() };
        // SAFETY: the duplicate is ours, and is not used again.
        if unsafe { libc::close(duplicate.into_raw_fd()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    pub fn profile(&self) -> Profile {
        let mut profile = if self.is_cached() { Profile::PAGE_CACHE } else { Profile::REMOTE };
        if self.system == FileSystem::Nfs {
            profile.cache = Cache::PerClient;
        }
        let locks = match self.system.locks_reach_all(self.as_fd()) {
            _ if self.system == FileSystem::Unknown => Locks::Unknown,
            true => Locks::Global,
            false => Locks::Local,
        };
        let mount = fs::fstat(&self.fd).map_or(0, |status| status.st_dev);
        Profile { alignment: self.alignment(), readable: self.readable, locks, mount, ..profile }
    }

    pub fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        let kind = if kind == Lock::Shared { libc::F_RDLCK } else { libc::F_WRLCK };
        match self.control_lock(libc::F_OFD_SETLK, kind, range) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    pub fn lock(&self, range: Range<u64>, kind: Lock) -> io::Result<()> {
        let kind = if kind == Lock::Shared { libc::F_RDLCK } else { libc::F_WRLCK };
        self.control_lock(libc::F_OFD_SETLKW, kind, range).map(drop)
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
        if range.is_empty() || self.file_type == FileType::CharacterDevice {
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

pub(crate) fn permissions(hints: &Hints) -> Mode {
    Mode::from_raw_mode(hints.number(Key::FilePerm).unwrap_or(0o666) as u32)
}

/// Opens without waiting for the other end, should the path be a pipe.
pub(crate) fn open_promptly(
    path: &Path,
    flags: OFlags,
    permissions: Mode,
) -> Result<OwnedFd, Errno> {
    let open = |flags| retry_on_intr(|| fs::open(path, flags, permissions));
    if flags.contains(OFlags::RDWR) {
        return open(flags);
    }
    match open(flags | OFlags::NONBLOCK) {
        // Someone has a lease on the file, and will be asked to give it up.
        Err(Errno::WOULDBLOCK) => open(flags),
        opened => opened.and_then(|fd| fs::fcntl_setfl(&fd, flags).map(|()| fd)),
    }
}

fn size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}
