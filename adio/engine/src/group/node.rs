//! The ranks that share memory with this one. The lowest is their leader.

use mpio_base::{Result, Segment, wire};

use super::{Group, Topic};

pub(crate) struct Node {
    /// In ascending order.
    pub ranks: Vec<usize>,
}

impl Node {
    /// This rank's machine, or with `ranks_per_node` its part of it.
    pub fn new(group: &Group, ranks_per_node: Option<u64>) -> Self {
        let mut parts = group
            .comm
            .neighbours()
            .chunks(ranks_per_node.map_or(usize::MAX, |ranks| ranks as usize));
        Self {
            ranks: parts
                .find(|part| part.contains(&group.rank))
                .map_or(vec![group.rank], Vec::from),
        }
    }

    pub fn leader(&self) -> usize {
        self.ranks[0]
    }

    pub fn has(&self, rank: usize) -> bool {
        self.ranks.binary_search(&rank).is_ok()
    }

    pub fn followers(&self) -> &[usize] {
        &self.ranks[1..]
    }

    /// Gives all ranks of the node the same zeroed memory. They all call this, and the leader
    /// keeps its segment, name and all, until it knows that the others have returned.
    pub async fn share(&self, group: &Group, len: usize) -> Result<Segment> {
        if self.followers().is_empty() {
            return Segment::private(len);
        }
        if group.rank != self.leader() {
            let (_, message) = group.receive(Some(self.leader()), Topic::Node).await;
            return group.comm.attach(&wire::decode::<Result<Vec<u8>>>(&message)??, len);
        }
        let made = group.comm.share(len);
        self.tell(group, &wire::encode(&made.as_ref().map(|(_, name)| name)));
        Ok(made?.0)
    }

    /// Sends the leader's message to the others.
    pub fn tell(&self, group: &Group, message: &[u8]) {
        for &rank in self.followers() {
            group.send(rank, Topic::Node, message.to_vec());
        }
    }
}
