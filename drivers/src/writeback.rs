//! Starts dirty pages on their way to the device, without making their writer wait.
//!
//! `sync_file_range` sleeps while the device's queue is full, which would hold writes down to the
//! device's speed. So a thread makes these calls, and lives only while some are waiting.

use std::{collections::VecDeque, ops::Range, os::fd::RawFd};

use parking_lot::Mutex;

struct Backlog {
    ranges: VecDeque<(RawFd, Range<u64>)>,
    is_served: bool,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { ranges: VecDeque::new(), is_served: false });

/// This is only advice, so it is dropped if no thread can start.
pub(crate) fn start(fd: RawFd, range: Range<u64>) {
    let mut backlog = BACKLOG.lock();
    backlog.is_served =
        backlog.is_served || mpio_base::thread::spawn("mpio-writeback", serve).is_ok();
    if backlog.is_served {
        backlog.ranges.push_back((fd, range));
    }
}

/// For a file that is about to be synced or closed.
pub(crate) fn forget(fd: RawFd) {
    BACKLOG.lock().ranges.retain(|(waiting, _)| *waiting != fd);
}

fn serve() {
    let next = || {
        let mut backlog = BACKLOG.lock();
        let next = backlog.ranges.pop_front();
        backlog.is_served = next.is_some();
        next
    };
    while let Some((fd, Range { start, end })) = next() {
        let (start, len) = (start as i64, (end - start) as i64);
        // SAFETY: the call takes no pointers and changes no data, so it does no harm even if the
        // descriptor was closed just now. Without a flag to wait, it leaves errors for a sync.
        unsafe { libc::sync_file_range(fd, start, len, libc::SYNC_FILE_RANGE_WRITE) };
    }
}
