//! The datatype constructors.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Array, In, Out, export};
use mpio_layout::{ArrayOrder, Constructor, Dimension, Distribution, Integers, Slice, Unit};

use crate::{
    constants::{Aint, Bytes},
    errhandler::NoObject,
    handle::Type,
};

pub const ORDERS: [(c_int, ArrayOrder); 2] = [(56, ArrayOrder::C), (57, ArrayOrder::Fortran)];
pub const DISTRIBUTIONS: [(c_int, Distribution); 3] =
    [(121, Distribution::Block), (122, Distribution::Cyclic), (123, Distribution::None)];
pub const DEFAULT_ARGUMENT: c_int = -49767;

/// `c_int` or `i64`, which says which form of a constructor was called.
trait Integer: Copy + Into<i64> {
    fn keep(array: &[Self]) -> Integers;
}

impl<T: Copy + Into<i64>> Integer for T
where
    Vec<T>: Into<Integers>,
{
    fn keep(array: &[Self]) -> Integers {
        array.to_vec().into()
    }
}

fn give<C>(constructor: Constructor, result: Out<Type>) -> Result<()> {
    Type::construct(constructor, size_of::<C>() > size_of::<c_int>(), result)
}

fn list(array: Array<impl Integer>) -> Result<Integers> {
    Ok(Integer::keep(array.get()?))
}

fn choice<T: Copy>(choices: &[(c_int, T)], number: c_int, noun: &str) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0 == number).map(|choice| choice.1);
    found.ok_or_else(|| Error::new(Class::Arg, format!("{number} is no {noun}")))
}

fn dimensions(ndims: c_int) -> Result<usize> {
    ensure!(ndims > 0, Arg, "the number of dimensions is not positive ({ndims})");
    Ok(ndims as usize)
}

fn vector<C: Integer>(
    count: C,
    len: C,
    (stride, unit): (i64, Unit),
    of: Type,
    result: Out<Type>,
) -> Result<()> {
    let (count, len, of) = (count.into(), len.into(), of.datatype()?);
    give::<C>(Constructor::Vector { count, len, stride, unit, of }, result)
}

fn indexed<C: Integer>(
    lens: Array<C>,
    (displacements, unit): (Array<impl Integer>, Unit),
    of: Type,
    result: Out<Type>,
) -> Result<()> {
    let (lens, displacements) = (list(lens)?, list(displacements)?);
    give::<C>(Constructor::Indexed { lens, displacements, unit, of: of.datatype()? }, result)
}

fn blocks<C: Integer>(
    len: C,
    (displacements, unit): (Array<impl Integer>, Unit),
    of: Type,
    result: Out<Type>,
) -> Result<()> {
    let (len, displacements) = (len.into(), list(displacements)?);
    give::<C>(Constructor::IndexedBlock { len, displacements, unit, of: of.datatype()? }, result)
}

fn structure<C: Integer>(
    lens: Array<C>,
    displacements: Array<i64>,
    types: Array<Type>,
    result: Out<Type>,
) -> Result<()> {
    let (lens, displacements) = (list(lens)?, list(displacements)?);
    let types = types.get()?.iter().map(|member| member.datatype()).collect::<Result<_>>()?;
    give::<C>(Constructor::Struct { lens, displacements, types }, result)
}

