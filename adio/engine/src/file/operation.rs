//! Operations: each is one future, which its caller runs or hands to the progress thread.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::atomic::Ordering::SeqCst,
    task::{Context, Poll},
    time::Duration,
};

use mpio_base::{
    Class, Error, Order, Progress, Result, Started, block_on, poll_once, stderr, until,
};

use super::File;
use crate::group::Routine;

/// How long the start of a small collective operation waits for the other ranks. That is about what
/// handing it to the progress thread and back would take.
const BRIEF_WAIT: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Independent,
    Collective,
    /// Collective, and it moves the shared file pointer.
    Ordered,
}

/// A call whose arguments have been checked and whose file pointer has been advanced, but which
/// has not run. Besides `wait` and `start`, it can be polled as a future by whoever drives the
/// file's [`Comm`](mpio_base::Comm) and keeps the order of its collective calls.
#[must_use = "an operation does nothing until it is waited for or started"]
pub struct Operation<T> {
    file: File,
    kind: Kind,
    pub(super) order: Order,
    /// Whether it takes no longer than handing it to another thread would.
    pub(super) is_small: bool,
    /// What is known to be wrong already. A collective future still runs, to tell the other ranks.
    refusal: Option<Error>,
    future: Pin<Box<dyn Future<Output = Result<T>> + Send>>,
}

impl File {
    pub(super) fn operation<T>(
        &self,
        kind: Kind,
        future: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Operation<T> {
        let order = match kind {
            Kind::Independent => Order::Range { range: 0..0, writes: false },
            _ => Order::InTurn,
        };
        Operation {
            file: self.clone(),
            kind,
            order,
            is_small: false,
            refusal: None,
            future: Box::pin(future),
        }
    }

    #[inline]
    pub(super) fn wait_for<T>(
        &self,
        kind: Kind,
        future: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (bell, mut is_turn) = (self.comm().bell(), self.0.queue.turn());
        if kind != Kind::Independent && !is_turn() {
            bell.wait_until(&mut is_turn);
        }
        self.contain_panic(kind, || block_on(bell, future))?
    }

    /// A panic becomes an error. In a collective call it ends the job, since the other ranks would
    /// wait for ever.
    #[inline(always)]
    fn contain_panic<T>(&self, kind: Kind, work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
            let error = Error::new(Class::Intern, "mpio has panicked");
            let group = &self.0.collective.group;
            if kind != Kind::Independent && group.size > 1 {
                stderr::print(&format!("mpio: {}\n", group.blame(Routine::Unknown, error)));
                std::process::abort();
            }
            error
        })
    }

    /// Waits for the independent operations. Collective ones keep their order by themselves.
    pub(super) async fn drained(&self) {
        until(|| (!self.0.queue.has_range_tasks()).then_some(())).await;
    }

    pub(super) fn refusal<T>(&self, kind: Kind, routine: Routine, error: Error) -> Operation<T> {
        let (file, blamed) = (self.clone(), self.0.collective.group.blame(routine, error.clone()));
        let refusal = Some(blamed.clone());
        let future = async move {
            let is_shared = kind != Kind::Independent && file.is_open();
            let group = &file.0.collective.group;
            Err(if is_shared { group.refuse(routine, error).await } else { blamed })
        };
        Operation { refusal, ..self.operation(kind, future) }
    }

    /// A collective call that runs `body` on its arguments, if they are valid.
    pub(super) fn collective<A, T, F>(
        &self,
        routine: Routine,
        arguments: Result<A>,
        body: impl FnOnce(A) -> F,
    ) -> Operation<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        match self.check_open().and(arguments) {
            Ok(arguments) => self.operation(Kind::Collective, body(arguments)),
            Err(error) => self.refusal(Kind::Collective, routine, error),
        }
    }

    /// Stands in for any collective call whose arguments this rank could not decode, so that the
    /// other ranks get the error too instead of waiting.
    pub fn refuse<T>(&self, error: Error) -> Operation<T> {
        self.refusal(Kind::Collective, Routine::Unknown, error)
    }
}

impl<T: Send + 'static> Operation<T> {
    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// Calls `ended` with its outcome, before anyone else hears of that.
    pub(super) fn then(self, ended: impl FnOnce(&File, &Result<T>) + Send + 'static) -> Self {
        let (file, future) = (self.file.clone(), self.future);
        let future = Box::pin(async move {
            let outcome = future.await;
            ended(&file, &outcome);
            outcome
        });
        Self { future, ..self }
    }

    /// Runs it on this thread, after the file's earlier collective operations if it is one.
    pub fn wait(self) -> Result<T> {
        self.file.wait_for(self.kind, self.future)
    }

    /// Polls it for a moment as the progress thread would, unless it has to wait for its turn.
    fn try_at_once(&mut self) -> Option<Result<T>> {
        let (file, is_alone) = (self.file.clone(), self.kind == Kind::Independent);
        let (queue, progress) = (&file.0.queue, file.comm().progress());
        let is_turn = if is_alone { !queue.has_range_tasks() } else { queue.turn()() };
        if !is_turn || Progress::is_current_thread() {
            return None;
        }
        let (mut state, mut deadline) = (Poll::Pending, None);
        file.comm().bell().wait_until(&mut || {
            if state.is_pending() {
                state = Progress::poll_as_its_thread(|| poll_once(Pin::new(&mut *self)));
            }
            state.is_ready()
                || is_alone
                || progress.is_waiting_for_storage()
                || progress.now() >= *deadline.get_or_insert_with(|| progress.now() + BRIEF_WAIT)
        });
        if let Poll::Ready(outcome) = state { Some(outcome) } else { None }
    }

    /// Puts it in the file's queue. The progress thread calls `done` and then rings the bell, unless
    /// the operation is small and ends at once. If its
    /// arguments were bad, this returns the error instead and `done` is never called.
    pub fn start(mut self, done: impl FnOnce(Result<T>) + Send + 'static) -> Result<Started> {
        let mut started = Started::default();
        let (file, kind, refusal) = (self.file.clone(), self.kind, self.refusal.take());
        let is_refused = refusal.is_some();
        let finish = move |outcome| {
            if !is_refused {
                done(outcome);
            }
        };
        let is_possible = kind == Kind::Independent || file.is_concurrent();
        if let Some(outcome) = (is_possible && self.is_small).then(|| self.try_at_once()).flatten()
        {
            finish(outcome);
        } else if is_possible && file.comm().progress().start().is_ok() {
            let (queue, order) = (file.0.queue.clone(), self.order.clone());
            let ordered = usize::from(kind == Kind::Ordered);
            file.0.shared_pointer.ordered_calls.fetch_add(ordered, SeqCst);
            // The work lets go of the file before anyone hears of its end, so that a close which
            // follows is the last to hold the descriptor.
            let work = async move {
                let outcome = self.await;
                file.0.shared_pointer.ordered_calls.fetch_sub(ordered, SeqCst);
                drop(file);
                outcome
            };
            started = queue.start(order, work, finish);
        } else {
            finish(self.wait());
        }
        refusal.map_or(Ok(started), Err)
    }
}

impl<T> Future for Operation<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let Self { file, kind, future, .. } = self.get_mut();
        file.contain_panic(*kind, || future.as_mut().poll(context))?
    }
}
