//! Programs that work on ROMIO and OMPIO although they break a rule or use a GPU's memory, and what
//! mpio says to one that goes wrong.

use std::fs;

use mpio_tests::{Mpi, Setup, directive, files_in, job_sizes, source};

/// The suites run these programs on every setup. Here their warnings and refusals are checked.
#[test]
fn a_broken_rule_gets_one_warning_or_if_strict_a_refusal() {
    for path in files_in(&source("lenient"), &["c"]) {
        let Some(rule) = directive(&path, "warns") else { continue };
        let job = || Mpi::Core.compile(&path).job(job_sizes(&path)[0]);
        let outcome = job().run().expect_mpio();
        let warnings = outcome.stderr.lines().filter(|line| !line.contains("has failed: "));
        assert_eq!(warnings.count(), 1, "{outcome}");
        assert!(outcome.stderr.contains(&rule.join(" ")), "{outcome}");
        let strict = job().hint("mpio_strict", "true").run().expect_failure(&["FAIL"]);
        assert!(!strict.stderr.contains("would refuse"), "{strict}");
    }
}

fn reports_a_refused_view_and_a_late_rank(mpi: Mpi) {
    let mut job = mpi.compile("staged/late_rank.c").job(3).start();
    job.await_output(|said| {
        said.contains("rank 0 has waited") && said.contains("rank 1 has waited")
    });
    fs::write(job.path("go"), "").unwrap();
    let outcome = job.wait().expect_mpio();
    let of_root: Vec<_> = outcome
        .stdout
        .lines()
        .filter(|it| it.contains("rank 0 has waited") && it.contains("in sync \"data\""))
        .collect();
    assert!(
        matches!(of_root[..], [line] if line.contains("rank 2;") && line.contains("MPIO_DISABLE")),
        "{outcome}"
    );
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome}");
    assert!(
        outcome.stderr.contains("set_view \"data\" on rank 2: the displacement -"),
        "{outcome}"
    );
}

fn stages_gpu_buffers(setup: Setup) {
    for (name, define, kinds) in [
        ("libcuda.so.1", "-DCUDA", "mpi,system,cuda"),
        ("libamdhip64.so.6", "-DHIP", "mpi,system,rocm"),
    ] {
        let library = setup.mpi.compile_with("gpu/stand_in.c", &["-shared", "-fPIC", define]).path;
        let job = setup.job(&setup.mpi.compile_with("gpu/buffers.c", &["-ldl"]), 2);
        setup.check(job.file(name, fs::read(library).unwrap()).args([&format!("./{name}"), kinds]));
    }
}

#[test]
fn a_refused_view_and_a_late_rank_are_reported() {
    reports_a_refused_view_and_a_late_rank(Mpi::Core);
}

#[test]
fn the_first_failure_of_each_kind_of_call_is_printed() {
    let outcome = Mpi::Core.compile("staged/ignored_codes.c").job(2).run().expect_mpio();
    let count = |text| outcome.stderr.matches(text).count();
    let kinds = ["a write has failed", "a read has failed", "a seek has failed", "MPI_FILE_NULL"];
    assert_eq!((kinds.map(count), outcome.stderr.lines().count()), ([2, 1, 1, 1], 5), "{outcome}");
}

#[test]
fn gpu_buffers_are_staged_in_pieces() {
    stages_gpu_buffers(Setup::CORE);
    stages_gpu_buffers(Setup::named("nodes-of-1"));
}

#[cfg(feature = "peers")]
#[test]
fn the_same_holds_over_a_host() {
    reports_a_refused_view_and_a_late_rank(Setup::named("openmpi").mpi);
    stages_gpu_buffers(Setup::named("mpich"));
}