export! {
    fn Type_contiguous<Count>(count: Count, oldtype: Type, newtype: Out<Type>) [NoObject] {
        give::<Count>(
            Constructor::Contiguous { count: count.into(), of: oldtype.datatype()? },
            newtype,
        )
    }

    fn Type_vector<Count>(
        count: Count, blocklength: Count, stride: Count, oldtype: Type, newtype: Out<Type>,
    ) [NoObject] {
        vector(count, blocklength, (stride.into(), Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hvector<Count>(
        count: Count, blocklength: Count, stride: Bytes, oldtype: Type, newtype: Out<Type>,
    ) [NoObject] {
        vector(count, blocklength, (stride, Unit::Bytes), oldtype, newtype)
    }

    fn Type_hvector(
        count: c_int, blocklength: c_int, stride: Aint, oldtype: Type, newtype: Out<Type>,
    ) [NoObject] {
        vector(count, blocklength, (stride, Unit::Bytes), oldtype, newtype)
    }

    fn Type_indexed<Count>(
        count: Count, blocklengths: In<Count> [count], displs: In<Count> [count], oldtype: Type,
        newtype: Out<Type>,
    ) [NoObject] {
        indexed(blocklengths, (displs, Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hindexed<Count>(
        count: Count, blocklengths: In<Count> [count], displs: In<Bytes> [count], oldtype: Type,
        newtype: Out<Type>,
    ) [NoObject] {
        indexed(blocklengths, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_hindexed(
        count: c_int, blocklengths: In<c_int> [count], displs: In<Aint> [count], oldtype: Type,
        newtype: Out<Type>,
    ) [NoObject] {
        indexed(blocklengths, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_create_indexed_block<Count>(
        count: Count, blocklength: Count, displs: In<Count> [count], oldtype: Type,
        newtype: Out<Type>,
    ) [NoObject] {
        blocks(blocklength, (displs, Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hindexed_block<Count>(
        count: Count, blocklength: Count, displs: In<Bytes> [count], oldtype: Type,
        newtype: Out<Type>,
    ) [NoObject] {
        blocks(blocklength, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_create_struct<Count>(
        count: Count, blocklengths: In<Count> [count], displs: In<Bytes> [count],
        types: In<Type> [count], newtype: Out<Type>,
    ) [NoObject] {
        structure(blocklengths, displs, types, newtype)
    }

    fn Type_struct(
        count: c_int, blocklengths: In<c_int> [count], displs: In<Aint> [count],
        types: In<Type> [count], newtype: Out<Type>,
    ) [NoObject] {
        structure(blocklengths, displs, types, newtype)
    }

    fn Type_create_resized<Count>(
        oldtype: Type, lb: Bytes, extent: Bytes, newtype: Out<Type>,
    ) [NoObject] {
        give::<Count>(
            Constructor::Resized { lower_bound: lb, extent, of: oldtype.datatype()? },
            newtype,
        )
    }

    fn Type_create_subarray<Count>(
        ndims: c_int, sizes: In<Count> [ndims], subsizes: In<Count> [ndims],
        starts: In<Count> [ndims], order: c_int, oldtype: Type, newtype: Out<Type>,
    ) [NoObject] {
        let axes = 0..dimensions(ndims)?;
        let (sizes, lens, starts) =
            (sizes.get()?, subsizes.get()?, starts.get()?);
        let slice = |i: usize| {
            Slice { size: sizes[i].into(), len: lens[i].into(), start: starts[i].into() }
        };
        let slices = axes.map(slice).collect();
        let (order, of) = (choice(&ORDERS, order, "array order")?, oldtype.datatype()?);
        give::<Count>(Constructor::Subarray { slices, order, of }, newtype)
    }

    fn Type_create_darray<Count>(
        size: c_int, rank: c_int, ndims: c_int, gsizes: In<Count> [ndims],
        distribs: In<c_int> [ndims], dargs: In<c_int> [ndims], psizes: In<c_int> [ndims],
        order: c_int, oldtype: Type, newtype: Out<Type>,
    ) [NoObject] {
        let dimension = |i: usize| {
            Ok(Dimension {
                size: gsizes.get()?[i].into(),
                distribution: choice(&DISTRIBUTIONS, distribs.get()?[i], "distribution")?,
                argument: Some(dargs.get()?[i])
                    .filter(|&darg| darg != DEFAULT_ARGUMENT)
                    .map(i64::from),
                ranks: psizes.get()?[i].into(),
            })
        };
        let dimensions = (0..dimensions(ndims)?).map(dimension).collect::<Result<_>>()?;
        let (order, of) = (choice(&ORDERS, order, "array order")?, oldtype.datatype()?);
        let (ranks, rank) = (size.into(), rank.into());
        give::<Count>(Constructor::Darray { ranks, rank, dimensions, order, of }, newtype)
    }
}
