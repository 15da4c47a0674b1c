//! System calls on data files. They go through the C library, where profilers such as Darshan
//! intercept them; `std` does so too, and `rustix` does not.

use std::{
    fs::{File, OpenOptions},
    io,
    mem::MaybeUninit,
    ops::Range,
    os::{
        fd::{AsRawFd, BorrowedFd},
        unix::fs::OpenOptionsExt,
    },
    path::Path,
    time::{Duration, SystemTime},
};

use rustix::{
    fs::{FileType, Mode, OFlags, fcntl_setfl},
    io::{Errno, retry_on_intr},
};

/// The number of `cachestat`, which came with Linux 6.5.
const SYS_CACHESTAT: libc::c_long = 451;

/// The clocks of a cluster are taken to differ by less than this.
pub(crate) const LONG_AGO: Duration = Duration::from_secs(60);

pub(crate) fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::IO)
}

/// Repeats a call of the C library that is interrupted.
pub(crate) fn call(mut function: impl FnMut() -> libc::c_int) -> Result<(), Errno> {
    retry_on_intr(|| if function() < 0 { Err(errno(io::Error::last_os_error())) } else { Ok(()) })
}

/// Opens without waiting for the other end, should the path be a pipe.
pub(crate) fn open(path: &Path, flags: OFlags, permissions: Mode) -> Result<File, Errno> {
    let access = flags & OFlags::RWMODE;
    let open = |more: OFlags| {
        let mut options = OpenOptions::new();
        options.read(access != OFlags::WRONLY).write(access != OFlags::RDONLY);
        options.custom_flags((flags | more | OFlags::NOCTTY).bits() as i32);
        mpio_base::open_or_create(options.mode(permissions.bits()), path).map_err(errno)
    };
    let file = if access == OFlags::RDWR {
        open(OFlags::empty())?
    } else {
        match open(OFlags::NONBLOCK) {
            // Someone has a lease on the file, and will be asked to give it up.
            Err(Errno::WOULDBLOCK) => open(OFlags::empty())?,
            opened => opened.and_then(|file| fcntl_setfl(&file, flags).map(|()| file))?,
        }
    };
    // If the program has closed a standard stream, what it prints must not land in the file. A
    // clone is numbered from 3 up.
    if file.as_raw_fd() <= libc::STDERR_FILENO { file.try_clone().map_err(errno) } else { Ok(file) }
}

pub(crate) fn stat(file: BorrowedFd<'_>) -> Result<libc::stat, Errno> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: the call fills the structure if it succeeds.
    call(|| unsafe { libc::fstat(file.as_raw_fd(), status.as_mut_ptr()) })?;
    // SAFETY: it succeeded.
    Ok(unsafe { status.assume_init() })
}

/// Fails before Linux 4.11, and in some containers.
fn statx(file: BorrowedFd<'_>, flags: i32, mask: u32) -> Result<libc::statx, Errno> {
    let (mut status, flags) = (MaybeUninit::zeroed(), flags | libc::AT_EMPTY_PATH);
    // SAFETY: the path is a C string, and the call writes only to the structure.
    call(|| unsafe {
        libc::statx(file.as_raw_fd(), c"".as_ptr(), flags, mask, status.as_mut_ptr())
    })?;
    // SAFETY: the structure holds only integers, and began as zeros.
    Ok(unsafe { status.assume_init() })
}

/// What does not change while a file is open, so that no server need be asked for it.
#[derive(Clone, Copy)]
pub(crate) struct Status {
    pub file_type: FileType,
    pub device: u64,
    pub inode: u64,
    pub block_size: u64,
    /// Linux gives this from version 5.8 on.
    pub mount: Option<u64>,
}

impl Status {
    pub fn of(file: BorrowedFd<'_>) -> Result<Self, Errno> {
        let mask = libc::STATX_TYPE | libc::STATX_INO | libc::STATX_MNT_ID;
        match statx(file, libc::AT_STATX_DONT_SYNC, mask) {
            Ok(status) => Ok(Self {
                file_type: FileType::from_raw_mode(status.stx_mode.into()),
                device: libc::makedev(status.stx_dev_major, status.stx_dev_minor),
                inode: status.stx_ino,
                block_size: status.stx_blksize.max(1).into(),
                mount: (status.stx_mask & libc::STATX_MNT_ID != 0).then_some(status.stx_mnt_id),
            }),
            Err(_) => stat(file).map(|status| Self {
                file_type: FileType::from_raw_mode(status.st_mode),
                device: status.st_dev,
                inode: status.st_ino,
                block_size: status.st_blksize.max(1) as u64,
                mount: None,
            }),
        }
    }
}

/// Asks the server for the attributes of a file or folder, and returns its size. Asking for the time
/// of the last change too makes NFS send its writes first.
pub(crate) fn current_size(file: BorrowedFd<'_>) -> io::Result<u64> {
    current_version(file).map(|version| version.size)
}

/// A file's size, and the seconds and nanoseconds of its last write and its last change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Version {
    pub size: u64,
    pub written: (i64, i64),
    pub changed: (i64, i64),
}

impl Version {
    /// Whether the last change is so old that no difference between the machines' clocks can explain it.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(self.changed.0.max(0) as u64);
        now.duration_since(changed).is_ok_and(|age| age > LONG_AGO)
    }
}

/// Asks the server.
pub(crate) fn current_version(file: BorrowedFd<'_>) -> io::Result<Version> {
    let mask = libc::STATX_SIZE | libc::STATX_MTIME | libc::STATX_CTIME;
    match statx(file, libc::AT_STATX_FORCE_SYNC, mask) {
        Err(Errno::NOSYS | Errno::PERM | Errno::INVAL) => {
            let it = stat(file)?;
            let (written, changed) =
                ((it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec));
            Ok(Version { size: it.st_size as u64, written, changed })
        }
        status => {
            let it = status?;
            let [written, changed] =
                [it.stx_mtime, it.stx_ctime].map(|time| (time.tv_sec, time.tv_nsec.into()));
            Ok(Version { size: it.stx_size, written, changed })
        }
    }
}

/// The size that the kernel last heard of, or 0. It asks neither a server nor a FUSE daemon.
pub(crate) fn remembered_size(file: BorrowedFd<'_>) -> u64 {
    statx(file, libc::AT_STATX_DONT_SYNC, libc::STATX_SIZE).map_or(0, |status| status.stx_size)
}

/// Waits until no page of the range is dirty.
pub(crate) fn write_back(file: BorrowedFd<'_>, range: Range<u64>) -> Result<(), Errno> {
    let (start, len) = (range.start as i64, (range.end - range.start) as i64);
    let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE
        | libc::SYNC_FILE_RANGE_WRITE
        | libc::SYNC_FILE_RANGE_WAIT_AFTER;
    // SAFETY: the call takes no pointers.
    match call(|| unsafe { libc::sync_file_range(file.as_raw_fd(), start, len, flags) }) {
        // Some sandboxes lack the call.
        Err(Errno::NOSYS) => Ok(()),
        done => done,
    }
}

/// How many pages of the range are in the page cache and how many of those are dirty, if Linux can tell.
pub(crate) fn cached_pages(file: BorrowedFd<'_>, range: &Range<u64>) -> Option<(u64, u64)> {
    let (question, mut pages) = ([range.start, range.end - range.start], [0u64; 5]);
    // SAFETY: the call reads an offset and a length, and writes five counts of pages.
    let code =
        unsafe { libc::syscall(SYS_CACHESTAT, file.as_raw_fd(), &question, &raw mut pages, 0) };
    (code == 0).then_some((pages[0], pages[1]))
}
