//! Stands between the program and a function that remains the host's.

/// Exports the two names of a function.
///
/// A profiler that comes later in the search order is called instead under the `MPI_` name, and
/// returns here through the `PMPI_` one. An error handler's C++ exception passes through both.
macro_rules! intercept {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        const _: () = {
            use std::{ffi::c_int, sync::LazyLock};

            type Function = unsafe extern "C-unwind" fn($($type),*) -> c_int;

            #[inline(never)]
            unsafe extern "C-unwind" fn body($($argument: $type),*) -> c_int $body

            #[unsafe(export_name = concat!("MPI_", stringify!($name)))]
            unsafe extern "C-unwind" fn plain($($argument: $type),*) -> c_int {
                $crate::aside::step_aside!(concat!("MPI_", stringify!($name)), ($($argument: $type),*) -> c_int);
                static NEXT: LazyLock<Function> = LazyLock::new(|| {
                    let wrapper = mpio_host::mpi::mpi().library.wrapper(concat!("MPI_", stringify!($name)));
                    // SAFETY: a profiler's function has the standard's signature.
                    wrapper.map_or(body, |symbol| unsafe { std::mem::transmute_copy(&symbol) })
                });
                // SAFETY: these are the program's arguments to the same function.
                unsafe { NEXT($($argument),*) }
            }

            #[unsafe(export_name = concat!("PMPI_", stringify!($name)))]
            unsafe extern "C-unwind" fn profiled($($argument: $type),*) -> c_int {
                $crate::aside::step_aside!(concat!("PMPI_", stringify!($name)), ($($argument: $type),*) -> c_int);
                // SAFETY: as above.
                unsafe { body($($argument),*) }
            }
        };
    )*};
}

/// Calls a function of the host with the program's arguments, and gives its code.
macro_rules! forward {
    ($name:ident($($argument:ident: $type:ty),*)) => {{
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        type Function = unsafe extern "C-unwind" fn($($type),*) -> std::ffi::c_int;
        let name = concat!("PMPI_", stringify!($name));
        // SAFETY: the signature is the standard's, and the arguments are the program's.
        unsafe { mpio_host::mpi::mpi().function::<Function>(&ADDRESS, name)($($argument),*) }
    }};
}

pub(crate) use {forward, intercept};
