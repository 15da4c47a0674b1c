//! One rank's part of a replay. Data and datatypes are made before the clock starts, a batch of
//! calls at a time, and checked after it stops.

mod check;
mod data;
mod stage;

use std::{
    collections::{BTreeMap, HashMap, btree_map::Entry},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use data::Memory;
use mpio_record::{Access, Action, Direction, Pointer, Routine};
pub use stage::Stage;

use super::mpi::{Datatype, File, Function, Info, Pending, ViewTypes};
use crate::{
    replay::{Plan, Step},
    results::Both,
};

/// The most calls in a batch, since each may hold a datatype or an info object.
const MOST_STEPS: usize = 1 << 18;

/// What a call needs besides its recorded arguments.
enum Props<'a> {
    None,
    Info(Info<'a>),
    View(Box<(ViewTypes<'a>, Info<'a>)>),
    Access(Function, Memory, Option<Datatype<'a>>),
}

/// An open file, and where its individual file pointer stands.
struct Cursor<'a> {
    file: File<'a>,
    position: u64,
}

struct Player<'a> {
    stage: &'a Stage<'a>,
    files: BTreeMap<u32, Cursor<'a>>,
    functions: BTreeMap<Routine, Function>,
    /// By the time at which each ended in the recording, and a number of its own; with its handle.
    pending: BTreeMap<(u64, usize), (u32, Pending)>,
    /// By direction.
    times: [Duration; 2],
}

/// Collective. Returns the slowest rank's seconds in writing and in reading.
pub fn play(stage: &Stage) -> Result<Both<f64>> {
    let (files, functions, pending, times) = Default::default();
    let mut player = Player { stage, files, functions, pending, times };
    let (mut steps, sides) = (&stage.script.steps[..], sides(stage));
    let (mut sides, mut is_first) = (&sides[..], true);
    while is_first || !steps.is_empty() {
        let mut props = player.prepare(steps)?;
        if std::mem::take(&mut is_first) {
            stage.mpi.barrier()?;
        }
        if let Err(error) = player.run(steps, sides, &mut props) {
            // The library may still be using the buffers.
            std::mem::forget(props);
            return Err(error);
        }
        for (step, props) in steps.iter().zip(&mut props) {
            if let (Some(Direction::Read), Props::Access(_, memory, _)) = (step.direction(), props)
            {
                check::read(stage, step, &memory.stream()?)?;
            }
        }
        (steps, sides) = (&steps[props.len()..], &sides[props.len()..]);
    }
    let slowest = |side: Direction| {
        stage.mpi.max(player.times[side as usize].as_nanos() as u64).map(|it| it as f64 / 1e9)
    };
    let seconds = Both { write: slowest(Direction::Write)?, read: slowest(Direction::Read)? };
    check::writes(stage).map(|()| seconds)
}

/// Whether each call's time counts as writing or as reading. One that moves no data goes with its
/// handle's next access, or else with the last.
fn sides(stage: &Stage) -> Vec<Direction> {
    let (steps, outline) = (&stage.script.steps, stage.plan.outline());
    let only = match (outline.bytes_read, outline.bytes_written) {
        (0, _) => Some(Direction::Write),
        (_, 0) => Some(Direction::Read),
        _ => None,
    };
    let accesses = steps.iter().filter_map(|step| Some((step.call.handle, step.direction()?)));
    let mut next = HashMap::new();
    next.extend(accesses);
    let mut sides = Vec::from_iter(steps.iter().rev().map(|step| {
        next.extend(step.direction().map(|direction| (step.call.handle, direction)));
        only.or(next.get(&step.call.handle).copied()).unwrap_or(Direction::Write)
    }));
    sides.reverse();
    sides
}

