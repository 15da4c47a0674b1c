//! The MPIs that a program can be compiled for and started by.

use std::{ffi::OsString, path::PathBuf};

use crate::{mpio, peer};

/// Keeps the hosts on shared memory, and lets them run as any user with more ranks than cores.
const HOST_ENVIRONMENT: [(&str, &str); 9] = [
    ("UCX_TLS", "self,sm"),
    ("FI_PROVIDER", "shm"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,sm"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ("PRTE_MCA_hwloc_default_binding_policy", "none"),
];

/// Another project's MPI. Tests that use one belong behind the feature `peers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// MPICH 5 from conda-forge.
    Mpich,
    /// The same, through the standard binary interface of MPI 5.
    MpichAbi,
    /// Open MPI 5 from conda-forge.
    OpenMpi,
    /// Open MPI 4 from conda-forge.
    OpenMpi4,
    /// Intel MPI, from Intel's packages on PyPI.
    Intel,
    /// Debian's MPICH.
    Debian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mpi {
    /// `mpio cc` and `mpio run`.
    Core,
    /// The host's compiler and launcher, with `mpio over`.
    Over(Host),
    /// The host with its own I/O.
    Alone(Host),
}

impl Host {
    /// The folder that holds the host's `bin` and `lib`.
    pub fn prefix(self) -> PathBuf {
        match self {
            Host::Mpich | Host::MpichAbi => peer("mpich"),
            Host::OpenMpi => peer("openmpi"),
            Host::OpenMpi4 => peer("openmpi4"),
            Host::Intel => peer("intel"),
            Host::Debian => "/usr".into(),
        }
    }

    /// The variables that the host's compiler and launcher need.
    pub(crate) fn environment(self) -> Vec<(&'static str, OsString)> {
        let own = match self {
            Host::OpenMpi4 => vec![
                ("OMPI_MCA_btl", "self,vader".into()),
                ("OMPI_MCA_oob_tcp_if_include", "lo".into()),
                ("OMPI_MCA_rmaps_base_oversubscribe", "1".into()),
                ("OMPI_MCA_hwloc_base_binding_policy", "none".into()),
            ],
            Host::Intel => vec![
                ("I_MPI_ROOT", self.prefix().into()),
                ("I_MPI_FABRICS", "shm".into()),
                ("I_MPI_PIN", "0".into()),
            ],
            _ => Vec::new(),
        };
        HOST_ENVIRONMENT.iter().map(|&(name, value)| (name, value.into())).chain(own).collect()
    }

    /// One of the host's commands, such as `mpiexec` or `mpifort`.
    pub fn tool(self, name: &str) -> PathBuf {
        let suffix = match self {
            Host::Debian => ".mpich",
            Host::MpichAbi if name != "mpiexec" => "_abi",
            _ => "",
        };
        self.prefix().join("bin").join(format!("{name}{suffix}"))
    }
}

impl Mpi {
    pub(crate) fn host(self) -> Option<Host> {
        match self {
            Mpi::Core => None,
            Mpi::Over(host) | Mpi::Alone(host) => Some(host),
        }
    }

    /// The words that go before a program to start it.
    pub(crate) fn launcher(self, ranks: usize) -> Vec<OsString> {
        let mut words = match self.host() {
            None => vec![mpio().into(), "run".into()],
            Some(host) => vec![host.tool("mpiexec").into()],
        };
        words.extend(["-n".into(), ranks.to_string().into()]);
        if let Mpi::Over(_) = self {
            words.extend([mpio().into(), "over".into()]);
        }
        words
    }
}
