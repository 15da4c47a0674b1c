//! Holding a collective write, and writing the logs of all ranks together.

use std::{ops::Range, sync::Arc};

use bincode::{Decode, Encode};
use mpio_base::{Progress, Result, until};

use super::{Clients, WriteBehind, cache::DENSE_ENOUGH, footprint::Footprint};
use crate::{
    access::{Data, Log, Selection},
    collective::{Collective, Ordered},
    driver::Direction,
    group::{All, Merge, Routine},
    independent,
    plan::{self, Exclusion, Shape, Stage, Tuning},
};

/// The collective calls on a file with write-behind.
#[derive(Clone, Copy)]
pub(crate) struct Flush<'a> {
    pub file: &'a Collective,
    pub behind: &'a Arc<WriteBehind>,
    pub tuning: &'a Tuning,
}

/// What has become of a collective write.
pub(crate) enum Held {
    /// It is held. If the flag is set, all ranks are to start [`Flush::now`] in the background.
    Yes { should_flush: bool },
    /// It is too large, or HDF5 or PnetCDF may have made it. Nothing is held any more, and the
    /// selection is still to be written.
    No(Result<Selection>),
}

/// The parts of a rank and of all below it.
#[derive(Encode, Decode)]
struct Parts {
    len: u64,
    /// What an ordered call takes of the shared file pointer.
    etypes: i64,
    has_moved: bool,
    footprint: Option<Footprint>,
    /// Of the independent writes that the ranks hold.
    independent: Option<Footprint>,
    fit: bool,
    /// Whether some rank holds anything.
    holds: bool,
    /// Whether some rank has no room, or has held its writes for long.
    must_flush: bool,
    /// Whether all ranks are in a blocking call, so that a flush would be the next in all queues.
    are_blocking: bool,
}

#[derive(Clone, Copy, Encode, Decode)]
struct Verdict {
    /// In an ordered call, where the records of a rank and of all below it start, in etypes.
    offset: i64,
    /// Where an ordered call leaves the shared file pointer.
    end: i64,
    flushes_first: bool,
    holds: bool,
    flushes_after: bool,
}

