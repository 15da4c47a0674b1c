//! The primitives beneath the mailbox. The model check puts its own in their place.

pub use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
use std::{ops::Deref, time::Duration};

pub use parking_lot::Mutex;
use rustix::thread::futex::{self, Flags, Timespec};

#[derive(Default)]
#[repr(transparent)]
pub struct Futex(AtomicU32);

impl Futex {
    pub fn wait(&self, expected: u32, limit: Option<Duration>) {
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        // A changed word, a signal and the time limit all mean the same: look again.
        let _ = futex::wait(&self.0, Flags::empty(), expected, limit.as_ref());
    }

    #[cold]
    pub fn wake_all(&self) {
        // This fails only for an address that is not mapped.
        let _ = futex::wake(&self.0, Flags::empty(), i32::MAX as u32);
    }
}

impl Deref for Futex {
    type Target = AtomicU32;

    fn deref(&self) -> &AtomicU32 {
        &self.0
    }
}

#[derive(Default)]
#[repr(transparent)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
