//! Cartesian topologies. Ranks keep their order, as all are equally near.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{In, Out, export};

use crate::{
    constants::{PROC_NULL, UNDEFINED, or_undefined},
    errhandler::Anywhere,
    handle::Comm,
};

const CART: c_int = 2;

#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    is_periodic: bool,
}

#[derive(Clone)]
pub struct Grid(Vec<Axis>);

impl Grid {
    /// Gives the grid with the number of its points, which is at most `ranks`.
    fn new(
        ndims: c_int,
        dims: In<c_int>,
        periods: In<c_int>,
        ranks: usize,
    ) -> Result<(Self, usize)> {
        ensure!(ndims >= 0, Dims, "the number of dimensions is negative ({ndims})");
        let dims = dims.slice(ndims)?;
        ensure!(dims.iter().all(|&size| size > 0), Dims, "a dimension is not positive");
        let points =
            dims.iter().fold(1, |points: usize, &size| points.saturating_mul(size as usize));
        ensure!(points <= ranks, Arg, "the grid has more points than the {ranks} ranks");
        let axis = |(&size, &period): (&c_int, &c_int)| Axis {
            size: size.into(),
            is_periodic: period != 0,
        };
        Ok((Self(dims.iter().zip(periods.slice(ndims)?).map(axis).collect()), points))
    }

    fn coordinates(&self, rank: usize) -> Vec<i64> {
        let (mut rest, mut coordinates) = (rank as i64, vec![0; self.0.len()]);
        for (coordinate, axis) in coordinates.iter_mut().zip(&self.0).rev() {
            (*coordinate, rest) = (rest % axis.size, rest / axis.size);
        }
        coordinates
    }

    /// `None` is beyond an edge.
    fn rank_at(&self, coordinates: impl IntoIterator<Item = i64>) -> Option<c_int> {
        self.0.iter().zip(coordinates).try_fold(0, |rank, (axis, coordinate)| {
            let is_inside = axis.is_periodic || (0..axis.size).contains(&coordinate);
            is_inside.then(|| rank * axis.size as c_int + coordinate.rem_euclid(axis.size) as c_int)
        })
    }

    fn give_coordinates(&self, rank: usize, room: c_int, result: Out<c_int>) -> Result<()> {
        ensure!(
            i64::from(room) >= self.0.len() as i64,
            Arg,
            "the grid has more than {room} dimensions"
        );
        result.fill(self.coordinates(rank).into_iter().map(|coordinate| coordinate as c_int))
    }
}

impl Comm {
    /// With this rank.
    fn grid(self) -> Result<(Grid, usize)> {
        let comm = self.get()?;
        let missing = || Error::new(Class::Topology, "the communicator has no Cartesian topology");
        Ok((comm.grid.clone().ok_or_else(missing)?, comm.core.rank()))
    }
}

/// At most `count` factors of `product` in descending order, each as small as can be. `divisors`
/// ascend, and hold all that may be used.
fn balanced(product: c_int, count: usize, divisors: &[c_int]) -> Option<Vec<c_int>> {
    if product == 1 {
        return Some(Vec::new());
    }
    let exponent = count.min(c_int::BITS as usize) as u32;
    let suits = |first: c_int| product % first == 0 && first.saturating_pow(exponent) >= product;
    (0..divisors.len()).filter(|&index| suits(divisors[index])).find_map(|index| {
        let rest = balanced(product / divisors[index], count - 1, &divisors[..=index])?;
        Some([vec![divisors[index]], rest].concat())
    })
}

