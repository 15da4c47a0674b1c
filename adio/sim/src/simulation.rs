//! Runs a program on every rank, and judges how the run ended.

use std::{
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use mpio_base::{Comm, Progress};
use mpio_engine::{File, Mode, Open, driver::Storage, hints::Hints};

use crate::{
    Costs, Machine, Record,
    account::Account,
    comm::{Endpoint, Seat},
    world::{Process, Shared, World, run_as},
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
        let mode = Mode { read_write: true, create: true, ..Mode::default() };
        let arguments = Open { name: "simulated".into(), mode, hints };
        File::open(self.comm(), self.storage(), Ok(arguments)).await
    }

    /// How many errors have been injected into its calls of the file system so far.
    pub fn io_faults(&self) -> u64 {
        self.0.seat.world.with(|world| world.processes[self.index()].io_faults)
    }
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
            let (neighbours, progress) =
                (nodes[node].clone(), Progress::new(Arc::new(seat.clone())));
            Rank(Arc::new(Endpoint { seat, size: machine.ranks, node, neighbours, progress }))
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
            start
        });
        let begin = |rank: _| run_as(Some(Rank::index(rank)), || Some(Box::pin(program(rank))));
        let mut futures: Vec<_> = self.ranks.iter().map(begin).collect();
        let mut outputs: Vec<Option<T>> = self.ranks.iter().map(|_| None).collect();
        while let Some(rank) = self.world.with(World::next_poll) {
            let Some(future) = &mut futures[rank] else { continue };
            let context = &mut Context::from_waker(Waker::noop());
            if let Poll::Ready(output) = run_as(Some(rank), || future.as_mut().poll(context)) {
                (futures[rank], outputs[rank]) = (None, Some(output));
            }
        }
        let waiting: Vec<usize> = (0..outputs.len()).filter(|&i| outputs[i].is_none()).collect();
        self.world.with(|world| {
            world.account.costs.time = Duration::from_nanos(world.latest() - start);
            verdict(world, &waiting)
        })?;
        Ok(outputs.into_iter().flatten().collect())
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
