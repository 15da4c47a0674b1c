//! Compiles test programs, each once.

use std::{
    ffi::OsStr,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

use crate::{Job, Mpi, mpio, places::work_folder, source};

const FLAGS: [&str; 6] = ["-Wall", "-Werror", "-O1", "-g", "-pthread", "-D_GNU_SOURCE"];

/// An executable and the MPI that it runs on.
#[derive(Clone, Debug)]
pub struct Program {
    pub mpi: Mpi,
    pub path: PathBuf,
}

impl Program {
    pub fn job(&self, ranks: usize) -> Job {
        Job::new(self.mpi, ranks, &self.path)
    }
}

impl Mpi {
    /// Compiles a `.c` or `.cpp` file, or a folder of them, named from the package's root. It may
    /// include the headers beside it and those in `include`.
    pub fn compile(self, path: impl AsRef<Path>) -> Program {
        self.compile_with(path, &[])
    }

    /// The same, with more arguments for the compiler after the sources.
    pub fn compile_with(self, path: impl AsRef<Path>, arguments: &[&str]) -> Program {
        let path = source(path);
        let (folder, sources) = match path.parent() {
            Some(parent) if path.is_file() => (parent, vec![path.clone()]),
            _ => (path.as_path(), files_in(&path, &["c", "cpp"])),
        };
        let mut compiler = self.compiler(sources.iter().any(|file| has_extension(file, &["cpp"])));
        compiler.args(FLAGS).arg("-I").arg(source("include")).args(&sources).args(arguments);

        let mut hasher = DefaultHasher::new();
        format!("{compiler:?}").hash(&mut hasher);
        let name = path.file_stem().expect("a source has a name");
        let output = work_folder(&format!("programs/{:016x}", hasher.finish())).join(name);

        // Tests in this process and in others may want the same program at once.
        let lock = File::create(output.with_extension("lock")).expect("the folder is writable");
        lock.lock().expect("the build folder has locks");
        let headers = [folder, &source("include")].map(|folder| files_in(folder, &["h"]));
        let inputs = [sources, headers.concat(), vec![compiler.get_program().into()]].concat();
        if inputs.iter().map(|input| modified(input)).max() >= Some(modified(&output)) {
            let done = compiler.arg("-o").arg(&output).output().expect("the compiler runs");
            let said = String::from_utf8_lossy(&done.stderr);
            assert!(done.status.success(), "{} does not compile:\n{said}", path.display());
        }
        Program { mpi: self, path: output }
    }

    fn compiler(self, is_cxx: bool) -> Command {
        let Some(host) = self.host() else {
            let mut compiler = Command::new(mpio());
            compiler.arg(if is_cxx { "c++" } else { "cc" });
            return compiler;
        };
        let mut compiler = Command::new(host.tool(if is_cxx { "mpicxx" } else { "mpicc" }));
        compiler.envs([("MPICH_CC", "cc"), ("MPICH_CXX", "c++")]);
        compiler.envs(host.environment());
        compiler.envs([("OMPI_CC", "cc"), ("OMPI_CXX", "c++")]);
        compiler.arg(format!("-Wl,-rpath,{}", host.prefix().join("lib").display()));
        compiler
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().and_then(OsStr::to_str).is_some_and(|found| extensions.contains(&found))
}

/// The files of a folder that have one of the extensions, in order.
pub fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let paths = entries.map(|entry| entry.expect("the folder is readable").path());
    let mut files: Vec<_> = paths.filter(|path| has_extension(path, extensions)).collect();
    files.sort();
    files
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}
