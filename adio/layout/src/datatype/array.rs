//! Subarrays and distributed arrays, built one dimension at a time from the fastest.

use super::{ArrayOrder, Dimension, Distribution, Slice, build::Built};
use crate::{Error, Result, product};

fn require(condition: bool, message: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Argument(message())) }
}

/// Lets `select` pick elements along each dimension and say how long that dimension is.
fn build(
    element: &Built,
    dimensions: usize,
    order: ArrayOrder,
    select: impl Fn(&Built, usize) -> Result<(Built, i64)>,
) -> Result<Built> {
    require(dimensions > 0, || "an array needs at least one dimension".into())?;
    (0..dimensions).try_fold(element.clone(), |row, i| {
        let (selected, size) =
            select(&row, if order == ArrayOrder::C { dimensions - 1 - i } else { i })?;
        selected.resized(0, product(size, row.extent())?)
    })
}

pub(super) fn subarray(element: &Built, slices: &[Slice], order: ArrayOrder) -> Result<Built> {
    build(element, slices.len(), order, |row, i| {
        let Slice { size, len, start } = slices[i];
        require((0..=size).contains(&len) && (0..=size - len).contains(&start), || {
            format!("{len} elements from {start} do not fit dimension {i}, of size {size}")
        })?;
        Ok((Built::structure([(row, len, product(start, row.extent())?)].into_iter())?, size))
    })
}

pub(super) fn darray(
    element: &Built,
    ranks: i64,
    rank: i64,
    dimensions: &[Dimension],
    order: ArrayOrder,
) -> Result<Built> {
    require((0..ranks).contains(&rank), || format!("rank {rank} is not one of {ranks}"))?;
    // The grid of ranks is in row-major order whatever the order of the array.
    let (mut coordinates, mut grid) = (vec![0; dimensions.len()], 1);
    for (i, dimension) in dimensions.iter().enumerate().rev() {
        require(dimension.ranks > 0, || format!("dimension {i} has {} ranks", dimension.ranks))?;
        coordinates[i] = rank / grid % dimension.ranks;
        grid = product(grid, dimension.ranks)?;
    }
    require(grid == ranks, || format!("a grid of {grid} ranks is given for {ranks}"))?;

    build(element, dimensions.len(), order, |row, i| {
        let Dimension { size, ranks, .. } = dimensions[i];
        let block = block_length(&dimensions[i], i)?;
        let (start, period) = (product(coordinates[i], block)?.min(size), product(block, ranks)?);
        let (mut whole, mut tail) = ((size - start) / period, (size - start) % period);
        if tail >= block {
            (whole, tail) = (whole + 1, 0);
        }
        let distance = |elements: i64| product(elements.min(size), row.extent());
        let blocks = row.tiled(block)?.repeated(whole, distance(period)?)?;
        let members = [(&blocks, 1, distance(start)?), (row, tail, distance(size - tail)?)];
        Ok((Built::structure(members.into_iter())?, size))
    })
}

/// Every distribution deals blocks of some length to the ranks in turn.
fn block_length(dimension: &Dimension, i: usize) -> Result<i64> {
    let Dimension { size, distribution, argument, ranks } = *dimension;
    require(size >= 0, || format!("dimension {i} has size {size}"))?;
    let even = (size as u64).div_ceil(ranks as u64).max(1) as i64;
    let (least, block) = match distribution {
        Distribution::None => (1, size.max(1)),
        Distribution::Block => (even, argument.unwrap_or(even)),
        Distribution::Cyclic => (1, argument.unwrap_or(1)),
    };
    require(block >= least, || {
        format!("blocks of {block} on {ranks} ranks do not cover dimension {i}, of size {size}")
    })?;
    Ok(block.min(size.max(1)))
}
