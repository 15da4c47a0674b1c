//! This process as a rank of its job: starting and finishing.

use std::{
    ops::Deref,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use mpio_base::{Class, Error, Result, ensure};

use crate::{
    Call, Communicator, Group, Request,
    communicator::{ALONE, FINALIZE, WORLD, derive_context},
    job_memory::RankState,
    launch,
    runtime::Runtime,
    transport::Envelope,
    window::SERVER,
};

static PROCESS: OnceLock<Result<Process>> = OnceLock::new();

/// It also has the methods of its [`Runtime`], with which threads wait.
pub struct Process {
    runtime: &'static Runtime,
    world: Communicator,
    /// How many communicators [`Process::alone`] has made.
    made_alone: AtomicU64,
}

/// Joins the job that started this process, or else makes it a job of one rank. Later calls give
/// the same process.
pub fn init() -> Result<&'static Process> {
    let process = PROCESS.get_or_init(Process::join).as_ref().map_err(Error::clone)?;
    ensure!(!process.finalizing.load(Ordering::SeqCst), Other, "MPI is already finalized");
    Ok(process)
}

/// The process, once [`init`] has succeeded.
#[inline]
pub fn process() -> Option<&'static Process> {
    PROCESS.get()?.as_ref().ok()
}

impl Deref for Process {
    type Target = Runtime;

    #[inline]
    fn deref(&self) -> &Runtime {
        self.runtime
    }
}

impl Process {
    fn join() -> Result<Self> {
        let refused = |error| Error::new(Class::Other, format!("cannot join the job: {error}"));
        let (memory, rank) = launch::join().map_err(refused)?;
        let world = Communicator::new(WORLD, (0..memory.records().len()).collect(), rank);
        Ok(Self { runtime: Runtime::install(memory, rank), world, made_alone: AtomicU64::new(0) })
    }

    pub fn world(&self) -> &Communicator {
        &self.world
    }

    /// A new communicator of this rank alone.
    pub fn alone(&self) -> Communicator {
        let context = derive_context(ALONE, self.made_alone.fetch_add(1, Ordering::Relaxed));
        Communicator::new(context, Group::from_iter([self.world.rank()]), 0)
    }

    /// Starts a collective, which goes on whenever a thread of the program waits or tests.
    #[inline(never)]
    pub fn start(&self, future: impl Future<Output = Result<()>> + Send + 'static) -> Request {
        let (request, completer) = Request::manual();
        self.spawn(Box::pin(async move { completer.complete(future.await.map(|()| 0)) }));
        request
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
        SERVER.stop();
        self.transport.record().set_state(RankState::Finalized);
        met
    }
}
