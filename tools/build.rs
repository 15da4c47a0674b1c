//! Builds the C libraries and lists them, with the headers, for the commands to embed.
//!
//! `cargo install` delivers nothing but executables, and Cargo cannot make a package depend on
//! a `cdylib`. Hence a second Cargo builds the libraries, in a target folder of its own.

use std::{
    env,
    fmt::Write,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the libraries are made from, relative to the workspace.
const SOURCES: &[&str] = &[
    "Cargo.toml",
    "Cargo.lock",
    "adio/base",
    "adio/layout",
    "adio/record",
    "adio/engine",
    "drivers",
    "mpio/core",
    "mpio/file-abi",
    "mpio/fortran",
    "mpio/host",
    "mpio/libmpi",
    "mpio/overlay",
];

/// The names that programs built for MPICH ask for, conda's and then Debian's, by the library that
/// each leads to.
const STAND_INS: [(&str, &[&str]); 2] = [
    ("libmpi.so.12", &["libmpi.so.12", "libmpicxx.so.12", "libmpich.so.12", "libmpichcxx.so.12"]),
    ("libmpifort.so.12", &["libmpifort.so.12", "libmpichfort.so.12"]),
];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    for source in SOURCES {
        println!("cargo::rerun-if-changed=../{source}");
    }
    // Clippy links nothing, and keeps its own copy of this script and its output.
    let files = if cfg!(clippy) { Vec::new() } else { build_files(&workspace, &out)? };

    let mut digest = DefaultHasher::new();
    let mut code = String::from("static FILES: &[(&str, &[u8])] = &[\n");
    for (name, path) in files {
        (&name, fs::read(&path)?).hash(&mut digest);
        writeln!(code, "({name:?}, include_bytes!({path:?})),")?;
    }
    writeln!(code, "];\nconst DIGEST: &str = \"{:016x}\";", digest.finish())?;
    Ok(fs::write(out.join("files.rs"), code)?)
}

/// Returns each file's place under a prefix, and where it is now.
fn build_files(workspace: &Path, out: &Path) -> Result<Vec<(String, PathBuf)>> {
    let fortran = out.join("fortran");
    let built = build_libraries(workspace, &out.join("target"), &fortran)?;
    let mut files = vec![
        ("lib/libmpi.so.12".into(), built.join("libmpi.so")),
        ("lib/libmpio_overlay.so".into(), built.join("libmpio_overlay.so")),
    ];
    // The linker records a dependency by its soname, so this makes the others name a path.
    let real = out.join("real.so");
    for (library, sonames) in STAND_INS {
        link_empty(&format!("$ORIGIN/../{library}"), Path::new("-lc"), &real)?;
        for soname in sonames {
            link_empty(soname, &real, &out.join(soname))?;
            files.push((format!("lib/mpio/{soname}"), out.join(soname)));
        }
    }
    for folder in ["include", "lib"] {
        list_files(&fortran.join(folder), folder, &mut files)?;
    }
    list_files(&workspace.join("mpio/libmpi/include"), "include", &mut files)?;
    files.sort();
    Ok(files)
}

fn build_libraries(workspace: &Path, target_dir: &Path, fortran: &Path) -> Result<PathBuf> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    run(Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--target", &target])
        .args(["-p", "mpio-fortran", "-p", "mpio-libmpi", "-p", "mpio-overlay"])
        .env("MPIO_FORTRAN_PREFIX", fortran)
        .args((profile == "release").then_some("--release"))
        .current_dir(workspace)
        // The outer Cargo holds the lock on any folder that the user has configured.
        .env("CARGO_TARGET_DIR", target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir))?;
    Ok(target_dir.join(target).join(profile))
}

/// Links a library that has a name, no code, and one dependency.
fn link_empty(soname: &str, dependency: &Path, output: &Path) -> Result<()> {
    run(Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()))
        .args(["-shared", "-nostdlib", "-Wl,--no-as-needed,-z,noexecstack"])
        .arg(format!("-Wl,-soname,{soname}"))
        .arg(dependency)
        .arg("-o")
        .arg(output))
}

fn list_files(folder: &Path, place: &str, files: &mut Vec<(String, PathBuf)>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{place}/{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            list_files(&entry.path(), &name, files)?;
        } else {
            files.push((name, entry.path()));
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    // Cargo reads this script's standard output as instructions.
    let status = command.stdout(std::io::stderr()).status()?;
    status.success().then_some(()).ok_or_else(|| format!("{command:?}: {status}").into())
}
