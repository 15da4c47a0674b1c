//! All the state of a simulation, and the queue of events that moves it on.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap, VecDeque},
    sync::{Arc, Weak},
};

use fastrand::Rng;
use memmap2::MmapRaw;
use mpio_base::Tag;
use parking_lot::Mutex;

use crate::{
    Faults, Machine, Message,
    account::Account,
    cost::{Hardware, Time},
    disk::Disk,
};

/// Random delays reach two to this power of nanoseconds, which is longer than most requests take.
const DELAY_BITS: u32 = 23;

thread_local! {
    static RUNNING: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The rank whose code this thread is running, so that an allocator can charge it. There is none
/// while the simulator does its own work.
pub fn running_rank() -> Option<usize> {
    RUNNING.get()
}

pub(crate) fn run_as<T>(rank: Option<usize>, work: impl FnOnce() -> T) -> T {
    let outer = RUNNING.replace(rank);
    let output = work();
    RUNNING.set(outer);
    output
}

enum Event {
    Arrive(Message, Vec<u8>),
    Wake(usize),
    /// A batch of a rank is done.
    Complete(usize, Box<dyn FnOnce() + Send>),
    Poll(usize),
}

#[derive(Default)]
pub(crate) struct Process {
    /// Runs ahead of the queue while the rank does I/O.
    pub clock: Time,
    /// By tag, in the order of arrival, each with its sender.
    pub inbox: BTreeMap<Tag, VecDeque<(usize, Vec<u8>)>>,
    /// The messages that the last poll asked for in vain.
    pub missed: Vec<(Option<usize>, Tag)>,
    pub io_faults: u64,
    in_flight: usize,
    is_woken: bool,
}

pub(crate) struct World {
    pub machine: Machine,
    pub processes: Vec<Process>,
    pub hardware: Hardware,
    pub disk: Disk,
    pub account: Account,
    /// The shared memory that has been made, with its node.
    pub segments: Vec<(usize, Weak<MmapRaw>)>,
    pub faults: Faults,
    pub random: Rng,
    pub is_disordered: bool,
    /// The first thing a rank did that `Comm` or `Driver` does not allow.
    pub breach: Option<String>,
    /// By time, and then in the order of scheduling.
    events: BTreeMap<(Time, u64), Event>,
    scheduled: u64,
    /// When the last message arrives, by sender, receiver and tag.
    arrivals: HashMap<(usize, usize, Tag), Time>,
}

#[derive(Clone)]
pub(crate) struct Shared(Arc<Mutex<World>>);

impl Shared {
    pub fn new(machine: Machine) -> Self {
        Self(Arc::new(Mutex::new(World {
            processes: (0..machine.ranks).map(|_| Process::default()).collect(),
            hardware: Hardware::new(&machine),
            disk: Disk::default(),
            account: Account::default(),
            segments: Vec::new(),
            faults: Faults::default(),
            random: Rng::with_seed(0),
            is_disordered: false,
            breach: None,
            events: BTreeMap::new(),
            scheduled: 0,
            arrivals: HashMap::new(),
            machine,
        })))
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut World) -> T) -> T {
        run_as(None, || work(&mut self.0.lock()))
    }
}

impl World {
    fn schedule(&mut self, time: Time, event: Event) {
        self.scheduled += 1;
        self.events.insert((time, self.scheduled), event);
    }

    /// Delays of all magnitudes are equally likely, so that anything may overtake anything.
    fn delayed(&mut self, time: Time) -> Time {
        if !self.is_disordered {
            return time;
        }
        let bits = self.random.u32(..=DELAY_BITS);
        time.saturating_add(self.random.u64(..1 << bits))
    }

    pub fn happens(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.random.f64() < chance
    }

    pub fn require(&mut self, holds: bool, rank: usize, otherwise: &str) {
        if !holds {
            self.breach.get_or_insert_with(|| format!("rank {rank} {otherwise}"));
        }
    }

    /// When the last rank finished its last poll.
    pub fn latest(&self) -> Time {
        self.processes.iter().map(|process| process.clock).max().unwrap_or(0)
    }

    pub fn wake(&mut self, rank: usize, time: Time) {
        self.schedule(time, Event::Wake(rank));
    }

    pub fn complete_at(&mut self, rank: usize, time: Time, complete: Box<dyn FnOnce() + Send>) {
        self.processes[rank].in_flight += 1;
        let most = &mut self.account.costs.most_in_flight;
        *most = self.processes[rank].in_flight.max(*most);
        let time = self.delayed(time);
        self.schedule(time, Event::Complete(rank, complete));
    }

    pub fn send(&mut self, message: Message, bytes: Vec<u8>) {
        let Message { from, to, tag, len } = message;
        let nodes = [from, to].map(|rank| self.machine.node_of(rank));
        self.account.message(message, nodes[0] != nodes[1]);
        let arrival = self.hardware.carry(&self.machine, nodes, len, self.processes[from].clock);
        let arrival = self.delayed(arrival);
        let last = self.arrivals.entry((from, to, tag)).or_default();
        *last = arrival.max(*last);
        let arrival = *last;
        self.schedule(arrival, Event::Arrive(message, bytes));
    }

    /// Advances to the next poll, and returns its rank. Only a rank that was woken is polled, so a
    /// lost wake-up shows as a deadlock.
    pub fn next_poll(&mut self) -> Option<usize> {
        loop {
            let ((time, _), event) = self.events.pop_first()?;
            let rank = match event {
                Event::Poll(rank) => {
                    let process = &mut self.processes[rank];
                    (process.clock, process.is_woken) = (time, false);
                    process.missed.clear();
                    return Some(rank);
                }
                Event::Arrive(Message { from, to, tag, .. }, bytes) => {
                    self.processes[to].inbox.entry(tag).or_default().push_back((from, bytes));
                    to
                }
                Event::Wake(rank) => rank,
                Event::Complete(rank, complete) => {
                    self.processes[rank].in_flight -= 1;
                    complete();
                    rank
                }
            };
            if !std::mem::replace(&mut self.processes[rank].is_woken, true) {
                let time = self.delayed(time.max(self.processes[rank].clock));
                self.schedule(time, Event::Poll(rank));
            }
        }
    }
}
