//! Getting past what a client of a shared file system has cached.

use std::{
    io, mem,
    ops::Range,
    os::fd::AsFd,
    thread,
    time::{Duration, SystemTime},
};

use mpio_engine::driver::Cache;
use rustix::{
    fs::{self, Advice},
    io::Errno,
    param::page_size,
};

use crate::{
    closer,
    descriptor::{Descriptor, LARGEST_FOLIO},
    gluster,
    mount::FileSystem,
    os, unchanged,
};

/// Every byte that a file can have.
const EVERYTHING: Range<u64> = 0..i64::MAX as u64;

/// The pauses after which pages that were busy are dropped again. They add up to about 50 ms.
const FIRST_PAUSE: Duration = Duration::from_micros(50);
const PAUSES: u32 = 10;

/// While it lives, a read fetches only the pages that it asks for.
pub(crate) struct NoReadAhead<'a>(&'a Descriptor);

impl Drop for NoReadAhead<'_> {
    fn drop(&mut self) {
        let _ = fs::fadvise(self.0, 0, None, Advice::Normal);
    }
}

impl Descriptor {
    /// Sends this client's writes to the server.
    pub fn flush(&self) -> io::Result<()> {
        match self.system() {
            FileSystem::Nfs => self.keeping_failure(|| os::write_back(self.as_fd(), EVERYTHING)),
            _ => self.close_duplicate(),
        }
    }

    /// This makes any remote file system send its writes and report on them.
    pub fn close_duplicate(&self) -> io::Result<()> {
        if self.system().is_local() {
            return Ok(());
        }
        // There a close would release all locks of the process, and this has the same effect.
        if self.system() == FileSystem::BeeGfs {
            return self
                .keeping_failure(|| os::current_size(self.as_fd()).map(drop).map_err(os::errno));
        }
        closer::close_copy(self.as_fd())
            .map_or_else(|| self.sync(), |it| self.keeping_failure(|| it))
    }

    /// Also fails if any earlier flush or sync has.
    pub fn close(&self) -> io::Result<()> {
        // A close that leaves new times with CephFS's server can make the next `stat` wait for up to 5 s.
        if self.uncached.get().is_some() {
            self.keeping_failure(|| fs::fsync(self))?;
        }
        self.close_duplicate()?;
        self.failure
            .lock()
            .filter(|_| !self.system().is_local())
            .map_or(Ok(()), |it| Err(it.into()))
    }

    /// Linux reports a lost write once only, and later calls succeed without the data.
    fn keeping_failure(&self, call: impl FnOnce() -> Result<(), Errno>) -> io::Result<()> {
        Ok(call().inspect_err(|errno| _ = self.failure.lock().get_or_insert(*errno))?)
    }

    pub fn evict(&self) -> io::Result<()> {
        self.drop_pages(EVERYTHING)
    }

    /// NFS forgets the size here, and BeeGFS its buffer. Reads through ceph-fuse rely on the size.
    /// Elsewhere asking for it can wait until a read ends early, which [`Descriptor::has_grown`]
    /// then checks.
    pub fn refresh(&self) -> io::Result<()> {
        self.expect_other_writers();
        match self.system() {
            FileSystem::Gluster { caches: true } => gluster::refresh(self)?,
            FileSystem::Nfs | FileSystem::BeeGfs | FileSystem::CephFuse | FileSystem::Unknown => {
                os::current_size(self.as_fd())?;
            }
            _ => {}
        }
        self.evict()
    }

    /// The server of CephFS learns the times of every write that has returned, so they show whether the
    /// pages of an earlier open are still valid.
    pub fn refresh_at_open(&self) -> io::Result<()> {
        if self.system() != FileSystem::CephFuse {
            return self.refresh();
        }
        let version = os::current_version(self.as_fd())?;
        if !unchanged::is_unchanged(&self.status, version) {
            self.evict()?;
            // Linux keeps a page that another process has mapped or is reading.
            if os::cached_pages(self.as_fd(), &EVERYTHING).is_none_or(|(cached, _)| cached == 0) {
                unchanged::note_dropped(&self.status, version, SystemTime::now());
            }
        }
        Ok(())
    }

