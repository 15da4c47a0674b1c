//! The neighbourhood collectives, which exchange data along the edges of a topology.

use std::{ffi::c_int, iter::repeat};

use mpio_base::{Class, Error, Result};
use mpio_core::{Call, Collective, Span};
use mpio_file_abi::{In, Out, export};

use crate::{
    buffer::{Address, Source},
    collective::collectives,
    comm::CommObject,
    constants::Aint,
    handle::{Comm, Request, Type},
    process::process,
    topology::Topology,
};

/// Parts of a buffer, each with the rank that it goes to or comes from.
type Routes = Vec<(usize, Span)>;

impl CommObject {
    fn neighbors(&self) -> Result<[Vec<Option<c_int>>; 2]> {
        let neighbors = self.topology.as_ref().map(|topology| topology.neighbors(self.core.rank()));
        neighbors.ok_or_else(|| Error::new(Class::Topology, "the communicator has no topology"))
    }
}

/// The lengths of the arrays of these calls. They are 0 without a topology.
impl Comm {
    fn indegree(self) -> i64 {
        self.get().and_then(|comm| comm.neighbors()).map_or(0, |[from, _]| from.len() as i64)
    }

    fn outdegree(self) -> i64 {
        self.get().and_then(|comm| comm.neighbors()).map_or(0, |[_, to]| to.len() as i64)
    }
}

fn route(
    comm: &CommObject,
    sends: impl IntoIterator<Item = Span>,
    receives: Vec<Span>,
) -> Result<(Routes, Routes)> {
    let [sources, destinations] = comm.neighbors()?;
    let present = |(rank, part): (Option<c_int>, Span)| Some((rank? as usize, part));
    let mut sends: Vec<_> = destinations.into_iter().zip(sends).collect();
    if let Some(Topology::Cartesian(_)) = comm.topology {
        // Along a periodic axis of one or two ranks, both neighbours are the same rank. It receives
        // from below first, and that must be the part which this rank sends upwards.
        sends.chunks_mut(2).for_each(<[_]>::reverse);
    }
    let receives = sources.into_iter().zip(receives).filter_map(present).collect();
    Ok((sends.into_iter().filter_map(present).collect(), receives))
}

collectives! {
    fn Neighbor_allgather / Ineighbor_allgather<Count>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {comm.indegree(), recvcount, recvtype}, recvcount: Count,
        recvtype: Type,
    ) [comm, NeighborAllGather] {
        let (sends, receives) = route(&comm, repeat(sendbuf.span()?), recvbuf.parts()?)?;
        move |call: Collective| call.exchange_with_neighbors(sends, receives)
    }

    fn Neighbor_allgatherv / Ineighbor_allgatherv<Count, Disp>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type,
        recvbuf: Address {recvcounts, displs, recvtype}, recvcounts: In<Count> [comm.indegree()],
        displs: In<Disp> [comm.indegree()], recvtype: Type,
    ) [comm, NeighborAllGather] {
        let (sends, receives) = route(&comm, repeat(sendbuf.span()?), recvbuf.parts()?)?;
        move |call: Collective| call.exchange_with_neighbors(sends, receives)
    }

    fn Neighbor_alltoall / Ineighbor_alltoall<Count>(
        sendbuf: Source {comm.outdegree(), sendcount, sendtype}, sendcount: Count,
        sendtype: Type,
        recvbuf: Address {comm.indegree(), recvcount, recvtype}, recvcount: Count,
        recvtype: Type,
    ) [comm, NeighborAllToAll] {
        let (sends, receives) = route(&comm, sendbuf.parts()?, recvbuf.parts()?)?;
        move |call: Collective| call.exchange_with_neighbors(sends, receives)
    }

    fn Neighbor_alltoallv / Ineighbor_alltoallv<Count, Disp>(
        sendbuf: Source {sendcounts, sdispls, sendtype}, sendcounts: In<Count> [comm.outdegree()],
        sdispls: In<Disp> [comm.outdegree()], sendtype: Type,
        recvbuf: Address {recvcounts, rdispls, recvtype}, recvcounts: In<Count> [comm.indegree()],
        rdispls: In<Disp> [comm.indegree()], recvtype: Type,
    ) [comm, NeighborAllToAll] {
        let (sends, receives) = route(&comm, sendbuf.parts()?, recvbuf.parts()?)?;
        move |call: Collective| call.exchange_with_neighbors(sends, receives)
    }

    fn Neighbor_alltoallw / Ineighbor_alltoallw<Count>(
        sendbuf: Source {sendcounts, sdispls, sendtypes}, sendcounts: In<Count> [comm.outdegree()],
        sdispls: In<Aint> [comm.outdegree()], sendtypes: In<Type> [comm.outdegree()],
        recvbuf: Address {recvcounts, rdispls, recvtypes}, recvcounts: In<Count> [comm.indegree()],
        rdispls: In<Aint> [comm.indegree()], recvtypes: In<Type> [comm.indegree()],
    ) [comm, NeighborAllToAll] {
        let (sends, receives) = route(&comm, sendbuf.parts()?, recvbuf.parts()?)?;
        move |call: Collective| call.exchange_with_neighbors(sends, receives)
    }
}
