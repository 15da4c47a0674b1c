//! The job that the doctor is a rank of, started as a program's `MPI_Init` would start it.

use std::sync::Arc;

use anyhow::{Context, Result};
use mpio_base::{Comm, Tag, block_on, until};
use mpio_core::launch;
use mpio_host::{comm, environment, job, load, mpi::mpi};

const TAG: Tag = 0;

pub struct Job {
    pub rank: usize,
    pub size: usize,
    /// About the MPI, each with its heading.
    pub facts: Vec<(&'static str, String)>,
    is_over_host: bool,
}

impl Job {
    pub fn join() -> Result<Self> {
        // A shell that Slurm has started counts as launched, though no MPI may be at hand.
        let is_launched = || job::launched_rank().is_some() && load::load().is_ok();
        let is_over_host =
            !launch::is_launched() && (launch::foreign_job().is_some() || is_launched());
        let facts = match is_over_host {
            true => start_host().context("`mpio over` would leave all I/O to this MPI")?,
            false => {
                vec![("MPI", "mpio's own".into()), ("Thread level", "MPI_THREAD_MULTIPLE".into())]
            }
        };
        let unplaced = Self { rank: 0, size: 0, facts, is_over_host };
        let channel = unplaced.channel()?;
        Ok(Self { rank: channel.rank(), size: channel.size(), ..unplaced })
    }

    /// Collective.
    pub fn channel(&self) -> Result<Arc<dyn Comm>> {
        Ok(match self.is_over_host {
            true => comm::open(mpi().abi.comm_world)?,
            false => mpio_core::init()?.world().channel(),
        })
    }

    /// Collective. Gives every rank what rank 0 makes of the numbers of all.
    pub fn combine(&self, mine: u64, join: fn(u64, u64) -> u64) -> Result<u64> {
        let comm = self.channel()?;
        let send = |to, number: u64| comm.send(to, TAG, number.to_le_bytes().into());
        let receive = |from| {
            let (_, bytes) = block_on(comm.bell(), until(|| comm.receive(Some(from), TAG)));
            u64::from_le_bytes(bytes.try_into().expect("it is a number"))
        };
        if self.rank > 0 {
            send(0, mine);
            return Ok(receive(0));
        }
        let all = (1..self.size).map(receive).fold(mine, join);
        (1..self.size).for_each(|to| send(to, all));
        comm.bell().settle();
        Ok(all)
    }

    pub fn finish(&self) -> Result<()> {
        match self.is_over_host {
            true => Ok(comm::finish().and_then(|()| mpi().finalize())?),
            false => Ok(mpio_core::init()?.finalize()?),
        }
    }
}

fn start_host() -> Result<Vec<(&'static str, String)>> {
    load::load()?;
    let (host, is_raised) = (mpi(), environment::raises_default_level());
    match is_raised {
        true => host.init_thread(None, None, host.abi.thread_multiple, &mut 0)?,
        false => host.init(None, None)?,
    }
    let level = match (environment::is_concurrent(), is_raised) {
        (true, true) => "MPI_THREAD_MULTIPLE, to which mpio raises it",
        (true, false) => "MPI_THREAD_MULTIPLE",
        (false, _) => "below MPI_THREAD_MULTIPLE, unless the program asks for that",
    };
    Ok(vec![
        ("MPI", format!("{}, {}", host.library.release(), host.library.path)),
        ("Thread level", level.into()),
    ])
}
