//! The engine's messages: through shared memory within a node, and through the host between nodes.

mod link;
mod node;
mod ranks;
mod wait;

use std::sync::{Arc, LazyLock};

use link::Link;
use mpio_base::{Bell, Comm, Identity, Progress, Result, Tag, wait::note_activity};
use node::NODE;
use parking_lot::Mutex;
use ranks::Ranks;
pub(crate) use ranks::{derive, gather};
pub use wait::{Caller, nudge_host};

use crate::{
    abi::{Family, Handle},
    environment,
    mpi::mpi,
};

/// Answers [`Comm::sees_messages`]. Whoever stands between the program and the host sets it.
pub static MESSAGE_WATCH: Mutex<fn() -> bool> = Mutex::new(|| false);

/// The ranks of one open file.
struct Channel {
    number: u64,
    /// Unless all ranks are neighbours.
    link: Option<Arc<Link>>,
    /// It comes after the link, because dropping it frees the links that nothing holds.
    ranks: Arc<Ranks>,
}

/// Called when the host has started. Does before the first open what needs no other rank.
pub fn prepare() {
    wait::resume();
    LazyLock::force(&NODE);
}

/// Collective. It fails on all ranks if the host has no communicator left for it.
pub fn open(comm: Handle) -> Result<Arc<dyn Comm>> {
    let ranks = Ranks::of(comm)?;
    let (number, link) = ranks.open(comm)?;
    link.iter().for_each(|link| link.add_file());
    Ok(Arc::new(Channel { number, link, ranks }))
}

/// Ends all use of the host, which is about to finalize.
pub fn finish() -> Result<()> {
    Caller.wait_until(&mut || !NODE.mailbox.has_backlog());
    ranks::KEY.forget();
    wait::stop().and_then(|()| link::abandon_all())
}

impl Comm for Channel {
    fn rank(&self) -> usize {
        self.ranks.rank
    }

    fn size(&self) -> usize {
        self.ranks.size
    }

    fn neighbours(&self) -> &[usize] {
        &self.ranks.neighbours
    }

    fn has_all_nodes(&self) -> bool {
        self.is_whole_job()
    }

    fn is_whole_job(&self) -> bool {
        self.ranks.spans_job
    }

    fn sees_messages(&self) -> bool {
        let watch = *MESSAGE_WATCH.lock();
        watch()
    }

    fn follows_ompio(&self) -> bool {
        matches!(mpi().abi.family, Family::OpenMpi { .. })
    }

    fn host(&self) -> String {
        self.ranks.host_name.clone()
    }

    fn identity(&self) -> Identity {
        self.ranks.identity
    }

    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        match (self.ranks.neighbour(to), &self.link) {
            _ if to == self.rank() => NODE.mailbox.deliver(self.number, tag, to, bytes),
            (Some(to), _) => NODE.mailbox.send(to.peer, self.number, tag, self.rank(), bytes),
            (None, link) => {
                let link = link.as_ref().expect("there are other nodes");
                mpi().insist(link.send(to, self.number, tag, bytes));
                note_activity();
            }
        }
        wait::hand_over_unsent();
    }

    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)> {
        NODE.mailbox.receive(self.number, tag, from)
    }

    fn expect(&self, from: usize, tag: Tag, len: usize) {
        if let (None, Some(link)) = (self.ranks.neighbour(from), &self.link) {
            mpi().insist(link.expect(from, self.number, tag, len));
        }
    }

    fn notify(&self, neighbour: usize) {
        note_activity();
        self.ranks.neighbour(neighbour).inspect(|neighbour| neighbour.inbox.bell().ring());
    }

    fn bell(&self) -> &dyn Bell {
        &Caller
    }

    fn progress(&self) -> &Arc<Progress> {
        &wait::PROGRESS
    }

    /// Within a node, no message goes through the host.
    fn is_concurrent(&self) -> bool {
        self.link.is_none() || environment::is_concurrent()
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.link.iter().for_each(|link| link.remove_file());
        NODE.mailbox.close(self.number);
    }
}
