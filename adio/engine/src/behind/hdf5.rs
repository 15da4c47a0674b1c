//! What write-behind does for HDF5.
//!
//! HDF5 lets one rank write metadata or fill values and, after a barrier with no sync, lets others
//! read or overwrite them. It fills chunks by a collective write, and then needs not even a barrier.
//! If it is told that writes are not visible at once, it refuses independent writes of datasets. So in
//! a process with HDF5 only independent writes are held, a barrier writes them out, and HDF5 is not told.

use mpio_base::loader::{self, Scope};
use parking_lot::Mutex;

use super::process;

pub(crate) fn has_hdf5() -> bool {
    /// The answer, and how many libraries had been loaded when it was found.
    static KNOWN: Mutex<(bool, u64)> = Mutex::new((false, 0));
    let (loads, (found, known_at)) = (loader::load_count(), *KNOWN.lock());
    if found || loads == known_at {
        return found;
    }
    let is_hdf5 = |path: &std::ffi::CString| path.to_string_lossy().contains("/libhdf5");
    let found = Scope::GLOBAL.find("H5open").is_some() || loader::libraries().iter().any(is_hdf5);
    *KNOWN.lock() = (found, loads);
    found
}

/// `MPI_Barrier` calls this first. A write that fails is kept for its file's next call to return.
#[inline]
pub fn before_barrier() {
    if process::is_any_held() && has_hdf5() {
        process::all().iter().for_each(|process| process.write_out());
    }
}
