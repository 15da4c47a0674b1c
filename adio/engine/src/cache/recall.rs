//! What a rank knows of the writes that the others hold, and how it calls them in.
//!
//! A rank that needs published bytes asks rank 0, which orders all ranks to write their published
//! logs, and answers when they have. One such round serves all who have asked by then. Progress
//! threads do that work, so it waits for no rank that is computing. A notice goes the same way.

use std::{
    mem,
    ops::Range,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use bincode::{Decode, Encode};
use mpio_base::{Comm, Tag, until, wire};

use super::{
    Handle, Kind,
    backoff::Backoff,
    notices::{Notice, Notices},
};
use crate::{
    access::overlap,
    collective::{Footprint, Footprints},
    driver::Cache,
    group::{Merge, Topic},
};

/// A recall of fewer collective writes than this has cost more than holding them has saved.
const WORTH_A_RECALL: u64 = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Service {
    #[default]
    Unasked,
    /// The ranks are agreeing on whether they have one.
    Starting,
    Running,
    Over,
}

#[derive(Default)]
pub(super) struct Recalls {
    service: Service,
    /// Tells the tasks to end.
    is_stopped: Option<Arc<AtomicBool>>,
    /// Where the collective writes lie that some rank may still hold.
    published: Footprints,
    notices: Notices,
    /// How many collective writes this rank has held in all, and how many of them are not in there.
    calls: u64,
    forgotten: u64,
    /// Whether another rank has recalled them, and so may have cut the file short since.
    is_recalled: bool,
    /// Whether this rank is in a collective write, which another may have held and left already.
    is_proposing: bool,
    /// Whether an order waits for the end of that call.
    is_awaited: bool,
    is_asking: bool,
    /// Whether the ranks have agreed that no process has the file open for writing.
    guarantees: bool,
    /// Whether some rank may still rely on that. An order reaches them one by one.
    is_relied_on: bool,
    /// Counts the collective writes that this rank would rather not hold.
    backoff: Backoff,
}

#[derive(Clone, Default, Encode, Decode)]
struct Demand {
    notice: Option<Notice>,
    /// Whether there is no more to it than that.
    is_only_notice: bool,
    /// A rank first finishes so many held calls.
    calls: u64,
    ends_guarantee: bool,
    /// The asker is leaving, and will serve no more.
    is_last: bool,
}

/// What rank 0 sends.
#[derive(Encode, Decode)]
enum Word {
    Order(Demand),
    /// Whether the ranks have written their logs.
    Answer(bool),
    /// It answers all, for good.
    End,
}

/// A collective write that may be held, from before its agreement to its end.
pub(crate) struct Proposing<'a>(&'a Handle);

impl Proposing<'_> {
    /// This rank holds its part.
    pub fn publish(self, footprint: Option<Footprint>) {
        let mut recalls = self.0.recalls.lock();
        footprint.into_iter().for_each(|footprint| recalls.published.add(footprint));
        recalls.calls += 1;
        if !self.0.has_all_listeners() {
            self.0.inode().process.note_debt();
        }
        self.end(&mut recalls);
        mem::forget(self);
    }

    #[inline]
    fn end(&self, recalls: &mut Recalls) {
        recalls.is_proposing = false;
        if mem::take(&mut recalls.is_awaited) {
            self.0.store.progress.wake();
        }
    }
}

impl Drop for Proposing<'_> {
    fn drop(&mut self) {
        self.end(&mut self.0.recalls.lock());
    }
}

impl Handle {
    /// Gives this rank's vote on whether the file has no writer, unless it has voted before.
    pub fn begin_service(self: &Arc<Self>) -> Option<bool> {
        let mut recalls = self.recalls.lock();
        (recalls.service == Service::Unasked).then(|| recalls.service = Service::Starting)?;
        drop(recalls);
        self.inode().process.add_user(self);
        let has_writer = self.inode().handles().iter().any(|it| it.store.platform.is_writable);
        Some(self.has_all_listeners() && !has_writer)
    }

