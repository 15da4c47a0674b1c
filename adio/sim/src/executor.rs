//! A rank's progress thread, workers and timer, in virtual time.

use std::time::Duration;

use mpio_base::{Callback, Executor, Job, Result, Task, ensure};

use crate::{comm::Seat, cost::nanoseconds, world::Event};

/// What each process has besides the program's thread.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    /// The most jobs that run at once.
    pub workers: usize,
    pub has_progress_thread: bool,
    /// Whether that thread may communicate.
    pub is_concurrent: bool,
    /// Whether half of the requests that could block the program go to a worker too. Other ranks
    /// then get their turn between two requests of one access.
    pub hands_over: bool,
}

impl Default for Threads {
    fn default() -> Self {
        Self { workers: 64, has_progress_thread: true, is_concurrent: false, hands_over: false }
    }
}

impl Executor for Seat {
    fn start(&self) -> Result<()> {
        ensure!(self.world.with(|world| world.threads.has_progress_thread), Other, "no thread");
        Ok(())
    }

    fn spawn(&self, task: Task) {
        self.world.with(|world| {
            world.processes[self.rank].tasks.push(task);
            world.wake(self.rank, world.processes[self.rank].clock);
        });
    }

    fn submit(&self, job: Job) {
        self.world.with(|world| {
            world.processes[self.rank].jobs.push_back(job);
            world.start_job(self.rank, world.processes[self.rank].clock);
        });
    }

    fn after(&self, delay: Duration, alarm: Callback) -> bool {
        self.world.with(|world| {
            let time = world.processes[self.rank].clock.saturating_add(nanoseconds(delay));
            world.schedule(time, Event::Alarm(self.rank, alarm));
        });
        true
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.world.with(|world| world.processes[self.rank].clock))
    }

    fn prefers_worker(&self) -> bool {
        self.world.with(|world| world.threads.hands_over && world.random.bool())
    }
}
