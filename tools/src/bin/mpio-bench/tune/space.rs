//! The hints that `tune` may change, and the values that it tries.

use std::iter;

use clap::ValueEnum;
use mpio_engine::hints::Key;
use mpio_record::Direction;

use super::seen::{Need, Seen};
use crate::{
    hints::{self, Axis, Settings},
    library::Library,
    replay::{CACHE_SIZE, WRITE_BEHIND},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Goal {
    Write,
    Read,
    Both,
}

const SWITCH: &[&str] = &["enable", "disable"];
const SIZES: &[&str] = &["1048576", "4194304", "262144", "16777216"];

/// The hints that choose a method, the weightiest first, with the calls that each concerns.
/// Those without values only repeat what others can say, and are there to be unset.
const METHODS: [(Key, Goal, Need, &[&str]); 15] = [
    (Key::CbBufferSize, Goal::Both, Need::Collective, SIZES),
    (Key::CbConfigList, Goal::Both, Need::Collective, &["*:*", "*:1"]),
    (Key::CbWrite, Goal::Write, Need::Collective, SWITCH),
    (Key::CbRead, Goal::Read, Need::Collective, SWITCH),
    (Key::Writeback, Goal::Write, Need::Durable, SWITCH),
    (Key::Domains, Goal::Both, Need::Collective, &["aligned", "even"]),
    (Key::Mapping, Goal::Both, Need::Holes, &["disable"]),
    (Key::CbNodes, Goal::Both, Need::Collective, &[]),
    (Key::WriteBufferSize, Goal::Write, Need::Holes, SIZES),
    (Key::ReadBufferSize, Goal::Read, Need::Holes, SIZES),
    (Key::DsWrite, Goal::Write, Need::Holes, SWITCH),
    (Key::DsRead, Goal::Read, Need::Holes, SWITCH),
    (Key::CollectiveBuffering, Goal::Both, Need::Collective, &[]),
    (Key::NoIndependent, Goal::Both, Need::Collective, &[]),
    (Key::MinDomainSize, Goal::Both, Need::Collective, &[]),
];

/// For each axis, the index of a value.
pub type Choice = Vec<usize>;

#[derive(Clone)]
pub struct Space {
    /// The first value of each is the default.
    pub axes: Vec<Axis>,
    /// The hints that hold in every run.
    pub fixed: Settings,
    pub start: Choice,
    /// The hints that the user has listed values for.
    listed: Vec<String>,
}

impl Space {
    /// The space of the user's lists, or of [`METHODS`] if there are none. Other hints that were
    /// given are where the search starts, or are fixed if they are not part of it.
    pub fn new(
        mut given: Settings,
        typed: Vec<Axis>,
        usual: Vec<Axis>,
        may_hold_writes: bool,
    ) -> Self {
        let (lists, singles): (Vec<_>, _) = typed.into_iter().partition(|it| it.values.len() > 1);
        singles.iter().for_each(|single| single.apply(0, &mut given));
        let listed = Vec::from_iter(lists.iter().map(|axis| axis.name.clone()));
        let mut axes = if lists.is_empty() { usual } else { lists };
        if may_hold_writes && !listed.iter().any(|name| name == WRITE_BEHIND) {
            axes.insert(
                0,
                Axis { name: WRITE_BEHIND.into(), values: vec![Some(CACHE_SIZE.into())] },
            );
        }
        let mut start = Choice::new();
        for axis in &mut axes {
            let first = given.remove(&axis.name);
            start.push(first.is_some().into());
            axis.values.splice(..0, [None, first]);
        }
        Self { axes: hints::merged(axes), fixed: given, start, listed }
    }

    /// Stops searching the hints that cannot matter for these calls, unless the user has listed
    /// them, and returns their names. One that was given is still compared with its default.
    pub fn narrow(&mut self, seen: &Seen) -> Vec<String> {
        let mut left_out = Vec::new();
        for (axis, &start) in self.axes.iter_mut().zip(&self.start) {
            if !self.listed.contains(&axis.name) && !can_matter(&axis.name, seen) {
                left_out.extend((start == 0 && axis.values.len() > 1).then(|| axis.name.clone()));
                axis.values.truncate(start + 1);
            }
        }
        left_out
    }

    pub fn defaults(&self) -> Choice {
        vec![0; self.axes.len()]
    }

    pub fn hints(&self, choice: &Choice) -> Settings {
        let mut hints = self.fixed.clone();
        self.axes.iter().zip(choice).for_each(|(axis, &index)| axis.apply(index, &mut hints));
        hints
    }
}

fn can_matter(name: &str, seen: &Seen) -> bool {
    let method = METHODS.iter().find(|(key, ..)| key.name() == name);
    // Write-behind is the one other hint that is searched without being listed.
    let (concern, need) =
        method.map_or((Goal::Write, Need::Any), |&(_, goal, need, _)| (goal, need));
    (concern != Goal::Read && seen.has(Direction::Write, need))
        || (concern != Goal::Write && seen.has(Direction::Read, need))
}

/// What is worth trying with a library. The number of ranks is not always known.
pub fn usual_axes(goal: Goal, library: Library, ranks: Option<usize>) -> Vec<Axis> {
    let axis = |&(key, concern, _, values): &(Key, Goal, Need, &[&str])| {
        let is_default =
            |value: &&str| library == Library::Mpio && key.hint().default == Some(value);
        let values = values.iter().copied().filter(|value| !is_default(value));
        let mut values: Vec<_> = values.map(|value| Some(value.to_string())).collect();
        if key == Key::CbNodes {
            let counts = iter::successors(Some(2), |count| Some(count * 4));
            let counts = counts.take_while(|&count| count < ranks.unwrap_or(0));
            values.extend(counts.map(|count: usize| Some(count.to_string())));
        }
        let matters = concern == goal || concern == Goal::Both || goal == Goal::Both;
        let is_known = library == Library::Mpio || !key.name().starts_with("mpio_");
        (matters && is_known).then(|| Axis { name: key.name().into(), values })
    };
    METHODS.iter().filter_map(axis).collect()
}
