//! Whether MPI has started and ended in this process.

use std::{
    ffi::c_int,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread::ThreadId,
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::Process;

pub struct Started {
    pub process: &'static Process,
    pub level: c_int,
    pub main_thread: ThreadId,
}

pub static STARTED: OnceLock<Started> = OnceLock::new();
pub static FINALIZED: AtomicBool = AtomicBool::new(false);

pub fn is_finalized() -> bool {
    FINALIZED.load(Ordering::SeqCst)
}

#[inline]
pub fn started() -> Result<&'static Started> {
    ensure!(!FINALIZED.load(Ordering::Relaxed), Other, "MPI is already finalized");
    STARTED.get().ok_or_else(|| Error::new(Class::Other, "MPI_Init has not been called"))
}

/// The process, between `MPI_Init` and `MPI_Finalize`.
#[inline]
pub fn process() -> Result<&'static Process> {
    Ok(started()?.process)
}

pub fn abort(code: c_int, cause: &str) -> ! {
    mpio_engine::messages::before_abort();
    match mpio_core::process() {
        Some(process) => process.abort(code, cause),
        None => {
            mpio_base::stderr::print(&format!("mpio: {cause}\n"));
            std::process::exit(code)
        }
    }
}
