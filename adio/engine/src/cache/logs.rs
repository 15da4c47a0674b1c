//! The writes that one rank holds for one open file, and how it writes them out by itself.
//!
//! No byte is in both logs of a rank, nor in the published logs of two ranks from different calls.
//! So logs may go out in any order.

use std::{
    mem,
    ops::Range,
    sync::{Arc, Weak},
    time::Duration,
};

use mpio_base::{Error, Result, Task, buffer_pool, until};

use super::{Handle, backoff::Backoff, notices::Notice};
use crate::{
    access::{Data, Log, Selection, hull},
    collective::write_log,
    driver::Direction,
    observe::Method,
    plan::{self, AccessHints, Shape, Stage},
    store::Request,
};

/// After this time a log goes out with the next collective write, and after twice that at any rate.
const OLD: Duration = Duration::from_millis(1500);

/// The page cache takes so many bytes at full speed, while they are still in the processor's cache.
const DENSE_ENOUGH_LOCALLY: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Independent writes, of which no other rank knows.
    Private,
    /// Collective writes.
    Published,
}

#[derive(Default)]
pub(super) struct Logs {
    /// These two are indexed by kind.
    logs: [Log; 2],
    /// The span of an older log that is being written. There is at most one, so they keep their order.
    outgoing: [Option<Range<u64>>; 2],
    /// Whether someone waits for such a log. Waking threads in vain would cost more than a small write.
    is_awaited: bool,
    /// That of the last log's first write.
    hints: Option<AccessHints>,
    has_timer: bool,
    is_old: bool,
    loss: Option<Loss>,
    /// How many writes the private log has had, and whether the last logs had enough.
    private_calls: u64,
    backoff: Backoff,
    /// How often the private log has been published.
    publications: u64,
}

impl Logs {
    fn holds(&self, kind: Kind) -> bool {
        !self.logs[kind as usize].is_empty() || self.outgoing[kind as usize].is_some()
    }

    fn are_empty(&self) -> bool {
        self.logs.iter().all(Log::is_empty)
    }

    fn unreported_failure(&mut self) -> Result<()> {
        self.loss.as_mut().filter(|loss| !loss.is_told).map_or(Ok(()), Loss::tell)
    }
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

/// A log on its way to the file. Until it is dropped, later logs of its kind wait.
pub(crate) struct Outgoing {
    file: Arc<Handle>,
    kind: Kind,
    pub log: Log,
}

/// What a rank tells the others about its logs.
pub(crate) struct Status {
    pub holds: bool,
    pub is_old: bool,
    /// Those of the published log.
    pub entries: usize,
    pub bytes: u64,
}

fn first_chunk(hints: &AccessHints) -> u64 {
    (hints.write_behind() / 8).min(Log::CHUNK)
}

impl Handle {
    /// Copies a write that [fits](Self::fits), after making room for it. A private one comes with the
    /// count of publications at which its bytes were found unpublished, and is refused if that has changed.
    #[inline]
    pub async fn hold(
        self: &Arc<Self>,
        publications: Option<u64>,
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
    ) -> Result<bool> {
        let kind = publications.map_or(Kind::Published, |_| Kind::Private);
        let (limit, mut chunk) = (hints.write_behind(), first_chunk(hints));
        let is_due = loop {
            {
                let logs = &mut *self.logs.lock();
                if publications.is_some_and(|seen| seen != logs.publications) {
                    return Ok(false);
                }
                if self.push((logs, kind), (selection, data), (hints, chunk))? {
                    logs.private_calls += u64::from(kind == Kind::Private);
                    break kind == Kind::Private && self.send_if_ripe(logs, limit);
                }
            }
            Box::pin(self.inode().process.write_out()).await;
            chunk /= 2;
        };
        if is_due {
            Box::pin(self.write_out(kind)).await;
        }
        Ok(true)
    }

    /// Holds a write and says so, if it is the next value of a [counter](super::notices) and has room.
    pub(super) fn hold_counter(
        self: &Arc<Self>,
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
    ) -> Result<bool> {
        let size = (hints, first_chunk(hints));
        let push = || self.push((&mut self.logs.lock(), Kind::Published), (selection, data), size);
        self.if_counter(&selection.span(), push).unwrap_or(Ok(false))
    }

