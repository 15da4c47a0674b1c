//! The writes that one rank holds for one open file, and how it writes them out by itself.

use std::{
    mem,
    ops::Range,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use mpio_base::{Comm, Error, Result, Task, block_on, until};
use parking_lot::Mutex;

use super::{Process, is_any_held};
use crate::{
    access::{Data, Log, Selection, hull},
    collective::write_log,
    driver::{Direction, FileId},
    independent,
    observe::Method,
    plan::{self, AccessHints, Shape, Stage},
    store::{Request, Store},
};

/// After this time a log goes out with the next collective write, and after twice that at any rate.
const OLD: Duration = Duration::from_millis(1500);

const LARGEST_CHUNK: u64 = 1 << 20;

pub(crate) struct WriteBehind {
    store: Arc<Store>,
    /// A task that outlasts the close must not keep the host's communicator.
    comm: Weak<dyn Comm>,
    /// Of two handles that may be of one file, each writes out what is in the way of the other.
    id: FileId,
    /// The file's name as messages show it.
    name: String,
    process: OnceLock<Arc<Process>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    log: Log,
    /// That of the last write.
    hints: Option<AccessHints>,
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
pub(crate) struct Outgoing {
    file: Arc<WriteBehind>,
    pub log: Log,
}

/// What a rank tells the others about its log.
pub(crate) struct Status {
    pub holds: bool,
    pub is_old: bool,
    pub independent: Range<u64>,
}

impl WriteBehind {
    pub fn new(store: Arc<Store>, comm: Weak<dyn Comm>, id: FileId, name: String) -> Arc<Self> {
        let (process, state) = Default::default();
        Arc::new(Self { store, comm, id, name, process, state })
    }

    pub fn process(self: &Arc<Self>) -> &Arc<Process> {
        self.process.get_or_init(|| {
            let process = Process::of(&self.store.progress);
            process.add(Arc::downgrade(self));
            process
        })
    }

    /// An independent read or write, while this file or another of the process may hold writes.
    pub async fn access(
        self: &Arc<Self>,
        direction: Direction,
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
    ) -> Result<u64> {
        self.unreported_failure()?;
        if direction == Direction::Write && Self::fits(selection, hints.write_behind()) {
            return self.hold((selection, data), hints, true).await.map(|()| selection.len);
        }
        Box::pin(self.make_way(direction, selection.span(), true)).await;
        self.unreported_failure()?;
        independent::call(&self.store, direction, (selection, data), hints).await
    }

    /// Writes out what other handles of this file, and perhaps this one, hold in the way of an access.
    /// A read also depends on later bytes, which decide where the file ends.
    async fn make_way(self: &Arc<Self>, direction: Direction, span: Range<u64>, own_too: bool) {
        for file in self.process().files() {
            let is_meant = file.id.inode == self.id.inode && (own_too || !Arc::ptr_eq(&file, self));
            let held = if is_meant { file.span() } else { 0..0 };
            if span.start < held.end && (direction == Direction::Read || held.start < span.end) {
                file.write_out().await;
            }
        }
    }

    pub async fn write_out_other_handles(self: &Arc<Self>) {
        if is_any_held() && self.process().has_several_files() {
            Box::pin(self.make_way(Direction::Read, 0..u64::MAX, false)).await;
        }
    }

    /// The size that the file would have if this process held nothing.
    pub async fn size(self: &Arc<Self>) -> Result<u64> {
        self.write_out_other_handles().await;
        let held = self.span().end;
        Ok(self.store.submit(Request::Size).await?.max(held))
    }

    /// Whether a write can be held at all, with so much memory for all held writes.
    pub fn fits(selection: &Selection, limit: u64) -> bool {
        selection.is_ascending() && selection.len + Log::overhead(selection) <= limit
    }

    /// Copies a write that [fits](Self::fits), after making room for it.
    #[inline]
    pub async fn hold(
        self: &Arc<Self>,
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
        is_independent: bool,
    ) -> Result<()> {
        let (limit, process) = (hints.write_behind(), self.process());
        if selection.len == 0 {
            return Ok(());
        }
        if process.has_several_files() {
            Box::pin(self.make_way(Direction::Write, selection.span(), false)).await;
        }
        self.store.observer.note(Direction::Write, Method::WriteBehind, selection.len);
        let mut chunk = (limit / 8).min(LARGEST_CHUNK);
        loop {
            {
                let state = &mut *self.state.lock();
                let growth = state.log.growth(selection, chunk);
                if growth == 0 || process.reserve(growth, limit) {
                    if state.log.is_empty() {
                        state.hints = Some(*hints);
                        self.start_timer(state);
                    }
                    state.log.push((selection, data), (chunk, growth), &self.store.observer)?;
                    if is_independent {
                        self.note_independent(state, &selection.span(), limit);
                    }
                    return Ok(());
                }
            }
            Box::pin(process.write_out()).await;
            chunk /= 2;
        }
    }

    /// No collective call may come to take such writes along, so a log that is worth it starts now.
    fn note_independent(self: &Arc<Self>, state: &mut State, written: &Range<u64>, limit: u64) {
        state.independent = hull(&state.independent, written);
        let (Log { bytes, span, cost, .. }, progress) = (&state.log, &self.store.progress);
        let is_dense = *bytes >= Log::DENSE_ENOUGH.max(span.end - span.start);
        if (is_dense || *cost >= limit / 2) && state.outgoing.is_none() && progress.start().is_ok()
        {
            progress.spawn(self.take_from(state).write_alone());
        }
    }

    fn start_timer(self: &Arc<Self>, state: &mut State) {
        if !state.has_timer {
            state.has_timer = self.store.progress.spawn_after(OLD, Self::age(Arc::downgrade(self)));
        }
    }

    fn age(file: Weak<Self>) -> Task {
        Box::pin(async move {
            let Some(file) = file.upgrade() else { return };
            let was_old = {
                let state = &mut *file.state.lock();
                let was_old = mem::replace(&mut state.is_old, !state.log.is_empty());
                state.has_timer = false;
                if state.is_old && !was_old {
                    file.start_timer(state);
                }
                was_old
            };
            if was_old {
                file.write_out().await;
            }
        })
    }

    fn take_from(self: &Arc<Self>, state: &mut State) -> Outgoing {
        let log = mem::take(&mut state.log);
        (state.outgoing, state.is_old) = (Some(log.span.clone()), false);
        Outgoing { file: Arc::clone(self), log }
    }

    /// Takes the log, unless an older one is still on its way.
    pub fn try_take(self: &Arc<Self>) -> Option<Outgoing> {
        let mut state = self.state.lock();
        state.outgoing.is_none().then(|| self.take_from(&mut state))
    }

    /// Writes out what is left, and says if any held write was lost.
    pub async fn close(self: &Arc<Self>) -> Result<()> {
        if self.status().holds {
            Box::pin(self.write_out()).await;
        }
        self.failure()
    }

    pub fn status(&self) -> Status {
        let state = self.state.lock();
        let holds = !state.log.is_empty() || state.outgoing.is_some();
        Status { holds, is_old: state.is_old, independent: state.independent.clone() }
    }

    pub fn fail(&self, span: Range<u64>, cause: Error) {
        let state = &mut *self.state.lock();
        let loss = state.loss.get_or_insert(Loss { cause, span: 0..0, is_told: false });
        loss.is_told = false;
        if !span.is_empty() {
            loss.span = hull(&loss.span, &span);
        }
    }

    /// The error of a held write, if no call has returned it yet.
    #[inline]
    pub fn unreported_failure(&self) -> Result<()> {
        self.state.lock().loss.as_mut().filter(|loss| !loss.is_told).map_or(Ok(()), Loss::tell)
    }

    /// The error of a held write, which every sync and the close return.
    pub fn failure(&self) -> Result<()> {
        self.state.lock().loss.as_mut().map_or(Ok(()), Loss::tell)
    }

    /// The same as a warning, when no call is left to return it.
    pub(super) fn last_failure(&self) -> Option<Error> {
        self.unreported_failure().err().map(|it| it.during(format_args!("write {:?}", self.name)))
    }

    /// Returns when all that it holds is in the file, or has been found lost.
    pub async fn write_out(self: &Arc<Self>) {
        until(|| self.try_take()).await.write_alone().await;
    }

    pub(super) fn write_out_now(self: &Arc<Self>) {
        if let Some(comm) = self.comm.upgrade().filter(|_| self.status().holds) {
            block_on(comm.bell(), self.write_out());
        }
    }

    /// From the lowest byte that it holds to the highest.
    fn span(&self) -> Range<u64> {
        let state = self.state.lock();
        match state.outgoing.clone().filter(|span| !span.is_empty()) {
            Some(outgoing) => hull(&state.log.span, &outgoing),
            None => state.log.span.clone(),
        }
    }
}

impl Outgoing {
    async fn write_alone(self) {
        let (store, hints) = (&self.file.store, self.file.state.lock().hints);
        let Some(hints) = hints.filter(|_| !self.log.is_empty()) else { return };
        let shape = Shape::of_log(&self.log);
        let plan =
            plan::plan(Direction::Write, Stage::Independent, &shape, &store.platform, &hints);
        let written = store.progress.begin_on_worker(write_log(store, &plan, &hints, &self.log));
        if let Err(error) = written.await {
            self.file.fail(self.log.span.clone(), error);
        }
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let cost = mem::take(&mut self.log).cost;
        self.file.process.get().inspect(|process| process.release(cost));
        let mut state = self.file.state.lock();
        state.outgoing = None;
        if state.log.is_empty() {
            state.independent = 0..0;
        }
        drop(state);
        self.file.store.progress.wake();
    }
}
