//! Copy and byte-order kernels, compiled once for each instruction set and chosen at run time.

mod copy;
mod swap;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

pub use copy::prefetch;

use crate::Runs;

/// Moves runs of blocks at a base address to or from contiguous memory. Both must be valid for
/// those bytes and must not overlap.
type Copier = unsafe fn(base: *mut u8, runs: &Runs<'_>, packed: *mut u8);

struct Kernels {
    name: &'static str,
    gather: Copier,
    scatter: Copier,
    /// Unsafe only in needing its instruction set.
    swap: unsafe fn(width: usize, from: &[u8], to: &mut [u8]),
}

const PORTABLE: Kernels = Kernels {
    name: "portable",
    gather: copy::runs::<copy::Plain<16>, true>,
    scatter: copy::runs::<copy::Plain<16>, false>,
    swap: swap::swap,
};

/// The sets of kernels that this processor can run, the best last.
fn available() -> Vec<Kernels> {
    let portable = [PORTABLE].into_iter();
    #[cfg(target_arch = "x86_64")]
    let portable = portable.chain(x86::available());
    portable.collect()
}

static BEST: LazyLock<Kernels> = LazyLock::new(|| available().pop().unwrap_or(PORTABLE));

/// The instruction set of the kernels in use: `avx512`, `avx2` or `portable`.
pub fn instruction_set() -> &'static str {
    BEST.name
}

pub(crate) fn copier<const GATHER: bool>() -> Copier {
    if GATHER { BEST.gather } else { BEST.scatter }
}

/// Copies numbers of `width` bytes, turning native byte order into big-endian or back.
pub(crate) fn swap(width: u64, from: &[u8], to: &mut [u8]) {
    // SAFETY: `BEST` is one of the sets that this processor can run.
    unsafe { (BEST.swap)(width as usize, from, to) }
}
