//! Finds the host MPI among the libraries of the process.
//!
//! The overlay names no MPI symbol at link time, so it loads into any process.

use std::{
    ffi::{CStr, CString, c_int, c_void},
    ptr::NonNull,
};

/// The shared object that defines MPI.
pub struct Library {
    handle: *mut c_void,
    pub path: String,
}

// SAFETY: the handle is never closed, and the dynamic loader is thread-safe.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

pub type Symbol = NonNull<c_void>;

fn lookup(handle: *mut c_void, name: &str) -> Option<Symbol> {
    let name = CString::new(name).ok()?;
    // SAFETY: the handle is open or one of the loader's own, and the name is terminated.
    NonNull::new(unsafe { libc::dlsym(handle, name.as_ptr()) })
}

/// Opens an object only if it is loaded already.
fn loaded(path: &CStr) -> Option<*mut c_void> {
    // SAFETY: the path is terminated, and no code is loaded.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    (!handle.is_null()).then_some(handle)
}

fn loaded_paths() -> Vec<CString> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the loader describes one object, and passes on the vector from below.
        unsafe { (*to.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `note` takes this vector.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}

impl Library {
    /// Python loads MPI outside the global scope, so each object is asked in turn.
    pub fn find() -> Option<Self> {
        const MARK: &str = "PMPI_Comm_rank";
        let anywhere = || loaded_paths().iter().find_map(|path| lookup(loaded(path)?, MARK));
        let mark = lookup(libc::RTLD_DEFAULT, MARK).or_else(anywhere)?;
        // SAFETY: zeros are a valid `Dl_info`, and a successful call sets a terminated name.
        let path = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(mark.as_ptr(), &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
        };
        Some(Self { handle: loaded(path)?, path: path.to_string_lossy().into() })
    }

    /// Whether it is mpio's standalone library, which cannot be a host.
    pub fn is_mpio(&self) -> bool {
        type GetVersion = unsafe extern "C" fn(&mut [u8; 8192], &mut c_int) -> c_int;
        let mut version = [0; _];
        if let Some(symbol) = self.function("PMPI_Get_library_version") {
            // SAFETY: the standard allows it at any time, and no interface needs more room.
            unsafe { std::mem::transmute::<Symbol, GetVersion>(symbol)(&mut version, &mut 0) };
        }
        version.starts_with(b"mpio")
    }

    /// The host's own definition, never the overlay's.
    pub fn function(&self, name: &str) -> Option<Symbol> {
        lookup(self.handle, name)
    }

    /// An executable has its own copy of each variable that it names, and that one counts.
    pub fn variable(&self, name: &str) -> Option<Symbol> {
        lookup(libc::RTLD_DEFAULT, name).or_else(|| self.function(name))
    }

    /// A profiler's definition, which the overlay's would hide.
    pub fn wrapper(&self, name: &str) -> Option<Symbol> {
        lookup(libc::RTLD_NEXT, name).filter(|&next| Some(next) != self.function(name))
    }
}
