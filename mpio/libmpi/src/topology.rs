//! The process topology that a communicator can have.

use std::ffi::c_int;

use mpio_base::{Result, ensure};
use mpio_file_abi::Array;

#[derive(Clone)]
pub enum Topology {
    Cartesian(Grid),
    /// The neighbours of every rank.
    Graph(Vec<Vec<c_int>>),
    Distributed(Edges),
}

/// One rank's part of a distributed graph. Each edge is the rank at its other end, and a weight.
#[derive(Clone)]
pub struct Edges {
    pub sources: Vec<[c_int; 2]>,
    pub destinations: Vec<[c_int; 2]>,
    pub is_weighted: bool,
}

impl Topology {
    /// The sources and the destinations of a rank, in the order of their parts in a buffer.
    /// `None` is a neighbour beyond the edge of a grid.
    pub fn neighbors(&self, rank: usize) -> [Vec<Option<c_int>>; 2] {
        let both: Vec<_> = match self {
            Self::Cartesian(grid) => (0..grid.0.len())
                .flat_map(|axis| [-1, 1].map(|distance| grid.shifted(rank, axis, distance)))
                .collect(),
            Self::Graph(neighbors) => neighbors[rank].iter().copied().map(Some).collect(),
            Self::Distributed(Edges { sources, destinations, .. }) => {
                return [sources, destinations]
                    .map(|edges| edges.iter().map(|edge| Some(edge[0])).collect());
            }
        };
        [both.clone(), both]
    }
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub size: i64,
    pub is_periodic: bool,
}

#[derive(Clone)]
pub struct Grid(pub Vec<Axis>);

impl Grid {
    /// Returns the grid and the number of its points, which is at most `ranks`.
    pub fn new(
        ndims: c_int,
        dims: Array<c_int>,
        periods: Array<c_int>,
        ranks: usize,
    ) -> Result<(Self, usize)> {
        ensure!(ndims >= 0, Dims, "the number of dimensions is negative ({ndims})");
        let dims = dims.get()?;
        ensure!(dims.iter().all(|&size| size > 0), Dims, "a dimension is not positive");
        let points =
            dims.iter().fold(1, |points: usize, &size| points.saturating_mul(size as usize));
        ensure!(points <= ranks, Arg, "the grid has more points than the {ranks} ranks");
        let axis = |(&size, &period): (&c_int, &c_int)| Axis {
            size: size.into(),
            is_periodic: period != 0,
        };
        Ok((Self(dims.iter().zip(periods.get()?).map(axis).collect()), points))
    }

    pub fn coordinates(&self, rank: usize) -> Vec<i64> {
        let (mut rest, mut coordinates) = (rank as i64, vec![0; self.0.len()]);
        for (coordinate, axis) in coordinates.iter_mut().zip(&self.0).rev() {
            (*coordinate, rest) = (rest % axis.size, rest / axis.size);
        }
        coordinates
    }

    /// The rank at a distance from another, along one axis.
    pub fn shifted(&self, rank: usize, axis: usize, distance: i64) -> Option<c_int> {
        let mut coordinates = self.coordinates(rank);
        coordinates[axis] += distance;
        self.rank_at(coordinates)
    }

    /// `None` if the coordinates lie beyond an edge that is not periodic.
    pub fn rank_at(&self, coordinates: impl IntoIterator<Item = i64>) -> Option<c_int> {
        self.0.iter().zip(coordinates).try_fold(0, |rank, (axis, coordinate)| {
            let is_inside = axis.is_periodic || (0..axis.size).contains(&coordinate);
            is_inside.then(|| rank * axis.size as c_int + coordinate.rem_euclid(axis.size) as c_int)
        })
    }
}
