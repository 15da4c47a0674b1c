//! The outcome of work that another thread does.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;

/// A future for any runtime. Dropping it does not cancel the work.
pub struct Completion<T>(Arc<Mutex<State<T>>>);

struct State<T> {
    output: Option<T>,
    waker: Option<Waker>,
}

impl<T> Completion<T> {
    /// A pending completion, and the function that completes it and wakes its task.
    pub fn new() -> (Self, impl FnOnce(T) + use<T>) {
        let state = Arc::new(Mutex::new(State { output: None, waker: None }));
        let theirs = Arc::clone(&state);
        let complete = move |output| {
            let done = State { output: Some(output), waker: None };
            let before = std::mem::replace(&mut *theirs.lock(), done);
            before.waker.into_iter().for_each(Waker::wake);
        };
        (Self(state), complete)
    }

    pub fn ready(output: T) -> Self {
        Self(Arc::new(Mutex::new(State { output: Some(output), waker: None })))
    }

    pub fn is_done(&self) -> bool {
        self.0.lock().output.is_some()
    }

    /// The outcome, if it is there and has not been taken.
    pub fn take(&self) -> Option<T> {
        self.0.lock().output.take()
    }
}

impl<T> Future for Completion<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut state = self.0.lock();
        let output = state.output.take();
        state.waker = output.is_none().then(|| context.waker().clone());
        output.map_or(Poll::Pending, Poll::Ready)
    }
}
