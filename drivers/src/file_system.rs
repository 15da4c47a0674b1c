//! What may be assumed of each kind of file system.

use std::{fs, os::fd::BorrowedFd};

use rustix::fs::StatFs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileSystem {
    /// Local and coherent with mappings. Buffered writes are faster into allocated blocks.
    Extents,
    /// Local and coherent with mappings.
    Local,
    Nfs,
    Lustre,
    /// Its locks reach every client, but nothing is assumed of its cache.
    Locking,
    /// Nothing is assumed.
    Unknown,
}

const EXT4: u32 = 0xEF53;
const XFS: u32 = 0x5846_5342;
const OVERLAY: u32 = 0x794C_7630;
const BTRFS: u32 = 0x9123_683E;
const F2FS: u32 = 0xF2F5_2010;
const TMPFS: u32 = 0x0102_1994;
const NFS: u32 = 0x6969;
const LUSTRE: u32 = 0x0BD0_0BD0;
const GPFS: u32 = 0x4750_4653;
const CEPH: u32 = 0x00C3_6400;
const ZFS: u32 = 0x2FC1_2FC1;
const BCACHEFS: u32 = 0xCA45_1A4E;
const RAMFS: u32 = 0x8584_58F6;

impl FileSystem {
    pub fn of(status: &StatFs) -> Self {
        match status.f_type as u32 {
            EXT4 | XFS | OVERLAY => Self::Extents,
            BTRFS | F2FS | TMPFS => Self::Local,
            NFS => Self::Nfs,
            LUSTRE => Self::Lustre,
            GPFS | CEPH | ZFS | BCACHEFS | RAMFS => Self::Locking,
            _ => Self::Unknown,
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Extents | Self::Local)
    }

    /// Whether a lock on this open file excludes clients on other machines too.
    pub fn locks_reach_all(self, file: BorrowedFd<'_>) -> bool {
        match self {
            Self::Extents | Self::Local | Self::Locking => true,
            Self::Unknown => false,
            Self::Nfs | Self::Lustre => {
                let (Ok(status), Ok(table)) =
                    (rustix::fs::fstat(file), fs::read("/proc/self/mountinfo"))
                else {
                    return false;
                };
                let (major, minor) =
                    (rustix::fs::major(status.st_dev), rustix::fs::minor(status.st_dev));
                mount_options(&String::from_utf8_lossy(&table), &format!("{major}:{minor}"))
                    .is_some_and(|options| self.options_allow_locks(options))
            }
        }
    }

    fn options_allow_locks(self, options: &str) -> bool {
        let has = |wanted| options.split(',').any(|option| option == wanted);
        match self {
            // A client with `noflock` may list nothing, so only `flock` itself is proof.
            Self::Lustre => has("flock"),
            // `local_lock=flock` concerns flock(2) only.
            _ => !["nolock", "local_lock=all", "local_lock=posix"].into_iter().any(has),
        }
    }
}

/// The file system's own options, from a table in the form of `/proc/self/mountinfo`.
fn mount_options<'a>(table: &'a str, device: &str) -> Option<&'a str> {
    let line = table.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    line.split_once(" - ")?.1.split(' ').nth(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_from_the_line_of_the_device() {
        let table = "25 1 254:0 / / rw - ext4 /dev/vda rw\n\
                     61 25 0:52 / /my\\040home rw,relatime shared:7 - nfs s:/h rw,vers=3,nolock\n";
        assert_eq!(mount_options(table, "0:52"), Some("rw,vers=3,nolock"));
        assert_eq!(mount_options(table, "0:5"), None);
    }

    #[test]
    fn locks_that_stay_on_one_client_do_not_count() {
        for (system, options, global) in [
            (FileSystem::Nfs, "rw,vers=4.2,local_lock=none", true),
            (FileSystem::Nfs, "rw,local_lock=flock", true),
            (FileSystem::Nfs, "rw,local_lock=posix", false),
            (FileSystem::Nfs, "rw,local_lock=all", false),
            (FileSystem::Nfs, "rw,nolock,proto=tcp", false),
            (FileSystem::Lustre, "rw,flock,lazystatfs", true),
            (FileSystem::Lustre, "rw,localflock", false),
            (FileSystem::Lustre, "rw,noflock", false),
            (FileSystem::Lustre, "rw", false),
        ] {
            assert_eq!(system.options_allow_locks(options), global, "{options}");
        }
    }
}
