//! Where a file's collective calls pass through the cache.

use std::{ops::ControlFlow, sync::atomic::Ordering::Relaxed};

use mpio_base::{Progress, Result};

use super::{File, operation::Kind};
use crate::{
    access::{Data, Log, Selection},
    cache,
    collective::{Call, Clearing, Collective, Cover, Footprint, Holding, Keeping, Ordered},
    driver::Direction,
    group::{All, Routine},
    hints::Key,
    plan::AccessHints,
};

/// Looking through a longer log for overwritten bytes would make each call slower than the last.
const MOST_ENTRIES_TO_SEARCH: usize = 4096;

const UNSEEN: &str = "mpio cannot see the messages of this program, so it holds no independent \
    write, and keeps what it reads only from a file that all ranks have opened for reading alone";
const NO_THREAD: &str = "the progress thread may not reach the other ranks, so no collective write \
    is held and every message drops what was read; MPIO_RAISE_THREAD_LEVEL=1 may allow it";
const LOCKED_WRITES: &str = "every write to this file system waits for a lock, which a rank that \
    needs the bytes might have taken, so no collective write is held";
const SOME_RANKS: &str = "not all ranks of the job have this file open, so every message sends out \
    what is held and drops what was read";

impl File {
    /// Collective. Sets the cache up when a hint first asks for it, and notes where it does less.
    pub(super) async fn start_cache(&self, routine: Routine) -> Result<()> {
        let view = self.view_state();
        let Collective { group, store, cache, .. } = &self.0.collective;
        let [holds, reads] =
            [Key::WriteBehind, Key::ReadAhead].map(|key| view.hints.number(key) > Some(0));
        if holds {
            cache.begin_holding();
        }
        let Some(is_unwritten) = (holds || reads).then(|| cache.begin_service()).flatten() else {
            return Ok(());
        };
        let can_serve = group.size == 1
            || self.is_concurrent()
                && store.platform.shares_file()
                && store.progress.start().is_ok();
        let agreed = group.agree(routine, Ok((All(can_serve), All(is_unwritten))), Ok).await;
        let (can_serve, is_unwritten) =
            agreed.as_ref().map_or((false, false), |it| (it.0.0, it.1.0));
        cache.start_service(can_serve, reads && is_unwritten);
        let limits = [
            (!cache.sees_messages(), UNSEEN),
            (!can_serve && store.platform.shares_file(), NO_THREAD),
            (!cache.has_all_listeners(), SOME_RANKS),
            (holds && !cache.can_publish(), LOCKED_WRITES),
        ];
        for (_, reason) in limits.into_iter().filter(|limit| limit.0) {
            store.observer.explain_cache(reason);
        }
        agreed.map(drop)
    }

    /// Collective. Returns when the writes that any rank holds are in the file.
    pub(super) async fn write_out_held(&self, routine: Routine) -> Result<()> {
        let Collective { group, cache, .. } = &self.0.collective;
        cache.release_others().await;
        let hints = self.view_state().access_hints;
        if hints.write_behind() == 0 && !cache.has_service() {
            return Ok(());
        }
        if cache.is_local() && self.0.has_published.load(Relaxed) {
            cache.judge_holding();
        }
        let flush = cache.begin_flush();
        let mine = cache.status().map(|status| All(!status.holds));
        let written = match group.agree(routine, mine, Ok).await {
            Ok(All(are_empty)) => self.clear(routine, &hints, !are_empty).await,
            Err(error) => Err(error),
        };
        match written {
            Ok(()) => cache.forget_notices(flush).await,
            Err(_) => Box::pin(cache.write_out_all()).await,
        }
        written
    }

    /// Collective, if any rank holds writes.
    async fn clear(&self, routine: Routine, hints: &AccessHints, holds: bool) -> Result<()> {
        if !holds {
            self.0.has_published.store(false, Relaxed);
            self.0.collective.cache.forget_published().await;
            return Ok(());
        }
        Box::pin(self.write_logs(hints, true)).await;
        self.0.collective.group.confirm(routine, self.0.collective.cache.unreported_failure()).await
    }

    /// Collective, once all ranks are known to be on their way here. Other threads of a rank may
    /// wait for its log, and so must not depend on whether another rank makes a call. A failure is
    /// kept for a later call to return.
    async fn write_logs(&self, hints: &AccessHints, private_too: bool) {
        let file @ Collective { cache, .. } = &self.0.collective;
        let flush = cache.begin_flush();
        // While this is out, no other thread can publish it.
        let mut private =
            if private_too { Some(cache.take(cache::Kind::Private).await) } else { None };
        let mut outgoing = cache.take(cache::Kind::Published).await;
        private.iter_mut().for_each(|private| outgoing.log.append(&mut private.log));
        let call = Call { file, routine: Routine::Flush, direction: Direction::Write, hints };
        if let Err((span, error)) = call.write_logs(&outgoing.log).await {
            cache.fail(span, error);
        }
        self.0.has_published.store(false, Relaxed);
        cache.forget_published().await;
        cache.forget_notices(flush).await;
    }

