//! Gathering and scattering, specialised by block size.
//!
//! Everything here is inlined into one function for each instruction set, where a move of a
//! constant size becomes one vector load and one store. Every function needs its source and
//! destination to be valid for the bytes that it names, and not to overlap.

use std::ptr::copy_nonoverlapping;

use crate::Runs;

/// From this length the C library's `memcpy` makes up for the cost of calling it.
pub(super) const LONG_BLOCK: usize = 2048;

const LINE: usize = 64;

/// How many bytes of strided blocks are asked for ahead of those being copied.
const PREFETCHED: usize = 2048;

/// Asks for the cache line at any address.
#[inline(always)]
pub fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accesses no memory.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// A way to copy one block whose length is known only at run time.
pub(super) trait Mover {
    unsafe fn block(from: *const u8, to: *mut u8, len: usize);
}

/// Uses whole vectors of `WIDTH` bytes, and lets the last overlap the one before.
pub(super) struct Plain<const WIDTH: usize>;

impl<const WIDTH: usize> Mover for Plain<WIDTH> {
    #[inline(always)]
    unsafe fn block(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: each arm's pieces are no longer than the block.
        unsafe {
            match len {
                LONG_BLOCK.. => copy_nonoverlapping(from, to, len),
                _ if len >= WIDTH => pieces::<WIDTH>(from, to, len),
                16.. => pieces::<16>(from, to, len),
                8.. => pieces::<8>(from, to, len),
                4.. => pieces::<4>(from, to, len),
                2.. => pieces::<2>(from, to, len),
                1 => copy_nonoverlapping(from, to, 1),
                0 => {}
            }
        }
    }
}

/// Copies a block of at least `N` bytes in pieces of `N`.
#[inline(always)]
pub(super) unsafe fn pieces<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    let (mut done, last) = (0, len - N);
    // SAFETY: every piece ends at or before `len`.
    unsafe {
        while done < last {
            copy_nonoverlapping(from.add(done), to.add(done), N);
            done += N;
            // Keeps the compiler from turning the loop back into a call of `memcpy`.
            std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        }
        copy_nonoverlapping(from.add(last), to.add(last), N);
    }
}

/// Ignores the length it is given, which is `LEN`.
struct Exact<const LEN: usize>;

impl<const LEN: usize> Mover for Exact<LEN> {
    #[inline(always)]
    unsafe fn block(from: *const u8, to: *mut u8, _len: usize) {
        // SAFETY: the block is `LEN` bytes long.
        unsafe { copy_nonoverlapping(from, to, LEN) }
    }
}

#[inline(always)]
pub(super) unsafe fn runs<M: Mover, const GATHER: bool>(
    base: *mut u8,
    runs: &Runs<'_>,
    mut packed: *mut u8,
) {
    // The base is null for `MPI_BOTTOM`, and offsets are then addresses, so arithmetic on it wraps.
    match *runs {
        Runs::Strided { offset, len, count, stride } => {
            let first = base.wrapping_offset(offset as isize);
            let (len, count, stride) = (len as usize, count as usize, stride as isize);
            macro_rules! by_length {
                ($($len:literal)*) => {
                    match len {
                        $($len => strided::<Exact<$len>, GATHER>(first, stride, packed, $len, count),)*
                        _ => strided::<M, GATHER>(first, stride, packed, len, count),
                    }
                };
            }
            // SAFETY: these are the blocks that the caller vouches for.
            unsafe { by_length!(1 2 4 8 12 16 24 32 64 128) }
        }
        Runs::Listed { origin, offsets, sums } => {
            for (offset, pair) in offsets.iter().zip(sums.windows(2)) {
                let len = (pair[1] - pair[0]) as usize;
                // SAFETY: as above.
                unsafe {
                    one::<M, GATHER>(base.wrapping_offset((origin + offset) as isize), packed, len);
                    packed = packed.add(len);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn strided<M: Mover, const GATHER: bool>(
    first: *mut u8,
    stride: isize,
    packed: *mut u8,
    len: usize,
    count: usize,
) {
    // The processor's own prefetching would fetch the gaps too, and stops at each page.
    let ahead = if (LINE..LONG_BLOCK).contains(&len) { PREFETCHED / len } else { count };
    for i in 0..count {
        if len >= LINE && i + ahead < count {
            let block = first.wrapping_offset((i + ahead) as isize * stride);
            (0..len).step_by(LINE).for_each(|line| prefetch(block.wrapping_add(line)));
        }
        // SAFETY: block `i` is one of those that the caller vouches for.
        unsafe {
            one::<M, GATHER>(first.wrapping_offset(i as isize * stride), packed.add(i * len), len)
        }
    }
}

#[inline(always)]
unsafe fn one<M: Mover, const GATHER: bool>(block: *mut u8, packed: *mut u8, len: usize) {
    // SAFETY: as the caller promises.
    unsafe { if GATHER { M::block(block, packed, len) } else { M::block(packed, block, len) } }
}
