//! `MPI_Barrier`, by which HDF5 and PnetCDF programs expect their writes to become visible.

use mpio_host::abi::Handle;

use crate::intercept::{forward, intercept};

intercept! {
    fn Barrier(comm: Handle) {
        // A panic has been printed, and must not keep this rank from the barrier.
        let _ = std::panic::catch_unwind(mpio_engine::before_barrier);
        forward!(Barrier(comm: Handle))
    }
}
