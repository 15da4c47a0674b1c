//! The hints that `tune` may change, and the values that it tries.

use std::iter;

use clap::ValueEnum;
use mpio_engine::hints::Key;

use crate::{
    hints::{self, Axis, Settings},
    library::Library,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Goal {
    Write,
    Read,
    Both,
}

const SWITCH: &[&str] = &["enable", "disable"];
const SIZES: &[&str] = &["1048576", "4194304", "262144", "16777216"];

/// The hints that choose a method, the weightiest first, with the access that each concerns.
/// Those without values only repeat what others can say, and are there to be unset.
const METHODS: [(Key, Goal, &[&str]); 15] = [
    (Key::CbBufferSize, Goal::Both, SIZES),
    (Key::CbConfigList, Goal::Both, &["*:*", "*:1"]),
    (Key::CbWrite, Goal::Write, SWITCH),
    (Key::CbRead, Goal::Read, SWITCH),
    (Key::Writeback, Goal::Write, SWITCH),
    (Key::Domains, Goal::Both, &["aligned", "even"]),
    (Key::Mapping, Goal::Both, &["disable"]),
    (Key::CbNodes, Goal::Both, &[]),
    (Key::WriteBufferSize, Goal::Write, SIZES),
    (Key::ReadBufferSize, Goal::Read, SIZES),
    (Key::DsWrite, Goal::Write, SWITCH),
    (Key::DsRead, Goal::Read, SWITCH),
    (Key::CollectiveBuffering, Goal::Both, &[]),
    (Key::NoIndependent, Goal::Both, &[]),
    (Key::MinDomainSize, Goal::Both, &[]),
];

/// For each axis, the index of a value.
pub type Choice = Vec<usize>;

pub struct Space {
    /// The first value of each is the default.
    pub axes: Vec<Axis>,
    /// The hints that hold in every run.
    pub fixed: Settings,
    pub start: Choice,
}

impl Space {
    /// The space of the user's lists, or of [`METHODS`] if there are none. Other hints that were
    /// given are where the search starts, or are fixed if they are not part of it.
    pub fn new(mut given: Settings, typed: Vec<Axis>, usual: Vec<Axis>) -> Self {
        let (lists, singles): (Vec<_>, _) = typed.into_iter().partition(|it| it.values.len() > 1);
        singles.iter().for_each(|single| single.apply(0, &mut given));
        let mut axes = if lists.is_empty() { usual } else { lists };
        let mut start = Choice::new();
        for axis in &mut axes {
            let first = given.remove(&axis.name);
            start.push(first.is_some().into());
            axis.values.splice(..0, [None, first]);
        }
        Self { axes: hints::merged(axes), fixed: given, start }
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

/// What is worth trying with a library. The number of ranks is not always known.
pub fn usual_axes(goal: Goal, library: Library, ranks: Option<usize>) -> Vec<Axis> {
    let axis = |&(key, concern, values): &(Key, Goal, &[&str])| {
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
