//! Threads that make blocking calls to storage, so that no task has to.

use std::{collections::VecDeque, sync::Arc, thread::JoinHandle};

use parking_lot::{Condvar, Mutex};

/// A job waits for another only when this many are running.
const MOST_THREADS: usize = 64;

type Job = Box<dyn FnOnce() + Send>;

/// A thread starts whenever a job finds all the others busy.
#[derive(Default)]
pub(crate) struct Workers {
    state: Mutex<State>,
    arrival: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    threads: Vec<JoinHandle<()>>,
    idle: usize,
    stopped: bool,
}

impl Workers {
    /// Runs the job on the calling thread if there can be no other.
    pub fn run(self: &Arc<Self>, job: Job) {
        let mut state = self.state.lock();
        if state.idle <= state.jobs.len() && state.threads.len() < MOST_THREADS && !state.stopped {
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
}
