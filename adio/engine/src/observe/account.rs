//! The sums of a file's events that `MPIO_EXPLAIN` prints: which calls were made, what the engine
//! did and why, and where the time went. Its size does not depend on the number of calls.

use std::collections::{BTreeMap, BTreeSet};

use bincode::{Decode, Encode};
use mpio_record::{Action, Call, Direction, Method, Routine};

use super::stats::Counter;

/// The most complaints about hints that are kept.
const MOST_IGNORED: usize = 64;

#[derive(Default, Encode, Decode)]
pub(crate) struct Account {
    counters: [u64; Counter::ALL.len()],
    /// By direction: the requests that moved data, and their bytes.
    transfers: [[u64; 2]; 2],
    accesses: BTreeMap<Routine, Sizes>,
    /// The other calls, by name.
    others: BTreeMap<String, u64>,
    bytes: BTreeMap<(Direction, Method), u64>,
    /// By direction and verdict: the most calls of any rank, and the last plan if they aggregated.
    decisions: BTreeMap<(Direction, String), (u64, Option<String>)>,
    ignored: BTreeSet<String>,
    /// Why the cache does less than its hints ask.
    pub(super) limits: BTreeSet<String>,
    /// Whether a rank had more events than a trace takes.
    pub(super) is_cut: bool,
}

#[derive(Clone, Copy, Encode, Decode)]
struct Sizes {
    calls: u64,
    bytes: u64,
    least: u64,
    most: u64,
}

impl Account {
    pub(super) fn count(&mut self, counter: Counter, amount: u64) {
        self.counters[counter as usize] += amount;
    }

    pub(super) fn transfer(&mut self, direction: Direction, more: [u64; 2]) {
        self.transfers[direction as usize]
            .iter_mut()
            .zip(more)
            .for_each(|(sum, more)| *sum += more);
    }

    pub(super) fn note(&mut self, direction: Direction, method: Method, bytes: u64) {
        *self.bytes.entry((direction, method)).or_default() += bytes;
    }

    pub(super) fn decide(&mut self, direction: Direction, verdict: String, plan: Option<String>) {
        let (calls, last) = self.decisions.entry((direction, verdict)).or_default();
        (*calls, *last) = (*calls + 1, plan);
    }

    pub(super) fn call(&mut self, call: &Call, ranks: u32) {
        // A read or a write counts its own waiting.
        if ranks > 1
            && call.action.is_collective()
            && !matches!(call.action, Action::Access(_) | Action::Open(_))
        {
            let work = call.work.exchange + call.work.storage;
            self.count(Counter::Waiting, call.nanoseconds.saturating_sub(work));
        }
        let hints = match &call.action {
            Action::Access(access) if !call.has_failed => {
                let bytes = access.bytes;
                return self
                    .access(access.routine, Sizes { calls: 1, bytes, least: bytes, most: bytes });
            }
            Action::Open(open) => return self.ignore(&open.hints.ignored),
            Action::SetView(view) => &view.1.ignored[..],
            Action::SetInfo(hints) => &hints.ignored,
            _ => &[],
        };
        self.ignore(hints);
        let name =
            format!("{}{}", if call.has_failed { "failed " } else { "" }, call.action.name());
        *self.others.entry(name).or_default() += 1;
    }

    fn access(&mut self, routine: Routine, more: Sizes) {
        let sizes = self.accesses.entry(routine).or_insert(Sizes { calls: 0, bytes: 0, ..more });
        (sizes.calls, sizes.bytes) =
            (sizes.calls + more.calls, sizes.bytes.saturating_add(more.bytes));
        (sizes.least, sizes.most) = (sizes.least.min(more.least), sizes.most.max(more.most));
    }

    fn ignore<'a>(&mut self, reasons: impl IntoIterator<Item = &'a String>) {
        let room = MOST_IGNORED.saturating_sub(self.ignored.len());
        self.ignored.extend(reasons.into_iter().take(room).cloned());
    }

    /// Takes in the account of another rank, which has made the same collective calls.
    pub fn join_rank(&mut self, other: Account) {
        self.join(other, u64::max);
    }

    /// Takes in the account of a later open.
    pub(super) fn join_open(&mut self, other: Account) {
        self.join(other, u64::saturating_add);
    }

    fn join(&mut self, other: Account, collective_calls: fn(u64, u64) -> u64) {
        Counter::ALL.iter().for_each(|&it| self.count(it, other.counters[it as usize]));
        Direction::BOTH.into_iter().for_each(|it| self.transfer(it, other.transfers[it as usize]));
        other.accesses.into_iter().for_each(|(routine, sizes)| self.access(routine, sizes));
        other
            .others
            .into_iter()
            .for_each(|(name, calls)| *self.others.entry(name).or_default() += calls);
        other
            .bytes
            .into_iter()
            .for_each(|((direction, method), it)| self.note(direction, method, it));
        for (key, (calls, plan)) in other.decisions {
            let kept = self.decisions.entry(key).or_default();
            *kept = (collective_calls(kept.0, calls), plan.or(kept.1.take()));
        }
        self.ignore(&other.ignored);
        self.limits.extend(other.limits);
        self.is_cut |= other.is_cut;
    }

    /// The lines for an account of so many ranks.
    pub(super) fn describe(&self, ranks: u32) -> Vec<String> {
        let total = |counter: Counter| self.counters[counter as usize];
        let mut lines = Vec::from_iter(self.accesses.iter().map(|(it, sizes)| sizes.describe(*it)));
        if !self.others.is_empty() {
            let others = self.others.iter().map(|(name, calls)| format!("{calls} {name}"));
            lines.push(format!("other calls: {}", Vec::from_iter(others).join(", ")));
        }
        for ((direction, verdict), (calls, plan)) in &self.decisions {
            lines.push(format!("collective {direction} x{calls}: {verdict}"));
            lines.extend(plan.iter().map(|plan| format!("  {plan}")));
        }
        lines.extend(self.bytes.iter().map(|((direction, method), bytes)| {
            format!("{direction}: {bytes} bytes by {}", method.name())
        }));
        let ([[reads, read], [writes, written]], calls) =
            (self.transfers, total(Counter::SystemCalls));
        lines.push(format!("requests: {reads} to read, {writes} to write"));
        lines.push(format!(
            "in all: {read} bytes read, {written} bytes written, {calls} system calls"
        ));
        let times = Counter::ALL.iter().filter(|counter| counter.is_time()).map(|&counter| {
            format!("{} {:.3}", counter.name(), total(counter) as f64 / 1e6 / f64::from(ranks))
        });
        lines.push(format!("mean ms for a rank: {}", Vec::from_iter(times).join(", ")));
        lines.extend(self.limits.iter().map(|reason| format!("cache: {reason}")));
        lines.extend(self.ignored.iter().map(|reason| format!("ignored: {reason}")));
        lines
    }
}

impl Sizes {
    fn describe(&self, routine: Routine) -> String {
        let Self { calls, bytes, least, most } = *self;
        let manner = if routine.is_collective { "collective" } else { "independent" };
        let sizes = match least == most {
            true => format!("{most} bytes"),
            false => format!("{least} to {most} bytes, {} on average", bytes / calls),
        };
        let plural = if calls == 1 { "" } else { "s" };
        format!("{calls} {manner} {}{plural} of {sizes} ({routine})", routine.direction)
    }
}
