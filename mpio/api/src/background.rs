//! Work on the progress thread, and the future that waits for it.
//!
//! The work owns all that it touches and never looks at its future. So dropping or forgetting that
//! future frees no memory early, and the rank still plays its part in a collective call.

use std::{
    fmt,
    marker::PhantomData,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    task::{Context, Poll},
};

use mpio_base::{Comm, Completion, Order, TaskQueue, block_on, until};

use crate::backend::bell;

/// The work of all queues that has not finished.
static UNFINISHED: AtomicU64 = AtomicU64::new(0);

pub(crate) fn is_idle() -> bool {
    UNFINISHED.load(SeqCst) == 0
}

/// Runs `work` after all that was started earlier in the same queue.
pub(crate) fn start<'a, T: Send + 'static>(
    comm: &dyn Comm,
    queue: &Arc<TaskQueue>,
    work: impl Future<Output = T> + Send + 'static,
) -> Pending<'a, T> {
    let (completion, complete) = Completion::new();
    UNFINISHED.fetch_add(1, SeqCst);
    let done = move |output| {
        complete(output);
        UNFINISHED.fetch_sub(1, SeqCst);
    };
    if comm.is_concurrent() && comm.progress().start().is_ok() {
        queue.start(Order::InTurn, work, done);
    } else {
        // Other ranks may be waiting, so it is done even without a thread that may do it.
        done(block_on(bell(), work));
    }
    Pending { completion, borrow: PhantomData }
}

/// A call that is going on in the background, whether or not this future is polled. It can be
/// awaited on any runtime, and never blocks one.
///
/// Dropping or forgetting it does not cancel the call, so the ranks stay in step; only the outcome
/// and the buffer are lost. Later calls on the file come after it.
#[must_use = "the call goes on regardless, but its error would go unseen"]
pub struct Pending<'file, T> {
    completion: Completion<T>,
    borrow: PhantomData<&'file ()>,
}

impl<T> Pending<'_, T> {
    pub(crate) fn ready(output: T) -> Self {
        Self { completion: Completion::ready(output), borrow: PhantomData }
    }

    /// Whether the outcome is there, so that [`Pending::wait`] would return at once.
    pub fn is_done(&self) -> bool {
        self.completion.is_done()
    }

    /// Blocks until the call is done, for a program without a runtime.
    pub fn wait(self) -> T {
        block_on(bell(), until(|| self.completion.take()))
    }
}

impl<T> Future for Pending<'_, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        Pin::new(&mut self.completion).poll(context)
    }
}

impl<T> fmt::Debug for Pending<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Pending").field("is_done", &self.is_done()).finish()
    }
}
