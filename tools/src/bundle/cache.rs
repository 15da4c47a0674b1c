//! Chooses a folder for the user's libraries that no other user can change.

use std::{
    env,
    fs::{self, DirBuilder},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use rustix::{
    fs::{StatVfsMountFlags, statvfs},
    process::geteuid,
};

use super::{can_preload, unless_present};

const OTHERS_WRITE: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// Calls `fill` on private folders, in the order of preference, until it succeeds. Its second
/// argument tells whether the folder is among everyone's temporary files.
pub(super) fn in_first_usable<T>(fill: impl Fn(&Path, bool) -> Result<T>) -> Result<T> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let home = env::home_dir().filter(|home| home.is_dir());
    let own = [variable("XDG_CACHE_HOME"), home.map(|it| it.join(".cache"))];
    let own = own.into_iter().chain([variable("XDG_RUNTIME_DIR")]).flatten().map(|it| (it, false));
    let shared = [env::temp_dir(), "/var/tmp".into()].map(|it| (it, true));

    let mut reasons = String::new();
    for (parent, temporary) in own.chain(shared).filter(|(parent, _)| parent.is_absolute()) {
        let name = if temporary { format!("mpio-{}", geteuid().as_raw()) } else { "mpio".into() };
        match claim(&parent, &name).and_then(|folder| fill(&folder, temporary)) {
            Ok(filled) => return Ok(filled),
            Err(error) => reasons += &format!("\n  {:?}: {error:#}", parent.join(name)),
        }
    }
    bail!("no folder can hold the libraries; set XDG_CACHE_HOME to one of your own{reasons}")
}

/// Makes `name` in `parent` if need be, and returns its path, without links, if it is safe.
fn claim(parent: &Path, name: &str) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
    let parent = parent.canonicalize()?;
    ensure!(can_preload(&parent), "LD_PRELOAD cannot name a path with a blank, `:` or `$`");
    let mount = statvfs(&parent)?.f_flag;
    ensure!(!mount.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");

    let user = geteuid().as_raw();
    // In a user namespace the administrator's files show another number than 0.
    let owners = [user, 0, fs::metadata("/")?.uid()];
    for above in parent.ancestors() {
        let found = fs::symlink_metadata(above)?;
        let is_guarded = found.mode() & OTHERS_WRITE == 0 || found.mode() & STICKY != 0;
        ensure!(is_guarded && owners.contains(&found.uid()), "others can change {above:?}");
    }

    let folder = parent.join(name);
    unless_present(DirBuilder::new().mode(0o700).create(&folder)).context("cannot make it")?;
    let found = fs::symlink_metadata(&folder)?;
    ensure!(found.is_dir() && found.uid() == user, "it is not a folder of yours");
    ensure!(found.mode() & OTHERS_WRITE == 0, "others can write to it");
    Ok(folder)
}
