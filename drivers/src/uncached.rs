//! Reading past the cache of ceph-fuse.
//!
//! If another client begins to write while ceph-fuse 16 reads ahead, it keeps the old bytes and answers later reads
//! with them. No call drops them, but a descriptor with `O_DIRECT` neither uses that cache nor fills it. FUSE
//! lets such a descriptor read at any offset and into any memory.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd},
    sync::OnceLock,
};

use rustix::fs::{Mode, OFlags};

use crate::os;

#[derive(Default)]
pub(crate) struct Uncached(OnceLock<File>);

impl Uncached {
    /// From now on, [`Uncached::get`] gives a descriptor of this file.
    pub fn open(&self, file: BorrowedFd<'_>) -> io::Result<()> {
        if self.0.get().is_none() {
            let link = format!("/proc/self/fd/{}", file.as_raw_fd());
            let _ = self.0.set(os::open(link.as_ref(), OFlags::DIRECT, Mode::empty())?);
        }
        Ok(())
    }

    #[inline]
    pub fn get(&self) -> Option<BorrowedFd<'_>> {
        self.0.get().map(File::as_fd)
    }
}
