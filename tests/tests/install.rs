//! The ways of installing, and the build systems that use the result.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use mpio_tests::{Job, command, mpio, scratch, source};
use tempfile::TempDir;

/// A name that shells, linkers and pkg-config would each take apart.
const AWKWARD: &str = "it's a \"pre,fix\" $(touch x) #1";

struct Prefix {
    path: PathBuf,
    _folder: TempDir,
}

fn install(prefix: &Path) -> Job {
    Job::plain(mpio()).args(["install", "--prefix"]).arg(prefix)
}

impl Prefix {
    fn empty(name: &str) -> Self {
        let folder = scratch();
        Self { path: folder.path().join(name), _folder: folder }
    }

    fn installed(name: &str) -> Self {
        let prefix = Self::empty(name);
        install(&prefix.path).run().expect_success();
        prefix
    }

    fn with_overlay(name: &str) -> Self {
        command("mpio-bench");
        let prefix = Self::empty(name);
        install(&prefix.path).arg("--overlay").run().expect_success();
        prefix
    }

    /// Runs a script with the prefix in `$0` and on `PATH`, and the sample project in `$1`.
    fn script(&self, text: &str) -> String {
        let usual = env::var_os("PATH").unwrap();
        let path = [self.path.join("bin")].into_iter().chain(env::split_paths(&usual));
        let job = Job::plain("sh").args(["-ec", text]).arg(&self.path).arg(source("tools/project"));
        job.env("PATH", env::join_paths(path).unwrap()).run().expect_success().stdout
    }
}

#[test]
fn the_wrappers_work_in_a_prefix_of_any_name() {
    let script = r#"mpicc "$1/hello.c" -o c; ./c
        mpicxx -std=c++98 -c "$1/hello.cpp"; mpicxx hello.o -o cxx; mpiexec -np 2 ./cxx
        eval "$(mpicc -show "$1/hello.c" -o shown)"; mpirun -n 3 ./shown; cat letters; ! ls x"#;
    assert_eq!(Prefix::installed(AWKWARD).script(script), "1 on mpio\n2 on mpio\n3 on mpio\nabc");
}

#[test]
fn profilers_see_the_calls_whether_linked_or_preloaded() {
    let script = r#"mpicc -shared -fPIC "$1/../profiler.c" -o profiler.so
        mpicc "$1/hello.c" ./profiler.so -o linked; mpiexec ./linked
        mpicc "$1/hello.c" -o plain; LD_PRELOAD=./profiler.so mpiexec ./plain"#;
    assert_eq!(Prefix::installed("plain").script(script), "profiled\n1 on mpio\n".repeat(2));
}

#[test]
fn a_moved_prefix_uses_its_own_files() {
    let old = Prefix::installed("old");
    let new = Prefix::empty("new");
    fs::rename(&old.path, &new.path).unwrap();
    assert!(new.script("mpicc -c -show").contains("/new/include"));
}

#[test]
fn a_wrapper_without_input_does_not_link() {
    Prefix::installed("plain").script("mpicc -v; mpicxx --version; mpiexec --version");
}

