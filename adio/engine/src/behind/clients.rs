//! What write-behind does for HDF5 and PnetCDF, which count on more than the standard promises.
//!
//! Both write fill values by a collective write, and then let other ranks read or overwrite them
//! independently, with no sync. HDF5 also lets one rank write metadata for others to read after a
//! barrier. So in a process with either, only independent writes are held, and a barrier writes them out.

use std::ffi::CString;

use mpio_base::loader::{self, Scope};
use parking_lot::Mutex;

use super::process;

/// Which of the libraries the process has loaded.
#[derive(Clone, Copy)]
pub(crate) struct Clients {
    pub hdf5: bool,
    pnetcdf: bool,
}

impl Clients {
    pub fn loaded() -> Self {
        /// The answer, and how many libraries had been loaded when it was found.
        static KNOWN: Mutex<Option<(Clients, u64)>> = Mutex::new(None);
        let (loads, known) = (loader::load_count(), *KNOWN.lock());
        if let Some((found, _)) = known.filter(|(_, known_at)| *known_at == loads) {
            return found;
        }
        let libraries = loader::libraries();
        let has = |symbol, file| {
            let is_it = |path: &CString| path.to_string_lossy().contains(file);
            Scope::GLOBAL.find(symbol).is_some() || libraries.iter().any(is_it)
        };
        let found =
            Self { hdf5: has("H5open", "/libhdf5"), pnetcdf: has("ncmpi_create", "/libpnetcdf") };
        *KNOWN.lock() = Some((found, loads));
        found
    }

    /// Whether one of them shares bytes between ranks without a sync.
    pub fn skip_syncs(self) -> bool {
        self.hdf5 || self.pnetcdf
    }
}

/// `MPI_Barrier` calls this first. A write that fails is kept for its file's next call to return.
#[inline]
pub fn before_barrier() {
    if process::is_any_held() && Clients::loaded().skip_syncs() {
        process::all().iter().for_each(|process| process.write_out_now());
    }
}
