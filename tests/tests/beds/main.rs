//! Tests on shared file systems: GlusterFS on a cluster of namespaces, and NFS in an emulated
//! machine. Each test bed takes long to start, so it starts once, and only if a test needs it.

mod cluster;
mod nfs;
mod two_clients;

use std::{env, process::ExitCode};

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    // The ranks of one job and the file system's servers already outnumber the cores, and some
    // tests fill the volume that all of them share.
    arguments.test_threads = Some(1);
    let is_selected = |trial: &Trial| !arguments.list && !arguments.is_filtered_out(trial);
    let mut trials = cluster::trials();
    if env::var_os("CLUSTER_NODES").is_none() && trials.iter().any(is_selected) {
        cluster::restart_inside();
    }
    trials.extend(nfs::trials(is_selected));
    libtest_mimic::run(&arguments, trials).exit_code()
}
