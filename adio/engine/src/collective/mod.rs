//! Collective reads and writes, and two-phase I/O when they aggregate.
//!
//! A rank plays up to three parts at once. As a *contributor* it copies its bytes to or from the
//! node's shared windows. As a *steward* it passes finished windows on. As an *aggregator* it joins
//! the windows of several nodes and does their I/O. No part stops at an error, since others wait
//! for it; the ranks agree on the outcome at the end.

mod aggregator;
mod contributor;
mod coverage;
mod ordered;
mod records;
mod ring;
mod roll_call;
mod steward;
mod window_io;

use std::{ops::Range, sync::atomic::AtomicBool};

use futures_lite::future::zip;
pub(crate) use ordered::ordered;
use parking_lot::Mutex;
use records::Records;
use ring::{Ring, Slot};

use crate::{
    Direction,
    data::Data,
    hints::Switch,
    independent,
    node::Node,
    observe::{Decision, Method, stats::Counter},
    plan::{self, Aggregators, Census, Domains, Opening, Setting, Summary, Tuning},
    store::{self, Store},
    team::{All, Call, Team},
    view::Selection,
};
use mpio_base::{Result, buffer_pool};

const WIDE_GAP: u64 = 256 << 10;

/// What the ranks of one open have set up together.
pub(crate) struct Collective {
    pub team: Team,
    pub store: Store,
    pub node: Node,
    pub aggregators: Aggregators,
    pub setting: Setting,
    /// The node's aggregators, or else its leader.
    stewards: Vec<usize>,
    /// Made by the first call that aggregates.
    ring: Mutex<Option<Ring>>,
}

impl Collective {
    pub fn new(
        team: Team,
        store: Store,
        node: Node,
        aggregators: Aggregators,
        setting: Setting,
    ) -> Self {
        let mut stewards: Vec<usize> =
            aggregators.ranks().filter(|rank| node.ranks.binary_search(rank).is_ok()).collect();
        if stewards.is_empty() {
            stewards.push(node.leader());
        }
        Self { team, store, node, aggregators, setting, stewards, ring: Mutex::new(None) }
    }

    /// Returns how many bytes of this rank's selection lay before the end of the file.
    pub async fn transfer(
        &self,
        call: Call,
        direction: Direction,
        selection: &Selection,
        data: &mut Data,
        tuning: &Tuning,
    ) -> Result<u64> {
        let store = &self.store;
        let opening = match data.is_sequential() && selection.len > 0 {
            true => Opening::Alone("a conversion function takes its items in order"),
            false => plan::opening(direction, selection, tuning, self.setting, self.team.size),
        };
        let mine = match opening {
            Opening::Alone(reason) => {
                store.observer.explain(direction, reason, Decision::Independent);
                independent::transfer(store, direction, selection, data, tuning)
                    .map(|moved| (moved, Records::new()))
            }
            Opening::Record => {
                store.observer.explain(direction, "the records are small", Decision::Combined);
                records::pack(store, selection, data).map(|records| (selection.len, records))
            }
            Opening::Wait => Ok((0, Records::new())),
        };
        let rest = if opening == Opening::Wait { selection } else { &Selection::EMPTY };
        let moved = mine.as_ref().map_or(0, |(moved, _)| *moved);
        let mine = mine.map(|(_, records)| ((rest.len > 0).then(|| Summary::of(rest)), records));
        let decide = |(summary, records)| records::write(store, &records).map(|()| summary);
        match self.team.agree(call, mine, decide).await? {
            Some(summary) => Ok(moved
                + Box::pin(self.together(call, direction, rest, data, tuning, summary)).await?),
            None => Ok(moved),
        }
    }

    async fn together(
        &self,
        call: Call,
        direction: Direction,
        selection: &Selection,
        data: &mut Data,
        tuning: &Tuning,
        summary: Summary,
    ) -> Result<u64> {
        let (aggregates, mut reason) = summary.aggregates(direction, tuning, self.setting);
        let mut ring = None;
        if aggregates {
            ring = self.take_ring(call, tuning.window, summary.bytes).await?;
            reason = if ring.is_some() { reason } else { "there is no memory for windows" };
        }
        let moved = match &mut ring {
            Some(ring) => {
                let domains = Domains::new(
                    summary.span.clone(),
                    self.aggregators.count(),
                    tuning.window,
                    tuning.strategy,
                );
                self.store.observer.explain(
                    direction,
                    reason,
                    Decision::TwoPhase(&domains, tuning.strategy),
                );
                if direction == Direction::Write {
                    self.reserve(selection, &summary);
                }
                let mut phases = TwoPhase::new(self, direction, ring, domains, &summary, tuning);
                let moved = phases.run(call, selection, data).await;
                let windows = phases.windows.steps();
                ring.advance(windows);
                moved
            }
            None => {
                self.store.observer.explain(direction, reason, Decision::Independent);
                independent::transfer(&self.store, direction, selection, data, tuning)
            }
        };
        if ring.is_some() {
            *self.ring.lock() = ring;
        }
        self.team.confirm(call, moved.clone().map(drop)).await?;
        moved
    }

