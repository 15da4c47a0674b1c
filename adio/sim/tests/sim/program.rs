//! Random programs. Each datatype comes with the places of its elements, worked out apart from it.

use std::time::Duration;

use fastrand::Rng;
use mpio_engine::{
    Coordination, Datarep, Direction, Position, View,
    driver::{Cache, LockScope, Profile, Striping},
    hints::Hints,
};
use mpio_layout::{ArrayOrder, Constructor, Datatype, Primitive, Slice, Unit};
use mpio_sim::{Faults, Machine, Placement, Threads};

/// Its `elements` lie at these multiples of an element's size, and it repeats after `extent`.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub datatype: Datatype,
    pub elements: Vec<usize>,
    pub extent: usize,
}

impl Pattern {
    fn new(made: Constructor, elements: Vec<usize>, extent: usize, size: usize) -> Self {
        let of = Datatype::new(made).unwrap();
        let resized = Constructor::Resized { lower_bound: 0, extent: (extent * size) as i64, of };
        Self { datatype: Datatype::new(resized).unwrap(), elements, extent }
    }

    /// Blocks given by their starts and lengths.
    fn listed(blocks: &[(usize, usize)], extent: usize, of: Primitive, size: usize) -> Self {
        let numbers = blocks.iter().map(|&(at, len)| (len as i64, at as i64));
        let made = Constructor::indexed(numbers, Unit::Extents, of.into());
        Self::new(made, blocks.iter().flat_map(|&(at, len)| at..at + len).collect(), extent, size)
    }

    fn random(random: &mut Rng, of: Primitive, size: usize) -> Self {
        match random.u8(..4) {
            0 => Self::listed(&[(0, 1)], 1, of, size),
            1 => {
                let (count, len) = (random.usize(1..20), scaled(random, 6));
                let stride = len + scaled(random, 6) - 1;
                let elements = (0..count).flat_map(|i| i * stride..i * stride + len).collect();
                let extent = count * stride;
                let [count, len, stride] = [count, len, stride].map(|number| number as i64);
                let made =
                    Constructor::Vector { count, len, stride, unit: Unit::Extents, of: of.into() };
                Self::new(made, elements, extent, size)
            }
            2 => {
                let slices = [(); 2].map(|()| {
                    let (start, len) = (random.i64(0..5), random.i64(1..9));
                    Slice { size: start + len + random.i64(0..5), len, start }
                });
                let [rows, columns] = slices.map(|slice| slice.start..slice.start + slice.len);
                let row = |row| columns.clone().map(move |i| (row * slices[1].size + i) as usize);
                let (order, extent) = (ArrayOrder::C, (slices[0].size * slices[1].size) as usize);
                let made = Constructor::Subarray { slices: slices.into(), order, of: of.into() };
                Self::new(made, rows.flat_map(row).collect(), extent, size)
            }
            _ => {
                let (mut blocks, mut end) = (Vec::new(), 0);
                for _ in 0..random.usize(1..20) {
                    let (at, len) = (end + scaled(random, 5) - 1, scaled(random, 5));
                    blocks.push((at, len));
                    end = at + len;
                }
                Self::listed(&blocks, end + random.usize(..3), of, size)
            }
        }
    }

    /// One pattern for each rank. They fill the file together, but for holes if some are wanted.
    fn dealt(random: &mut Rng, ranks: usize, of: Primitive, size: usize) -> Vec<Self> {
        let (mut blocks, mut end) = (vec![Vec::new(); ranks], 0);
        let (fixed, holes) = (random.bool().then(|| scaled(random, 7)), random.usize(..2));
        for turn in 0..if fixed.is_some() { ranks } else { 5 * ranks } {
            let len = fixed.unwrap_or_else(|| scaled(random, 5));
            let rank = if turn < ranks { turn } else { random.usize(..ranks + holes) };
            blocks.get_mut(rank).into_iter().for_each(|blocks| blocks.push((end, len)));
            end += len;
        }
        blocks.iter().map(|blocks| Self::listed(blocks, end + holes, of, size)).collect()
    }

    /// Where the element with this number lies when the pattern is repeated.
    pub fn place(&self, element: usize) -> usize {
        element / self.elements.len() * self.extent + self.elements[element % self.elements.len()]
    }
}

