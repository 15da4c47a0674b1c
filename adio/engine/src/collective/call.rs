//! The course of a collective read or write.
//!
//! A rank whose part gains nothing from the others does it at once. All then make one
//! [agreement](super::agreement), with which most small calls end. Otherwise they make the same plan
//! from the sum of their parts, carry it out, and agree on the outcome.

use std::sync::atomic::Ordering::Relaxed;

use mpio_base::{Result, buffer_pool, wire::Bytes};

use super::{
    Collective, Holding, Keeping, Ordered,
    agreement::{Course, Parts, Sum, Verdict},
    lock_ahead::{announced, pieces},
    small::Blocks,
    two_phase::Part,
    write_log,
};
use crate::{
    access::{Data, Log, Selection},
    driver::Direction,
    group::Routine,
    independent,
    observe::{Decision, Method},
    plan::{self, AccessHints, Locking, Plan, Route, Shape, Stage},
    store::Request,
};

/// One rank's collective read or write.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub file: &'a Collective,
    pub routine: Routine,
    pub direction: Direction,
    pub hints: &'a AccessHints,
}

impl Call<'_> {
    /// Returns how many bytes of this rank's selection lay before the end of the file.
    pub async fn at(&self, selection: &Selection, data: &mut Data) -> Result<u64> {
        let converted = data.unconverted().is_none();
        let stage = Stage::Own { converted, in_order: data.is_sequential() };
        let mut shape = (selection.len > 0).then(|| Shape::of(selection));
        let plan = shape.as_ref().map(|shape| self.plan(stage, shape));
        let (mut rest, mut moved, nothing) = (selection, Ok(0), Selection::EMPTY);
        if let Some(plan) = plan.filter(|plan| plan.route == Route::Independent) {
            moved = self.alone(plan, &mut Part::Selected(selection, data)).await;
            (rest, shape) = (&nothing, None);
        }
        let is_small = plan.is_none_or(|plan| plan.route != Route::TwoPhase);
        if is_small && self.file.group.rank > 0 && shape.as_ref().is_some_and(|it| it.blocks > 1) {
            moved = self.yield_lease().await.and(moved);
        }
        let (stage, all) = loop {
            let sends = self.is_write() && !self.file.withholds.load(Relaxed);
            let blocks =
                moved.clone().and_then(|_| self.blocks(rest.len, (is_small, sends), rest, data));
            let mine =
                blocks.map(|blocks| Sum::new(rest.len, Parts { shape: shape.clone(), blocks }));
            match self.agree(mine, None).await?.answer {
                Course::Done(Bytes(bytes), end_of_file) => {
                    return Ok(moved? + self.receive(&bytes, rest.position_at(end_of_file), data)?);
                }
                Course::Plan(all) => break (Stage::All { combined: false }, all),
                Course::Apart(all) => {
                    self.file.withholds.fetch_or(self.is_write(), Relaxed);
                    break (Stage::Apart, all);
                }
                Course::Resend => self.file.withholds.store(false, Relaxed),
                Course::Place => unreachable!("the call is not ordered"),
            }
        };
        Ok(moved? + Box::pin(self.together((stage, &all), Part::Selected(rest, data))).await?)
    }

    /// The same for an ordered call.
    pub async fn ordered(&self, ordered: Ordered<'_>, data: &mut Data) -> Result<u64> {
        let (len, stage) =
            (data.size(), Stage::Ordered { converted: data.unconverted().is_none() });
        let is_small =
            ordered.is_uniform && self.plan(stage, &Shape::block(0, len)).route == Route::Combined;
        let blocks = self.blocks(len, (is_small, self.is_write()), &Selection::EMPTY, data);
        let mine = blocks.map(|blocks| Sum::new(len, Parts { shape: None, blocks }));
        let Verdict { answer, offset, .. } = self.agree(mine, Some(ordered)).await?;
        match answer {
            Course::Done(..) if self.is_write() => self.receive(&[], len, data),
            Course::Done(Bytes(bytes), _) => {
                let moved = self.receive(&bytes, bytes.len() as u64, data);
                buffer_pool::give(bytes);
                moved
            }
            _ => match ordered.tiling.select(offset, len) {
                Ok(selection) => Box::pin(self.at(&selection, data)).await,
                Err(error) => Err(self.file.group.refuse(self.routine, error).await),
            },
        }
    }

    /// Agrees on whether the ranks hold their parts of a write. If it is ordered, this also gives
    /// the rank's offset.
    pub async fn propose(
        &self,
        len: u64,
        holding: Result<Holding>,
        ordered: Option<Ordered<'_>>,
    ) -> Result<(Keeping, i64)> {
        let verdict = self.agree(holding.map(|it| Sum::new(len, it)), ordered).await?;
        Ok((verdict.answer, verdict.offset))
    }

    /// Writes what the ranks have held. Gives the span of all their logs with an error.
    pub async fn write_logs(
        &self,
        log: &Log,
    ) -> Result<(), (std::ops::Range<u64>, mpio_base::Error)> {
        let shape = (!log.is_empty()).then(|| Shape::of_log(log));
        let mine = Sum::new(log.bytes, Parts { shape, blocks: None });
        match self.agree(Ok(mine), None).await.map_err(|error| (log.span.clone(), error))?.answer {
            Course::Plan(all) => {
                let written =
                    self.together((Stage::All { combined: false }, &all), Part::Held(log));
                written.await.map(drop).map_err(|it| (all.span, it))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn is_write(&self) -> bool {
        self.direction == Direction::Write
    }

    #[inline(always)]
    pub(super) fn plan(&self, stage: Stage, shape: &Shape) -> Plan {
        plan::plan(self.direction, stage, shape, &self.file.store.platform, self.hints)
    }

    #[inline(always)]
    fn blocks(
        &self,
        len: u64,
        (is_small, sends_bytes): (bool, bool),
        place: &Selection,
        data: &mut Data,
    ) -> Result<Option<Blocks>> {
        let mut blocks = is_small.then(Blocks::default);
        if let Some(blocks) = blocks.as_mut().filter(|_| len > 0) {
            blocks.add(place);
            if sends_bytes {
                blocks.bytes = Bytes(data.packed(&self.file.store.observer)?);
            }
        }
        Ok(blocks)
    }

    /// Ends a part that rank 0 has done, of which `moved` bytes lay before the end of the file.
    #[inline]
    fn receive(&self, bytes: &[u8], moved: u64, data: &mut Data) -> Result<u64> {
        let observer = &self.file.store.observer;
        if moved > 0 {
            observer.explain(self.direction, "the ranks' parts are small", Decision::Combined);
            observer.note(self.direction, Method::Records, moved);
            if !self.is_write() {
                data.unpack(0, &bytes[..moved as usize], observer)?;
            }
        }
        Ok(moved)
    }

    async fn alone(&self, plan: Plan, part: &mut Part<'_>) -> Result<u64> {
        let store = &self.file.store;
        match part {
            Part::Selected(selection, data) => {
                store.observer.explain(self.direction, plan.reason, Decision::Independent);
                let (selection, unit) = (*selection, store.platform.profile.unit);
                let transfer = independent::transfer(store, &plan, selection, data);
                announced((store, &plan), || pieces(selection, unit), transfer).await
            }
            Part::Held(log) => {
                let written =
                    store.progress.begin_on_worker(write_log(store, &plan, self.hints, log));
                Box::pin(written).await?;
                store.submit(Request::Push).await
            }
        }
    }

    async fn together(&self, (stage, all): (Stage, &Shape), mut part: Part<'_>) -> Result<u64> {
        let (file, plan) = (self.file, self.plan(stage, all));
        let yielded = if plan.may_modify(all) { self.yield_lease().await } else { Ok(()) };
        let aggregated = file.two_phase(self.routine, (plan, all, self.hints), &mut part).await?;
        let is_aggregated = aggregated.is_some();
        let mut moved = match aggregated {
            Some(moved) => moved,
            None => self.alone(plan.without_windows(), &mut part).await,
        };
        // A small write that rank 0 has left to the ranks becomes visible to all, as a combined one does.
        let is_shown = is_aggregated || stage == Stage::Apart;
        if is_shown {
            moved = self.after_acting_for_others(moved).await;
        }
        let (mine, fenced) =
            (yielded.and(moved.clone().map(drop)), is_aggregated && plan.may_modify(all));
        let unfence =
            async |()| if fenced { file.store.order(Request::Unfence).await } else { Ok(()) };
        let confirmed = file.group.agree_async(self.routine, mine, unfence).await;
        if confirmed.is_err() {
            // The failure of the write is the one to report.
            let _ = unfence(()).await;
        }
        if is_aggregated {
            file.rest_ring();
        }
        if is_shown && self.is_write() {
            file.expire().await;
        }
        confirmed.and(moved)
    }

    /// So that a rank which is about to read, modify and write need not wait for this one's term.
    async fn yield_lease(&self) -> Result<()> {
        let store = &self.file.store;
        match self.is_write() && store.platform.locking == Locking::WritesAndSieves {
            true => store.order(Request::Yield).await,
            false => Ok(()),
        }
    }

    /// The owners of the bytes that this rank has written may read or overwrite them next.
    pub(super) async fn after_acting_for_others<T>(&self, outcome: Result<T>) -> Result<T> {
        if !self.is_write() || !self.file.store.platform.has_several_caches() {
            return outcome;
        }
        let flushed = self.file.flush().await;
        outcome.and_then(|outcome| flushed.map(|_| outcome))
    }
}
