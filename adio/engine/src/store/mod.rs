//! One rank's way to its file: a stack of layers, which all take the same [`Request`]s. From the top:
//!
//! 1. [`consistency`] takes locks, and flushes and refreshes the client's cache.
//! 2. [`dispatch`] chooses the thread. The layers below it block, and those above never do.
//! 3. [`accounting`] counts and times requests.
//! 4. [`deferred`] calls the driver, which it opens first if the rank has put that off.

mod accounting;
mod consistency;
mod deferred;
mod dispatch;
mod request;

use std::sync::Arc;

use accounting::Accounting;
pub(crate) use consistency::{Consistency, Probe};
pub(crate) use deferred::Deferred;
use dispatch::Dispatch;
use mpio_base::{Progress, Result};
pub(crate) use request::{Advice, Completion, Layer, Patch, Request};

use crate::{observe::Observer, plan::Platform};

pub(crate) struct Store {
    stack: Arc<Consistency<Dispatch<Accounting<Deferred>>>>,
    pub platform: Platform,
    /// This rank's number in its group.
    pub rank: usize,
    pub progress: Arc<Progress>,
    pub observer: Observer,
}

impl Store {
    pub fn new(
        (driver, name): (Deferred, String),
        progress: Arc<Progress>,
        (platform, rank): (Platform, usize),
        observer: Observer,
    ) -> Self {
        let counted = Accounting::new(driver, observer.clone());
        let dispatched = Dispatch::new(counted, Arc::clone(&progress), &platform.profile);
        let stack = Consistency::new(dispatched, Arc::clone(&progress), (platform, rank), name);
        Self { stack, platform, rank, progress, observer }
    }

    #[inline(always)]
    pub fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        self.stack.submit(request)
    }

    /// The same for a request whose number is of no interest.
    pub async fn order(&self, request: Request<'_, '_>) -> Result<()> {
        self.submit(request).await.map(drop)
    }
}
