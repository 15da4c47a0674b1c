//! The standalone C library, with the binary interface of MPICH. That interface is all that it
//! promises: the crate is internal to mpio, and has no Rust API.
//!
//! Each kind of handle is a type whose `get` checks it. An entry point decodes its arguments,
//! calls the core, and names in square brackets the object whose error handler gets a failure.
//!
//! The modules below are grouped in layers, and none uses a later group.

// The state of the process, and errors.
mod constants;
mod errhandler;
mod error;
mod handle;
mod process;

// What communicators and calls are made from.
mod attribute;
mod buffer;
mod datatype;
mod f90;
mod group;
mod info;
mod op;
mod request;
mod section;
mod status;
mod topology;

// Communicators, and the calls that use the objects above.
mod buffered;
mod caching;
mod cartesian;
mod collective;
mod comm;
mod completion;
mod constructor;
mod contents;
mod environment;
mod extensions;
mod file;
mod graph;
mod link_check;
mod message;
mod mpi_t;
mod neighbor;
mod pack;
mod unsupported;
mod window;
