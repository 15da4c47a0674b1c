//! `mpio install`: the layout that build systems expect of an MPI.
//!
//! The commands are links to `mpio`, which finds `lib` and `include` from its own place. Only the
//! files for pkg-config hold the prefix.

use std::{
    env, fs,
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::{self, Path},
};

use anyhow::{Context, Result, bail, ensure};
use clap_complete::Shell;
use mpio_tools::bundle::{Bundle, replace_file, replace_link};

use crate::{ALIASES, compile::escaped, completions};

/// The names under which projects ask pkg-config for an MPI.
const PACKAGES: [&str; 4] = ["mpio", "mpi", "mpi-c", "mpi-cxx"];
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/mpio"),
    (Shell::Fish, "share/fish/vendor_completions.d/mpio.fish"),
    (Shell::Zsh, "share/zsh/site-functions/_mpio"),
];

pub fn run(prefix: &Path) -> Result<()> {
    let prefix = &path::absolute(prefix)?;
    ensure!(
        !prefix.as_os_str().as_bytes().iter().any(|byte| b":\n\r".contains(byte)),
        "PATH and the loader cannot name {prefix:?}, which has a colon or a line break"
    );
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
    copy_commands(&prefix.join("bin"))?;
    for link in links {
        replace_link(&prefix.join(link), "mpio")?;
    }
    for package in packages {
        replace_file(&prefix.join(package), &package_text(prefix), 0o644)?;
    }
    for (shell, name) in COMPLETIONS {
        replace_file(&prefix.join(name), &completions(shell), 0o644)?;
    }
    Ok(writeln!(io::stdout(), "Installed. Put {:?} on PATH.", prefix.join("bin"))?)
}

/// Copies this command, and `mpio-bench` if that stands beside it.
fn copy_commands(bin: &Path) -> Result<()> {
    let this = env::current_exe().context("find this command's file")?;
    let bench = Some(this.with_file_name("mpio-bench")).filter(|path| path.exists());
    for (name, source) in [("mpio", this)].into_iter().chain(bench.map(|it| ("mpio-bench", it))) {
        let bytes = fs::read(&source).with_context(|| format!("read {source:?}"))?;
        replace_file(&bin.join(name), &bytes, 0o755)?;
    }
    Ok(())
}

fn package_text(prefix: &Path) -> Vec<u8> {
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
Libs: -L${{libdir}} {rpath}${{libdir}} -lmpi
",
        env!("CARGO_PKG_VERSION")
    );
    let prefix = escaped(prefix, b" \t\"'\\#{");
    [b"prefix=", &prefix[..], rest.as_bytes()].concat()
}
