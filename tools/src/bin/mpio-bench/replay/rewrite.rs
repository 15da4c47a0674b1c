//! Changes a rank's script as a cure would change the program.

use std::{collections::BTreeMap, mem, ops::Range, rc::Rc};

use anyhow::Result;
use mpio_layout::Layout;
use mpio_record::{Access, Action, Completion, Direction, Pointer, Routine, Shape, Tiling, View};

use super::{
    cure::{Change, Cure},
    plan::{Members, Plan},
    script::{Script, Step},
};

/// A run with fewer blocks and fewer bytes, such as a piece of metadata, stays as it is.
const LEAST_BLOCKS: usize = 8;
const LEAST_BYTES: u64 = 64 << 10;
/// A program would not gather more for one call.
const MOST_BYTES: u64 = 64 << 20;
const MOST_BLOCKS: usize = Shape::MOST_IN_FILE / 2;

/// All ranks call this. `most` is collective in a group, and returns the largest of its numbers.
pub fn apply(
    cure: &Cure,
    plan: &Plan,
    script: &mut Script,
    most: impl Fn(Members, u64) -> Result<u64>,
) -> Result<()> {
    let is_meant = |target: usize| {
        let target = &plan.targets[target];
        // A new view would move the shared file pointer.
        let is_possible = cure.change == Change::SyncOnce || !target.has_shared_pointer;
        is_possible && cure.paths.contains(&target.path)
    };
    let meant = script.opens.iter().filter(|(_, opened)| is_meant(opened.opening.target));
    let meant = BTreeMap::from_iter(meant.map(|(&handle, it)| (handle, it.opening.members)));
    match &cure.change {
        Change::Set(name, value) => script.set_hint(name, Some(value)),
        Change::Unset(name) => script.set_hint(name, None),
        Change::SyncOnce => sync_once(&mut script.steps, meant),
        Change::OpenOnce => open_once(script, &meant),
        Change::Collective(direction) => {
            script.steps = collective(mem::take(&mut script.steps), *direction, &meant, most)?;
        }
    }
    Ok(())
}

fn sync_once(steps: &mut Vec<Step>, meant: BTreeMap<u32, Members>) {
    let mut unsynced = meant.clone();
    steps.reverse();
    steps.retain(|Step { call, .. }| {
        let is_meant = call.action == Action::Sync && meant.contains_key(&call.handle);
        !is_meant || unsynced.remove(&call.handle).is_some()
    });
    steps.reverse();
}

/// An open takes over the handle that the same group has closed last, and only resets its view.
fn open_once(script: &mut Script, meant: &BTreeMap<u32, Members>) {
    let (mut kept, mut closed, mut aliases) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for mut step in mem::take(&mut script.steps) {
        let (own, opened) = (step.call.handle, &script.opens[&step.call.handle]);
        let file = (opened.opening.target, opened.opening.members, opened.rights as u8);
        step.call.handle = aliases.get(&own).copied().unwrap_or(own);
        match step.call.action {
            Action::Close(_) if meant.contains_key(&own) => {
                closed.insert(file, (kept.len(), step.call.handle));
            }
            Action::Open(_) => {
                if let Some((close, handle)) = closed.remove(&file) {
                    kept[close] = None;
                    aliases.insert(own, handle);
                    step.call.handle = handle;
                    step = step.view(Rc::default());
                }
            }
            _ => {}
        }
        kept.push(Some(step));
    }
    script.steps = kept.into_iter().flatten().collect();
}

/// Independent accesses that follow each other up the file.
#[derive(Default)]
struct Run {
    steps: Vec<Step>,
    blocks: Vec<Range<u64>>,
    bytes: u64,
}

impl Run {
    fn is_worth_a_view(&self) -> bool {
        self.blocks.len().max(self.steps.len()) >= LEAST_BLOCKS || self.bytes >= LEAST_BYTES
    }

    fn view(&self) -> Result<Tiling> {
        let Some(first) = self.blocks.first() else { return Ok(Tiling::default()) };
        let layout = Layout::from_blocks(self.blocks.iter().cloned())?;
        let filetype = Some(Shape::of(&layout, usize::MAX).into());
        let (plain, extent) = (Tiling::default(), layout.bounds().end - layout.bounds().start);
        Ok(plain.then(&View { start: first.start, filetype, extent, ..plain.view.clone() })?)
    }
}

/// The blocks of an independent access in that direction, if a view can hold them.
fn blocks_of(step: &Step, direction: Direction) -> Option<Vec<Range<u64>>> {
    let is_meant = step.direction() == Some(direction) && !step.call.action.is_collective();
    let selection = is_meant.then(|| step.selection())??;
    let mut blocks = Vec::new();
    if selection.block_count() <= MOST_BLOCKS as u64 {
        selection.blocks(|block| blocks.push(block));
    }
    (!blocks.is_empty() && blocks.is_sorted_by(|a, b| a.end <= b.start)).then_some(blocks)
}

/// Holds accesses back until their handle's next collective call, which all its ranks reach.
fn collective(
    steps: Vec<Step>,
    direction: Direction,
    meant: &BTreeMap<u32, Members>,
    most: impl Fn(Members, u64) -> Result<u64>,
) -> Result<Vec<Step>> {
    let (mut cured, mut held) = (Vec::new(), BTreeMap::<u32, Vec<Run>>::new());
    for step in steps {
        let Some(&members) = meant.get(&step.call.handle) else {
            cured.push(step);
            continue;
        };
        let runs = held.entry(step.call.handle).or_default();
        if let Some(blocks) = blocks_of(&step, direction) {
            hold(runs, step, blocks);
            continue;
        }
        if step.call.action.is_collective() && !matches!(step.call.action, Action::Open(_)) {
            let (joined, short): (Vec<_>, _) = runs.drain(..).partition(Run::is_worth_a_view);
            cured.extend(short.into_iter().flat_map(|run| run.steps));
            let (rounds, idle) = (most(members, joined.len() as u64)? as usize, Run::default());
            for run in (0..rounds).map(|round| joined.get(round).unwrap_or(&idle)) {
                let tiling = Rc::new(run.view()?);
                cured.push(step.view(tiling.clone()));
                cured.push(step.beside(Action::Access(whole_view(direction, run.bytes)), tiling));
            }
            if rounds > 0 && !matches!(step.call.action, Action::SetView(_) | Action::Close(_)) {
                cured.push(step.view(step.tiling.clone()));
            }
        }
        cured.push(step);
    }
    Ok(cured)
}

fn hold(runs: &mut Vec<Run>, step: Step, blocks: Vec<Range<u64>>) {
    let has_room = |run: &mut Run| {
        let ascends = run.blocks.last().is_some_and(|last| last.end <= blocks[0].start);
        ascends && run.bytes < MOST_BYTES && run.blocks.len() < MOST_BLOCKS
    };
    let mut run = runs.pop_if(has_room).unwrap_or_default();
    run.bytes += blocks.iter().map(|block| block.end - block.start).sum::<u64>();
    run.blocks.extend(blocks);
    run.steps.push(step);
    runs.push(run);
}

fn whole_view(direction: Direction, bytes: u64) -> Access {
    let (pointer, completion) = (Pointer::Explicit, Completion::Blocking);
    Access::new(Routine { direction, pointer, is_collective: true, completion }, Some(0), bytes)
}
