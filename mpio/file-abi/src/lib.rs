//! The MPI_File entry points, generic over the MPI beneath.
//!
//! This crate is internal to mpio. Its interface may change in any release.

mod communication;
mod export;
#[doc(hidden)]
pub mod file;
mod gpu;
mod guard;
mod handle;
mod host;
mod pointer;

pub use communication::communication_of;
pub use export::{Raise, enter};
pub use file::{
    FileHandle, Files,
    access::take_over,
    handler::OnFile,
    open::{DECLINED, finalize},
};
pub use guard::guard;
pub use handle::Table;
pub use host::{Constants, Done, HandlerFunction, Host};
pub use mpio_engine::messages;
pub use pointer::{Array, In, Out, OutArray, Text, length};
