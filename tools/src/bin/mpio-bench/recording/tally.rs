//! Counts of calls, bytes and time, for each class of call that there is something to say about.

use std::collections::BTreeMap;

use mpio_record::{Direction, Method, Name};

/// A call of fewer bytes costs more for being a call than for its bytes.
pub const SMALL: u64 = 16 << 10;

/// Where a program's time in MPI-IO goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Open,
    View,
    Data,
    Sync,
    Close,
    Other,
}

impl Part {
    pub const ALL: [Part; 6] =
        [Part::Open, Part::View, Part::Data, Part::Sync, Part::Close, Part::Other];

    pub fn name(self) -> &'static str {
        ["open", "view", "data", "sync", "close", "other"][self as usize]
    }
}

/// A call belongs to several classes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    All,
    Part(Part),
    Routine(Name),
    Failed,
    /// Reads or writes of at most so many bytes, and more than a quarter of that.
    Size(u64, Direction),
    Method(Method, Direction),
    Small(Direction),
    Collective(Direction),
    /// Accesses with holes.
    Strided(Direction),
    /// Accesses of short blocks that no aggregator joined, by whether they were collective.
    Scattered(Direction, bool),
    /// Writes that begin within a stripe or block of the storage.
    Unaligned,
    /// Reads for which each rank went to the file system itself.
    OwnRead,
}

impl Class {
    pub fn of_size(bytes: u64, direction: Direction) -> Self {
        let bits = (u64::BITS - bytes.saturating_sub(1).leading_zeros()).next_multiple_of(2);
        Class::Size(if bytes == 0 { 0 } else { 1 << bits.min(62) }, direction)
    }
}

/// Some calls of one rank, or of all.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub calls: u64,
    pub bytes: u64,
    pub nanoseconds: u64,
    pub system_calls: u64,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        self.system_calls = self.system_calls.saturating_add(other.system_calls);
    }
}

/// Some calls of all ranks, and the ranks that had most of them.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub total: Tally,
    pub ranks: u64,
    pub most_calls: u64,
    /// The rank that spent the longest in them, and the one that moved the most bytes.
    pub slowest: (u32, Tally),
    pub busiest: (u32, Tally),
}

#[derive(Default)]
pub struct Loads(pub BTreeMap<Class, Load>);

impl Loads {
    pub fn of(&self, class: Class) -> Load {
        self.0.get(&class).copied().unwrap_or_default()
    }

    pub fn add_rank(&mut self, rank: u32, tallies: &BTreeMap<Class, Tally>) {
        for (&class, &tally) in tallies {
            let load = self.0.entry(class).or_default();
            if load.ranks == 0 || tally.nanoseconds > load.slowest.1.nanoseconds {
                load.slowest = (rank, tally);
            }
            if load.ranks == 0 || tally.bytes > load.busiest.1.bytes {
                load.busiest = (rank, tally);
            }
            load.total.add(tally);
            load.ranks += 1;
            load.most_calls = load.most_calls.max(tally.calls);
        }
    }

    /// All reads, or all writes.
    pub fn data(&self, direction: Direction) -> Tally {
        let mut sum = Tally::default();
        for (class, load) in &self.0 {
            if matches!(*class, Class::Size(_, found) if found == direction) {
                sum.add(load.total);
            }
        }
        sum
    }
}
