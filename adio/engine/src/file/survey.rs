//! The second half of an open: what the ranks find on their nodes, and what rank 0 makes of it.

use std::ffi::OsStr;

use bincode::{Decode, Encode};
use mpio_base::Result;

use super::pointer_file::PointerFile;
use crate::{
    driver::{Cache, Driver, Locks, Profile},
    group::Merge,
    hints::{Hints, Key, Switch},
    plan::{Aggregators, Candidates, Consistency, Setting},
    store::Lease,
};

/// What one rank's mount is like, and which file the name leads to there.
#[derive(Clone, Encode, Decode)]
pub(super) struct Mount {
    pub rank: usize,
    pub name: String,
    pub inode: Option<u64>,
    pub profile: Profile,
}

/// What rank 0 has done about locks when it opened the file.
#[derive(Clone, Copy, Encode, Decode)]
pub(super) struct LockTest {
    pub lease: Lease,
    /// What is known of its own mount.
    locks: Locks,
}

fn known_locks(profile: &Profile, hints: &Hints) -> Locks {
    match hints.switch(Key::Locks) {
        Switch::Enable => Locks::Global,
        Switch::Disable => profile.locks.max(Locks::Local),
        Switch::Automatic => Lease::known_locks(profile),
    }
}

impl LockTest {
    /// Takes the lease if the open is going to write without locks. Other nodes can then look for it.
    pub fn begin(driver: &dyn Driver, writes: bool, hints: &Hints) -> Result<Self> {
        let (mut lease, profile) = (Lease::new(), driver.profile());
        let mut locks = known_locks(&profile, hints);
        let is_leased = writes && Consistency::of(&profile) == Consistency::Leased;
        if is_leased && locks <= Locks::Unknown {
            locks = lease.acquire(driver).map_or_else(Lease::absent, |()| Ok(locks))?;
        }
        Ok(Self { lease, locks })
    }

    /// The profile of a rank's mount, with whom its locks exclude as far as that rank can tell.
    pub fn profile(&self, driver: &dyn Driver, rank: usize, hints: &Hints) -> Result<Profile> {
        let profile = driver.profile();
        let own = if rank == 0 { self.locks } else { known_locks(&profile, hints) };
        let locks = match own.max(self.locks) {
            // It is for the others to confirm.
            Locks::Unknown if self.lease.is_held && rank == 0 => Locks::Global,
            Locks::Unknown if self.lease.is_held => self.lease.test(driver)?,
            locks => locks,
        };
        Ok(Profile { locks, ..profile })
    }
}

#[derive(Encode, Decode)]
pub(super) struct Survey {
    /// `None` from ranks that have put off opening the file.
    pub mount: Option<Mount>,
    /// Says which ranks have opened different files, if any have.
    pub other_file: Option<String>,
    pub nodes: Vec<Candidates>,
    pub shares_memory: bool,
    pub concurrent: bool,
}

impl Merge for Survey {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        match (&mut self.mount, next.mount) {
            (Some(mine), Some(theirs)) => {
                mine.profile = mine.profile.weakest(theirs.profile);
                // Inode numbers need not agree between the clients of every file system.
                let is_local = mine.profile.cache == Cache::Local && next.nodes.is_empty();
                if mine.inode != theirs.inode && (mine.name != theirs.name || is_local) {
                    let [mine, theirs] =
                        [&*mine, &theirs].map(|it| format!("rank {} has {:?}", it.rank, it.name));
                    self.other_file
                        .get_or_insert(format!("{mine} and {theirs}, which is another file"));
                }
            }
            (mine @ None, theirs) => *mine = theirs,
            (Some(_), None) => {}
        }
        self.other_file = self.other_file.take().or(next.other_file);
        self.shares_memory &= next.shares_memory;
        self.concurrent &= next.concurrent;
        self.nodes.merge(next.nodes)
    }
}

/// What rank 0 decides from the survey.
#[derive(Clone, Encode, Decode)]
pub(super) struct Decision {
    pub aggregators: Aggregators,
    pub setting: Setting,
    pub concurrent: bool,
    /// The path of the file that holds the shared file pointer, if it needs one.
    pub pointer_file: Option<Vec<u8>>,
}

impl Survey {
    /// `spans_job` says that the job has no other nodes than those of the open's `ranks`.
    pub fn decide(
        self,
        (ranks, spans_job): (usize, bool),
        test: &LockTest,
        hints: &Hints,
        absolute: &OsStr,
    ) -> Decision {
        let mut profile = self.mount.expect("rank 0 has opened the file").profile;
        // One node has shown nothing about another, whose ranks may open the file by themselves.
        if self.nodes.len() == 1 && !spans_job {
            profile.locks = profile.locks.max(test.locks);
        }
        let setting = Setting::new(ranks, self.nodes.len(), profile, hints);
        let has_no_server = self.nodes.len() > 1 && !self.concurrent;
        Decision {
            pointer_file: has_no_server.then(|| PointerFile::path_beside(absolute)),
            aggregators: Aggregators::choose(&self.nodes, hints, profile.striping),
            setting: Setting { separate_files: self.other_file.is_some(), ..setting },
            concurrent: self.concurrent,
        }
    }
}
