//! One call of two-phase I/O.
//!
//! A rank plays up to three parts at once. As a *contributor* it copies its bytes to or from the
//! node's shared windows. As a *forwarder* it passes complete windows on to their aggregators. As an
//! *aggregator* it joins the windows of all nodes and does their I/O. No part stops at an error,
//! since others wait for it; the ranks agree on the outcome at the end.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU64},
};

use futures_lite::future::zip;
use mpio_base::Result;
use parking_lot::Mutex;

use super::{
    coverage::Mask,
    lock_ahead::announced,
    participants::Collective,
    ring::{Claim, Ring, Slot},
};
use crate::{
    access::{Data, Log, Selection},
    driver::Direction,
    group::Routine,
    observe::{Decision, Method, Observer, stats::Counter},
    plan::{AccessHints, Domains, Plan, Route, Shape, StepCounts},
    store::Request,
};

/// Ranks that overlap can hide holes from the sum of their bytes, but only narrow ones if no rank's
/// own gaps are this wide.
const WIDE_GAP: u64 = 256 << 10;

/// What one rank has for a call.
pub(super) enum Part<'a> {
    Selected(&'a Selection, &'a mut Data),
    Held(&'a Log),
}

pub(super) struct TwoPhase<'a> {
    pub file: &'a Collective,
    pub plan: Plan,
    ring: &'a Ring,
    pub domains: Domains,
    /// A bit of a bitmap stands for `2^shift` bytes.
    pub shift: u32,
    /// Which aggregator this rank is, if any.
    index: Option<usize>,
    /// The node's aggregators, or else its leader.
    forwarders: Vec<usize>,
    /// The steps in which this node takes part, with how many of its ranks.
    pub windows: StepCounts,
    /// If this rank aggregates among several nodes: its rounds, with how many nodes.
    rounds: StepCounts,
    /// What this rank as a forwarder offers to itself as an aggregator.
    pub own_offers: Mutex<VecDeque<(u64, Mask, Claim)>>,
    /// Until then, it may keep further windows for itself.
    pub has_forwarded: AtomicBool,
}

/// A window on its way through this node.
pub(super) struct Window<'a> {
    pub step: u64,
    pub range: Range<u64>,
    pub slot: Slot<'a>,
}

impl<'a> Window<'a> {
    pub fn bitmap(&self, shift: u32) -> &'a [AtomicU64] {
        self.slot.bitmap((self.range.end - self.range.start) >> shift)
    }
}

impl Collective {
    /// Collective. Gives `None` if the plan takes another route, or some node has no memory for it.
    pub(super) async fn two_phase(
        &self,
        routine: Routine,
        (mut plan, shape, hints): (Plan, &Shape, &AccessHints),
        part: &mut Part<'_>,
    ) -> Result<Option<Result<u64>>> {
        if plan.route != Route::TwoPhase {
            return Ok(None);
        }
        let window = hints.window;
        let Some(mut ring) = self.take_ring((routine, plan.direction), window).await? else {
            return Ok(None);
        };
        if self.group.rank == self.node.leader() {
            ring.wake(shape.bytes);
        }
        let fence = |()| self.store.submit(Request::Fence(shape.span.clone()));
        if plan.may_fence(shape, &self.store.platform, window)
            && self.group.agree_async(routine, Ok(()), fence).await? == 1
        {
            plan = plan.fenced();
        }
        let aggregators = self.aggregators.count(plan.direction);
        ring.bytes = ring.bytes.saturating_add(shape.bytes);
        let (strategy, window) = hints.division(
            (plan.direction, shape),
            (aggregators, ring.bytes),
            &self.store.platform,
        );
        let domains = Domains::new(shape.span.clone(), aggregators, window, strategy);
        let decision = Decision::TwoPhase(&domains, strategy);
        self.store.observer.explain(plan.direction, plan.reason, decision);
        let mut call = TwoPhase::new(self, (plan, domains), &ring, (shape, part));
        let moved = call.run(routine, part).await;
        let windows = call.windows.steps();
        drop(call);
        ring.advance(windows);
        *self.ring.lock() = Some(ring);
        Ok(Some(moved))
    }
}

