//! Notices that `mpio run` has started a program that is linked to another kind of MPI.
//!
//! That MPI comes first in the search for symbols, so `MPI_Init` would never get here, and each
//! rank would run as a job of its own.

use std::{
    ffi::{CStr, c_void},
    io::{self, Write},
    mem::MaybeUninit,
};

use mpio_core::launch;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = check;

extern "C" fn check() {
    if !launch::is_launched() {
        return;
    }
    // SAFETY: the name is a C string. Profilers leave this function alone.
    let first = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"PMPI_Get_library_version".as_ptr()) };
    let (Some(found), Some(own)) = (library_at(first), library_at(check as *const c_void)) else {
        return;
    };
    if found != own {
        let advice = "start it with that MPI's mpiexec and `mpio over`, or build it with `mpio cc`";
        let line = format!("mpio: this program is linked to {found:?}; {advice}\n");
        let _ = io::stderr().write_all(line.as_bytes());
        // Any other process may be a rank's helper that never calls MPI.
        if launch::is_child_of_launcher() {
            std::process::exit(1);
        }
    }
}

fn library_at(address: *const c_void) -> Option<&'static CStr> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills `info` if it succeeds, and nothing unloads a library during start-up.
    unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))
    }
}
