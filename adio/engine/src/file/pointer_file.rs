//! The shared file pointer as a counter under a file lock.
//!
//! This is the last resort across nodes, where no thread of rank 0 may use the MPI library to
//! answer the other ranks. The counter lies in a hidden file beside the data, which the first
//! independent access by the shared pointer makes and the close removes.
//!
//! All ranks know where a collective call leaves the pointer. So such a call only starts a new
//! *epoch*, and a counter from an earlier epoch stands for that position.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, ErrorKind},
    os::unix::{
        ffi::OsStringExt,
        fs::{FileExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use mpio_base::{Error, Result, open_or_create, wait_for_lock};
use parking_lot::Mutex;
use rustix::fs::{Advice, AtFlags, FlockOperation, StatxFlags, fadvise, fcntl_lock, statx};

pub(super) struct PointerFile {
    path: PathBuf,
    /// Whether the file system's locks hold between all ranks.
    has_locks: bool,
    /// The file's lock belongs to the process, so this one keeps its threads apart.
    state: Mutex<State>,
}

struct State {
    epoch: i64,
    /// Where the pointer stood when the epoch began.
    start: i64,
    /// Whether this rank has advanced the counter in the epoch.
    has_moved: bool,
    /// It is kept open once it is known to have its full size.
    file: Option<File>,
}

impl PointerFile {
    /// A new name in the folder of the data file.
    pub fn path_beside(data: &OsStr) -> Vec<u8> {
        let name = format!(".mpio-pointer-{:016x}", RandomState::new().hash_one(data));
        Path::new(data).with_file_name(name).into_os_string().into_vec()
    }

    pub fn new(path: Vec<u8>, start: i64, has_locks: bool) -> Self {
        let path = OsString::from_vec(path).into();
        let state = State { epoch: 1, start, has_moved: false, file: None };
        Self { path, has_locks, state: Mutex::new(state) }
    }

    /// Every rank calls this at the end of the same collective call.
    pub fn restart(&self, position: i64) {
        let state = &mut *self.state.lock();
        (state.epoch, state.start, state.has_moved) = (state.epoch + 1, position, false);
    }

    pub fn has_moved(&self) -> bool {
        self.state.lock().has_moved
    }

    /// Where the pointer stands if no rank has moved it.
    pub fn start(&self) -> i64 {
        self.state.lock().start
    }

    /// Returns where the pointer stood.
    pub fn advance(&self, etypes: i64) -> Result<i64> {
        let state = &mut *self.state.lock();
        let position = self.update(state, etypes).map_err(|error| {
            Error::from(error).during(format_args!("the shared file pointer in {:?}", self.path))
        })?;
        state.has_moved |= etypes > 0;
        Ok(position)
    }

    /// Where locks do not hold, the rank that creates a second file has the counter to itself.
    fn update(&self, state: &mut State, etypes: i64) -> io::Result<i64> {
        if self.has_locks {
            return self.count(state, etypes);
        }
        let lock = self.path.with_extension("lock");
        wait_for_lock(|| match File::create_new(&lock) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            created => created.map(|_| true),
        })?;
        let position = self.count(state, etypes);
        fs::remove_file(lock).and(position)
    }

    fn count(&self, state: &mut State, etypes: i64) -> io::Result<i64> {
        let (is_new, mut options) = (state.file.is_none(), File::options());
        options.read(true).write(true).create(true).mode(0o600);
        let kept = state.file.take().map_or_else(|| open_or_create(&options, &self.path), Ok)?;
        // Closing a copy sends the new count to the server, and then releases the lock.
        let file = kept.try_clone()?;
        if self.has_locks {
            wait_for_lock(|| Ok(fcntl_lock(&file, FlockOperation::LockExclusive).map(|()| true)?))?;
        }
        // A FUSE client may keep the size and the page in spite of both the open and the lock.
        if is_new {
            statx(&file, "", AtFlags::EMPTY_PATH | AtFlags::STATX_FORCE_SYNC, StatxFlags::SIZE)?;
        }
        fadvise(&file, 0, None, Advice::DontNeed)?;
        let mut record = [[0; 8]; 2];
        let len = file.read_at(record.as_flattened_mut(), 0)?;
        let [epoch, counter] = record.map(i64::from_le_bytes);
        let position = if epoch == state.epoch { counter } else { state.start };
        if etypes > 0 {
            let record = [state.epoch, position.saturating_add(etypes)].map(i64::to_le_bytes);
            file.write_all_at(record.as_flattened(), 0)?;
        }
        state.file = (len > 0 || etypes > 0).then_some(kept);
        Ok(position)
    }

    /// Every rank calls this before rank 0 removes the file, which NFS would keep while it is open.
    pub fn close(&self) {
        self.state.lock().file = None;
    }

    pub fn remove(&self) {
        // Most opens never make the file, and one that stays behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
