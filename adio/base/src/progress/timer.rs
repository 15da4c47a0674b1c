//! The thread that rings alarms.

use std::{
    collections::BTreeMap,
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Callback;

#[derive(Default)]
pub(super) struct Timer {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// By time, and then in the order in which they were set.
    alarms: BTreeMap<(Instant, u64), Callback>,
    count: u64,
    thread: Option<JoinHandle<()>>,
    stopped: bool,
}

impl Timer {
    /// Says whether the alarm is set.
    pub fn set(self: &Arc<Self>, delay: Duration, alarm: Callback) -> bool {
        let mut state = self.state.lock();
        if state.thread.is_none() && !state.stopped {
            let timer = Arc::clone(self);
            state.thread = crate::thread::spawn("mpio-timer", move || timer.serve()).ok();
        }
        if state.thread.is_none() {
            return false;
        }
        state.count += 1;
        let key = (Instant::now() + delay, state.count);
        if state.alarms.first_key_value().is_none_or(|(first, _)| key < *first) {
            self.changed.notify_one();
        }
        state.alarms.insert(key, alarm);
        true
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        while !state.stopped {
            match state.alarms.first_entry() {
                Some(first) if first.key().0 <= Instant::now() => {
                    let alarm = first.remove();
                    MutexGuard::unlocked(&mut state, alarm);
                }
                Some(first) => {
                    let (time, _) = *first.key();
                    self.changed.wait_until(&mut state, time);
                }
                None => self.changed.wait(&mut state),
            }
        }
    }

    pub fn stop(&self) {
        let stopped = State { stopped: true, ..State::default() };
        let state = std::mem::replace(&mut *self.state.lock(), stopped);
        self.changed.notify_one();
        state.thread.into_iter().for_each(|thread| drop(thread.join()));
    }

    pub fn resume(&self) {
        self.state.lock().stopped = false;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn alarms_ring_in_the_order_of_their_times_until_the_stop() {
        let (timer, (ring, rings)) = (Arc::<Timer>::default(), mpsc::channel());
        let set = |seconds: u64| {
            let ring = ring.clone();
            timer.set(Duration::from_secs(seconds), Box::new(move || ring.send(seconds).unwrap()))
        };
        assert!(set(3600) && set(0));
        assert_eq!(rings.recv_timeout(Duration::from_secs(60)), Ok(0));
        timer.stop();
        assert!(!set(0));
        drop(ring);
        assert_eq!(rings.recv(), Err(mpsc::RecvError));
    }
}
