//! The writes that one rank holds for one open file, and how it writes them out by itself.

use std::{
    ops::Range,
    ptr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use mpio_base::{Error, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{
    footprint::Footprints,
    process::{Holder, Process, is_any_held},
};
use crate::{
    access::{Data, Log, Selection, hull},
    collective::write_log,
    driver::Direction,
    independent,
    observe::Method,
    plan::{self, Shape, Stage, Tuning},
    store::Store,
};

/// After this time a log goes out with the next collective write, and after twice that at any rate.
const OLD: Duration = Duration::from_millis(1500);

/// A log without holes gains nothing from growing beyond this, so it starts on its way.
pub(super) const DENSE_ENOUGH: u64 = 2 << 20;

const LARGEST_CHUNK: u64 = 1 << 20;

pub(crate) struct WriteBehind {
    store: Arc<Store>,
    /// As this node sees it. Handles with the same number may be of one file, so each writes out
    /// what is in the way of another.
    inode: Option<u64>,
    /// The file's name as messages show it.
    name: String,
    process: OnceLock<Arc<Process>>,
    state: Mutex<State>,
    /// Tells that a log has been written.
    written: Condvar,
    pub(super) footprints: Mutex<Footprints>,
}

#[derive(Default)]
struct State {
    log: Log,
    /// That of the last write.
    tuning: Option<Tuning>,
    /// The span of an older log that is being written. There is at most one, so they keep their order.
    outgoing: Option<Range<u64>>,
    /// The span of the independent writes in both logs.
    independent: Range<u64>,
    has_timer: bool,
    is_old: bool,
    loss: Option<Loss>,
}

/// The held writes that have failed.
struct Loss {
    /// That of the first.
    cause: Error,
    /// It covers them all.
    span: Range<u64>,
    /// Whether a call has returned it since the last.
    is_told: bool,
}

impl Loss {
    #[cold]
    fn tell(&mut self) -> Result<()> {
        self.is_told = true;
        Err(match (self.cause.clone(), &self.span) {
            (cause, span) if span.is_empty() => cause,
            (cause, Range { start, end }) => {
                cause.during(format_args!("held writes to bytes {start} to {}", end - 1))
            }
        })
    }
}

/// A log on its way to the file. Until it is dropped, later logs wait.
pub(super) struct Outgoing {
    file: Arc<WriteBehind>,
    pub log: Log,
}

/// What a rank tells the others about its log.
pub(super) struct Status {
    pub holds: bool,
    pub is_old: bool,
    pub independent: Range<u64>,
}

impl WriteBehind {
    pub fn new(store: Arc<Store>, inode: Option<u64>, name: String) -> Arc<Self> {
        let (process, state, written, footprints) = Default::default();
        Arc::new(Self { store, inode, name, process, state, written, footprints })
    }

    pub(super) fn process(self: &Arc<Self>) -> &Arc<Process> {
        self.process.get_or_init(|| {
            let process = Process::of(&self.store.progress);
            process.add(Arc::downgrade(self) as _);
            process
        })
    }

    /// An independent read or write, while this file or another of the process may hold writes.
    #[inline]
    pub fn access(
        self: &Arc<Self>,
        direction: Direction,
        (selection, data): (&Selection, &mut Data),
        tuning: &Tuning,
    ) -> Result<u64> {
        self.news()?;
        if direction == Direction::Write && Self::fits(selection, tuning.write_behind()) {
            return self.hold((selection, data), tuning, true).map(|()| selection.len);
        }
        self.make_way(direction, &selection.span(), true);
        self.news()?;
        independent::call(&self.store, direction, (selection, data), tuning)
    }

    /// Writes out what other handles of this file, and perhaps this one, hold in the way of an access.
    /// A read also depends on later bytes, which decide where the file ends.
    pub fn make_way(self: &Arc<Self>, direction: Direction, span: &Range<u64>, own_too: bool) {
        for file in self.handles().filter(|it| own_too || !ptr::addr_eq(&**it, &**self)) {
            let held = file.span();
            if span.start < held.end && (direction == Direction::Read || held.start < span.end) {
                file.write_out();
            }
        }
    }

    fn handles(self: &Arc<Self>) -> impl Iterator<Item = Arc<dyn Holder>> {
        self.process().files().into_iter().filter(|file| file.inode() == self.inode)
    }

    /// Whether another handle of this file holds anything.
    pub fn others_hold(self: &Arc<Self>) -> bool {
        let holds = |it: Arc<dyn Holder>| !ptr::addr_eq(&*it, &**self) && !it.span().is_empty();
        is_any_held() && self.process().has_several_files() && self.handles().any(holds)
    }

    /// The size that the file would have if this process held nothing.
    pub fn size(self: &Arc<Self>) -> Result<u64> {
        if self.others_hold() {
            self.make_way(Direction::Read, &(0..u64::MAX), false);
        }
        let held = self.span().end;
        Ok(self.store.size()?.max(held))
    }

    /// Whether a write can be held at all, with so much memory for all held writes.
    pub(super) fn fits(selection: &Selection, limit: u64) -> bool {
        selection.is_ascending() && selection.len + Log::overhead(selection) <= limit
    }

    /// Copies a write that [fits](Self::fits), after making room for it.
    #[inline]
    pub(super) fn hold(
        self: &Arc<Self>,
        (selection, data): (&Selection, &mut Data),
        tuning: &Tuning,
        is_independent: bool,
    ) -> Result<()> {
        let (limit, process) = (tuning.write_behind(), self.process());
        if selection.len == 0 {
            return Ok(());
        }
        if process.has_several_files() {
            self.make_way(Direction::Write, &selection.span(), false);
        }
        self.store.observer().note(Direction::Write, Method::WriteBehind, selection.len);
        let mut chunk = (limit / 8).min(LARGEST_CHUNK);
        let mut state = self.state.lock();
        let growth = loop {
            let growth = state.log.growth(selection, chunk);
            if growth == 0 || process.reserve(growth, limit) {
                break growth;
            }
            MutexGuard::unlocked(&mut state, || process.write_out());
            chunk /= 2;
        };
        if state.log.is_empty() {
            state.tuning = Some(*tuning);
            self.start_timer(&mut state);
        }
        state.log.push((selection, data), (chunk, growth), self.store.observer())?;
        if is_independent {
            state.independent = hull(&state.independent, &selection.span());
            let Log { bytes, span, cost, .. } = &state.log;
            let is_dense = *bytes >= DENSE_ENOUGH.max(span.end - span.start);
            if (is_dense || *cost >= limit / 2) && state.outgoing.is_none() {
                let outgoing = self.take_from(&mut state);
                drop(state);
                self.store.submit(move |_| outgoing.write_alone());
            }
        }
        Ok(())
    }

    fn start_timer(self: &Arc<Self>, state: &mut State) {
        if std::mem::replace(&mut state.has_timer, true) {
            return;
        }
        let file = Arc::downgrade(self);
        let ring = move || {
            let Some(file) = file.upgrade() else { return };
            let mut state = file.state.lock();
            state.has_timer = false;
            if state.is_old {
                drop(state);
                file.write_out();
            } else if !state.log.is_empty() {
                state.is_old = true;
                file.start_timer(&mut state);
            }
        };
        state.has_timer = self.store.storage.after(OLD, Box::new(ring));
    }

    fn take_from(self: &Arc<Self>, state: &mut State) -> Outgoing {
        let log = std::mem::take(&mut state.log);
        (state.outgoing, state.is_old) = (Some(log.span.clone()), false);
        Outgoing { file: Arc::clone(self), log }
    }

    /// Takes the log, unless an older one is still on its way.
    pub(super) fn try_take(self: &Arc<Self>) -> Option<Outgoing> {
        let mut state = self.state.lock();
        state.outgoing.is_none().then(|| self.take_from(&mut state))
    }

    /// Writes out what is left, and says if any held write was lost.
    pub fn close(self: Arc<Self>) -> Result<()> {
        if self.status().holds {
            Arc::clone(&self).write_out();
        }
        self.failure()
    }

    pub(super) fn status(&self) -> Status {
        let state = self.state.lock();
        let holds = !state.log.is_empty() || state.outgoing.is_some();
        Status { holds, is_old: state.is_old, independent: state.independent.clone() }
    }

    pub(super) fn fail(&self, span: Range<u64>, cause: Error) {
        let state = &mut *self.state.lock();
        let loss = state.loss.get_or_insert(Loss { cause, span: 0..0, is_told: false });
        loss.is_told = false;
        if !span.is_empty() {
            loss.span = hull(&loss.span, &span);
        }
    }

    /// The error of a held write, if no call has returned it yet.
    #[inline]
    pub fn news(&self) -> Result<()> {
        self.state.lock().loss.as_mut().filter(|loss| !loss.is_told).map_or(Ok(()), Loss::tell)
    }

    /// The error of a held write, which every sync and the close return.
    pub fn failure(&self) -> Result<()> {
        self.state.lock().loss.as_mut().map_or(Ok(()), Loss::tell)
    }
}

impl Holder for WriteBehind {
    fn inode(&self) -> Option<u64> {
        self.inode
    }

    fn write_out(self: Arc<Self>) {
        let mut state = self.state.lock();
        self.written.wait_while(&mut state, |state| state.outgoing.is_some());
        let outgoing = self.take_from(&mut state);
        drop(state);
        outgoing.write_alone();
    }

    fn span(&self) -> Range<u64> {
        let state = self.state.lock();
        match state.outgoing.clone().filter(|span| !span.is_empty()) {
            Some(outgoing) => hull(&state.log.span, &outgoing),
            None => state.log.span.clone(),
        }
    }

    fn news(&self) -> Result<()> {
        self.news().map_err(|error| error.during(format_args!("write {:?}", self.name)))
    }
}

impl Outgoing {
    fn write_alone(self) {
        let (store, tuning) = (&self.file.store, self.file.state.lock().tuning);
        let Some(tuning) = tuning.filter(|_| !self.log.is_empty()) else { return };
        let shape = Shape::of_log(&self.log);
        let plan =
            plan::plan(Direction::Write, Stage::Independent, &shape, &store.setting, &tuning);
        if let Err(error) = write_log(store, &plan, &tuning, &self.log) {
            self.file.fail(self.log.span.clone(), error);
        }
    }
}

impl AsRef<Log> for Outgoing {
    fn as_ref(&self) -> &Log {
        &self.log
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let cost = std::mem::take(&mut self.log).cost;
        self.file.process.get().inspect(|process| process.release(cost));
        let mut state = self.file.state.lock();
        state.outgoing = None;
        if state.log.is_empty() {
            state.independent = 0..0;
        }
        drop(state);
        self.file.written.notify_all();
        self.file.store.progress.wake();
    }
}
