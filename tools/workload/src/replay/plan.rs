//! What all ranks of a replay must agree on: the files, the groups, and how far to go.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use mpio_record::{Action, Call, Completion, Direction, Open, Pointer};
use serde::{Deserialize, Serialize};

use crate::{
    pattern::Replayed,
    recording::{Handle, Recording},
};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub recording: Recording,
    pub ranks: usize,
    pub targets: Vec<Target>,
    /// The ranks of each group that is neither the whole job nor one rank.
    pub groups: Vec<Vec<u32>>,
    /// The ranks and starts of the writes that later ones replace, once a cure has asked for them.
    pub overwritten: HashSet<(u32, u64)>,
    /// In the order of their names. An open that is not in the files of all its ranks is left out.
    openings: Vec<Opening>,
    /// By direction.
    bytes: [u64; 2],
    memory: u64,
}

/// A scratch file that stands for a recorded one.
#[derive(Default, Serialize, Deserialize)]
pub struct Target {
    /// The recorded path, which only tells it from others.
    pub path: String,
    /// The size that it must have before the first call, if it must exist by then.
    pub initial_size: Option<u64>,
    /// Whether the shared file pointer decides where some of its bytes go.
    pub has_shared_pointer: bool,
    /// When it was last written, in the recording's time.
    pub last_write: u64,
    /// When its size was set, each with the least size that it was set to from then on.
    resizes: Vec<(u64, u64)>,
    extent: u64,
    last_close: u64,
}

#[derive(Clone, Copy, PartialEq, Hash, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Members {
    All,
    Alone,
    /// An index into [`Plan::groups`].
    Listed(usize),
}

/// One collective open.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Opening {
    pub name: (u32, u32),
    pub target: usize,
    pub members: Members,
    /// The collective calls that all its ranks have recorded. Those of a killed job differ.
    pub collectives: u64,
}

/// What the ranks' files say of one collective open.
#[derive(Default)]
struct Seen {
    /// By its first rank.
    first: Option<(u64, Open)>,
    ranks: u32,
    /// The ranks whose place in the group is not their rank in the job.
    moved: Vec<(u32, u32)>,
    least_collectives: Option<u64>,
    effect: Target,
}

/// The memory that a rank's call takes in a replay, besides its data.
const STEP_BYTES: u64 = 256;

/// Whether a call counts for [`Opening::collectives`]. A file is closed even if that fails.
pub fn is_replayed(call: &Call) -> bool {
    !call.has_failed || matches!(call.action, Action::Close(_))
}

impl Plan {
    /// The data that a rank holds at a time, unless one call needs more.
    pub const BATCH: u64 = 256 << 20;

    pub fn of(recording: Recording) -> Result<Self> {
        let ranks = recording.ranks.last().map_or(0, |&last| last as usize + 1);
        let (targets, groups, overwritten, openings) = Default::default();
        let mut plan = Self {
            recording,
            ranks,
            targets,
            groups,
            overwritten,
            openings,
            bytes: [0; 2],
            memory: 0,
        };
        let mut seen = BTreeMap::new();
        for rank in plan.recording.ranks.clone() {
            plan.survey(rank, &mut seen)?;
        }
        let is_whole =
            |it: &Seen| it.first.as_ref().is_some_and(|(_, open)| open.group.size == it.ranks);
        let mut whole = Vec::from_iter(seen.into_values().filter(is_whole));
        whole.sort_by_key(|it| it.first.as_ref().map(|(start, _)| *start));
        let mut latest = HashMap::new();
        whole.into_iter().try_for_each(|seen| plan.add(seen, &mut latest))?;
        plan.openings.sort_by_key(|opening| opening.name);
        for target in &mut plan.targets {
            target.resizes.sort();
            let mut least = u64::MAX;
            for (_, size) in target.resizes.iter_mut().rev() {
                least = least.min(*size);
                *size = least;
            }
        }
        let folder = &plan.recording.folder;
        ensure!(
            !plan.openings.is_empty(),
            "{folder:?} holds no open with the calls of all its ranks"
        );
        ensure!(plan.bytes != [0; 2], "{folder:?} holds no read or write to replay");
        Ok(plan)
    }

    fn survey(&mut self, rank: u32, seen: &mut BTreeMap<(u32, u32), Seen>) -> Result<()> {
        let mut collectives = HashMap::<_, u64>::new();
        let (mut calls, mut bytes, mut largest) = (0, 0_u64, 0);
        let (mut blocked_until, mut is_threaded) = (0, false);
        self.recording.walk(rank, |call, handle: Option<&mut Handle<()>>| {
            let Some(handle) = handle.filter(|_| is_replayed(&call)) else { return };
            let group = handle.open.group;
            let seen = seen.entry(group.open).or_default();
            *collectives.entry(group.open).or_default() += u64::from(call.action.is_collective());
            calls += 1;
            let mut is_blocking = true;
            match &call.action {
                Action::Open(open) => {
                    seen.ranks += 1;
                    seen.moved.extend((group.rank != rank).then_some((group.rank, rank)));
                    if group.rank == 0 {
                        seen.first = Some((call.start, Open::clone(open)));
                    }
                }
                Action::Access(access) => {
                    let moved = access.bytes.saturating_sub(access.missing);
                    let total = &mut self.bytes[access.routine.direction as usize];
                    *total = total.saturating_add(moved);
                    (bytes, largest) =
                        (bytes.saturating_add(access.bytes), largest.max(access.bytes));
                    is_blocking = access.routine.completion == Completion::Blocking;
                }
                _ => {}
            }
            seen.effect.note(&call, handle);
            if is_blocking && call.action.is_collective() && group.size > 1 {
                is_threaded |= call.start < std::mem::replace(&mut blocked_until, call.end());
            }
        });
        // One thread could make them in an order in which the ranks wait for each other.
        ensure!(
            !is_threaded,
            "rank {rank} made collective calls from several threads at once, which cannot be replayed"
        );
        for (open, count) in collectives {
            let least = &mut seen.entry(open).or_default().least_collectives;
            *least = Some(least.unwrap_or(count).min(count));
        }
        let data = bytes.min(Self::BATCH.saturating_add(largest));
        self.memory = self.memory.saturating_add(data).saturating_add(calls * STEP_BYTES);
        Ok(())
    }

