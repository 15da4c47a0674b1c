//! Puts mpio's libraries into a program's `LD_PRELOAD`.

use std::{
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// `LD_PRELOAD` splits at blanks and colons, expands some words after `$`, and has no escapes.
pub fn can_preload(path: &Path) -> bool {
    !path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte))
}

/// A command that runs a program with these libraries loaded.
pub(super) fn command(libraries: &[PathBuf], program: &OsStr, args: &[OsString]) -> Command {
    let mut command = Command::new(program);
    command.env("LD_PRELOAD", merged(libraries, &env::var_os("LD_PRELOAD").unwrap_or_default()));

    // The usual way to add a profiler, `env LD_PRELOAD=profiler.so ./app`, replaces that variable.
    let is_env = |word: &OsStr| Path::new(word).file_name().is_some_and(|name| name == "env");
    let mut follows_env = is_env(program);
    for arg in args {
        match arg.as_bytes().strip_prefix(b"LD_PRELOAD=").filter(|_| follows_env) {
            Some(given) => {
                let list = merged(libraries, OsStr::from_bytes(given));
                command.arg(OsString::from_iter(["LD_PRELOAD=".into(), list]))
            }
            None => command.arg(arg),
        };
        follows_env |= is_env(arg);
    }

    // AddressSanitizer refuses to start behind a preloaded library, lest that define `malloc`.
    let mut options = OsString::from("verify_asan_link_order=0:");
    options.extend(env::var_os("ASAN_OPTIONS"));
    command.env("ASAN_OPTIONS", options);
    command
}

/// Adds libraries behind the user's profilers, which wrap them, but before any MPI.
fn merged(libraries: &[PathBuf], given: &OsStr) -> OsString {
    let entries = given.as_bytes().split(|byte| b" :".contains(byte)).filter(|it| !it.is_empty());
    let mut list: Vec<&OsStr> = entries.map(OsStr::from_bytes).collect();
    let is_mpi = |entry: &&OsStr| {
        let stem = Path::new(entry).file_name().and_then(|it| it.to_str()?.split('.').next());
        matches!(stem, Some("libmpi" | "libmpich" | "libmpi_abi"))
    };
    let place = list.iter().position(is_mpi).unwrap_or(list.len());
    list.splice(place..place, libraries.iter().map(|path| path.as_os_str()));
    list.join(":".as_ref())
}
