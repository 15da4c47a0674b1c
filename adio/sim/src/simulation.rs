//! Runs a program on every rank, and judges how the run ended.

use std::{mem, sync::Arc, task::Poll, time::Duration};

use mpio_base::{Comm, Job, Progress, poll_once};
use mpio_engine::{
    File, Mode, Open,
    driver::{Lock, Storage},
    hints::Hints,
};

use crate::{
    Costs, Machine, Record, Threads,
    account::Account,
    comm::{Endpoint, Seat},
    cost::Time,
    driver::NAME,
    locks::Owner,
    world::{Event, Process, Shared, Turn, World, run_as},
};

const MOST_RANKS_NAMED: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("impossible machine: {0}")]
    Machine(String),
    /// Nothing is under way that could wake the ranks that have not finished.
    #[error("deadlock: {0}")]
    Deadlock(String),
    /// A rank has done what `Comm` or `Driver` does not allow, or has left a message unreceived.
    #[error("{0}")]
    Breach(String),
    #[error(transparent)]
    Call(#[from] mpio_base::Error),
}

/// The chance, from 0 to 1, that each call fails.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// Calls of the file system.
    pub io: f64,
    /// Making and attaching shared memory.
    pub shared_memory: f64,
}

/// What a simulated program knows of its process.
pub struct Rank(Arc<Endpoint>);

impl Rank {
    pub fn index(&self) -> usize {
        self.0.seat.rank
    }

    /// Its messages. All opens use this one, so only one file may be open at a time.
    pub fn comm(&self) -> Arc<dyn Comm> {
        self.0.clone()
    }

    pub fn storage(&self) -> Arc<dyn Storage> {
        Arc::new(self.0.seat.clone())
    }

    /// Collective. Opens the file for reading and writing.
    pub async fn open(&self, hints: Hints) -> mpio_base::Result<File> {
        self.open_on(self.comm(), read_write(), hints).await
    }

    /// Collective.
    pub async fn open_to_read(&self, hints: Hints) -> mpio_base::Result<File> {
        self.open_on(self.comm(), Mode { read_only: true, ..Mode::default() }, hints).await
    }

    /// Opens it for reading and writing on this rank alone, which it may do any number of times.
    pub async fn open_alone(&self, hints: Hints) -> mpio_base::Result<File> {
        let (seat, progress) = (self.0.seat.clone(), Arc::clone(&self.0.progress));
        let alone = Endpoint {
            seat,
            rank: 0,
            size: 1,
            node: self.0.node,
            neighbours: [0].into(),
            progress,
        };
        self.open_on(Arc::new(alone), read_write(), hints).await
    }

    async fn open_on(
        &self,
        comm: Arc<dyn Comm>,
        mode: Mode,
        hints: Hints,
    ) -> mpio_base::Result<File> {
        File::open(comm, self.storage(), Ok(Open { name: NAME.into(), mode, hints })).await
    }

    /// Lets time pass, as a program does that computes.
    pub async fn compute(&self, time: Duration) {
        self.0.progress.sleep(time).await;
    }

    /// The program's own try at a lock on the whole file. `None` gives it up.
    pub fn lock_file(&self, kind: Option<Lock>) -> bool {
        let (seat, owner) = (&self.0.seat, Owner::Program(self.index()));
        seat.world.with(|world| {
            world.locks.unlock_all(owner);
            world.processes[seat.rank].has_locked_file |= kind.is_some();
            let wanted = kind.map(|kind| seat.lock(world, owner, 0..u64::MAX, kind));
            wanted.is_none_or(|wanted| world.locks.try_lock(wanted, seat.rank))
        })
    }

    /// How many errors have been injected into its calls of the file system so far.
    pub fn io_faults(&self) -> u64 {
        self.0.seat.world.with(|world| world.processes[self.index()].io_faults)
    }
}

fn read_write() -> Mode {
    Mode { read_write: true, create: true, ..Mode::default() }
}

/// A machine with one file. Each run goes on from where the last one ended.
pub struct Simulation {
    pub(crate) world: Shared,
    ranks: Vec<Rank>,
}

impl Simulation {
    /// It follows the cost model exactly, injects no errors and discards what is written.
    ///
    /// # Panics
    /// If the machine has no ranks, no targets or no bandwidth.
    pub fn new(machine: Machine) -> Self {
        machine.check().expect("the machine is possible");
        let mut nodes = vec![Vec::new(); machine.nodes()];
        (0..machine.ranks).for_each(|rank| nodes[machine.node_of(rank)].push(rank));
        let nodes: Vec<Arc<[usize]>> = nodes.into_iter().map(Arc::from).collect();
        let world = Shared::new(machine.clone());
        let rank = |rank| {
            let (seat, node) = (Seat { world: world.clone(), rank }, machine.node_of(rank));
            let progress = Progress::with(Box::new(seat.clone()), Arc::new(seat.clone()));
            let (size, neighbours) = (machine.ranks, nodes[node].clone());
            Rank(Arc::new(Endpoint { seat, rank, size, node, neighbours, progress }))
        };
        Self { ranks: (0..machine.ranks).map(rank).collect(), world }
    }

    /// Delays messages and ranks at random. Only messages of one sender and tag keep their order.
    pub fn disordered(self, seed: u64) -> Self {
        self.world.with(|world| {
            world.random.seed(seed);
            world.is_disordered = true;
        });
        self
    }

    pub fn faulty(self, faults: Faults) -> Self {
        self.world.with(|world| world.faults = faults);
        self
    }