impl<'a> TwoPhase<'a> {
    fn new(
        file: &'a Collective,
        (plan, domains): (Plan, Domains),
        ring: &'a Ring,
        (all, own): (&Shape, &Part<'_>),
    ) -> Self {
        let is_dense = plan.direction == Direction::Write && all.bytes == all.extent();
        let dense = match own {
            Part::Selected(own, _) if is_dense && own.layout().widest_gap() < WIDE_GAP => {
                own.span()
            }
            _ => 0..0,
        };
        Self {
            file,
            plan: Plan { dense: (dense.start, dense.end), ..plan },
            ring,
            shift: all.alignment_bits.min(domains.alignment_bits()),
            domains,
            index: file.aggregators.ranks(plan.direction).position(|it| it == file.group.rank),
            forwarders: file.forwarders(plan.direction),
            windows: StepCounts::default(),
            rounds: StepCounts::default(),
            own_offers: Mutex::default(),
            has_forwarded: false.into(),
        }
    }

    /// Returns how many bytes of this rank's selection lay before the end of the file.
    async fn run(&mut self, routine: Routine, part: &mut Part<'_>) -> Result<u64> {
        let observer = self.observer();
        observer.count(Counter::Rounds, self.domains.rounds());
        let timer = observer.time(Counter::Planning);
        let (mine, index) = match *part {
            Part::Selected(selection, _) => {
                observer.note(self.plan.direction, Method::TwoPhase, selection.len);
                (StepCounts::of(selection, &self.domains), None)
            }
            Part::Held(log) => {
                let index = log.index(self.domains.window_at());
                (index.windows().collect(), Some(index))
            }
        };
        drop(timer);
        self.windows = self.count_node(&mine).await?;
        if self.file.store.platform.nodes > 1 {
            self.rounds = self.count_nodes(routine).await?;
        }
        let contribute = async {
            match (part, &index) {
                (Part::Selected(selection, data), _) => {
                    self.contribute(&mine, selection, data).await
                }
                (_, index) => {
                    self.contribute_log(&mine, index.as_ref().expect("it was made above")).await;
                    Ok(0)
                }
            }
        };
        let windows = || self.own_steps().map(|step| self.domains.window(step));
        let aggregate = announced((&self.file.store, &self.plan), windows, self.aggregate());
        let (moved, ((), aggregated)) = zip(contribute, zip(self.forward(), aggregate)).await;
        aggregated.and(moved)
    }

    pub fn observer(&self) -> &'a Observer {
        &self.file.store.observer
    }

    /// The node's windows that `wanted` picks by step, in order.
    pub fn windows(&self, wanted: impl Fn(u64) -> bool) -> impl Iterator<Item = Window<'_>> {
        let numbered = self.windows.iter().zip(0..).filter(move |((step, _), _)| wanted(*step));
        numbered.map(|((step, contributors), index)| Window {
            step,
            range: self.domains.window(step),
            slot: self.ring.slot(index, contributors),
        })
    }

    /// The steps whose windows this rank aggregates.
    pub fn own_steps(&self) -> impl Iterator<Item = u64> {
        let (rank, is_alone) = (self.file.group.rank, self.file.store.platform.nodes == 1);
        let on_node = self.windows.iter().take(if is_alone { usize::MAX } else { 0 });
        let across =
            self.rounds.iter().filter_map(|(round, _)| Some(self.domains.step(round, self.index?)));
        on_node
            .map(|(step, _)| step)
            .filter(move |step| self.aggregator(*step) == rank)
            .chain(across)
    }

    /// How many nodes have a share in a window that this rank aggregates.
    pub fn nodes_in(&self, step: u64) -> usize {
        self.rounds.count(self.domains.round(step)).max(1) as usize
    }

    pub fn aggregator(&self, step: u64) -> usize {
        self.file.aggregators.rank(self.domains.aggregator(step))
    }

    /// Whether this rank, as the forwarder of a window that has this mask, does its I/O itself.
    pub fn keeps(&self, window: &Window<'_>, mask: &Mask) -> bool {
        let is_whole = || mask.size() as u64 == window.range.end - window.range.start;
        self.plan.keeps_whole_windows && self.index.is_some() && is_whole()
    }

    /// The aggregator itself if it is on this node.
    pub fn forwarder(&self, step: u64) -> usize {
        let aggregator = self.aggregator(step);
        match self.file.node.has(aggregator) {
            true => aggregator,
            false => self.forwarders[self.domains.aggregator(step) % self.forwarders.len()],
        }
    }

    /// Gives a window back to the node: to be filled again, or after a read to be copied from.
    pub fn finish(&self, claim: Claim, end_of_file: u64) {
        match self.plan.direction {
            Direction::Read => claim.publish(end_of_file),
            Direction::Write => claim.release(),
        }
        self.notify_node();
    }

    pub fn notify(&self, rank: usize) {
        let group = &self.file.group;
        if rank == group.rank { group.comm.bell().ring() } else { group.comm.notify(rank) }
    }

    pub fn notify_node(&self) {
        self.file.node.ranks.iter().for_each(|&rank| self.notify(rank));
    }
}