    /// Allocates ahead of a write that seems to leave no holes, since a later window's allocation
    /// would wait for the device behind the writeback of earlier ones. Ranks that overlap can hide
    /// holes from the sum of their bytes, so a rank vouches only for a span without wide gaps.
    fn reserve(&self, selection: &Selection, summary: &Summary) {
        if summary.bytes == summary.span.end - summary.span.start
            && selection.len > 0
            && selection.layout().widest_gap() < WIDE_GAP
            && self.stewards.contains(&self.team.rank)
        {
            self.store.reserve(selection.span());
        }
    }

    /// The ring, unless some rank cannot get the memory for it.
    async fn take_ring(&self, call: Call, window: u64, bytes: u64) -> Result<Option<Ring>> {
        let kept = self.ring.lock().take().filter(|ring| ring.window_size() == window);
        if kept.is_some() {
            return Ok(kept);
        }
        let ring = Ring::new(&self.team, &self.node, self.stewards.len(), window, bytes).await.ok();
        let All(everywhere) = self.team.agree(call, Ok(All(ring.is_some())), Ok).await?;
        Ok(ring.filter(|_| everywhere))
    }
}

/// One call that aggregates.
struct TwoPhase<'a> {
    file: &'a Collective,
    direction: Direction,
    ring: &'a Ring,
    domains: Domains,
    /// A bit of a bitmap stands for `2^shift` bytes.
    shift: u32,
    /// For the I/O of windows.
    tuning: Tuning,
    /// The steps in which this node takes part, with how many of its ranks.
    windows: Census,
    /// If this rank aggregates among several nodes: its rounds, with how many nodes.
    rounds: Census,
    /// After one transfer has failed, this rank attempts no more.
    failed: AtomicBool,
}

/// A window on its way through this node.
#[derive(Clone)]
struct Window<'a> {
    step: u64,
    /// Its number among the node's windows of this call.
    index: u64,
    range: Range<u64>,
    slot: Slot<'a>,
}

impl<'a> TwoPhase<'a> {
    fn new(
        file: &'a Collective,
        direction: Direction,
        ring: &'a Ring,
        domains: Domains,
        summary: &Summary,
        tuning: &Tuning,
    ) -> Self {
        let mut tuning = tuning.clone();
        let writes_back =
            store::starts_writeback(tuning.writeback, summary.bytes, file.setting.local);
        tuning.writeback = if writes_back { Switch::Enable } else { Switch::Disable };
        Self {
            file,
            direction,
            ring,
            shift: summary.alignment_bits.min(domains.alignment_bits()),
            domains,
            tuning,
            windows: Census::default(),
            rounds: Census::default(),
            failed: AtomicBool::new(false),
        }
    }

    async fn run(&mut self, call: Call, selection: &Selection, data: &mut Data) -> Result<u64> {
        let observer = &self.file.store.observer;
        observer.note(self.direction, Method::TwoPhase, selection.len);
        observer.count(Counter::Rounds, self.domains.rounds());
        let timer = observer.time(Counter::Planning);
        let mine = Census::of(selection, &self.domains);
        drop(timer);
        self.windows = self.count_node(&mine).await?;
        if self.file.setting.nodes > 1 {
            self.rounds = self.count_nodes(call).await?;
        }
        let (moved, (tended, aggregated)) =
            zip(self.contribute(&mine, selection, data), zip(self.tend(), self.aggregate())).await;
        buffer_pool::release();
        tended.and(aggregated).and(moved)
    }

    /// The node's windows that `wanted` picks by step, in order.
    fn windows(&self, wanted: impl Fn(u64) -> bool) -> impl Iterator<Item = Window<'_>> {
        let numbered = self.windows.iter().zip(0..).filter(move |((step, _), _)| wanted(*step));
        numbered.map(|((step, contributors), index)| Window {
            step,
            index,
            range: self.domains.window(step),
            slot: self.ring.slot(index, contributors),
        })
    }

    fn aggregator(&self, step: u64) -> usize {
        self.file.aggregators.rank(self.domains.aggregator(step))
    }

    /// The aggregator itself if it is on this node.
    fn steward(&self, step: u64) -> usize {
        let (aggregator, stewards) = (self.aggregator(step), &self.file.stewards);
        match self.file.node.ranks.binary_search(&aggregator) {
            Ok(_) => aggregator,
            Err(_) => stewards[self.domains.aggregator(step) % stewards.len()],
        }
    }

    /// Whether a window of this node is this rank's to read or write with no other node's part.
    fn is_private(&self, step: u64) -> bool {
        self.aggregator(step) == self.file.team.rank
            && self.rounds.count(self.domains.round(step)) <= 1
    }

    fn notify(&self, rank: usize) {
        let Team { comm, rank: me, .. } = &self.file.team;
        if rank == *me { comm.bell().ring() } else { comm.notify(rank) }
    }

    fn notify_node(&self) {
        self.file.node.ranks.iter().for_each(|&rank| self.notify(rank));
    }
}