    /// Says whether there was room.
    #[inline(always)]
    fn push(
        self: &Arc<Self>,
        (logs, kind): (&mut Logs, Kind),
        (selection, data): (&Selection, &mut Data),
        (hints, chunk): (&AccessHints, u64),
    ) -> Result<bool> {
        let (process, observer) = (&self.inode().process, &self.store.observer);
        if selection.len == 0 {
            return Ok(true);
        }
        let growth = logs.logs[kind as usize].growth(selection, chunk);
        if growth > 0 && !process.held.reserve(growth, hints.write_behind()) {
            return Ok(false);
        }
        // The chunks that wait for reuse may take the other half.
        let (half, used) = (hints.write_behind() / 2, process.held.used());
        if used > half && used <= half + growth {
            buffer_pool::release();
        }
        observer.note(Direction::Write, Method::WriteBehind, selection.len);
        if logs.logs[kind as usize].is_empty() {
            logs.hints = Some(*hints);
            self.start_timer(logs);
            if kind == Kind::Private {
                process.note_debt();
            }
        }
        let log = &mut logs.logs[kind as usize];
        let pushed = log.push((selection, data), (chunk, growth), observer);
        if log.is_empty() {
            process.held.release(mem::take(log).cost);
        }
        pushed.map(|()| true)
    }

    /// A log with holes waits as long as it can, since a sync or close may come to merge it with
    /// those of the other ranks. Says whether the caller is to write it, which for the page cache is
    /// cheaper than filling new memory meanwhile.
    fn send_if_ripe(self: &Arc<Self>, logs: &mut Logs, limit: u64) -> bool {
        let (kind, progress) = (Kind::Private, &self.store.progress);
        let Log { bytes, span, cost, .. } = &logs.logs[kind as usize];
        let is_dense = |least: u64| *bytes >= least.max(span.end - span.start);
        if self.is_local() && is_dense(DENSE_ENOUGH_LOCALLY) {
            return true;
        }
        if (is_dense(Log::DENSE_ENOUGH) || *cost >= limit / 4 * 3)
            && logs.outgoing[kind as usize].is_none()
            && progress.start().is_ok()
        {
            progress.spawn(self.take_from(logs, kind).write_alone());
        }
        false
    }

    fn start_timer(self: &Arc<Self>, logs: &mut Logs) {
        if !logs.has_timer {
            logs.has_timer = self.store.progress.spawn_after(OLD, Self::age(Arc::downgrade(self)));
        }
    }

    fn age(file: Weak<Self>) -> Task {
        Box::pin(async move {
            let Some(file) = file.upgrade() else { return };
            let was_old = {
                let logs = &mut *file.logs.lock();
                let was_old = logs.is_old;
                (logs.is_old, logs.has_timer) = (!logs.are_empty(), false);
                if logs.is_old && !was_old {
                    file.start_timer(logs);
                }
                was_old
            };
            if was_old {
                file.write_out_all().await;
            }
        })
    }

    fn take_from(self: &Arc<Self>, logs: &mut Logs, kind: Kind) -> Outgoing {
        let log = mem::take(&mut logs.logs[kind as usize]);
        logs.outgoing[kind as usize] = Some(log.span.clone());
        if kind == Kind::Private && !log.is_empty() && self.is_local() {
            logs.backoff.note(mem::take(&mut logs.private_calls) > 1);
        }
        logs.is_old &= !logs.are_empty();
        Outgoing { file: Arc::clone(self), kind, log }
    }

    /// Works on a log when no older one is on its way.
    async fn when_free<T>(&self, kind: Kind, work: impl Fn(&mut Logs) -> T) -> T {
        until(|| {
            let logs = &mut *self.logs.lock();
            let is_free = logs.outgoing[kind as usize].is_none();
            logs.is_awaited |= !is_free;
            is_free.then(|| work(logs))
        })
        .await
    }

    pub async fn take(self: &Arc<Self>, kind: Kind) -> Outgoing {
        self.when_free(kind, |logs| self.take_from(logs, kind)).await
    }

    /// Moves the private log to the published one, if `give` has a notice for it.
    pub(super) fn publish_private(
        &self,
        give: impl FnOnce(&Log) -> Option<Notice>,
    ) -> Option<Notice> {
        let Logs { logs: [private, published], outgoing, publications, .. } =
            &mut *self.logs.lock();
        outgoing[Kind::Private as usize].is_none().then(|| give(private))?.inspect(|_| {
            published.append(private);
            *publications += 1;
        })
    }

