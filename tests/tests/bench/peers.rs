//! `mpio-bench` with MPICH and Open MPI.

use mpio_tests::{Host, Job, Mpi, command};

use crate::{
    assert_has, bench, has_scratch_file, interrupt, names_in, points, read, run::PATTERNS,
};

const HOSTS: [(Host, &str); 2] = [(Host::Mpich, "romio"), (Host::OpenMpi, "ompio")];

/// Keeps the hosts that the command starts on shared memory.
fn with_peers(words: &str) -> Job {
    let job = bench(words).env("UCX_TLS", "self,sm").env("FI_PROVIDER", "shm");
    let job = job.env("OMPI_MCA_pml", "ob1").env("OMPI_MCA_btl", "self,sm");
    HOSTS.iter().fold(job, |job, (host, _)| job.arg("--mpi").arg(host.prefix()))
}

fn as_ranks(mpi: Mpi, words: &str) -> Job {
    Job::new(mpi, 2, command("mpio-bench")).args(words.split(' '))
}

#[test]
fn one_run_compares_the_three_libraries() {
    let found = points(with_peers(
        "run -n 2 -s 1m -r 1 --library mpio,romio,ompio --hint cb_buffer_size=3m",
    ));
    for (point, mpi) in found.iter().zip(["mpio", "MPICH 5", "Open MPI v5"]) {
        assert!(point["mpi"].as_str().unwrap().starts_with(mpi), "{point}");
        assert_eq!(point["effective_hints"]["cb_buffer_size"], "3145728", "{point}");
    }
    assert_eq!(found.len(), 3);
}

#[test]
fn under_mpiexec_the_calls_reach_the_overlay_or_else_the_host() {
    for (host, own) in HOSTS {
        let sweep = |it| points(as_ranks(Mpi::Over(host), &format!("sweep -r 1 {it}")));
        for point in PATTERNS.map(sweep).concat() {
            assert!(point["library"] == "mpio" && point["profile"].is_object(), "{point}");
        }
        assert_eq!(points(as_ranks(Mpi::Alone(host), "run -s 1m -r 1"))[0]["library"], own);
    }
    assert_eq!(points(as_ranks(Mpi::Over(Host::Debian), "run -s 1m -r 1"))[0]["library"], "mpio");
}

#[test]
fn ctrl_c_to_mpiexec_removes_the_scratch() {
    for (host, _) in HOSTS {
        let job = as_ranks(Mpi::Over(host), "run -s 1m -p background --compute 100s");
        assert_eq!(names_in(&interrupt(job.start(), has_scratch_file).path("")), [""; 0]);
    }
}

#[test]
fn romio_accepts_the_hints_file_of_tune() {
    let tuned =
        bench("tune -s 1m --runs 2 --hint striping_unit=64k -o hints").run().expect_success();
    assert_has(&read(&tuned, "hints"), &["striping_unit 65536\n#"]);
    let job = as_ranks(Mpi::Alone(Host::Mpich), "run -s 1m -r 1").in_folder(tuned.folder);
    assert_eq!(
        points(job.env("ROMIO_HINTS", "hints"))[0]["effective_hints"]["striping_unit"],
        "65536"
    );
}
