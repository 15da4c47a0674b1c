//! The host: another MPI library that mpio finds in the process at run time. This crate calls its
//! functions ([`mpi`]), knows its constants ([`abi`]), and gives the I/O engine a communicator over
//! it ([`comm`]). For the Rust API it also loads a host ([`load`]) and runs it ([`group`]).
//!
//! This crate is internal to mpio. Its interface may change in any release.

pub mod abi;
pub mod comm;
pub mod environment;
pub mod group;
pub mod job;
pub mod library;
pub mod load;
pub mod mpi;

// Handles that are `int`s travel in the low half of a word.
const _: () = assert!(cfg!(all(target_endian = "little", target_pointer_width = "64")));
