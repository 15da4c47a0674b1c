//! The calls of one rank of a replay, in the order in which they started.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use mpio_drivers::hints::{DRIVER, FILE_PERM, START_IODEVICE, STRIPE_TARGETS};
use mpio_engine::hints::Hint;
use mpio_record::{Access, Action, Call, Direction, Hints, Rights, Selection, Tiling};

use super::plan::{Opening, Plan, is_replayed};
use crate::{hints::Settings, recording::Handle};

/// These name the recorded job's own files and machines, which a replay has nothing to do with.
static LEFT_BEHIND: [&Hint; 4] = [&STRIPE_TARGETS, &FILE_PERM, &DRIVER, &START_IODEVICE];

#[derive(Clone)]
pub struct Step {
    pub call: Call,
    /// The view after the call.
    pub tiling: Rc<Tiling>,
}

impl Step {
    pub fn access(&self) -> Option<&Access> {
        if let Action::Access(access) = &self.call.action { Some(access) } else { None }
    }

    pub fn direction(&self) -> Option<Direction> {
        self.access().map(|access| access.routine.direction)
    }

    /// The bytes that a read or a write asked for, if there are any and their place is known.
    pub fn selection(&self) -> Option<Selection> {
        self.access().and_then(|access| self.tiling.select(access.offset?, access.bytes))
    }

    /// Another call on the same handle, which starts with this one and takes no time.
    pub fn beside(&self, action: Action, tiling: Rc<Tiling>) -> Step {
        Step { call: Call::new(self.call.handle, self.call.start, action), tiling }
    }

    /// The call that sets a view there.
    pub fn view(&self, tiling: Rc<Tiling>) -> Step {
        self.beside(Action::SetView((tiling.view.clone(), Hints::default()).into()), tiling)
    }
}

pub struct Opened {
    pub opening: Opening,
    pub rights: Rights,
    /// This rank's place in the group.
    pub place: u32,
    /// When, in the recording's time.
    pub start: u64,
}

#[derive(Default)]
pub struct Script {
    pub rank: u32,
    pub steps: Vec<Step>,
    /// By handle.
    pub opens: HashMap<u32, Opened>,
    /// Hints that replace the recorded ones of the same names, or that remove them.
    overrides: BTreeMap<String, Option<String>>,
}

impl Script {
    /// Every file that it opens, it closes.
    pub fn of(plan: &Plan, rank: usize) -> Self {
        let (mut script, mut unclosed) =
            (Self { rank: rank as u32, ..Self::default() }, BTreeMap::new());
        // Whoever made the plan has warned of damage, and the plan stops short of it.
        let _ =
            plan.recording.walk_quietly(rank as u32, |call, handle: Option<&mut Handle<u64>>| {
                let Some(handle) = handle.filter(|_| is_replayed(&call)) else { return };
                handle.state += u64::from(call.action.is_collective());
                let opening = plan.opening(handle.open.group.open);
                let Some(opening) = opening.filter(|it| handle.state <= it.collectives) else {
                    return;
                };
                match call.action {
                    Action::Open(_) => {
                        let (rights, place) = (handle.open.rights, handle.open.group.rank);
                        let opened = Opened { opening, rights, place, start: call.start };
                        script.opens.insert(call.handle, opened);
                        unclosed.insert(opening.name, call.handle);
                    }
                    Action::Close(_) => drop(unclosed.remove(&opening.name)),
                    _ => {}
                }
                script.steps.push(Step { call, tiling: handle.tiling.clone() });
            });
        script.steps.sort_by_key(|step| step.call.start);
        script.steps.extend(unclosed.into_values().map(|handle| Step {
            call: Call::new(handle, u64::MAX, Action::Close(None)),
            tiling: Rc::default(),
        }));
        script
    }

    /// Puts these hints in front of the recorded ones.
    pub fn replace_hints(&mut self, hints: &Settings) {
        self.overrides = hints.iter().map(|(name, it)| (name.clone(), Some(it.clone()))).collect();
    }

    pub fn set_hint(&mut self, name: &str, value: Option<&str>) {
        self.overrides.insert(name.into(), value.map(Into::into));
    }

    /// The hints to pass where these were recorded. Only an open gets the replay's own.
    pub fn hints(&self, recorded: &Hints, is_open: bool) -> Settings {
        let is_kept = |name: &String| {
            !self.overrides.contains_key(name) && LEFT_BEHIND.iter().all(|hint| hint.name != name)
        };
        let kept = recorded.taken.iter().filter(|(name, _)| is_kept(name)).cloned();
        let own = self.overrides.iter().filter(|_| is_open);
        kept.chain(own.filter_map(|(name, value)| Some((name.clone(), value.clone()?)))).collect()
    }
}
