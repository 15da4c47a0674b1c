//! Operations: each is one future, which its caller runs or hands to the progress thread.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::atomic::{
        AtomicUsize,
        Ordering::{AcqRel, Acquire},
    },
    task::{Context, Poll},
};

use super::File;
use crate::team::Call;
use mpio_base::{Class, Error, Lane, Result, block_on, until};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Independent,
    Collective,
    /// Collective, and it moves the shared file pointer.
    Ordered,
}

/// A file's operations in the background. Independent ones have a lane of their own, so that they
/// never wait for another rank.
pub(super) struct Queues {
    lanes: [Lane; 2],
    /// By kind; an ordered operation counts as collective too.
    lengths: [AtomicUsize; 3],
}

impl Default for Queues {
    fn default() -> Self {
        Self { lanes: [Lane::unique(), Lane::unique()], lengths: Default::default() }
    }
}

impl Queues {
    fn enter(&self, kind: Kind) -> Lane {
        for length in self.lengths(kind) {
            length.fetch_add(1, AcqRel);
        }
        self.lanes[usize::from(kind != Kind::Independent)]
    }

    fn leave(&self, kind: Kind) {
        for length in self.lengths(kind) {
            length.fetch_sub(1, AcqRel);
        }
    }

    fn lengths(&self, kind: Kind) -> &[AtomicUsize] {
        &self.lengths[(kind as usize).min(1)..=kind as usize]
    }

    pub fn is_empty(&self, kind: Kind) -> bool {
        self.lengths[kind as usize].load(Acquire) == 0
    }

    /// Waits for the independent operations. Collective ones keep their order by themselves.
    pub async fn drained(&self) {
        until(|| self.is_empty(Kind::Independent).then_some(())).await;
    }
}

/// A call whose arguments have been checked and whose file pointer has been advanced, but which
/// has not run. Besides `wait` and `start`, it can be polled as a future by whoever drives the
/// file's [`Comm`](mpio_base::Comm) and starts nothing in the background.
#[must_use = "an operation does nothing until it is waited for or started"]
pub struct Operation<T> {
    file: File,
    kind: Kind,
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
        Operation { file: self.clone(), kind, refusal: None, future: Box::pin(future) }
    }

    #[inline]
    pub(super) fn wait_for<T>(&self, kind: Kind, future: impl Future<Output = T>) -> T {
        let (bell, queues) = (self.comm().bell(), &self.0.queues);
        if kind != Kind::Independent && !queues.is_empty(Kind::Collective) {
            bell.wait_until(&mut || queues.is_empty(Kind::Collective));
        }
        block_on(bell, future)
    }

    pub(super) fn refusal<T>(&self, kind: Kind, call: Call, error: Error) -> Operation<T> {
        let (file, blamed) = (self.clone(), self.0.collective.team.blame(call, error.clone()));
        let refusal = Some(blamed.clone());
        let future = async move {
            let is_shared = kind != Kind::Independent && file.is_open();
            Err(if is_shared { file.0.collective.team.refuse(call, error).await } else { blamed })
        };
        Operation { refusal, ..self.operation(kind, future) }
    }

    /// A collective call that runs `body` on its arguments, if they are valid.
    pub(super) fn collective<A, T, F>(
        &self,
        call: Call,
        arguments: Result<A>,
        body: impl FnOnce(A) -> F,
    ) -> Operation<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        match self.check_open().and(arguments) {
            Ok(arguments) => self.operation(Kind::Collective, body(arguments)),
            Err(error) => self.refusal(Kind::Collective, call, error),
        }
    }

    /// Stands in for any collective call whose arguments this rank could not decode, so that the
    /// other ranks get the error too instead of waiting.
    pub fn refuse<T>(&self, error: Error) -> Operation<T> {
        self.refusal(Kind::Collective, Call::Unknown, error)
    }
}

impl<T: Send + 'static> Operation<T> {
    /// Runs it on this thread, after the file's earlier collective operations if it is one.
    pub fn wait(self) -> Result<T> {
        self.file.wait_for(self.kind, self.future)
    }

    /// Hands it to the progress thread, which calls `done` and then rings the bell. If its
    /// arguments were bad, this returns the error instead and `done` is never called.
    pub fn start(mut self, done: impl FnOnce(Result<T>) + Send + 'static) -> Result<()> {
        let (file, kind, refusal) = (self.file.clone(), self.kind, self.refusal.take());
        let is_refused = refusal.is_some();
        let finish = move |outcome| {
            if !is_refused {
                done(outcome);
            }
        };
        let progress = file.comm().progress().clone();
        if (kind == Kind::Independent || file.is_concurrent()) && progress.start().is_ok() {
            // The task lets go of the file before anyone hears of its end, so that a close which
            // follows is the last to hold the descriptor.
            let (queues, comm) = (file.0.queues.clone(), file.comm().clone());
            let lane = queues.enter(kind);
            let task = async move {
                let outcome = self.await;
                queues.leave(kind);
                finish(outcome);
                comm.bell().ring();
            };
            progress.spawn(lane, Box::pin(task));
        } else {
            finish(self.wait());
        }
        refusal.map_or(Ok(()), Err)
    }
}

impl<T> Future for Operation<T> {
    type Output = Result<T>;

    /// A panic becomes an error, since nobody would hear of it on the progress thread.
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let polled = catch_unwind(AssertUnwindSafe(|| self.future.as_mut().poll(context)));
        polled.unwrap_or_else(|_: Box<dyn Any + Send>| {
            Poll::Ready(Err(Error::new(Class::Intern, "mpio has panicked")))
        })
    }
}
