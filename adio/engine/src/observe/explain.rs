//! The account of a file that `MPIO_EXPLAIN` prints at close: what ran, why, and where time went.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};

use super::{stats::Counter, trace};
use crate::{
    Direction,
    group::Merge,
    hints::Hints,
    plan::{Domains, Strategy},
};

/// How many aggregators are listed by rank.
const LISTED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) enum Method {
    TwoPhase,
    Records,
    List,
    Sieve,
    Mapping,
}

/// What a collective call did.
pub(crate) enum Decision<'a> {
    Independent,
    Combined,
    TwoPhase(&'a Domains, Strategy),
}

/// The open file that an account is about.
pub(crate) struct Subject<'a> {
    pub name: &'a str,
    pub driver: &'a str,
    pub ranks: usize,
    pub nodes: usize,
    pub aggregators: Vec<usize>,
}

impl Method {
    fn name(self) -> &'static str {
        match self {
            Method::TwoPhase => "two-phase I/O",
            Method::Records => "combining records",
            Method::List => "list I/O",
            Method::Sieve => "data sieving through a buffer",
            Method::Mapping => "data sieving through a mapping",
        }
    }
}

#[derive(Default, Encode, Decode)]
pub(crate) struct Account {
    counters: [u64; Counter::ALL.len()],
    bytes: BTreeMap<(Direction, Method), u64>,
    /// By direction and verdict: the most calls of any rank, and the last plan if they aggregated.
    decisions: BTreeMap<(Direction, String), (u64, Option<String>)>,
    pub events: Vec<trace::Event>,
    /// Events that came after the limit.
    pub dropped: u64,
}

impl Account {
    pub(super) fn count(&mut self, counter: Counter, amount: u64) {
        self.counters[counter as usize] += amount;
    }

    pub(super) fn note(&mut self, direction: Direction, method: Method, bytes: u64) {
        *self.bytes.entry((direction, method)).or_default() += bytes;
    }

    pub(super) fn explain(&mut self, direction: Direction, reason: &str, decision: Decision<'_>) {
        let (method, plan) = match decision {
            Decision::Independent => ("independent", None),
            Decision::Combined => ("combined at rank 0", None),
            Decision::TwoPhase(domains, strategy) => {
                let (name, cell, window) =
                    (strategy.name(), domains.cell_size(), domains.window_size());
                let rounds = domains.rounds();
                let unit = if rounds == 1 { "round" } else { "rounds" };
                (
                    "two-phase",
                    Some(format!(
                        "{name} domains in parts of {cell} bytes, {rounds} {unit}, windows of {window} bytes"
                    )),
                )
            }
        };
        let (calls, last) =
            self.decisions.entry((direction, format!("{method}, because {reason}"))).or_default();
        (*calls, *last) = (*calls + 1, plan);
    }

    pub(super) fn trace(&mut self, event: trace::Event) {
        if self.events.len() < trace::MAX_EVENTS {
            self.events.push(event)
        } else {
            self.dropped += 1
        }
    }

    pub(super) fn of_rank(mut self, rank: usize) -> Self {
        self.events.iter_mut().for_each(|event| event.rank = rank);
        self
    }

    /// The lines to print for the merged account of all ranks.
    pub fn describe(&self, file: &Subject<'_>, hints: &Hints) -> String {
        let Subject { name, driver, ranks, nodes, aggregators } = file;
        let total = |counter: Counter| self.counters[counter as usize];
        let listed: Vec<String> =
            aggregators.iter().take(LISTED).map(|rank| rank.to_string()).collect();
        let more = if aggregators.len() > LISTED { ", ..." } else { "" };
        let mut lines = vec![
            format!("{name:?}: driver {driver}, ranks {ranks}, nodes {nodes}"),
            format!("  aggregators: {} (ranks {}{more})", aggregators.len(), listed.join(", ")),
        ];
        for ((direction, verdict), (calls, plan)) in &self.decisions {
            lines.push(format!("  collective {direction} x{calls}: {verdict}"));
            lines.extend(plan.iter().map(|plan| format!("    {plan}")));
        }
        lines.extend(self.bytes.iter().map(|((direction, method), bytes)| {
            format!("  {direction}: {bytes} bytes by {}", method.name())
        }));
        let [read, written, calls] =
            [Counter::BytesRead, Counter::BytesWritten, Counter::SystemCalls].map(total);
        lines.push(format!(
            "  in all: {read} bytes read, {written} bytes written, {calls} system calls"
        ));
        let times = Counter::ALL.iter().filter(|counter| counter.is_time());
        let times: Vec<String> = times
            .map(|&counter| {
                format!("{} {:.3}", counter.name(), total(counter) as f64 / 1e6 / *ranks as f64)
            })
            .collect();
        lines.push(format!("  mean ms for a rank: {}", times.join(", ")));
        lines.extend(hints.ignored().iter().map(|reason| format!("  ignored: {reason}")));
        lines.iter().map(|line| format!("mpio: {line}\n")).collect()
    }
}

impl Merge for Account {
    fn merge(&mut self, mut next: Self) -> Result<(), String> {
        Counter::ALL
            .iter()
            .for_each(|&counter| self.count(counter, next.counters[counter as usize]));
        next.bytes
            .into_iter()
            .for_each(|((direction, method), bytes)| self.note(direction, method, bytes));
        for (key, decision) in next.decisions {
            let kept = self.decisions.entry(key).or_default();
            *kept = decision.max(std::mem::take(kept));
        }
        self.events.append(&mut next.events);
        self.dropped += next.dropped;
        Ok(())
    }
}
