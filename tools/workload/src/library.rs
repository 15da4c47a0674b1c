//! The MPI-IO libraries that can be measured, and where their MPIs are installed.

use std::{env, fmt, path::PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Library {
    Mpio,
    /// MPICH's own I/O
    Romio,
    /// Open MPI's own I/O
    Ompio,
}

impl fmt::Display for Library {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(["mpio", "ROMIO", "OMPIO"][*self as usize])
    }
}

impl Library {
    /// The `mpiexec` of a peer's MPI, under one of the prefixes or else on `PATH`. There is none
    /// for mpio, whose ranks this command starts itself.
    pub fn launcher(self, prefixes: &[PathBuf]) -> Result<Option<PathBuf>> {
        // Every MPI has an `mpiexec`, so each is known by a command that only it has.
        let (mpi, marks): (_, &[_]) = match self {
            Library::Mpio => return Ok(None),
            Library::Romio => ("MPICH", &[("mpiexec.hydra", "mpiexec.hydra")]),
            Library::Ompio => {
                ("Open MPI", &[("mpiexec.openmpi", "mpiexec.openmpi"), ("ompi_info", "mpiexec")])
            }
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let mut folders = prefixes.iter().map(|it| it.join("bin")).chain(env::split_paths(&path));
        let found = folders.find_map(|folder| {
            let (_, launcher) = marks.iter().find(|(mark, _)| folder.join(mark).is_file())?;
            Some(folder.join(launcher))
        });
        found.map(Some).with_context(|| {
            format!("{self} needs {mpi}, which is not on PATH; give its folder with --mpi")
        })
    }
}

/// The variables by which launchers tell a process that it is a rank.
const RANK_VARIABLES: [&str; 5] =
    ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID"];

/// Whether a launcher started this process as one of its ranks.
pub fn is_rank() -> bool {
    mpio_core::launch::is_launched() || RANK_VARIABLES.iter().any(|it| env::var_os(it).is_some())
}
