//! Makes a client look a name up again.
//!
//! NFS and FUSE clients remember for a while which file a name means, and that a name means
//! nothing. Linux has no call that drops such an entry, so this uses calls that have that effect.
//! None of them changes a folder, and they are free to fail: the open or delete that follows reports what is wrong.

use std::{
    fs,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use rustix::fs::{Advice, AtFlags, CWD, Dir, Mode, OFlags, fadvise, linkat, openat, statat};

use crate::{
    gluster,
    mount::{FileSystem, Mount},
    os::{self, Status},
};

/// The folder that holds the file, whether or not the path names one.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The last name of a path, in its open folder.
struct Entry<'a> {
    folder: OwnedFd,
    name: &'a Path,
    system: FileSystem,
}

impl<'a> Entry<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder = rustix::fs::open(folder_of(path), flags, Mode::empty()).ok()?;
        let system = Mount::of(folder.as_fd(), &Status::of(folder.as_fd()).ok()?).system;
        Some(Self { folder, name: path.file_name()?.as_ref(), system })
    }

    fn folder(&self) -> BorrowedFd<'_> {
        self.folder.as_fd()
    }

    fn refresh(&self) {
        // NFS forgets the missing names of a folder when it hears that the folder has changed.
        if self.system == FileSystem::Nfs {
            let _ = os::current_size(self.folder());
        }
        // Linux asks the server whether the name of a new link is taken. The link is never made,
        // since its source is a folder.
        if self.system.may_be_stale() {
            let _ = linkat(CWD, "/", self.folder(), self.name, AtFlags::empty());
        }
    }

    fn is_missing(&self) -> bool {
        statat(self.folder(), self.name, AtFlags::SYMLINK_NOFOLLOW).is_err()
    }

    /// Reads the folder from the server as far as this name. A client enters what it is told.
    fn list(&self) -> Option<()> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder = openat(self.folder(), ".", flags, Mode::empty()).ok()?;
        let _ = fadvise(&folder, 0, None, Advice::DontNeed);
        let is_it = |name: &[u8]| name == self.name.as_os_str().as_bytes();
        Dir::new(folder).ok()?.flatten().find(|it| is_it(it.file_name().to_bytes())).map(drop)
    }
}

/// The entries on the way to a file, outermost first. Each is found when it is asked for.
fn entries(path: &Path) -> impl Iterator<Item = Entry<'_>> {
    path.ancestors().collect::<Vec<_>>().into_iter().rev().filter_map(Entry::of)
}

/// Refreshes a name before it is used. On FUSE its folders are left alone, since a file system that
/// caches nothing would look up the whole path for each. Gives the file system of its folder.
pub(crate) fn refresh(path: &Path) -> Option<FileSystem> {
    /// Whether the last folder was on a client that caches names. There the quick look below is a wasted round trip.
    static WAS_STALE: AtomicBool = AtomicBool::new(false);
    let known = (!WAS_STALE.load(Relaxed)).then(|| Mount::known_at(folder_of(path))).flatten();
    if let Some(mount) = known.filter(|mount| !mount.system.may_be_stale()) {
        return Some(mount.system);
    }
    let entry = Entry::of(path)?;
    WAS_STALE.store(entry.system.may_be_stale(), Relaxed);
    match entry.system {
        FileSystem::Nfs => refresh_whole_path(path),
        _ => entry.refresh(),
    }
    Some(entry.system)
}

/// Refreshes every name in a path, and in the path that its symbolic links lead to.
pub(crate) fn refresh_whole_path(path: &Path) {
    entries(path).for_each(|entry| entry.refresh());
    if let Ok(real) = fs::canonicalize(path)
        && std::path::absolute(path).is_ok_and(|absolute| absolute != real)
    {
        entries(&real).for_each(|entry| entry.refresh());
    }
}

/// Refreshes the names in the path of a file that is known to exist.
///
/// NFS version 3 tells that a folder has changed by its time, so it misses a change within the same
/// tick of the server's clock. It does forget a missing name that a listing shows.
pub(crate) fn refresh_existing(path: &Path) {
    outwait(path);
    refresh_whole_path(path);
    for entry in entries(path).filter(|it| it.system == FileSystem::Nfs && it.is_missing()) {
        entry.list();
    }
}

/// Waits until a client that no call can make forget a name has done so by itself. Says whether the
/// path is on such a client.
pub(crate) fn outwait(path: &Path) -> bool {
    let system = path.ancestors().find_map(Entry::of).map(|entry| entry.system);
    let is_stubborn = system == Some(FileSystem::Gluster { caches: true });
    if is_stubborn {
        thread::sleep(gluster::TIMEOUT + gluster::TIMEOUT / 10);
        refresh_whole_path(path);
    }
    is_stubborn
}
