//! Messages between the processes of one node, through shared memory.
//!
//! Each process has one [`Inbox`] that all the others write frames to, and one [`Mailbox`] with
//! which it sends and receives. The mailbox itself keeps the I/O engine's messages, by channel and
//! tag, until they are asked for. It hands any other frame to a [`Protocol`], which is how mpio's
//! own MPI carries the program's messages through the same inbox.

mod channels;
mod doorbell;
mod endpoint;
mod inbox;
mod outbox;
mod queue;
mod sync;

pub use doorbell::{Doorbell, Ticket};
pub use endpoint::{Mailbox, Protocol};
pub use inbox::Inbox;
pub use outbox::{CONTINUED, Outbox, Payload, RESERVED_BITS};
pub use queue::Label;