    /// Takes what the ranks have agreed. If they can serve, their progress threads run.
    pub fn start_service(self: &Arc<Self>, can_serve: bool, guarantees: bool) {
        let (mut recalls, platform) = (self.recalls.lock(), &self.store.platform);
        recalls.service = if can_serve { Service::Running } else { Service::Over };
        if can_serve && guarantees {
            (recalls.guarantees, recalls.is_relied_on) = (true, true);
            self.inode().guarantee(true);
        }
        if can_serve && platform.ranks > 1 {
            let is_stopped = Arc::clone(recalls.is_stopped.insert(Arc::default()));
            let post = Post { comm: self.comm.clone(), is_stopped };
            if self.store.rank == 0 {
                self.store
                    .progress
                    .spawn_service(Box::pin(post.clone().coordinate(platform.ranks)));
            }
            self.store.progress.spawn_service(Box::pin(post.obey(Arc::downgrade(self))));
        }
        self.store.progress.wake();
    }

    pub fn has_service(&self) -> bool {
        self.recalls.lock().service == Service::Running
    }

    /// Also gives how many collective writes this rank would rather not hold, from this one on.
    pub fn propose(&self) -> (Proposing<'_>, u32) {
        let mut recalls = self.recalls.lock();
        recalls.is_proposing = true;
        (Proposing(self), mem::take(&mut recalls.backoff.pause))
    }

    pub fn overlaps_published(&self, new: &Footprint) -> bool {
        self.recalls.lock().published.may_overlap(new)
    }

    pub fn published_extent(&self) -> u64 {
        let span = self.recalls.lock().published.span();
        span.end - span.start
    }

    #[inline]
    pub(super) fn may_be_published(&self, span: &Range<u64>) -> bool {
        let recalls = self.recalls.lock();
        recalls.is_proposing
            || recalls.published.may_touch(span)
            || recalls.notices.footprints.may_touch(span)
    }

    /// Whether this rank may know of independent writes that it or another holds, and whether it has the service.
    #[inline]
    pub fn standing(&self) -> (bool, bool) {
        let Recalls { notices, service, .. } = &*self.recalls.lock();
        (self.inode().process.owes() || !notices.are_none(), *service == Service::Running)
    }

    /// Comes before a collective access within a span. Those that lie there go into the file, and this
    /// rank hands on the rest of its own.
    pub async fn clear_independent(self: &Arc<Self>, span: &Range<u64>) {
        if overlap(&self.span(Kind::Private), span) {
            self.write_out(Kind::Private).await;
        }
        if self.has_private() {
            self.hand_on().await;
        }
        if self.recalls.lock().notices.footprints.may_touch(span) {
            self.recall_all().await;
        }
    }

    /// A write to NFS waits for any lock, and the rank that recalls it might have taken one.
    pub fn can_publish(&self) -> bool {
        let platform = &self.store.platform;
        platform.profile.cache != Cache::PerClient || platform.ranks == 1
    }

    /// Whether [`Self::hand_on`] has anything to do.
    pub(super) fn has_private(&self) -> bool {
        !self.span(Kind::Private).is_empty() || self.recalls.lock().notices.is_giving
    }

    /// Returns when any rank that looks for this rank's independent writes will find them.
    pub(super) async fn hand_on(self: &Arc<Self>) {
        let platform = &self.store.platform;
        let may_publish = platform.ranks > 1
            && !self.is_local()
            && self.can_publish()
            && self.has_all_listeners();
        let notice = until(|| {
            let recalls = &mut *self.recalls.lock();
            let may_publish =
                may_publish && recalls.service == Service::Running && !recalls.is_asking;
            let give = |log: &_| recalls.notices.give(log, (self.store.rank, platform.ranks));
            let notice = may_publish.then(|| self.publish_private(give)).flatten();
            recalls.is_asking |= notice.is_some();
            (notice.is_some() || !recalls.notices.is_giving).then_some(notice)
        })
        .await;
        match notice {
            Some(_) => {
                self.send_demand(&Demand { notice, is_only_notice: true, ..Demand::default() })
                    .await
            }
            None => self.write_out(Kind::Private).await,
        }
        // Another thread may have published the log meanwhile.
        until(|| (!self.recalls.lock().notices.is_giving).then_some(())).await;
    }

    /// Calls `hold` if a span is this rank's [counter](super::notices), which no recall can end meanwhile.
    pub(super) fn if_counter<T>(&self, span: &Range<u64>, hold: impl FnOnce() -> T) -> Option<T> {
        let Recalls { notices, published, is_proposing, .. } = &*self.recalls.lock();
        (notices.covers(span)
            && !is_proposing
            && !published.may_touch(span)
            && self.has_all_listeners())
        .then(hold)
    }

