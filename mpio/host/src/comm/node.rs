//! The mailbox of this process, and the inboxes of its neighbours on the node.

use std::{
    collections::BTreeMap,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use mpio_base::{
    Segment,
    mailbox::{Inbox, Mailbox},
};
use parking_lot::Mutex;

use crate::{environment, mpi::mpi};

const RING_LEN: usize = 1 << 20;

/// The name of an inbox's memory, after its length. It is empty if the memory is private.
pub type Name = [u8; 48];

pub static NODE: LazyLock<Node> = LazyLock::new(Node::new);

pub struct Node {
    pub mailbox: Mailbox,
    pub name: Name,
    pub own: Neighbour,
    /// The processes that this one has met. Their memory stays mapped for good.
    neighbours: Mutex<BTreeMap<Name, Neighbour>>,
    population: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Neighbour {
    /// Its number in the mailbox.
    pub peer: usize,
    pub inbox: Inbox,
}

fn inbox_in(segment: Segment) -> Inbox {
    // SAFETY: the segment has this size, was zeroed and is never unmapped. Only its maker reads it.
    unsafe { Inbox::at(Box::leak(Box::new(segment)).start().as_ptr(), RING_LEN, 0) }
}

impl Node {
    fn new() -> Self {
        let (len, mut name) = (Inbox::size_for(RING_LEN), [0; size_of::<Name>()]);
        let shared =
            environment::is_enabled("MPIO_SHARED_MEMORY").then(|| Segment::create(len).ok());
        let inbox = inbox_in(match shared.flatten().filter(|(_, it)| it.len() < name.len()) {
            Some((segment, given)) => {
                name[0] = given.len() as u8;
                name[1..=given.len()].copy_from_slice(&given);
                segment
            }
            None => mpi().insist(Segment::private(len)),
        });
        let mailbox = Mailbox::new(inbox, ());
        let own = Neighbour { peer: mailbox.with(|(), outbox| outbox.add_peer(inbox)), inbox };
        let neighbours = Mutex::new([(name, own)].into());
        Self { mailbox, name, own, neighbours, population: AtomicUsize::new(1) }
    }

    /// Maps the inbox of a process on this machine, if it can.
    pub fn neighbour(&self, name: &Name) -> Option<Neighbour> {
        let given = name.get(1..=usize::from(name[0])).filter(|given| !given.is_empty())?;
        let mut neighbours = self.neighbours.lock();
        if !neighbours.contains_key(name) {
            let inbox = inbox_in(Segment::open(given, Inbox::size_for(RING_LEN)).ok()?);
            let peer = self.mailbox.with(|(), outbox| outbox.add_peer(inbox));
            neighbours.insert(*name, Neighbour { peer, inbox });
            self.population.store(neighbours.len(), Relaxed);
        }
        Some(neighbours[name])
    }

    /// Whether the processes that this one has met outnumber the machine's cores.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        // Not the cores of this process, since a host's launcher may bind each rank to one.
        // SAFETY: this only asks for a number.
        static CORES: LazyLock<usize> =
            LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } as usize);
        self.population.load(Relaxed) > *CORES
    }
}
