//! Messages between the processes of one node, through shared memory.

pub mod doorbell;
pub mod queue;
mod sync;
