//! Packages that were built for MPICH run unchanged under `mpio run`.
#![cfg(feature = "peers")]

use std::{fs, ops::RangeInclusive};

use mpio_tests::{Host, Job, Mpi, Outcome, mpio, peer, source};

const SIZES: RangeInclusive<usize> = 1..=3;

fn parallel(ranks: usize, tool: &str) -> Job {
    let tool = peer("clients-mpich").join("bin").join(tool);
    Job::new(Mpi::Core, ranks, tool).env("MPIO_EXPLAIN", "1")
}

/// Runs a tool without mpio, among the files that a job has left.
fn serial(after: Outcome, tool: &str) -> Job {
    Job::plain(peer("clients-mpich").join("bin").join(tool)).in_folder(after.folder)
}

fn write_and_check(ranks: usize, script: &str, arguments: &[&str]) -> Outcome {
    let script = source("clients").join(script);
    let written = parallel(ranks, "python").arg(&script).args(arguments).run().expect_mpio();
    serial(written, "python").arg(script).args(arguments).arg("check").run().expect_success()
}

#[test]
fn h5py_writes_contiguous_chunked_and_compressed_datasets() {
    SIZES.for_each(|ranks| drop(write_and_check(ranks, "with_h5py.py", &[])));
}

#[test]
fn hdf5_and_pnetcdf_write_the_same_files_with_the_cache() {
    let programs: [(&str, &[&str]); 3] = [
        ("with_h5py.py", &[]),
        ("with_netcdf4.py", &["NETCDF4"]),
        ("with_netcdf4.py", &["NETCDF3_64BIT_DATA"]),
    ];
    for ((script, arguments), size) in programs.into_iter().flat_map(|it| [(it, "8k"), (it, "8m")])
    {
        let script = source("clients").join(script);
        let job = parallel(3, "python").cached(size).arg(&script);
        let written = job.args(arguments).run().expect_mpio();
        serial(written, "python").arg(script).args(arguments).arg("check").run().expect_success();
    }
}

#[test]
fn write_behind_keeps_pnetcdfs_fill_values_under_later_data() {
    let prefix = peer("clients-mpich").display().to_string();
    let flags = [
        format!("-idirafter{prefix}/include"),
        format!("{prefix}/lib/libpnetcdf.so"),
        format!("-Wl,-rpath,{prefix}/lib"),
    ];
    let program =
        Mpi::Core.compile_with("clients/pnetcdf_fill.c", &flags.each_ref().map(String::as_str));
    let job = Job::new(Mpi::Core, 3, &program.path).hint("mpio_write_behind", "8m");
    job.env("MPIO_EXPLAIN", "1").run().expect_mpio();
}

#[test]
fn write_behind_merges_the_independent_columns_of_h5py() {
    let job = parallel(2, "python").hint("mpio_write_behind", "32m");
    let outcome = job.arg(source("clients/held_columns.py")).run().expect_success();
    let calls: u64 = outcome.stdout.trim().parse().unwrap();
    assert!(calls < 1000, "{outcome}");
}

#[test]
fn mpi4py_communicates_and_writes() {
    SIZES.for_each(|ranks| drop(write_and_check(ranks, "with_mpi4py.py", &[])));
}

#[test]
fn netcdf4_writes_through_hdf5() {
    SIZES.for_each(|ranks| drop(write_and_check(ranks, "with_netcdf4.py", &["NETCDF4"])));
}

#[test]
fn netcdf4_writes_through_pnetcdf_and_ncmpidiff_sees_one_changed_value() {
    for ranks in SIZES {
        let written = write_and_check(ranks, "with_netcdf4.py", &["NETCDF3_64BIT_DATA"]);
        let mut bytes = fs::read(written.path("data.nc")).unwrap();
        let diff = || parallel(ranks, "ncmpidiff").args(["data.nc", "copy.nc"]);
        let same = diff().in_folder(written.folder).file("copy.nc", &bytes).run().expect_mpio();

        *bytes.last_mut().unwrap() ^= 1;
        let different = diff().in_folder(same.folder).file("copy.nc", &bytes).run();
        assert!(different.stdout.contains("DIFF: variable \"records\""), "{different}");
    }
}

