//! The datatype constructors.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{In, Out, export};
use mpio_layout::{ArrayOrder, Constructor, Dimension, Distribution, Integers, Slice, Unit};

use crate::{
    constants::{Aint, Bytes},
    errhandler::Anywhere,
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

fn list(array: In<impl Integer>, count: impl Integer) -> Result<Integers> {
    Ok(Integer::keep(array.slice(count)?))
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
    count: C,
    lens: In<C>,
    (displacements, unit): (In<impl Integer>, Unit),
    of: Type,
    result: Out<Type>,
) -> Result<()> {
    let (lens, displacements) = (list(lens, count)?, list(displacements, count)?);
    give::<C>(Constructor::Indexed { lens, displacements, unit, of: of.datatype()? }, result)
}

fn blocks<C: Integer>(
    count: C,
    len: C,
    (displacements, unit): (In<impl Integer>, Unit),
    of: Type,
    result: Out<Type>,
) -> Result<()> {
    let (len, displacements) = (len.into(), list(displacements, count)?);
    give::<C>(Constructor::IndexedBlock { len, displacements, unit, of: of.datatype()? }, result)
}

fn structure<C: Integer>(
    count: C,
    lens: In<C>,
    displacements: In<i64>,
    types: In<Type>,
    result: Out<Type>,
) -> Result<()> {
    let (lens, displacements) = (list(lens, count)?, list(displacements, count)?);
    let types =
        types.slice(count)?.iter().map(|member| member.datatype()).collect::<Result<_>>()?;
    give::<C>(Constructor::Struct { lens, displacements, types }, result)
}

export! {
    fn Type_contiguous<Count>(count: Count, oldtype: Type, newtype: Out<Type>) [Anywhere] {
        give::<Count>(
            Constructor::Contiguous { count: count.into(), of: oldtype.datatype()? },
            newtype,
        )
    }

    fn Type_vector<Count>(
        count: Count, blocklength: Count, stride: Count, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        vector(count, blocklength, (stride.into(), Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hvector<Count>(
        count: Count, blocklength: Count, stride: Bytes, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        vector(count, blocklength, (stride, Unit::Bytes), oldtype, newtype)
    }

    fn Type_hvector(
        count: c_int, blocklength: c_int, stride: Aint, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        vector(count, blocklength, (stride, Unit::Bytes), oldtype, newtype)
    }

    fn Type_indexed<Count>(
        count: Count, blocklengths: In<Count>, displs: In<Count>, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        indexed(count, blocklengths, (displs, Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hindexed<Count>(
        count: Count, blocklengths: In<Count>, displs: In<Bytes>, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        indexed(count, blocklengths, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_hindexed(
        count: c_int, blocklengths: In<c_int>, displs: In<Aint>, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        indexed(count, blocklengths, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_create_indexed_block<Count>(
        count: Count, blocklength: Count, displs: In<Count>, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        blocks(count, blocklength, (displs, Unit::Extents), oldtype, newtype)
    }

    fn Type_create_hindexed_block<Count>(
        count: Count, blocklength: Count, displs: In<Bytes>, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        blocks(count, blocklength, (displs, Unit::Bytes), oldtype, newtype)
    }

    fn Type_create_struct<Count>(
        count: Count, blocklengths: In<Count>, displs: In<Bytes>, types: In<Type>,
        newtype: Out<Type>,
    ) [Anywhere] {
        structure(count, blocklengths, displs, types, newtype)
    }

    fn Type_struct(
        count: c_int, blocklengths: In<c_int>, displs: In<Aint>, types: In<Type>,
        newtype: Out<Type>,
    ) [Anywhere] {
        structure(count, blocklengths, displs, types, newtype)
    }

    fn Type_create_resized<Count>(
        oldtype: Type, lb: Bytes, extent: Bytes, newtype: Out<Type>,
    ) [Anywhere] {
        give::<Count>(
            Constructor::Resized { lower_bound: lb, extent, of: oldtype.datatype()? },
            newtype,
        )
    }

    fn Type_create_subarray<Count>(
        ndims: c_int, sizes: In<Count>, subsizes: In<Count>, starts: In<Count>, order: c_int,
        oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        let axes = 0..dimensions(ndims)?;
        let (sizes, lens, starts) =
            (sizes.slice(ndims)?, subsizes.slice(ndims)?, starts.slice(ndims)?);
        let slice = |i: usize| {
            Slice { size: sizes[i].into(), len: lens[i].into(), start: starts[i].into() }
        };
        let slices = axes.map(slice).collect();
        let (order, of) = (choice(&ORDERS, order, "array order")?, oldtype.datatype()?);
        give::<Count>(Constructor::Subarray { slices, order, of }, newtype)
    }

    fn Type_create_darray<Count>(
        size: c_int, rank: c_int, ndims: c_int, gsizes: In<Count>, distribs: In<c_int>,
        dargs: In<c_int>, psizes: In<c_int>, order: c_int, oldtype: Type, newtype: Out<Type>,
    ) [Anywhere] {
        let dimension = |i: usize| {
            Ok(Dimension {
                size: gsizes.slice(ndims)?[i].into(),
                distribution: choice(&DISTRIBUTIONS, distribs.slice(ndims)?[i], "distribution")?,
                argument: Some(dargs.slice(ndims)?[i])
                    .filter(|&darg| darg != DEFAULT_ARGUMENT)
                    .map(i64::from),
                ranks: psizes.slice(ndims)?[i].into(),
            })
        };
        let dimensions = (0..dimensions(ndims)?).map(dimension).collect::<Result<_>>()?;
        let (order, of) = (choice(&ORDERS, order, "array order")?, oldtype.datatype()?);
        let (ranks, rank) = (size.into(), rank.into());
        give::<Count>(Constructor::Darray { ranks, rank, dimensions, order, of }, newtype)
    }
}