    /// Drops the published bytes in ascending ranges, which a collective write is about to replace.
    pub async fn discard(&self, ranges: &[Range<u64>]) {
        let discard = |logs: &mut Logs| {
            let (log, held) =
                (&mut logs.logs[Kind::Published as usize], &self.inode().process.held);
            let cost = log.cost;
            log.discard(ranges);
            held.reserve(log.cost, u64::MAX);
            held.release(cost);
        };
        self.when_free(Kind::Published, discard).await;
    }

    /// Returns when the log is in the file, or has been found lost.
    pub async fn write_out(self: &Arc<Self>, kind: Kind) {
        if self.logs.lock().holds(kind) {
            self.take(kind).await.write_alone().await;
        }
    }

    pub async fn write_out_all(self: &Arc<Self>) {
        self.write_out(Kind::Private).await;
        self.write_out(Kind::Published).await;
    }

    /// Gives an [unreported failure](Self::unreported_failure) first.
    #[inline]
    pub fn status(&self) -> Result<Status> {
        let logs = &mut *self.logs.lock();
        logs.unreported_failure()?;
        Ok(Status {
            holds: logs.holds(Kind::Private) || logs.holds(Kind::Published),
            is_old: logs.is_old,
            entries: logs.logs[Kind::Published as usize].entries().len(),
            bytes: logs.logs[Kind::Published as usize].bytes,
        })
    }

    /// From the lowest byte that it holds to the highest.
    pub fn span(&self, kind: Kind) -> Range<u64> {
        let logs = self.logs.lock();
        let span = &logs.logs[kind as usize].span;
        match logs.outgoing[kind as usize].as_ref().filter(|span| !span.is_empty()) {
            Some(outgoing) => hull(span, outgoing),
            None => span.clone(),
        }
    }

    /// Gives an [unreported failure](Self::unreported_failure), or whether it holds no private write
    /// and the count of publications.
    #[inline]
    pub(super) fn check_private_log(&self) -> Result<(bool, u64)> {
        let logs = &mut *self.logs.lock();
        logs.unreported_failure().map(|()| (!logs.holds(Kind::Private), logs.publications))
    }

    /// Whether the next independent write had better go straight to the file.
    pub(super) fn is_pausing(&self) -> bool {
        self.logs.lock().backoff.skips()
    }

    pub fn fail(&self, span: Range<u64>, cause: Error) {
        let logs = &mut *self.logs.lock();
        let loss = logs.loss.get_or_insert(Loss { cause, span: 0..0, is_told: false });
        loss.is_told = false;
        if !span.is_empty() {
            loss.span = hull(&loss.span, &span);
        }
    }

    /// The error of a held write, if no call has returned it yet.
    #[inline]
    pub fn unreported_failure(&self) -> Result<()> {
        self.logs.lock().unreported_failure()
    }

    /// The error of a held write, which every sync and the close return.
    pub fn failure(&self) -> Result<()> {
        self.logs.lock().loss.as_mut().map_or(Ok(()), Loss::tell)
    }

    /// The same as a warning, when no call is left to return it.
    pub(super) fn last_failure(&self) -> Option<Error> {
        self.unreported_failure().err().map(|it| it.during(format_args!("write {:?}", self.name)))
    }
}

impl Outgoing {
    async fn write_alone(self) {
        let (store, hints) = (&self.file.store, self.file.logs.lock().hints);
        let Some(hints) = hints.filter(|_| !self.log.is_empty()) else { return };
        let shape = Shape::of_log(&self.log);
        let plan =
            plan::plan(Direction::Write, Stage::Independent, &shape, &store.platform, &hints);
        let written = store.progress.begin_on_worker(write_log(store, &plan, &hints, &self.log));
        let mut written = written.await;
        if self.kind == Kind::Published {
            written = written.and(store.order(Request::Push).await);
        }
        if let Err(error) = written {
            self.file.fail(self.log.span.clone(), error);
        }
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        self.file.inode().process.held.release(mem::take(&mut self.log).recycle());
        let mut logs = self.file.logs.lock();
        logs.outgoing[self.kind as usize] = None;
        if mem::take(&mut logs.is_awaited) {
            drop(logs);
            self.file.store.progress.wake();
        }
    }
}
