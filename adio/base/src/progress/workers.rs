//! Threads that make blocking calls to storage, so that no task has to.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::JoinHandle,
};

use parking_lot::{Condvar, Mutex};

/// A job waits for another only when this many are running.
const MOST_THREADS: usize = 64;

type Job = Box<dyn FnOnce() + Send>;

/// A thread starts whenever a job finds none idle, up to one more than there are unfinished jobs.
/// Without that limit, each thread that lost its core on the way to being idle would add another.
#[derive(Default)]
pub(super) struct Workers {
    state: Mutex<State>,
    arrival: Condvar,
    unfinished: AtomicUsize,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    threads: Vec<JoinHandle<()>>,
    idle: usize,
    stopped: bool,
}

impl Workers {
    /// Runs `work`, and then the function that it returns, which announces the outcome and must
    /// not block. Both run on the calling thread if there can be no other.
    pub fn run<A: FnOnce()>(self: &Arc<Self>, work: impl FnOnce() -> A + Send + 'static) {
        let workers = Arc::clone(self);
        let job: Job = Box::new(move || {
            let announce = work();
            workers.unfinished.fetch_sub(1, SeqCst);
            announce();
        });
        let mut state = self.state.lock();
        let unfinished = self.unfinished.fetch_add(1, SeqCst) + 1;
        let has_room = state.threads.len() < MOST_THREADS.min(unfinished + 1);
        if state.idle <= state.jobs.len() && has_room && !state.stopped {
            let workers = Arc::clone(self);
            state.threads.extend(crate::thread::spawn("mpio-io", move || workers.serve()));
        }
        if state.threads.is_empty() {
            drop(state);
            return job();
        }
        state.jobs.push_back(job);
        drop(state);
        self.arrival.notify_one();
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        while !(state.stopped && state.jobs.is_empty()) {
            if let Some(job) = state.jobs.pop_front() {
                parking_lot::MutexGuard::unlocked(&mut state, job);
            } else {
                state.idle += 1;
                self.arrival.wait(&mut state);
                state.idle -= 1;
            }
        }
    }

    /// Finishes all jobs, and ends the threads.
    pub fn stop(&self) {
        let threads = {
            let mut state = self.state.lock();
            state.stopped = true;
            std::mem::take(&mut state.threads)
        };
        self.arrival.notify_all();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    pub fn resume(&self) {
        self.state.lock().stopped = false;
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use parking_lot::RwLock;

    use super::*;

    /// Only a hang should reach this.
    const PATIENCE: Duration = Duration::from_secs(60);

    #[test]
    fn jobs_that_block_each_get_a_thread() {
        static GATE: RwLock<()> = RwLock::new(());
        let (workers, closed) = (Arc::<Workers>::default(), GATE.write());
        let (report, reports) = mpsc::channel();
        for job in 0..5 {
            let report = report.clone();
            workers.run(move || {
                report.send(job).unwrap();
                drop(GATE.read());
                || ()
            });
            assert_eq!(reports.recv_timeout(PATIENCE), Ok(job));
        }
        assert_eq!(workers.unfinished.load(SeqCst), 5);
        drop(closed);
        workers.stop();
        assert_eq!(workers.unfinished.load(SeqCst), 0);
    }

    #[test]
    fn threads_that_are_slow_to_become_idle_add_only_one() {
        static GATE: RwLock<()> = RwLock::new(());
        let (workers, closed) = (Arc::<Workers>::default(), GATE.write());
        let (report, reports) = mpsc::channel();
        let start = |job: i32| {
            let report = report.clone();
            workers.run(move || {
                move || {
                    report.send(job).unwrap();
                    drop(GATE.read());
                }
            });
        };
        for job in 0..2 {
            start(job);
            assert_eq!(reports.recv_timeout(PATIENCE), Ok(job));
        }
        start(2);
        assert_eq!(workers.state.lock().threads.len(), 2);
        drop(closed);
        assert_eq!(reports.recv_timeout(PATIENCE), Ok(2));
        workers.stop();
    }
}
