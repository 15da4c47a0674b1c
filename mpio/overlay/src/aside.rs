//! Stepping aside. The host's own I/O serves the whole process if the user has switched mpio off, or
//! if mpio cannot serve that host. [`hosted`](crate::hosted) does the same for single files.

use std::{
    cell::Cell,
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use mpio_base::{
    loader::{self, Scope, Symbol},
    stderr,
};
use mpio_engine::messages::{self, Communication};
use mpio_host::{environment, job, library::Library, load};

use crate::profiler::is_overlay;

thread_local! {
    /// Whether this thread is in one of the host's file routines, which may call others.
    static IS_IN_HOST: Cell<bool> = const { Cell::new(false) };
}

/// Whether a call goes to the host as if the overlay were not there.
#[inline]
pub fn is_aside() -> bool {
    static SERVES: LazyLock<bool> = LazyLock::new(serves);
    !*SERVES || IS_IN_HOST.get()
}

fn serves() -> bool {
    // mpio's own MPI has mpio's I/O already.
    if environment::is_disabled() || Library::find().is_some_and(|it| it.is_mpio()) {
        return false;
    }
    let Err(reason) = load::check() else { return true };
    if job::launched_rank().is_none_or(|rank| rank == 0) {
        stderr::warn(format_args!("{}; the program's MPI does its own I/O", reason.message));
    }
    false
}

/// Runs one of the host's file routines.
pub fn in_host<T>(call: impl FnOnce() -> T) -> T {
    let before = IS_IN_HOST.replace(true);
    let output = messages::around(Communication::Meets, call);
    IS_IN_HOST.set(before);
    output
}

/// The address of the function that the program would call without the overlay.
///
/// A program such as mpi4py takes the overlay's symbols for proof that its MPI has the newer
/// routines. If it lacks one, the older form serves, provided that the count `fits` an `int`.
pub fn hidden(cache: &OnceLock<[Option<usize>; 2]>, name: &str, fits: bool) -> usize {
    extern "C" fn failing() -> isize {
        -1
    }
    let older = || {
        let renamed = |(new, old)| Some([name.strip_suffix(new)?, old].concat());
        let forms = [("_c", ""), ("toint", "c2f"), ("fromint", "f2c")];
        find(&forms.into_iter().find_map(renamed).filter(|_| !name.contains("datarep"))?)
    };
    match *cache.get_or_init(|| [find(name), older()]) {
        [Some(address), _] => address,
        [None, Some(address)] if fits => address,
        _ => {
            stderr::warn(format_args!("the program calls {name}, which its MPI does not have"));
            failing as *const () as usize
        }
    }
}

/// The same for a function of MPI 3.
#[inline(always)]
pub fn next_function(cache: &AtomicUsize, name: &str) -> usize {
    #[cold]
    fn look_up(cache: &AtomicUsize, name: &str) -> usize {
        let address = hidden(&OnceLock::new(), name, true);
        cache.store(address, Relaxed);
        address
    }
    match cache.load(Relaxed) {
        0 => look_up(cache, name),
        address => address,
    }
}

/// Python loads MPI outside the global scope, so each library is asked in turn.
fn find(name: &str) -> Option<usize> {
    let is_another =
        |it: &Symbol| loader::library_of(*it).is_some_and(|it| !is_overlay(it.as_bytes()));
    let find_in = |library: &_| Scope::of_library(library)?.find(name).filter(is_another);
    let anywhere = || loader::libraries().iter().map(AsRef::as_ref).find_map(find_in);
    Scope::NEXT.find(name).or_else(anywhere).map(|symbol| symbol.addr().get())
}

/// Calls that function, which is unsafe.
macro_rules! call_hidden {
    ($symbol:expr, ($($argument:ident: $type:ty),*) -> $output:ty) => {{
        static ADDRESSES: std::sync::OnceLock<[Option<usize>; 2]> = std::sync::OnceLock::new();
        let fits = true $(&& $crate::aside::call_hidden!(@fits $argument $argument))*;
        let address = $crate::aside::hidden(&ADDRESSES, $symbol, fits);
        type Function = unsafe extern "C-unwind" fn($($type),*) -> $output;
        std::mem::transmute::<usize, Function>(address)($($argument),*)
    }};
    (@fits count $value:ident) => { $crate::aside::fits_int($value) };
    (@fits $other:ident $value:ident) => { true };
}

pub fn fits_int(count: impl TryInto<i32>) -> bool {
    count.try_into().is_ok()
}

/// Returns from an entry point with what the host gives, if the overlay is to step aside.
macro_rules! step_aside {
    ($symbol:expr, $arguments:tt -> $output:ty) => {
        if $crate::aside::is_aside() {
            // SAFETY: these are the program's arguments to the same function, and every handle
            // fits a register whatever its type.
            return unsafe { $crate::aside::call_hidden!($symbol, $arguments -> $output) };
        }
    };
}

pub(crate) use {call_hidden, step_aside};
