//! The costs of one collective access on a machine that is not at hand.

use memmap2::MmapOptions;
use mpio_base::Error;
use mpio_engine::{Access, Coordination, Direction, File, Position, View, hints::Hints};
use mpio_layout::{Buffer, Layout, MAX_BYTES};

use crate::{Costs, Failure, Machine, Rank, Simulation};

/// One rank's share of an access: the first `bytes` bytes of its view.
#[derive(Clone, Debug)]
pub struct Part {
    pub view: View,
    pub bytes: u64,
}

/// Runs one collective read or write, in which each rank moves its `part`. The open, the view and
/// the close are not counted. The engine really copies the bytes, so this takes time in proportion
/// to all of them, and memory for the windows of every node.
pub fn estimate(
    machine: &Machine,
    direction: Direction,
    hints: &Hints,
    part: impl Fn(usize) -> mpio_base::Result<Part>,
) -> Result<Costs, Failure> {
    machine.check().map_err(Failure::Machine)?;
    let simulation = Simulation::new(machine.clone());
    if direction == Direction::Read {
        simulation.world.with(|world| world.disk.resize(MAX_BYTES as u64));
    }
    let opened = on_all(&simulation, async |rank| {
        let file = rank.open(hints.clone()).await?;
        match part(rank.index()) {
            Ok(Part { view, bytes }) => {
                file.set_view(view, Hints::default()).await.map(|()| (file, bytes))
            }
            Err(error) => file.refuse::<(File, u64)>(error).await,
        }
    })?;

    let most = opened.iter().map(|(_, bytes)| *bytes).max().unwrap_or(0);
    let mut memory = MmapOptions::new().len(most as usize).map_anon().map_err(Error::from)?;
    let memory = memory.as_mut_ptr();
    on_all(&simulation, async |rank| {
        let (file, bytes) = &opened[rank.index()];
        // SAFETY: the mapping outlives the run. The ranks share it, but only one runs at a time.
        let buffer = unsafe { Buffer::bytes(memory, Layout::block(0, *bytes)) };
        let access = Access {
            direction,
            position: Position::At(0),
            coordination: Coordination::Collective,
            buffer: buffer.map_err(Error::from),
            converter: None,
        };
        file.access(access).await
    })?;
    let costs = simulation.costs();
    on_all(&simulation, async |rank| opened[rank.index()].0.close().await)?;
    Ok(costs)
}

fn on_all<T>(
    simulation: &Simulation,
    call: impl AsyncFn(&Rank) -> mpio_base::Result<T>,
) -> Result<Vec<T>, Failure> {
    Ok(simulation.run(call)?.into_iter().collect::<Result<_, _>>()?)
}
