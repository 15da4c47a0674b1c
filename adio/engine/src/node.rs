//! The ranks that share memory with this one. The lowest is their leader.

use crate::team::{Team, Topic};
use mpio_base::{Result, Segment, wire};

pub(crate) struct Node {
    /// In ascending order.
    pub ranks: Vec<usize>,
}

impl Node {
    /// This rank's machine, or with `ranks_per_node` its part of it.
    pub fn new(team: &Team, ranks_per_node: Option<u64>) -> Self {
        let mut parts = team
            .comm
            .neighbours()
            .chunks(ranks_per_node.map_or(usize::MAX, |ranks| ranks as usize));
        Self {
            ranks: parts.find(|part| part.contains(&team.rank)).map_or(vec![team.rank], Vec::from),
        }
    }

    pub fn leader(&self) -> usize {
        self.ranks[0]
    }

    pub fn followers(&self) -> &[usize] {
        &self.ranks[1..]
    }

    /// Gives all ranks of the node the same zeroed memory. They all call this, and the leader
    /// keeps its segment, name and all, until it knows that the others have returned.
    pub async fn share(&self, team: &Team, len: usize) -> Result<Segment> {
        if self.followers().is_empty() {
            return Segment::private(len);
        }
        if team.rank != self.leader() {
            let (_, message) = team.receive(Some(self.leader()), Topic::Node).await;
            return team.comm.attach(&wire::decode::<Result<Vec<u8>>>(&message)??, len);
        }
        let made = team.comm.share(len);
        self.tell(team, &wire::encode(&made.as_ref().map(|(_, name)| name)));
        Ok(made?.0)
    }

    /// Sends the leader's message to the others.
    pub fn tell(&self, team: &Team, message: &[u8]) {
        for &rank in self.followers() {
            team.send(rank, Topic::Node, message.to_vec());
        }
    }
}
