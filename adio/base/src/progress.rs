//! The progress thread, which carries nonblocking operations on while the program computes.

use std::{
    cell::Cell,
    collections::{BTreeMap, VecDeque},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering},
    },
    thread::JoinHandle,
};

use parking_lot::{Condvar, Mutex};

use crate::{Bell, Error, Result, poll_once};

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

thread_local! {
    static IS_PROGRESS_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Tasks of one lane run one after another; lanes run side by side. Only the first task of a lane
/// is polled, so thousands may wait at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane(u64);

impl Lane {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One for each process. Its thread starts with the first task.
pub struct Progress {
    bell: Arc<dyn Bell>,
    inbox: Mutex<Inbox>,
    arrival: Condvar,
    unfinished: AtomicUsize,
}

#[derive(Default)]
struct Inbox {
    tasks: Vec<(Lane, Task)>,
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

impl Progress {
    pub fn new(bell: Arc<dyn Bell>) -> Arc<Self> {
        Arc::new(Self {
            bell,
            inbox: Mutex::default(),
            arrival: Condvar::new(),
            unfinished: AtomicUsize::new(0),
        })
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

    /// Queues a task after [`Progress::start`]. It is polled again after each event of the bell.
    pub fn spawn(&self, lane: Lane, task: Task) {
        self.unfinished.fetch_add(1, Ordering::SeqCst);
        self.inbox.lock().tasks.push((lane, task));
        self.arrival.notify_one();
        self.bell.ring();
    }

    /// Whether a task is running, or waits for the thread to get a core.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.unfinished.load(Ordering::SeqCst) > 0
    }

    /// Whether a request to storage is in flight. Drivers block, so a waiting thread has none.
    #[inline]
    pub fn is_waiting_for_storage(&self) -> bool {
        false
    }

    /// Whether the caller is the progress thread.
    #[inline]
    pub fn is_current_thread() -> bool {
        IS_PROGRESS_THREAD.get()
    }

    /// Ends the thread, dropping unfinished tasks. The MPI beneath calls this as it finalizes.
    pub fn stop(&self) {
        let thread = {
            let mut inbox = self.inbox.lock();
            inbox.stopped = true;
            inbox.thread.take()
        };
        self.arrival.notify_one();
        self.bell.ring();
        if let Some(thread) = thread {
            // A panic there has been printed already, and there is nobody left to tell.
            let _ = thread.join();
        }
    }

    fn run(&self) {
        IS_PROGRESS_THREAD.set(true);
        yield_to_the_program();
        let mut lanes = BTreeMap::new();
        loop {
            let mut inbox = self.inbox.lock();
            self.arrival.wait_while(&mut inbox, |inbox| inbox.tasks.is_empty() && !inbox.stopped);
            if inbox.stopped {
                return;
            }
            drop(inbox);
            self.bell.wait_until(&mut || self.advance(&mut lanes));
        }
    }

    /// Polls until every lane waits, and says whether there is nothing left to wait for.
    fn advance(&self, lanes: &mut BTreeMap<Lane, VecDeque<Task>>) -> bool {
        loop {
            let mut inbox = self.inbox.lock();
            if inbox.stopped {
                return true;
            }
            for (lane, task) in inbox.tasks.drain(..) {
                lanes.entry(lane).or_default().push_back(task);
            }
            drop(inbox);

            let mut finished = false;
            lanes.retain(|_, tasks| {
                if poll_once(tasks[0].as_mut()).is_ready() {
                    tasks.pop_front();
                    self.unfinished.fetch_sub(1, Ordering::SeqCst);
                    finished = true;
                }
                !tasks.is_empty()
            });
            if !finished {
                return lanes.is_empty();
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
