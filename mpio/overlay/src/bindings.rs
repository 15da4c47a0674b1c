//! The functions through which the hosts' Fortran and C++ bindings make an error handler for files.

use std::{ffi::c_int, sync::OnceLock};

use mpio_base::{Class, Error, Result};
use mpio_file_abi::{Host, OnFile, Out, enter};
use mpio_host::{abi::Handle, mpi::mpi};

use crate::{
    aside::{call_hidden, is_aside, step_aside},
    handler::{Action, CxxCaller, FortranFunction, StatefulFunction, call_through, create},
    host::Overlay,
};

fn create_with(action: Option<Action>, give: impl Fn(Handle) -> Result<()>) -> c_int {
    let null = || Error::new(Class::Arg, "the function is null");
    let mut body = || give(create(action.ok_or_else(null)?)?);
    enter("MPI_File_create_errhandler", &mut body, &OnFile::<Overlay>::null)
}

fn to_integer(handler: Handle) -> c_int {
    type Function = extern "C" fn(Handle) -> c_int;
    mpi().abi.errhandler_to_integer.map_or(handler.0 as c_int, |name| {
        // SAFETY: the adapter names a function of this signature.
        unsafe { mpi().function::<Function>(&OnceLock::new(), name)(handler) }
    })
}

/// A handler is never destroyed, so the function that would free its state is not needed.
macro_rules! stateful_entries {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            function: Option<StatefulFunction>,
            destructor: usize,
            state: usize,
            out: Out<Handle>,
        ) -> c_int {
            step_aside!(stringify!($name), (
                function: Option<StatefulFunction>, destructor: usize, state: usize, out: Out<Handle>
            ) -> c_int);
            let action = function.map(|function| Action::Stateful(function, state));
            create_with(action, |handle| Overlay::give(handle, out))
        }
    )*};
}

stateful_entries!(MPIX_File_create_errhandler_x PMPIX_File_create_errhandler_x);

/// Open MPI's Fortran bindings make their handlers without the C function.
macro_rules! fortran_entries {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(function: Option<FortranFunction>, out: Out<c_int>, code: Out<c_int>) {
            step_aside!(stringify!($name), (
                function: Option<FortranFunction>, out: Out<c_int>, code: Out<c_int>
            ) -> ());
            let give = |handle| out.set(to_integer(handle));
            // The last argument is optional.
            let _ = code.set(create_with(function.map(Action::Fortran), give));
        }
    )*};
}

fortran_entries! {
    ompi_file_create_errhandler_f mpi_file_create_errhandler_ pmpi_file_create_errhandler_
    mpi_file_create_errhandler__ pmpi_file_create_errhandler__
}

/// Before MPICH 4.3, its C++ binding makes a C handler of the program's function, and then says here
/// how to call that.
#[unsafe(no_mangle)]
extern "C" fn MPII_Errhandler_set_cxx(handler: Handle, caller: CxxCaller) {
    if !is_aside() {
        call_through(mpi().abi.clean(handler), caller);
    }
    // SAFETY: these are the binding's arguments to the same function.
    unsafe { call_hidden!("MPII_Errhandler_set_cxx", (handler: Handle, caller: CxxCaller) -> ()) }
}
