//! The machine that is simulated: its nodes, its network and its file system.

use std::time::Duration;

use mpio_engine::driver::{Profile, Striping};

/// The most ranks, and the most targets, of a simulation.
const MOST: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Machine {
    pub ranks: usize,
    /// The most ranks of one node. Node `i` is the host `node{i}`.
    pub ranks_per_node: usize,
    pub placement: Placement,
    pub network: Network,
    pub file_system: FileSystem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Consecutive ranks fill one node after another.
    Blocks,
    /// Ranks are dealt to the nodes in turn.
    RoundRobin,
}

#[derive(Clone, Copy, Debug)]
pub struct Network {
    pub latency: Duration,
    /// Bytes a second into each node, and as many out of it. File data takes its share.
    pub bandwidth: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct FileSystem {
    /// What the driver reports, but for the costs, which follow from the times below. A file without
    /// striping lies on one target.
    pub profile: Profile,
    /// What a rank waits for each contiguous request, besides the time of its bytes.
    pub latency: Duration,
    /// Bytes a second of each target.
    pub bandwidth: f64,
    /// What a target loses when a node uses a stripe that another node wrote last.
    pub lock_handover: Duration,
}

impl Machine {
    /// A cluster with links of 100 Gbit/s, and 16 targets of 1 GB/s with stripes of 1 MiB.
    pub fn new(ranks: usize, ranks_per_node: usize) -> Self {
        let striping = Some(Striping { unit: 1 << 20, targets: 16 });
        Self {
            ranks,
            ranks_per_node,
            placement: Placement::Blocks,
            network: Network { latency: Duration::from_micros(2), bandwidth: 12.5e9 },
            file_system: FileSystem {
                profile: Profile { striping, ..Profile::REMOTE },
                latency: Duration::from_micros(100),
                bandwidth: 1e9,
                lock_handover: Duration::from_micros(500),
            },
        }
    }

    pub fn nodes(&self) -> usize {
        self.ranks.div_ceil(self.ranks_per_node)
    }

    pub fn node_of(&self, rank: usize) -> usize {
        match self.placement {
            Placement::Blocks => rank / self.ranks_per_node,
            Placement::RoundRobin => rank % self.nodes(),
        }
    }

    pub(crate) fn profile(&self) -> Profile {
        let FileSystem { profile, latency, bandwidth, .. } = self.file_system;
        let cost = (latency.as_secs_f64() * bandwidth).min(1e12) as u64;
        let is_stale_at_open = profile.cache.keeps_reads();
        Profile { request_cost: cost, lock_cost: cost, is_stale_at_open, ..profile }
    }

    pub(crate) fn striping(&self) -> Striping {
        self.file_system.profile.striping.unwrap_or(Striping { unit: 1 << 20, targets: 1 })
    }

    /// Says what is impossible about it, if anything is.
    pub(crate) fn check(&self) -> Result<(), String> {
        let Striping { unit, targets } = self.striping();
        let counts = [
            ("ranks", self.ranks),
            ("ranks on a node", self.ranks_per_node),
            ("targets", targets as usize),
        ];
        if let Some((what, count)) = counts.iter().find(|(_, count)| !(1..=MOST).contains(count)) {
            return Err(format!("{count} {what} are not from 1 to {MOST}"));
        }
        if unit == 0 {
            return Err("the stripe size is 0".into());
        }
        if !(self.network.bandwidth >= 1.0 && self.file_system.bandwidth >= 1.0) {
            return Err("a bandwidth is less than one byte a second".into());
        }
        Ok(())
    }
}
