//! Graph topologies, whole and distributed. Ranks keep their order, as all are equally near.

use std::{ffi::c_int, iter::repeat_n};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Array, In, Out, OutArray, export};

use crate::{
    constants::{UNDEFINED, or_undefined},
    handle::{Comm, Info},
    topology::{Edges, Topology},
};

/// These two are addresses that stand in for an array of weights.
#[unsafe(no_mangle)]
static MPI_UNWEIGHTED: usize = 2;
#[unsafe(no_mangle)]
static MPI_WEIGHTS_EMPTY: usize = 3;

impl Comm {
    fn graph(self) -> Result<Vec<Vec<c_int>>> {
        match &self.get()?.topology {
            Some(Topology::Graph(neighbors)) => Ok(neighbors.clone()),
            _ => Err(Error::new(Class::Topology, "the communicator has no graph topology")),
        }
    }

    fn neighbors_of(self, rank: c_int) -> Result<Vec<c_int>> {
        Ok(self.graph()?.swap_remove(self.get()?.core.group().rank(rank.into())?))
    }

    fn edges(self) -> Result<Edges> {
        match &self.get()?.topology {
            Some(Topology::Distributed(edges)) => Ok(edges.clone()),
            _ => Err(Error::new(Class::Topology, "the communicator has no distributed graph")),
        }
    }

    /// Checks the ranks at one end of some edges, and pairs them with their weights.
    fn ends(self, ranks: Array<c_int>, weights: Array<c_int>) -> Result<Vec<[c_int; 2]>> {
        let (comm, ranks) = (self.get()?, list(&ranks)?);
        let weights = if weights.address() == MPI_UNWEIGHTED { &[] } else { list(&weights)? };
        let end = |(index, &rank): (usize, &c_int)| {
            let weight = weights.get(index).copied().unwrap_or(1);
            ensure!(weight >= 0, Arg, "a weight is negative ({weight})");
            comm.core.group().rank(rank.into()).map(|_| [rank, weight])
        };
        ranks.iter().enumerate().map(end).collect()
    }

    fn distribute(self, edges: Edges, result: Out<Comm>) -> Result<()> {
        self.construct(result, Some(Topology::Distributed(edges)), |core| {
            Ok(Some(core.duplicate()))
        })
    }
}

/// The lengths of these arrays are degrees, and a bad one is not an `MPI_ERR_COUNT`.
fn list(array: &Array<c_int>) -> Result<&[c_int]> {
    array.get().map_err(|error| Error::new(Class::Arg, error.message))
}

/// The number of edges, given the running totals of the degrees.
fn last(index: Array<c_int>) -> c_int {
    index.get().ok().and_then(<[_]>::last).copied().unwrap_or(0)
}

/// The number of edges, given the degrees.
fn total(degrees: Array<c_int>) -> i64 {
    degrees.get().map_or(0, |degrees| degrees.iter().copied().map(i64::from).sum())
}

/// The neighbours of each node of a graph that has at most `ranks` nodes.
fn nodes(index: Array<c_int>, edges: Array<c_int>, ranks: i64) -> Result<Vec<Vec<c_int>>> {
    let (index, edges) = (list(&index)?, list(&edges)?);
    let count = index.len() as c_int;
    ensure!(i64::from(count) <= ranks, Arg, "the graph has more nodes than the {ranks} ranks");
    let ascends = [0].iter().chain(index).is_sorted();
    ensure!(ascends, Arg, "the index of the graph is negative or decreases");
    ensure!(edges.iter().all(|to| (0..count).contains(to)), Arg, "an edge leads to no node");
    let bounds = [0].iter().chain(index).zip(index);
    Ok(bounds.map(|(&start, &end)| edges[start as usize..end as usize].to_vec()).collect())
}

/// An array that is too short gets the first values.
fn give(array: OutArray<c_int>, values: impl IntoIterator<Item = c_int>) -> Result<()> {
    array.iter().zip(values).try_for_each(|(element, value)| element.set(value))
}

