//! The executor of a process. Its progress thread polls the tasks that go on while the program
//! computes, its workers make the calls that would block a task, and its timer wakes the rest.
//!
//! Only a task ever waits for other work. A worker runs one blocking call to its end, so the pool
//! cannot deadlock however small it is.

mod offload;
mod task_queue;
mod threads;
mod timer;
mod workers;

use std::{
    any::Any,
    cell::Cell,
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

pub use task_queue::{Order, Started, TaskQueue};

use crate::{Bell, Result, until};

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A function that must not block.
pub type Callback = Box<dyn FnOnce() + Send>;

/// A blocking call. It returns the function that hands its outcome to its task.
pub type Job = Box<dyn FnOnce() -> Callback + Send>;

/// The threads and the clock of a process, which a simulation replaces.
pub trait Executor: Send + Sync {
    /// Makes sure that tasks will be polled.
    fn start(&self) -> Result<()>;

    /// Polls a task again after each event of the bell, in [`Progress::poll_as_its_thread`].
    fn spawn(&self, task: Task);

    fn submit(&self, job: Job);

    /// Calls `alarm` after a delay, and says whether it will.
    fn after(&self, delay: Duration, alarm: Callback) -> bool;

    /// The time since some start.
    fn now(&self) -> Duration;

    /// Whether a caller that could make a blocking call itself is to leave it to a worker anyway.
    fn prefers_worker(&self) -> bool {
        false
    }

    /// Ends the threads, and drops the unfinished tasks and alarms.
    fn stop(&self) {}

    /// Allows threads again after a stop.
    fn resume(&self) {}
}

thread_local! {
    static IS_PROGRESS_THREAD: Cell<bool> = const { Cell::new(false) };
    static HAS_OTHER_WORK: Cell<bool> = const { Cell::new(false) };
}

/// One for each process. Its threads start when they are first needed.
pub struct Progress {
    bell: Arc<dyn Bell>,
    executor: Box<dyn Executor>,
    tasks: Arc<AtomicUsize>,
    jobs: AtomicUsize,
    alarms: Arc<AtomicUsize>,
    attachment: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Progress {
    pub fn new(bell: Arc<dyn Bell>) -> Arc<Self> {
        Self::with(Box::new(threads::Threads::new(Arc::clone(&bell))), bell)
    }

    pub fn with(executor: Box<dyn Executor>, bell: Arc<dyn Bell>) -> Arc<Self> {
        let (tasks, jobs, alarms, attachment) = Default::default();
        Arc::new(Self { bell, executor, tasks, jobs, alarms, attachment })
    }

    /// The state that the engine keeps for this process. All callers name the same type.
    pub fn attachment<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let attachment = self.attachment.get_or_init(|| Arc::new(T::default()));
        Arc::clone(attachment).downcast().expect("there is one type of attachment")
    }

    /// Makes sure that the thread runs, so that [`Progress::spawn`] has someone to hand over to.
    pub fn start(&self) -> Result<()> {
        self.executor.start()
    }

    /// Adds a task after [`Progress::start`]. It is polled again after each event of the bell.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let tasks = Arc::clone(&self.tasks);
        tasks.fetch_add(1, SeqCst);
        self.executor.spawn(Box::pin(async move {
            task.await;
            tasks.fetch_sub(1, SeqCst);
        }));
    }

    /// The same for a task that mostly waits for requests, and so does not count as work. Only
    /// [`Progress::wake`] and the messages [for services](crate::FIRST_SERVICE_TAG) are sure to wake it.
    pub fn spawn_service(&self, task: Task) {
        self.executor.spawn(task);
    }

    /// Spawns a task after a delay, and says whether it will.
    pub fn spawn_after(
        self: &Arc<Self>,
        delay: Duration,
        task: impl Future<Output = ()> + Send + 'static,
    ) -> bool {
        let progress = Arc::clone(self);
        self.start().is_ok() && self.after(delay, move || progress.spawn(task))
    }

    fn after(&self, delay: Duration, alarm: impl FnOnce() + Send + 'static) -> bool {
        let alarms = Arc::clone(&self.alarms);
        alarms.fetch_add(1, SeqCst);
        let ring = move || {
            alarm();
            alarms.fetch_sub(1, SeqCst);
        };
        let is_set = self.executor.after(delay, Box::new(ring));
        self.alarms.fetch_sub(usize::from(!is_set), SeqCst);
        is_set
    }

    pub async fn sleep(&self, delay: Duration) {
        let (end, bell) = (self.now() + delay, Arc::clone(&self.bell));
        if !self.after(delay, move || bell.ring()) {
            std::thread::sleep(delay);
        }
        until(|| (self.now() >= end).then_some(())).await;
    }

    pub fn now(&self) -> Duration {
        self.executor.now()
    }

    /// Makes every waiting thread of the process poll its tasks again.
    pub fn wake(&self) {
        self.bell.ring();
    }

    /// Whether a task is running, or waits for the thread to get a core.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.tasks.load(SeqCst) > 0
    }

    /// Whether a worker has a job. Its end rings the bell, so a waiter need not spin for it.
    #[inline]
    pub fn is_waiting_for_storage(&self) -> bool {
        self.jobs.load(SeqCst) > 0
    }

    /// Whether the timer has yet to wake something.
    pub fn has_alarms(&self) -> bool {
        self.alarms.load(SeqCst) > 0
    }

    /// Whether the caller is the progress thread.
    #[inline]
    pub fn is_current_thread() -> bool {
        IS_PROGRESS_THREAD.get()
    }

    /// How an [`Executor`] polls its tasks.
    pub fn poll_as_its_thread<T>(poll: impl FnOnce() -> T) -> T {
        let _restored = Raised::new(&IS_PROGRESS_THREAD);
        poll()
    }

    /// Whether the running future has this thread to itself.
    #[inline]
    pub fn may_block(&self) -> bool {
        !IS_PROGRESS_THREAD.get() && !HAS_OTHER_WORK.get() && !self.executor.prefers_worker()
    }

    /// Runs one of several futures that share a thread, so that its blocking calls go to workers.
    pub async fn beside_others<T>(future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        poll_fn(|context| {
            let _restored = Raised::new(&HAS_OTHER_WORK);
            future.as_mut().poll(context)
        })
        .await
    }

    /// Ends the threads, dropping unfinished tasks. The MPI beneath calls this as it finalizes.
    pub fn stop(&self) {
        self.executor.stop();
    }

    /// For an MPI that has started again.
    pub fn resume(&self) {
        self.executor.resume();
    }
}

/// Sets a flag of this thread until it is dropped, which a panic also does.
struct Raised(&'static std::thread::LocalKey<Cell<bool>>, bool);

impl Raised {
    fn new(flag: &'static std::thread::LocalKey<Cell<bool>>) -> Self {
        Self(flag, flag.replace(true))
    }
}

impl Drop for Raised {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
