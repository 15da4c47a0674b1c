//! The same programs under the launchers of MPICH and Open MPI, and beside a program's own MPI calls.

use std::{env, ffi::c_int, fs};

use mpio::{Communicator, ErrorKind, File, Position};
use mpio_host::{abi::Handle, mpi::mpi};
use mpio_tests::{Host, Job, Mpi, Outcome};

use crate::{examples::program, is_rank, job_on, numbers, ranks_of_this_test};

const HOSTS: [Host; 3] = [Host::Mpich, Host::OpenMpi, Host::Debian];
/// The examples, with their arguments. The first is also the file that they write.
const EXAMPLES: [(&str, [&str; 2]); 2] =
    [("checkpoint", ["state", "5"]), ("overlap", ["history", "4"])];

fn run_example(mpi: Mpi, (name, arguments): (&str, [&str; 2])) -> Outcome {
    Job::new(mpi, 3, program(name)).args(arguments).run().expect_success()
}

#[test]
fn the_examples_write_the_same_files_as_on_the_core() {
    for example @ (_, [file, _]) in EXAMPLES {
        let expected = fs::read(run_example(Mpi::Core, example).path(file)).unwrap();
        for mpi in HOSTS.map(Mpi::Alone).into_iter().chain([Mpi::Over(Host::Mpich)]) {
            assert!(fs::read(run_example(mpi, example).path(file)).unwrap() == expected, "{mpi:?}");
        }
    }
}

#[cfg(feature = "beds")]
#[test]
fn the_examples_write_the_same_files_on_two_nodes() {
    let launchers = [("mpich", Host::Mpich, "-hosts"), ("openmpi", Host::OpenMpi, "--host")];
    let mut script = String::from("set -e; results=$PWD; cd $CLUSTER_DIR\n");
    for (label, host, option) in launchers {
        for (name, [file, steps]) in EXAMPLES {
            script += &format!(
                "{:?} {option} node0:2,node1:1 -n 3 {:?} {label}-{file} {steps}\n\
                 cp {label}-{file} \"$results\"\n",
                host.tool("mpiexec"),
                program(name)
            );
        }
    }
    let cluster = Job::plain(mpio_tests::source("beds/cluster")).args(["sh", "-c", &script]);
    let outcome = cluster.seconds(300).run().expect_success();
    for example @ (_, [file, _]) in EXAMPLES {
        let expected = fs::read(run_example(Mpi::Core, example).path(file)).unwrap();
        for (label, ..) in launchers {
            assert!(fs::read(outcome.path(format!("{label}-{file}"))).unwrap() == expected);
        }
    }
}

#[test]
fn a_library_that_is_missing_or_of_another_launcher_is_named() {
    let job = |library: &str| {
        let job = Job::new(Mpi::Alone(Host::OpenMpi), 2, program("overlap"));
        job.args(["history", "1"]).env("MPIO_MPI_LIBRARY", library).run()
    };
    job("no-such-mpi.so").expect_failure(&["no-such-mpi.so", "MPIO_MPI_LIBRARY"]);
    // This stands for a launcher that the library cannot talk to.
    let other = Host::Mpich.prefix().join("lib/libmpi.so.12");
    let alone =
        Job::plain(program("overlap")).args(["history", "1"]).env("MPIO_MPI_LIBRARY", other);
    alone.env("SLURM_STEP_NUM_TASKS", "2").run().expect_failure(&["sees one rank", "libmpi.so.12"]);
}

#[test]
fn ranks_in_different_collective_calls_get_an_error() {
    let job = job_on(Mpi::Alone(Host::Mpich), 2, |mut world| {
        let rank = world.rank();
        let longer = world.broadcast(0, &mut vec![0_u8; 1 + rank]);
        let other = if rank == 0 { world.barrier() } else { world.split(0, 0).map(drop) };
        for outcome in [longer, other] {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::RanksDisagree);
        }
        world.finalize().unwrap();
    });
    job.run().expect_success();
}

#[test]
fn a_rank_that_panics_ends_the_job() {
    for host in [Host::Mpich, Host::OpenMpi] {
        let job = job_on(Mpi::Alone(host), 2, |mut world| {
            let _file = File::create(&mut world, "data").unwrap();
            assert!(world.rank() == 0, "the solver has diverged");
            world.barrier().unwrap();
        });
        job.run().expect_failure(&["the solver has diverged"]);
    }
}

/// Gives the handle the type that the host's header gives it.
fn adopt(comm: Handle) -> mpio::Result<Communicator> {
    // SAFETY: the handle is the host's, and one thread makes all calls.
    unsafe {
        match mpi().abi.is_narrow {
            true => Communicator::adopt(comm.0 as c_int),
            false => Communicator::adopt(comm.0 as *mut u8),
        }
    }
}

/// Plays a program that starts and ends MPI itself, and leaves its last file open.
fn run_own_mpi(level: c_int) {
    assert!(adopt_before_loading().to_string().contains("no shared MPI library"));
    mpio_host::load::load().unwrap();
    let (mpi, world) = (mpi(), mpi().abi.comm_world);
    assert!(adopt(world).unwrap_err().to_string().contains("not initialized"));
    mpi.init_thread(None, None, level, &mut 0).unwrap();
    assert_eq!(adopt(mpi.abi.comm_null).unwrap_err().kind(), ErrorKind::InvalidInput);

    let (mut rank, mut reversed) = (0, Handle(0));
    mpi.comm_rank(world, &mut rank).unwrap();
    mpi.comm_split(world, 0, -rank, &mut reversed).unwrap();
    let mut group = adopt(reversed).unwrap();
    mpi.comm_free(&mut reversed).unwrap();
    let mut file = File::create(&mut group, "data").unwrap();
    assert_eq!(file.start_write_all(Position::Shared, [rank]).wait().0, Ok(1));
    drop(file.start_write_all(Position::Shared, vec![10 + rank; 100_000]));
    mpi.finalize().unwrap();
    assert!(group.barrier().unwrap_err().to_string().contains("finalized"));
}

fn adopt_before_loading() -> mpio::Error {
    // SAFETY: with no MPI loaded, the handle is never used.
    unsafe { Communicator::adopt(0) }.unwrap_err()
}

#[test]
fn a_program_with_its_own_mpi_lends_a_communicator() {
    const LEVEL: &str = "MPIO_TEST_THREAD_LEVEL";
    if is_rank() {
        return run_own_mpi(env::var(LEVEL).unwrap().parse().unwrap());
    }
    let expected = [vec![1, 0], vec![11; 100_000], vec![10; 100_000]].concat();
    for host in [Host::Mpich, Host::OpenMpi] {
        for (level, shares_memory) in [("2", "1"), ("2", "0"), ("3", "0")] {
            let job = ranks_of_this_test(Mpi::Alone(host), 2).env(LEVEL, level);
            let outcome = job.env("MPIO_SHARED_MEMORY", shares_memory).run().expect_success();
            assert!(numbers::<i32>(outcome.path("data")) == expected, "{outcome}");
        }
    }
}