fn fill_dimensions(nodes: c_int, dims: &mut [c_int]) -> Option<()> {
    let divide = |rest: c_int, &size: &c_int| (size > 0 && rest % size == 0).then(|| rest / size);
    let rest = dims.iter().filter(|&&size| size != 0).try_fold(nodes, divide)?;
    let small = (1..=rest.isqrt()).filter(|divisor| rest % divisor == 0);
    let mut divisors: Vec<_> = small.flat_map(|divisor| [divisor, rest / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let open = dims.iter().filter(|&&size| size == 0).count();
    let mut factors = balanced(rest, open, &divisors[1..])?.into_iter();
    dims.iter_mut().filter(|size| **size == 0).for_each(|size| *size = factors.next().unwrap_or(1));
    Some(())
}

export! {
    fn Dims_create(nnodes: c_int, ndims: c_int, dims: Out<c_int>) [Anywhere] {
        ensure!(nnodes > 0, Arg, "the number of nodes is not positive ({nnodes})");
        ensure!(ndims >= 0, Dims, "the number of dimensions is negative ({ndims})");
        let mut sizes =
            (0..ndims as usize).map(|index| dims.at(index).get()).collect::<Result<Vec<_>>>()?;
        let filled = fill_dimensions(nnodes, &mut sizes).is_some();
        ensure!(filled, Dims, "no grid of {nnodes} nodes has the given dimensions");
        dims.fill(sizes)
    }

    fn Cart_create(
        comm: Comm, ndims: c_int, dims: In<c_int>, periods: In<c_int>, _reorder: c_int,
        newcomm: Out<Comm>,
    ) [comm] {
        let (grid, points) = Grid::new(ndims, dims, periods, comm.get()?.core.size())?;
        comm.derive(newcomm, Some(grid), |core| {
            core.create(&core.group().include(0..points as i64)?)
        })
    }

    fn Cart_map(
        comm: Comm, ndims: c_int, dims: In<c_int>, periods: In<c_int>, newrank: Out<c_int>,
    ) [comm] {
        let core = &comm.get()?.core;
        let (_, points) = Grid::new(ndims, dims, periods, core.size())?;
        newrank.set(or_undefined(Some(core.rank()).filter(|&rank| rank < points)))
    }

    fn Cart_sub(comm: Comm, remain_dims: In<c_int>, newcomm: Out<Comm>) [comm] {
        let (grid, rank) = comm.grid()?;
        let remain = remain_dims.slice(grid.0.len() as i64)?;
        let kept =
            grid.0.iter().zip(remain).filter(|(_, remains)| **remains != 0).map(|(axis, _)| *axis);
        let dropped = grid.coordinates(rank).into_iter().zip(remain);
        let corner = grid.rank_at(dropped.map(|(at, &remains)| if remains != 0 { 0 } else { at }));
        comm.derive(newcomm, Some(Grid(kept.collect())), |core| {
            core.split(corner.map(|rank| rank as u32), 0)
        })
    }

    fn Topo_test(comm: Comm, status: Out<c_int>) [comm] {
        status.set(if comm.get()?.grid.is_some() { CART } else { UNDEFINED })
    }

    fn Cartdim_get(comm: Comm, ndims: Out<c_int>) [comm] { ndims.fit(comm.grid()?.0.0.len()) }

    fn Cart_get(
        comm: Comm, maxdims: c_int, dims: Out<c_int>, periods: Out<c_int>, coords: Out<c_int>,
    ) [comm] {
        let (grid, rank) = comm.grid()?;
        grid.give_coordinates(rank, maxdims, coords)?;
        dims.fill(grid.0.iter().map(|axis| axis.size as c_int))?;
        periods.fill(grid.0.iter().map(|axis| axis.is_periodic.into()))
    }

    fn Cart_coords(comm: Comm, rank: c_int, maxdims: c_int, coords: Out<c_int>) [comm] {
        comm.grid()?.0.give_coordinates(
            comm.get()?.core.group().rank(rank.into())?,
            maxdims,
            coords,
        )
    }

    fn Cart_rank(comm: Comm, coords: In<c_int>, rank: Out<c_int>) [comm] {
        let (grid, _) = comm.grid()?;
        let found = grid.rank_at(coords.slice(grid.0.len() as i64)?.iter().map(|&at| at.into()));
        rank.set(
            found.ok_or_else(|| Error::new(Class::Arg, "the coordinates are outside the grid"))?,
        )
    }

    fn Cart_shift(
        comm: Comm, direction: c_int, disp: c_int, rank_source: Out<c_int>, rank_dest: Out<c_int>,
    ) [comm] {
        let (grid, rank) = comm.grid()?;
        ensure!((direction as usize) < grid.0.len(), Dims, "the grid has no dimension {direction}");
        let neighbour = |distance: i64| {
            let mut coordinates = grid.coordinates(rank);
            coordinates[direction as usize] += distance;
            grid.rank_at(coordinates).unwrap_or(PROC_NULL)
        };
        rank_source.set(neighbour(-i64::from(disp))).and(rank_dest.set(neighbour(disp.into())))
    }
}
