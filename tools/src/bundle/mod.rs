//! The C libraries and headers, which the commands carry inside them and put on disk for the
//! compiler and the dynamic loader.

mod cache;
mod preload;

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

pub use self::preload::can_preload;

// `FILES` holds each file's place under a prefix and its bytes; `DIGEST` is a hash of them all.
include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The names by which the linker finds the libraries, and the files that they lead to.
const LINKS: [(&str, &str); 2] =
    [("lib/libmpi.so", "libmpi.so.12"), ("lib/libmpifort.so", "libmpifort.so.12")];
pub const OVERLAY: &str = "lib/libmpio_overlay.so";
/// A place for linking to the overlay, where the search finds no `libmpi` but the host's.
const OVERLAY_LINK: &str = "lib/mpio-overlay/libmpio_overlay.so";
/// The folder of the empty libraries that take the place of MPICH's, and depend on ours.
const STAND_INS: &str = "lib/mpio/";
/// Holds the digest, in a prefix that [`Bundle::install`] has filled.
const STAMP: &str = "lib/mpio/digest";
/// The same for [`Bundle::install_overlay`].
const OVERLAY_STAMP: &str = "lib/mpio-overlay/digest";
/// The file in a cached bundle that a process locks while it unpacks.
const UNPACKING_LOCK: &str = "lock";
/// A process waits this often for one that unpacks, each time a step longer: 50 s in all.
const UNPACKING_WAITS: u32 = 100;
const UNPACKING_STEP: Duration = Duration::from_millis(10);

/// A folder that holds this build's `include` and `lib`.
pub struct Bundle {
    root: PathBuf,
    temporary: bool,
}

impl Bundle {
    /// The prefix that this command is installed in, or else the user's cache.
    pub fn for_compiler() -> Result<Self> {
        Self::installed(STAMP, Self::names()).map_or_else(Self::cached, Ok)
    }

    /// The same, but only at a path that `LD_PRELOAD` can name.
    pub fn for_loader() -> Result<Self> {
        Self::installed(STAMP, Self::names())
            .filter(Self::can_preload)
            .map_or_else(Self::cached, Ok)
    }

    fn can_preload(&self) -> bool {
        can_preload(&self.root)
    }

    /// The prefix of this command, if it has these files of this build.
    fn installed(stamp: &str, names: impl IntoIterator<Item = &'static str>) -> Option<Self> {
        let command = env::current_exe().ok()?;
        let root = command.parent()?.parent()?;
        // Somebody else could have made a `lib` near a command that was only copied here.
        let owner = fs::metadata(&command).ok()?.uid();
        let is_owners = |path: &Path| {
            fs::symlink_metadata(root.join(path)).is_ok_and(|it| [0, owner].contains(&it.uid()))
        };
        let complete = Path::new(stamp).ancestors().take(3).all(is_owners)
            && fs::read_to_string(root.join(stamp)).ok()? == DIGEST
            && names.into_iter().all(|name| root.join(name).exists());
        complete.then(|| Self { root: root.into(), temporary: false })
    }

    /// The bundle in the user's cache, even if this command is installed in a prefix.
    pub fn cached() -> Result<Self> {
        cache::in_first_usable(|folder, temporary| {
            let bundle = Self { root: folder.join(DIGEST), temporary };
            bundle.unpack_once()?;
            Ok(bundle)
        })
    }

