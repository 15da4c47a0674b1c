//! A pool of buffers for long messages.
//!
//! The allocator would hand each one's pages back to the system and fault them in again for the
//! next, which costs several times as much as copying the message.

use std::ops::RangeInclusive;

use parking_lot::Mutex;

const SIZES: RangeInclusive<usize> = 128 << 10..=16 << 20;
const MOST: usize = 4;

static POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// An empty vector with room for `len` bytes.
#[inline]
pub fn take(len: usize) -> Vec<u8> {
    let mut bytes = SIZES.contains(&len).then(|| POOL.lock().pop()).flatten().unwrap_or_default();
    bytes.reserve_exact(len);
    bytes
}

/// Keeps the memory of a message that is done with, if another is likely to need it.
#[inline]
pub fn give(mut bytes: Vec<u8>) {
    if SIZES.contains(&bytes.capacity()) {
        bytes.clear();
        let mut pool = POOL.lock();
        if pool.len() < MOST {
            pool.push(bytes);
        }
    }
}

/// Frees all of it, at the end of an exchange.
pub fn release() {
    POOL.lock().clear();
}

/// A message on its way out, which is given back when it is dropped.
pub struct Sent(pub Vec<u8>);

impl Drop for Sent {
    fn drop(&mut self) {
        give(std::mem::take(&mut self.0));
    }
}
