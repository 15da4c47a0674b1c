//! What the engine needs from the MPI beneath it: messages, a way to wait, and shared memory.
//!
//! The engine's futures use no wakers. One is pending only while it waits for a message, for
//! [`Comm::notify`] or for [`Bell::ring`], so whoever drives it polls it again after any of them.

use std::sync::Arc;

use crate::{Progress, Result, Segment};

/// Separates the kinds of message on one [`Comm`]. The engine uses values below 32.
pub type Tag = u8;

/// A message with this tag or a higher one is for a [service](Progress::spawn_service). No other
/// wakes a progress thread that has only services.
pub const FIRST_SERVICE_TAG: Tag = 16;

/// The ranks of one collective open, with a message space that nothing else uses.
///
/// Messages from one rank with one tag arrive in order. A transport that breaks ends the job,
/// as MPI's own does, so sending and receiving have no errors.
pub trait Comm: Send + Sync {
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// The ranks that can share memory with this one, itself included, in ascending order.
    fn neighbours(&self) -> &[usize];

    /// Whether it is certain that the job has no rank on any other node than those of this `Comm`.
    fn has_all_nodes(&self) -> bool {
        false
    }

    /// Whether it has every rank of the job.
    fn is_whole_job(&self) -> bool;

    /// Whether the engine is told of all the program's own communication from now on.
    fn sees_messages(&self) -> bool {
        true
    }

    /// Whether the host's own I/O is Open MPI's, so that its programs may count on what that allows.
    fn follows_ompio(&self) -> bool {
        false
    }

    /// The name that `cb_config_list` knows this machine by.
    fn host(&self) -> String;

    /// Who this process is in a trace.
    fn identity(&self) -> Identity {
        Identity { job: std::os::unix::process::parent_id().into(), rank: self.rank() }
    }

    /// Sends a message of any size, also to this rank itself, without waiting for the receiver.
    /// It may need [`Bell::wait_until`] to get under way; dropping the `Comm` does not lose it.
    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>);

    /// Takes the oldest whole message with this tag, from one rank or from any, and its sender.
    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)>;

    /// Announces a message that will be asked for, so that it can arrive while this rank does I/O.
    fn expect(&self, _from: usize, _tag: Tag, _len: usize) {}

    /// Makes a neighbour look again at shared memory that this rank has just changed. This is
    /// called often and should cost little while that rank is awake.
    fn notify(&self, neighbour: usize);

    /// How this process waits.
    fn bell(&self) -> &dyn Bell;

    /// The progress thread of this process.
    fn progress(&self) -> &Arc<Progress>;

    /// Whether the progress thread may use this `Comm` while the program makes MPI calls.
    fn is_concurrent(&self) -> bool {
        true
    }

    /// Makes zeroed memory that neighbours can attach by the returned name.
    fn share(&self, len: usize) -> Result<(Segment, Vec<u8>)> {
        Segment::create(len)
    }

    /// Maps what a neighbour made with [`Comm::share`] and still holds.
    fn attach(&self, name: &[u8], len: usize) -> Result<Segment> {
        Segment::open(name, len)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// The same in all processes of a job, and different from one job to the next.
    pub job: u64,
    /// The rank in the whole job.
    pub rank: usize,
}

/// Tells a process from the earlier ones with its id, such as those of an earlier container.
pub fn process_number(id: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    // The time of its start is field 22, and the name in brackets is field 2.
    let start = status.rsplit(')').next().and_then(|rest| rest.split_whitespace().nth(19));
    start.and_then(|ticks| ticks.parse::<u64>().ok()).unwrap_or(0) << 22 | u64::from(id)
}

/// The one place where the threads of a process sleep.
pub trait Bell: Send + Sync {
    /// Calls `done` until it returns true, and keeps all messages of the process moving
    /// meanwhile. It may sleep between calls, but not past a message, a [`Comm::notify`] or a
    /// [`Bell::ring`] that came after the last call began. Several threads may wait at once, and
    /// `done` may send, receive, wait and do long I/O, so no lock is held around it. A thread of the
    /// program calls it at least once a second. A progress thread that has only
    /// [services](Progress::spawn_service) sleeps through more.
    fn wait_until(&self, done: &mut dyn FnMut() -> bool);

    /// Wakes the threads of this process that are in [`Bell::wait_until`].
    fn ring(&self);

    /// Called before a thread goes back to the program. Waits for the messages that would otherwise
    /// stand still until its next call.
    fn settle(&self) {}

    /// Whether this thread can spin without keeping another from its work.
    fn has_own_core(&self) -> bool {
        false
    }
}
