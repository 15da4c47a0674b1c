//! The library that replaces MPI-IO in MPICH, Open MPI or an MPI with the standard interface.
//!
//! It exports the file routines over the host's handles. It also stands before the host's
//! `MPI_Init` ([`init`]), its wait and test calls ([`completion`]) and its communication
//! ([`messages`]), which it passes on.
//! Where it cannot or should not serve, it steps [`aside`].

mod aside;
mod bindings;
mod completion;
mod datatype;
mod ending;
mod error;
mod handler;
mod host;
mod hosted;
mod imports;
mod info;
mod init;
mod intercept;
mod messages;
mod profiler;
mod request;
mod state;
mod status;
