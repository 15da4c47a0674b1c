//! The number by which traces and recordings know a job. MPI has none, and the ranks cannot agree
//! on one unless all of them take part, so it comes from what the launcher leaves on every node.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    iter,
    os::unix::process::parent_id,
    sync::LazyLock,
};

use mpio_base::process_number;

pub static NUMBER: LazyLock<u64> = LazyLock::new(|| {
    let variable = |name| env::var(name).ok();
    // An `mpiexec` may run within a step of Slurm, so that comes last.
    let name = (variable("I_MPI_HYDRA_UUID").or_else(hydra_port))
        .or_else(|| variable("PMIX_NAMESPACE").or(variable("PALS_APID")))
        .or_else(|| Some(variable("SLURM_JOB_ID")? + "." + &variable("SLURM_STEP_ID")?));
    name.map_or_else(
        || process_number(parent_id()),
        |name| {
            let mut hasher = DefaultHasher::new();
            name.hash(&mut hasher);
            hasher.finish()
        },
    )
});

/// The rank that a host's launcher has given this process. It needs no MPI.
pub fn launched_rank() -> Option<usize> {
    let names = ["PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID"];
    // A batch script has Slurm's rank too, but is no step.
    let of_slurm = || env::var("SLURM_STEP_ID").and(env::var("SLURM_PROCID")).ok();
    names.into_iter().find_map(|name| env::var(name).ok()).or_else(of_slurm)?.parse().ok()
}

/// This process's parent, the parent of that, and so on.
pub(crate) fn ancestors() -> impl Iterator<Item = u32> {
    iter::successors(Some(parent_id()), |process| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    })
}

/// Where MPICH's `mpiexec` listens, which the proxy that starts a node's ranks is told.
fn hydra_port() -> Option<String> {
    ancestors().find_map(|process| {
        let words = fs::read_to_string(format!("/proc/{process}/cmdline")).ok()?;
        let mut words = words.split('\0');
        words.next().filter(|program| program.ends_with("hydra_pmi_proxy"))?;
        words.skip_while(|word| *word != "--control-port").nth(1).map(String::from)
    })
}
