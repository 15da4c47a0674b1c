//! Random programs in which no two handles touch the same byte, so that none needs a sync.
//!
//! Each rank has one *lane* of blocks in a collective open and another in an open of its own. It
//! must always read what it last wrote, and the file must end up with the last write to each byte,
//! whatever the clients cache, whoever sieves, and whatever the program locks.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use mpio_base::until;
use mpio_engine::{
    Coordination, Direction, File, Whence,
    driver::{Lock, LockScope},
    hints::Hints,
};
use mpio_sim::{Rank, Simulation, Threads};

use crate::{
    program::{self, pick, scaled},
    seeds,
    trial::{arguments, blocks},
};

/// How the lanes lie in the file. The last of them may be nobody's.
#[derive(Clone, Copy)]
struct Lanes {
    count: usize,
    block: usize,
    blocks: usize,
}

impl Lanes {
    fn offset(&self, lane: usize, position: usize) -> usize {
        (position / self.block * self.count + lane) * self.block + position % self.block
    }
}

/// A handle, and what its lane must hold.
struct Handle {
    file: File,
    bytes: Vec<u8>,
    /// The file is known to reach this far into the lane.
    end: usize,
}

impl Handle {
    async fn new(file: File, lanes: Lanes, lane: usize, contents: &[u8]) -> Self {
        let Lanes { count, block, blocks: many } = lanes;
        let part = blocks(lane * block, block, count * block, many).unwrap();
        file.set_view(part.view, Hints::default()).await.unwrap();
        let first = |position| contents.get(lanes.offset(lane, position)).copied().unwrap_or(0);
        Self { file, bytes: (0..block * many).map(first).collect(), end: 0 }
    }

    /// The memory and the arguments of an access to a random range.
    fn draw(&mut self, random: &mut Rng, direction: Direction) -> (Range<usize>, Vec<u8>) {
        let start = pick(random, &[0, 1]) * random.usize(..self.bytes.len());
        let range = start..self.bytes.len().min(start + scaled(random, 13) - 1);
        let mut memory = vec![0; range.len()];
        if direction == Direction::Write && !range.is_empty() {
            random.fill(&mut memory);
            self.bytes[range.clone()].copy_from_slice(&memory);
            self.end = self.end.max(range.end);
        }
        (range, memory)
    }

    async fn access(&mut self, random: &mut Rng, direction: Direction, coordination: Coordination) {
        let (range, mut memory) = self.draw(random, direction);
        let access = arguments(direction, coordination, range.start, &mut memory);
        if coordination == Coordination::Collective {
            self.turn().await;
        }
        let moved = self.file.access(access).await.unwrap() as usize;
        assert!(moved >= range.end.min(self.end).saturating_sub(range.start), "the file is short");
        assert!(memory[..moved] == self.bytes[range][..moved], "a rank misses its own write");
    }

    /// Starts some writes at once, and waits for them all.
    async fn write_in_background(&mut self, random: &mut Rng) {
        let (outcomes, mut buffers) = (Arc::new(Mutex::new(Vec::new())), Vec::new());
        for _ in 0..random.usize(1..5) {
            let (range, mut memory) = self.draw(random, Direction::Write);
            let access =
                arguments(Direction::Write, Coordination::Independent, range.start, &mut memory);
            let outcomes = Arc::clone(&outcomes);
            self.file.access(access).start(move |it| outcomes.lock().unwrap().push(it)).unwrap();
            buffers.push(memory);
        }
        until(|| (outcomes.lock().unwrap().len() == buffers.len()).then_some(())).await;
        assert!(outcomes.lock().unwrap().iter().all(Result::is_ok));
    }

    /// Waits for the collective calls that the engine has started by itself.
    async fn turn(&self) {
        let is_turn = self.file.queue().turn();
        until(|| is_turn().then_some(())).await;
    }

    async fn barrier(&self) {
        self.turn().await;
        self.file.set_hints(Hints::default()).await.unwrap();
    }
}

fn direction(random: &mut Rng) -> Direction {
    pick(random, &[Direction::Read, Direction::Write, Direction::Write])
}

