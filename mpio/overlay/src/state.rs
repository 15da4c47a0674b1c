//! Whether the host may still be called.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mpio_base::{Result, ensure};
use mpio_host::environment::is_finalized;

/// The program's open sessions, which keep MPI going after `MPI_Finalize`.
pub static SESSIONS: AtomicUsize = AtomicUsize::new(0);

pub fn check() -> Result<()> {
    ensure!(SESSIONS.load(SeqCst) > 0 || !is_finalized(), Other, "MPI is already finalized");
    Ok(())
}
