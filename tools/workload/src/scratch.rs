//! The folder that runs write in, which is new and does not outlive the command.

use std::{
    fs,
    path::{self, Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};
use mpio_drivers::Drivers;
use mpio_engine::{driver::Storage, hints::Hints};

/// The folder to remove if this process must end without unwinding.
static IN_USE: Mutex<Option<PathBuf>> = Mutex::new(None);

fn in_use() -> MutexGuard<'static, Option<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder for one run.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn create(parent: &Path) -> Result<Self> {
        let mut in_use = in_use();
        let folder =
            tempfile::Builder::new().prefix("mpio-bench-").tempdir_in(path::absolute(parent)?);
        let folder =
            folder.with_context(|| format!("cannot write in {parent:?}; choose another --dir"))?;
        Ok(Self(in_use.insert(folder.keep()).clone()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        abandon();
    }
}

/// Names the folder that rank 0 has made, since any rank may be the last to act.
pub fn share(folder: Option<&Path>) {
    *in_use() = folder.map(Into::into);
}

/// Removes the folder in use, if any.
pub fn abandon() {
    let mut in_use = in_use();
    let Some(folder) = in_use.take() else { return };
    // The objects of a striped file may lie outside.
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    for striped in entries.map(|entry| entry.path()).filter(|path| path.is_dir()) {
        let _ = Drivers.delete(striped.as_os_str(), &Hints::default());
    }
    // Other ranks may be adding files, or removing them too.
    let _ = (0..3).find(|_| fs::remove_dir_all(&folder).is_ok() || !folder.exists());
}
