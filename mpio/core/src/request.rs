//! Operations in flight, and how they end.

use std::sync::{Arc, OnceLock};

use mpio_base::{Error, Result, until};

/// What was received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The sender's rank in the communicator, and the tag, if there was a message.
    pub from: Option<(usize, i64)>,
    pub bytes: u64,
    pub cancelled: bool,
    /// Which collective call the sender was in.
    pub(crate) call: u32,
}

/// A receive that fails still has a status.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub status: Status,
    pub error: Option<Box<Error>>,
}

impl Outcome {
    pub fn result(&self) -> Result<Status> {
        self.error.as_deref().map_or(Ok(self.status), |error| Err(error.clone()))
    }
}

impl From<Result<u64>> for Outcome {
    fn from(bytes: Result<u64>) -> Self {
        match bytes {
            Ok(bytes) => Self { status: Status { bytes, ..Status::default() }, error: None },
            Err(error) => Self { status: Status::default(), error: Some(Box::new(error)) },
        }
    }
}

pub(crate) type Cell = Arc<OnceLock<Outcome>>;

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
                None => crate::process::current().wait_until(|| self.is_done()),
            }
        }
    }

    /// Withdraws a receive that no message has matched. Anything else completes as usual.
    pub fn cancel(&self) {
        if let Some(cell) = &self.0 {
            crate::process::current().transport.cancel(cell);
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
        crate::process::current().transport.ring_own();
    }
}
