//! Changes a rank's script as a cure would change the program.

use std::{collections::HashMap, mem, rc::Rc};

use anyhow::Result;
use mpio_record::Action;

use super::{
    cure::{Change, Cure},
    joining::{self, Reach},
    plan::{Members, Plan},
    script::{Script, Step},
};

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
        let is_possible =
            matches!(cure.change, Change::SyncOnce | Change::ResizeOnce | Change::Joined)
                || !target.has_shared_pointer;
        is_possible && cure.paths.contains(&target.path)
    };
    let meant = script.opens.iter().filter(|(_, opened)| is_meant(opened.opening.target));
    let meant = HashMap::from_iter(meant.map(|(&handle, it)| (handle, it.opening.members)));
    match &cure.change {
        Change::Set(name, value) => script.set_hint(name, Some(value)),
        Change::Unset(name) => script.set_hint(name, None),
        Change::SyncOnce => keep_last(&mut script.steps, meant, |it| *it == Action::Sync),
        Change::ResizeOnce => {
            keep_last(&mut script.steps, meant, |it| matches!(it, Action::SetSize(_)))
        }
        Change::OpenOnce => open_once(script, &meant),
        Change::NoFill => {
            for Step { call, .. } in
                script.steps.iter_mut().filter(|it| meant.contains_key(&it.call.handle))
            {
                if let (Action::Access(access), true) =
                    (&mut call.action, plan.overwritten.contains(&(script.rank, call.start)))
                {
                    (access.bytes, access.memory) = (0, None);
                }
            }
        }
        &Change::Collective(way) => joining::join(script, Reach::Independent(way), &meant, most)?,
        &Change::CollectiveMode(way) => joining::join(script, Reach::Burst(way), &meant, most)?,
        Change::Joined => joining::join(script, Reach::All, &meant, most)?,
    }
    Ok(())
}

fn keep_last(steps: &mut Vec<Step>, meant: HashMap<u32, Members>, is_such: fn(&Action) -> bool) {
    let mut unseen = meant.clone();
    steps.reverse();
    steps.retain(|Step { call, .. }| {
        let is_meant = is_such(&call.action) && meant.contains_key(&call.handle);
        !is_meant || unseen.remove(&call.handle).is_some()
    });
    steps.reverse();
}

/// An open takes over the handle that the same group has closed last, and only resets its view.
fn open_once(script: &mut Script, meant: &HashMap<u32, Members>) {
    let (mut kept, mut closed, mut aliases) = (Vec::new(), HashMap::new(), HashMap::new());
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
