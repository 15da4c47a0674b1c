//! The kernels for AVX2 and AVX-512.

use std::arch::x86_64::{_bzhi_u64, _mm512_mask_storeu_epi8, _mm512_maskz_loadu_epi8};

use super::{
    Kernels,
    copy::{self, Mover, Plain},
    swap,
};
use crate::Runs;

/// Copies short blocks with masks, so that lists of mixed lengths take no branch on the length.
struct Masked;

impl Mover for Masked {
    #[inline(always)]
    unsafe fn block(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the masks select only bytes of the block, and the others are not touched.
        unsafe {
            if len > 128 {
                return Plain::<64>::block(from, to, len);
            }
            for start in [0, 64] {
                let mask = _bzhi_u64(!0, len.saturating_sub(start) as u32);
                let bytes = _mm512_maskz_loadu_epi8(mask, from.wrapping_add(start).cast());
                _mm512_mask_storeu_epi8(to.wrapping_add(start).cast(), mask, bytes);
            }
        }
    }
}

macro_rules! kernels {
    ($name:literal, $mover:ty, $($feature:tt)+) => {{
        $(#[target_feature(enable = $feature)])+
        unsafe fn runs<const GATHER: bool>(base: *mut u8, runs: &Runs<'_>, packed: *mut u8) {
            // SAFETY: as the caller promises.
            unsafe { copy::runs::<$mover, GATHER>(base, runs, packed) }
        }
        $(#[target_feature(enable = $feature)])+
        fn swap(width: usize, from: &[u8], to: &mut [u8]) {
            swap::swap(width, from, to);
        }
        ($(is_x86_feature_detected!($feature))&&+)
            .then_some(Kernels { name: $name, gather: runs::<true>, scatter: runs::<false>, swap })
    }};
}

pub(super) fn available() -> impl Iterator<Item = Kernels> {
    [kernels!("avx2", Plain<32>, "avx2"), kernels!("avx512", Masked, "avx512f" "avx512bw" "bmi2")]
        .into_iter()
        .flatten()
}
