//! The library that replaces MPI-IO in MPICH and Open MPI.
