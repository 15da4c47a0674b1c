//! The calls by which processes learn of each other, and which the cache must therefore be told of.

use mpio_engine::messages::Communication;

/// Passes the table of those calls to a macro. Each row has a [`Communication`], a name for each
/// argument, and calls with that many arguments. Six stand for fewer too, since they travel in registers.
///
/// The calls after a `|` are new in MPI 4, as are the large-count forms of any.
#[macro_export]
macro_rules! communicating_calls {
    ($then:ident) => {
        $then! {
            Hears (a b c d e f) Probe Iprobe Mprobe Improbe | Parrived;
            Meets (a b c d e f) Comm_accept Comm_connect Comm_join |;
            Meets (a b c d e f g h) Comm_spawn |;
            Meets (a b c d e f g h i) Comm_spawn_multiple |;
            Tells (a b c d e f)
                Send Bsend Ssend Rsend Mrecv Imrecv Start Startall
                Barrier Ibarrier Bcast Ibcast Allreduce Reduce_scatter Reduce_scatter_block Scan Exscan
                Comm_dup Comm_dup_with_info Comm_idup Comm_create Comm_create_group Comm_split
                Comm_split_type Comm_disconnect Cart_create Cart_sub Graph_create Intercomm_create
                Intercomm_merge Publish_name Lookup_name
                Win_create Win_create_dynamic Win_allocate Win_allocate_shared Win_free Win_fence
                Win_start Win_complete Win_post Win_wait Win_test Win_lock Win_unlock Win_lock_all
                Win_unlock_all Win_flush Win_flush_all Win_flush_local Win_flush_local_all Win_sync
                | Pready Pready_range Pready_list Comm_idup_with_info Comm_create_from_group;
            Tells (a b c d e f g)
                Recv Irecv Isend Ibsend Issend Irsend Allgather Alltoall Reduce Iallreduce
                Ireduce_scatter Ireduce_scatter_block Iscan Iexscan Neighbor_allgather
                Neighbor_alltoall Fetch_and_op Compare_and_swap |;
            Tells (a b c d e f g h)
                Gather Scatter Iallgather Allgatherv Ialltoall Ireduce Ineighbor_allgather
                Neighbor_allgatherv Ineighbor_alltoall Put Get | Intercomm_create_from_groups;
            Tells (a b c d e f g h i)
                Sendrecv_replace Igather Gatherv Iscatter Scatterv Iallgatherv Alltoallv Alltoallw
                Ineighbor_allgatherv Neighbor_alltoallv Neighbor_alltoallw Rput Rget Accumulate
                Dist_graph_create | Isendrecv_replace;
            Tells (a b c d e f g h i j)
                Igatherv Iscatterv Ialltoallv Ialltoallw Ineighbor_alltoallv Ineighbor_alltoallw
                Raccumulate Dist_graph_create_adjacent |;
            Tells (a b c d e f g h i j k l) Sendrecv Get_accumulate | Isendrecv;
            Tells (a b c d e f g h i j k l m) Rget_accumulate |;
        }
    };
}

macro_rules! by_name {
    ($($kind:ident $arguments:tt $($old:ident)* | $($new:ident)*;)*) => {
        &[$((Communication::$kind, &[$(stringify!($old),)* $(stringify!($new),)*]),)*]
    };
}

const CALLS: &[(Communication, &[&str])] = communicating_calls!(by_name);

/// The calls that complete requests also hear. The overlay has its own reasons to stand before them.
const COMPLETING: &[&str] = &["Wait", "Test", "Request_get_status"];

const fn starts_with(text: &str, start: &str) -> bool {
    match text.split_at_checked(start.len()) {
        Some((first, _)) => first.eq_ignore_ascii_case(start),
        None => false,
    }
}

/// That of a call whose name has no prefix and no `_c`.
pub const fn communication_of(name: &str) -> Option<Communication> {
    let (mut row, mut index) = (0, 0);
    while index < COMPLETING.len() {
        if starts_with(name, COMPLETING[index]) {
            return Some(Communication::Hears);
        }
        index += 1;
    }
    while row < CALLS.len() {
        let (kind, mut names) = CALLS[row];
        while let [first, rest @ ..] = names {
            if name.eq_ignore_ascii_case(first) {
                return Some(kind);
            }
            names = rest;
        }
        row += 1;
    }
    None
}