    /// Comes before this rank tells what it holds in a collective flush, and numbers that.
    pub fn begin_flush(&self) -> u64 {
        self.recalls.lock().notices.begin_flush()
    }

    pub async fn forget_notices(&self, flush: u64) {
        if !self.recalls.lock().notices.are_none() {
            self.expire().await;
            self.recalls.lock().notices.forget(flush);
        }
    }

    pub(super) fn has_published(&self) -> bool {
        self.may_be_published(&(0..u64::MAX))
    }

    pub(super) fn published_end(&self) -> u64 {
        let recalls = self.recalls.lock();
        recalls.published.end().max(recalls.notices.footprints.end())
    }

    pub(super) fn knows_published_end(&self) -> bool {
        let recalls = self.recalls.lock();
        !recalls.is_proposing && !recalls.is_recalled && !recalls.notices.is_recalled
    }

    /// The published logs of all ranks are known to be in the file.
    pub async fn forget_published(&self) {
        let calls = self.recalls.lock().calls;
        self.forget_up_to(calls).await;
    }

    async fn forget_up_to(&self, calls: u64) {
        if self.recalls.lock().forgotten < calls {
            self.expire().await;
        }
        let recalls = &mut *self.recalls.lock();
        if recalls.calls == calls {
            (recalls.published, recalls.is_recalled) = Default::default();
            recalls.forgotten = calls;
        }
    }

    /// The collective writes that were held are about to go out, or one could not be held.
    pub fn judge_holding(&self) {
        let recalls = &mut *self.recalls.lock();
        recalls.backoff.note(recalls.calls - recalls.forgotten >= WORTH_A_RECALL);
    }

    /// Returns when the published writes of all ranks are in the file.
    pub async fn recall_all(self: &Arc<Self>) {
        if self.has_published() {
            self.judge_holding();
            self.ask(Demand::default()).await;
            self.expire().await;
        }
    }

    /// Comes before the first write through a new handle, which ends what others have guaranteed.
    pub async fn announce_writer(self: &Arc<Self>) {
        if self.inode().has_several_handles() {
            for handle in self.inode().handles() {
                Box::pin(handle.end_guarantee()).await;
            }
        }
    }

    pub(super) async fn end_guarantee(self: &Arc<Self>) {
        until(|| (self.recalls.lock().service != Service::Starting).then_some(())).await;
        if self.recalls.lock().is_relied_on {
            self.ask(Demand { ends_guarantee: true, ..Demand::default() }).await;
            self.recalls.lock().is_relied_on = false;
        }
    }

    /// Returns when this rank will ask no more. Unless all ranks are about to close the file, it
    /// first makes sure that none needs it again.
    pub async fn leave(self: &Arc<Self>, is_alone: bool) {
        if is_alone {
            self.ask(Demand { ends_guarantee: true, is_last: true, ..Demand::default() }).await;
        }
        until(|| {
            let mut recalls = self.recalls.lock();
            (!recalls.is_asking).then(|| recalls.service = Service::Over)
        })
        .await;
    }

    /// Follows the close.
    pub fn stop(&self) {
        self.inode().remove(self);
        self.drop_guarantee();
        if let Some(is_stopped) = self.recalls.lock().is_stopped.take() {
            is_stopped.store(true, SeqCst);
            self.store.progress.wake();
        }
    }

    fn drop_guarantee(&self) {
        if mem::take(&mut self.recalls.lock().guarantees) {
            self.inode().guarantee(false);
        }
    }

    async fn ask(self: &Arc<Self>, mut demand: Demand) {
        let is_served = until(|| {
            let recalls = &mut *self.recalls.lock();
            (!recalls.is_asking).then(|| {
                (recalls.is_asking, demand.calls) =
                    (recalls.service == Service::Running, recalls.calls);
                recalls.is_asking
            })
        })
        .await;
        if is_served {
            self.send_demand(&demand).await;
        }
        self.forget_up_to(demand.calls).await;
    }

