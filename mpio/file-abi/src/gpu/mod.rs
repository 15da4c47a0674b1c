//! Tells whether a buffer lies in a GPU's memory.
//!
//! mpio never loads a GPU library. A program that has such memory has loaded one already, though
//! perhaps only after it has opened the file.

mod cuda;
mod hip;
mod lane;

use std::{
    cell::Cell,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Acquire, Ordering::Release},
    },
};

use mpio_base::loader::{self, Scope};
use mpio_engine::DeviceMemory;

use self::{cuda::Cuda, hip::Hip};

/// Memory is mapped in pieces of at least this many bytes.
const PAGE: usize = 4096;

static CUDA: OnceLock<Cuda> = OnceLock::new();
static HIP: OnceLock<Hip> = OnceLock::new();
/// The loader's count of libraries at the last search for those two.
static SEARCHED_AT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The page of this thread's last buffer.
    static LAST_PAGE: Cell<usize> = const { Cell::new(0) };
}

/// The GPU that holds an address, if any.
#[inline]
pub fn holding(address: usize) -> Option<Box<dyn DeviceMemory>> {
    // Asking the loader takes its lock. A page that has just been used is not a new library's.
    if LAST_PAGE.replace(address / PAGE) != address / PAGE {
        search();
    }
    let in_cuda = CUDA.get().and_then(|cuda| cuda.holding(address));
    in_cuda.or_else(|| HIP.get()?.holding(address))
}

/// The value of the hint `mpi_memory_alloc_kinds`.
pub fn memory_kinds(usual: String) -> String {
    search();
    let kinds = [CUDA.get().map(|_| ",cuda"), HIP.get().map(|_| ",rocm")];
    kinds.into_iter().flatten().fold(usual, |all, kind| all + kind)
}

fn search() {
    let count = loader::load_count();
    if SEARCHED_AT.load(Acquire) != count {
        find(&CUDA, "libcuda.so", Cuda::in_scope);
        find(&HIP, "libamdhip64", Hip::in_scope);
        SEARCHED_AT.store(count, Release);
    }
}

/// CUDA's runtime and Python load their libraries outside the global scope, so those are found by name.
fn find<T>(slot: &OnceLock<T>, file_name: &str, in_scope: fn(Scope) -> Option<T>) {
    let named = || {
        let paths = loader::libraries().into_iter();
        let mut paths = paths.filter(|path| path.to_string_lossy().contains(file_name));
        paths.find_map(|path| in_scope(Scope::of_library(&path)?))
    };
    if slot.get().is_none()
        && let Some(library) = named().or_else(|| in_scope(Scope::GLOBAL))
    {
        slot.get_or_init(|| library);
    }
}
