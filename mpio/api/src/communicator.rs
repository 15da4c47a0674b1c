//! Groups of ranks, and the few collectives that I/O needs around them.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};
use mpio_base::Class;
use mpio_engine::messages::{self, Communication};

use crate::{Element, Error, Reduce, Result, Scalar, backend::Group, error::require};

/// A group of ranks. Its collective calls block, and take `&mut self` so that they have one order.
pub struct Communicator(pub(crate) Group);

fn talk<T>(call: impl FnOnce() -> mpio_base::Result<T>) -> Result<T> {
    messages::around(Communication::Tells, call).map_err(Error)
}

impl Communicator {
    /// This process's number in the group, from 0.
    pub fn rank(&self) -> usize {
        self.0.place().0
    }

    /// How many ranks the group has.
    pub fn size(&self) -> usize {
        self.0.place().1
    }

    /// Collective. Returns when all ranks have called it.
    pub fn barrier(&mut self) -> Result<()> {
        talk(|| self.0.barrier())
    }

    /// Collective. The ranks of each `color` make one group, ordered by `key` and then by rank.
    pub fn split(&mut self, color: u32, key: i32) -> Result<Communicator> {
        talk(|| self.0.split(color, key)).map(Self)
    }

    /// Collective. Gives every rank the elements of `root`, in a slice of the same length.
    pub fn broadcast<T: Element>(&mut self, root: usize, elements: &mut [T]) -> Result<()> {
        let size = self.size();
        require(root < size, Class::Root, || {
            format!("the root {root} is not one of {size} ranks")
        })?;
        talk(|| self.0.broadcast(root, cast_slice_mut(elements)))
    }

    /// Collective. Returns the elements of each rank, which may differ in number.
    pub fn all_gather<T: Element>(&mut self, elements: &[T]) -> Result<Vec<Vec<T>>> {
        let parts = talk(|| self.0.all_gather(cast_slice(elements)))?;
        Ok(parts.iter().map(|bytes| pod_collect_to_vec(bytes)).collect())
    }

    /// Collective. Combines each value with those of the other ranks at the same index.
    pub fn all_reduce<T: Scalar>(&mut self, how: Reduce, values: &mut [T]) -> Result<()> {
        talk(|| self.0.all_reduce(how, values))
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Communicator(rank {} of {})", self.rank(), self.size())
    }
}
