//! Tells the cache of the program's communication, by standing before the host's calls.
//!
//! The calls of MPI 3 are exported. Those of MPI 4 are not, because a program such as mpi4py takes
//! a symbol for proof that its MPI has the routine. When a hint has asked for the cache, their
//! [`imports`] are redirected instead.

use std::{
    ffi::c_int,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use mpio_base::loader::{self, Scope};
use mpio_engine::messages::{self, Communication, around};
use mpio_host::{abi::Handle, comm::MESSAGE_WATCH, mpi::mpi};
use parking_lot::Mutex;

use crate::{
    aside::{call_hidden, next_function},
    imports,
    intercept::{forward, intercept},
};

/// A call that is not exported: its name without a prefix, what stands before it, and the host's.
struct Redirection(&'static str, *const (), &'static AtomicUsize);

/// Every argument of these calls is an integer or a pointer.
macro_rules! wrapper {
    ($(#[$meta:meta])? $function:ident, $kind:ident ($($argument:ident)*), $next:expr) => {
        $(#[$meta])?
        unsafe extern "C-unwind" fn $function($($argument: usize),*) -> c_int {
            type Function = unsafe extern "C-unwind" fn($($argument: usize),*) -> c_int;
            // SAFETY: these are the program's arguments to the same function.
            let call = || unsafe { std::mem::transmute::<usize, Function>($next)($($argument),*) };
            around(Communication::$kind, call)
        }
    };
}

macro_rules! exported {
    ($symbol:expr, $kind:ident $arguments:tt) => {
        const _: () = {
            static NEXT: AtomicUsize = AtomicUsize::new(0);
            wrapper!(#[unsafe(export_name = $symbol)] function, $kind $arguments, next_function(&NEXT, $symbol));
        };
    };
}

macro_rules! redirection {
    ($name:expr, $kind:ident $arguments:tt) => {{
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        wrapper!(function, $kind $arguments, NEXT.load(Relaxed));
        Redirection($name, function as *const (), &NEXT)
    }};
}

macro_rules! wrappers {
    ($($kind:ident $arguments:tt $($old:ident)* | $($new:ident)*;)*) => {
        $($(
            exported!(concat!("MPI_", stringify!($old)), $kind $arguments);
            exported!(concat!("PMPI_", stringify!($old)), $kind $arguments);
        )*)*

        fn redirections() -> Vec<Redirection> {
            vec![$(
                $(redirection!(concat!(stringify!($old), "_c"), $kind $arguments),)*
                $(
                    redirection!(stringify!($new), $kind $arguments),
                    redirection!(concat!(stringify!($new), "_c"), $kind $arguments),
                )*
            )*]
        }
    };
}

mpio_file_abi::communicating_calls!(wrappers);

intercept! {
    fn Abort(comm: Handle, code: c_int) {
        messages::before_abort();
        forward!(Abort(comm: Handle, code: c_int))
    }
}

/// Called when the host has started.
pub fn watch() {
    *MESSAGE_WATCH.lock() = redirect_new_libraries;
}

/// A job that was spawned can talk to its parent from the start.
pub fn look_for_parent() {
    let mut handle = mpi().abi.comm_null;
    let parent = &raw mut handle;
    // SAFETY: the signature is the standard's, and a handle of any host fits.
    unsafe { call_hidden!("PMPI_Comm_get_parent", (parent: *mut Handle) -> c_int) };
    if mpi().abi.clean(handle) != mpi().abi.comm_null {
        messages::meet_outsiders();
    }
}

/// Says whether every import is redirected.
fn redirect_new_libraries() -> bool {
    /// How many libraries had been loaded at the last time, and the answer then.
    static DONE: Mutex<(u64, bool)> = Mutex::new((0, false));
    let (loads, mut done) = (loader::load_count(), DONE.lock());
    if done.0 != loads {
        let mut all = redirections();
        all.sort_by_key(|it| it.0);
        let redirect = |import: imports::Import| {
            let name = import.name.trim_start_matches('P').strip_prefix("MPI_")?;
            let Redirection(_, wrapper, next) =
                &all[all.binary_search_by_key(&name, |it| it.0).ok()?];
            let own = mpi().library.function(&format!("PMPI_{name}"))?;
            next.store(own.addr().get(), Relaxed);
            // A profiler's definition stays, since it comes back through its own import.
            let of_host = mpi().library.function(&import.name);
            let is_profiled =
                Scope::GLOBAL.find(&import.name).is_some_and(|it| Some(it) != of_host);
            (!is_profiled || import.has_stub).then_some((import, *wrapper))
        };
        let found = imports::all(|name| name.starts_with(b"MPI_") || name.starts_with(b"PMPI_"));
        // SAFETY: a wrapper passes its arguments on to the function that was imported.
        let is_done =
            unsafe { imports::redirect(found.into_iter().filter_map(redirect).collect()) };
        *done = (loads, is_done);
    }
    done.1
}
