//! One rank's way to its file: a stack of layers, which all take the same [`Request`]s. From the top:
//!
//! 1. [`read_ahead`] keeps what was read, if a hint asks for that.
//! 2. [`consistency`] takes locks, and flushes and refreshes the client's cache.
//! 3. [`dispatch`] chooses the thread. The layers below it block, and those above never do.
//! 4. [`accounting`] counts and times requests.
//! 5. [`deferred`] calls the driver, which it opens first if the rank has put that off.

mod accounting;
mod consistency;
mod deferred;
mod dispatch;
mod read_ahead;
mod request;

use std::sync::Arc;

use accounting::Accounting;
pub(crate) use consistency::{Consistency, Probe};
pub(crate) use deferred::Deferred;
use dispatch::Dispatch;
use mpio_base::{Comm, Progress, Result};
use read_ahead::ReadAhead;
pub(crate) use read_ahead::ReadCache;
pub(crate) use request::{Advice, Completion, Layer, Patch, Request};

use crate::{cache::Inode, observe::Observer, plan::Platform};

pub(crate) struct Store {
    stack: ReadAhead<Consistency<Dispatch<Accounting<Deferred>>>>,
    pub inode: Arc<Inode>,
    pub platform: Platform,
    /// This rank's number in its group.
    pub rank: usize,
    pub progress: Arc<Progress>,
    pub observer: Observer,
}

impl Store {
    pub fn new(
        (driver, inode, name): (Deferred, Arc<Inode>, String),
        comm: &Arc<dyn Comm>,
        (platform, read_ahead): (Platform, u64),
        observer: Observer,
    ) -> Self {
        let (progress, rank) = (Arc::clone(comm.progress()), comm.rank());
        let counted = Accounting::new(driver, observer.clone());
        let dispatched = Dispatch::new(counted, Arc::clone(&progress), &platform.profile);
        let consistent =
            Consistency::new(dispatched, Arc::clone(&progress), (platform, rank), name);
        let cache =
            (read_ahead > 0).then(|| ReadCache::new(&inode, comm, platform.profile, read_ahead));
        let stack = ReadAhead::new(consistent, Arc::clone(&inode), cache);
        Self { stack, inode, platform, rank, progress, observer }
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
