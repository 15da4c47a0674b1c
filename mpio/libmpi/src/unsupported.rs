//! The functions of MPI that resolve, so that prebuilt programs load, but only raise an error.

use std::{collections::BTreeSet, ffi::c_int};

use mpio_base::{Class, Error, Result, stderr};
use mpio_file_abi::{Raise, export};
use parking_lot::Mutex;

use crate::handle::{Comm, Win};

pub fn refuse() -> Result<()> {
    let message = "mpio's own MPI does not support this call; to use it with mpio's I/O, start \
                   the program with your MPI's mpiexec and `mpio over`";
    Err(Error::new(Class::UnsupportedOperation, message))
}

/// Names each call once on standard error before it raises the error, since callers drop codes.
pub struct Announced<R>(pub R);

impl<R: Raise<Error = Error>> Raise for Announced<R> {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        static NAMED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        if NAMED.lock().insert(call) {
            stderr::warn(format_args!("{call}: {error}"));
        }
        self.0.raise(call, error)
    }
}

/// Each group starts with the arguments up to the object whose handler gets the error. C lets a
/// function ignore those that follow.
macro_rules! unsupported {
    ($($arguments:tt [$target:expr]: $($name:ident $(<$wide:ident>)?)*;)*) => {
        $($(export! { fn $name $(<$wide>)? $arguments [Announced($target)] { refuse() } })*)*
    };
}

/// An integer or a pointer that is not looked at.
type Any = usize;

unsupported! {
    () [Comm::NULL]:
        Abi_get_fortran_booleans Abi_get_fortran_info Abi_get_info Abi_get_version
        Abi_set_fortran_booleans Abi_set_fortran_info
        Buffer_iflush Get_hw_resource_info
        Close_port Comm_join Lookup_name Open_port Publish_name Unpublish_name
        Comm_create_from_group Group_from_session_pset Intercomm_create_from_groups
        Parrived Pready Pready_list Pready_range
        Session_attach_buffer<_C> Session_call_errhandler Session_create_errhandler
        Session_detach_buffer<_C> Session_finalize Session_flush_buffer
        Session_get_errhandler Session_get_info Session_get_nth_pset Session_get_num_psets
        Session_get_pset_info Session_iflush_buffer Session_init Session_set_errhandler;
    (win: Win) [win]:
        Win_attach Win_detach;
    (comm: Comm) [comm]:
        Barrier_init
        Comm_attach_buffer<_C> Comm_detach_buffer<_C> Comm_flush_buffer Comm_iflush_buffer
        Comm_remote_group Comm_remote_size Intercomm_create Intercomm_merge;
    (_1: Any, comm: Comm) [comm]:
        Win_create_dynamic;
    (_1: Any, _2: Any, _3: Any, comm: Comm) [comm]:
        Comm_accept Comm_connect;
    (_1: Any, _2: Any, _3: Any, _4: Any, comm: Comm) [comm]:
        Bcast_init<_C>;
    (_1: Any, _2: Any, _3: Any, _4: Any, _5: Any, comm: Comm) [comm]:
        Comm_spawn
        Allreduce_init<_C> Exscan_init<_C> Reduce_scatter_block_init<_C> Reduce_scatter_init<_C>
        Scan_init<_C>;
    (_1: Any, _2: Any, _3: Any, _4: Any, _5: Any, _6: Any, comm: Comm) [comm]:
        Comm_spawn_multiple Precv_init Psend_init
        Allgather_init<_C> Alltoall_init<_C> Reduce_init<_C>
        Neighbor_allgather_init<_C> Neighbor_alltoall_init<_C>;
    (_1: Any, _2: Any, _3: Any, _4: Any, _5: Any, _6: Any, _7: Any, comm: Comm) [comm]:
        Allgatherv_init<_C> Gather_init<_C> Scatter_init<_C>
        Neighbor_allgatherv_init<_C>;
    (_1: Any, _2: Any, _3: Any, _4: Any, _5: Any, _6: Any, _7: Any, _8: Any, comm: Comm) [comm]:
        Alltoallv_init<_C> Alltoallw_init<_C> Gatherv_init<_C> Scatterv_init<_C>
        Neighbor_alltoallv_init<_C> Neighbor_alltoallw_init<_C>;
}