    /// If the file cannot be opened once more, reads go on as any program's do.
    pub fn expect_other_writers(&self) {
        if self.system().keeps_overwritten_bytes() {
            let _ = self.uncached.open(self.as_fd());
        }
    }

    /// Makes the next read of the range go to the server.
    pub fn bypass(&self, range: Range<u64>) -> io::Result<Option<NoReadAhead<'_>>> {
        if !self.system().may_be_stale() {
            return Ok(None);
        }
        if self.system().keeps_overwritten_bytes() {
            let busy = |error| io::Error::new(io::ErrorKind::ResourceBusy, error);
            return self.uncached.open(self.as_fd()).map(|()| None).map_err(busy);
        }
        if matches!(self.system(), FileSystem::Nfs | FileSystem::BeeGfs) {
            os::current_size(self.as_fd())?;
        }
        self.drop_pages(range.clone())?;
        // Linux keeps a page that another process is reading, which it may have begun too early.
        let page = page_size() as u64;
        let pages = range.start / page * page..range.end.next_multiple_of(page);
        let mut pauses = (0..PAUSES).map(|doubling| FIRST_PAUSE * (1 << doubling));
        while os::cached_pages(self.as_fd(), &pages).is_some_and(|(cached, _)| cached > 0) {
            let fault =
                || io::Error::new(io::ErrorKind::ResourceBusy, "another process has mapped it");
            thread::sleep(pauses.next().ok_or_else(fault)?);
            self.drop_pages(range.clone())?;
        }
        let is_set = self.direct.is_none() && fs::fadvise(self, 0, None, Advice::Random).is_ok();
        Ok(is_set.then_some(self).map(NoReadAhead))
    }

    fn drop_pages(&self, range: Range<u64>) -> io::Result<()> {
        let start = range.start / LARGEST_FOLIO * LARGEST_FOLIO;
        let end = range.end.min(EVERYTHING.end).next_multiple_of(LARGEST_FOLIO).min(EVERYTHING.end);
        let len = end.checked_sub(start).and_then(|len| len.try_into().ok());
        let Some(len) = len.filter(|_| self.system().may_be_stale()) else { return Ok(()) };
        // Dirty pages would stay. Linux reports a failed write here instead of to the next sync.
        self.keeping_failure(|| os::write_back(self.as_fd(), start..end))?;
        Ok(fs::fadvise(self, start, Some(len), Advice::DontNeed)?)
    }

    /// Whether the file is known to end at or before an offset, so that a read from there can be spared.
    /// A read that finds nothing would have to be checked against the server's size anyway.
    pub fn ends_before(&self, offset: u64) -> io::Result<bool> {
        Ok(self.system().cache() == Cache::WriteThrough
            && os::remembered_size(self.as_fd()) <= offset
            && self.size()? <= offset)
    }

    /// Whether a read that found nothing from `end` on was misled by a cached size. If so, the next gets further.
    pub fn has_grown(&self, end: u64) -> io::Result<bool> {
        if !self.system().may_be_stale() || self.system() == FileSystem::Nfs {
            return Ok(false);
        }
        while self.size()? > end {
            // Linux passes a FUSE server's size on, but keeps its own if this node has written meanwhile.
            if !self.system().is_fuse() || self.cached_size()? > end {
                return Ok(true);
            }
            thread::sleep(FIRST_PAUSE);
        }
        Ok(false)
    }

    /// Repeats `read`, which gives the offset that it has reached, until that is `wanted` or the end of the file.
    /// Also says whether it is, which it need not be where a size is only nominal.
    #[inline(always)]
    pub fn read_to(
        &self,
        wanted: u64,
        mut read: impl FnMut() -> io::Result<u64>,
    ) -> io::Result<(u64, bool)> {
        let mut end = read()?;
        while end < wanted && self.has_grown(end)? {
            if mem::replace(&mut end, read()?) == end {
                return Ok((end, false));
            }
        }
        Ok((end, true))
    }
}
