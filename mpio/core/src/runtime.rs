//! What keeps the messages and the nonblocking operations of this process moving while it waits.

use std::{
    cell::RefCell,
    mem,
    pin::{Pin, pin},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    task::Poll,
    thread,
    time::Duration,
};

use mpio_base::{
    Bell, Progress, Task,
    mailbox::{Doorbell, Ticket},
    poll_once, stderr,
    wait::{self, Pace, Waiter, note_activity},
};
use parking_lot::{Mutex, ReentrantMutex};

use crate::{
    call::Call,
    deadlock,
    job_memory::{Memory, RankState},
    transport::Transport,
};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// For objects that cannot exist before [`crate::init`].
#[inline]
pub(crate) fn current() -> &'static Runtime {
    RUNTIME.get().expect("MPI is initialized")
}

pub struct Runtime {
    pub(crate) transport: Transport,
    /// Whether the ranks outnumber the cores. All ranks agree on it.
    pub(crate) crowded: bool,
    pub(crate) progress: Arc<Progress>,
    /// Carries out the one-sided accesses that have arrived. The first window sets it.
    pub(crate) serve_windows: OnceLock<fn()>,
    pub(crate) finalizing: AtomicBool,
    /// Nonblocking collectives. A program's reduction runs with this held, and may call MPI.
    tasks: ReentrantMutex<RefCell<Vec<Task>>>,
    task_count: AtomicUsize,
    background: Arc<Background>,
    has_one_caller: AtomicBool,
}

/// Which thread waits, and for what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Caller,
    Collective(Call),
    /// The engine's progress thread. Like the next, it never runs a program's functions.
    Progress,
    /// The thread that serves one-sided calls.
    Service,
}

impl Role {
    #[inline]
    fn is_background(self) -> bool {
        matches!(self, Self::Progress | Self::Service)
    }
}

impl Runtime {
    pub(crate) fn install(memory: Memory, rank: usize) -> &'static Self {
        let background = Arc::new(Background::default());
        RUNTIME.get_or_init(|| Self {
            crowded: memory.records().len() > memory.cores(),
            transport: Transport::new(Box::leak(Box::new(memory)), rank),
            progress: Progress::new(background.clone()),
            serve_windows: OnceLock::new(),
            finalizing: AtomicBool::new(false),
            tasks: ReentrantMutex::default(),
            task_count: AtomicUsize::new(0),
            background,
            has_one_caller: AtomicBool::new(false),
        })
    }

    pub fn host(&self) -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// Promises that one thread at a time calls MPI. Then a job whose ranks wait for each other in
    /// different collective calls ends with a message instead of hanging.
    pub fn promise_one_caller(&self) {
        self.has_one_caller.store(true, Ordering::Relaxed);
    }

    /// Prints the cause, and has the launcher end the whole job with `code`.
    pub fn abort(&self, code: i32, cause: &str) -> ! {
        self.say(cause);
        // The launcher can act on this even if flushing waits for a stream that a thread holds.
        self.transport.record().set_state(RankState::Aborted(code));
        // SAFETY: a null stream asks to flush them all.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        // Only the low byte is kept, and it must not turn a failure into a success.
        let status = if code != 0 && code as u8 == 0 { 1 } else { code };
        // SAFETY: it takes an integer. Exit handlers are skipped, as they may wait for other ranks.
        unsafe { libc::_exit(status) }
    }

    pub(crate) fn say(&self, text: &str) {
        stderr::print(&format!("mpio: rank {}: {text}\n", self.transport.rank));
    }

    /// Makes progress once, for a call that tests.
    pub fn poll(&self) {
        // A program that tests in a loop must not starve those it waits for.
        if !self.advance(Role::Caller, false) && !self.has_own_core() {
            thread::yield_now();
        }
    }

    /// Makes progress until `done`, which is called again after every message and completion.
    #[inline]
    pub fn wait_until(&self, done: impl FnMut() -> bool) {
        self.wait(Role::Caller, done);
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
        self.poll_until_ready(call, pin!(future))
    }

    #[inline(never)]
    fn poll_until_ready<T>(&self, call: Call, mut future: Pin<&mut dyn Future<Output = T>>) -> T {
        let mut state = poll_once(future.as_mut());
        loop {
            if let Poll::Ready(output) = state {
                return output;
            }
            self.wait(Role::Collective(call), || {
                state = poll_once(future.as_mut());
                state.is_ready()
            });
        }
    }

    /// Starts a task, which goes on whenever a thread of the program waits or tests.
    pub(crate) fn spawn(&self, mut task: Task) {
        if poll_once(task.as_mut()).is_pending() {
            self.tasks.lock().borrow_mut().push(task);
            self.task_count.fetch_add(1, Ordering::SeqCst);
            self.ring();
        }
    }

    #[inline]
    pub(crate) fn wait(&self, role: Role, done: impl FnMut() -> bool) {
        wait::wait(WaitingThread { runtime: self, role, quiet_since: None }, done);
    }

    /// Says whether a message moved.
    #[inline]
    fn advance(&self, role: Role, thorough: bool) -> bool {
        let moved = self.transport.mailbox.poll(thorough);
        if let Some(serve) = self.serve_windows.get() {
            serve();
        }
        if role.is_background() {
            // A sender may be waiting for room, and the program may be computing.
            (moved
                && (role == Role::Service
                    || self.progress.has_work()
                    || self.transport.mailbox.has_backlog()))
            .then(note_activity);
        } else if self.task_count.load(Ordering::Relaxed) > 0 {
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

    /// The collective call that a thread waits in, if no other thread of the program can end it.
    fn watched_call(&self, role: Role) -> Option<Call> {
        let has_tasks = || self.task_count.load(Ordering::SeqCst) > 0 || self.progress.has_work();
        match role {
            _ if !self.has_one_caller.load(Ordering::Relaxed) => None,
            Role::Collective(call) => Some(call),
            Role::Caller if has_tasks() => Some(Call::Wait),
            _ => None,
        }
    }

    /// Whether no thread of mpio will do anything until a doorbell rings.
    fn is_quiet(&self) -> bool {
        let Background { is_waiting, sleep } = &*self.background;
        let is_busy = || self.progress.has_work() || is_waiting.load(Ordering::SeqCst);
        !self.progress.is_waiting_for_storage()
            && !self.progress.has_alarms()
            && (sleep.lock().is_some_and(|(bell, ticket)| !bell.has_rung(ticket)) || !is_busy())
    }
}

struct WaitingThread<'a> {
    runtime: &'a Runtime,
    role: Role,
    /// The ticket of the last sleep, if the process was quiet when that began.
    quiet_since: Option<Ticket>,
}

