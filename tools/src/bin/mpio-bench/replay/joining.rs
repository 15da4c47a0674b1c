//! Joins a rank's accesses into few collective calls, each with a view of its own.

use std::{collections::BTreeMap, mem, ops::Range, rc::Rc};

use anyhow::Result;
use mpio_layout::Layout;
use mpio_record::{Access, Action, Completion, Direction, Pointer, Routine, Shape, Tiling, View};

use super::{
    plan::Members,
    script::{Script, Step},
};
use crate::recording::places::{BURST_GAP, RUNS_WORTH_A_VIEW};

/// A run with few blocks and fewer bytes, such as a piece of metadata, stays as it is.
const LEAST_BYTES: u64 = 64 << 10;
/// A program would not gather more for one call.
const MOST_BYTES: u64 = 64 << 20;
const MOST_BLOCKS: usize = Shape::MOST_IN_FILE / 2;

/// How often the ranks of HDF5 agree on something in each collective transfer, besides its views.
const LIBRARYS_REDUCTIONS: usize = 2;

/// Which accesses become one.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The independent ones of one call of a library.
    Burst,
    Independent,
    All,
}

/// Accesses that follow each other up the file.
#[derive(Default)]
struct Run {
    steps: Vec<Step>,
    blocks: Vec<Range<u64>>,
    bytes: u64,
}

impl Run {
    fn is_worth_a_view(&self) -> bool {
        self.blocks.len().max(self.steps.len()) as u64 >= RUNS_WORTH_A_VIEW
            || self.bytes >= LEAST_BYTES
    }

    fn view(&self) -> Result<Tiling> {
        let Some(first) = self.blocks.first() else { return Ok(Tiling::default()) };
        let layout = Layout::from_blocks(self.blocks.iter().cloned())?;
        let filetype = Some(Shape::of(&layout, usize::MAX).into());
        let (plain, extent) = (Tiling::default(), layout.bounds().end - layout.bounds().start);
        Ok(plain.then(&View { start: first.start, filetype, extent, ..plain.view.clone() })?)
    }
}

/// The blocks of an access, if a view can hold them.
fn blocks_of(step: &Step) -> Option<Vec<Range<u64>>> {
    let (access, mut blocks) = (step.access()?, Vec::new());
    if access.bytes > 0 {
        let selection = step.selection().filter(|it| it.block_count() <= MOST_BLOCKS as u64)?;
        selection.blocks(|block| blocks.push(block));
    }
    let is_placed = access.routine.pointer != Pointer::Shared;
    (is_placed && blocks.is_sorted_by(|a, b| a.end <= b.start)).then_some(blocks)
}

/// What waits for a handle's next collective call, which all its ranks reach.
struct Held {
    runs: Vec<Run>,
    reach: Reach,
    /// Whether no other access needs the program's views.
    drops_views: bool,
}

impl Held {
    fn add(&mut self, step: Step, blocks: Vec<Range<u64>>) {
        let Some(first) = blocks.first() else { return };
        let has_room = |run: &mut Run| {
            let ascends = run.blocks.last().is_some_and(|last| last.end <= first.start);
            let gap = run.steps.last().map(|last| step.call.start.saturating_sub(last.call.end()));
            let is_same_call = self.reach != Reach::Burst || gap <= Some(BURST_GAP);
            ascends && is_same_call && run.bytes < MOST_BYTES && run.blocks.len() < MOST_BLOCKS
        };
        let mut run = self.runs.pop_if(has_room).unwrap_or_default();
        run.bytes += blocks.iter().map(|block| block.end - block.start).sum::<u64>();
        run.blocks.extend(blocks);
        run.steps.push(step);
        self.runs.push(run);
    }
}