export! {
    fn Topo_test(comm: Comm, status: Out<c_int>) [comm] {
        status.set(match comm.get()?.topology {
            Some(Topology::Graph(_)) => 1,
            Some(Topology::Cartesian(_)) => 2,
            Some(Topology::Distributed(_)) => 3,
            None => UNDEFINED,
        })
    }

    fn Graph_create(
        comm: Comm, nnodes: c_int, index: In<c_int> [nnodes], edges: In<c_int> [last(index)],
        _reorder: c_int, newcomm: Out<Comm>,
    ) [comm] {
        let graph = comm.get().and_then(|_| nodes(index, edges, comm.ranks()))?;
        comm.construct(newcomm, Some(Topology::Graph(graph)), |core| {
            core.create(&core.group().include(0..nnodes.into())?)
        })
    }

    fn Graph_map(
        comm: Comm, nnodes: c_int, index: In<c_int> [nnodes], edges: In<c_int> [last(index)],
        newrank: Out<c_int>,
    ) [comm] {
        let (rank, count) = (comm.get()?.core.rank(), nodes(index, edges, comm.ranks())?.len());
        newrank.set(or_undefined((rank < count).then_some(rank)))
    }

    fn Graphdims_get(comm: Comm, nnodes: Out<c_int>, nedges: Out<c_int>) [comm] {
        let graph = comm.graph()?;
        nnodes.fit(graph.len()).and(nedges.fit(graph.concat().len()))
    }

    fn Graph_get(
        comm: Comm, maxindex: c_int, maxedges: c_int, index: Out<c_int> [maxindex],
        edges: Out<c_int> [maxedges],
    ) [comm] {
        let (graph, mut end) = (comm.graph()?, 0);
        let ends = graph.iter().map(|neighbors| {
            end += neighbors.len() as c_int;
            end
        });
        give(index, ends).and(give(edges, graph.concat()))
    }

    fn Graph_neighbors_count(comm: Comm, rank: c_int, nneighbors: Out<c_int>) [comm] {
        nneighbors.fit(comm.neighbors_of(rank)?.len())
    }

    fn Graph_neighbors(
        comm: Comm, rank: c_int, maxneighbors: c_int, neighbors: Out<c_int> [maxneighbors],
    ) [comm] {
        give(neighbors, comm.neighbors_of(rank)?)
    }

    fn Dist_graph_create_adjacent(
        comm: Comm, indegree: c_int, sources: In<c_int> [indegree],
        sourceweights: In<c_int> [indegree], outdegree: c_int, destinations: In<c_int> [outdegree],
        destweights: In<c_int> [outdegree], info: Info, _reorder: c_int, newcomm: Out<Comm>,
    ) [comm] {
        info.check()?;
        let is_weighted = ![sourceweights, destweights].iter().any(|weights| {
            weights.address() == MPI_UNWEIGHTED
        });
        let sources = comm.ends(sources, sourceweights)?;
        let destinations = comm.ends(destinations, destweights)?;
        comm.distribute(Edges { sources, destinations, is_weighted }, newcomm)
    }

    /// Any rank may name any edge, so all ranks gather all edges and keep their own.
    fn Dist_graph_create(
        comm: Comm, n: c_int, sources: In<c_int> [n], degrees: In<c_int> [n],
        destinations: In<c_int> [total(degrees)], weights: In<c_int> [total(degrees)], info: Info,
        _reorder: c_int, newcomm: Out<Comm>,
    ) [comm] {
        info.check()?;
        let (core, mut starts) = (&comm.get()?.core, Vec::new());
        for (&source, &degree) in list(&sources)?.iter().zip(list(&degrees)?) {
            ensure!(degree >= 0, Arg, "a degree is negative ({degree})");
            core.group().rank(source.into())?;
            starts.extend(repeat_n(source, degree as usize));
        }
        let named = starts.into_iter().zip(comm.ends(destinations, weights)?);
        let numbers = named.flat_map(|(from, [to, weight])| [from, to, weight]);
        let bytes: Vec<_> = numbers.flat_map(c_int::to_ne_bytes).collect();
        let all = core.all_gather_bytes(&bytes)?.concat();

        let (rank, is_weighted) = (core.rank() as c_int, weights.address() != MPI_UNWEIGHTED);
        let mut edges = Edges { sources: Vec::new(), destinations: Vec::new(), is_weighted };
        for edge in all.as_chunks().0.as_chunks().0 {
            let [from, to, weight] = edge.map(c_int::from_ne_bytes);
            edges.sources.extend((to == rank).then_some([from, weight]));
            edges.destinations.extend((from == rank).then_some([to, weight]));
        }
        comm.distribute(edges, newcomm)
    }

    fn Dist_graph_neighbors_count(
        comm: Comm, indegree: Out<c_int>, outdegree: Out<c_int>, weighted: Out<c_int>,
    ) [comm] {
        let Edges { sources, destinations, is_weighted } = comm.edges()?;
        indegree.fit(sources.len()).and(outdegree.fit(destinations.len()))?;
        weighted.set(is_weighted.into())
    }

    fn Dist_graph_neighbors(
        comm: Comm, maxindegree: c_int, sources: Out<c_int> [maxindegree],
        sourceweights: Out<c_int> [maxindegree], maxoutdegree: c_int,
        destinations: Out<c_int> [maxoutdegree], destweights: Out<c_int> [maxoutdegree],
    ) [comm] {
        let edges = comm.edges()?;
        let give_ends = |ends: &[[c_int; 2]], ranks, weights: OutArray<c_int>| {
            let is_array = ![MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY].contains(&weights.address());
            if edges.is_weighted && is_array {
                give(weights, ends.iter().map(|end| end[1]))?;
            }
            give(ranks, ends.iter().map(|end| end[0]))
        };
        give_ends(&edges.sources, sources, sourceweights)?;
        give_ends(&edges.destinations, destinations, destweights)
    }
}