#[test]
fn h5perf_verifies_its_data() {
    for ranks in SIZES {
        for mode in [&[][..], &["--collective", "--interleaved"], &["--collective", "--chunk"]] {
            let job = parallel(ranks, "h5perf").args(["--api=mpiio,phdf5", "--debug=v"]).args(mode);
            let job = job.args(["-p", &ranks.to_string()]).env("HDF5_NOCLEANUP", "1");
            let outcome = job.run().expect_mpio();
            assert_eq!(outcome.stdout.matches("Read Open-Close").count(), 4, "{outcome}");
            assert!(!outcome.stdout.contains("verify failed"), "{outcome}");
            serial(outcome, "h5ls").args(["--data", "#pio_tmp_1.h5"]).run().expect_success();
        }
    }
}

#[test]
fn a_program_linked_to_debians_hdf5_runs() {
    let flags = Job::plain("pkg-config").args(["--cflags", "--libs", "hdf5-mpich"]).run();
    let flags = flags.expect_success().stdout;
    let flags: Vec<_> = flags.split_whitespace().collect();
    let program = Mpi::Alone(Host::Debian).compile_with("clients/hdf5_columns.c", &flags);
    SIZES.for_each(|ranks| drop(Job::new(Mpi::Core, ranks, &program.path).run().expect_mpio()));
}

#[test]
fn a_static_hdf5_is_right_with_the_cache_under_both_metadata_strategies() {
    let ask =
        |what| Job::plain("pkg-config").args([what, "hdf5-mpich"]).run().expect_success().stdout;
    let flags =
        ask("--cflags") + &ask("--libs-only-L") + "-l:libhdf5.a -lsz -lz -lcurl -lcrypto -lm";
    let flags: Vec<_> = flags.split_whitespace().collect();
    let program = Mpi::Alone(Host::Debian).compile_with("clients/hdf5_metadata.c", &flags);
    for (mpi, size) in [(Mpi::Core, "8k"), (Mpi::Core, "8m"), (Mpi::Over(Host::Debian), "8m")] {
        for strategy in [None, Some("first")] {
            Job::new(mpi, 3, &program.path).args(strategy).cached(size).run().expect_mpio();
        }
    }
}

#[test]
fn a_message_of_mpi4py_makes_a_held_write_known() {
    let python = peer("clients-mpich").join("bin/python");
    for mpi in [Mpi::Core, Mpi::Over(Host::Mpich)] {
        let job = Job::new(mpi, 2, &python).arg(source("clients/messages.py")).cached("1m");
        job.env("MPIO_EXPLAIN", "1").run().expect_mpio();
    }
}

#[test]
fn programs_from_mpichs_compilers_get_mpio() {
    for host in [Host::Mpich, Host::Debian] {
        let program = Mpi::Alone(host).compile("tools/project/hello.c");
        let outcome = Job::new(Mpi::Core, 2, &program.path).run().expect_success();
        assert_eq!(outcome.stdout, "2 on mpio\n");
    }
}

#[test]
fn a_program_for_open_mpi_is_refused() {
    let program = Mpi::Alone(Host::OpenMpi).compile("tools/project/hello.c");
    let outcome = Job::new(Mpi::Core, 2, &program.path).run();
    assert!(!outcome.expect_failure(&["libmpi.so.40", "mpio over"]).path("letters").exists());
}

fn simulation(ranks: usize, script: &str) -> Job {
    let python = peer("simulation-mpich").join("bin/python");
    Job::new(Mpi::Core, ranks, python).arg(source("clients").join(script)).env("MPIO_EXPLAIN", "1")
}

#[test]
fn petsc4py_writes_and_loads_through_mpi_io() {
    for ranks in [1, 3] {
        simulation(ranks, "with_petsc4py.py").arg("-viewer_binary_mpiio").run().expect_mpio();
    }
}

#[test]
fn dolfinx_writes_and_reads_xdmf() {
    simulation(3, "with_dolfinx.py").seconds(180).run().expect_mpio();
}

#[test]
fn netcdf_fortran_writes_through_hdf5_and_pnetcdf() {
    let script = r#""$0" fc -I"$2/include" "$1" "$2/lib/libnetcdff.so" -Wl,-rpath,"$2/lib" \
        -Wl,--allow-shlib-undefined"#;
    let job = Job::plain("sh").args(["-ec", script]).arg(mpio());
    let job = job.args([source("clients/with_netcdf.F90"), peer("simulation-mpich")]);
    let built = job.run().expect_success();
    for ranks in SIZES {
        Job::new(Mpi::Core, ranks, built.path("a.out"))
            .env("MPIO_EXPLAIN", "1")
            .run()
            .expect_mpio();
    }
}
