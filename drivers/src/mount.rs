//! What may be assumed of a mounted file system, from its kind and its options.

use std::{
    collections::BTreeMap,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::fd::{AsFd, AsRawFd, BorrowedFd},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use mpio_engine::driver::{Cache, LockScope};
use parking_lot::Mutex;
use rustix::fs::{AtFlags, CWD, StatFs, StatxFlags, statx};

use crate::{beegfs::BeeGfs, ceph::Ceph, gluster, layout::Striper, lustre::Lustre, os::Status};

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
    /// The same holds for CephFS in the kernel.
    Ceph,
    /// Its client has a buffer for each file, and its locks may be local.
    BeeGfs,
    Gluster {
        /// Whether its client has caches besides the kernel's.
        caches: bool,
    },
    /// Its client keeps its own cache coherent, but not always the kernel's.
    CephFuse,
    /// Any other FUSE file system.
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
const BEEGFS: u32 = 0x1983_0326;
const FUSE: u32 = 0x6573_5546;

/// The kinds of file system whose source is a server or a cluster, and never a node's own storage.
const SHARED_KINDS: [&str; 14] = [
    "beegfs",
    "ceph",
    "cifs",
    "dvs",
    "fuse.ceph-fuse",
    "fuse.glusterfs",
    "gpfs",
    "lustre",
    "nfs",
    "nfs4",
    "panfs",
    "pvfs2",
    "smb3",
    "wekafs",
];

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
            GPFS => Self::Parallel,
            CEPH => Self::Ceph,
            BEEGFS => Self::BeeGfs,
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
        self.cache().keeps_reads()
    }

    pub fn cache(self) -> Cache {
        match self {
            Self::Nfs => Cache::PerClient,
            Self::Gluster { caches: true } | Self::BeeGfs | Self::Fuse | Self::Unknown => {
                Cache::WriteBack
            }
            Self::Gluster { caches: false } | Self::CephFuse => Cache::WriteThrough,
            Self::Lustre | Self::Parallel | Self::Ceph => Cache::Coherent,
            _ => Cache::Local,
        }
    }

    pub fn striper(self) -> Option<&'static dyn Striper> {
        match self {
            Self::Lustre => Some(&Lustre),
            Self::Ceph | Self::CephFuse => Some(&Ceph),
            Self::BeeGfs => Some(&BeeGfs),
            _ => None,
        }
    }

    pub fn is_fuse(self) -> bool {
        matches!(self, Self::Gluster { .. } | Self::CephFuse | Self::Fuse)
    }

    /// Whether a direct or asynchronous write that fails cuts the file back to the size that this
    /// client knows of, and with it what other clients have written beyond.
    pub fn truncates_after_failure(self) -> bool {
        self.is_fuse()
    }

    /// Whether a read that passes the end of the file can give wrong bytes while the file grows.
    pub fn misreads_past_the_end(self) -> bool {
        self == Self::CephFuse
    }

    /// Whether a client's own cache can keep bytes that another client has overwritten, for any time.
    pub fn keeps_overwritten_bytes(self) -> bool {
        self == Self::CephFuse
    }

    /// Whether a client can hang if Linux interrupts a request for a lock, as it may just after a ring's request.
    pub fn minds_interruptions(self) -> bool {
        matches!(self, Self::Gluster { .. })
    }

    /// Whom a lock excludes. `options` are those of the mount, if they can be found.
    fn locks(self, options: Option<&str>) -> LockScope {
        match self {
            _ if self.is_fuse() || matches!(self, Self::BeeGfs | Self::Unknown) => {
                LockScope::Unknown
            }
            Self::Nfs | Self::Lustre => options.map_or(LockScope::Unknown, |options| {
                let has = |wanted| options.split(',').any(|option| option == wanted);
                match self {
                    Self::Lustre if has("flock") => LockScope::Global,
                    Self::Lustre if has("localflock") => LockScope::Local,
                    // A client with `noflock` may list nothing.
                    Self::Lustre => LockScope::Absent,
                    // `local_lock=flock` concerns flock(2) only.
                    _ if ["nolock", "local_lock=all", "local_lock=posix"].into_iter().any(has) => {
                        LockScope::Local
                    }
                    _ => LockScope::Global,
                }
            }),
            _ => LockScope::Global,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    pub id: u64,
    pub system: FileSystem,
    pub locks: LockScope,
    /// The same on every node that has mounted this file system, if the mount names its server.
    pub server: Option<u64>,
}

/// By id and device. Mounts of one device may differ in their options, and Linux reuses their ids.
static KNOWN: Mutex<BTreeMap<(Option<u64>, u64), Mount>> = Mutex::new(BTreeMap::new());

impl Mount {
    /// Whether this process has looked into a mount of such a file system.
    pub fn any_known(is_such: fn(FileSystem) -> bool) -> bool {
        KNOWN.lock().values().any(|mount| is_such(mount.system))
    }

    /// The mount of a path, if that has been looked into before. This takes one system call.
    pub fn known_at(path: &Path) -> Option<Self> {
        let status = statx(CWD, path, AtFlags::STATX_DONT_SYNC, StatxFlags::MNT_ID).ok()?;
        let id = (status.stx_mask & StatxFlags::MNT_ID.bits() != 0).then_some(status.stx_mnt_id);
        KNOWN
            .lock()
            .get(&(Some(id?), libc::makedev(status.stx_dev_major, status.stx_dev_minor)))
            .copied()
    }

    /// A device's bytes are in no file system, and each machine has its own.
    pub const DEVICE: Self =
        Self { id: 0, system: FileSystem::Parallel, locks: LockScope::Local, server: None };

    /// The mount of an open file. Each is looked into once, since that asks its server and reads
    /// the table of all mounts.
    pub fn of(file: BorrowedFd<'_>, status: &Status) -> Self {
        let id = status.mount.or_else(|| mount_id_from_proc(file));
        if let Some(mount) = KNOWN.lock().get(&(id, status.device)) {
            return *mount;
        }
        let found = rustix::fs::fstatfs(file).map(|status| FileSystem::of(&status));
        let mut system = found.unwrap_or(FileSystem::Unknown);
        let table = (!system.is_local()).then(|| fs::read("/proc/self/mountinfo").ok()).flatten();
        let table = String::from_utf8_lossy(table.as_deref().unwrap_or_default());
        let entry = id.and_then(|id| Entry::find(&table, id));
        match entry.as_ref().filter(|_| system == FileSystem::Fuse) {
            Some(entry @ Entry { kind: "fuse.glusterfs", .. }) => {
                system = FileSystem::Gluster { caches: gluster::has_caches(&entry.mount_point()) };
            }
            Some(Entry { kind: "fuse.ceph-fuse", .. }) => system = FileSystem::CephFuse,
            _ => {}
        }
        let mount = Self {
            id: id.unwrap_or(status.device),
            system,
            locks: system.locks(entry.as_ref().map(|entry| entry.options)),
            server: entry.and_then(|entry| entry.server()),
        };
        if found.is_ok() {
            KNOWN.lock().insert((id, status.device), mount);
        }
        mount
    }
}

/// The kind, the source, the mount point and the options of a folder's file system.
pub fn describe_mount(folder: &Path) -> Option<String> {
    let id = mount_id_from_proc(fs::File::open(folder).ok()?.as_fd())?;
    let table = fs::read("/proc/self/mountinfo").ok()?;
    let table = String::from_utf8_lossy(&table);
    let entry @ Entry { kind, source, options, .. } = Entry::find(&table, id)?;
    Some(format!("{kind}, {source} on {:?} ({options})", entry.mount_point()))
}

/// A number for a device that differs between machines, but not between the containers of one.
pub(crate) fn on_this_kernel(device: u64) -> u64 {
    static KERNEL: LazyLock<u64> = LazyLock::new(|| {
        let boot = fs::read("/proc/sys/kernel/random/boot_id");
        hash(boot.unwrap_or_else(|_| rustix::system::uname().nodename().to_bytes().into()))
    });
    *KERNEL ^ device
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn mount_id_from_proc(file: BorrowedFd<'_>) -> Option<u64> {
    let facts = fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd())).ok()?;
    facts.lines().find_map(|line| line.strip_prefix("mnt_id:")?.trim().parse().ok())
}

