//! The combinations of MPI, nodes and driver that the suites run on.

use std::{
    io::{self, Write},
    sync::LazyLock,
};

use crate::{Host, Job, Mpi, Program, mpio};

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub name: &'static str,
    pub mpi: Mpi,
    /// The driver to ask for, unless the choice is mpio's.
    pub driver: Option<&'static str>,
    hints: &'static [(&'static str, &'static str)],
    environment: &'static [(&'static str, &'static str)],
    /// The command that each rank runs under.
    wrapper: &'static [&'static str],
}

const fn on(name: &'static str, mpi: Mpi) -> Setup {
    Setup { name, mpi, driver: None, hints: &[], environment: &[], wrapper: &[] }
}

const fn driver(name: &'static str) -> Setup {
    Setup { driver: Some(name), ..on(name, Mpi::Core) }
}

const DIRECT: &[(&str, &str)] = &[("direct_read", "true"), ("direct_write", "true")];
const STRIPES: &[(&str, &str)] = &[("striping_factor", "3"), ("striping_unit", "4096")];

const OWN: [Setup; 7] = [
    Setup::CORE,
    Setup { hints: &[("mpio_ranks_per_node", "1")], ..on("nodes-of-1", Mpi::Core) },
    Setup { hints: &[("mpio_ranks_per_node", "2")], ..on("nodes-of-2", Mpi::Core) },
    driver("posix"),
    Setup { name: "posix-direct", hints: DIRECT, ..driver("posix") },
    driver("nfs"),
    Setup { hints: STRIPES, ..driver("stripe") },
];

const RINGS: [Setup; 3] = [
    driver("uring"),
    Setup { name: "uring-direct", hints: DIRECT, ..driver("uring") },
    driver("tokio-uring"),
];

const HOSTS: [Setup; 3] = [
    on("mpich", Mpi::Over(Host::Mpich)),
    on("openmpi", Mpi::Over(Host::OpenMpi)),
    Setup {
        environment: &[("MPIR_CVAR_NUM_CLIQUES", "2")],
        ..on("cliques", Mpi::Over(Host::Mpich))
    },
];

/// Whether this process may use io_uring, which containers often forbid. If not, it says so once,
/// past the capture of a test's output.
pub fn rings_work() -> bool {
    static WORK: LazyLock<bool> = LazyLock::new(|| {
        let tried = io_uring::IoUring::new(1).and_then(|ring| ring.submit());
        let say = |why| writeln!(io::stderr(), "note: the rings are not tested: io_uring: {why}");
        tried.map_err(say).is_ok()
    });
    *WORK
}

impl Setup {
    pub const CORE: Setup = on("core", Mpi::Core);

    /// The core under Valgrind, for which any error or lost block is a failure.
    pub const VALGRIND: Setup = Setup {
        wrapper: &[
            "valgrind",
            "--quiet",
            "--error-exitcode=99",
            "--leak-check=full",
            "--show-leak-kinds=definite",
            "--errors-for-leak-kinds=definite",
        ],
        ..on("valgrind", Mpi::Core)
    };

    /// Every setup of this build, except the slow [`Setup::VALGRIND`].
    pub fn all() -> Vec<Setup> {
        let hosts = HOSTS.iter().filter(|_| cfg!(feature = "peers"));
        OWN.iter().chain(&RINGS).chain(hosts).copied().collect()
    }

    pub fn can_run(&self) -> bool {
        !RINGS.iter().any(|it| it.name == self.name) || rings_work()
    }

    pub fn named(name: &str) -> Setup {
        let mut setups = OWN.iter().chain(&RINGS).chain(&HOSTS);
        *setups.find(|setup| setup.name == name).unwrap_or_else(|| panic!("no setup {name:?}"))
    }

    pub fn job(&self, program: &Program, ranks: usize) -> Job {
        let hints = self.driver.map(|driver| ("mpio_driver", driver));
        let hints = self.hints.iter().copied().chain(hints);
        let job = program.job(ranks).ranks_under(self.wrapper);
        let job = hints.fold(job, |job, (key, value)| job.hint(key, value));
        let job = self.environment.iter().fold(job, |job, (name, value)| job.env(name, value));
        if self.driver == Some("stripe") { job.env("CHECK_STRIPE", mpio()) } else { job }
    }

    /// Runs a job whose program ends with `finish()`, and expects success from the right driver.
    pub fn check(&self, job: Job) {
        let outcome = job.run().expect_mpio();
        assert!(
            self.driver.is_none() || outcome.driver() == self.driver,
            "wrong driver: {outcome}"
        );
    }
}
