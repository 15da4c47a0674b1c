//! Lending a blocking call, with what it borrows, to a worker.

use std::{
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::Poll,
};

use parking_lot::Mutex;

use super::{Callback, Progress};
use crate::{poll_once, until};

struct Slot {
    /// The worker keeps this locked while it makes the call.
    call: Mutex<Option<Callback>>,
    is_done: AtomicBool,
}

/// Takes the call back if it has not begun, and otherwise waits for its end.
struct Loan(Arc<Slot>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.call.lock().take();
    }
}

impl Progress {
    /// Makes a blocking call: right here if this thread may block, and otherwise on a worker. The
    /// call must not wait for anything that needs a task or another worker.
    ///
    /// Once it has been polled, the future must be finished or dropped before what the call borrows
    /// goes away. Every future of mpio that is polled is, so this is not marked as unsafe.
    pub async fn run<T: Send>(self: &Arc<Self>, call: impl FnOnce() -> T + Send) -> T {
        if self.may_block() {
            return call();
        }
        let mut output = None;
        let lent: Box<dyn FnOnce() + Send + '_> =
            Box::new(|| output = Some(catch_unwind(AssertUnwindSafe(call))));
        // SAFETY: the loan ends before `output` or anything that the call borrows does, and no
        // worker touches the call after that.
        let lent = unsafe { mem::transmute::<Box<dyn FnOnce() + Send + '_>, Callback>(lent) };
        let slot = Arc::new(Slot { call: Mutex::new(Some(lent)), is_done: false.into() });
        let (loan, progress) = (Loan(Arc::clone(&slot)), Arc::clone(self));
        self.jobs.fetch_add(1, SeqCst);
        self.executor.submit(Box::new(move || {
            let mut call = slot.call.lock();
            call.take().into_iter().for_each(|call| call());
            drop(call);
            Box::new(move || {
                slot.is_done.store(true, SeqCst);
                progress.jobs.fetch_sub(1, SeqCst);
                progress.wake();
            })
        }));
        until(|| loan.0.is_done.load(SeqCst).then_some(())).await;
        drop(loan);
        output.expect("the call has been made").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Runs a future that makes many blocking calls, for the price of one hand-over. A worker polls
    /// it once, and only if it has to wait for something does it go on as part of this task.
    pub async fn begin_on_worker<T: Send>(
        self: &Arc<Self>,
        future: impl Future<Output = T> + Send,
    ) -> T {
        let mut future = pin!(future);
        match self.run(|| poll_once(future.as_mut())).await {
            Poll::Ready(output) => output,
            Poll::Pending => future.await,
        }
    }
}
