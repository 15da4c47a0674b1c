//! `mpio install`: what a cluster needs, and beside that the layout that build systems expect of
//! an MPI.
//!
//! MPI's commands are links to `mpio`, which finds `lib` and `include` from its own place. Only the
//! modulefiles and the files for pkg-config hold the prefix.

use std::{
    env, fs,
    io::{self, Write},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{self, Path},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use clap::CommandFactory;
use mpio_tools::{
    bundle::{Bundle, replace_file, replace_link},
    manual,
};
use mpio_version::VERSION;

use crate::{
    ALIASES, Cli,
    compile::{Language, escaped},
    gfortran::Gfortran,
    hints, modulefile,
};

/// The names under which projects ask pkg-config for an MPI.
const PACKAGES: [&str; 5] = ["mpio", "mpi", "mpi-c", "mpi-cxx", "mpi-fort"];
/// Where each shell looks for the completions of the command `%`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/%"),
    ("fish", "share/fish/vendor_completions.d/%.fish"),
    ("zsh", "share/zsh/site-functions/_%"),
];

pub fn run(prefix: &Path, only_overlay: bool) -> Result<()> {
    let prefix = &path::absolute(prefix)?;
    ensure!(
        !prefix.as_os_str().as_bytes().iter().any(|byte| b":\n\r".contains(byte)),
        "PATH and the loader cannot name {prefix:?}, which has a colon or a line break"
    );
    if !only_overlay {
        install_mpi(prefix)?;
    } else if Bundle::is_in(prefix) {
        bail!("{prefix:?} holds mpio's own MPI; leave out --overlay, or choose another prefix");
    }
    Bundle::install_overlay(prefix)?;
    copy_commands(prefix)?;
    replace_file(&prefix.join("share/man/man7/mpio-hints.7"), hints::page().as_bytes(), 0o644)?;
    modulefile::install(prefix)?;
    Ok(writeln!(io::stdout(), "Installed. Put {:?} on PATH.", prefix.join("bin"))?)
}

fn install_mpi(prefix: &Path) -> Result<()> {
    let links = ALIASES.map(|(alias, _)| format!("bin/{alias}"));
    let packages = PACKAGES.map(|name| format!("lib/pkgconfig/{name}.pc"));
    if !Bundle::is_in(prefix) {
        let names = Bundle::names().map(String::from).chain(links.clone()).chain(packages.clone());
        if let Some(taken) =
            names.map(|it| prefix.join(it)).find(|it| it.symlink_metadata().is_ok())
        {
            bail!("{taken:?} belongs to another MPI; choose another prefix");
        }
    }

    Bundle::install(prefix)?;
    for link in links {
        replace_link(&prefix.join(link), "mpio")?;
    }
    for package in packages {
        let libraries = if package.ends_with("fort.pc") { "-lmpifort -lmpi" } else { "-lmpi" };
        replace_file(&prefix.join(package), &package_text(prefix, libraries), 0o644)?;
    }
    if let Some(gfortran) = Gfortran::detect(&Language::Fortran.compiler())
        && let Err(error) = gfortran.install_modules(prefix)
    {
        eprintln!("mpio: warning: the prefix has no Fortran modules: {error:#}");
    }
    Ok(())
}

/// Copies this command, and `mpio-bench` if that stands beside it, each with its completions and
/// manual pages.
fn copy_commands(prefix: &Path) -> Result<()> {
    let this = env::current_exe().context("find this command's file")?;
    // In a folder that others write to, the file of that name could be anybody's.
    let owner = |path: &Path| path.symlink_metadata().ok().map(|found| found.uid());
    let bench = Some(this.with_file_name("mpio-bench")).filter(|path| owner(path) == owner(&this));
    let bench = bench.filter(|bench| {
        let said = output_of(Command::new(bench).arg("--version")).unwrap_or_default();
        let is_same = said == format!("mpio-bench {VERSION}\n").as_bytes();
        if !is_same {
            eprintln!("mpio: warning: {bench:?} is not installed, since it is of another version");
        }
        is_same
    });
    manual::install(Cli::command(), prefix)?;
    if let Some(bench) = &bench {
        output_of(Command::new(bench).arg("install-manual").arg(prefix))?;
    }
    for (name, source) in [("mpio", this)].into_iter().chain(bench.map(|it| ("mpio-bench", it))) {
        let bytes = fs::read(&source).with_context(|| format!("read {source:?}"))?;
        for (shell, place) in COMPLETIONS {
            let script = output_of(Command::new(&source).args(["completions", shell]))?;
            replace_file(&prefix.join(place.replace('%', name)), &script, 0o644)?;
        }
        replace_file(&prefix.join("bin").join(name), &bytes, 0o755)?;
    }
    Ok(())
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let done =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("run {command:?}"))?;
    ensure!(done.status.success(), "{command:?} has failed");
    Ok(done.stdout)
}

fn package_text(prefix: &Path, libraries: &str) -> Vec<u8> {
    let prefix = prefix.as_os_str().as_bytes();
    // `-Wl,` splits at commas, but is the form that every user of pkg-config understands.
    let rpath = if prefix.contains(&b',') { "-Xlinker -rpath=" } else { "-Wl,-rpath," };
    let rest = format!(
        "
includedir=${{prefix}}/include
libdir=${{prefix}}/lib

Name: mpio
Description: MPI-IO, with an MPI for one machine
Version: {}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} {rpath}${{libdir}} {libraries}
",
        env!("CARGO_PKG_VERSION")
    );
    let prefix = escaped(prefix, b" \t\"'\\#{");
    [b"prefix=", &prefix[..], rest.as_bytes()].concat()
}
