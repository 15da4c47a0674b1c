//! Pools of buffers for messages and held writes.
//!
//! The allocator would hand a long buffer's pages back to the system and fault them in again for
//! the next, which costs several times as much as copying the message. Short buffers are kept by
//! each thread, so that a steady exchange takes no lock and allocates nothing.

use std::{cell::RefCell, collections::TryReserveError, ops::RangeInclusive};

use parking_lot::Mutex;

const LONG: RangeInclusive<usize> = 128 << 10..=16 << 20;
/// How many buffers each pool keeps.
const MOST: usize = 4;

static POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

thread_local! {
    static SHORT: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Runs `action` on the pool for buffers of this length, if there is one.
#[inline]
fn with_pool<T>(len: usize, action: impl FnOnce(&mut Vec<Vec<u8>>) -> T) -> Option<T> {
    if (1..*LONG.start()).contains(&len) {
        return SHORT.try_with(|pool| action(&mut pool.borrow_mut())).ok();
    }
    LONG.contains(&len).then(|| action(&mut POOL.lock()))
}

/// An empty vector with room for `len` bytes.
#[inline]
pub fn take(len: usize) -> Vec<u8> {
    let mut bytes = with_pool(len, Vec::pop).flatten().unwrap_or_default();
    bytes.reserve_exact(len);
    bytes
}

/// The same with room for no more, and for a length that may be too much.
pub fn take_exactly(len: usize) -> Result<Vec<u8>, TryReserveError> {
    let mut bytes = with_pool(len, Vec::pop).flatten().unwrap_or_default();
    bytes.shrink_to(len);
    bytes.try_reserve_exact(len).map(|()| bytes)
}

/// Gets the pages of an empty buffer's first `len` bytes in one call, which is cheaper than a fault
/// for each. It is only advice, which Linux takes since version 5.14.
pub fn populate(buffer: &mut Vec<u8>, len: usize) {
    let (start, page) = (buffer.as_mut_ptr(), rustix::param::page_size());
    let skipped = start.align_offset(page);
    let len = len.min(buffer.capacity()).saturating_sub(skipped) / page * page;
    if len > 0 {
        // SAFETY: the pages lie in the buffer, and the advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_POPULATE_WRITE) };
    }
}

/// Keeps the memory of a message that is done with, if another is likely to need it.
#[inline]
pub fn give(mut bytes: Vec<u8>) {
    if bytes.capacity() > 0 {
        bytes.clear();
        with_pool(bytes.capacity(), |pool| (pool.len() < MOST).then(|| pool.push(bytes)));
    }
}

/// Frees the long buffers.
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
