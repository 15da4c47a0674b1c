//! The job, its groups of ranks, and the few collectives that I/O needs around it.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};
use mpio_base::Class;
use mpio_core::{Call, Op, Reduction, Span};

use crate::{
    Element, Error, Result, Scalar,
    background::{self, process},
    element::scalar_of,
    error::require,
    file,
};

/// Joins the job that `mpio run` started, or else makes this process a job of one rank. It can be
/// called once.
pub fn init() -> Result<World> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let process = mpio_core::init().map_err(Error)?;
    require(!IS_TAKEN.swap(true, Relaxed), Class::Other, || "mpio::init is called twice".into())?;
    Ok(World(Communicator(process.world().clone())))
}

/// The [`Communicator`] of all ranks, and the duty to [finalize](World::finalize).
///
/// Dropping it waits for nobody. A rank that exits without finalizing, as after an error or a
/// panic, makes `mpio run` end the whole job as failed.
#[derive(Debug)]
#[must_use = "a rank that does not finalize fails its job"]
pub struct World(Communicator);

impl World {
    /// Collective, and the last call. It finishes what is going on in the background, closes the
    /// files that are still open, and waits for all ranks.
    pub fn finalize(self) -> Result<()> {
        // An open that is still under way adds a file, so this looks again after each event.
        process().wait_until(|| {
            let is_idle = background::is_idle();
            file::close_all() == 0 && is_idle
        });
        mpio_core::init().and_then(mpio_core::Process::finalize).map_err(Error)
    }
}

impl Deref for World {
    type Target = Communicator;

    fn deref(&self) -> &Communicator {
        &self.0
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut Communicator {
        &mut self.0
    }
}

/// A group of ranks. Its collective calls block, and take `&mut self` so that they have one order.
pub struct Communicator(mpio_core::Communicator);

/// How [`Communicator::all_reduce`] combines values.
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

impl Communicator {
    /// This process's number in the group, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// How many ranks the group has.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// For a collective call, of which there are none after the job is finalized.
    pub(crate) fn core(&mut self) -> Result<&mpio_core::Communicator> {
        mpio_core::init().map(|_| &self.0).map_err(Error)
    }

    /// Collective. Returns when all ranks have called it.
    pub fn barrier(&mut self) -> Result<()> {
        self.core()?.barrier().map_err(Error)
    }

    /// Collective. The ranks of each `color` make one group, ordered by `key` and then by rank.
    pub fn split(&mut self, color: u32, key: i32) -> Result<Communicator> {
        let group = self.core()?.split(Some(color), key).map_err(Error)?;
        Ok(Self(group.expect("a rank with a color is in a group")))
    }

    /// Collective. Gives every rank the elements of `root`, in a slice of the same length.
    pub fn broadcast<T: Element>(&mut self, root: usize, elements: &mut [T]) -> Result<()> {
        let (core, size) = (self.core()?.clone(), self.size());
        require(root < size, Class::Root, || {
            format!("the root {root} is not one of {size} ranks")
        })?;
        let bytes: &mut [u8] = cast_slice_mut(elements);
        // SAFETY: the slice is borrowed until the call has ended, and any bytes are elements.
        let span = unsafe { Span::block(bytes.as_mut_ptr(), bytes.len()) };
        let call = core.collective(Call::Broadcast).broadcast(span, root);
        process().block_on(Call::Broadcast, call).map_err(Error)
    }

    /// Collective. Returns the elements of each rank, which may differ in number.
    pub fn all_gather<T: Element>(&mut self, elements: &[T]) -> Result<Vec<Vec<T>>> {
        let parts = self.core()?.all_gather_bytes(cast_slice(elements)).map_err(Error)?;
        Ok(parts.iter().map(|bytes| pod_collect_to_vec(bytes)).collect())
    }

    /// Collective. Combines each value with those of the other ranks at the same index.
    pub fn all_reduce<T: Scalar>(&mut self, how: Reduce, values: &mut [T]) -> Result<()> {
        let op = match how {
            Reduce::Sum => Op::Sum,
            Reduce::Min => Op::Min,
            Reduce::Max => Op::Max,
        };
        let how =
            Reduction::predefined(op, values.len() as i64, &scalar_of::<T>()).map_err(Error)?;
        // SAFETY: as in `broadcast`.
        let span = unsafe { Span::block(values.as_mut_ptr().cast(), size_of_val(values)) };
        let call = self.core()?.collective(Call::AllReduce).all_reduce(how, span.clone(), span);
        process().block_on(Call::AllReduce, call).map_err(Error)
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Communicator(rank {} of {})", self.rank(), self.size())
    }
}
