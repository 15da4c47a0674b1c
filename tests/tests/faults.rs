//! Faults that a program cannot bring about by itself. The rest are in the folder `faults`.

use mpio_tests::{Job, Mpi, Setup};

fn model(setup: &Setup) -> Job {
    setup.job(&setup.mpi.compile("model"), 3).args(["1000", "30"])
}

fn no_leaks(setup: &Setup, ranks: usize, rounds: &str) -> Job {
    let job = setup.job(&setup.mpi.compile("staged/no_leaks.c"), ranks).arg(rounds);
    job.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
}

/// With io_uring and `process_vm_readv` forbidden.
fn confined(job: Job) -> Job {
    job.under([Mpi::Core.compile("staged/confined.c").path])
}

/// Root owns the test's files, and without capabilities is to them as any owner is.
fn unprivileged(job: Job) -> Job {
    if !rustix::process::geteuid().is_root() {
        return job;
    }
    job.under(["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
}

#[test]
fn a_container_without_privileges_changes_nothing() {
    for name in ["core", "nodes-of-2", "stripe"] {
        let setup = Setup::named(name);
        setup.check(unprivileged(confined(model(&setup))));
    }
}

#[test]
fn forbidden_rings_give_way_to_posix_unless_a_prefix_demands_them() {
    let program = Mpi::Core.compile("staged/show_hints.c");
    for hints in ["direct_read=true direct_write=true", "mpio_driver=uring"] {
        let outcome = confined(program.job(2).args([hints, "mpio_driver"])).run().expect_mpio();
        assert!(outcome.stdout.contains("mpio_driver=posix"), "{outcome}");
    }
    for name in ["uring:data", "tokio-uring:data"] {
        let job = Mpi::Core.compile("staged/open_or_die.c").job(2).arg(name);
        confined(job).run().expect_failure(&["io_uring", name]);
    }
}

#[test]
fn permissions_are_set_and_respected() {
    for setup in ["core", "nodes-of-1", "nfs"].map(Setup::named) {
        setup.check(unprivileged(setup.job(&setup.mpi.compile("staged/permissions.c"), 2)));
    }
}

#[test]
fn a_hundred_thousand_opens_views_and_requests_leak_nothing() {
    Setup::CORE.check(no_leaks(&Setup::CORE, 1, "100000").seconds(300));
}

#[test]
fn no_setup_leaks() {
    for setup in Setup::all().into_iter().filter(Setup::can_run) {
        setup.check(no_leaks(&setup, 2, "1000"));
    }
}

/// These need user namespaces, or root.
#[cfg(feature = "peers")]
mod privileged {
    use std::{fs, os::unix::fs::PermissionsExt};

    use mpio_tests::{Program, mpio};

    use super::*;

    /// Runs the job in a small file system of its own, mounted on a folder.
    fn with_tmpfs(job: Job, folder: &str, size: &str) -> Job {
        let script =
            format!(r#"mount -t tmpfs -o size={size} none {folder} && cd "$PWD" && exec "$@""#);
        job.under(["unshare", "--map-root-user", "--mount", "sh", "-c", &script, "sh"])
    }

    #[test]
    fn a_full_disk_is_reported_by_every_write() {
        for setup in Setup::all().iter().filter(|setup| setup.mpi == Mpi::Core && setup.can_run()) {
            let job = setup.job(&setup.mpi.compile("staged/full_disk.c"), 2);
            setup.check(with_tmpfs(job, r#""$PWD""#, "1m"));
        }
    }

    #[test]
    fn a_tiny_dev_shm_changes_nothing() {
        Setup::CORE.check(with_tmpfs(model(&Setup::CORE), "/dev/shm", "4k"));
    }

    /// As root this becomes the user `nobody`, who has no home and cannot read the build.
    #[test]
    fn an_ordinary_user_runs_a_job() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        // A file that this process wrote could still be open in a child of another test.
        let Program { path, .. } = Mpi::Core.compile("model");
        for (from, name) in [(mpio(), "mpio"), (path, "model")] {
            Job::plain("cp").arg(from).arg(folder.path().join(name)).run().expect_success();
        }
        let job = Job::plain("./mpio").args(["run", "-n", "3", "./model", "2000", "30"]);
        let mut job = job.in_folder(folder).env("HOME", "/nonexistent");
        if rustix::process::geteuid().is_root() {
            job = job.under(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        }
        job.run().expect_mpio();
    }
}
