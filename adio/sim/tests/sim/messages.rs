//! The cache's promise: a rank that hears from a writer sees that write, and may overwrite it.
//!
//! A script is one sequence of accesses, with just the messages that order those which conflict.
//! So each read has one right result, through any handle, and no sync is needed for it.

use std::{ops::Range, time::Duration};

use fastrand::Rng;
use mpio_base::{Tag, until};
use mpio_engine::{
    Coordination::{self, Collective, Independent},
    Direction::{self, Read, Write},
    File,
    hints::Hints,
    messages,
};
use mpio_sim::{Rank, Simulation, Threads};

use crate::{
    program::{self, pick, scaled},
    seeds,
    trial::{arguments, machine},
};

/// The engine has no such topic.
const PROGRAMS_OWN: Tag = 99;
const SPAN: usize = 40_000;

enum Step {
    Tell(usize),
    Hear(usize),
    Compute(Duration),
    Sync,
    CloseOwn,
    /// `bytes` are what a write gives, or what a read of `range` must find.
    Access {
        how: How,
        range: Range<usize>,
        bytes: Vec<u8>,
    },
}

#[derive(Clone, Copy)]
struct How {
    direction: Direction,
    coordination: Coordination,
    /// Whether it goes through an open that the rank has to itself.
    is_own: bool,
}

/// An access that the script has made so far.
struct Past {
    rank: usize,
    step: usize,
    direction: Direction,
    range: Range<usize>,
}

struct Script {
    /// By rank.
    steps: Vec<Vec<Step>>,
    /// How many of each rank's steps a rank knows to be over.
    heard: Vec<Vec<usize>>,
    past: Vec<Past>,
    file: Vec<u8>,
}

impl Script {
    fn random(random: &mut Rng, ranks: usize, file: Vec<u8>, is_writable: bool) -> Self {
        let (steps, heard) =
            ((0..ranks).map(|_| Vec::new()).collect(), vec![vec![0; ranks]; ranks]);
        let mut script = Self { steps, heard, past: Vec::new(), file };
        let counter = pick(random, &[0, 4, 5000]);
        let counter = counter..counter + 8;
        for _ in 0..random.usize(4..30) {
            let (rank, direction) = (random.usize(..ranks), pick(random, &[Read, Write]));
            let (start, len) = (pick(random, &[0, 1]) * random.usize(..SPAN), scaled(random, 11));
            let stride = len + pick(random, &[0, 0, 1]) * scaled(random, 9);
            let block = |index: usize| start + index * stride..start + index * stride + len;
            match random.u8(..15) {
                0 => script.tell(rank, random.usize(..ranks)),
                1 => script.steps[rank]
                    .push(Step::Compute(Duration::from_micros(1 << random.u8(..23)))),
                2 if is_writable && random.bool() => {
                    script.steps.iter_mut().for_each(|steps| steps.push(Step::Sync))
                }
                2 => script.steps[rank].push(Step::CloseOwn),
                3..8 => {
                    let is_own = random.u8(..4) == 0 || (direction == Write && !is_writable);
                    let how = How { direction, coordination: Independent, is_own };
                    for index in 0..scaled(random, 4) {
                        script.order(random, rank, direction, &block(index));
                        script.access(random, rank, how, block(index));
                    }
                }
                8..11 if is_writable => script.count(random, rank, counter.clone()),
                _ => {
                    let direction = if is_writable { direction } else { Read };
                    let how = How { direction, coordination: Collective, is_own: false };
                    for call in 0..scaled(random, 2) {
                        let block = |index| block(call * ranks + (index + rank) % ranks);
                        (0..ranks).for_each(|it| script.order(random, it, direction, &block(it)));
                        (0..ranks).for_each(|it| script.access(random, it, how, block(it)));
                    }
                }
            }
        }
        script
    }

    /// A rank writes the same bytes again and again between its messages, and at times another joins in.
    fn count(&mut self, random: &mut Rng, owner: usize, range: Range<usize>) {
        for _ in 0..random.usize(2..8) {
            let other = random.usize(..self.steps.len());
            let (rank, direction, is_own) = match random.u8(..5) {
                0 => (other, pick(random, &[Read, Write]), random.bool()),
                _ => (owner, Write, false),
            };
            self.order(random, rank, direction, &range);
            self.access(
                random,
                rank,
                How { direction, coordination: Independent, is_own },
                range.clone(),
            );
            self.tell(rank, other);
        }
    }

    fn tell(&mut self, from: usize, to: usize) {
        if from != to {
            self.steps[from].push(Step::Tell(to));
            self.steps[to].push(Step::Hear(from));
            self.heard[from][from] = self.steps[from].len();
            for rank in 0..self.steps.len() {
                self.heard[to][rank] = self.heard[to][rank].max(self.heard[from][rank]);
            }
        }
    }

    /// A read that meets the end of the file depends on all later bytes too.
    fn reach(&self, direction: Direction, range: &Range<usize>) -> Range<usize> {
        match direction == Read && range.end > self.file.len() {
            true => range.start..usize::MAX,
            false => range.clone(),
        }
    }

    /// Has a rank hear, at times by way of a third, of all that must come before its access.
    fn order(&mut self, random: &mut Rng, rank: usize, direction: Direction, range: &Range<usize>) {
        let range = self.reach(direction, range);
        for index in 0..self.past.len() {
            let past = &self.past[index];
            // A read that ends in a hole depends on the writes behind it.
            let is_near =
                past.range.end > range.start && (past.range.start < range.end || direction == Read);
            let is_heard = past.rank == rank || self.heard[rank][past.rank] > past.step;
            if is_near && !is_heard && (direction == Write || past.direction == Write) {
                let (from, third) = (past.rank, random.usize(..self.steps.len()));
                let relay = pick(random, &[from, from, third]);
                self.tell(from, relay);
                self.tell(relay, rank);
            }
        }
    }

