//! What may be assumed of a mounted file system, from its kind and its options.

use std::{
    collections::BTreeMap,
    fs,
    os::fd::{AsRawFd, BorrowedFd},
};

use mpio_engine::driver::Locks;
use parking_lot::Mutex;
use rustix::fs::StatFs;

use crate::os::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileSystem {
    /// Local and coherent with mappings. Buffered writes are faster into allocated blocks.
    Extents,
    /// The same, but the pages in the cache belong to a file of another file system.
    Overlay,
    /// Local and coherent with mappings.
    Local,
    /// The same, but reading a hole through a mapping allocates it.
    Tmpfs,
    /// Local, but mpio does not map its files.
    Unmapped,
    Nfs,
    Lustre,
    /// Its locks reach every client, and it keeps their caches coherent by itself.
    Parallel,
    Fuse,
    /// Nothing is assumed.
    Unknown,
}

const EXT4: u32 = 0xEF53;
const XFS: u32 = 0x5846_5342;
const OVERLAY: u32 = 0x794C_7630;
const BTRFS: u32 = 0x9123_683E;
const F2FS: u32 = 0xF2F5_2010;
const TMPFS: u32 = 0x0102_1994;
const ZFS: u32 = 0x2FC1_2FC1;
const BCACHEFS: u32 = 0xCA45_1A4E;
const RAMFS: u32 = 0x8584_58F6;
const NFS: u32 = 0x6969;
const LUSTRE: u32 = 0x0BD0_0BD0;
const GPFS: u32 = 0x4750_4653;
const CEPH: u32 = 0x00C3_6400;
const FUSE: u32 = 0x6573_5546;

impl FileSystem {
    pub fn of(status: &StatFs) -> Self {
        match status.f_type as u32 {
            EXT4 | XFS => Self::Extents,
            OVERLAY => Self::Overlay,
            BTRFS | F2FS => Self::Local,
            TMPFS => Self::Tmpfs,
            ZFS | BCACHEFS | RAMFS => Self::Unmapped,
            NFS => Self::Nfs,
            LUSTRE => Self::Lustre,
            GPFS | CEPH => Self::Parallel,
            FUSE => Self::Fuse,
            _ => Self::Unknown,
        }
    }

    pub fn is_local(self) -> bool {
        self.can_map() || self == Self::Unmapped
    }

    pub fn can_map(self) -> bool {
        self.has_extents() || matches!(self, Self::Local | Self::Tmpfs)
    }

    pub fn has_extents(self) -> bool {
        matches!(self, Self::Extents | Self::Overlay)
    }

    /// Whether a client may answer with names, sizes or data that another client has changed since.
    pub fn may_be_stale(self) -> bool {
        matches!(self, Self::Nfs | Self::Fuse | Self::Unknown)
    }

    /// Whether a direct or asynchronous write that fails cuts the file back to the size that this
    /// client knows of, and with it what other clients have written beyond.
    pub fn truncates_after_failure(self) -> bool {
        self == Self::Fuse
    }

