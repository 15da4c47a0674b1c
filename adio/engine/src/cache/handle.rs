//! One rank's open of a file, as the cache sees it: which accesses it holds, and what has to be in
//! the file before another is made.

use std::{
    ops::Range,
    sync::{Arc, Weak, atomic::Ordering::SeqCst},
};

use mpio_base::{Comm, Result};
use parking_lot::Mutex;

use super::{Inode, Kind, logs::Logs, messages, recall::Recalls};
use crate::{
    access::{Data, Log, Selection, overlap},
    driver::{Cache, Direction},
    plan::AccessHints,
    store::{Request, Store},
};

/// The page cache takes a block that costs so many requests as fast as a log does.
const REQUESTS_WORTH_A_COPY: u64 = 4;

pub(crate) struct Handle {
    pub(super) store: Arc<Store>,
    /// A task that outlasts the close must not keep the host's communicator.
    pub(super) comm: Weak<dyn Comm>,
    is_whole_job: bool,
    /// The file's name as messages show it.
    pub(super) name: String,
    pub(super) logs: Mutex<Logs>,
    pub(super) recalls: Mutex<Recalls>,
}

impl Handle {
    pub fn new(store: Arc<Store>, comm: &Arc<dyn Comm>, name: String) -> Arc<Self> {
        let (is_whole_job, comm, (logs, recalls)) =
            (comm.is_whole_job(), Arc::downgrade(comm), Default::default());
        let handle = Arc::new(Self { store, comm, is_whole_job, name, logs, recalls });
        handle.inode().add(&handle);
        handle
    }

    #[inline(always)]
    pub fn inode(&self) -> &Inode {
        &self.store.inode
    }

    /// Whether some handle of the file in this process may know of held writes.
    #[inline(always)]
    pub fn may_hold(&self) -> bool {
        self.inode().may_hold.load(SeqCst)
    }

    pub fn begin_holding(&self) {
        self.inode().may_hold.store(true, SeqCst);
    }

    /// Whether every process that this one can talk to knows of the published writes.
    pub fn has_all_listeners(&self) -> bool {
        self.is_whole_job && !messages::has_outsiders()
    }

    pub fn sees_messages(&self) -> bool {
        self.comm.upgrade().is_some_and(|comm| comm.sees_messages())
    }

    pub(super) fn owes(&self) -> bool {
        self.has_private() || !self.has_all_listeners() && self.has_published()
    }

    /// Whether a request costs so little that holding a write in vain would be felt.
    #[inline]
    pub fn is_local(&self) -> bool {
        self.store.platform.profile.cache == Cache::Local
    }

    /// Whether a write is worth holding, with so much memory for all held writes.
    #[inline]
    pub fn fits(&self, selection: &Selection, limit: u64) -> bool {
        let profile = &self.store.platform.profile;
        let is_as_fast = self.is_local()
            && selection.layout().is_contiguous()
            && selection.len >= REQUESTS_WORTH_A_COPY * profile.request_cost;
        !is_as_fast && selection.is_ascending() && selection.len + Log::overhead(selection) <= limit
    }

    /// Holds an independent write and says so, or else clears the way for the access.
    #[inline(always)]
    pub async fn takes(
        self: &Arc<Self>,
        direction: Direction,
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
    ) -> Result<bool> {
        let (process, span) = (&self.inode().process, selection.span());
        loop {
            let (is_first, publications) = self.check_private_log()?;
            let holds = direction == Direction::Write
                && self.fits(selection, hints.write_behind())
                && !data.is_sequential()
                && (!is_first || !self.is_pausing() && self.sees_messages());
            let reach =
                if direction == Direction::Read { span.start..u64::MAX } else { span.clone() };
            if !(holds || is_first)
                || self.inode().has_several_handles()
                || self.may_be_published(&reach)
            {
                let is_counter = holds && self.if_counter(&span, || ()).is_some();
                Box::pin(self.make_way(direction, span.clone(), (holds, is_counter))).await;
                self.unreported_failure()?;
                if is_counter {
                    if self.hold_counter((selection, data), hints)? {
                        return Ok(true);
                    }
                    Box::pin(self.recall_all()).await;
                }
            }
            if !holds {
                break;
            }
            if self.hold(Some(publications), (selection, data), hints).await? {
                return Ok(true);
            }
        }
        // In atomic mode, the file itself carries messages.
        if hints.atomic && process.owes() {
            Box::pin(process.release(None)).await;
        }
        Ok(false)
    }

    /// Gets into the file whatever is held in the way of an access, through any handle. A write may be
    /// about to follow those in this handle's private log, or those of its counter.
    async fn make_way(
        self: &Arc<Self>,
        direction: Direction,
        mut span: Range<u64>,
        (holds, is_counter): (bool, bool),
    ) {
        let handles = self.inode().handles();
        // Later bytes decide where the file ends.
        if direction == Direction::Read
            && handles
                .iter()
                .any(|it| it.span(Kind::Private).end.max(it.published_end()) > span.end)
            && !self.store.submit(Request::Size).await.is_ok_and(|size| size >= span.end)
        {
            span.end = u64::MAX;
        }
        for handle in handles.iter().filter(|_| !span.is_empty()) {
            let is_own = Arc::ptr_eq(handle, self);
            if !(is_own && holds) && overlap(&handle.span(Kind::Private), &span) {
                handle.write_out(Kind::Private).await;
            }
            if !(is_own && is_counter) && handle.may_be_published(&span) {
                handle.recall_all().await;
            }
        }
    }

    /// Comes before this rank takes part in a collective call, by which the other ranks hear from
    /// it. It leaves this handle's logs alone.
    pub async fn release_others(self: &Arc<Self>) {
        let process = &self.inode().process;
        if self.store.platform.ranks > 1 && process.owes() {
            Box::pin(process.release(Some(self))).await;
        }
    }

    /// The same for a call in which they may also read, write or resize the file for it.
    pub async fn clear_others(self: &Arc<Self>) {
        let inode = self.inode();
        self.release_others().await;
        if self.may_hold() && inode.has_several_handles() {
            for other in inode.handles().iter().filter(|it| !Arc::ptr_eq(it, self)) {
                Box::pin(other.write_out(Kind::Private)).await;
                Box::pin(other.recall_all()).await;
            }
        }
    }

    /// Comes before this rank tells the other ranks of the open anything.
    #[inline]
    pub async fn before_telling(self: &Arc<Self>) {
        let process = &self.inode().process;
        if self.store.platform.ranks > 1 && process.owes() {
            Box::pin(async {
                self.hand_on().await;
                process.release(Some(self)).await;
            })
            .await;
        }
    }

    /// The size that the file would have if nothing were held.
    pub async fn size(&self) -> Result<u64> {
        let mut held = 0;
        for handle in if self.may_hold() { self.inode().handles() } else { Vec::new() } {
            if self.inode().is_mixed.load(SeqCst) {
                Box::pin(handle.write_out(Kind::Private)).await;
                Box::pin(handle.recall_all()).await;
                continue;
            }
            if !handle.knows_published_end() {
                Box::pin(handle.recall_all()).await;
            }
            held = held.max(handle.span(Kind::Private).end).max(handle.published_end());
        }
        Ok(self.store.submit(Request::Size).await?.max(held))
    }

    /// Makes the next read through any handle see what other ranks have written out.
    pub(super) async fn expire(&self) {
        self.inode().note_change();
        for handle in
            self.inode().handles().iter().filter(|_| self.store.platform.has_several_caches())
        {
            handle.store.submit(Request::Refresh).await.expect("it is only noted");
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.stop();
    }
}
