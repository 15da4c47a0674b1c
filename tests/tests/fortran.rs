//! Fortran programs on the core, built by `mpio fc` or prebuilt against MPICH.
#![cfg(feature = "peers")]

use std::{fs, path::PathBuf};

use mpio_tests::{Host, Job, Mpi, Outcome, mpio, peer, source};

const BINDINGS: [&str; 3] = ["-DMPIF_H", "-DUSE_MPI", "-DUSE_MPI_F08"];

fn mpio_fc() -> Job {
    Job::plain(mpio()).arg("fc")
}

fn newer_gfortran() -> PathBuf {
    peer("gfortran").join("bin/gfortran")
}

/// Only the version of gfortran that made a host's modules can read them.
fn mpifort(host: Host) -> Job {
    let compiler = if host == Host::Debian { "gfortran".into() } else { newer_gfortran() };
    let rpath = format!("-Wl,-rpath,{}", host.prefix().join("lib").display());
    let job = Job::plain(host.tool("mpifort")).env("MPICH_FC", compiler);
    job.args(["-DPREBUILT", "-fallow-argument-mismatch", &rpath])
}

/// Builds a program of `tests/fortran`, and runs it with each number of ranks.
fn run(compiler: Job, program: &str, sizes: &[usize]) -> Vec<Outcome> {
    let compiler = compiler.args(["-O1", "-ffree-line-length-none"]);
    let built = compiler.arg(source("fortran").join(program)).run().expect_success();
    let run = |&ranks| Job::new(Mpi::Core, ranks, built.path("a.out")).run().expect_success();
    sizes.iter().map(run).collect()
}

fn check_checkpoint(compiler: Job, sizes: &[usize]) {
    let field =
        (1..=5).flat_map(|j| (1..=12).flat_map(move |i| f64::from(100 * j + i).to_ne_bytes()));
    let expected: Vec<_> = 42i32.to_ne_bytes().into_iter().chain(field).collect();
    for outcome in run(compiler, "checkpoint.F90", sizes) {
        assert_eq!(fs::read(outcome.path("state.dat")).unwrap(), expected);
    }
}

#[test]
fn each_binding_writes_a_checkpoint() {
    for binding in BINDINGS {
        check_checkpoint(mpio_fc().arg(binding), &[1, 2, 4]);
    }
}

#[test]
fn each_binding_converts_every_kind_of_argument() {
    for binding in BINDINGS {
        run(mpio_fc().arg(binding), "arguments.F90", &[1, 3]);
    }
}

#[test]
fn both_modules_take_array_sections_with_either_compiler() {
    for binding in &BINDINGS[1..] {
        for compiler in ["gfortran".into(), newer_gfortran()] {
            run(mpio_fc().env("MPIO_FC", compiler).arg(binding), "sections.F90", &[1, 3]);
        }
    }
}

#[test]
fn a_message_of_either_module_makes_a_held_write_known() {
    for binding in ["-UF08", "-DF08"] {
        let built =
            mpio_fc().arg(binding).arg(source("overlay/messages.F90")).run().expect_success();
        Job::new(Mpi::Core, 2, built.path("a.out")).cached("1m").run().expect_success();
    }
}

#[test]
fn fixed_form_has_the_functions_of_mpi_1() {
    assert_eq!(run(mpio_fc(), "fixed_form.f", &[1])[0].stdout, "24 -4 8 -7 TT\n");
}

#[test]
fn programs_prebuilt_against_mpich_run_unchanged() {
    for host in [Host::Debian, Host::Mpich] {
        for binding in BINDINGS {
            check_checkpoint(mpifort(host).arg(binding), &[2]);
            run(mpifort(host).arg(binding), "arguments.F90", &[2]);
        }
        run(mpifort(host).arg("-DUSE_MPI_F08"), "sections.F90", &[2]);
    }
}

#[test]
fn constants_are_those_of_mpich() {
    let parameters = |path: PathBuf| {
        let text = fs::read_to_string(path).unwrap().replace(' ', "");
        let lines =
            text.lines().filter_map(|line| line.strip_prefix("PARAMETER(")?.strip_suffix(')'));
        let pairs = lines.filter_map(|line| line.split_once('='));
        let value = |text: &str| match text.strip_suffix("-1").and_then(|it| it.parse::<i32>().ok())
        {
            Some(size) => (size - 1).to_string(),
            None => text.into(),
        };
        Vec::from_iter(pairs.map(|(name, text)| (name.to_owned(), value(text))))
    };
    let installed = Job::plain(mpio()).args(["install", "--prefix", "."]).run().expect_success();
    let ours = parameters(installed.path("include/mpif.h"));
    let mut theirs = parameters(Host::Mpich.prefix().join("include/mpif.h"));
    // MPICH 5 follows a later standard, and Fortran has no tool interface.
    theirs.retain(|(name, _)| {
        !name.ends_with("VERSION") && name != "MPI_ERR_ABI" && !name.starts_with("MPI_T_")
    });
    assert!(theirs.len() > 200);
    theirs.retain(|constant| !ours.contains(constant));
    assert_eq!(theirs, []);
}
