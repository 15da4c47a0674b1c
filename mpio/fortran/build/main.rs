//! Generates the Fortran bindings from the C headers, and compiles their library.

mod constants;
mod library;
mod modules;
mod prototype;
mod wrapper;

use std::{env, fs, path::PathBuf, process::Command};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const INCLUDE: &str = "../libmpi/include";
const EXTENSIONS: &str = "../libmpi/src/extensions.rs";
/// The parts of `mpi.h` with functions that Fortran has. MPI_T is only for C.
const PARTS: [&str; 6] =
    ["collectives", "files", "messages", "objects", "topologies", "unsupported"];

fn main() -> Result<()> {
    for source in [INCLUDE, EXTENSIONS, "c"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let read = |name: &str| fs::read_to_string(format!("{INCLUDE}/{name}.h"));
    let constants = constants::parse(&(read("mpi")? + &read("mpio_constants")?));
    let mut functions = Vec::new();
    for part in PARTS {
        functions.extend(prototype::parse(&read(&format!("mpio_{part}"))?));
    }
    let extensions = fs::read_to_string(EXTENSIONS)?;
    let extensions = extensions.split(r#""PMPIX_"]:"#).nth(1).and_then(|it| it.split(';').next());
    let extensions = extensions.ok_or("the list of extensions is missing")?.split_whitespace();

    let out = PathBuf::from(env::var("OUT_DIR")?);
    for folder in ["include", "lib"] {
        fs::create_dir_all(out.join(folder))?;
    }
    fs::write(out.join("include/mpif.h"), constants::include_file(&constants))?;
    fs::write(out.join("include/mpio_modules.f90"), modules::source(&constants, &functions))?;
    fs::write(out.join("library.c"), library::source(&constants, &functions, extensions))?;

    // The C library is not built yet. An empty one gives the linker its name.
    let libmpi = out.join("libmpi.so");
    run(compiler("libmpi.so.12").args(["-nostdlib", "-lc", "-o"]).arg(&libmpi))?;
    run(compiler("libmpifort.so.12")
        .arg(if env::var("PROFILE")? == "release" { "-O1" } else { "-O0" })
        .args(["-Wall", "-Werror", "-fPIC", "-s", "-Wl,-rpath,$ORIGIN", "-Ic", "-I", INCLUDE])
        .args([out.join("library.c"), libmpi])
        .arg("-o")
        .arg(out.join("lib/libmpifort.so.12")))
}

/// The C compiler, set to link a shared library.
fn compiler(soname: &str) -> Command {
    let mut command = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()));
    command.args(["-shared", &format!("-Wl,--no-as-needed,-z,noexecstack,-soname,{soname}")]);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    status.success().then_some(()).ok_or_else(|| format!("{command:?}: {status}").into())
}
