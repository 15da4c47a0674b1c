//! The standalone C library, with the binary interface of MPICH.
//!
//! Each kind of handle is a type whose `get` checks it. An entry point decodes its arguments,
//! calls the core, and names in square brackets the object whose error handler hears of a failure.

mod attribute;
mod buffer;
mod buffered;
mod collective;
mod comm;
mod completion;
mod constants;
mod constructor;
mod contents;
mod datatype;
mod environment;
mod errhandler;
mod error;
mod file;
mod group;
mod handle;
mod info;
mod message;
mod op;
mod pack;
mod request;
mod rival;
mod status;
mod tool;
mod topology;
mod unsupported;
mod window;
