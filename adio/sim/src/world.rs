//! All the state of a simulation, and the queue of events that moves it on.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap, VecDeque},
    mem,
    sync::{Arc, Weak},
};

use fastrand::Rng;
use memmap2::MmapRaw;
use mpio_base::{Callback, Job, Tag, Task};
use parking_lot::Mutex;

use crate::{
    Faults, Machine, Message, Threads,
    account::Account,
    cost::{Hardware, Time},
    disk::Disk,
    locks::LockServer,
};

/// Random delays reach two to this power of nanoseconds, which is longer than most requests take.
const DELAY_BITS: u32 = 23;

/// A run is stuck if only its timers have gone off for so many nanoseconds.
const PATIENCE: Time = 30_000_000_000;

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

pub(crate) enum Event {
    Arrive(Message, Vec<u8>),
    Wake(usize),
    Poll(usize),
    /// A worker of a rank begins a job.
    Work(usize, Job),
    /// It is done, and has made a transfer if the flag is set.
    Complete(usize, bool, Callback),
    Alarm(usize, Callback),
}

/// What a rank is to do next, outside the lock of the world.
pub(crate) enum Turn {
    Poll,
    Work(Job, Time),
    Call(Callback),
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
    /// Whether its program has ever taken a lock of its own.
    pub has_locked_file: bool,
    /// Those of its progress thread.
    pub tasks: Vec<Task>,
    /// Those that wait for a worker.
    pub jobs: VecDeque<Job>,
    busy_workers: usize,
    pub in_flight: usize,
    is_woken: bool,
}

pub(crate) struct World {
    pub machine: Machine,
    pub processes: Vec<Process>,
    pub hardware: Hardware,
    pub disk: Disk,
    pub locks: LockServer,
    /// The shared record, and how often the file has been opened.
    pub record: [i64; 2],
    pub opens: u64,
    pub threads: Threads,
    /// Whether a worker is running just now.
    pub is_in_job: bool,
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
    /// The same for alarms, which do not keep a run going.
    alarms: BTreeMap<(Time, u64), Event>,
    /// When a message was last sent or a transfer made.
    last_progress: Time,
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
            locks: LockServer::default(),
            record: [0; 2],
            opens: 0,
            threads: Threads::default(),
            is_in_job: false,
            alarms: BTreeMap::new(),
            last_progress: 0,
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
    pub fn schedule(&mut self, time: Time, event: Event) {
        self.scheduled += 1;
        let is_alarm = matches!(event, Event::Alarm(..));
        (if is_alarm { &mut self.alarms } else { &mut self.events })
            .insert((time, self.scheduled), event);
    }

    /// Takes out all that holds on to the ranks, which hold on to the world.
    pub fn clear(&mut self) -> impl Sized + use<> {
        let of_rank = |it: &mut Process| (mem::take(&mut it.tasks), mem::take(&mut it.jobs));
        let work: Vec<_> = self.processes.iter_mut().map(of_rank).collect();
        (work, mem::take(&mut self.events), mem::take(&mut self.alarms))
    }

    pub fn restart_patience(&mut self, time: Time) {
        self.last_progress = time;
    }

    pub fn note_progress(&mut self, rank: usize) {
        self.last_progress = self.last_progress.max(self.processes[rank].clock);
    }

    /// Delays of all magnitudes are equally likely, so that anything may overtake anything.
    pub fn delayed(&mut self, time: Time) -> Time {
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

    /// Gives a rank's oldest job to a worker, if one is idle.
    pub fn start_job(&mut self, rank: usize, time: Time) {
        let process = &mut self.processes[rank];
        if process.busy_workers < self.threads.workers
            && let Some(job) = process.jobs.pop_front()
        {
            process.busy_workers += 1;
            let time = self.delayed(time);
            self.schedule(time, Event::Work(rank, job));
        }
    }

    pub fn send(&mut self, message: Message, bytes: Vec<u8>) {
        let Message { from, to, tag, len } = message;
        let nodes = [from, to].map(|rank| self.machine.node_of(rank));
        self.note_progress(from);
        self.account.message(message, nodes[0] != nodes[1]);
        let arrival = self.hardware.carry(&self.machine, nodes, len, self.processes[from].clock);
        let arrival = self.delayed(arrival);
        let last = self.arrivals.entry((from, to, tag)).or_default();
        *last = arrival.max(*last);
        let arrival = *last;
        self.schedule(arrival, Event::Arrive(message, bytes));
    }

    fn next_event(&mut self, with_alarms: bool) -> Option<(Time, Event)> {
        let is_due = |alarm: &(Time, u64)| match self.events.first_key_value() {
            Some((event, _)) => alarm < event,
            None => alarm.0 < self.last_progress.saturating_add(PATIENCE),
        };
        let is_alarm = with_alarms && self.alarms.first_key_value().is_some_and(|it| is_due(it.0));
        let ((time, _), event) =
            if is_alarm { &mut self.alarms } else { &mut self.events }.pop_first()?;
        Some((time, event))
    }

    /// Advances to the next turn of a rank. Only a rank that was woken is polled, so a lost wake-up
    /// shows as a deadlock.
    pub fn next_turn(&mut self, with_alarms: bool) -> Option<(usize, Turn)> {
        loop {
            let (time, event) = self.next_event(with_alarms)?;
            let (rank, callback) = match event {
                Event::Poll(rank) => {
                    let process = &mut self.processes[rank];
                    (process.clock, process.is_woken) = (time.max(process.clock), false);
                    process.missed.clear();
                    return Some((rank, Turn::Poll));
                }
                Event::Work(rank, job) => return Some((rank, Turn::Work(job, time))),
                Event::Arrive(Message { from, to, tag, .. }, bytes) => {
                    self.processes[to].inbox.entry(tag).or_default().push_back((from, bytes));
                    (to, None)
                }
                Event::Wake(rank) => (rank, None),
                Event::Complete(rank, was_transfer, callback) => {
                    self.processes[rank].busy_workers -= 1;
                    self.processes[rank].in_flight -= usize::from(was_transfer);
                    self.start_job(rank, time);
                    (rank, Some(callback))
                }
                Event::Alarm(rank, callback) => (rank, Some(callback)),
            };
            let process = &mut self.processes[rank];
            if let Some(callback) = callback {
                process.clock = process.clock.max(time);
                return Some((rank, Turn::Call(callback)));
            }
            if !mem::replace(&mut process.is_woken, true) {
                let time = time.max(process.clock);
                let time = self.delayed(time);
                self.schedule(time, Event::Poll(rank));
            }
        }
    }
}
