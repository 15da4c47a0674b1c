//! Allocates blocks ahead of large writes, and starts dirty pages on their way to the device without
//! making their writer wait.
//!
//! `sync_file_range` sleeps while the device's queue is full, which would hold writes down to the
//! device's speed. So a thread makes these calls, and lives only while some are waiting.

use std::{
    collections::VecDeque,
    ops::Range,
    os::fd::RawFd,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use mpio_engine::driver::Writeback;
use parking_lot::Mutex;

/// Below this size, allocating blocks ahead of a write saves less than the call costs.
const WORTH_RESERVING: u64 = 1 << 20;

/// How far ahead blocks are allocated. A write that is killed leaves them beyond the end of the file.
const MOST_RESERVED: u64 = 32 << 20;

/// How much of a file starts on its way at a time. Smaller requests fill the device's queue early.
const STEP: u64 = 8 << 20;

/// Whether the program has synced any file.
static HAS_SYNCED: AtomicBool = AtomicBool::new(false);

/// Turns the engine's advice on each write into a few calls for large ranges of one file.
#[derive(Default)]
pub(crate) struct Pacing {
    reserved: Mutex<Range<u64>>,
    /// The span of the writes since writeback was last started.
    unsent: Mutex<Option<Range<u64>>>,
}

impl Pacing {
    /// The range to allocate, if all from the start of `next` up to `end` will be written.
    #[inline]
    pub fn to_reserve(&self, next: Range<u64>, end: u64) -> Option<Range<u64>> {
        if end - next.start < WORTH_RESERVING {
            return None;
        }
        let mut reserved = self.reserved.lock();
        (next.start < reserved.start || reserved.end < next.end).then(|| {
            let start = if reserved.contains(&next.start) { reserved.end } else { next.start };
            *reserved = next.start..end.min(next.start + MOST_RESERVED);
            start..reserved.end
        })
    }

    /// The range to pass on to the device, once enough has come together.
    pub fn to_write_back(&self, written: Range<u64>, when: Writeback) -> Option<Range<u64>> {
        if when == Writeback::No || when == Writeback::IfProgramSyncs && !HAS_SYNCED.load(Relaxed) {
            return None;
        }
        let mut unsent = self.unsent.lock();
        let Range { start, end } = unsent.take().unwrap_or(written.clone());
        *unsent = Some(start.min(written.start)..end.max(written.end));
        unsent.take_if(|range| range.end - range.start >= STEP)
    }

    pub fn note_resize(&self) {
        *self.reserved.lock() = 0..0;
    }

    pub fn note_sync(&self) {
        HAS_SYNCED.store(true, Relaxed);
        *self.unsent.lock() = None;
    }
}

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
