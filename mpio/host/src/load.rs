//! Loads the MPI whose launcher has started a program that is not linked with one.

use std::{
    env,
    ffi::{CStr, CString},
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use mpio_base::{Class, Error, Result, ensure};

use crate::{job, library::Library, mpi::abi_of};

/// Names the library outright.
pub const VARIABLE: &str = "MPIO_MPI_LIBRARY";

/// MPICH and Intel MPI, Debian's MPICH, and Cray MPICH.
const MPICH_NAMES: [&str; 3] = ["libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"];
const OPEN_MPI_NAMES: [&str; 1] = ["libmpi.so.40"];
/// How the names of launchers and of their daemons begin.
const LAUNCHERS: [&str; 5] = ["hydra_pmi_proxy", "mpiexec", "mpirun", "orte", "prte"];
const LIBRARY_FOLDERS: [&str; 3] = ["lib", "lib64", "lib/release"];

/// Fails unless the process has an MPI that can be a host.
pub fn check() -> Result<()> {
    abi_of(&loaded()?).map(drop)
}

fn loaded() -> Result<Library> {
    Library::find()
        .ok_or_else(|| Error::new(Class::Other, "the program has loaded no shared MPI library"))
}

/// Makes sure that the process has a host.
pub fn load() -> Result<()> {
    abi_of(&any_mpi(&[])?).map(drop)
}

/// An MPI that is loaded already, or else that of the launcher, which may lie under one of the prefixes.
pub fn any_mpi(prefixes: &[PathBuf]) -> Result<Library> {
    if Library::find().is_none() {
        let mut causes = Vec::new();
        let is_open = |path: &PathBuf| open(path).map_err(|cause| causes.push(cause)).is_ok();
        ensure!(
            candidates(prefixes).iter().any(is_open),
            Other,
            "cannot load the MPI that started this program ({}); set {VARIABLE} to the path of its \
             library",
            causes.join("; ")
        );
    }
    loaded()
}

fn candidates(prefixes: &[PathBuf]) -> Vec<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty() && prefixes.is_empty())
    {
        return vec![path.into()];
    }
    let prefix = launcher_prefix();
    let names = match () {
        _ if env::var_os("OMPI_COMM_WORLD_SIZE").is_some() => OPEN_MPI_NAMES.to_vec(),
        _ if prefix.is_some() => MPICH_NAMES.to_vec(),
        _ if env::var_os("PMI_SIZE").is_some() => [&MPICH_NAMES[..], &OPEN_MPI_NAMES].concat(),
        // `srun --mpi=pmix` starts either kind.
        _ => [&OPEN_MPI_NAMES[..], &MPICH_NAMES].concat(),
    };
    let folders =
        prefixes.iter().chain(&prefix).flat_map(|prefix| LIBRARY_FOLDERS.map(|it| prefix.join(it)));
    let beside = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    // A bare name makes the loader search its own path.
    beside.filter(|path| path.exists()).chain(names.iter().map(PathBuf::from)).collect()
}

/// Where the nearest launcher among this process's ancestors is installed.
fn launcher_prefix() -> Option<PathBuf> {
    job::ancestors().find_map(|process| {
        let program = fs::read_link(format!("/proc/{process}/exe")).ok()?;
        let name = program.file_name()?.to_str()?;
        let is_launcher = LAUNCHERS.iter().any(|start| name.starts_with(start));
        program.ancestors().nth(2).filter(|_| is_launcher).map(Path::to_path_buf)
    })
}

fn open(path: &Path) -> Result<(), String> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the path is terminated, and after a failure `dlerror` has a text for this thread. The
    // scope is global because an MPI's plug-ins look for its symbols there.
    unsafe {
        if libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL).is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
        }
    }
    Ok(())
}