/// What one rank does between two collective calls.
async fn work_alone(rank: &Rank, handles: &mut [Handle; 2], random: &mut Rng, threads: Threads) {
    for _ in 0..random.usize(..5) {
        let handle = &mut handles[random.usize(..2)];
        match random.u8(..12) {
            0 => {
                _ = rank.lock_file(pick(random, &[Some(Lock::Shared), Some(Lock::Exclusive), None]))
            }
            1 => rank.compute(Duration::from_micros(scaled(random, 16) as u64)).await,
            2..5 if threads.has_progress_thread => handle.write_in_background(random).await,
            _ => {
                let direction = direction(random);
                handle.access(random, direction, Coordination::Independent).await;
            }
        }
    }
    rank.lock_file(None);
}

fn check(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let (machine, threads) = (program::machine(random), program::threads(random));
    let held = pick(random, &["0", "0", "4k", "64k"]);
    let ahead = pick(random, &["0", "0", "8k", "64k"]);
    let hints = Hints::from_pairs([("mpio_write_behind", held), ("mpio_read_ahead", ahead)])
        .over(program::all_hints(random));
    let (ranks, block) = (machine.ranks, scaled(random, 7));
    let lanes = Lanes { count: 2 * ranks + random.usize(..2), block, blocks: scaled(random, 5) };
    let mut contents = vec![0; pick(random, &[0, 0, 1000, 30000])];
    random.fill(&mut contents);
    let (has_locks, seeds) =
        (machine.file_system.profile.locks != LockScope::Absent, random.u64(..));
    let simulation = Simulation::new(machine).disordered(seed).with_threads(threads);
    let simulation = simulation.recorded(contents.clone());
    // The lanes of the collective open lie side by side, or between the others.
    let stride = random.usize(1..=2);
    let lanes_of =
        |rank: usize| [stride * rank, if stride == 1 { ranks + rank } else { 2 * rank + 1 }];
    let ends = simulation.run(async |rank| {
        let (common, own) =
            (&mut Rng::with_seed(seeds), &mut Rng::with_seed(seeds ^ (1 + rank.index() as u64)));
        let files = [rank.open(hints.clone()).await, rank.open_alone(hints.clone()).await];
        let ([all, alone], [first, second]) = (files.map(Result::unwrap), lanes_of(rank.index()));
        let all = Handle::new(all, lanes, first, &contents).await;
        let mut handles = [all, Handle::new(alone, lanes, second, &contents).await];
        for _ in 0..common.usize(2..12) {
            match common.u8(..12) {
                0 if has_locks && threads.has_progress_thread => {
                    // Held writes go out after three seconds.
                    handles[0].barrier().await;
                    rank.compute(Duration::from_secs(if held == "0" { 1 } else { 5 })).await;
                    handles[0].barrier().await;
                    let is_free = rank.index() > 0 || rank.lock_file(Some(Lock::Exclusive));
                    assert!(is_free && rank.lock_file(None), "an idle open holds a lock");
                    handles[0].barrier().await;
                }
                1 => {
                    handles[0].turn().await;
                    handles[0].file.seek_shared(0, Whence::End).await.unwrap();
                }
                0..7 => work_alone(rank, &mut handles, own, threads).await,
                _ => handles[0].access(own, direction(common), Coordination::Collective).await,
            }
        }
        for handle in &handles {
            handle.turn().await;
            handle.file.close().await.unwrap();
        }
        handles.map(|handle| handle.bytes)
    });
    let mut file = simulation.contents();
    let len = file.len().max(contents.len()).max(lanes.count * block * lanes.blocks);
    [&mut file, &mut contents].into_iter().for_each(|bytes| bytes.resize(len, 0));
    for (rank, ends) in ends.unwrap().into_iter().enumerate() {
        for (lane, bytes) in lanes_of(rank).into_iter().zip(ends) {
            bytes
                .into_iter()
                .enumerate()
                .for_each(|(at, byte)| contents[lanes.offset(lane, at)] = byte);
        }
    }
    assert_eq!((0..len).find(|&at| file[at] != contents[at]), None, "a byte of the file is wrong");
}

#[test]
fn a_rank_reads_its_own_writes_and_its_last_write_stays() {
    seeds::check_each(check);
}
