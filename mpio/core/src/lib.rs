//! A compact MPI for the processes of one machine.
//!
//! ```
//! let process = mpio_core::init()?;
//! let world = process.world();
//! let names = world.all_gather_bytes(format!("rank {}", world.rank()).as_bytes())?;
//! assert_eq!(names.len(), world.size());
//! process.finalize()?;
//! # Ok::<(), mpio_base::Error>(())
//! ```

mod channel;
mod collective;
mod communicator;
mod deadlock;
mod group;
pub mod launch;
mod op;
mod process;
mod request;
mod shm;
mod span;
mod transport;
mod wait;
mod window;

pub use collective::{Call, Collective};
pub use communicator::{Communicator, Mode};
pub use group::Group;
pub use op::{Op, Reduction};
pub use process::{Process, init, process};
pub use request::{Completer, Outcome, Request, Status};
pub use span::Span;
pub use transport::{Message, Pattern};
pub use window::{Lock, Target, Window};
