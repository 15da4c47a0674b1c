//! The shared file pointer as a counter under a file lock.
//!
//! This is the last resort across nodes, where no thread of rank 0 may use the MPI library to
//! answer the other ranks. The counter lies in a hidden file beside the data, which the first access
//! by the shared pointer makes and the close removes.
//!
//! All ranks know where a new view or a seek puts the pointer. So those calls only start a new
//! *epoch*, and a counter from an earlier epoch stands for that position.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, ErrorKind, Read},
    os::unix::{
        ffi::OsStringExt,
        fs::{FileExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use mpio_base::{Error, Result};
use parking_lot::Mutex;
use rustix::{
    fs::{Advice, AtFlags, FlockOperation, StatxFlags, fadvise, fcntl_lock, statx},
    io::retry_on_intr,
};

/// Without locks, a rank tries again after this long to make the file that stands for one.
const RETRY: Duration = Duration::from_millis(1);

pub(super) struct PointerFile {
    path: PathBuf,
    /// Whether the file system's locks hold between all ranks.
    has_locks: bool,
    /// The file's lock belongs to the process, so this one keeps its threads apart.
    epoch: Mutex<Epoch>,
}

struct Epoch {
    number: i64,
    start: i64,
}

impl PointerFile {
    /// A new name in the folder of the data file.
    pub fn path_beside(data: &OsStr) -> Vec<u8> {
        let name = format!(".mpio-pointer-{:016x}", RandomState::new().hash_one(data));
        Path::new(data).with_file_name(name).into_os_string().into_vec()
    }

    pub fn new(path: Vec<u8>, start: i64, has_locks: bool) -> Self {
        let path = OsString::from_vec(path).into();
        Self { path, has_locks, epoch: Mutex::new(Epoch { number: 1, start }) }
    }

    /// Every rank calls this at the end of the same collective call.
    pub fn restart(&self, position: i64) {
        let mut epoch = self.epoch.lock();
        *epoch = Epoch { number: epoch.number + 1, start: position };
    }

    /// Returns where the pointer stood.
    pub fn advance(&self, etypes: i64) -> Result<i64> {
        self.update(&self.epoch.lock(), etypes).map_err(|error| self.failure(error))
    }

    /// The same on rank 0 in a collective call. If no rank can make the file, then no independent
    /// call has moved the pointer, and rank 0 can count by itself.
    pub fn advance_for_all(&self, etypes: i64) -> Result<i64> {
        let mut epoch = self.epoch.lock();
        self.update(&epoch, etypes).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                let moved = epoch.start.saturating_add(etypes);
                Ok(std::mem::replace(&mut epoch.start, moved))
            }
            _ => Err(self.failure(error)),
        })
    }

    /// Where locks do not hold, the rank that creates a second file has the counter to itself.
    fn update(&self, epoch: &Epoch, etypes: i64) -> io::Result<i64> {
        if self.has_locks {
            return self.count(epoch, etypes);
        }
        let lock = self.path.with_extension("lock");
        while let Err(error) = File::create_new(&lock) {
            if error.kind() != ErrorKind::AlreadyExists {
                return Err(error);
            }
            thread::sleep(RETRY);
        }
        let position = self.count(epoch, etypes);
        fs::remove_file(lock).and(position)
    }

    /// Closing the file each time sends the new count to the server before the lock is released.
    fn count(&self, epoch: &Epoch, etypes: i64) -> io::Result<i64> {
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).mode(0o600).open(&self.path)?;
        if self.has_locks {
            retry_on_intr(|| fcntl_lock(&file, FlockOperation::LockExclusive))?;
        }
        // A FUSE client may keep the size and the page in spite of both the open and the lock.
        statx(&file, "", AtFlags::EMPTY_PATH | AtFlags::STATX_FORCE_SYNC, StatxFlags::SIZE)?;
        fadvise(&file, 0, None, Advice::DontNeed)?;
        let mut record = Vec::new();
        file.read_to_end(&mut record)?;
        let position = match record.as_chunks().0 {
            [number, position] if i64::from_le_bytes(*number) == epoch.number => {
                i64::from_le_bytes(*position)
            }
            _ => epoch.start,
        };
        if etypes > 0 {
            let record = [epoch.number, position.saturating_add(etypes)].map(i64::to_le_bytes);
            file.write_all_at(record.as_flattened(), 0)?;
        }
        Ok(position)
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::from(error).during(format_args!("the shared file pointer in {:?}", self.path))
    }

    pub fn remove(&self) {
        // Most opens never make the file, and one that stays behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
