//! What the open files of one process share: memory, each other's writes, and what it has heard.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{
            AtomicBool, AtomicU64, AtomicUsize,
            Ordering::{Relaxed, SeqCst},
        },
    },
};

use mpio_base::Progress;
use parking_lot::Mutex;

use super::{Handle, Kind, messages};
use crate::{driver::FileId, store::ReadCache};

/// Memory that is in use, over all files.
#[derive(Default)]
pub(crate) struct Budget(AtomicU64);

impl Budget {
    pub fn used(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn reserve(&self, bytes: u64, limit: u64) -> bool {
        let more = |used: u64| used.checked_add(bytes).filter(|&used| used <= limit);
        self.0.fetch_update(Relaxed, Relaxed, more).is_ok()
    }

    pub fn release(&self, bytes: u64) {
        self.0.fetch_sub(bytes, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Process {
    inodes: Mutex<BTreeMap<u64, Weak<Inode>>>,
    /// The handles on which a hint has asked for the cache.
    users: Mutex<Vec<Weak<Handle>>>,
    pub readers: Mutex<Vec<Weak<ReadCache>>>,
    pub held: Budget,
    pub read_ahead: Budget,
    /// How often a call on a file has heard from another rank.
    heard: AtomicU64,
    /// Counts the holds that must not outlast a message. `released` is how far it was when a
    /// release began that has since ended.
    debts: AtomicU64,
    released: AtomicU64,
}

impl Process {
    pub fn of(progress: &Progress) -> Arc<Self> {
        progress.attachment()
    }

    pub fn inode(self: &Arc<Self>, id: &FileId) -> Arc<Inode> {
        let mut inodes = self.inodes.lock();
        let inode = inodes.get(&id.inode).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (handles, count, may_hold, changes, guarantors, is_mixed) = Default::default();
            let (process, id) = (Arc::clone(self), *id);
            Arc::new(Inode { process, id, is_mixed, handles, count, may_hold, changes, guarantors })
        });
        inodes.insert(id.inode, Arc::downgrade(&inode));
        inode.is_mixed.fetch_or(inode.id.is_same(id) != Some(true), SeqCst);
        inode
    }

    pub(super) fn add_user(self: &Arc<Self>, handle: &Arc<Handle>) {
        messages::watch(self);
        let mut users = self.users.lock();
        users.retain(|user| user.strong_count() > 0);
        users.push(Arc::downgrade(handle));
    }

    pub(super) fn users(&self) -> Vec<Arc<Handle>> {
        self.users.lock().iter().filter_map(Weak::upgrade).collect()
    }

    #[inline]
    pub fn note_hearing(&self) {
        if messages::is_watched() {
            self.heard.fetch_add(1, SeqCst);
        }
    }

    #[inline]
    pub(super) fn note_debt(&self) {
        self.debts.fetch_add(1, SeqCst);
    }

    /// Whether it may hold writes that have to go out before it tells another process anything.
    #[inline]
    pub fn owes(&self) -> bool {
        self.released.load(SeqCst) < self.debts.load(SeqCst)
    }

    /// Sends those writes out. The caller takes care of the `spared` handle.
    pub async fn release(&self, spared: Option<&Arc<Handle>>) {
        let (debts, mut is_complete) = (self.debts.load(SeqCst), true);
        for user in self.users() {
            if spared.is_some_and(|spared| Arc::ptr_eq(spared, &user)) {
                is_complete = !user.owes();
                continue;
            }
            user.hand_on().await;
            if !user.has_all_listeners() {
                user.recall_all().await;
            }
        }
        if is_complete {
            self.released.fetch_max(debts, SeqCst);
        }
    }

    /// Writes what this rank holds, without any other rank.
    pub async fn write_out(&self) {
        for user in self.users() {
            user.write_out_all().await;
        }
    }

    /// Returns when every held write that this rank knows of is in its file.
    pub async fn recall_all(&self) {
        for user in self.users() {
            user.write_out(Kind::Private).await;
            user.recall_all().await;
        }
    }
}

/// What the process's handles of one file share. Files on different devices may share it too.
pub(crate) struct Inode {
    pub process: Arc<Process>,
    id: FileId,
    /// Whether they may be of different files after all.
    pub(super) is_mixed: AtomicBool,
    handles: Mutex<Vec<Weak<Handle>>>,
    count: AtomicUsize,
    /// Whether one of them has been asked to hold writes.
    pub(super) may_hold: AtomicBool,
    /// How often the process has changed the file, or has learnt that it changed.
    changes: AtomicU64,
    /// The handles whose ranks are the whole job, and have agreed that none can write the file.
    guarantors: AtomicUsize,
}

/// What was read is valid for as long as this stays the same.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    changes: u64,
    /// `None` while the file is known to have no writer.
    heard: Option<u64>,
}

impl Stamp {
    pub fn is_guaranteed(&self) -> bool {
        self.heard.is_none()
    }
}

impl Inode {
    pub(super) fn add(&self, handle: &Arc<Handle>) {
        self.handles.lock().push(Arc::downgrade(handle));
        self.count.fetch_add(1, SeqCst);
    }

    pub(super) fn remove(&self, handle: &Handle) {
        let mut handles = self.handles.lock();
        handles.retain(|it| !std::ptr::eq(it.as_ptr(), handle));
        self.count.store(handles.len(), SeqCst);
    }

    pub(super) fn handles(&self) -> Vec<Arc<Handle>> {
        self.handles.lock().iter().filter_map(Weak::upgrade).collect()
    }

    #[inline]
    pub(super) fn has_several_handles(&self) -> bool {
        self.count.load(SeqCst) > 1
    }

    #[inline]
    pub fn note_change(&self) {
        if messages::is_watched() {
            self.changes.fetch_add(1, SeqCst);
        }
    }

    pub(super) fn guarantee(&self, begins: bool) {
        self.note_change();
        self.guarantors.fetch_add(if begins { 1 } else { usize::MAX }, SeqCst);
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        let heard = || self.process.heard.load(SeqCst) + messages::count();
        let heard = (self.guarantors.load(SeqCst) == 0 || self.is_mixed.load(SeqCst)).then(heard);
        Stamp { changes: self.changes.load(SeqCst), heard }
    }
}

impl Drop for Inode {
    fn drop(&mut self) {
        let mut inodes = self.process.inodes.lock();
        if inodes.get(&self.id.inode).is_some_and(|it| it.strong_count() == 0) {
            inodes.remove(&self.id.inode);
        }
    }
}
