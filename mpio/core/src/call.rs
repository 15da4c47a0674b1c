//! The names of the collective calls.

macro_rules! calls {
    ($($variant:ident $name:literal,)*) => {
        /// Which collective call a rank is in, so that a mismatch can be named.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Call {
            $($variant,)*
        }

        impl Call {
            /// Takes the call's number, or a mark.
            pub(crate) fn name_of(number: u32) -> &'static str {
                [$($name,)*][number as usize & 0xff]
            }
        }
    };
}

calls! {
    AllGather "MPI_Allgather",
    AllReduce "MPI_Allreduce",
    AllToAll "MPI_Alltoall",
    Barrier "MPI_Barrier",
    Broadcast "MPI_Bcast",
    Construct "a call that makes a communicator",
    ExclusiveScan "MPI_Exscan",
    File "a call on a file",
    Finalize "MPI_Finalize",
    Gather "MPI_Gather",
    NeighborAllGather "MPI_Neighbor_allgather",
    NeighborAllToAll "MPI_Neighbor_alltoall",
    Reduce "MPI_Reduce",
    ReduceScatter "MPI_Reduce_scatter",
    Scan "MPI_Scan",
    Scatter "MPI_Scatter",
    Split "MPI_Comm_split",
    Wait "a wait, with a nonblocking collective call unfinished",
    Window "a call on a window",
}
