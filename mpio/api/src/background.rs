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
    task::{Context, Poll, Waker},
};

use mpio_base::{Bell, Lane, Progress, block_on};
use mpio_core::Runtime;
use parking_lot::Mutex;

/// The work of all queues that has not finished.
static UNFINISHED: AtomicU64 = AtomicU64::new(0);

pub(crate) fn is_idle() -> bool {
    UNFINISHED.load(SeqCst) == 0
}

pub(crate) fn process() -> &'static Runtime {
    mpio_core::process().expect("everything here is made from a `World`")
}

/// Runs its work in the order of starting, one piece at a time.
pub(crate) struct Queue {
    pub lane: Lane,
    progress: Arc<Progress>,
    started: AtomicU64,
    finished: AtomicU64,
}

impl Queue {
    pub fn new(progress: Arc<Progress>) -> Arc<Self> {
        let (started, finished) = Default::default();
        Arc::new(Self { lane: Lane::unique(), progress, started, finished })
    }

    pub fn start<'a, T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Pending<'a, T> {
        let slot = Arc::new(Mutex::new(Slot { output: None, waker: None }));
        let (queue, theirs) = (Arc::clone(self), Arc::clone(&slot));
        UNFINISHED.fetch_add(1, SeqCst);
        self.started.fetch_add(1, SeqCst);
        let task = async move {
            let output = work.await;
            queue.finished.fetch_add(1, SeqCst);
            deliver(theirs, output);
            UNFINISHED.fetch_sub(1, SeqCst);
            process().ring();
        };
        match self.progress.start() {
            Ok(()) => self.progress.spawn(self.lane, Box::pin(task)),
            // Other ranks may be waiting, so it is done even without a thread to do it on.
            Err(_) => block_on(process(), task),
        }
        Pending { slot, borrow: PhantomData }
    }

    /// Blocks until the work that has been started so far is done.
    pub fn catch_up(&self) {
        let started = self.started.load(SeqCst);
        let has_caught_up = || self.finished.load(SeqCst) >= started;
        if !has_caught_up() {
            process().wait_until(has_caught_up);
        }
    }
}

struct Slot<T> {
    output: Option<T>,
    waker: Option<Waker>,
}

fn deliver<T>(slot: Arc<Mutex<Slot<T>>>, output: T) {
    let before = std::mem::replace(&mut *slot.lock(), Slot { output: Some(output), waker: None });
    before.waker.into_iter().for_each(Waker::wake);
}

/// A call that is going on in the background, whether or not this future is polled. It can be
/// awaited on any runtime, and never blocks one.
///
/// Dropping or forgetting it does not cancel the call, so the ranks stay in step; only the outcome
/// and the buffer are lost. Later calls on the file come after it.
#[must_use = "the call goes on regardless, but its error would go unseen"]
pub struct Pending<'file, T> {
    slot: Arc<Mutex<Slot<T>>>,
    borrow: PhantomData<&'file ()>,
}

impl<T> Pending<'_, T> {
    pub(crate) fn ready(output: T) -> Self {
        let slot = Slot { output: Some(output), waker: None };
        Self { slot: Arc::new(Mutex::new(slot)), borrow: PhantomData }
    }

    /// Whether the outcome is there, so that [`Pending::wait`] would return at once.
    pub fn is_done(&self) -> bool {
        self.slot.lock().output.is_some()
    }

    /// Blocks until the call is done, for a program without a runtime.
    pub fn wait(self) -> T {
        process().wait_for(|| self.slot.lock().output.take())
    }
}

impl<T> Future for Pending<'_, T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut slot = self.slot.lock();
        let output = slot.output.take();
        slot.waker = output.is_none().then(|| context.waker().clone());
        output.map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Pending<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Pending").field("is_done", &self.is_done()).finish()
    }
}
