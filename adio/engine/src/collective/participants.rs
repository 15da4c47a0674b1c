//! What the ranks of one open have set up together for collective reads and writes.

use std::sync::{Arc, atomic::AtomicBool};

use mpio_base::Result;
use parking_lot::Mutex;

use super::ring::{Ring, slot_sizes};
use crate::{
    cache::Handle,
    driver::Direction,
    group::{All, Group, Node, Routine},
    plan::Aggregators,
    store::{Request, Store},
};

/// The ring grows no larger than this for the sake of requests in flight.
const MOST_IN_FLIGHT: u64 = 24 << 20;

pub(crate) struct Collective {
    pub group: Group,
    pub store: Arc<Store>,
    pub node: Node,
    pub aggregators: Aggregators,
    /// Made by the first call that aggregates.
    pub(super) ring: Mutex<Option<Ring>>,
    pub cache: Arc<Handle>,
    /// Whether rank 0 has left the last small write to the ranks, which then withhold the bytes of the next.
    pub(super) withholds: AtomicBool,
}

impl Collective {
    pub fn new(group: Group, store: Store, node: Node, aggregators: Aggregators) -> Self {
        let store = Arc::new(store);
        let cache = Handle::new(Arc::clone(&store), &group.comm, group.name.clone());
        Self {
            group,
            store,
            node,
            aggregators,
            ring: Mutex::default(),
            cache,
            withholds: false.into(),
        }
    }

    /// Hands this rank's writes to the server, and says whether it has made any since the last time.
    /// If it has, all ranks must [expire](Self::expire) their caches after the next agreement.
    pub async fn flush(&self) -> Result<bool> {
        Ok(self.store.submit(Request::Flush).await? == 1)
    }

    /// Makes this rank's next read see what the others have flushed.
    #[inline]
    pub async fn expire(&self) {
        if self.store.platform.has_several_caches() {
            self.store.submit(Request::Refresh).await.expect("it is only noted");
        }
    }

    /// The node's aggregators, or else its leader.
    pub(super) fn forwarders(&self, direction: Direction) -> Vec<usize> {
        let here: Vec<usize> =
            self.aggregators.ranks(direction).filter(|rank| self.node.has(*rank)).collect();
        if here.is_empty() { vec![self.node.leader()] } else { here }
    }

    /// Follows the last agreement of a call that has used the ring.
    pub(super) fn rest_ring(&self) {
        self.ring
            .lock()
            .iter()
            .filter(|_| self.group.rank == self.node.leader())
            .for_each(Ring::rest);
    }

    /// Collective. Gives the ring, unless some rank
    /// cannot get the memory for it.
    pub(super) async fn take_ring(
        &self,
        (routine, direction): (Routine, Direction),
        window: u64,
    ) -> Result<Option<Ring>> {
        let kept = self.ring.lock().take().filter(|ring| ring.window_size() == window);
        if kept.is_some() {
            return Ok(kept);
        }
        // An aggregator's window keeps its slot while it is in flight, and so may those of other nodes
        // between them. Two more windows are being filled meanwhile.
        let here = self.aggregators.ranks(direction).filter(|rank| self.node.has(*rank)).count();
        let busy = self.aggregators.count(direction).min(2 * here).max(1);
        let in_flight =
            (busy * self.store.platform.profile.depth).min((MOST_IN_FLIGHT / window) as usize);
        let slots = in_flight.max(here).max(2) + 2;
        let (body, head) = slot_sizes(window);
        let segment = self.node.share(&self.group, slots * (body + head)).await.ok();
        let All(everywhere) = self.group.agree(routine, Ok(All(segment.is_some())), Ok).await?;
        Ok(segment.filter(|_| everywhere).map(|mut segment| {
            segment.withdraw();
            Ring::new(segment, slots, window)
        }))
    }
}
