//! The Fortran bindings of the standalone library. The crate is internal to mpio. Its build script
//! makes these files under [`PREFIX`].
//!
//! | File | Is |
//! |---|---|
//! | `lib/libmpifort.so.12` | The procedures of all three bindings, with MPICH's names |
//! | `include/mpif.h` | The constants |
//! | `include/mpio_modules.f90` | The source of `mpi` and `mpi_f08`, which `mpio fc` compiles |
//!
//! All three come from the prototypes and constants of `mpi.h`, so a function that C gains is in
//! Fortran too. The library is C that converts arguments and calls the C function. So building it
//! needs no Fortran compiler, and a profiler of the C functions sees Fortran's calls.

pub const PREFIX: &str = env!("OUT_DIR");
