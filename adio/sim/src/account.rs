//! What the ranks have sent and transferred, in totals and one by one.

use std::{collections::HashSet, ops::Range, time::Duration};

use mpio_base::Tag;
use mpio_engine::{Direction, driver::Lock};

/// The totals of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    /// Modelled time until the last rank has finished. Work within a node takes none.
    pub time: Duration,
    pub messages: u64,
    /// The most messages that one rank has sent.
    pub most_messages: u64,
    pub message_bytes: u64,
    /// The bytes of those messages that left their node.
    pub network_bytes: u64,
    /// Reads and writes of one contiguous range.
    pub requests: u64,
    pub file_bytes: u64,
    /// How many ranks have made a request.
    pub io_ranks: usize,
    /// How often a node used a stripe that another node wrote last.
    pub lock_conflicts: u64,
    /// The most ranks that one target has heard from.
    pub most_target_clients: usize,
    /// The most transfers that one rank's workers have had in flight at once.
    pub most_in_flight: usize,
    /// Byte-range locks that were asked for.
    pub locks: u64,
    /// How many ranks have opened the file.
    pub opens: u64,
}

/// Every message and request of one run, in the order in which they were made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub messages: Vec<Message>,
    pub transfers: Vec<Transfer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    pub from: usize,
    pub to: usize,
    pub tag: Tag,
    pub len: usize,
}

/// A request for one contiguous range of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub rank: usize,
    pub direction: Direction,
    pub range: Range<u64>,
    /// The kind of lock that the rank held meanwhile.
    pub lock: Option<Lock>,
}

#[derive(Default)]
pub(crate) struct Account {
    pub costs: Costs,
    /// Kept only in a recorded simulation.
    pub record: Option<Record>,
    sent: Vec<u64>,
    /// Pairs of a target and a rank.
    clients: HashSet<(u64, usize)>,
}

impl Account {
    pub fn new(ranks: usize, recorded: bool) -> Self {
        Self { sent: vec![0; ranks], record: recorded.then(Record::default), ..Self::default() }
    }

    pub fn message(&mut self, message: Message, leaves_node: bool) {
        self.sent[message.from] += 1;
        self.costs.messages += 1;
        self.costs.message_bytes += message.len as u64;
        self.costs.network_bytes += message.len as u64 * u64::from(leaves_node);
        self.record.iter_mut().for_each(|record| record.messages.push(message));
    }

    pub fn transfer(&mut self, transfer: Transfer) {
        self.costs.requests += 1;
        self.costs.file_bytes += transfer.range.end - transfer.range.start;
        if let Some(record) = &mut self.record {
            record.transfers.push(transfer);
        }
    }

    pub fn client(&mut self, target: u64, rank: usize) {
        self.clients.insert((target, rank));
    }

    pub fn totals(&self) -> Costs {
        let (mut targets, ranks): (Vec<u64>, HashSet<usize>) = self.clients.iter().copied().unzip();
        targets.sort_unstable();
        Costs {
            most_messages: self.sent.iter().copied().max().unwrap_or(0),
            io_ranks: ranks.len(),
            most_target_clients: targets.chunk_by(u64::eq).map(<[u64]>::len).max().unwrap_or(0),
            ..self.costs.clone()
        }
    }
}
