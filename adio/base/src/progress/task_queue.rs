//! The queue of one file's operations in the background.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;

use super::{Progress, Task};
use crate::{Bell, block_on};

/// How many tasks of one queue may run side by side.
const WIDTH: usize = 8;

/// Which earlier tasks of the queue a task waits for.
#[derive(Clone, Debug)]
pub enum Order {
    /// All those that were also started in turn. Collective calls need this.
    InTurn,
    /// Those whose range overlaps, if either of the two writes. It never waits for a task that was
    /// started in turn, since that may be waiting for another rank.
    Range { range: Range<u64>, writes: bool },
}

impl Order {
    fn line(&self) -> usize {
        usize::from(!matches!(self, Self::InTurn))
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Range { range: a, writes }, Self::Range { range: b, writes: too }) => {
                (*writes || *too) && a.start < b.end && b.start < a.end
            }
            _ => true,
        }
    }
}

/// Only the tasks that run are polled, so thousands may wait at no cost.
pub struct TaskQueue {
    progress: Arc<Progress>,
    lines: [Line; 2],
}

#[derive(Default)]
struct Line {
    started: AtomicU64,
    finished: AtomicU64,
    tasks: Mutex<Tasks>,
}

/// Each task has the number under which it was started.
#[derive(Default)]
struct Tasks {
    waiting: VecDeque<(u64, Order, Task, Arc<Seat>)>,
    running: Vec<(u64, Order)>,
}

/// Holds a task from its turn until some thread begins it.
type Seat = Mutex<Option<Task>>;

/// A task that has been queued.
#[derive(Default)]
pub struct Started(Weak<Seat>);

impl Started {
    /// For a thread that is about to wait for the task anyway. If that has its turn and has not
    /// begun, it runs to its end right here, which saves handing it over and back.
    pub fn take_over(self, bell: &dyn Bell) {
        let task = self.0.upgrade().and_then(|seat| seat.lock().take());
        task.into_iter().for_each(|task| block_on(bell, task));
    }
}

impl TaskQueue {
    pub fn new(progress: Arc<Progress>) -> Arc<Self> {
        Arc::new(Self { progress, lines: Default::default() })
    }

    /// Queues `work` for the progress thread, which must be running. That thread passes the outcome
    /// to `done` when the work has been dropped and has left the queue, and then wakes all waiters.
    pub fn start<T>(
        self: &Arc<Self>,
        order: Order,
        work: impl Future<Output = T> + Send + 'static,
        done: impl FnOnce(T) + Send + 'static,
    ) -> Started {
        let (queue, line) = (Arc::clone(self), order.line());
        let mut tasks = self.lines[line].tasks.lock();
        let number = self.lines[line].started.fetch_add(1, SeqCst);
        let task = async move {
            let output = work.await;
            let mut tasks = queue.lines[line].tasks.lock();
            tasks.running.retain(|(running, _)| *running != number);
            queue.admit(&mut tasks);
            drop(tasks);
            queue.lines[line].finished.fetch_add(1, SeqCst);
            done(output);
            queue.progress.wake();
        };
        let seat = Arc::<Seat>::default();
        let started = Started(Arc::downgrade(&seat));
        tasks.waiting.push_back((number, order, Box::pin(task), seat));
        self.admit(&mut tasks);
        started
    }

    fn admit(&self, Tasks { waiting, running }: &mut Tasks) {
        while running.len() < WIDTH
            && let Some((_, next, ..)) = waiting.front()
            && !running.iter().any(|(_, other)| other.conflicts_with(next))
            && let Some((number, order, task, seat)) = waiting.pop_front()
        {
            running.push((number, order));
            *seat.lock() = Some(task);
            self.progress.spawn(async move {
                let task = seat.lock().take();
                if let Some(task) = task {
                    task.await;
                }
            });
        }
    }

    /// Tells whether the tasks that have been started in turn up to now are finished.
    #[inline]
    pub fn turn(&self) -> impl Fn() -> bool {
        let Line { started, finished, .. } = &self.lines[0];
        let started = started.load(SeqCst);
        move || finished.load(SeqCst) >= started
    }

    /// Whether a task that was started for a range is unfinished.
    pub fn has_range_tasks(&self) -> bool {
        let Line { started, finished, .. } = &self.lines[1];
        finished.load(SeqCst) < started.load(SeqCst)
    }
}
