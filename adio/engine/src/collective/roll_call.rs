//! Before the first window moves, each node and each aggregator learns whom to wait for.

use std::collections::BTreeMap;

use futures_lite::future::or;

use super::TwoPhase;
use crate::{
    plan::Census,
    team::{Call, Topic},
};
use mpio_base::{Result, wire};

impl TwoPhase<'_> {
    /// Adds up the steps of the node's ranks.
    pub(super) async fn count_node(&self, mine: &Census) -> Result<Census> {
        let (team, node) = (&self.file.team, &self.file.node);
        if team.rank != node.leader() {
            team.send(node.leader(), Topic::Node, wire::encode(mine));
            return wire::decode(&team.receive(Some(node.leader()), Topic::Node).await.1);
        }
        let mut sum = mine.clone();
        for &rank in node.followers() {
            let theirs = wire::decode(&team.receive(Some(rank), Topic::Node).await.1)?;
            sum = Census::sum([sum, theirs]);
        }
        node.tell(team, &wire::encode(&sum));
        Ok(sum)
    }

    /// Each leader tells only the aggregators that it has data for, and waits for their receipts.
    /// So when all ranks have met after that, an aggregator has heard from every node it will.
    pub(super) async fn count_nodes(&self, call: Call) -> Result<Census> {
        let team = &self.file.team;
        let mut announcements = BTreeMap::<usize, Census>::new();
        for (step, _) in self.windows.iter().take_while(|_| team.rank == self.file.node.leader()) {
            announcements.entry(self.aggregator(step)).or_default().push(self.domains.round(step));
        }
        let announce = async {
            for (&aggregator, rounds) in &announcements {
                team.send(aggregator, Topic::Announce, wire::encode(rounds));
            }
            for _ in &announcements {
                team.receive(None, Topic::Acknowledge).await;
            }
            team.confirm(call, Ok(())).await
        };
        let mut heard = Vec::new();
        let listen = async {
            loop {
                let (leader, message) = team.receive(None, Topic::Announce).await;
                team.send(leader, Topic::Acknowledge, Vec::new());
                heard.push(wire::decode(&message)?);
            }
        };
        or(announce, listen).await?;
        Ok(Census::sum(heard))
    }
}
