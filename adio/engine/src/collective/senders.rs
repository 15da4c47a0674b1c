//! Before the first window moves, each node and each aggregator learns whom to wait for.

use std::collections::BTreeMap;

use futures_lite::future::or;

use super::two_phase::TwoPhase;
use crate::{
    group::{Routine, Topic},
    plan::StepCounts,
};
use mpio_base::{Result, wire};

impl TwoPhase<'_> {
    /// Adds up the steps of the node's ranks.
    pub(super) async fn count_node(&self, mine: &StepCounts) -> Result<StepCounts> {
        let (group, node) = (&self.file.group, &self.file.node);
        if group.rank != node.leader() {
            group.send(node.leader(), Topic::Node, wire::encode(mine));
            return wire::decode(&group.receive(Some(node.leader()), Topic::Node).await.1);
        }
        let mut sum = mine.clone();
        for &rank in node.followers() {
            let theirs = wire::decode(&group.receive(Some(rank), Topic::Node).await.1)?;
            sum = StepCounts::sum([sum, theirs]);
        }
        node.tell(group, &wire::encode(&sum));
        Ok(sum)
    }

    /// Each leader tells only the aggregators that it has data for, and waits for their receipts.
    /// So when all ranks have met after that, an aggregator has heard from every node it will.
    pub(super) async fn count_nodes(&self, routine: Routine) -> Result<StepCounts> {
        let group = &self.file.group;
        let mut announcements = BTreeMap::<usize, StepCounts>::new();
        for (step, _) in self.windows.iter().take_while(|_| group.rank == self.file.node.leader()) {
            announcements.entry(self.aggregator(step)).or_default().push(self.domains.round(step));
        }
        let announce = async {
            for (&aggregator, rounds) in &announcements {
                group.send(aggregator, Topic::Announce, wire::encode(rounds));
            }
            for _ in &announcements {
                group.receive(None, Topic::Acknowledge).await;
            }
            group.confirm(routine, Ok(())).await
        };
        let mut heard = Vec::new();
        let listen = async {
            loop {
                let (leader, message) = group.receive(None, Topic::Announce).await;
                group.send(leader, Topic::Acknowledge, Vec::new());
                heard.push(wire::decode(&message)?);
            }
        };
        or(announce, listen).await?;
        Ok(StepCounts::sum(heard))
    }
}
