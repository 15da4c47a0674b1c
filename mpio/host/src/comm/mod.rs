//! The engine's messages: through shared memory within a node, and through the host between nodes.

mod link;
mod network;
mod post;
mod wait;

use std::sync::Arc;

use link::Link;
use mpio_base::{Bell, Comm, Identity, Progress, Result, Tag};
use network::Network;
use post::{Address, POST};
pub use wait::{Caller, nudge_host};

use crate::{
    abi::Handle,
    environment,
    mpi::{mpi, result},
};

/// The ranks of one open file.
struct Channel {
    network: Arc<Network>,
    address: Address,
    /// Unless all ranks are neighbours.
    link: Option<Arc<Link>>,
}

/// Does before the first open what needs no other rank.
pub fn prepare() {
    std::sync::LazyLock::force(&POST);
}

/// Collective.
pub fn open(comm: Handle) -> Result<Arc<dyn Comm>> {
    let network = Network::of(comm)?;
    let address = network.next_address();
    let is_spread = network.neighbours.len() < network.size;
    let link = is_spread.then(|| Link::open(comm, address)).transpose()?;
    Ok(Arc::new(Channel { network, address, link }))
}

/// Ends all use of the host, which is about to finalize.
pub fn finish() -> Result<()> {
    Caller.wait_until(&mut || !POST.has_backlog());
    wait::stop().and_then(|()| link::abandon_all())
}

impl Comm for Channel {
    fn rank(&self) -> usize {
        self.network.rank
    }

    fn size(&self) -> usize {
        self.network.size
    }

    fn neighbours(&self) -> &[usize] {
        &self.network.neighbours
    }

    fn host(&self) -> String {
        let mut name = [0; 512];
        let len = result(|len| mpi().processor_name(&mut name, len)).unwrap_or(0);
        String::from_utf8_lossy(&name[..len as usize]).into()
    }

    fn identity(&self) -> Identity {
        self.network.identity
    }

    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        match (self.network.station(to), &self.link) {
            _ if to == self.rank() => POST.deliver(self.address, tag, to, bytes),
            (Some(station), _) => POST.send(station, self.address, tag, self.rank(), bytes),
            (None, link) => {
                mpi().insist(link.as_ref().expect("there are other nodes").send(to, tag, bytes));
            }
        }
        wait::after_sending();
    }

    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)> {
        POST.take(self.address, tag, from).inspect(|_| wait::note_activity())
    }

    fn expect(&self, from: usize, tag: Tag, len: usize) {
        if let (None, Some(link)) = (self.network.station(from), &self.link) {
            mpi().insist(link.expect(from, tag, len));
        }
    }

    fn notify(&self, neighbour: usize) {
        wait::note_activity();
        self.network.station(neighbour).inspect(|station| station.ring());
    }

    fn bell(&self) -> &dyn Bell {
        &Caller
    }

    fn progress(&self) -> &Arc<Progress> {
        &wait::PROGRESS
    }

    fn is_concurrent(&self) -> bool {
        environment::is_concurrent()
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        match &self.link {
            Some(link) => {
                link.close();
                wait::poll_links();
            }
            None => POST.forget(self.address),
        }
    }
}
