//! The start and the end of a job.

use std::{
    ops::{Deref, DerefMut},
    slice,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use mpio_base::Class;

use crate::{
    Communicator, Error, Result,
    backend::{Group, bell},
    background,
    error::require,
    file,
};

/// Joins the job that started this process, or else makes it a job of one rank. It can be called
/// once.
///
/// Under `mpio run` the job uses mpio's own MPI. Under the `mpiexec` of MPICH or Open MPI, or under
/// `srun`, this loads that MPI and initializes it with `MPI_THREAD_MULTIPLE`. The variable
/// `MPIO_MPI_LIBRARY` names its library where mpio does not find the right one.
pub fn init() -> Result<World> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    require(!IS_TAKEN.swap(true, Relaxed), Class::Other, || "mpio::init is called twice".into())?;
    let (group, ends_mpi) = Group::world(finish_files).map_err(Error)?;
    Ok(World { all: Communicator(group), ends_mpi })
}

/// Finishes what is going on in the background, and closes the files that are still open.
fn finish_files() {
    // An open that is still under way adds a file, so this looks again after each event.
    bell().wait_until(&mut || {
        let is_idle = background::is_idle();
        file::close_all() == 0 && is_idle
    });
}

impl Communicator {
    /// Collective. Makes a group of the ranks of an `MPI_Comm`, for a program that starts and ends
    /// MPI itself. With the crate `mpi`, the handle is `communicator.as_raw()`.
    ///
    /// The group has a private copy of the communicator, so the program may free its own. The
    /// program's `MPI_Finalize` finishes all background calls and closes all files.
    ///
    /// Below `MPI_THREAD_MULTIPLE`, a file whose ranks are on several nodes does the work of its
    /// `start_` methods before they return.
    ///
    /// # Safety
    /// `handle` is a valid `MPI_Comm` of the shared MPI library that the program has loaded. Every
    /// use of the group, of the groups split from it and of their files, dropping included, counts
    /// as a call of that MPI: it happens only on threads and at times that its thread level allows.
    pub unsafe fn adopt<H: Copy>(handle: H) -> Result<Self> {
        // SAFETY: a handle is an integer or a pointer, so it has no padding.
        let bytes = unsafe { slice::from_raw_parts((&raw const handle).cast(), size_of::<H>()) };
        Group::adopt(bytes, finish_files).map(Self).map_err(Error)
    }
}

/// The [`Communicator`] of all ranks, and the duty to [finalize](World::finalize).
///
/// Dropping it waits for nobody. A rank that exits without finalizing, as after an error or a
/// panic, makes the launcher end the whole job as failed.
#[derive(Debug)]
#[must_use = "a rank that does not finalize fails its job"]
pub struct World {
    all: Communicator,
    /// False if the program has initialized MPI itself.
    ends_mpi: bool,
}

impl World {
    /// Collective, and the last call. It finishes what is going on in the background, closes the
    /// files that are still open, and waits for all ranks. An MPI that the program has initialized
    /// itself is left for the program to finalize.
    pub fn finalize(self) -> Result<()> {
        finish_files();
        if self.ends_mpi { self.all.0.finalize() } else { self.all.0.barrier() }.map_err(Error)
    }
}

impl Deref for World {
    type Target = Communicator;

    fn deref(&self) -> &Communicator {
        &self.all
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut Communicator {
        &mut self.all
    }
}
