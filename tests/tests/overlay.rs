//! `mpio over`: what is particular to running on another MPI. The suites run the rest.

use mpio_tests::{Job, mpio};

fn over(words: &[&str]) -> Job {
    Job::plain(mpio()).arg("over").args(words)
}

#[test]
fn a_process_without_mpi_runs_as_usual() {
    let outcome = over(&["sh", "-c", "echo alive | cat"]).run().expect_success();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("alive\n", ""));
}

const STRANGE_PROGRAM: &str = "
    int MPI_Init(void *, void *), MPI_File_open(long, char *, int, long, long *), MPI_File_sync(long);
    int MPI_File_read_c(long, void *, long, long, void *) __attribute__((weak));
    int main(void) {
        long file = 0;
        return MPI_Init(0, 0) != 7 || MPI_File_open(1L << 40, \"x\", 2, 3, &file) || MPI_File_sync(file) != 9
            || MPI_File_read_c(file, 0, 5, 0, 0) != 5;
    }";
const STRANGE_HOST: &str = "
    int MPI_Init(void *argc, void *argv) { return 7; }
    int MPI_File_open(long comm, char *name, int mode, long info, long *file) { return !(*file = comm + info); }
    int MPI_File_read(long file, void *buffer, int count, long type, void *status) { return count; }
    int MPI_File_sync(long file) { return file == (1L << 40) + 3 ? 9 : 0; }";

#[test]
fn a_host_that_cannot_be_served_does_its_own_io_after_one_warning() {
    let build = "cc -shared -fPIC host.c -o libstrange.so && cc main.c ./libstrange.so && \
                 for rank in 0 1; do PMI_RANK=$rank ./a.out || exit; done";
    for (more, cause) in [
        ("", "no shared MPI library"),
        ("void PMPI_Comm_rank(void) {}", "libstrange.so has none of the binary interfaces"),
        ("void PMPI_Comm_rank(void) {} void MPIR_Dup_fn(void) {}", "libstrange.so lacks PMPI_"),
    ] {
        let job = over(&["sh", "-c", build]).file("main.c", STRANGE_PROGRAM);
        let outcome = job.file("host.c", [STRANGE_HOST, more].concat()).run().expect_success();
        assert!(outcome.stderr.lines().count() == 1 && outcome.stderr.contains(cause), "{outcome}");
    }
}

#[test]
fn a_program_on_mpios_own_mpi_runs_under_the_overlay_too() {
    let program = mpio_tests::Mpi::Core.compile("cases/collective_write_keeps_holes.c");
    let job = program.job(4).ranks_under([mpio().as_os_str(), "over".as_ref()]);
    assert_eq!(job.run().expect_mpio().stderr, "");
}

fn check_abort(mpi: mpio_tests::Mpi) {
    let outcome = mpi.compile("staged/abort_with_held_writes.c").job(2).run().expect_failure(&[]);
    assert_eq!(std::fs::read_to_string(outcome.path("data")).unwrap(), "last words");
}

#[test]
fn an_abort_on_the_core_first_writes_what_its_rank_holds() {
    check_abort(mpio_tests::Mpi::Core);
}

#[cfg(feature = "peers")]
mod hosts {
    use std::process::Command;

    use mpio_tests::{Host, Job, Mpi, is_strict_on, mpio, peer, scratch, source};

    const RAISE: &str = "MPIO_RAISE_THREAD_LEVEL";
    const SHARE: &str = "MPIO_SHARED_MEMORY";

    /// Makes a module of tests for each host.
    macro_rules! on_hosts {
        ($($module:ident $host:ident: $($test:ident)*;)*) => {$(
            mod $module {$(
                #[test]
                fn $test() {
                    super::$test(super::Host::$host);
                }
            )*}
        )*};
    }

    on_hosts! {
        mpich Mpich: overlaps_at_each_level shares_the_host reuses_handles fails_requests
            runs_fortran sees_the_messages_of_fortran writes_what_it_holds_before_an_abort
            serves_a_later_profiler moves_data_between_nodes runs_in_a_session
            can_be_linked knows_half_floats keeps_the_default_level shares_communicators
            shares_a_pointer_at_any_level can_be_switched_off takes_single_files throws_exceptions
            owes_no_message_after_a_call is_examined_by_the_doctor;
        openmpi OpenMpi: overlaps_at_each_level shares_the_host reuses_handles fails_requests
            runs_fortran sees_the_messages_of_fortran writes_what_it_holds_before_an_abort
            serves_a_later_profiler moves_data_between_nodes runs_in_a_session
            can_be_linked knows_half_floats keeps_the_default_level shares_communicators
            shares_a_pointer_at_any_level can_be_switched_off takes_single_files
            owes_no_message_after_a_call lets_fortran_do_what_ompio_does is_examined_by_the_doctor;
        openmpi4 OpenMpi4: passes_a_sample overlaps_at_each_level fails_requests shares_the_host
            moves_data_between_nodes keeps_windows_over_tcp takes_single_files;
        intel Intel: passes_a_sample overlaps_at_each_level fails_requests shares_the_host
            shares_a_pointer_at_any_level knows_half_floats takes_single_files;
        debian Debian: passes_a_sample overlaps_at_each_level fails_requests runs_fortran
            takes_single_files throws_exceptions;
        standard_abi MpichAbi: passes_a_sample overlaps_at_each_level fails_requests reuses_handles
            takes_single_files;
    }

    fn job(host: Host, path: &str, ranks: usize) -> Job {
        let job = Mpi::Over(host).compile(path).job(ranks);
        let is_strict =
            has_ompio(host) && source(path).is_file() && is_strict_on(&source(path), "openmpi");
        if is_strict { job.hint("mpio_strict", "true") } else { job }
    }

    fn has_ompio(host: Host) -> bool {
        [Host::OpenMpi, Host::OpenMpi4].contains(&host)
    }

    fn passes_a_sample(host: Host) {
        for (name, ranks) in [
            ("cases/access_mode_errors.c", 2),
            ("cases/external32_strided_collective.c", 2),
            ("file/error_handlers.c", 1),
            ("file/external32_every_type.c", 1),
            ("file/sequential_mode.c", 2),
            ("file/view_of_every_constructor.c", 1),
        ] {
            job(host, name, ranks).run().expect_mpio();
        }
    }

    fn overlaps_at_each_level(host: Host) {
        for (level, raise) in [(0, 1), (1, 1), (2, 1), (3, 1), (0, 0), (2, 0)] {
            let job = job(host, "overlay/thread_level.c", 2).arg(level.to_string());
            job.env(RAISE, raise.to_string()).run().expect_mpio();
        }
    }

    fn keeps_windows_over_tcp(host: Host) {
        let job = job(host, "overlay/window.c", 2).env("OMPI_MCA_btl", "self,tcp");
        job.env("OMPI_MCA_btl_tcp_if_include", "lo").run().expect_mpio();
    }

    /// Each rank is a node, and no thread of rank 0 may answer the others.
    fn shares_a_pointer_at_any_level(host: Host) {
        for (name, ranks) in [
            ("cases/no_helper_files.c", 2),
            ("cases/set_view_resets_pointers.c", 2),
            ("file/sequential_mode.c", 2),
            ("file/shared_pointer_work_queue.c", 4),
        ] {
            let job = job(host, name, ranks).env(RAISE, "0").env(SHARE, "0");
            job.env("CHECK_POINTER_FILE", "1").run().expect_mpio();
        }
    }

    fn keeps_the_default_level(host: Host) {
        let job = job(host, "overlay/default_level.c", 1).env(RAISE, "1");
        let job = job.env("MPIR_CVAR_DEFAULT_THREAD_LEVEL", "MPI_THREAD_FUNNELED");
        job.env("OMPI_MPI_THREAD_LEVEL", "1").run().expect_mpio();
    }

    fn knows_half_floats(host: Host) {
        job(host, "overlay/half_floats.c", 1).run().expect_mpio();
    }

    fn shares_the_host(host: Host) {
        for share in ["1", "0"] {
            job(host, "overlay/host_messages.c", 2).env(SHARE, share).run().expect_mpio();
        }
    }

    fn reuses_handles(host: Host) {
        for share in ["1", "0"] {
            job(host, "overlay/handles.c", 2).env(SHARE, share).run().expect_mpio();
        }
    }

    fn shares_communicators(host: Host) {
        let job = job(host, "overlay/communicators.c", 2).env(SHARE, "0");
        let said = job.run().expect_mpio().stdout;
        assert!(host != Host::Mpich || said.contains("the host ran out"), "{said}");
    }

    fn fails_requests(host: Host) {
        for raise in ["1", "0"] {
            job(host, "file/failed_requests.c", 1).env(RAISE, raise).run().expect_mpio();
        }
    }

    /// With no shared memory, every message goes through the host.
    fn moves_data_between_nodes(host: Host) {
        job(host, "model", 3).args(["1", "15"]).env(SHARE, "0").run().expect_mpio();
        let lower = job(host, "cases/nonblocking_collective_fragments.c", 2).env(RAISE, "0");
        lower.env(SHARE, "0").run().expect_mpio();
    }

    fn owes_no_message_after_a_call(host: Host) {
        let job = job(host, "overlay/sleeper.c", 2).env(SHARE, "0").env(RAISE, "0");
        let job = job.env("OMPI_MCA_btl", "self,tcp").env("OMPI_MCA_btl_tcp_if_include", "lo");
        job.run().expect_mpio();
    }

    fn can_be_switched_off(host: Host) {
        let job = |value| job(host, "overlay/window.c", 2).env("MPIO_DISABLE", value).run();
        let outcome = job("1").expect_success();
        assert!(outcome.driver() == Some("none") && !outcome.stderr.contains("mpio"), "{outcome}");
        job("0").expect_mpio();
    }

    fn takes_single_files(host: Host) {
        job(host, "overlay/hosted.c", 2)
            .args((!has_ompio(host)).then_some("testfs:data"))
            .run()
            .expect_mpio();
    }

    fn throws_exceptions(host: Host) {
        job(host, "overlay/exceptions.cpp", 1).run().expect_mpio();
    }

    fn is_examined_by_the_doctor(host: Host) {
        let job = Job::new(Mpi::Alone(host), 2, mpio()).arg("doctor").env(SHARE, "0");
        let said = job.run().expect_success().stdout;
        let is_mpich = host == Host::Mpich;
        assert!(said.contains(if is_mpich { "MPICH 5." } else { "Open MPI" }), "{said}");
        assert!(said.contains("2 on 2") && said.contains("read back right"), "{said}");
        assert_eq!(said.contains("MPIO_RAISE_THREAD_LEVEL=1"), !is_mpich, "{said}");
    }

    fn runs_fortran(host: Host) {
        with_fortran(host, "overlay/bindings.F90", |job| {
            job().run().expect_mpio();
            for setting in [("MPIO_DISABLE", "1"), ("MPIO_HINTS", "mpio_host_io=true")] {
                let outcome = job().env(setting.0, setting.1).run().expect_success();
                assert_eq!(outcome.driver(), None, "{outcome}");
            }
        });
    }

    fn sees_the_messages_of_fortran(host: Host) {
        with_fortran(host, "overlay/messages.F90", |job| {
            job().cached("1m").env("MPIO_EXPLAIN", "1").run().expect_mpio();
        });
    }

    fn writes_what_it_holds_before_an_abort(host: Host) {
        super::check_abort(Mpi::Over(host));
    }

    fn lets_fortran_do_what_ompio_does(host: Host) {
        with_fortran(host, "overlay/ompio_habits.F90", |job| {
            job().run().expect_mpio();
            job().hint("mpio_strict", "true").run().expect_failure(&["access mode"]);
        });
    }

    /// Only the version of gfortran that made a host's modules can read them.
    fn with_fortran(host: Host, path: &str, test: impl Fn(&dyn Fn() -> Job)) {
        let fortran = if host == Host::Mpich {
            peer("gfortran").join("bin/gfortran")
        } else {
            "gfortran".into()
        };
        for binding in ["-UF08", "-DF08"] {
            let folder = scratch();
            let mut compiler = Command::new(host.tool("mpifort"));
            compiler.envs([("MPICH_FC", &fortran), ("OMPI_FC", &fortran)]).current_dir(&folder);
            compiler.arg(format!("-Wl,-rpath,{}", host.prefix().join("lib").display()));
            assert!(compiler.arg(binding).arg(source(path)).status().unwrap().success());
            test(&|| Job::new(Mpi::Over(host), 2, folder.path().join("a.out")));
        }
    }

    fn serves_a_later_profiler(host: Host) {
        let mpi = Mpi::Over(host);
        let profiler = mpi.compile_with("overlay/profiler.c", &["-shared", "-fPIC"]).path;
        let program = mpi.compile_with("file/failed_requests.c", &[profiler.to_str().unwrap()]);
        let said = program.job(1).run().expect_mpio().stdout;
        assert!(said.contains("profiled MPI_Init") && said.contains("profiled MPI_Wait"), "{said}");
    }

    fn runs_in_a_session(host: Host) {
        for share in ["1", "0"] {
            let job = || job(host, "overlay/session.c", 2).env(SHARE, share);
            job().run().expect_mpio();
            job().arg("after-the-world").run().expect_mpio();
            job().arg("twice").run().expect_mpio();
        }
    }

    fn can_be_linked(host: Host) {
        let installed =
            Job::plain(mpio()).args(["install", "--prefix", "."]).run().expect_success();
        let folder = installed.path("lib/mpio-overlay").display().to_string();
        let arguments =
            [&*format!("-L{folder}"), &format!("-Wl,-rpath,{folder}"), "-lmpio_overlay"];
        let program = Mpi::Alone(host).compile_with("file/failed_requests.c", &arguments);
        program.job(1).run().expect_mpio();
    }

    #[test]
    fn h5py_writes_through_mpio() {
        let bin = peer("clients-mpich").join("bin");
        let job = Job::plain(bin.join("mpiexec")).args(["-n", "2"]).arg(mpio()).arg("over");
        let job = job.arg(bin.join("python")).arg(source("overlay/columns.py"));
        job.env("UCX_TLS", "self,sm")
            .env("FI_PROVIDER", "shm")
            .env("MPIO_EXPLAIN", "1")
            .run()
            .expect_mpio();
    }
}
