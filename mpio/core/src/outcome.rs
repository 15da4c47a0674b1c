//! How an operation ends.

use std::sync::{Arc, OnceLock};

use mpio_base::{Error, Result};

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

/// Where an operation leaves its outcome.
pub(crate) type Cell = Arc<OnceLock<Outcome>>;