impl Flush<'_> {
    /// Collective. Returns when all that any rank holds is in the file.
    pub async fn all(self, routine: Routine, earlier: Result<()>) -> Result<()> {
        let mine = earlier.map(|()| All(!self.behind.status().holds));
        let All(are_empty) = self.file.group.agree(routine, mine, Ok).await?;
        self.behind.footprints.lock().clear();
        if are_empty { Ok(()) } else { self.confirmed(routine).await }
    }

    async fn confirmed(self, routine: Routine) -> Result<()> {
        Box::pin(self.now()).await;
        self.file.group.confirm(routine, self.behind.news()).await
    }

    /// The same once all ranks are known to be on their way here. Other threads of a rank may wait
    /// for its log, and so must not depend on whether another rank makes a call. A failure is
    /// kept for a later call to return.
    pub async fn now(self) {
        let (group, store) = (&self.file.group, &self.file.store);
        let outgoing = Arc::new(until(|| self.behind.try_take()).await);
        let writing = store.enter_collective_write();
        let shape = (!outgoing.log.is_empty()).then(|| Shape::of_log(&outgoing.log));
        let plan = |shape: &Shape, busy| {
            let stage = Stage::All { combined: false, busy };
            plan::plan(Direction::Write, stage, shape, &store.setting, self.tuning)
        };
        let decide = |(shape, All(is_idle)): (Option<Shape>, All)| async move {
            if let Some(shape) = &shape {
                store.set_lease(plan(shape, !is_idle).exclusion != Exclusion::Always).await?;
            }
            Ok((shape, !is_idle))
        };
        let mine = Ok((shape.clone(), All(!writing.is_busy)));
        let (span, written) = match group.agree_async(Routine::Flush, mine, decide).await {
            Ok((None, _)) => return,
            Ok((Some(all), busy)) => {
                let log = Arc::clone(&outgoing);
                let written =
                    self.file.write_logs((plan(&all, busy), &all, self.tuning), log).await;
                (Some(all.span), written)
            }
            Err(error) => (shape.map(|own| own.span), Err(error)),
        };
        if let (Some(span), Err(error)) = (span, written) {
            self.behind.fail(span, error);
        }
    }

    /// Collective. The ranks agree on whether they hold their parts, and exchange no data.
    pub async fn write(
        self,
        routine: Routine,
        place: Result<&Selection, Ordered<'_>>,
        data: &mut Data,
    ) -> Result<Held> {
        let (group, limit, len) = (&self.file.group, self.tuning.write_behind(), data.size());
        let ordered = place.err();
        let first = ordered.map(|it| it.tiling.select(0, len)).transpose();
        let mut packed = Vec::new();
        let mine = self.behind.news().and(first).and_then(|first| {
            let like = first.as_ref().or(place.ok()).expect("it is ordered or it is not");
            // A conversion after the agreement could fail with no other rank left to tell.
            let copies = if data.unconverted().is_some() { 1 } else { 2 };
            let fit = WriteBehind::fits(like, limit / copies) && !Clients::loaded().skip_syncs();
            if fit && copies > 1 {
                packed = data.packed(self.file.store.observer())?;
            }
            let status = self.behind.status();
            let has_room =
                self.behind.process().has_room(len + Log::overhead(like) + limit / 8, limit);
            Ok(Parts {
                len,
                etypes: ordered.map_or(0, |it| len / it.tiling.etype_size.max(1)) as i64,
                has_moved: ordered.is_some_and(|it| it.pointer.has_moved()),
                footprint: place.ok().filter(|_| len > 0).map(Footprint::of),
                independent: Some(status.independent)
                    .filter(|it| !it.is_empty())
                    .map(Footprint::solid),
                fit,
                holds: status.holds,
                must_flush: status.holds && (status.is_old || !has_room),
                are_blocking: !Progress::is_current_thread(),
            })
        });
        let mut starts = Vec::new();
        let merge = |parts: &mut Parts, next: Parts| {
            starts.push(parts.etypes);
            parts.etypes = parts.etypes.saturating_add(next.etypes);
            parts.len = parts.len.saturating_add(next.len);
            parts.has_moved |= next.has_moved;
            parts.fit &= next.fit;
            parts.holds |= next.holds;
            parts.must_flush |= next.must_flush;
            parts.are_blocking &= next.are_blocking;
            parts.footprint.merge(next.footprint).and(parts.independent.merge(next.independent))
        };
        let reduced = group.reduce(routine, mine, merge).await;
        let split = |verdict: &mut Verdict, child: usize| Verdict {
            offset: verdict.offset.saturating_add(starts[child]),
            ..*verdict
        };
        let decide = |parts| std::future::ready(self.decide(parts, ordered));
        let verdict = group.broadcast(routine, reduced, decide, split).await?;
        ordered.inspect(|ordered| ordered.pointer.follow(verdict.end));

        if verdict.flushes_first {
            self.confirmed(routine).await?;
        }
        let selection = place.cloned().or_else(|it| it.tiling.select(verdict.offset, len));
        if !verdict.holds {
            return Ok(Held::No(selection));
        }
        // SAFETY: the bytes are only read, and outlive the data.
        let mut converted = (!packed.is_empty()).then(|| unsafe { Data::packed_in(&packed) });
        let (behind, tuning) = (Arc::clone(self.behind), *self.tuning);
        let hold = move |_: &_, selection: &Selection, data: &mut Data| {
            behind.hold((selection, data), &tuning, false).map(|()| len)
        };
        let span = selection.as_ref().map_or(0..0, Selection::span);
        let held = async {
            let access = (&selection?, converted.as_mut().unwrap_or(data));
            independent::run(&self.file.store, false, access, hold).await
        };
        // The other ranks have returned, and hear of this in their next call.
        if let Err(error) = held.await {
            self.behind.fail(span, error);
        }
        Ok(Held::Yes { should_flush: verdict.flushes_after })
    }

    /// Rank 0's part.
    fn decide(self, parts: Parts, ordered: Option<Ordered<'_>>) -> Result<Verdict> {
        let (mut offset, mut footprint) = (0, parts.footprint);
        if let Some(Ordered { tiling, is_uniform, pointer }) = ordered {
            offset = pointer.claim(parts.etypes, parts.has_moved)?;
            let span =
                if is_uniform { tiling.select(offset, parts.len)?.span() } else { 0..u64::MAX };
            footprint = Some(Footprint::solid(span));
        }
        let mut footprints = self.behind.footprints.lock();
        let overwrites = footprint.as_ref().is_some_and(|new| {
            footprints.may_overlap(new) || parts.independent.is_some_and(|it| it.may_overlap(new))
        });
        let flushes_first = parts.holds && (overwrites || parts.must_flush || !parts.fit);
        let extent = |Range { start, end }: &Range<u64>| end - start;
        let is_dense =
            footprint.as_ref().is_some_and(|it| parts.len >= extent(&it.span).max(DENSE_ENOUGH));
        if flushes_first || !parts.holds {
            footprints.clear();
        }
        footprint.filter(|_| parts.fit).into_iter().for_each(|new| footprints.add(new));
        let flushes_after = is_dense && parts.are_blocking;
        let end = offset.saturating_add(parts.etypes);
        Ok(Verdict { offset, end, flushes_first, holds: parts.fit, flushes_after })
    }
}