    pub fn with_threads(self, threads: Threads) -> Self {
        self.world.with(|world| world.threads = threads);
        self
    }

    /// Keeps the file's contents, which begin as given, and a [`Record`] of each run.
    pub fn recorded(self, contents: Vec<u8>) -> Self {
        self.world.with(|world| {
            world.disk.size = contents.len() as u64;
            world.disk.bytes = Some(contents);
        });
        self
    }

    /// Starts the program on all ranks at once, and returns what each returned.
    pub fn run<T>(&self, program: impl AsyncFn(&Rank) -> T) -> Result<Vec<T>, Failure> {
        let start = self.world.with(|world| {
            let start = world.latest();
            world.account = Account::new(self.ranks.len(), world.disk.bytes.is_some());
            (0..self.ranks.len()).for_each(|rank| world.wake(rank, start));
            world.restart_patience(start);
            start
        });
        let begin = |rank: _| run_as(Some(Rank::index(rank)), || Some(Box::pin(program(rank))));
        let mut futures: Vec<_> = self.ranks.iter().map(begin).collect();
        let mut outputs: Vec<Option<T>> = self.ranks.iter().map(|_| None).collect();
        let (mut running, mut end) = (futures.len(), start);
        while let Some((rank, turn)) = self.world.with(|world| world.next_turn(running > 0)) {
            run_as(Some(rank), || match turn {
                Turn::Call(callback) => callback(),
                Turn::Work(job, time) => self.work(rank, job, time),
                Turn::Poll => {
                    if let Some(Poll::Ready(output)) =
                        futures[rank].as_mut().map(|it| poll_once(it.as_mut()))
                    {
                        (futures[rank], outputs[rank], running) = (None, Some(output), running - 1);
                        end = end.max(self.world.with(|world| world.processes[rank].clock));
                    }
                    self.poll_tasks(rank);
                }
            });
        }
        let waiting: Vec<usize> = (0..outputs.len()).filter(|&i| outputs[i].is_none()).collect();
        self.world.with(|world| {
            world.account.costs.time = Duration::from_nanos(end - start);
            verdict(world, &waiting)
        })?;
        Ok(outputs.into_iter().flatten().collect())
    }

    fn poll_tasks(&self, rank: usize) {
        let mut tasks = self.world.with(|world| mem::take(&mut world.processes[rank].tasks));
        let before = tasks.len();
        Progress::poll_as_its_thread(|| tasks.retain_mut(|it| poll_once(it.as_mut()).is_pending()));
        self.world.with(|world| {
            // As the real thread does, it polls again when a task has ended.
            if (1..before).contains(&tasks.len()) {
                world.wake(rank, world.processes[rank].clock);
            }
            tasks.append(&mut world.processes[rank].tasks);
            world.processes[rank].tasks = tasks;
        });
    }

    /// A job runs at once on a clock of its own, and its task hears of it at that clock's time.
    fn work(&self, rank: usize, job: Job, start: Time) {
        let (clock, requests) = self.world.with(|world| {
            world.is_in_job = true;
            (mem::replace(&mut world.processes[rank].clock, start), world.account.costs.requests)
        });
        let callback = job();
        self.world.with(|world| {
            world.is_in_job = false;
            let (process, costs) = (&mut world.processes[rank], &mut world.account.costs);
            let (end, was_transfer) =
                (mem::replace(&mut process.clock, clock), costs.requests > requests);
            process.in_flight += usize::from(was_transfer);
            costs.most_in_flight = costs.most_in_flight.max(process.in_flight);
            let end = world.delayed(end);
            world.schedule(end, Event::Complete(rank, was_transfer, callback));
        });
    }

    /// Those of the last run.
    pub fn costs(&self) -> Costs {
        self.world.with(|world| world.account.totals())
    }

    /// That of the last run. It is empty unless the simulation is recorded.
    pub fn record(&self) -> Record {
        self.world.with(|world| world.account.record.clone().unwrap_or_default())
    }

    /// The file. It is empty unless the simulation is recorded.
    pub fn contents(&self) -> Vec<u8> {
        self.world.with(|world| world.disk.bytes.clone().unwrap_or_default())
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        drop(self.world.with(World::clear));
    }
}

fn verdict(world: &mut World, waiting: &[usize]) -> Result<(), Failure> {
    if let Some(breach) = world.breach.take() {
        return Err(Failure::Breach(breach));
    }
    if !waiting.is_empty() {
        let describe = |&rank: &usize| format!("rank {rank} {}", wait_of(&world.processes[rank]));
        let mut waits: Vec<String> = waiting.iter().take(MOST_RANKS_NAMED).map(describe).collect();
        if waiting.len() > waits.len() {
            waits.push(format!("{} more ranks wait", waiting.len() - waits.len()));
        }
        return Err(Failure::Deadlock(waits.join("; ")));
    }
    for (rank, process) in world.processes.iter().enumerate() {
        if let Some((tag, queue)) = process.inbox.iter().find(|(_, queue)| !queue.is_empty()) {
            let from = queue[0].0;
            return Err(Failure::Breach(format!("rank {rank} ignores tag {tag} from rank {from}")));
        }
    }
    Ok(())
}

fn wait_of(process: &Process) -> String {
    let describe = |&(from, tag): &(Option<usize>, _)| match from {
        Some(from) => format!("tag {tag} from rank {from}"),
        None => format!("tag {tag} from any rank"),
    };
    match process.missed.iter().map(describe).collect::<Vec<_>>() {
        messages if messages.is_empty() => "waits for its node's shared memory".into(),
        messages => format!("waits for {}", messages.join(" or ")),
    }
}
