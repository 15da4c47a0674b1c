//! The MPI beneath: mpio's own, or a host. A process uses one of them for good.

use std::sync::{Arc, OnceLock};

use mpio_base::{Bell, Class, Comm, Error, Result, ensure};
use mpio_core::{Call, Op, Reduction, Span, launch};
use mpio_host::{
    abi::Handle,
    comm::Caller,
    environment,
    group::{self, Combine},
    load,
    mpi::mpi,
};

use crate::element::{Scalar, scalar_of};

static USES_HOST: OnceLock<bool> = OnceLock::new();

/// How the program's threads wait.
pub(crate) fn bell() -> &'static dyn Bell {
    mpio_core::process().map_or(&Caller, |process| &**process)
}

fn commit_to(host: bool) -> Result<()> {
    ensure!(
        *USES_HOST.get_or_init(|| host) == host,
        UnsupportedOperation,
        "mpio::init has started mpio's own MPI, so no communicator of another can be adopted"
    );
    Ok(())
}

/// How [`Communicator::all_reduce`](crate::Communicator::all_reduce) combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduce {
    /// The sum. That of integers wraps around.
    Sum,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

struct Sum;
struct Min;
struct Max;

impl<T: Scalar> Combine<T> for Sum {
    fn combine(first: T, second: T) -> T {
        first.wrapping_sum(second)
    }
}

impl<T: Scalar> Combine<T> for Min {
    fn combine(first: T, second: T) -> T {
        if second < first { second } else { first }
    }
}

impl<T: Scalar> Combine<T> for Max {
    fn combine(first: T, second: T) -> T {
        if second > first { second } else { first }
    }
}

pub(crate) enum Group {
    Core(mpio_core::Communicator),
    Host(group::Group),
}

/// For a collective call, of which there are none after the job is finalized.
fn running(comm: &mpio_core::Communicator) -> Result<&mpio_core::Communicator> {
    mpio_core::init().map(|_| comm)
}

impl Group {
    /// Joins the job, and says whether mpio has started its MPI and so must end it. A host calls
    /// `last_work` as it finalizes.
    pub fn world(last_work: fn()) -> Result<(Self, bool)> {
        let foreign = launch::foreign_job().filter(|_| !launch::is_launched());
        if !*USES_HOST.get_or_init(|| foreign.is_some()) {
            return Ok((Self::Core(mpio_core::init()?.world().clone()), true));
        }
        load::load()?;
        let is_ours = group::start()?;
        if is_ours {
            *mpio_host::comm::MESSAGE_WATCH.lock() = || true;
        }
        group::at_finalize(last_work)?;
        let world = group::Group::copy_of(mpi().abi.comm_world)?;
        // An MPI that does not understand the launcher makes each process a job of its own.
        if let (Some((variable, ranks)), 1) = (foreign, world.size) {
            let (library, setting) = (&mpi().library.path, load::VARIABLE);
            let message = format!(
                "{library} sees one rank, but {variable} is {ranks}; set {setting} to the library \
                 of the MPI that the launcher belongs to"
            );
            return Err(Error::new(Class::Other, message));
        }
        Ok((Self::Host(world), is_ours))
    }

    /// `handle` is the bytes of an `MPI_Comm`.
    pub fn adopt(handle: &[u8], last_work: fn()) -> Result<Self> {
        load::check()?;
        ensure!(environment::has_world(), Other, "MPI is not initialized, or already finalized");
        let (mut word, len) = ([0; 8], if mpi().abi.is_narrow { 4 } else { 8 });
        ensure!(
            handle.len() == len,
            Comm,
            "an MPI_Comm of {} has {len} bytes, not {}",
            mpi().library.path,
            handle.len()
        );
        word[..len].copy_from_slice(handle);
        commit_to(true)?;
        // The program has its own way to the host.
        *mpio_host::comm::MESSAGE_WATCH.lock() = || false;
        mpio_engine::messages::before_telling();
        group::at_finalize(last_work)?;
        group::Group::copy_of(Handle(usize::from_le_bytes(word))).map(Self::Host)
    }

    /// Collective. Ends the MPI that [`Group::world`] has started.
    pub fn finalize(&self) -> Result<()> {
        match self {
            Self::Core(_) => mpio_core::init()?.finalize(),
            Self::Host(group) => group.barrier().and_then(|()| group::finalize()),
        }
    }

    /// The rank and the size.
    pub fn place(&self) -> (usize, usize) {
        match self {
            Self::Core(comm) => (comm.rank(), comm.size()),
            Self::Host(group) => (group.rank, group.size),
        }
    }

    /// Collective. The message space of one file.
    pub fn channel(&self) -> Result<Arc<dyn Comm>> {
        match self {
            Self::Core(comm) => Ok(running(comm)?.channel()),
            Self::Host(group) => group.channel(),
        }
    }

    pub fn barrier(&self) -> Result<()> {
        match self {
            Self::Core(comm) => running(comm)?.barrier(),
            Self::Host(group) => group.barrier(),
        }
    }

    pub fn split(&self, color: u32, key: i32) -> Result<Self> {
        match self {
            Self::Core(comm) => {
                let part = running(comm)?.split(Some(color), key)?;
                Ok(Self::Core(part.expect("a rank with a color is in a group")))
            }
            Self::Host(group) => group.split(color, key).map(Self::Host),
        }
    }

    pub fn broadcast(&self, root: usize, bytes: &mut [u8]) -> Result<()> {
        let comm = match self {
            Self::Core(comm) => comm,
            Self::Host(group) => return group.broadcast(root, bytes),
        };
        let process = mpio_core::init()?;
        // SAFETY: the slice is borrowed until the call has ended.
        let span = unsafe { Span::block(bytes.as_mut_ptr(), bytes.len()) };
        process.block_on(Call::Broadcast, comm.collective(Call::Broadcast).broadcast(span, root))
    }

    pub fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Core(comm) => running(comm)?.all_gather_bytes(bytes),
            Self::Host(group) => group.all_gather(bytes),
        }
    }

    pub fn all_reduce<T: Scalar>(&self, how: Reduce, values: &mut [T]) -> Result<()> {
        match how {
            Reduce::Sum => self.reduce::<T, Sum>(Op::Sum, values),
            Reduce::Min => self.reduce::<T, Min>(Op::Min, values),
            Reduce::Max => self.reduce::<T, Max>(Op::Max, values),
        }
    }

    fn reduce<T: Scalar, C: Combine<T>>(&self, op: Op, values: &mut [T]) -> Result<()> {
        let comm = match self {
            Self::Core(comm) => comm,
            // SAFETY: a scalar has such a size, and any bits are one.
            Self::Host(group) => return unsafe { group.all_reduce::<T, C>(values) },
        };
        let process = mpio_core::init()?;
        let how = Reduction::predefined(op, values.len() as i64, &scalar_of::<T>())?;
        // SAFETY: the slice is borrowed until the call has ended, and any bytes are scalars.
        let span = unsafe { Span::block(values.as_mut_ptr().cast(), size_of_val(values)) };
        let call = comm.collective(Call::AllReduce).all_reduce(how, span.clone(), span);
        process.block_on(Call::AllReduce, call)
    }
}
