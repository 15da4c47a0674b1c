//! What the open files of one process share: the memory for held writes, and seeing each other's.

use std::sync::{
    Arc, Once, Weak,
    atomic::{
        AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use mpio_base::{Progress, stderr};
use parking_lot::Mutex;

use super::WriteBehind;

/// The memory of all held writes. While it is 0, no call needs to look further.
static HELD: AtomicU64 = AtomicU64::new(0);

/// A simulation has several processes in one, each with a [`Progress`] of its own.
static PROCESSES: Mutex<Vec<Arc<Process>>> = Mutex::new(Vec::new());

pub(crate) struct Process {
    progress: Weak<Progress>,
    files: Mutex<Vec<Weak<WriteBehind>>>,
    held: AtomicU64,
}

#[inline]
pub(crate) fn is_any_held() -> bool {
    HELD.load(Acquire) > 0
}

pub(super) fn all() -> Vec<Arc<Process>> {
    PROCESSES.lock().clone()
}

impl Process {
    pub fn of(progress: &Arc<Progress>) -> Arc<Self> {
        let mut processes = PROCESSES.lock();
        processes.retain(|process| process.progress.strong_count() > 0);
        let found = processes.iter().find(|it| it.progress.as_ptr() == Arc::as_ptr(progress));
        found.cloned().unwrap_or_else(|| {
            let (progress, (files, held)) = (Arc::downgrade(progress), Default::default());
            let process = Arc::new(Self { progress, files, held });
            processes.push(Arc::clone(&process));
            process
        })
    }

    pub fn add(&self, file: Weak<WriteBehind>) {
        static AT_EXIT: Once = Once::new();
        static OWNER: AtomicU32 = AtomicU32::new(0);
        extern "C" fn at_exit() {
            // A child that was forked has a copy of the logs, which are not its own to write.
            if OWNER.load(Relaxed) == std::process::id() {
                all().iter().for_each(|process| process.finish());
            }
        }
        AT_EXIT.call_once(|| {
            OWNER.store(std::process::id(), Relaxed);
            // SAFETY: the function is safe to call, and the C library forgets it if mpio is unloaded.
            unsafe { libc::atexit(at_exit) };
        });
        let mut files = self.files.lock();
        files.retain(|file| file.strong_count() > 0);
        files.push(file);
    }

    pub fn files(&self) -> Vec<Arc<WriteBehind>> {
        self.files.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether the process has, or could have, more than one file with held writes.
    pub fn has_several_files(&self) -> bool {
        self.files.lock().len() > 1
    }

    pub fn has_room(&self, bytes: u64, limit: u64) -> bool {
        self.held.load(Relaxed).saturating_add(bytes) <= limit
    }

    pub fn reserve(&self, bytes: u64, limit: u64) -> bool {
        let more = |held: u64| Some(held + bytes).filter(|&held| held <= limit);
        let has_room = self.held.fetch_update(Relaxed, Relaxed, more).is_ok();
        HELD.fetch_add(if has_room { bytes } else { 0 }, Relaxed);
        has_room
    }

    pub fn release(&self, bytes: u64) {
        self.held.fetch_sub(bytes, Relaxed);
        HELD.fetch_sub(bytes, Release);
    }

    pub async fn write_out(&self) {
        for file in self.files() {
            file.write_out().await;
        }
    }

    /// The same on a thread of the program.
    pub(super) fn write_out_now(&self) {
        self.files().iter().for_each(WriteBehind::write_out_now);
    }

    /// Writes everything out when no call is left that could return an error.
    fn finish(&self) {
        self.write_out_now();
        self.files().iter().filter_map(|file| file.last_failure()).for_each(stderr::warn);
    }
}
