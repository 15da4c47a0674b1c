//! Joins a rank's accesses into few collective calls, each with a view of its own.

use std::{
    collections::{HashMap, HashSet},
    mem,
    ops::Range,
    rc::Rc,
};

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
    Burst(Direction),
    Independent(Direction),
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

impl Reach {
    fn takes(self, access: &Access) -> bool {
        match self {
            Reach::All => true,
            Reach::Burst(way) | Reach::Independent(way) => {
                access.routine.direction == way && !access.routine.is_collective
            }
        }
    }

    fn hold(self, runs: &mut Vec<Run>, step: Step, blocks: Vec<Range<u64>>) {
        let Some(first) = blocks.first() else { return };
        let has_room = |run: &mut Run| {
            let ascends = run.blocks.last().is_some_and(|last| last.end <= first.start);
            let gap = run.steps.last().map(|last| step.call.start.saturating_sub(last.call.end()));
            let is_same_call = !matches!(self, Reach::Burst(_)) || gap <= Some(BURST_GAP);
            ascends && is_same_call && run.bytes < MOST_BYTES && run.blocks.len() < MOST_BLOCKS
        };
        let mut run = runs.pop_if(has_room).unwrap_or_default();
        run.bytes += blocks.iter().map(|block| block.end - block.start).sum::<u64>();
        run.blocks.extend(blocks);
        run.steps.push(step);
        runs.push(run);
    }

    /// The calls that move a run, just before another step.
    fn calls(self, run: &Run, direction: Direction, step: &Step) -> Result<Vec<Step>> {
        let tiling = Rc::new(run.view()?);
        let mut calls = vec![
            step.view(tiling.clone()),
            step.beside(Action::Access(whole_view(direction, run.bytes)), tiling),
        ];
        if let Reach::Burst(_) = self {
            calls.push(step.view(Rc::default()));
            calls.extend(vec![
                step.beside(Action::SetInfo(Box::default()), Rc::default());
                LIBRARYS_REDUCTIONS
            ]);
        }
        Ok(calls)
    }
}

/// Holds accesses back until their handle's next collective call, which all its ranks reach. `most` is
/// collective in a group, and returns the largest of its numbers.
pub fn join(
    script: &mut Script,
    reach: Reach,
    meant: &HashMap<u32, Members>,
    most: impl Fn(Members, u64) -> Result<u64>,
) -> Result<()> {
    // The program's views can go only if no rank has an access that needs them.
    let needs_view =
        |step: &&Step| reach == Reach::All && step.access().is_some() && blocks_of(step).is_none();
    let spared: HashSet<_> =
        HashSet::from_iter(script.steps.iter().filter(needs_view).map(|step| step.call.handle));
    let (mut cured, mut handles) = (Vec::new(), HashMap::<u32, [Vec<Run>; 2]>::new());
    for step in mem::take(&mut script.steps) {
        let handle = step.call.handle;
        let Some(&members) = meant.get(&handle) else {
            cured.push(step);
            continue;
        };
        if let Action::Open(_) = step.call.action {
            let is_spared = most(members, spared.contains(&handle).into())? > 0;
            handles.extend((!is_spared).then(|| (handle, Default::default())));
            cured.push(step);
            continue;
        }
        let Some(held) = handles.get_mut(&handle) else {
            if !cured.last_mut().is_some_and(|last| append_record(last, &step)) {
                cured.push(step);
            }
            continue;
        };
        let taken = step.access().filter(|it| reach.takes(it)).map(|it| it.routine.direction);
        if let Some((direction, blocks)) = taken.and_then(|it| Some((it, blocks_of(&step)?))) {
            reach.hold(&mut held[direction as usize], step, blocks);
            continue;
        }
        if reach == Reach::All && matches!(step.call.action, Action::SetView(_) | Action::Seek(_)) {
            continue;
        }
        let mut has_joined = false;
        for (direction, runs) in
            Direction::BOTH.into_iter().zip(held).filter(|_| step.call.action.is_collective())
        {
            let (joined, short): (Vec<_>, _) =
                runs.drain(..).partition(|run| reach == Reach::All || run.is_worth_a_view());
            cured.extend(short.into_iter().flat_map(|run| run.steps));
            for round in 0..most(members, joined.len() as u64)? as usize {
                cured.extend(reach.calls(
                    joined.get(round).unwrap_or(&Run::default()),
                    direction,
                    &step,
                )?);
                has_joined = true;
            }
        }
        if has_joined && !matches!(step.call.action, Action::SetView(_) | Action::Close(_)) {
            cured.push(step.view(step.tiling.clone()));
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
