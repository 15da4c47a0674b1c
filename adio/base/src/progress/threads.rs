//! The executor of a real process.

use std::{
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{Callback, Executor, Job, Progress, Task, timer::Timer, workers::Workers};
use crate::{Bell, Error, Result, ensure, poll_once};

pub(super) struct Threads {
    tasks: Arc<Tasks>,
    workers: Arc<Workers>,
    timer: Arc<Timer>,
    start: Instant,
}

/// What the progress thread works on.
struct Tasks {
    bell: Arc<dyn Bell>,
    inbox: Mutex<Inbox>,
    arrival: Condvar,
}

#[derive(Default)]
struct Inbox {
    tasks: Vec<Task>,
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

impl Threads {
    pub fn new(bell: Arc<dyn Bell>) -> Self {
        let (inbox, arrival, workers, timer) = Default::default();
        let tasks = Arc::new(Tasks { bell, inbox, arrival });
        Self { tasks, workers, timer, start: Instant::now() }
    }
}

impl Executor for Threads {
    fn start(&self) -> Result<()> {
        let mut inbox = self.tasks.inbox.lock();
        ensure!(!inbox.stopped, Other, "MPI is already finalized");
        if inbox.thread.is_none() {
            let tasks = Arc::clone(&self.tasks);
            let run = move || Progress::poll_as_its_thread(|| tasks.run());
            let started = crate::thread::spawn("mpio-progress", run);
            inbox.thread = Some(
                started.map_err(|error| Error::from(error).during("start the progress thread"))?,
            );
        }
        Ok(())
    }

    fn spawn(&self, task: Task) {
        self.tasks.inbox.lock().tasks.push(task);
        self.tasks.wake();
    }

    fn submit(&self, job: Job) {
        self.workers.run(job);
    }

    fn after(&self, delay: Duration, alarm: Callback) -> bool {
        self.timer.set(delay, alarm)
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn stop(&self) {
        self.timer.stop();
        let thread = {
            let mut inbox = self.tasks.inbox.lock();
            inbox.stopped = true;
            inbox.thread.take()
        };
        self.tasks.wake();
        // A panic there has been printed already, and there is nobody left to tell.
        thread.into_iter().for_each(|thread| drop(thread.join()));
        self.workers.stop();
    }

    fn resume(&self) {
        self.tasks.inbox.lock().stopped = false;
        self.timer.resume();
        self.workers.resume();
    }
}

impl Tasks {
    fn wake(&self) {
        self.arrival.notify_one();
        self.bell.ring();
    }

    fn run(&self) {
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
    fn advance(&self, tasks: &mut Vec<Task>) -> bool {
        loop {
            let mut inbox = self.inbox.lock();
            if inbox.stopped {
                return true;
            }
            tasks.append(&mut inbox.tasks);
            drop(inbox);

            let before = tasks.len();
            tasks.retain_mut(|task| poll_once(task.as_mut()).is_pending());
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
