//! Runs the calls of a recording on the modelled cluster.
//!
//! The simulator has one file and no progress thread. So each open is simulated by itself, and
//! every call blocks.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use mpio_base::Error;
use mpio_engine::{Access, Coordination, Direction, File, Position, View, hints::Hints};
use mpio_layout::{Buffer, Constructor, Datatype, Layout, MAX_BYTES, Primitive};
use mpio_record::{Action, Pointer, Tiling};
use mpio_sim::{Costs, Machine, Rank, Simulation};

use crate::{
    hints::Settings,
    replay::{Plan, Script, Step},
};

/// The scripts of all ranks.
pub struct Job(Vec<Script>);

/// For each place in the group of one open: the rank in the job, and its calls on that file.
type Parts<'a> = BTreeMap<u32, (usize, Vec<&'a Step>)>;

impl Job {
    pub fn of(plan: &Plan) -> Self {
        Self((0..plan.ranks).map(|rank| Script::of(plan, rank)).collect())
    }

    /// The parts of each open, beginning with the earliest.
    fn opens(&self) -> Vec<Parts<'_>> {
        let mut opens = BTreeMap::<_, Parts>::new();
        for (rank, script) in self.0.iter().enumerate() {
            for step in &script.steps {
                let opened = &script.opens[&step.call.handle];
                let parts = opens.entry(opened.opening.name).or_default();
                parts.entry(opened.place).or_insert((rank, Vec::new())).1.push(step);
            }
        }
        let mut opens = Vec::from_iter(opens.into_values());
        opens.sort_by_key(|parts| parts.values().next().map(|(_, steps)| steps[0].call.start));
        opens
    }

    /// The costs of all opens. One starts when all its ranks are done with their earlier ones.
    pub fn costs(
        &mut self,
        hints: &Settings,
        machine: impl Fn(usize) -> Result<Machine>,
    ) -> Result<Costs> {
        self.0.iter_mut().for_each(|script| script.replace_hints(hints));
        let (mut total, mut clocks) = (Costs::default(), vec![Duration::ZERO; self.0.len()]);
        for parts in self.opens() {
            let parts = Vec::from_iter(parts.into_values());
            let costs = self.simulate(&parts, machine(parts.len())?)?;
            let end =
                parts.iter().map(|(rank, _)| clocks[*rank]).max().unwrap_or_default() + costs.time;
            parts.iter().for_each(|(rank, _)| clocks[*rank] = end);
            total.time = total.time.max(end);
            total.messages += costs.messages;
            total.network_bytes += costs.network_bytes;
            total.requests += costs.requests;
            total.lock_conflicts += costs.lock_conflicts;
            total.io_ranks = total.io_ranks.max(costs.io_ranks);
            total.most_target_clients = total.most_target_clients.max(costs.most_target_clients);
        }
        Ok(total)
    }

    fn simulate(&self, parts: &[(usize, Vec<&Step>)], machine: Machine) -> Result<Costs> {
        let accesses = parts.iter().flat_map(|(_, steps)| steps).filter_map(|it| it.access());
        let most = accesses.map(|access| access.bytes).max().unwrap_or(0) as usize;
        let mut memory = Vec::<u8>::new();
        memory.try_reserve_exact(most).context("allocate the data")?;
        memory.resize(most, 0);
        let (memory, simulation) = (memory.as_mut_ptr(), Simulation::new(machine));

        // Reads then find their bytes, whichever open wrote them.
        let lengthen = async |rank: &Rank| {
            let file = rank.open(Hints::default()).await?;
            file.set_size(MAX_BYTES).await?;
            file.close().await
        };
        simulation.run(lengthen)?.into_iter().collect::<Result<(), _>>()?;
        let outcomes = simulation.run(async |rank| {
            let (script, steps) = (&self.0[parts[rank.index()].0], &parts[rank.index()].1);
            let Action::Open(open) = &steps[0].call.action else { return Ok(()) };
            let file = rank.open(Hints::from_pairs(script.hints(&open.hints, true))).await?;
            for step in steps {
                // SAFETY: the memory holds the largest access, and only one rank runs at a time.
                unsafe { call(&file, script, step, memory).await? };
            }
            Ok::<_, Error>(())
        });
        outcomes?.into_iter().collect::<Result<(), _>>()?;
        Ok(simulation.costs())
    }
}

/// Makes a call that costs something in the model.
///
/// # Safety
/// `memory` has room for the bytes of an access, and is lent until this is done.
async unsafe fn call(
    file: &File,
    script: &Script,
    step: &Step,
    memory: *mut u8,
) -> mpio_base::Result<()> {
    let hints = |recorded| Hints::from_pairs(script.hints(recorded, false));
    match &step.call.action {
        Action::SetView(recorded) => file.set_view(view(&step.tiling)?, hints(&recorded.1)).await,
        Action::SetInfo(recorded) => file.set_hints(hints(recorded)).await,
        Action::Sync => file.sync().await,
        Action::Close(_) => file.close().await,
        Action::Access(access) => {
            let is_ordered =
                access.routine.pointer == Pointer::Shared && access.routine.is_collective;
            let offset = access.offset.unwrap_or(0) as i64;
            let access = Access {
                direction: [Direction::Read, Direction::Write][access.routine.direction as usize],
                position: if is_ordered { Position::Shared } else { Position::At(offset) },
                coordination: match access.routine.is_collective {
                    true => Coordination::Collective,
                    false => Coordination::Independent,
                },
                // SAFETY: the caller vouches for the memory.
                buffer: unsafe { Buffer::bytes(memory, Layout::block(0, access.bytes)) }
                    .map_err(Error::from),
                converter: None,
            };
            file.access(access).await.map(drop)
        }
        _ => Ok(()),
    }
}

fn view(tiling: &Tiling) -> mpio_base::Result<View> {
    let (count, of) = (tiling.view.etype_size as i64, Primitive::Byte.into());
    let etype = Datatype::new(Constructor::Contiguous { count, of })?;
    let (displacement, filetype) = (Some(tiling.view.start as i64), tiling.filetype().clone());
    Ok(View { displacement, etype, filetype, ..View::default() })
}
