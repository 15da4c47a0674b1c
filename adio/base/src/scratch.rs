//! Buffers through which the bytes of a file are sieved, assembled, packed or converted.
//!
//! They are kept for the next access, which then neither faults their pages in nor clears them.

use std::mem;

use aligned_vec::{AVec, RuntimeAlign};
use parking_lot::Mutex;
use rustix::param::page_size;

use crate::{Result, ensure};

const MOST_KEPT: usize = 8;
const MOST_BYTES_KEPT: usize = 32 << 20;

/// They start on a page. Direct I/O needs that, and a client cuts a transfer into requests by its
/// pages of memory.
type Bytes = AVec<u8, RuntimeAlign>;

static KEPT: Mutex<Vec<Bytes>> = Mutex::new(Vec::new());

pub struct Scratch(Bytes);

impl Default for Scratch {
    #[inline]
    fn default() -> Self {
        Self(Bytes::new(1))
    }
}

impl Scratch {
    /// Gives `len` bytes, which hold what was last put there unless the buffer has to grow. A hint
    /// may ask for more than the process can have.
    pub fn get(&mut self, len: u64) -> Result<&mut [u8]> {
        let len = len as usize;
        if self.0.is_empty()
            && let Some(kept) = KEPT.lock().pop()
        {
            self.0 = kept;
        }
        if self.0.len() < len {
            // Windows that differ only by the holes at their ends then fit the same buffer.
            let size = len.next_multiple_of(1 << len.ilog2().saturating_sub(4));
            self.0 = Bytes::new(page_size());
            let is_reserved = self.0.try_reserve_exact(size).is_ok();
            ensure!(is_reserved, NoMem, "no memory for a buffer of {len} bytes");
            self.0.resize(size, 0);
        }
        Ok(&mut self.0[..len])
    }

    /// Frees the buffers that are not in use.
    pub fn release() {
        KEPT.lock().clear();
    }

    fn keep(&mut self) {
        let mut kept = KEPT.lock();
        let bytes = kept.iter().map(|it| it.len()).sum::<usize>() + self.0.len();
        if kept.len() < MOST_KEPT && bytes <= MOST_BYTES_KEPT {
            kept.push(mem::replace(&mut self.0, Bytes::new(1)));
        }
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_empty() {
            self.keep();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Class;

    #[test]
    fn bytes_start_on_a_page_and_stay_until_the_buffer_grows() {
        let mut scratch = Scratch::default();
        for len in [1, 5000, 1 << 20] {
            let bytes = scratch.get(len).unwrap();
            assert_eq!((bytes.len() as u64, bytes.as_ptr().addr() % page_size()), (len, 0));
            bytes.fill(len as u8 + 1);
            assert_eq!(scratch.get(1).unwrap(), [len as u8 + 1]);
        }
    }

    #[test]
    fn a_buffer_that_cannot_be_had_is_an_error() {
        assert_eq!(Scratch::default().get(1 << 62).unwrap_err().class, Class::NoMem);
    }
}
