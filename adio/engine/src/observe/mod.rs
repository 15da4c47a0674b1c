//! Seeing what the engine does: counters, `MPIO_RECORD`, `MPIO_TRACE` and `MPIO_EXPLAIN`.
//!
//! The engine tells an [`Observer`] of its work. If one of the variables is set, that has a
//! [`Watch`], which is also told of each call, and which feeds all three. A rank writes its own
//! events as it goes. Only sums, whose size is bounded, ever travel to another rank.

mod account;
mod busy;
mod event;
mod explain;
mod record;
pub mod stats;
mod stream;
mod trace;
mod watch;

use std::{
    cell::Cell,
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

pub(crate) use account::Account;
use busy::Busy;
use event::Phase;
pub(crate) use event::now;
pub(crate) use explain::Heading;
use mpio_base::Identity;
pub(crate) use mpio_record::Method;
use stats::{Counter, IS_COUNTING, PROCESS};
pub(crate) use watch::{Interest, Watch, deleted};

use crate::{
    driver::Direction,
    plan::{Domains, Strategy},
};

thread_local! {
    /// Nanoseconds that this thread's timers have counted, apart from those of the storage.
    static TIMED: Cell<u64> = const { Cell::new(0) };
}

static STORAGE: Busy = Busy::new();

/// What a collective call did.
pub(crate) enum Decision<'a> {
    Independent,
    Combined,
    TwoPhase(&'a Domains, Strategy),
}

impl From<Direction> for mpio_record::Direction {
    fn from(direction: Direction) -> Self {
        if direction == Direction::Read { Self::Read } else { Self::Write }
    }
}

/// One rank's eye on one file. Any thread may use it.
#[derive(Clone, Default)]
pub(crate) struct Observer {
    watch: Option<Arc<Watch>>,
}

impl Observer {
    pub fn new(interest: Option<Interest>, about: impl FnOnce() -> (Identity, Heading)) -> Self {
        Self { watch: interest.map(|interest| Watch::new(interest, about())) }
    }

    #[inline]
    pub fn watch(&self) -> Option<&Watch> {
        self.watch.as_deref()
    }

    #[inline]
    pub fn count(&self, counter: Counter, amount: u64) {
        if self.is_counting() {
            PROCESS.add(counter, amount);
            self.watch().inspect(|watch| watch.count(counter, amount));
        }
    }

    /// Notes that so many bytes went by a method.
    #[inline]
    pub fn note(&self, direction: Direction, method: Method, bytes: u64) {
        if let Some(watch) = self.watch() {
            watch.note(direction.into(), method, bytes);
        }
    }

    /// Notes what the storage has moved.
    #[inline]
    pub fn note_transfer(&self, direction: Direction, requests: u64, bytes: u64) {
        if let Some(watch) = self.watch() {
            watch.transfer(direction.into(), requests, bytes);
        }
    }

    /// Notes why a collective call did or did not aggregate.
    pub fn explain(&self, direction: Direction, reason: &'static str, decision: Decision<'_>) {
        let Some(watch) = self.watch() else { return };
        let (method, plan) = match decision {
            Decision::Independent => ("independent", None),
            Decision::Combined => ("combined at rank 0", None),
            Decision::TwoPhase(domains, strategy) => {
                let (name, cell, window) =
                    (strategy.name(), domains.cell_size(), domains.window_size());
                let rounds = domains.rounds();
                let unit = if rounds == 1 { "round" } else { "rounds" };
                let plan = format!(
                    "{name} domains in parts of {cell} bytes, {rounds} {unit}, windows of {window} bytes"
                );
                ("two-phase", Some(plan))
            }
        };
        watch.decide(direction.into(), format!("{method}, because {reason}"), plan);
    }

    pub fn explain_lock_ahead(&self, direction: Direction, is_granted: bool) {
        let verdict = if is_granted {
            "with lock-ahead"
        } else {
            "without lock-ahead, which the storage refused"
        };
        self.watch().inspect(|watch| watch.remark(direction.into(), verdict.into()));
    }

    /// Notes why the cache does less than its hints ask.
    pub fn explain_cache(&self, reason: &str) {
        self.watch().inspect(|watch| watch.note_limit(reason));
    }

    #[inline]
    fn is_counting(&self) -> bool {
        self.watch.is_some() || IS_COUNTING.load(Relaxed)
    }

    /// Counts the time until the timer is dropped.
    #[inline]
    pub fn time(&self, counter: Counter) -> Option<Timer<'_>> {
        self.is_counting().then(|| Timer::start(self, counter))
    }

    #[inline]
    pub fn time_transfer(&self, direction: Direction, range: Range<u64>) -> Option<Timer<'_>> {
        let mut timer = self.time(Counter::Io)?;
        timer.transfer = Some((direction.into(), range));
        Some(timer)
    }

    /// Runs a collective call, and counts as waiting whatever time no timer has claimed.
    pub async fn time_waiting<T>(&self, call: impl Future<Output = T>) -> T {
        let Some(start) = self.is_counting().then(now) else {
            return call.await;
        };
        let (mut call, mut busy, stored) = (std::pin::pin!(call), 0, Counter::Io.read());
        let output = std::future::poll_fn(|context| {
            let before = TIMED.get();
            let state = call.as_mut().poll(context);
            busy += TIMED.get() - before;
            state
        });
        let output = output.await;
        self.count(
            Counter::Waiting,
            (now() - start).saturating_sub(busy + Counter::Io.read() - stored),
        );
        output
    }
}

pub(crate) struct Timer<'a> {
    observer: &'a Observer,
    counter: Counter,
    transfer: Option<(mpio_record::Direction, Range<u64>)>,
    start: u64,
}

impl<'a> Timer<'a> {
    fn start(observer: &'a Observer, counter: Counter) -> Self {
        let start = now();
        if counter == Counter::Io {
            STORAGE.enter(start);
            observer.watch().inspect(|watch| watch.storage.enter(start));
        }
        Self { observer, counter, transfer: None, start }
    }

    /// Shows no transfer after all.
    pub fn cancel(mut self) {
        self.transfer = None;
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let (counter, time) = (self.counter, self.start..now());
        let share = |busy: &Busy| match counter {
            Counter::Io => busy.leave(time.end),
            _ => time.end - time.start,
        };
        if counter != Counter::Io {
            TIMED.set(TIMED.get() + (time.end - time.start));
        }
        PROCESS.add(counter, share(&STORAGE));
        if let Some(watch) = self.observer.watch() {
            watch.count(counter, share(&watch.storage));
            watch.phase(Phase { counter, time, transfer: self.transfer.take() });
        }
    }
}
