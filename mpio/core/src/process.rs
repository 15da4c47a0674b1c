//! This process as a rank of its job: starting, finishing and aborting.

use std::{
    cell::RefCell,
    io::Write,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering},
    },
};

use mpio_base::{Class, Error, Progress, Result, Task, ensure};
use parking_lot::ReentrantMutex;

use crate::{
    Call, Communicator, Group,
    communicator::{ALONE, FINALIZE, WORLD, derive_context},
    launch::{self, RankState},
    transport::{Envelope, Transport},
    wait::Background,
    window::Server,
};

static PROCESS: OnceLock<Result<Process>> = OnceLock::new();

pub struct Process {
    pub(crate) transport: Transport,
    /// Whether the ranks outnumber the cores. All ranks agree on it.
    pub(crate) crowded: bool,
    pub(crate) launcher: u32,
    /// Nonblocking collectives. A program's reduction runs with this held, and may call MPI.
    pub(crate) tasks: ReentrantMutex<RefCell<Vec<Task>>>,
    pub(crate) task_count: AtomicUsize,
    pub(crate) background: Arc<Background>,
    pub(crate) progress: Arc<Progress>,
    pub(crate) server: Server,
    pub(crate) has_one_caller: AtomicBool,
    world: Communicator,
    loners: AtomicU64,
    finalizing: AtomicBool,
}

/// Joins the job that started this process, or else makes it a job of one rank. Later calls give
/// the same process.
pub fn init() -> Result<&'static Process> {
    let process = PROCESS.get_or_init(Process::join).as_ref().map_err(Error::clone)?;
    ensure!(!process.is_finalizing(), Other, "MPI is already finalized");
    Ok(process)
}

/// The process, once [`init`] has succeeded.
#[inline]
pub fn process() -> Option<&'static Process> {
    PROCESS.get()?.as_ref().ok()
}

/// For objects that cannot exist before [`init`].
#[inline]
pub(crate) fn current() -> &'static Process {
    process().expect("MPI is initialized")
}

impl Process {
    fn join() -> Result<Self> {
        let refused = |error| Error::new(Class::Other, format!("cannot join the job: {error}"));
        let (memory, rank) = launch::join().map_err(refused)?;
        let ranks = memory.stations().len();
        let background = Arc::new(Background::default());
        Ok(Self {
            launcher: memory.launcher(),
            crowded: ranks > memory.cores(),
            transport: Transport::new(memory, rank),
            tasks: ReentrantMutex::default(),
            task_count: AtomicUsize::new(0),
            progress: Progress::new(background.clone()),
            background,
            server: Server::default(),
            has_one_caller: AtomicBool::new(false),
            world: Communicator::new(WORLD, (0..ranks).collect(), rank),
            loners: AtomicU64::new(0),
            finalizing: AtomicBool::new(false),
        })
    }

    pub fn world(&self) -> &Communicator {
        &self.world
    }

    /// A new communicator of this rank alone.
    pub fn alone(&self) -> Communicator {
        let context = derive_context(ALONE, self.loners.fetch_add(1, Ordering::Relaxed));
        Communicator::new(context, Group::from_iter([self.world.rank()]), 0)
    }

    pub fn host(&self) -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// Promises that one thread at a time calls MPI. Then a job whose ranks wait for each other in
    /// different collective calls ends with a message instead of hanging.
    pub fn promise_one_caller(&self) {
        self.has_one_caller.store(true, Ordering::Relaxed);
    }

    /// Waits for all ranks to get here, and ends this library's threads.
    pub fn finalize(&self) -> Result<()> {
        ensure!(!self.finalizing.swap(true, Ordering::SeqCst), Other, "MPI is already finalized");
        let all = Communicator::new(FINALIZE, self.world.group().clone(), self.world.rank());
        let met = self.block_on(Call::Finalize, all.collective(Call::Finalize).barrier());
        // Calls that differ go unnoticed until now if each of them only sends.
        if let Some(Envelope { source, call, .. }) = self.transport.stray() {
            let call = Call::name_of(call);
            self.say(&format!(
                "warning: no collective call here matched {call} on rank {source} of its communicator"
            ));
        }
        self.progress.stop();
        self.server.stop(self);
        self.set_state(RankState::Finalized);
        met
    }

    pub(crate) fn is_finalizing(&self) -> bool {
        self.finalizing.load(Ordering::SeqCst)
    }

    /// Prints the cause, and has the launcher end the whole job with `code`.
    pub fn abort(&self, code: i32, cause: &str) -> ! {
        self.say(cause);
        // The launcher can act on this even if flushing waits for a stream that a thread holds.
        self.set_state(RankState::Aborted(code));
        // SAFETY: a null stream asks to flush them all.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        // Only the low byte is kept, and it must not turn a failure into a success.
        let status = if code != 0 && code as u8 == 0 { 1 } else { code };
        // SAFETY: it takes an integer. Exit handlers are skipped, as they may wait for other ranks.
        unsafe { libc::_exit(status) }
    }

    fn say(&self, text: &str) {
        // One write, so that the lines of several ranks stay whole. It has nowhere else to go.
        let line = format!("mpio: rank {}: {text}\n", self.world.rank());
        let _ = std::io::stderr().write_all(line.as_bytes());
    }

    fn set_state(&self, state: RankState) {
        self.transport.station().state.store(state.encode(), Ordering::SeqCst);
    }
}