    /// Whom a lock excludes. `options` gives those of the mount, if they can be found.
    fn locks(self, options: impl FnOnce() -> Option<String>) -> Locks {
        match self {
            Self::Fuse | Self::Unknown => Locks::Unknown,
            Self::Nfs | Self::Lustre => options().map_or(Locks::Unknown, |options| {
                let has = |wanted| options.split(',').any(|option| option == wanted);
                match self {
                    Self::Lustre if has("flock") => Locks::Global,
                    Self::Lustre if has("localflock") => Locks::Local,
                    // A client with `noflock` may list nothing.
                    Self::Lustre => Locks::Absent,
                    // `local_lock=flock` concerns flock(2) only.
                    _ if ["nolock", "local_lock=all", "local_lock=posix"].into_iter().any(has) => {
                        Locks::Local
                    }
                    _ => Locks::Global,
                }
            }),
            _ => Locks::Global,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    pub id: u64,
    pub system: FileSystem,
    pub locks: Locks,
}

impl Mount {
    /// A device's bytes are in no file system, and each machine has its own.
    pub const DEVICE: Self = Self { id: 0, system: FileSystem::Parallel, locks: Locks::Local };

    /// The mount of an open file. Each is looked into once, since that asks its server and reads
    /// the table of all mounts.
    pub fn of(file: BorrowedFd<'_>, status: &Status) -> Self {
        // Mounts of one device may differ in their options, and Linux reuses the ids of mounts.
        static KNOWN: Mutex<BTreeMap<(Option<u64>, u64), Mount>> = Mutex::new(BTreeMap::new());
        let id = status.mount.or_else(|| mount_id_from_proc(file));
        if let Some(mount) = KNOWN.lock().get(&(id, status.device)) {
            return *mount;
        }
        let system = rustix::fs::fstatfs(file).map(|status| FileSystem::of(&status));
        let locks = system.unwrap_or(FileSystem::Unknown).locks(|| {
            let table = fs::read("/proc/self/mountinfo").ok()?;
            mount_options(&String::from_utf8_lossy(&table), id?).map(String::from)
        });
        let mount = Self {
            id: id.unwrap_or(status.device),
            system: system.unwrap_or(FileSystem::Unknown),
            locks,
        };
        if system.is_ok() {
            KNOWN.lock().insert((id, status.device), mount);
        }
        mount
    }
}

fn mount_id_from_proc(file: BorrowedFd<'_>) -> Option<u64> {
    let facts = fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd())).ok()?;
    facts.lines().find_map(|line| line.strip_prefix("mnt_id:")?.trim().parse().ok())
}

/// The file system's own options, from a table in the form of `/proc/self/mountinfo`.
fn mount_options(table: &str, id: u64) -> Option<&str> {
    let start = format!("{id} ");
    let line = table.lines().find(|line| line.starts_with(&start))?;
    line.split_once(" - ")?.1.split(' ').nth(2)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    use super::*;

    #[test]
    fn options_come_from_the_mount_and_not_from_its_device() {
        let table = "25 1 254:0 / / rw - ext4 /dev/vda rw\n\
                     61 25 0:52 / /my\\040home rw,relatime shared:7 - lustre s:/h rw,flock\n\
                     62 25 0:52 / /other rw - lustre s:/h rw,localflock\n";
        assert_eq!(mount_options(table, 61), Some("rw,flock"));
        assert_eq!(mount_options(table, 62), Some("rw,localflock"));
        assert_eq!(mount_options(table, 6), None);
    }

    #[test]
    fn an_old_kernel_gives_the_same_mount() {
        let file = tempfile::tempfile().unwrap();
        let status = Status::of(file.as_fd()).unwrap();
        let old = Status { mount: None, ..status };
        assert_eq!(Mount::of(file.as_fd(), &old).id, Mount::of(file.as_fd(), &status).id);
    }

    #[test]
    fn options_say_whom_locks_exclude() {
        for (system, options, locks) in [
            (FileSystem::Nfs, "rw,vers=4.2,local_lock=none", Locks::Global),
            (FileSystem::Nfs, "rw,local_lock=flock", Locks::Global),
            (FileSystem::Nfs, "rw,local_lock=posix", Locks::Local),
            (FileSystem::Nfs, "rw,local_lock=all", Locks::Local),
            (FileSystem::Nfs, "rw,nolock,proto=tcp", Locks::Local),
            (FileSystem::Lustre, "rw,flock,lazystatfs", Locks::Global),
            (FileSystem::Lustre, "rw,localflock", Locks::Local),
            (FileSystem::Lustre, "rw,noflock", Locks::Absent),
            (FileSystem::Lustre, "rw", Locks::Absent),
            (FileSystem::Fuse, "rw", Locks::Unknown),
        ] {
            assert_eq!(system.locks(|| Some(options.into())), locks, "{options}");
        }
        assert_eq!(FileSystem::Nfs.locks(|| None), Locks::Unknown);
    }
}
