//! Waiting: keep messages moving, spin or yield for a moment, then sleep until the bell rings.

use std::{
    pin::pin,
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
    task::Poll,
    thread,
};

use mpio_base::{Bell, Patience, Result, Seat, poll_once};

use crate::{Call, Process, Request, deadlock, process::current, shm::doorbell::Ticket};

/// Who waits, and for what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    Caller,
    Collective(Call),
    /// The engine's progress thread. Like the next, it never runs a program's functions.
    Progress,
    /// The thread that serves one-sided calls.
    Service,
}

impl Process {
    /// Makes progress once, for a call that tests.
    pub fn poll(&self) {
        // A program that tests in a loop must not starve those it waits for.
        if !self.advance(Waiter::Caller, false) && self.cores_are_scarce() {
            thread::yield_now();
        }
    }

    /// Makes progress until `done`, which is called again after every message and completion.
    #[inline]
    pub fn wait_until(&self, done: impl FnMut() -> bool) {
        self.wait(Waiter::Caller, done);
    }

    /// Makes progress until `find` gives something.
    pub fn wait_for<T>(&self, mut find: impl FnMut() -> Option<T>) -> T {
        let mut found = find();
        loop {
            if let Some(found) = found {
                return found;
            }
            self.wait_until(|| {
                found = find();
                found.is_some()
            });
        }
    }

    /// Runs a collective on this thread.
    #[inline]
    pub fn block_on<T>(&self, call: Call, future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        let mut state = poll_once(future.as_mut());
        loop {
            if let Poll::Ready(output) = state {
                return output;
            }
            self.wait(Waiter::Collective(call), || {
                state = poll_once(future.as_mut());
                state.is_ready()
            });
        }
    }

    /// Starts a collective, which goes on whenever a thread of the program waits or tests.
    pub fn start(&self, future: impl Future<Output = Result<()>> + Send + 'static) -> Request {
        let (request, completer) = Request::manual();
        let mut task = Box::pin(async move { completer.complete(future.await.map(|()| 0)) });
        if poll_once(task.as_mut()).is_pending() {
            self.tasks.lock().borrow_mut().push(task);
            self.task_count.fetch_add(1, Ordering::SeqCst);
            self.transport.ring_own();
        }
        request
    }

    #[inline]
    fn cores_are_scarce(&self) -> bool {
        self.crowded || self.is_busy_in_background()
    }

    #[inline]
    fn seat(&self, waiter: Waiter) -> Seat {
        match waiter {
            Waiter::Progress | Waiter::Service => Seat::Background,
            _ if self.cores_are_scarce() => Seat::Shared,
            _ => Seat::Own,
        }
    }

    #[inline]
    fn is_busy_in_background(&self) -> bool {
        self.progress.has_work() || self.background.is_waiting.load(Ordering::SeqCst)
    }

    /// Whether the progress thread will do nothing until the bell with this ticket rings.
    pub(crate) fn is_background_still(&self, ticket: Ticket) -> bool {
        self.background.asleep_on.load(Ordering::SeqCst) == ticket || !self.is_busy_in_background()
    }

    fn has_nonblocking_collectives(&self) -> bool {
        self.task_count.load(Ordering::SeqCst) > 0 || self.progress.has_work()
    }

    /// Says whether a message moved. A `thorough` pass also sees what other threads were in the
    /// middle of, so that only the bell can bring more.
    #[inline]
    fn advance(&self, waiter: Waiter, thorough: bool) -> bool {
        let moved = (thorough || self.transport.has_work()) && self.transport.poll();
        self.server.serve(self);
        if self.task_count.load(Ordering::Relaxed) > 0
            && !matches!(waiter, Waiter::Progress | Waiter::Service)
        {
            self.run_tasks();
        }
        moved
    }

    fn run_tasks(&self) {
        if let Ok(mut tasks) = self.tasks.lock().try_borrow_mut() {
            let before = tasks.len();
            tasks.retain_mut(|task| poll_once(task.as_mut()).is_pending());
            self.task_count.fetch_sub(before - tasks.len(), Ordering::SeqCst);
        }
    }

    #[inline]
    pub(crate) fn wait(&self, waiter: Waiter, mut done: impl FnMut() -> bool) {
        let mut patience = Patience::default();
        loop {
            let moved = self.advance(waiter, false);
            if done() {
                return;
            }
            if moved {
                patience = Patience::default();
            } else if !patience.pause(self.seat(waiter)) {
                if self.sleep(waiter, &mut done) {
                    return;
                }
                patience = Patience::default();
            }
        }
    }

    /// Sleeps until the bell rings, unless a last look finds work. Says whether it found `done`.
    #[cold]
    fn sleep(&self, waiter: Waiter, done: &mut dyn FnMut() -> bool) -> bool {
        let station = self.transport.station();
        let bell = if waiter == Waiter::Service { &station.service_bell } else { &station.bell };
        let ticket = bell.arm();
        let moved = self.advance(waiter, true);
        if done() {
            return true;
        }
        let is_watched = self.has_one_caller.load(Ordering::Relaxed);
        match waiter {
            _ if moved => {}
            Waiter::Collective(call) if is_watched => {
                deadlock::sleep_watchfully(self, call, ticket);
            }
            Waiter::Caller if is_watched && self.has_nonblocking_collectives() => {
                deadlock::sleep_watchfully(self, Call::Wait, ticket);
            }
            Waiter::Progress => {
                self.background.asleep_on.store(ticket, Ordering::SeqCst);
                bell.sleep(ticket, None);
                self.background.asleep_on.store(0, Ordering::SeqCst);
            }
            _ => bell.sleep(ticket, None),
        }
        false
    }
}

/// For the program's threads, inside file calls.
impl Bell for Process {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        self.wait(Waiter::Collective(Call::File), done);
    }

    fn ring(&self) {
        self.transport.ring_own();
    }

    fn has_own_core(&self) -> bool {
        !self.cores_are_scarce()
    }
}

/// The bell of the engine's progress thread, which also tells what that thread is doing.
#[derive(Default)]
pub struct Background {
    is_waiting: AtomicBool,
    /// The ticket with which the thread sleeps, or else 0.
    asleep_on: AtomicU32,
}

impl Bell for Background {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        let process = current();
        self.is_waiting.store(true, Ordering::SeqCst);
        // Nobody else may be about to push out what the last task sent.
        process.wait(Waiter::Progress, || {
            done() && (!process.transport.has_backlog() || process.is_finalizing())
        });
        self.is_waiting.store(false, Ordering::SeqCst);
    }

    fn ring(&self) {
        current().transport.ring_own();
    }
}