/// From 1 to `2^bits`, with every magnitude as likely.
pub fn scaled(random: &mut Rng, bits: u32) -> usize {
    let most = 1 << random.u32(..=bits);
    if random.bool() { most } else { random.usize(1..=most) }
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// The views of all ranks.
#[derive(Clone, Debug)]
pub struct Views {
    pub element: Primitive,
    pub external: bool,
    /// By rank: the displacement in bytes, and the filetype.
    pub tiles: Vec<(usize, Pattern)>,
}

impl Views {
    fn random(random: &mut Rng, ranks: usize) -> Self {
        use Primitive::*;
        let (element, external) =
            (pick(random, &[Uint8, Short, Int, Long, Int64]), random.u8(..4) == 0);
        let mut views = Self { element, external, tiles: Vec::new() };
        let (size, start) = (views.size_in_file(), pick(random, &[0, 0, 3, 64, 1000, 4096]));
        let tiles = match random.u8(..5) {
            0 => vec![(start, Pattern::random(random, element, size)); ranks],
            1 => (0..ranks)
                .map(|_| (random.usize(..3000), Pattern::random(random, element, size)))
                .collect(),
            _ => Pattern::dealt(random, ranks, element, size)
                .into_iter()
                .map(|it| (start, it))
                .collect(),
        };
        views.tiles = tiles;
        views
    }

    pub fn size_in_file(&self) -> usize {
        (if self.external { self.element.external_size() } else { self.element.size() }) as usize
    }

    pub fn of(&self, rank: usize) -> View {
        let (displacement, pattern) = &self.tiles[rank];
        View {
            displacement: Some(*displacement as i64),
            etype: self.element.into(),
            filetype: pattern.datatype.clone(),
            datarep: if self.external { Datarep::External32 } else { Datarep::Native },
        }
    }
}

/// One rank's arguments of a read or write.
#[derive(Clone, Debug)]
pub struct Share {
    pub position: Position,
    pub pattern: Pattern,
    pub count: usize,
    /// As it is before the call.
    pub memory: Vec<u8>,
}

impl Share {
    fn random(random: &mut Rng, position: Position, most: usize, views: &Views) -> Self {
        let size = views.element.size() as usize;
        let pattern = Pattern::random(random, views.element, size);
        let wanted = pick(random, &[0, most / 3, most, most, most, most]);
        let count = wanted.div_ceil(pattern.elements.len());
        let mut memory = vec![0; count * pattern.extent * size];
        random.fill(&mut memory);
        if views.size_in_file() < size {
            // Only values that the file has room for.
            for value in memory.as_chunks_mut().0 {
                *value = i64::from(i64::from_ne_bytes(*value) as i32).to_ne_bytes();
            }
        }
        Self { position, pattern, count, memory }
    }

    pub fn elements(&self) -> usize {
        self.count * self.pattern.elements.len()
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    View(Views),
    Hints(Hints),
    Atomic(bool),
    Resize(usize),
    Sync,
    Access { direction: Direction, coordination: Coordination, shares: Vec<Share> },
}

pub struct Program {
    pub machine: Machine,
    pub threads: Threads,
    pub faults: Faults,
    pub hints: Hints,
    pub contents: Vec<u8>,
    pub steps: Vec<Step>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let machine = machine(random);
        // The model does not know what a rank may see after a sync has failed.
        let io =
            if needs_syncs(&machine) { 0.0 } else { pick(random, &[0.0, 0.0, 0.0, 0.002, 0.02]) };
        let faults = Faults { io, shared_memory: pick(random, &[0.0, 0.0, 0.0, 0.0, 0.1]) };
        let mut contents = vec![0; pick(random, &[0, 100, 5000, 30000])];
        random.fill(&mut contents);
        let (hints, threads) = (all_hints(random), threads(random));
        Self { steps: steps(random, &machine), machine, threads, faults, hints, contents }
    }
}

/// Whether a rank sees another's write only after a sync.
pub fn needs_syncs(machine: &Machine) -> bool {
    let cache = machine.file_system.profile.cache;
    machine.nodes() > 1 && matches!(cache, Cache::WriteThrough | Cache::WriteBack)
}

pub fn threads(random: &mut Rng) -> Threads {
    let (workers, has_progress_thread) = (pick(random, &[1, 2, 64]), random.u8(..8) > 0);
    Threads { workers, has_progress_thread, is_concurrent: random.bool(), hands_over: true }
}

pub fn all_hints(random: &mut Rng) -> Hints {
    hints(random, AT_OPEN).over(hints(random, AT_ANY_TIME))
}

pub fn machine(random: &mut Rng) -> Machine {
    let ranks = pick(random, &[1, 2, 2, 3, 4, 5, 6, 7, 9, 12, 19]);
    let mut machine = Machine::new(ranks, pick(random, &[1, 2, 3, 4, ranks]));
    machine.placement = pick(random, &[Placement::Blocks, Placement::RoundRobin]);
    let striping =
        Striping { unit: pick(random, &[64, 100, 512, 4096]), targets: random.u64(1..6) };
    let (global, coherent, write_back) = (LockScope::Global, Cache::Coherent, Cache::WriteBack);
    let locks = pick(random, &[global, global, global, LockScope::Unknown, LockScope::Local]);
    let caches =
        [Cache::Local, coherent, Cache::WriteThrough, write_back, write_back, Cache::PerClient];
    machine.file_system.profile = Profile {
        striping: random.bool().then_some(striping),
        alignment: pick(random, &[0, 0, 0, 512]),
        locks,
        cache: pick(random, &caches),
        depth: pick(random, &[1, 2, 4]),
        unit: pick(random, &[1, 1, 256]),
        ..Profile::REMOTE
    };
    machine.file_system.latency = Duration::from_nanos(pick(random, &[0, 300, 100_000]));
    machine
}

type Choices = [(&'static str, &'static [&'static str])];

const SWITCH: &[&str] = &["enable", "enable", "enable", "disable"];
const SIZE: &[&str] = &["37", "64", "256", "1000", "4096", "16k"];

const AT_OPEN: &Choices = &[
    ("cb_nodes", &["1", "2", "3", "5", "100"]),
    ("cb_config_list", &["*:1", "*:*", "node1:2,*:0", "node0:0,*:2"]),
    ("mpio_ranks_per_node", &["2", "3", "100", "100"]),
    ("striping_unit", &["48", "512"]),
    ("romio_lustre_co_ratio", &["2", "3"]),
];

const AT_ANY_TIME: &Choices = &[
    ("cb_buffer_size", SIZE),
    ("cb_buffer_size", SIZE),
    ("romio_cb_read", SWITCH),
    ("romio_cb_write", SWITCH),
    ("romio_ds_read", SWITCH),
    ("romio_ds_write", SWITCH),
    ("ind_rd_buffer_size", SIZE),
    ("ind_wr_buffer_size", SIZE),
    ("mpio_file_domains", &["even", "aligned", "cyclic"]),
    ("romio_min_fdomain_size", &["0", "0", "2000"]),
];

fn hints(random: &mut Rng, choices: &Choices) -> Hints {
    let chosen = |&(name, values): &(_, _)| random.bool().then(|| (name, pick(random, values)));
    let hints = Hints::from_pairs(choices.iter().filter_map(chosen));
    assert_eq!(hints.ignored(), []);
    hints
}

fn steps(random: &mut Rng, machine: &Machine) -> Vec<Step> {
    let mut views = Views::random(random, machine.ranks);
    let mut steps = vec![Step::View(views.clone())];
    for _ in 0..random.usize(2..9) {
        match random.u8(..16) {
            0 | 1 => {
                views = Views::random(random, machine.ranks);
                steps.push(Step::View(views.clone()));
            }
            2 => steps.push(Step::Hints(hints(random, AT_ANY_TIME))),
            3 => steps.push(Step::Atomic(
                machine.file_system.profile.locks == LockScope::Global && random.bool(),
            )),
            4 => steps.push(Step::Resize(random.usize(..10000))),
            5 => steps.extend([access(random, Coordination::Independent, &views), Step::Sync]),
            _ => steps.push(access(random, Coordination::Collective, &views)),
        }
        let is_write =
            matches!(steps.last(), Some(Step::Access { direction: Direction::Write, .. }));
        steps.extend((is_write && needs_syncs(machine)).then_some(Step::Sync));
    }
    steps
}

fn access(random: &mut Rng, coordination: Coordination, views: &Views) -> Step {
    let (most, offset) = (scaled(random, 7) * pick(random, &[1, 6]), random.i64(0..100));
    let (kind, is_collective) = (random.u8(..5), coordination == Coordination::Collective);
    let share = |_| {
        let position = match kind {
            0 if is_collective => Position::Shared,
            1 => Position::Individual,
            2 => Position::At(random.i64(0..2000)),
            _ => Position::At(offset),
        };
        Share::random(random, position, most, views)
    };
    let shares = views.tiles.iter().map(share).collect();
    Step::Access {
        direction: pick(random, &[Direction::Read, Direction::Write]),
        coordination,
        shares,
    }
}
