//! Seeing what the engine does: counters, `MPIO_EXPLAIN` and `MPIO_TRACE`.

mod explain;
pub mod stats;
mod trace;

use std::{cell::Cell, env, ops::Range, sync::atomic::Ordering::Relaxed, time::Instant};

use bincode::{Decode, Encode};
pub(crate) use explain::{Account, Decision, Method, Subject};
use parking_lot::Mutex;
use stats::{Counter, PROCESS, TIMING};
pub(crate) use trace::write as write_trace;

use crate::Direction;
use mpio_base::Identity;

thread_local! {
    /// Nanoseconds that this thread's timers have counted.
    static TIMED: Cell<u64> = const { Cell::new(0) };
}

pub(crate) use mpio_base::stderr::print;

/// What the environment of rank 0 asks to see.
#[derive(Clone, Copy, Default, Encode, Decode)]
pub(crate) struct Interest {
    pub explain: bool,
    pub trace: bool,
}

impl Interest {
    pub fn from_environment() -> Self {
        let is_off = |value: &str| {
            ["", "0", "false", "no", "off"].contains(&value.trim().to_ascii_lowercase().as_str())
        };
        Self {
            explain: env::var("MPIO_EXPLAIN").is_ok_and(|value| !is_off(&value)),
            trace: trace::path().is_some(),
        }
    }
}

/// One rank's record of one file.
pub(crate) struct Observer {
    pub interest: Interest,
    /// Kept only if there is interest.
    account: Option<Mutex<Account>>,
}

impl Observer {
    pub fn new(interest: Interest) -> Self {
        Self { interest, account: (interest.explain || interest.trace).then(Mutex::default) }
    }

    fn record(&self, change: impl FnOnce(&mut Account)) {
        if let Some(account) = &self.account {
            change(&mut account.lock());
        }
    }

    pub fn count(&self, counter: Counter, amount: u64) {
        PROCESS.add(counter, amount);
        self.record(|account| account.count(counter, amount));
    }

    /// Notes that so many bytes went by a method.
    pub fn note(&self, direction: Direction, method: Method, bytes: u64) {
        self.record(|account| account.note(direction, method, bytes));
    }

    /// Notes why a collective call did or did not aggregate.
    pub fn explain(&self, direction: Direction, reason: &'static str, decision: Decision<'_>) {
        self.record(|account| account.explain(direction, reason, decision));
    }

    fn is_timing(&self) -> bool {
        self.account.is_some() || TIMING.load(Relaxed)
    }

    /// Counts the time until the timer is dropped.
    pub fn time(&self, counter: Counter) -> Option<Timer<'_>> {
        self.is_timing().then(|| Timer {
            observer: self,
            counter,
            transfer: None,
            start: Instant::now(),
        })
    }

    pub fn time_transfer(&self, direction: Direction, range: Range<u64>) -> Option<Timer<'_>> {
        let mut timer = self.time(Counter::Io)?;
        timer.transfer = Some((direction, range));
        Some(timer)
    }

    /// Runs a collective call, and counts as waiting whatever time no timer has claimed.
    pub async fn time_waiting<T>(&self, call: impl Future<Output = T>) -> T {
        let Some(start) = self.is_timing().then(Instant::now) else {
            return call.await;
        };
        let (mut call, mut busy) = (std::pin::pin!(call), 0);
        let output = std::future::poll_fn(|context| {
            let before = TIMED.get();
            let state = call.as_mut().poll(context);
            busy += TIMED.get() - before;
            state
        });
        let output = output.await;
        self.count(Counter::Waiting, (start.elapsed().as_nanos() as u64).saturating_sub(busy));
        output
    }

    /// The account, if there is one, to be merged with those of the other ranks.
    pub fn close(&self, identity: Identity) -> Option<Account> {
        Some(std::mem::take(&mut *self.account.as_ref()?.lock()).of_rank(identity.rank))
    }
}

pub(crate) struct Timer<'a> {
    observer: &'a Observer,
    counter: Counter,
    transfer: Option<(Direction, Range<u64>)>,
    start: Instant,
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let nanoseconds = self.start.elapsed().as_nanos() as u64;
        TIMED.set(TIMED.get() + nanoseconds);
        self.observer.count(self.counter, nanoseconds);
        if self.observer.interest.trace {
            let event = trace::Event {
                rank: 0,
                thread: rustix::thread::gettid().as_raw_nonzero().get(),
                counter: self.counter as usize,
                start: trace::since_1970(self.start),
                nanoseconds,
                transfer: self.transfer.take(),
            };
            self.observer.record(|account| account.trace(event));
        }
    }
}
