//! The shared file pointer as a counter in the file system.
//!
//! This is the last resort across nodes, where no thread of rank 0 may use the MPI library to
//! answer the other ranks. The counter lies in a hidden file beside the data, which the first
//! independent access by the shared pointer makes and the close removes.
//!
//! All ranks know where a collective call leaves the pointer. So such a call only starts a new
//! *epoch*, and a counter from an earlier epoch stands for that position.

use std::{
    ffi::{OsStr, OsString},
    hash::{BuildHasher, RandomState},
    os::unix::ffi::OsStringExt,
    path::Path,
};

use mpio_base::{Error, Result};
use parking_lot::Mutex;

use crate::driver::{SharedRecord, Storage};

pub(super) struct PointerFile {
    pub name: OsString,
    state: Mutex<State>,
}

struct State {
    epoch: i64,
    /// Where the pointer stood when the epoch began.
    start: i64,
    /// Whether this rank has advanced the counter in the epoch.
    has_moved: bool,
    was_used: bool,
    /// An epoch and a position. It is there until the close.
    record: Option<Box<dyn SharedRecord>>,
}

impl PointerFile {
    /// A new name in the folder of the data file.
    pub fn name_beside(data: &OsStr) -> Vec<u8> {
        let name = format!(".mpio-pointer-{:016x}", RandomState::new().hash_one(data));
        Path::new(data).with_file_name(name).into_os_string().into_vec()
    }

    pub fn new(storage: &dyn Storage, name: Vec<u8>, start: i64, has_locks: bool) -> Self {
        let name = OsString::from_vec(name);
        let record = Some(storage.shared_record(&name, has_locks));
        Self {
            name,
            state: Mutex::new(State { epoch: 1, start, has_moved: false, was_used: false, record }),
        }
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
        let State { epoch, start, has_moved, was_used, record } = &mut *self.state.lock();
        *was_used = true;
        let mut position = *start;
        let mut change = |[stored_epoch, counter]: [i64; 2]| {
            position = if stored_epoch == *epoch { counter } else { *start };
            (etypes > 0).then(|| [*epoch, position.saturating_add(etypes)])
        };
        record.iter_mut().try_for_each(|record| record.update(&mut change)).map_err(|error| {
            Error::from(error).during(format_args!("the shared file pointer in {:?}", self.name))
        })?;
        *has_moved |= etypes > 0;
        Ok(position)
    }

    /// Every rank calls this before rank 0 removes the file, which NFS would keep while it is open.
    /// Says whether this rank has used it.
    pub fn close(&self) -> bool {
        let state = &mut *self.state.lock();
        state.record = None;
        state.was_used
    }
}
