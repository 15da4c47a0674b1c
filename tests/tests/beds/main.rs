//! Tests on shared file systems: GlusterFS and CephFS on clusters of namespaces, and NFS in an emulated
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
    // Inside a cluster, this program runs only the tests of that bed.
    if let Ok(bed) = env::var("CLUSTER_BED") {
        return libtest_mimic::run(&arguments, cluster::trials(&bed)).exit_code();
    }
    let (mut trials, mut has_failed) = (Vec::new(), false);
    for bed in cluster::BEDS {
        let of_bed = cluster::trials(bed);
        match of_bed.iter().any(is_selected) {
            true => has_failed |= !cluster::run_inside(bed),
            false => trials.extend(of_bed),
        }
    }
    trials.extend(nfs::trials(is_selected));
    has_failed |= libtest_mimic::run(&arguments, trials).has_failed();
    if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
