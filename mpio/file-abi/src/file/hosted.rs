//! Files that the host's own I/O has open. The program knows them by handles of mpio's, so that one
//! set of error handlers, and of integers for Fortran, serves both kinds of file.

use std::sync::Arc;

use mpio_base::Result;
use parking_lot::Mutex;

use super::{FileHandle, Files};
use crate::Host;

pub(super) struct Hosted<H: Host> {
    /// The host's `MPI_File`.
    inner: FileHandle,
    outer: Mutex<FileHandle>,
    pub handler: Mutex<Option<H::Handler>>,
}

impl<H: Host> Files<H> {
    /// Makes a handle for a file that the host has opened.
    pub fn wrap(&self, inner: FileHandle) -> Result<FileHandle> {
        let handler = Mutex::new(self.default_handler.lock().clone());
        let file = Arc::new(Hosted { inner, outer: Mutex::new(inner), handler });
        let outer = FileHandle(self.hosted.insert(Arc::clone(&file))? as usize);
        *file.outer.lock() = outer;
        Ok(outer)
    }

    /// The host's handle, if the file is the host's.
    #[inline]
    pub fn inner(&self, file: FileHandle) -> Option<FileHandle> {
        self.hosted(file).map(|it| it.inner)
    }

    /// The program's handle for one of the host's.
    pub fn outer(&self, inner: FileHandle) -> Option<FileHandle> {
        self.hosted.all().iter().find(|it| it.inner == inner).map(|it| *it.outer.lock())
    }

    pub fn forget(&self, file: FileHandle) {
        // Two threads that close one file have broken a rule, and the second finds nothing.
        let _ = self.hosted.remove(file.index());
    }

    #[inline]
    pub(super) fn hosted(&self, file: FileHandle) -> Option<Arc<Hosted<H>>> {
        self.hosted.may_hold(file.index()).then(|| self.hosted.get(file.index()).ok())?
    }
}