    fn access(&mut self, random: &mut Rng, rank: usize, how: How, range: Range<usize>) {
        let (step, direction) = (self.steps[rank].len(), how.direction);
        self.past.push(Past { rank, step, direction, range: self.reach(direction, &range) });
        if direction == Write {
            self.file.resize(self.file.len().max(range.end), 0);
            random.fill(&mut self.file[range.clone()]);
        }
        let bytes = self.file.iter().take(range.end).skip(range.start).copied().collect();
        self.steps[rank].push(Step::Access { how, range, bytes });
    }
}

/// Waits for the collective calls that the engine has started by itself.
async fn turn(file: &File) {
    let is_turn = file.queue().turn();
    until(|| is_turn().then_some(())).await;
}

async fn close(file: Option<File>) {
    if let Some(file) = file {
        turn(&file).await;
        file.close().await.unwrap();
    }
}

async fn follow(rank: &Rank, steps: &[Step], common: File, own_hints: &Hints) {
    let (comm, mut own) = (rank.comm(), None);
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Tell(to) => {
                messages::exchange(comm.progress()).await;
                comm.send(*to, PROGRAMS_OWN, Vec::new());
            }
            Step::Hear(from) => {
                until(|| comm.receive(Some(*from), PROGRAMS_OWN)).await;
                messages::exchange(comm.progress()).await;
            }
            Step::Compute(time) => rank.compute(*time).await,
            Step::Sync => {
                turn(&common).await;
                common.sync().await.unwrap();
            }
            Step::CloseOwn => close(own.take()).await,
            Step::Access { how, range, bytes } => {
                if how.is_own && own.is_none() {
                    own = Some(rank.open_alone(own_hints.clone()).await.unwrap());
                }
                let file = own.as_ref().filter(|_| how.is_own).unwrap_or(&common);
                let mut memory =
                    if how.direction == Write { bytes.clone() } else { vec![0; range.len()] };
                if how.coordination == Collective {
                    turn(file).await;
                }
                let access = arguments(how.direction, how.coordination, range.start, &mut memory);
                let moved = file.access(access).await.unwrap() as usize;
                let place = format!("step {index} of rank {}, bytes {range:?}", rank.index());
                assert_eq!(moved, bytes.len(), "{place}");
                assert!(memory[..moved] == *bytes, "{place}");
            }
        }
    }
    close(own).await;
    close(Some(common)).await;
}

fn cache_hints(random: &mut Rng) -> Hints {
    let sizes = ["0", "8k", "8k", "20k", "64k", "1m"];
    let names = ["mpio_write_behind", "mpio_read_ahead"];
    Hints::from_pairs(names.map(|name| (name, pick(random, &sizes))))
}

fn check(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let machines = std::iter::repeat_with(|| program::machine(random));
    let machine = machines.filter(|it| !program::needs_syncs(it)).find(|it| it.ranks < 8).unwrap();
    let (hints, own_hints) =
        (cache_hints(random).over(program::all_hints(random)), cache_hints(random));
    let (mut contents, is_writable) =
        (vec![0; pick(random, &[0, 1000, 2 * SPAN])], random.u8(..4) > 0);
    random.fill(&mut contents);
    let script = Script::random(random, machine.ranks, contents.clone(), is_writable);
    let simulation =
        Simulation::new(machine).disordered(seed).with_threads(program::threads(random));
    let simulation = simulation.recorded(contents);
    let run = simulation.run(async |rank| {
        let common = match is_writable {
            true => rank.open(hints.clone()).await,
            false => rank.open_to_read(hints.clone()).await,
        };
        follow(rank, &script.steps[rank.index()], common.unwrap(), &own_hints).await;
    });
    run.unwrap();
    assert!(simulation.contents() == script.file, "the file is wrong");
}

#[test]
fn a_rank_that_hears_from_a_writer_sees_the_write() {
    seeds::check_each(check);
}

/// Scripts order all writes that conflict, so none has two ranks with the same counter.
#[test]
fn the_last_write_stays_after_two_ranks_have_raced_for_the_same_bytes() {
    for (seed, last) in (0..40).zip([0, 1].into_iter().cycle()) {
        let threads = Threads { is_concurrent: true, ..Threads::default() };
        let simulation = Simulation::new(machine(2, 1, None)).disordered(seed);
        let simulation = simulation.with_threads(threads).recorded(Vec::new());
        let run = simulation.run(async |rank| {
            let (own, other) = (rank.index(), 1 - rank.index());
            let how = How { direction: Write, coordination: Independent, is_own: false };
            let write = |value: u8| Step::Access { how, range: 0..8, bytes: vec![value; 8] };
            let round = |value| [write(value), Step::Tell(other), Step::Hear(other)];
            let mut steps = Vec::from_iter([1, 2].into_iter().flat_map(round));
            steps.extend((own == last).then(|| write(3)));
            let file = rank.open(Hints::from_list("mpio_write_behind=1m")).await.unwrap();
            follow(rank, &steps, file, &Hints::default()).await;
        });
        run.unwrap();
        assert_eq!(simulation.contents(), [3; 8], "seed {seed}");
    }
}
