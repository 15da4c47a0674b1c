//! Which ranks aggregate: as few on each node as will do, and as many as suit the stripes.

use bincode::{Decode, Encode};

use crate::{
    driver::{Direction, Striping},
    hints::{Hints, Key, Switch, parse_host_list},
};

/// Without hints: enough to keep one file's page cache busy, and one network link.
const ON_THE_ONLY_NODE: usize = 4;
const ON_EACH_NODE: usize = 2;

/// The ranks that one node puts forward.
#[derive(Clone, Debug, Encode, Decode)]
pub struct Candidates(Vec<usize>);

impl Candidates {
    /// `ranks` are those of one node, of `size` in the whole open.
    pub fn new(
        ranks: &[usize],
        host: &str,
        size: usize,
        hints: &Hints,
        striping: Option<Striping>,
    ) -> Self {
        let most = match hints.text(Key::CbConfigList).and_then(parse_host_list) {
            Some(list) => {
                let named =
                    |name: &str| list.iter().find(|(entry, _)| entry.eq_ignore_ascii_case(name));
                named(host).or(named("*")).map_or(0, |(_, count)| *count)
            }
            None => {
                let usual = if ranks.len() == size { ON_THE_ONLY_NODE } else { ON_EACH_NODE };
                // One more than this node's share, since the shares of other nodes round down.
                let share = |wanted: usize| (wanted * ranks.len()).div_ceil(size) + 1;
                match wanted(hints, striping, 1) {
                    Some(wanted) if hints.given(Key::CbNodes).is_some() => share(wanted),
                    wanted => wanted.map_or(0, share).max(usual),
                }
            }
        };
        Self(ranks.iter().copied().take(most).collect())
    }

    pub(crate) fn has(&self, rank: usize) -> bool {
        self.0.contains(&rank)
    }
}

/// With lock-ahead, so many nodes can share the targets.
fn wanted(hints: &Hints, striping: Option<Striping>, nodes: usize) -> Option<usize> {
    let for_targets = || match (striping?.targets, hints.given(Key::CoRatio), hints.lock_ahead()) {
        (targets, None, Switch::Enable) => Some((nodes as u64).next_multiple_of(targets)),
        (targets, ..) => Some(targets.saturating_mul(hints.number(Key::CoRatio)?)),
    };
    hints
        .number(Key::CbNodes)
        .or_else(for_targets)
        .map(|wanted| wanted.clamp(1, i32::MAX as u64) as usize)
}

/// The ranks of the aggregators by index, as arithmetic progressions: a few words on any machine
/// whose ranks are placed regularly.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Aggregators {
    runs: Vec<Progression>,
    count: usize,
    /// How many of them, from the first on, take part in writes.
    writers: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
struct Progression {
    index: usize,
    rank: usize,
    stride: isize,
}

impl Aggregators {
    /// Takes the first candidate of each node, then the second of each, and so on. Stripes limit
    /// only the writers, since readers do not take a target's locks from each other.
    pub fn choose(nodes: &[Candidates], hints: &Hints, striping: Option<Striping>) -> Self {
        let available: usize = nodes.iter().map(|node| node.0.len()).sum();
        let mut writers = wanted(hints, striping, nodes.len()).unwrap_or(available).min(available);
        let mut readers = writers;
        if let (Some(Striping { targets, .. }), None) = (striping, hints.given(Key::CbNodes)) {
            let divide =
                |count: u64| count.is_multiple_of(targets) || targets.is_multiple_of(count);
            writers = (1..=writers).rev().find(|&count| divide(count as u64)).unwrap_or(0);
            readers = readers.max(nodes.len() * ON_EACH_NODE);
        }
        let in_turn =
            (0..available).flat_map(|i| nodes.iter().filter_map(move |node| node.0.get(i)));
        let mut chosen = Self { writers: writers.max(1), ..Self::default() };
        in_turn.take(readers).for_each(|&rank| chosen.push(rank));
        if chosen.count == 0 {
            chosen.push(0);
        }
        chosen
    }

    fn push(&mut self, rank: usize) {
        let index = self.count;
        self.count += 1;
        match self.runs.last_mut() {
            Some(run) if run.index + 1 == index => run.stride = rank as isize - run.rank as isize,
            Some(run) if run.at(index) == rank => {}
            _ => self.runs.push(Progression { index, rank, stride: 0 }),
        }
    }

    pub fn count(&self, direction: Direction) -> usize {
        if direction == Direction::Read { self.count } else { self.writers }
    }

    pub fn rank(&self, index: usize) -> usize {
        self.runs[self.runs.partition_point(|run| run.index <= index) - 1].at(index)
    }

    pub fn ranks(&self, direction: Direction) -> impl Iterator<Item = usize> {
        (0..self.count(direction)).map(|index| self.rank(index))
    }
}

impl Progression {
    fn at(&self, index: usize) -> usize {
        self.rank.wrapping_add_signed((index - self.index) as isize * self.stride)
    }
}