#[test]
fn installing_again_works_and_everyone_may_read_the_result() {
    let prefix = Prefix::installed("plain");
    prefix.script(r#"umask 077; mpio install --prefix "$0""#);
    for name in ["bin/mpiexec", "include/mpi.h", "lib/libmpi.so", "share/zsh/site-functions/_mpio"]
    {
        assert_eq!(prefix.path.join(name).metadata().unwrap().permissions().mode() & 0o6, 0o4);
    }
}

#[test]
fn a_bench_of_another_version_is_left_out() {
    let script = r#"cp "$0/bin/mpio" .; printf '#!/bin/sh\necho mpio-bench 0.1.0' >mpio-bench
        chmod +x mpio-bench; ./mpio install --overlay --prefix new >out 2>said
        ls new/bin; grep -c 'another version' said"#;
    assert_eq!(Prefix::installed("plain").script(script), "mpio\n1\n");
}

#[test]
fn another_mpi_is_not_overwritten() {
    let prefix = Prefix::empty("taken");
    fs::create_dir_all(prefix.path.join("bin")).unwrap();
    fs::write(prefix.path.join("bin/mpicc"), "theirs").unwrap();
    install(&prefix.path).run().expect_failure(&["bin/mpicc", "another MPI"]);
    assert_eq!(fs::read_dir(&prefix.path).unwrap().count(), 1);
    install(&prefix.path.join("a:b")).run().expect_failure(&["colon"]);
}

#[test]
fn an_overlay_has_nothing_that_hides_another_mpi() {
    let prefix = Prefix::with_overlay("plain");
    let script = r#"cd "$0"; find . -name '*mpi*' ! -name '*mpio*'; ls lib; cd "$OLDPWD"
        mpio over sh -c 'test "$LD_PRELOAD" -ef "$0/lib/libmpio_overlay.so"' "$0"
        mpio cc "$1/hello.c"; mpio run -n 2 ./a.out"#;
    assert_eq!(prefix.script(script), "libmpio_overlay.so\nmpio-overlay\n2 on mpio\n");

    fs::write(prefix.path.join("bin/mpicc"), "the site's").unwrap();
    install(&prefix.path).arg("--overlay").run().expect_success();
    install(&prefix.path).run().expect_failure(&["bin/mpicc", "another MPI"]);
    let whole = Prefix::installed("whole");
    install(&whole.path).arg("--overlay").run().expect_failure(&["mpio's own MPI"]);
}

#[cfg(feature = "peers")]
mod with_other_tools {
    use mpio_tests::{Host, Mpi, peer};

    use super::*;

    #[test]
    fn make_builds_and_runs() {
        let script = r#"cp "$1"/* .; make -s"#;
        assert_eq!(Prefix::installed(AWKWARD).script(script), "2 on mpio\n");
    }

    #[test]
    fn pkg_config_gives_working_flags() {
        let script = r#"export PKG_CONFIG_PATH="$0/lib/pkgconfig"
            eval cc '"$1/hello.c"' "$(pkg-config --cflags --libs mpio)"; ./a.out"#;
        for name in ["plain", "it's a \"pre,fix\" #1"] {
            assert_eq!(Prefix::installed(name).script(script), "1 on mpio\n");
        }
    }

    #[test]
    fn cmake_finds_it() {
        let script = r#"cmake "$1" >&2; make hello >&2; ./hello; make run"#;
        let stdout = Prefix::installed("with a blank").script(script);
        assert!(stdout.starts_with("1 on mpio\n") && stdout.contains("2 on mpio\n"), "{stdout}");
    }

    #[test]
    fn fortran_builds_by_wrapper_by_pkg_config_and_by_cmake() {
        let script = r#"project="$1/../fortran_project"; export PKG_CONFIG_PATH="$0/lib/pkgconfig"
            mpifort -Wall -Werror -std=f2018 -c "$project/hello.f90"; mpif90 hello.o; ./a.out
            eval gfortran '"$project/hello.f90"' "$(pkg-config --cflags --libs mpi-fort)"
            mpiexec -n 2 ./a.out
            cmake "$project" >&2; make >&2; mpiexec -n 3 ./hello"#;
        let stdout = Prefix::installed("with a blank").script(script);
        assert_eq!(stdout, "1 on mpio\n2 on mpio\n3 on mpio\n");
    }

    /// Runs a script under Lmod, and expects this output.
    fn check_with_modules(prefix: &Prefix, script: &str, expected: &str) {
        let start = r#". /usr/share/lmod/lmod/init/bash; export MODULEPATH="$0/share/modulefiles""#;
        let job = Job::plain("bash").arg("-c").arg(format!("{start}; set -e; {script}"));
        let job = job.arg(&prefix.path).arg(source("tools/project")).env("UCX_TLS", "self,sm");
        let outcome = job.run().expect_success();
        assert_eq!(outcome.stdout, expected, "{outcome}");
    }

    #[test]
    fn the_module_gives_the_commands_and_their_manual() {
        let script = r#"module load mpio; mpicc.mpich "$1/hello.c"; export MPIO_EXPLAIN=1
            LD_LIBRARY_PATH="$0/lib" mpiexec.mpich -n 2 ./a.out >out 2>plain; test ! -s plain
            mpiexec.mpich -n 2 mpio over ./a.out >out 2>over; grep -c 'driver posix' over
            man mpio | grep -c 'mpio-doctor(1)'; man mpio-run | grep -c 'The number of ranks'
            man mpio-bench-advise | grep -c 'MPIO_RECORD=rec'
            man 7 mpio-hints | grep -c '^ *cb_buffer_size (default'"#;
        check_with_modules(&Prefix::with_overlay("a[pre,fix]"), script, &"1\n".repeat(5));
    }

    #[test]
    fn the_preloading_module_serves_mpi_programs_and_harms_no_other() {
        let script = r#"module load mpio-preload; mpicc.mpich "$1/hello.c"; export MPIO_EXPLAIN=1
            mpiexec.mpich -n 2 ./a.out >out 2>over; grep -c 'driver posix' over
            MPIO_DISABLE=1 mpiexec.mpich -n 2 ./a.out >out 2>off; test ! -s off
            mpio run -n 2 ./a.out; MPIO_EXPLAIN= mpio-bench run -s 1m -r 1 --library romio >&2
            echo 'int main(void) { return 0; }' | cc -fsanitize=address -xc - 2>&1; ./a.out 2>&1
            python3 -c 'print("alone")' 2>&1; module unload mpio-preload; echo "[${LD_PRELOAD-}]""#;
        check_with_modules(&Prefix::with_overlay("site"), script, "1\n2 on mpio\nalone\n[]\n");
    }

    /// Uses every command that needs the libraries.
    fn check_commands(prefix: &Prefix) {
        let script = r#"mpio cc "$1/hello.c"; mpio run -n 2 ./a.out; mpio-bench >&2"#;
        assert_eq!(prefix.script(script), "2 on mpio\n");
        let program = Mpi::Alone(Host::Mpich).compile("tools/project/hello.c");
        let job = program.job(2).ranks_under([prefix.path.join("bin/mpio"), "over".into()]);
        job.env("MPIO_EXPLAIN", "1").run().expect_mpio();
    }

    #[test]
    fn the_tarball_works_where_it_is_unpacked() {
        command("mpio-bench");
        let job =
            Job::plain(source("../tools/package")).arg("--from").arg(mpio().parent().unwrap());
        let packed = job.run().expect_success();
        let prefix = Prefix::empty("unpacked");
        fs::create_dir(&prefix.path).unwrap();
        let job = Job::plain("tar").arg("-xf").arg(packed.path(packed.stdout.trim()));
        job.args(["--strip-components=1", "-C"]).arg(&prefix.path).run().expect_success();
        check_commands(&prefix);
        prefix.script(r#"grep -q 'Permission is hereby granted' "$0"/licences/tokio-1*/LICENSE"#);
    }

    #[test]
    fn cargo_install_works_with_the_oldest_rust_once_the_checkout_is_gone() {
        // Without optimisation the build takes a fraction of the time, and delivers the same files.
        // Cargo's own clone goes to a home that shares only the user's registry and settings.
        let script = r#"git clone -q "$1" checkout; git -C checkout checkout -q -B installed
            mkdir home; ln -s "${CARGO_HOME:-$HOME/.cargo}"/* home; rm -f home/git
            export CARGO_HOME="$PWD/home" RUSTC="$2/bin/rustc"
            "$2/bin/cargo" install -q --locked --debug --git "file://$PWD/checkout" --root "$0" mpio-tools"#;
        let prefix = Prefix::empty("cargo");
        let job = Job::plain("sh").args(["-ec", script]).arg(&prefix.path).arg(source(".."));
        job.arg(peer(concat!("rust-", env!("CARGO_PKG_RUST_VERSION"))))
            .env("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", "0")
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .seconds(900)
            .run()
            .expect_success();
        check_commands(&prefix);
    }
}
