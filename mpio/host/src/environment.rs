//! The state of the host, and the variables that switch features off.

use std::{
    env,
    ffi::c_int,
    ptr,
    sync::{
        LazyLock,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
};

use mpio_base::Result;

use crate::mpi::{DeleteAttribute, mpi, no_copy, result};

pub const DISABLE: &str = "MPIO_DISABLE";
pub const RAISE: &str = "MPIO_RAISE_THREAD_LEVEL";
const DEFAULT_LEVELS: [&str; 5] = [
    "MPIR_CVAR_DEFAULT_THREAD_LEVEL",
    "MPIR_PARAM_DEFAULT_THREAD_LEVEL",
    "MPICH_DEFAULT_THREAD_LEVEL",
    "I_MPI_THREAD_LEVEL_DEFAULT",
    "OMPI_MPI_THREAD_LEVEL",
];

/// Whether a feature that is on by default has been left on.
pub fn is_enabled(variable: &str) -> bool {
    let is_off = |text: String| ["0", "false", "no", "off"].contains(&&*text.trim().to_lowercase());
    !env::var(variable).is_ok_and(is_off)
}

pub fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Whether the user has switched the overlay off.
pub fn is_disabled() -> bool {
    is_set(DISABLE) && is_enabled(DISABLE)
}

/// Whether the overlay asks for `MPI_THREAD_MULTIPLE`. In MPICH itself that level only turns locks
/// on. Its derivatives give other names as their versions.
pub fn raises_level() -> bool {
    match is_set(RAISE) {
        true => is_enabled(RAISE),
        false => mpi().library.version().starts_with("MPICH Version"),
    }
}

/// Whether it does so in `MPI_Init`, for which a user may have told the host a level.
pub fn raises_default_level() -> bool {
    raises_level() && !DEFAULT_LEVELS.into_iter().any(is_set)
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

/// The key of an attribute. A host forgets its keys when its last session ends, and may start again.
pub struct Keyval {
    key: AtomicI64,
    create: fn(&mut c_int) -> Result<()>,
}

impl Keyval {
    const NONE: i64 = i64::MAX;

    pub const fn new(create: fn(&mut c_int) -> Result<()>) -> Self {
        Self { key: AtomicI64::new(Self::NONE), create }
    }

    #[inline]
    pub fn get(&self) -> Result<c_int> {
        if self.key.load(SeqCst) == Self::NONE {
            // Of two threads that get here at once, one makes a key that nothing uses.
            let _ =
                self.key.compare_exchange(Self::NONE, result(self.create)?.into(), SeqCst, SeqCst);
        }
        Ok(self.key.load(SeqCst) as c_int)
    }

    pub fn forget(&self) {
        self.key.store(Self::NONE, SeqCst);
    }
}
