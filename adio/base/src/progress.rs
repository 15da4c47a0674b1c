//! The progress thread, which carries nonblocking operations on while the program computes, and
//! the worker threads, which make the calls to storage that would otherwise stop it.

use std::{
    cell::Cell,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::JoinHandle,
};

use parking_lot::{Condvar, Mutex};

use crate::{Bell, Error, Result, poll_once, workers::Workers};

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Blocking calls to storage. It returns the function that hands their outcome to its task.
pub type Batch = Box<dyn FnOnce() -> Box<dyn FnOnce() + Send> + Send>;

thread_local! {
    static IS_PROGRESS_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// One for each process. Its threads start when they are first needed.
pub struct Progress {
    bell: Arc<dyn Bell>,
    inbox: Mutex<Inbox>,
    arrival: Condvar,
    unfinished: AtomicUsize,
    workers: Arc<Workers>,
}

#[derive(Default)]
struct Inbox {
    /// Each task, with whether it counts as work.
    tasks: Vec<(Task, bool)>,
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

impl Progress {
    pub fn new(bell: Arc<dyn Bell>) -> Arc<Self> {
        let (inbox, arrival, unfinished, workers) = Default::default();
        Arc::new(Self { bell, inbox, arrival, unfinished, workers })
    }

    /// Makes sure that the thread runs, so that [`Progress::spawn`] has someone to hand over to.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        let mut inbox = self.inbox.lock();
        crate::ensure!(!inbox.stopped, Other, "MPI is already finalized");
        if inbox.thread.is_none() {
            let progress = Arc::clone(self);
            let started = crate::thread::spawn("mpio-progress", move || progress.run());
            inbox.thread = Some(
                started.map_err(|error| Error::from(error).during("start the progress thread"))?,
            );
        }
        Ok(())
    }

    /// Adds a task after [`Progress::start`]. It is polled again after each event of the bell.
    pub fn spawn(&self, task: Task) {
        self.unfinished.fetch_add(1, SeqCst);
        self.add(task, true);
    }

    /// The same for a task that mostly waits for requests, and so does not count as work.
    pub fn spawn_service(&self, task: Task) {
        self.add(task, false);
    }

    fn add(&self, task: Task, is_work: bool) {
        self.inbox.lock().tasks.push((task, is_work));
        self.arrival.notify_one();
        self.wake();
    }

    /// Runs a batch on a worker thread, which then wakes the task that waits for it.
    pub fn submit(self: &Arc<Self>, batch: Batch) {
        let progress = Arc::clone(self);
        self.workers.run(move || {
            let complete = batch();
            move || {
                complete();
                progress.wake();
            }
        });
    }

    /// Makes every waiting thread of the process poll its tasks again.
    pub fn wake(&self) {
        self.bell.ring();
    }

    /// Whether a task is running, or waits for the thread to get a core.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.unfinished.load(SeqCst) > 0
    }

    /// Whether a batch is in flight. Its end rings the bell, so a waiter need not spin for it.
    #[inline]
    pub fn is_waiting_for_storage(&self) -> bool {
        self.workers.has_unfinished()
    }

    /// Whether the caller is the progress thread, which must not block.
    #[inline]
    pub fn is_current_thread() -> bool {
        IS_PROGRESS_THREAD.get()
    }

    /// Ends the threads, dropping unfinished tasks. The MPI beneath calls this as it finalizes.
    pub fn stop(&self) {
        let thread = {
            let mut inbox = self.inbox.lock();
            inbox.stopped = true;
            inbox.thread.take()
        };
        self.arrival.notify_one();
        self.wake();
        // A panic there has been printed already, and there is nobody left to tell.
        thread.into_iter().for_each(|thread| drop(thread.join()));
        self.workers.stop();
    }

    fn run(&self) {
        IS_PROGRESS_THREAD.set(true);
        yield_to_the_program();
        let mut tasks = Vec::new();
        loop {
            let mut inbox = self.inbox.lock();
            self.arrival.wait_while(&mut inbox, |inbox| inbox.tasks.is_empty() && !inbox.stopped);
            if inbox.stopped {
                return;
            }
            drop(inbox);
            self.bell.wait_until(&mut || self.advance(&mut tasks));
        }
    }

    /// Polls until every task waits, and says whether there is nothing left to wait for.
    fn advance(&self, tasks: &mut Vec<(Task, bool)>) -> bool {
        loop {
            let mut inbox = self.inbox.lock();
            if inbox.stopped {
                return true;
            }
            tasks.append(&mut inbox.tasks);
            drop(inbox);

            let before = tasks.len();
            tasks.retain_mut(|(task, is_work)| {
                let is_pending = poll_once(task.as_mut()).is_pending();
                if !is_pending && *is_work {
                    self.unfinished.fetch_sub(1, SeqCst);
                }
                is_pending
            });
            if tasks.len() == before {
                return tasks.is_empty();
            }
        }
    }
}

/// A batch thread gets its fair share but does not preempt on waking, so the call that starts an
/// operation returns at once even when every core is taken.
fn yield_to_the_program() {
    // SAFETY: `sched_param` is plain integers, and the call only reads it.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) };
}