    /// Opens come in the order of their times. `latest` has each path's target and first group.
    fn add(&mut self, seen: Seen, latest: &mut HashMap<String, (usize, Vec<u32>)>) -> Result<()> {
        let Some((start, open)) = seen.first else { return Ok(()) };
        let mut ranks = Vec::from_iter(0..open.group.size);
        for (place, rank) in seen.moved {
            ensure!(place < open.group.size, "the ranks disagree on who opened {:?}", open.name);
            ranks[place as usize] = rank;
        }
        let is_new = open.creates && open.size == Some(0);
        let known = latest.get(&open.path).filter(|(index, _)| {
            // The program has deleted the file since, or has added to it without MPI.
            let target = &self.targets[*index];
            let has_grown = open.size > Some(target.extent) && !target.has_shared_pointer;
            !(target.last_close < start && (has_grown || is_new && target.extent > 0))
        });
        let target = match known {
            Some((index, first)) => {
                // The barriers that made another group wait for the file are not replayed.
                if *first != ranks {
                    self.targets[*index].initial_size.get_or_insert(0);
                }
                *index
            }
            None => {
                let initial_size = open.size.filter(|_| !is_new);
                let (path, extent) = (open.path.clone(), initial_size.unwrap_or(0));
                latest.insert(open.path, (self.targets.len(), ranks.clone()));
                self.targets.push(Target { path, initial_size, extent, ..Target::default() });
                self.targets.len() - 1
            }
        };
        self.targets[target].join(seen.effect);
        let (name, collectives) = (open.group.open, seen.least_collectives.unwrap_or(0));
        let members = self.members(ranks);
        self.openings.push(Opening { name, target, members, collectives });
        Ok(())
    }

    fn members(&mut self, ranks: Vec<u32>) -> Members {
        if ranks.iter().copied().eq(0..self.ranks as u32) {
            return Members::All;
        }
        if ranks.len() == 1 {
            return Members::Alone;
        }
        Members::Listed(self.groups.iter().position(|it| *it == ranks).unwrap_or_else(|| {
            self.groups.push(ranks);
            self.groups.len() - 1
        }))
    }

    pub fn opening(&self, name: (u32, u32)) -> Option<Opening> {
        let index = self.openings.binary_search_by_key(&name, |opening| opening.name);
        index.ok().map(|index| self.openings[index])
    }

    pub fn outline(&self) -> Replayed {
        Replayed {
            folder: self.recording.folder.to_string_lossy().into(),
            job: format!("{:x}", self.recording.job),
            ranks: self.ranks,
            bytes_read: self.bytes[Direction::Read as usize],
            bytes_written: self.bytes[Direction::Write as usize],
            memory: self.memory,
            disk: self.targets.iter().fold(0, |sum, it| it.extent.saturating_add(sum)),
        }
    }
}

impl Target {
    fn note(&mut self, call: &Call, handle: &Handle<()>) {
        let end = match &call.action {
            Action::Access(access) => {
                self.has_shared_pointer |= access.routine.pointer == Pointer::Shared;
                if access.routine.direction == Direction::Read {
                    return;
                }
                self.last_write = self.last_write.max(call.end());
                let selection = access.offset.and_then(|it| handle.tiling.select(it, access.bytes));
                selection.map_or(self.extent.saturating_add(access.bytes), |it| it.span().end)
            }
            Action::SetSize(size) => {
                self.resizes.extend((handle.open.group.rank == 0).then_some((call.end(), *size)));
                0
            }
            Action::Preallocate(size) => *size,
            _ => 0,
        };
        self.extent = self.extent.max(end);
        self.last_close = self.last_close.max(call.end());
    }

    fn join(&mut self, other: Target) {
        self.has_shared_pointer |= other.has_shared_pointer;
        self.last_write = self.last_write.max(other.last_write);
        self.last_close = self.last_close.max(other.last_close);
        self.extent = self.extent.max(other.extent);
        self.resizes.extend(other.resizes);
    }

    /// No later call cuts off what is written below this offset at that time.
    pub fn kept_from(&self, time: u64) -> u64 {
        let next = self.resizes.partition_point(|&(resized, _)| resized < time);
        self.resizes.get(next).map_or(u64::MAX, |&(_, size)| size)
    }
}
