//! A compact MPI for the processes of one machine.
//!
//! This crate is internal to mpio. Its interface may change in any release.
//!
//! ```
//! let process = mpio_core::init()?;
//! let world = process.world();
//! let names = world.all_gather_bytes(format!("rank {}", world.rank()).as_bytes())?;
//! assert_eq!(names.len(), world.size());
//! process.finalize()?;
//! # Ok::<(), mpio_base::Error>(())
//! ```

mod call;
mod channel;
mod collective;
mod communicator;
mod deadlock;
mod group;
mod job_memory;
pub mod launch;
mod op;
mod outcome;
mod process;
mod request;
mod runtime;
mod span;
mod transport;
mod window;

pub use call::Call;
pub use collective::Collective;
pub use communicator::{Communicator, Mode};
pub use group::Group;
pub use op::{Op, Reduction};
pub use outcome::{Outcome, Status};
pub use process::{Process, init, process};
pub use request::{Completer, Request};
pub use runtime::Runtime;
pub use span::Span;
pub use transport::{Message, Pattern};
pub use window::{Lock, Target, Window};
