//! Cartesian topologies. Ranks keep their order, as all are equally near.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{In, Out, export};

use crate::{
    constants::{PROC_NULL, or_undefined},
    errhandler::NoObject,
    handle::Comm,
    topology::{Grid, Topology},
};

impl Comm {
    /// The length of an array with an element for each dimension. It is 0 without a grid.
    fn dimensions(self) -> i64 {
        self.grid().map_or(0, |(grid, _)| grid.0.len() as i64)
    }

    /// The grid, and this process's rank.
    fn grid(self) -> Result<(Grid, usize)> {
        let comm = self.get()?;
        match &comm.topology {
            Some(Topology::Cartesian(grid)) => Ok((grid.clone(), comm.core.rank())),
            _ => Err(Error::new(Class::Topology, "the communicator has no Cartesian topology")),
        }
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
    fn Dims_create(nnodes: c_int, ndims: c_int, dims: Out<c_int> [ndims]) [NoObject] {
        ensure!(nnodes > 0, Arg, "the number of nodes is not positive ({nnodes})");
        ensure!(ndims >= 0, Dims, "the number of dimensions is negative ({ndims})");
        let mut sizes = dims.iter().map(Out::get).collect::<Result<Vec<_>>>()?;
        let filled = fill_dimensions(nnodes, &mut sizes).is_some();
        ensure!(filled, Dims, "no grid of {nnodes} nodes has the given dimensions");
        dims.fill(sizes.into_iter())
    }

    fn Cart_create(
        comm: Comm, ndims: c_int, dims: In<c_int> [ndims], periods: In<c_int> [ndims],
        _reorder: c_int, newcomm: Out<Comm>,
    ) [comm] {
        let (grid, points) = Grid::new(ndims, dims, periods, comm.get()?.core.size())?;
        comm.construct(newcomm, Some(Topology::Cartesian(grid)), |core| {
            core.create(&core.group().include(0..points as i64)?)
        })
    }

    fn Cart_map(
        comm: Comm, ndims: c_int, dims: In<c_int> [ndims], periods: In<c_int> [ndims],
        newrank: Out<c_int>,
    ) [comm] {
        let core = &comm.get()?.core;
        let (_, points) = Grid::new(ndims, dims, periods, core.size())?;
        newrank.set(or_undefined(Some(core.rank()).filter(|&rank| rank < points)))
    }

    fn Cart_sub(comm: Comm, remain_dims: In<c_int> [comm.dimensions()], newcomm: Out<Comm>) [comm] {
        let (grid, rank) = comm.grid()?;
        let remain = remain_dims.get()?;
        let kept =
            grid.0.iter().zip(remain).filter(|(_, remains)| **remains != 0).map(|(axis, _)| *axis);
        let dropped = grid.coordinates(rank).into_iter().zip(remain);
        let corner = grid.rank_at(dropped.map(|(at, &remains)| if remains != 0 { 0 } else { at }));
        comm.derive(newcomm, Some(Topology::Cartesian(Grid(kept.collect()))), |core| {
            core.split(corner.map(|rank| rank as u32), 0)
        })
    }

    fn Cartdim_get(comm: Comm, ndims: Out<c_int>) [comm] { ndims.fit(comm.grid()?.0.0.len()) }

    fn Cart_get(
        comm: Comm, maxdims: c_int, dims: Out<c_int> [maxdims], periods: Out<c_int> [maxdims],
        coords: Out<c_int> [maxdims],
    ) [comm] {
        let (grid, rank) = comm.grid()?;
        coords.fill(grid.coordinates(rank).into_iter().map(|at| at as c_int))?;
        dims.fill(grid.0.iter().map(|axis| axis.size as c_int))?;
        periods.fill(grid.0.iter().map(|axis| axis.is_periodic.into()))
    }

    fn Cart_coords(comm: Comm, rank: c_int, maxdims: c_int, coords: Out<c_int> [maxdims]) [comm] {
        let (grid, rank) = (comm.grid()?.0, comm.get()?.core.group().rank(rank.into())?);
        coords.fill(grid.coordinates(rank).into_iter().map(|at| at as c_int))
    }

    fn Cart_rank(comm: Comm, coords: In<c_int> [comm.dimensions()], rank: Out<c_int>) [comm] {
        let (grid, _) = comm.grid()?;
        let found = grid.rank_at(coords.get()?.iter().map(|&at| at.into()));
        rank.set(
            found.ok_or_else(|| Error::new(Class::Arg, "the coordinates are outside the grid"))?,
        )
    }

    fn Cart_shift(
        comm: Comm, direction: c_int, disp: c_int, rank_source: Out<c_int>, rank_dest: Out<c_int>,
    ) [comm] {
        let (grid, rank) = comm.grid()?;
        ensure!((direction as usize) < grid.0.len(), Dims, "the grid has no dimension {direction}");
        let neighbour =
            |distance| grid.shifted(rank, direction as usize, distance).unwrap_or(PROC_NULL);
        rank_source.set(neighbour(-i64::from(disp))).and(rank_dest.set(neighbour(disp.into())))
    }
}
