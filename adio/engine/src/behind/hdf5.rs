//! What write-behind does for HDF5.
//!
//! HDF5 lets one rank write metadata or fill values and, after a barrier with no sync, lets others
//! read or overwrite them. If it is told that writes are not visible at once, it refuses independent
//! writes of datasets. So in a process with HDF5 a barrier writes out what is held, and HDF5 is not told.

use mpio_base::loader::{self, Scope};

use super::process;

pub(crate) fn has_hdf5() -> bool {
    let is_hdf5 = |path: &std::ffi::CString| path.to_string_lossy().contains("/libhdf5");
    Scope::GLOBAL.find("H5open").is_some() || loader::libraries().iter().any(is_hdf5)
}

/// `MPI_Barrier` calls this first. A write that fails is kept for its file's next call to return.
#[inline]
pub fn before_barrier() {
    if process::is_any_held() && has_hdf5() {
        process::all().iter().for_each(|process| process.write_out());
    }
}
