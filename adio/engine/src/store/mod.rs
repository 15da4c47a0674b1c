//! One rank's way to its file. All I/O passes through these layers, from the top down:
//!
//! 1. [`locking`] takes the locks that the agreed consistency asks for.
//! 2. [`accounting`] counts and times requests, and knows what a sync has to cover.
//! 3. [`deferred`] opens the driver when the rank first needs it.
//!
//! The layers block. [`Store::run`] decides whether the caller's thread does that or a worker's.

mod accounting;
mod deferred;
mod fault;
mod lease;
mod locking;
mod mapping;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
    thread,
};

use accounting::Accounting;
pub(crate) use deferred::Deferred;
pub(crate) use lease::Lease;
use locking::Locking;
pub(crate) use locking::{CollectiveWrite, Permit, Section};
use mpio_base::{Completion, Progress, Result};

use crate::{
    driver::{Cache, Storage},
    observe::Observer,
    plan::{Consistency, Plan, Setting},
};

pub(crate) struct Store {
    locking: Locking,
    pub setting: Setting,
    /// This rank's number in its group.
    pub rank: usize,
    pub storage: Arc<dyn Storage>,
    pub progress: Arc<Progress>,
}

/// Work on a file that goes on while its task does something else.
pub(crate) struct InFlight<T>(Completion<thread::Result<T>>);

impl<T> InFlight<T> {
    /// The outcome, once it is there. A panic of the work continues here.
    pub fn take(&self) -> Option<T> {
        self.0.take().map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Makes blocking calls to `storage`: on a worker if this is the progress thread, else right here.
pub(crate) async fn blocking<T: Send + 'static>(
    storage: &dyn Storage,
    progress: &Arc<Progress>,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if !Progress::is_current_thread() {
        return work();
    }
    let in_flight = submit(storage, progress, work);
    mpio_base::until(|| in_flight.take()).await
}

fn submit<T: Send + 'static>(
    storage: &dyn Storage,
    progress: &Arc<Progress>,
    work: impl FnOnce() -> T + Send + 'static,
) -> InFlight<T> {
    let (completion, complete) = Completion::new();
    let batch = move || {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        Box::new(move || complete(outcome)) as _
    };
    storage.submit(progress, Box::new(batch));
    InFlight(completion)
}

impl Store {
    pub fn new(
        (driver, lease): (Deferred, Lease),
        (storage, progress): (Arc<dyn Storage>, Arc<Progress>),
        (setting, rank): (Setting, usize),
        observer: Observer,
    ) -> Self {
        let locking = Locking::new(Accounting::new(driver, observer), lease, setting);
        Self { locking, setting, rank, storage, progress }
    }

    #[inline]
    pub fn observer(&self) -> &Observer {
        &self.locking.file.observer
    }

    /// Whether a transfer of so many bytes may block this thread. The progress thread can only
    /// afford a short copy into or out of the page cache.
    #[inline]
    pub fn may_block_for(&self, bytes: u64) -> bool {
        let Setting { profile, consistency, .. } = &self.setting;
        !Progress::is_current_thread()
            || (profile.cache == Cache::Local
                && *consistency == Consistency::Unlocked
                && bytes <= profile.best_size)
    }

    /// Does blocking work on the file, without stopping the progress thread for it.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let store = Arc::clone(self);
        blocking(&*self.storage, &self.progress, move || work(&store)).await
    }

    /// Starts one of several requests that the storage can work on at once. If it cannot, and this
    /// thread may block, the work is done when this returns.
    pub fn start<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> InFlight<T> {
        if self.setting.profile.depth == 1 && !Progress::is_current_thread() {
            return InFlight(Completion::ready(Ok(work(self))));
        }
        self.submit(work)
    }

    /// Starts work on a worker thread. It goes on even if the result is dropped.
    pub fn submit<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> InFlight<T> {
        let store = Arc::clone(self);
        submit(&*self.storage, &self.progress, move || work(&store))
    }

    /// Starts the reads or writes of one access, which lie in `span`.
    #[inline(always)]
    pub fn begin<'a>(&'a self, plan: &'a Plan, span: &std::ops::Range<u64>) -> Result<Section<'a>> {
        self.locking.begin(plan, span)
    }

    /// Until the result is dropped, this rank's independent writes lock and do not sieve.
    pub fn enter_collective_write(&self) -> CollectiveWrite<'_> {
        self.locking.enter_collective_write()
    }

    /// On rank 0: takes or gives up the lease under which the group writes without locks.
    pub async fn set_lease(self: &Arc<Self>, wanted: bool) -> Result<()> {
        match self.locking.lease_differs(wanted) {
            true => self.run(move |store| store.locking.set_lease(wanted)).await,
            false => Ok(()),
        }
    }

    /// Advice that every byte from the start of `next` up to `end` will be written, `next` first.
    pub fn reserve(&self, next: std::ops::Range<u64>, end: u64) {
        self.locking.file.reserve(next, end);
    }

    pub fn size(&self) -> Result<u64> {
        self.locking.file.size()
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        self.locking.file.change(|driver| driver.set_size(size))
    }

    pub fn preallocate(&self, size: u64) -> Result<()> {
        if size == 0 { Ok(()) } else { self.locking.file.change(|it| it.preallocate(size)) }
    }

    /// Returns when this rank's writes are on the device, and it will see those of others.
    pub fn sync(&self) -> Result<()> {
        self.locking.file.sync().and_then(|()| self.refresh())
    }

    /// Forgets what this rank's client has cached of the file.
    pub fn refresh(&self) -> Result<()> {
        self.locking.file.refresh(0..i64::MAX as u64)
    }

    pub fn close(&self) -> Result<()> {
        self.locking.file.close()
    }
}
