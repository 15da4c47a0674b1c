//! What the ranks of an open have agreed on, in words for `mpio doctor`.

use super::File;
use crate::{
    driver::{Cache, LockScope},
    plan::{Locking, Platform, Sharing},
};

pub struct Diagnosis {
    pub nodes: usize,
    /// Whether every rank has the file that rank 0 has.
    pub is_shared: bool,
    /// Each with its heading.
    pub facts: Vec<(&'static str, String)>,
    /// What a user or an administrator could change.
    pub advice: Vec<&'static str>,
}

impl File {
    pub fn diagnose(&self) -> Diagnosis {
        let platform = self.0.collective.store.platform;
        let Platform { nodes, profile, locking, sharing, .. } = platform;
        let shared = match sharing {
            Sharing::Client => "all ranks reach one file through one client",
            Sharing::File => "all ranks reach one file, through several clients",
            Sharing::Unproven => {
                "the ranks are not known to have one file, so none writes for another"
            }
            Sharing::Nothing => "the name leads to different files, so each rank writes its own",
        };
        let cache = match profile.cache {
            Cache::Local => "this machine's page cache and no other",
            Cache::Coherent => "the file system keeps its clients coherent",
            Cache::WriteThrough => "clients cache reads; mpio refreshes them",
            Cache::WriteBack => "clients cache reads and writes; mpio flushes and refreshes them",
            Cache::PerClient => "clients write whole pages back; mpio locks and flushes each write",
        };
        let locks = match profile.locks {
            LockScope::Global => "they hold between all clients",
            LockScope::Unknown => "it is not known whether they hold between clients",
            LockScope::Local => "they hold on one client only",
            LockScope::Absent => "the mount has none",
        };
        let holes = match locking {
            Locking::Never if profile.mappable => "through a mapping, without locks",
            Locking::Never => "block by block, without locks",
            Locking::Writes => "block by block, under a shared lock",
            Locking::WritesAndSieves => "by read, modify and write, under a lock",
        };
        let facts = [
            ("Driver", &*self.0.driver_name),
            ("Sharing", shared),
            ("Caches", cache),
            ("Locks", locks),
            ("Strided writes", holes),
        ];
        let advice = [
            (
                sharing == Sharing::Nothing,
                "For one file that all ranks write, use a folder that all nodes share.",
            ),
            (
                sharing == Sharing::Unproven,
                "If all nodes do have the same file system and its locks reach them all, set \
                 mpio_locks=enable, so that ranks may aggregate.",
            ),
            (
                profile.locks >= LockScope::Local,
                "Mount the file system with locks that reach all clients (Lustre: flock; NFS: \
                 without nolock; BeeGFS: tuneUseGlobalFileLocks). Until then strided writes are \
                 slow, and atomic mode is refused across nodes.",
            ),
            (
                profile.cache == Cache::PerClient,
                "On NFS each small write is a round trip. Use collective calls, or mpio_write_behind.",
            ),
            (
                profile.striping.is_some_and(|it| it.targets < nodes as u64),
                "New files here have fewer stripes than the job has nodes. Try a larger striping_factor.",
            ),
            (
                !self.0.concurrent,
                "At this thread level, nonblocking collective calls do not aggregate across nodes, \
                 and the shared file pointer is kept in a file. Try MPIO_RAISE_THREAD_LEVEL=1.",
            ),
        ];
        Diagnosis {
            nodes,
            is_shared: sharing != Sharing::Nothing,
            facts: facts.map(|(heading, text)| (heading, text.into())).into(),
            advice: advice.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
        }
    }
}