    /// Holds a collective write, or else clears the way for the access. If it has found the place
    /// of an ordered write by then, it gives that.
    pub(super) async fn hold_collective(
        &self,
        call: Call<'_>,
        place: Result<&Selection, Ordered<'_>>,
        data: &mut Data,
    ) -> Result<ControlFlow<(), Option<Selection>>> {
        let (Call { routine, hints, .. }, len) = (call, data.size());
        let Collective { group, cache, .. } = &self.0.collective;
        let (has_independent, has_service) = cache.standing();
        if has_independent {
            let reach = place.ok().filter(|_| call.direction == Direction::Write);
            Box::pin(cache.clear_independent(&reach.map_or(0..u64::MAX, Selection::span))).await;
        }
        cache.clear_others().await;
        // A rank that has refused a call has not counted it.
        if group.take_failure() {
            self.0.pause.store(0, Relaxed);
        }
        let is_paused =
            || self.0.pause.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).is_ok();
        if call.direction == Direction::Read
            || hints.write_behind() == 0
            || !(has_service && cache.can_publish())
            || is_paused()
        {
            if self.0.has_published.load(Relaxed) {
                Box::pin(self.write_out_held(routine)).await?;
            }
            if let Err(error) = cache.unreported_failure() {
                return Err(Box::pin(group.refuse(routine, error)).await);
            }
            return Ok(ControlFlow::Continue(None));
        }
        let ((proposing, pause), mut packed) = (cache.propose(), Vec::new());
        let holding = self.holding((hints.write_behind(), pause), place, (data, &mut packed));
        let (keeping, offset) = call.propose(len, holding, place.err()).await?;
        let selection = place.cloned().or_else(|it| it.tiling.select(offset, len));
        self.0.pause.store(keeping.pause, Relaxed);
        if keeping.clearing != Clearing::None {
            Box::pin(self.clear_for(call, &keeping, &selection)).await?;
        }
        if !keeping.holds {
            if cache.is_local() && keeping.pause == 0 && pause == 0 {
                cache.judge_holding();
            }
            return match selection {
                Ok(selection) => Ok(ControlFlow::Continue(Some(selection))),
                Err(error) => Err(group.refuse(routine, error).await),
            };
        }
        // SAFETY: the bytes are only read, and outlive the data.
        let mut converted = (!packed.is_empty()).then(|| unsafe { Data::packed_in(&packed) });
        let span = selection.as_ref().map_or(0..0, Selection::span);
        let data = converted.as_mut().unwrap_or(data);
        // The other ranks have returned, and hear of this in their next call.
        let held = async { cache.hold(None, (&selection?, data), hints).await };
        if let Err(error) = held.await {
            cache.fail(span, error);
        }
        proposing.publish(keeping.footprint);
        self.0.has_published.store(true, Relaxed);
        if keeping.flushes_after && self.is_concurrent() {
            let (file, hints) = (self.clone(), *hints);
            let flush = async move {
                // Another thread of some rank may first need this rank's log to go out.
                file.0.collective.group.confirm(Routine::Flush, Ok(())).await?;
                file.write_logs(&hints, false).await;
                Ok(())
            };
            self.operation(Kind::Collective, flush).start(drop)?;
        }
        Ok(ControlFlow::Break(()))
    }

    /// Collective. Gets earlier writes out of the way of one that is about to be made or held.
    async fn clear_for(
        &self,
        Call { routine, hints, .. }: Call<'_>,
        Keeping { clearing, footprint, .. }: &Keeping,
        selection: &Result<Selection>,
    ) -> Result<()> {
        let Collective { group, cache, .. } = &self.0.collective;
        let Cover(overwritten) = match footprint {
            Some(new) if *clearing == Clearing::Discard && new.is_solid => {
                Cover::of_range(&new.span)
            }
            _ if *clearing == Clearing::Discard => {
                group
                    .agree(routine, selection.as_ref().map(Cover::of).map_err(Clone::clone), Ok)
                    .await?
            }
            _ => Cover(None),
        };
        let Some(ranges) = overwritten else {
            return self.clear(routine, hints, *clearing != Clearing::Forget).await;
        };
        cache.discard(&ranges).await;
        // No rank may write the new bytes while another could still write the old ones.
        group.confirm(routine, Ok(())).await
    }

    /// What this rank brings to the agreement. Data that needs converting ends up in `packed`,
    /// since a conversion after the agreement could fail with no other rank left to tell.
    fn holding(
        &self,
        (limit, pause): (u64, u32),
        place: Result<&Selection, Ordered<'_>>,
        (data, packed): (&mut Data, &mut Vec<u8>),
    ) -> Result<Holding> {
        let (Collective { store, cache, .. }, len) = (&self.0.collective, data.size());
        let status = cache.status()?;
        let like = place.cloned().or_else(|it| it.tiling.select(0, len))?;
        let copies = if data.unconverted().is_some() { 1 } else { 2 };
        let fit = cache.fits(&like, limit / copies)
            && place.err().is_none_or(|ordered| ordered.is_uniform)
            && !data.is_sequential()
            && (cache.has_all_listeners() || status.holds || cache.sees_messages());
        if fit && copies > 1 {
            *packed = data.packed(&store.observer)?;
        }
        let wanted = len + Log::overhead(&like) + limit / 8;
        let has_room = store.inode.process.held.used() + wanted <= limit;
        Ok(Holding {
            footprint: place.ok().filter(|_| len > 0).map(Footprint::of),
            fit,
            pause,
            holds: status.holds,
            published: status.bytes,
            must_flush: status.holds && (status.is_old || !has_room),
            can_discard: status.entries <= MOST_ENTRIES_TO_SEARCH,
            are_blocking: !Progress::is_current_thread() && self.0.queue.turn()(),
        })
    }
}
