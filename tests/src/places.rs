//! Where the commands, the sources, the peers and the scratch folders are.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, PoisonError},
};

use tempfile::TempDir;

/// The folder of this build's profile, such as `target/debug`.
pub fn profile_folder() -> PathBuf {
    let test = env::current_exe().expect("the test knows its own path");
    let within = test.ancestors().find(|it| it.ends_with("deps") || it.ends_with("build"));
    within.and_then(Path::parent).expect("Cargo builds tests in one of those folders").into()
}

/// A folder for what the tests make, on the file system of the build.
pub(crate) fn work_folder(name: &str) -> PathBuf {
    let folder = profile_folder().join("mpio-tests").join(name);
    fs::create_dir_all(&folder).expect("the build folder is writable");
    folder
}

/// An empty folder that is removed when dropped.
pub fn scratch() -> TempDir {
    TempDir::new_in(work_folder("scratch")).expect("the build folder is writable")
}

/// A path in the package of the tests. An absolute one stays as it is.
pub fn source(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The `mpio` command.
pub fn mpio() -> PathBuf {
    command("mpio")
}

/// A command of `mpio-tools`: the one in `$MPIO_BIN`, or else one built now, since Cargo does not
/// build other packages' commands for a test.
pub fn command(name: &str) -> PathBuf {
    static BUILT: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if let Some(folder) = env::var_os("MPIO_BIN") {
        return Path::new(&folder).join(name);
    }
    let folder = profile_folder();
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !built.contains(name) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--package", "mpio-tools", "--bin", name]);
        cargo.arg("--target-dir").arg(folder.with_file_name("")).current_dir(source(""));
        if !folder.ends_with("debug") {
            cargo.arg("--profile").args(folder.file_name());
        }
        assert!(cargo.status().expect("Cargo runs").success(), "cannot build {name}");
        built.insert(name.into());
    }
    folder.join(name)
}

/// An environment under `$MPIO_PEERS`, by default `~/.cache/mpio-peers`.
pub fn peer(name: &str) -> PathBuf {
    let default = || env::home_dir().expect("the user has a home").join(".cache/mpio-peers");
    let prefix = env::var_os("MPIO_PEERS").map_or_else(default, PathBuf::from).join(name);
    assert!(prefix.is_dir(), "{} is not installed: see docs/testing.md", prefix.display());
    prefix
}
