//! Operations in flight.

use std::sync::Arc;

use mpio_base::{Result, until};

use crate::{
    outcome::{Cell, Outcome, Status},
    runtime::current,
};

/// An operation goes on whether or not its request is kept.
#[derive(Clone)]
pub struct Request(pub(crate) Option<Cell>);

impl Request {
    /// An operation that was over as soon as it began.
    pub const DONE: Request = Request(None);

    /// A request that any thread can complete.
    pub fn manual() -> (Self, Completer) {
        let cell = Cell::default();
        (Self(Some(Arc::clone(&cell))), Completer(cell))
    }

    /// How it ended, if it has. This makes no progress.
    #[inline]
    pub fn outcome(&self) -> Option<&Outcome> {
        static NOTHING: Outcome = Outcome {
            status: Status { from: None, bytes: 0, cancelled: false, call: 0 },
            error: None,
        };
        self.0.as_ref().map_or(Some(&NOTHING), |cell| cell.get())
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.outcome().is_some()
    }

    #[inline]
    pub fn wait(&self) -> &Outcome {
        loop {
            match self.outcome() {
                Some(outcome) => return outcome,
                None => current().wait_until(|| self.is_done()),
            }
        }
    }

    /// Withdraws a receive that no message has matched. Anything else completes as usual.
    pub fn cancel(&self) {
        if let Some(cell) = &self.0 {
            current().transport.cancel(cell);
        }
    }

    pub(crate) async fn finished(&self) -> &Outcome {
        until(|| self.outcome()).await
    }
}

/// The other end of [`Request::manual`].
pub struct Completer(Cell);

impl Completer {
    /// Ends the request with a count of bytes or an error, and wakes whoever waits for it.
    pub fn complete(self, bytes: Result<u64>) {
        self.0.get_or_init(|| bytes.into());
        current().transport.ring_own();
    }
}