/// `most` is collective in a group, and returns the largest of its numbers.
pub fn join(
    script: &mut Script,
    (direction, reach): (Direction, Reach),
    meant: &BTreeMap<u32, Members>,
    most: impl Fn(Members, u64) -> Result<u64>,
) -> Result<()> {
    // By handle: 1 if it has accesses in the other direction, and 2 if it has one that cannot be joined.
    let mut obstacles = BTreeMap::<u32, u64>::new();
    for step in script.steps.iter().filter(|it| reach == Reach::All && it.access().is_some()) {
        let obstacle = if step.direction() != Some(direction) {
            1
        } else {
            2 * u64::from(blocks_of(step).is_none())
        };
        obstacles
            .entry(step.call.handle)
            .and_modify(|it| *it = obstacle.max(*it))
            .or_insert(obstacle);
    }
    let (mut cured, mut handles) = (Vec::new(), BTreeMap::new());
    for step in mem::take(&mut script.steps) {
        let (handle, is_meant) = (step.call.handle, step.direction() == Some(direction));
        let Some(&members) = meant.get(&handle) else {
            cured.push(step);
            continue;
        };
        if let Action::Open(_) = step.call.action {
            let obstacle = most(members, obstacles.get(&handle).copied().unwrap_or(0))?;
            let drops_views = reach == Reach::All && obstacle == 0;
            handles.extend(
                (obstacle < 2).then_some((handle, Held { runs: Vec::new(), reach, drops_views })),
            );
            cured.push(step);
            continue;
        }
        let Some(held) = handles.get_mut(&handle) else {
            if !(is_meant && cured.last_mut().is_some_and(|last| append_record(last, &step))) {
                cured.push(step);
            }
            continue;
        };
        let is_taken = is_meant && (reach == Reach::All || !step.call.action.is_collective());
        if let Some(blocks) = is_taken.then(|| blocks_of(&step)).flatten() {
            held.add(step, blocks);
            continue;
        }
        if held.drops_views && matches!(step.call.action, Action::SetView(_) | Action::Seek(_)) {
            continue;
        }
        if step.call.action.is_collective() {
            let is_joined = |run: &Run| reach == Reach::All || run.is_worth_a_view();
            let (joined, short): (Vec<_>, _) = held.runs.drain(..).partition(is_joined);
            cured.extend(short.into_iter().flat_map(|run| run.steps));
            let (rounds, idle) = (most(members, joined.len() as u64)? as usize, Run::default());
            for run in (0..rounds).map(|round| joined.get(round).unwrap_or(&idle)) {
                let tiling = Rc::new(run.view()?);
                cured.push(step.view(tiling.clone()));
                cured.push(step.beside(Action::Access(whole_view(direction, run.bytes)), tiling));
                if reach == Reach::Burst {
                    let reduction = step.beside(Action::SetInfo(Box::default()), Rc::default());
                    cured.push(step.view(Rc::default()));
                    cured.extend(vec![reduction; LIBRARYS_REDUCTIONS]);
                }
            }
            if rounds > 0 && !matches!(step.call.action, Action::SetView(_) | Action::Close(_)) {
                cured.push(step.view(step.tiling.clone()));
            }
        }
        cured.push(step);
    }
    script.steps = cured;
    Ok(())
}

/// Makes one of two independent accesses through the shared file pointer, if they are such.
fn append_record(last: &mut Step, next: &Step) -> bool {
    let (Action::Access(first), Some(second)) = (&mut last.call.action, next.access()) else {
        return false;
    };
    let is_record = first.routine.pointer == Pointer::Shared && !first.routine.is_collective;
    let fits = is_record
        && first.routine == second.routine
        && last.call.handle == next.call.handle
        && first.bytes < MOST_BYTES;
    if fits {
        *first = Access::new(first.routine, None, first.bytes.saturating_add(second.bytes));
    }
    fits
}

fn whole_view(direction: Direction, bytes: u64) -> Access {
    let (pointer, completion) = (Pointer::Explicit, Completion::Blocking);
    Access::new(Routine { direction, pointer, is_collective: true, completion }, Some(0), bytes)
}