impl<'a> Player<'a> {
    /// The props of the first steps. A batch ends only where no access is under way.
    fn prepare(&mut self, steps: &[Step]) -> Result<Vec<Props<'a>>> {
        let (mut batch, mut bytes, mut busy_until) = (Vec::new(), 0, 0);
        for step in steps {
            let is_full = bytes >= Plan::BATCH || batch.len() >= MOST_STEPS;
            if is_full && busy_until <= step.call.start {
                break;
            }
            let props = self.props(step)?;
            if let Props::Access(_, memory, _) = &props {
                bytes += memory.len() as u64;
            }
            busy_until = busy_until.max(step.call.end());
            batch.push(props);
        }
        Ok(batch)
    }

    fn props(&mut self, step: &Step) -> Result<Props<'a>> {
        let stage = self.stage;
        Ok(match &step.call.action {
            Action::Open(open) => Props::Info(stage.info(&open.hints, true)?),
            Action::SetInfo(hints) => Props::Info(stage.info(hints, false)?),
            Action::SetView(view) => {
                let types = stage.mpi.view_types(&step.tiling.view)?;
                Props::View((types, stage.info(&view.1, false)?).into())
            }
            Action::Access(access) => {
                let function = match self.functions.entry(access.routine) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(Function::find(access.routine)?),
                };
                let content = stage.content(stage.script.opens[&step.call.handle].opening.target);
                let memory = Memory::new(access, step.selection().as_ref(), content)?;
                let datatype = memory.layout.as_ref().map(|layout| stage.mpi.shaped(&layout.1));
                Props::Access(function, memory, datatype.transpose()?)
            }
            _ => Props::None,
        })
    }

    /// Makes the calls that have props. The clock is read only where the side changes.
    fn run(&mut self, steps: &[Step], sides: &[Direction], props: &mut [Props]) -> Result<()> {
        let (mut side, mut start) =
            (sides.first().copied().unwrap_or(Direction::Write), Instant::now());
        for (index, (step, props)) in steps.iter().zip(props).enumerate() {
            self.finish_by(step.call.start)?;
            if sides[index] != side {
                let now = Instant::now();
                self.times[side as usize] += now - start;
                (side, start) = (sides[index], now);
            }
            self.call(index, step, props).with_context(|| step.call.action.name().to_string())?;
        }
        self.finish_by(u64::MAX)?;
        self.times[side as usize] += start.elapsed();
        Ok(())
    }

    /// Waits for the accesses that had ended by that time in the recording.
    fn finish_by(&mut self, time: u64) -> Result<()> {
        while let Some(first) = self.pending.first_entry().filter(|it| it.key().0 <= time) {
            self.stage.mpi.finish(first.remove().1)?;
        }
        Ok(())
    }

    /// Waits for the accesses of one handle.
    fn finish_of(&mut self, handle: u32) -> Result<()> {
        let own = Vec::from_iter(
            self.pending.iter().filter(|(_, it)| it.0 == handle).map(|(key, _)| *key),
        );
        let mut own = own.iter().filter_map(|key| self.pending.remove(key));
        own.try_for_each(|(_, pending)| self.stage.mpi.finish(pending))
    }

    fn call(&mut self, index: usize, step: &Step, props: &mut Props) -> Result<()> {
        let (stage, handle, action) = (self.stage, step.call.handle, &step.call.action);
        if let (Action::Open(_), Props::Info(info)) = (action, &*props) {
            let opened = &stage.script.opens[&handle];
            let (group, path) =
                (stage.group(opened.opening.members)?, stage.path(opened.opening.target));
            let file = stage.mpi.open(group, &path, opened.rights, info)?;
            self.files.insert(handle, Cursor { file, position: 0 });
            return Ok(());
        }
        if action.is_collective() && step.direction().is_none() {
            self.finish_of(handle)?;
        }
        let Entry::Occupied(mut cursor) = self.files.entry(handle) else {
            anyhow::bail!("the file is not open");
        };
        let Cursor { file, position } = cursor.get_mut();
        match (action, props) {
            (Action::Access(access), Props::Access(function, memory, datatype)) => {
                let Access { routine, offset, bytes, .. } = *access;
                let offset = offset.unwrap_or(*position);
                if routine.pointer == Pointer::Individual {
                    // An open to append, or a call that a cure has taken away, moved the pointer.
                    if offset != *position {
                        file.seek(offset)?;
                    }
                    *position = offset.saturating_add(bytes / step.tiling.view.etype_size.max(1));
                }
                let items = datatype.as_ref().ok_or(bytes as _);
                // SAFETY: the memory was made for these items. `run` finishes what is pending
                // before the props go, and this function before a close.
                let pending =
                    unsafe { file.access(*function, offset as i64, memory.base(), items)? };
                self.pending.extend(pending.map(|it| ((step.call.end(), index), (handle, it))));
                Ok(())
            }
            (Action::SetView(_), Props::View(view)) => {
                *position = 0;
                file.set_recorded_view(&step.tiling.view, &view.0, &view.1)
            }
            (Action::SetInfo(_), Props::Info(info)) => file.set_info(info),
            (Action::Seek(offset), _) => file.seek(*offset).map(|()| *position = *offset),
            (Action::SeekShared(offset, whence), _) => file.seek_shared(*offset, *whence),
            (Action::SetSize(size), _) => file.set_size(*size),
            (Action::Preallocate(size), _) => file.preallocate(*size),
            (Action::SetAtomicity(is_atomic), _) => file.set_atomicity(*is_atomic),
            (Action::Sync, _) => file.sync(),
            (Action::GetSize, _) => file.ask_size(),
            (Action::Close(_), _) => cursor.remove().file.close(),
            _ => Ok(()),
        }
    }
}
