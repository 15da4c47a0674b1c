//! The state of the host, and the variables that switch features off.

use std::{env, ptr, sync::LazyLock};

use mpio_base::Result;

use crate::mpi::{DeleteAttribute, mpi, no_copy, result};

/// Whether a feature that is on by default has been left on.
pub fn is_enabled(variable: &str) -> bool {
    let is_off = |text: String| ["0", "false", "no", "off"].contains(&&*text.trim().to_lowercase());
    !env::var(variable).is_ok_and(is_off)
}

pub fn is_finalized() -> bool {
    result(|flag| mpi().finalized(flag)) != Ok(0)
}

/// False while a program has only sessions.
pub fn has_world() -> bool {
    result(|flag| mpi().initialized(flag)) == Ok(1) && !is_finalized()
}

/// Whether any thread may call the host at any time.
pub fn is_concurrent() -> bool {
    static IS: LazyLock<bool> = LazyLock::new(|| {
        has_world() && result(|level| mpi().query_thread(level)) == Ok(mpi().abi.thread_multiple)
    });
    *IS
}

/// Makes `callback` the delete function of an attribute of `MPI_COMM_SELF`. `MPI_Finalize` deletes
/// those before anything else, the newest first.
pub fn call_at_finalize(callback: DeleteAttribute) -> Result<()> {
    let key = result(|key| mpi().comm_keyval(no_copy, callback, key, 0))?;
    // SAFETY: the value is never used.
    unsafe { mpi().comm_set_attr(mpi().abi.comm_self, key, ptr::null_mut()) }
}
