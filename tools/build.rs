//! Lists the C libraries and the headers for the commands to embed, since `cargo install` delivers
//! nothing but executables.

use std::{
    env,
    fmt::Write,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HEADERS: &str = "../mpio/libmpi/include";

/// The names that programs built for MPICH ask for, conda's and then Debian's, by the library that
/// each leads to.
const STAND_INS: [(&str, &[&str]); 2] = [
    ("libmpi.so.12", &["libmpi.so.12", "libmpicxx.so.12", "libmpich.so.12", "libmpichcxx.so.12"]),
    ("libmpifort.so.12", &["libmpifort.so.12", "libmpichfort.so.12"]),
];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed={HEADERS}");
    if env::var("HOST")? != env::var("TARGET")? {
        return Err("the commands hold libraries for the machine that builds them, and so \
                    cannot be cross-compiled"
            .into());
    }

    let mut digest = DefaultHasher::new();
    let mut code = String::from("static FILES: &[(&str, &[u8])] = &[\n");
    for (name, path) in files(&out)? {
        (&name, fs::read(&path)?).hash(&mut digest);
        writeln!(code, "({name:?}, include_bytes!({path:?})),")?;
    }
    writeln!(code, "];\nconst DIGEST: &str = \"{:016x}\";", digest.finish())?;
    Ok(fs::write(out.join("files.rs"), code)?)
}

/// Returns each file's place under a prefix, and where it is now.
fn files(out: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = vec![
        ("lib/libmpi.so.12".into(), built("mpio-libmpi")?),
        ("lib/libmpio_overlay.so".into(), built("mpio-overlay")?),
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
        list_files(&Path::new(mpio_fortran::PREFIX).join(folder), folder, &mut files)?;
    }
    list_files(&Path::new(HEADERS).canonicalize()?, "include", &mut files)?;
    files.sort();
    Ok(files)
}

/// Finds the library of a build dependency. Cargo puts it in `deps` beside the folder `build` that
/// holds this script, and from version 1.100 on in a folder of the package's own within `build`.
fn built(package: &str) -> Result<PathBuf> {
    let (script, name) = (env::current_exe()?, format!("lib{}.so", package.replace('-', "_")));
    let build = script.ancestors().find(|it| it.ends_with("build")).ok_or("no folder `build`")?;
    let units = fs::read_dir(build.join(package)).into_iter().flatten().flatten();
    let folders = units.map(|unit| unit.path().join("out")).chain([build.with_file_name("deps")]);
    let dated = |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?, path));
    let newest = folders.filter_map(|folder| dated(folder.join(&name))).max();
    Ok(newest.ok_or(format!("Cargo has not built {name}"))?.1)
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