    /// The caller has set `is_asking`.
    async fn send_demand(self: &Arc<Self>, demand: &Demand) {
        if let Some(comm) = self.comm.upgrade().filter(|comm| comm.size() > 1) {
            comm.send(0, Topic::RecallRequest as Tag, wire::encode(demand));
            until(|| (!self.recalls.lock().is_asking).then_some(())).await;
        } else {
            self.carry_out(demand).await;
            self.take_answer(true, false).await;
        }
    }

    async fn carry_out(self: &Arc<Self>, demand: &Demand) {
        demand
            .notice
            .iter()
            .for_each(|notice| self.recalls.lock().notices.take(notice, self.store.rank));
        if demand.notice.is_some() && !self.has_all_listeners() {
            self.inode().process.note_debt();
        }
        if demand.is_only_notice {
            return;
        }
        self.recalls.lock().notices.note_recall();
        until(|| {
            let recalls = &mut *self.recalls.lock();
            recalls.is_awaited = recalls.calls < demand.calls;
            recalls.is_recalled = recalls.calls > recalls.forgotten;
            (!recalls.is_awaited).then_some(())
        })
        .await;
        if demand.ends_guarantee {
            self.drop_guarantee();
        }
        self.write_out(Kind::Published).await;
    }

    async fn take_answer(&self, has_written: bool, is_end: bool) {
        if has_written {
            self.forget_notices(u64::MAX).await;
        }
        let mut recalls = self.recalls.lock();
        (recalls.is_asking, recalls.notices.is_giving) = (false, false);
        if is_end {
            recalls.service = Service::Over;
        }
        self.store.progress.wake();
    }
}

/// How the tasks of the service reach the other ranks. They may learn late of the close, and must
/// not hold the file or the host's communicator so long.
#[derive(Clone)]
struct Post {
    comm: Weak<dyn Comm>,
    is_stopped: Arc<AtomicBool>,
}

impl Post {
    fn send(&self, to: usize, topic: Topic, message: &impl Encode) {
        self.comm.upgrade().inspect(|comm| comm.send(to, topic as Tag, wire::encode(message)));
    }

    fn poll<T: Decode<()>>(&self, topic: Topic) -> Option<(usize, T)> {
        let (from, message) = self.comm.upgrade()?.receive(None, topic as Tag)?;
        Some((from, wire::decode(&message).ok()?))
    }

    /// `None` after the close.
    async fn receive<T: Decode<()>>(&self, topic: Topic) -> Option<(usize, T)> {
        until(|| if self.is_stopped.load(SeqCst) { Some(None) } else { self.poll(topic).map(Some) })
            .await
    }

    /// Rank 0's task.
    async fn coordinate(self, ranks: usize) {
        while let Some((first, mut demand)) = self.receive::<Demand>(Topic::RecallRequest).await {
            let mut askers = vec![first];
            while let Some((asker, more)) = self.poll::<Demand>(Topic::RecallRequest) {
                askers.push(asker);
                demand.calls = demand.calls.max(more.calls);
                demand.ends_guarantee |= more.ends_guarantee;
                demand.is_last |= more.is_last;
                demand.is_only_notice &= more.is_only_notice;
                demand.notice.merge(more.notice).expect("notices cannot disagree");
            }
            (0..ranks)
                .for_each(|rank| self.send(rank, Topic::RecallWord, &Word::Order(demand.clone())));
            for _ in 0..ranks {
                self.receive::<()>(Topic::RecallDone).await;
            }
            if demand.is_last {
                // Rank 0 itself may be gone as soon as it hears.
                return (0..ranks)
                    .rev()
                    .for_each(|it| self.send(it, Topic::RecallWord, &Word::End));
            }
            askers.into_iter().for_each(|it| {
                self.send(it, Topic::RecallWord, &Word::Answer(!demand.is_only_notice))
            });
        }
    }

    /// Every rank's task.
    async fn obey(self, handle: Weak<Handle>) {
        while let Some((_, word)) = self.receive(Topic::RecallWord).await {
            let Some(handle) = handle.upgrade() else { return };
            match word {
                Word::Order(demand) => {
                    handle.carry_out(&demand).await;
                    drop(handle);
                    self.send(0, Topic::RecallDone, &());
                }
                Word::Answer(has_written) => handle.take_answer(has_written, false).await,
                Word::End => {
                    // Its last notice may have come too late.
                    handle.write_out(Kind::Published).await;
                    return handle.take_answer(true, true).await;
                }
            }
        }
    }
}
