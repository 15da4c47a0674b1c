//! Counts of calls, bytes and time, for each class of call that there is something to say about.

use std::collections::BTreeMap;

use mpio_record::{Direction, Method, Name, Open, Work};

/// A call of fewer bytes costs more for being a call than for its bytes, on any storage.
pub const SMALL: u64 = 16 << 10;
/// So many small calls or short runs on one rank are a habit, and not a file's metadata.
pub const MANY_CALLS: u64 = 256;

/// The same for one file's storage.
pub fn small_in(open: &Open) -> u64 {
    SMALL.max(open.storage.0.request_cost)
}

/// Where a program's time in MPI-IO goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Open,
    View,
    Data,
    Sync,
    Resize,
    Close,
    Other,
    /// For other ranks to arrive at a collective call. The other parts are without it.
    Waiting,
}

impl Part {
    pub const ALL: [Part; 8] = [
        Part::Open,
        Part::View,
        Part::Data,
        Part::Sync,
        Part::Resize,
        Part::Close,
        Part::Other,
        Part::Waiting,
    ];

    pub fn name(self) -> &'static str {
        ["open", "view", "data", "sync", "resize", "close", "other", "waiting"][self as usize]
    }
}

/// A call belongs to several classes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Only this one has the time of waiting too.
    All,
    Part(Part),
    Routine(Name),
    Failed,
    /// Reads or writes of at most so many bytes, and more than a quarter of that.
    Size(u64, Direction),
    Direction(Direction),
    Method(Method, Direction),
    /// Those for which a request costs more than the bytes.
    Small(Direction),
    /// Those that took many short requests each.
    Chopped(Direction),
    /// Waits for this rank, which came late from its own work.
    Late(u32),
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
    pub work: Work,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.calls = self.calls.saturating_add(other.calls);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        self.system_calls = self.system_calls.saturating_add(other.system_calls);
        let (Work { requests, bytes, exchange, storage }, more) = (&mut self.work, other.work);
        let pairs = [requests, bytes, exchange, storage].into_iter().zip([
            more.requests,
            more.bytes,
            more.exchange,
            more.storage,
        ]);
        pairs.for_each(|(sum, more)| *sum = sum.saturating_add(more));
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
        self.of(Class::Direction(direction)).total
    }
}
