//! Waiting in a future, and running one without a runtime.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

use crate::Bell;

/// Waits until `check` has a value. It is tried again after each event of the bell.
pub async fn until<T>(mut check: impl FnMut() -> Option<T>) -> T {
    poll_fn(|_| check().map_or(Poll::Pending, Poll::Ready)).await
}

/// The futures here use no wakers, so whoever polls one polls it again after each event.
pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a future of the engine on the calling thread.
pub fn block_on<T>(bell: &dyn Bell, future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    let mut state = poll_once(future.as_mut());
    loop {
        if let Poll::Ready(output) = state {
            bell.settle();
            return output;
        }
        bell.wait_until(&mut || {
            // A bell may ask again after the future has ended.
            if state.is_pending() {
                state = poll_once(future.as_mut());
            }
            state.is_ready()
        });
    }
}