impl Waiter for WaitingThread<'_> {
    #[inline]
    fn poll(&mut self, thorough: bool) -> bool {
        self.runtime.advance(self.role, thorough)
            || thorough && self.role.is_background() && self.runtime.transport.mailbox.is_held_up()
    }

    #[inline]
    fn pace(&self) -> Pace {
        Pace::choose(&self.runtime.progress, self.role.is_background(), self.runtime.crowded)
    }

    fn doorbell(&self) -> &'static Doorbell {
        let inbox = self.runtime.transport.mailbox.inbox();
        let has_work =
            || self.runtime.progress.has_work() || self.runtime.transport.mailbox.has_backlog();
        match self.role {
            Role::Service => inbox.service_bell(),
            Role::Progress if !has_work() => inbox.service_bell(),
            _ => inbox.bell(),
        }
    }

    fn sleep(&mut self, bell: &'static Doorbell, ticket: Ticket, _: Duration) {
        let runtime = self.runtime;
        match self.role {
            Role::Service => bell.sleep(ticket, None),
            Role::Progress => {
                *runtime.background.sleep.lock() = Some((bell, ticket));
                bell.sleep(ticket, None);
                *runtime.background.sleep.lock() = None;
            }
            role => {
                // The process has been quiet for a whole sleep, and the bell has not rung.
                let quiet = runtime.is_quiet().then_some(ticket);
                let is_stuck =
                    mem::replace(&mut self.quiet_since, quiet) == quiet && quiet.is_some();
                let stuck_in = runtime.watched_call(role).filter(|_| is_stuck);
                if let Err(cause) = deadlock::sleep(&runtime.transport, ticket, stuck_in) {
                    runtime.abort(1, &cause);
                }
            }
        }
    }
}

/// For the program's threads, inside file calls.
impl Bell for Runtime {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        self.wait(Role::Collective(Call::File), done);
    }

    fn ring(&self) {
        note_activity();
        self.transport.ring_own();
    }

    #[inline]
    fn has_own_core(&self) -> bool {
        Pace::choose(&self.progress, false, self.crowded) == Pace::Spin
    }
}

/// The bell of the engine's progress thread, which also tells what that thread is doing.
#[derive(Default)]
struct Background {
    is_waiting: AtomicBool,
    /// The doorbell on which the thread sleeps, and its ticket.
    sleep: Mutex<Option<(&'static Doorbell, Ticket)>>,
}

impl Bell for Background {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        let runtime = current();
        let is_all_sent = || {
            !runtime.transport.mailbox.has_backlog() || runtime.finalizing.load(Ordering::SeqCst)
        };
        self.is_waiting.store(true, Ordering::SeqCst);
        // Nobody else may be about to push out what the last task sent.
        runtime.wait(Role::Progress, || done() && is_all_sent());
        self.is_waiting.store(false, Ordering::SeqCst);
    }

    fn ring(&self) {
        current().transport.mailbox.inbox().service_bell().ring();
        current().transport.ring_own();
    }
}
