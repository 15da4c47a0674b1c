//! Questions to the dynamic loader about the libraries that the program has loaded. Nothing here
//! loads one.

use std::{
    ffi::{CStr, CString, c_int, c_void},
    ptr::NonNull,
};

pub type Symbol = NonNull<c_void>;

/// Where to look for a symbol.
#[derive(Clone, Copy)]
pub struct Scope(*mut c_void);

// SAFETY: a handle is never closed, and the dynamic loader is thread-safe.
unsafe impl Send for Scope {}
// SAFETY: as above.
unsafe impl Sync for Scope {}

impl Scope {
    /// The whole search order of the process.
    pub const GLOBAL: Self = Self(libc::RTLD_DEFAULT);
    /// The part of that order which follows mpio's own library.
    pub const NEXT: Self = Self(libc::RTLD_NEXT);

    /// A library that is loaded already, with its dependencies. It then stays loaded.
    pub fn of_library(path: &CStr) -> Option<Self> {
        // SAFETY: the path is terminated, and no code is loaded.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        (!handle.is_null()).then_some(Self(handle))
    }

    pub fn find(self, name: &str) -> Option<Symbol> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open or one of the loader's own, and the name is terminated.
        NonNull::new(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }

    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F>(self, name: &str) -> Option<F> {
        // SAFETY: as the caller promises.
        self.find(name).map(|symbol| unsafe { std::mem::transmute_copy(&symbol) })
    }
}

/// The path of the library that defines a symbol.
pub fn library_of(symbol: Symbol) -> Option<CString> {
    // SAFETY: zeros are a valid `Dl_info`, and a successful call sets a terminated name.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(symbol.as_ptr(), &mut info) != 0)
            .then(|| CStr::from_ptr(info.dli_fname).into())
    }
}

/// The paths of all libraries, in the order in which they were loaded.
pub fn libraries() -> Vec<CString> {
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

/// How many libraries the process has ever loaded. This makes no system call.
pub fn load_count() -> u64 {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the loader describes the first object, and passes on the number from below.
        unsafe { *to.cast::<u64>() = (*info).dlpi_adds };
        1
    }
    let mut count = 0_u64;
    // SAFETY: `note` takes this number.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut count).cast()) };
    count
}
