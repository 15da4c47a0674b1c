//! Constructs a datatype on the host again, for a program that may have freed the original.

use std::{ffi::c_int, sync::OnceLock};

use mpio_base::{Class, Error, Result};
use mpio_host::{abi::Handle, mpi::mpi};
use mpio_layout::{Constructor, Datatype, Dimension, Integers, Unit};

use super::{free, origin};

/// Calls `PMPI_Type_` + a name, whose signature is the types of the arguments and then the result.
macro_rules! construct {
    ($name:expr, $($argument:expr => $type:ty),*) => {{
        let (name, mut new) = (format!("PMPI_Type_{}", $name), Handle(0));
        // SAFETY: each use below spells the standard's signature, with arrays of the count it gives.
        let code = unsafe {
            let function: unsafe extern "C" fn($($type,)* &mut Handle) -> c_int =
                mpi().function(&OnceLock::new(), &name);
            function($($argument,)* &mut new)
        };
        mpi().check(&name, code).map(|()| new)
    }};
}

/// The predefined handle, or else a new and committed one.
pub fn encode(datatype: &Datatype) -> Result<Handle> {
    let Some(name) = datatype.constructor().name() else { return derived(datatype.constructor()) };
    let by_name = || Some(mpi().abi.datatypes.iter().find(|entry| entry.0 == name)?.1);
    origin(datatype)
        .or_else(by_name)
        .ok_or_else(|| Error::new(Class::Type, format!("there is no {name}")))
}

/// Only a datatype that a large-count constructor made needs one.
fn derived(constructor: &Constructor) -> Result<Handle> {
    let of: Vec<Handle> = constructor.children().iter().map(encode).collect::<Result<_>>()?;
    let made = build::<c_int>(constructor, &of, "").or_else(|error| match error.class {
        Class::ValueTooLarge => build::<i64>(constructor, &of, "_c"),
        _ => Err(error),
    });
    of.into_iter().for_each(free);
    let mut handle = made?;
    mpi().type_commit(&mut handle).map(|()| handle)
}

fn count<N: TryFrom<i64>>(value: i64) -> Result<N> {
    value.try_into().map_err(|_| Error::new(Class::ValueTooLarge, "a count is too large"))
}

fn counts<N: TryFrom<i64>>(values: impl IntoIterator<Item = i64>) -> Result<Vec<N>> {
    values.into_iter().map(count).collect()
}

/// `N` is the type of a count in the constructors with this suffix.
fn build<N: TryFrom<i64>>(
    constructor: &Constructor,
    of: &[Handle],
    suffix: &str,
) -> Result<Handle> {
    use Constructor::*;
    let name = |name: &str| format!("{name}{suffix}");
    let len_of = |list: &Integers| count::<N>(list.len() as i64);
    let list = |list: &Integers| counts::<N>(list.iter());
    let addresses = |list: &Integers| Vec::from_iter(list.iter());
    match constructor {
        Contiguous { count: n, .. } => {
            construct!(name("contiguous"), count(*n)? => N, of[0] => Handle)
        }
        Vector { count: n, len, stride, unit: Unit::Extents, .. } => construct!(name("vector"),
            count(*n)? => N, count(*len)? => N, count(*stride)? => N, of[0] => Handle),
        Vector { count: n, len, stride, .. } => construct!(name("create_hvector"),
            count(*n)? => N, count(*len)? => N, *stride => i64, of[0] => Handle),
        Indexed { lens, displacements, unit: Unit::Extents, .. } => construct!(name("indexed"),
            len_of(lens)? => N, list(lens)?.as_ptr() => *const N,
            list(displacements)?.as_ptr() => *const N, of[0] => Handle),
        Indexed { lens, displacements, .. } => construct!(name("create_hindexed"),
            len_of(lens)? => N, list(lens)?.as_ptr() => *const N,
            addresses(displacements).as_ptr() => *const i64, of[0] => Handle),
        IndexedBlock { len, displacements, unit: Unit::Extents, .. } => {
            construct!(name("create_indexed_block"), len_of(displacements)? => N, count(*len)? => N,
                list(displacements)?.as_ptr() => *const N, of[0] => Handle)
        }
        IndexedBlock { len, displacements, .. } => {
            construct!(name("create_hindexed_block"), len_of(displacements)? => N, count(*len)? => N,
                addresses(displacements).as_ptr() => *const i64, of[0] => Handle)
        }
        Struct { lens, displacements, .. } => construct!(name("create_struct"),
            len_of(lens)? => N, list(lens)?.as_ptr() => *const N,
            addresses(displacements).as_ptr() => *const i64,
            mpi().abi.pack(of).as_ptr() => *const usize),
        Subarray { slices, order, .. } => construct!(name("create_subarray"),
            slices.len() as c_int => c_int,
            counts(slices.iter().map(|slice| slice.size))?.as_ptr() => *const N,
            counts(slices.iter().map(|slice| slice.len))?.as_ptr() => *const N,
            counts(slices.iter().map(|slice| slice.start))?.as_ptr() => *const N,
            mpi().abi.orders[*order as usize] => c_int, of[0] => Handle),
        Darray { ranks, rank, dimensions, order, .. } => {
            let abi = &mpi().abi;
            let each = |part: &dyn Fn(&Dimension) -> i64| counts(dimensions.iter().map(part));
            let kinds = each(&|it| abi.distributions[it.distribution as usize].into())?;
            let arguments = each(&|it| it.argument.unwrap_or(abi.default_argument.into()))?;
            construct!(name("create_darray"), count(*ranks)? => c_int, count(*rank)? => c_int,
                dimensions.len() as c_int => c_int,
                counts(dimensions.iter().map(|it| it.size))?.as_ptr() => *const N,
                kinds.as_ptr() => *const c_int, arguments.as_ptr() => *const c_int,
                each(&|it| it.ranks)?.as_ptr() => *const c_int,
                abi.orders[*order as usize] => c_int, of[0] => Handle)
        }
        Resized { lower_bound, extent, .. } => {
            construct!("create_resized", of[0] => Handle, *lower_bound => i64, *extent => i64)
        }
        Dup(_) | Primitive(_) | Pair(_) | Marker(_) => construct!("dup", of[0] => Handle),
    }
}
