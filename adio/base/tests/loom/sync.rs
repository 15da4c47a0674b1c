//! Loom's primitives, in place of those in `src/mailbox/sync.rs`.

use std::{ops::Deref, sync::atomic::Ordering, time::Duration};

use loom::sync::Condvar;
pub use loom::{
    cell::UnsafeCell,
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence},
};

pub struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

/// As in the kernel, comparing the word and going to sleep are one step to whoever wakes.
#[derive(Default)]
pub struct Futex {
    word: AtomicU32,
    lock: loom::sync::Mutex<()>,
    sleepers: Condvar,
}

impl Futex {
    pub fn wait(&self, expected: u32, _limit: Option<Duration>) {
        let lock = self.lock.lock().unwrap();
        if self.word.load(Ordering::Relaxed) == expected {
            drop(self.sleepers.wait(lock));
        }
    }

    pub fn wake_all(&self) {
        let _lock = self.lock.lock().unwrap();
        self.sleepers.notify_all();
    }
}

impl Deref for Futex {
    type Target = AtomicU32;

    fn deref(&self) -> &AtomicU32 {
        &self.word
    }
}