/// A line of `/proc/self/mountinfo`.
struct Entry<'a> {
    /// With blanks and backslashes in octal.
    escaped_point: &'a str,
    kind: &'a str,
    source: &'a str,
    /// The file system's own.
    options: &'a str,
}

impl<'a> Entry<'a> {
    fn find(table: &'a str, id: u64) -> Option<Self> {
        let start = format!("{id} ");
        let (mount, system) = table.lines().find(|it| it.starts_with(&start))?.split_once(" - ")?;
        let (escaped_point, mut words) = (mount.split(' ').nth(4)?, system.split(' '));
        Some(Self {
            escaped_point,
            kind: words.next()?,
            source: words.next()?,
            options: words.next()?,
        })
    }

    fn mount_point(&self) -> PathBuf {
        let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
        let point = self.escaped_point.to_string();
        escapes.iter().fold(point, |point, (code, text)| point.replace(code, text)).into()
    }

    fn server(&self) -> Option<u64> {
        let is_own = self.kind.starts_with("nfs")
            && ["localhost:", "127.", "[::1]"].iter().any(|name| self.source.starts_with(name));
        // Some kinds have the same source whichever cluster they serve.
        let point = (!self.source.contains(':')).then_some(self.escaped_point);
        (SHARED_KINDS.contains(&self.kind) && !is_own)
            .then(|| hash((self.kind, self.source, point)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_from_the_mount_and_not_from_its_device() {
        let table = "25 1 254:0 / / rw - ext4 /dev/vda rw\n\
                     61 25 0:52 / /my\\040home rw,relatime shared:7 - lustre s:/h rw,flock\n\
                     62 25 0:52 / /other rw - lustre s:/h rw,localflock\n";
        let options = |id| Entry::find(table, id).map(|entry| entry.options);
        assert_eq!([61, 62, 6].map(options), [Some("rw,flock"), Some("rw,localflock"), None]);
        let [disk, home, other] = [25, 61, 62].map(|id| Entry::find(table, id).unwrap());
        assert_eq!(home.mount_point(), PathBuf::from("/my home"));
        assert!(
            disk.server().is_none() && home.server().is_some() && home.server() == other.server()
        );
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
            (FileSystem::Nfs, "rw,vers=4.2,local_lock=none", LockScope::Global),
            (FileSystem::Nfs, "rw,local_lock=flock", LockScope::Global),
            (FileSystem::Nfs, "rw,local_lock=posix", LockScope::Local),
            (FileSystem::Nfs, "rw,local_lock=all", LockScope::Local),
            (FileSystem::Nfs, "rw,nolock,proto=tcp", LockScope::Local),
            (FileSystem::Lustre, "rw,flock,lazystatfs", LockScope::Global),
            (FileSystem::Lustre, "rw,localflock", LockScope::Local),
            (FileSystem::Lustre, "rw,noflock", LockScope::Absent),
            (FileSystem::Lustre, "rw", LockScope::Absent),
            (FileSystem::Fuse, "rw", LockScope::Unknown),
        ] {
            assert_eq!(system.locks(Some(options)), locks, "{options}");
        }
        assert_eq!(FileSystem::Nfs.locks(None), LockScope::Unknown);
    }
}