    /// All ranks of a first job get here together. One unpacks, and the others wait for the files
    /// rather than for the lock, which thousands of them could only take in turn.
    fn unpack_once(&self) -> io::Result<()> {
        if self.is_complete() {
            return Ok(());
        }
        let path = self.root.join(UNPACKING_LOCK);
        make_parent(&path)?;
        let lock = File::options().append(true).create(true).open(path)?;
        for waits in 1..=UNPACKING_WAITS {
            // Unpacking side by side is safe too, so a file system without locks is no obstacle.
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                break;
            }
            thread::sleep(UNPACKING_STEP * waits);
            if self.is_complete() {
                return Ok(());
            }
        }
        self.restore()
    }

    fn is_complete(&self) -> bool {
        let is_whole = |(name, bytes): &(&str, &[u8])| {
            fs::metadata(self.root.join(name)).is_ok_and(|found| found.len() == bytes.len() as u64)
        };
        LINKS.iter().all(|(link, _)| self.root.join(link).is_symlink())
            && FILES.iter().all(is_whole)
    }

    /// Writes what is missing or cut short. A whole file stays, since a job may be using it.
    fn restore(&self) -> io::Result<()> {
        for (name, bytes) in FILES {
            let path = self.root.join(name);
            match fs::metadata(&path) {
                Ok(found) if found.len() == bytes.len() as u64 => {}
                Ok(_) => drop(stage(&path, bytes, 0o755)?.persist(path)?),
                Err(_) => {
                    let linked = stage(&path, bytes, 0o755)?.persist_noclobber(path);
                    unless_present(linked.map(drop).map_err(io::Error::from))?;
                }
            }
        }
        LINKS
            .iter()
            .try_for_each(|(link, file)| unless_present(symlink(file, self.root.join(link))))
    }

    /// The places under a prefix that [`Bundle::install`] writes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        FILES
            .iter()
            .map(|(name, _)| *name)
            .chain(LINKS.map(|(link, _)| link))
            .filter(|name| *name != OVERLAY)
    }

    /// Whether some version of mpio's own MPI is installed in a prefix.
    pub fn is_in(prefix: &Path) -> bool {
        prefix.join(STAMP).exists()
    }

    /// Writes mpio's own MPI under a prefix, in place of the files that are there.
    pub fn install(prefix: &Path) -> Result<()> {
        // An interrupted installation is thus known as mpio's, yet is never used.
        replace_file(&prefix.join(STAMP), b"", 0o644)?;
        for (name, bytes) in FILES.iter().filter(|(name, _)| *name != OVERLAY) {
            let mode = if name.starts_with("lib/") { 0o755 } else { 0o644 };
            replace_file(&prefix.join(name), bytes, mode)?;
        }
        for (link, file) in LINKS {
            replace_link(&prefix.join(link), file)?;
        }
        replace_file(&prefix.join(STAMP), DIGEST.as_bytes(), 0o644)
    }

    /// The same for the overlay.
    pub fn install_overlay(prefix: &Path) -> Result<()> {
        let (_, bytes) = FILES.iter().find(|(name, _)| *name == OVERLAY).context(OVERLAY)?;
        replace_file(&prefix.join(OVERLAY_STAMP), b"", 0o644)?;
        replace_file(&prefix.join(OVERLAY), bytes, 0o755)?;
        replace_link(&prefix.join(OVERLAY_LINK), "../libmpio_overlay.so")?;
        replace_file(&prefix.join(OVERLAY_STAMP), DIGEST.as_bytes(), 0o644)
    }

    pub fn include_dir(&self) -> PathBuf {
        self.root.join("include")
    }

    pub fn lib_dir(&self) -> PathBuf {
        self.root.join("lib")
    }

    /// Whether another user could take this path once the system has cleaned it away. No program
    /// may then remember it.
    pub fn is_temporary(&self) -> bool {
        self.temporary
    }

    /// Makes a program use the standalone library, whichever MPICH it was linked to.
    ///
    /// The loader skips a dependency whose soname is loaded already. Unlike `LD_LIBRARY_PATH`,
    /// that also holds against an `RPATH`. The library itself is only the stand-ins' dependency,
    /// which puts it behind the profilers that the program is linked to.
    pub(crate) fn on_core(&self, program: &OsStr, args: &[OsString]) -> Command {
        let stand_ins = Self::names().filter(|name| name.starts_with(STAND_INS));
        preload::command(&Vec::from_iter(stand_ins.map(|name| self.root.join(name))), program, args)
    }

    /// Makes a program use mpio's I/O on its own MPI.
    pub fn over_host(program: &OsStr, args: &[OsString]) -> Result<Command> {
        let installed = Self::installed(OVERLAY_STAMP, [OVERLAY]).filter(Self::can_preload);
        let bundle = installed.map_or_else(Self::cached, Ok)?;
        Ok(preload::command(&[bundle.root.join(OVERLAY)], program, args))
    }
}

/// Puts a file in place at once, without disturbing a program that has the old one mapped.
pub fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let placed = stage(path, bytes, mode).and_then(|file| Ok(file.persist(path)?));
    placed.map(drop).with_context(|| format!("write {path:?}"))
}

/// Puts a symbolic link in place at once.
pub fn replace_link(path: &Path, target: &str) -> Result<()> {
    let made = make_parent(path).and_then(|folder| {
        Ok(tempfile::Builder::new().make_in(folder, |it| symlink(target, it))?.persist(path)?)
    });
    made.with_context(|| format!("write {path:?}"))
}

/// Writes a temporary file beside `path`.
fn stage(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(make_parent(path)?)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(file)
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    Ok(folder)
}

/// Another process that unpacks the same files may get there first.
fn unless_present(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Ok(()),
        _ => Err(error),
    })
}
