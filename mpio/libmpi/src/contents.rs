//! Gives back the arguments that a datatype was constructed with.

use std::ffi::c_int;

use mpio_base::{Result, ensure};
use mpio_file_abi::{Out, OutArray, export};
use mpio_layout::{Constructor, Datatype, Unit};

use crate::{
    constants::{Aint, Large},
    constructor::{DEFAULT_ARGUMENT, DISTRIBUTIONS, ORDERS},
    errhandler::NoObject,
    handle::Type,
};

const NAMED: c_int = 1;

#[derive(Default)]
struct Contents {
    combiner: c_int,
    is_large: bool,
    integers: Vec<i64>,
    addresses: Vec<i64>,
    large: Vec<i64>,
    types: Vec<Datatype>,
}

impl Contents {
    /// A datatype that came out of another has the large form only if it needs it.
    fn of(handle: Type) -> Result<Self> {
        if let Some((combiner, numbers)) = handle.kind_request() {
            let integers = numbers.into_iter().map(i64::from).collect();
            return Ok(Self { combiner, integers, ..Self::default() });
        }
        let object = handle.get()?;
        let constructor = object.datatype.constructor();
        let contents = Self::new(constructor, object.is_large);
        let fits = contents.integers.iter().all(|&value| c_int::try_from(value).is_ok());
        Ok(if fits { contents } else { Self::new(constructor, true) })
    }

    fn new(constructor: &Constructor, is_large: bool) -> Self {
        let mut contents =
            Self { is_large, types: constructor.children().into(), ..Self::default() };
        contents.combiner = contents.describe(constructor);
        contents
    }

    /// For a caller that has no array for large counts.
    fn plain(handle: Type) -> Result<Self> {
        let contents = Self::of(handle)?;
        ensure!(
            contents.large.is_empty(),
            Type,
            "the datatype needs the large-count form of this call"
        );
        Ok(contents)
    }

    fn add(&mut self, unit: Unit, values: impl IntoIterator<Item = i64>) -> &mut Self {
        match unit {
            _ if self.is_large => self.large.extend(values),
            Unit::Extents => self.integers.extend(values),
            Unit::Bytes => self.addresses.extend(values),
        }
        self
    }

    fn counts(&mut self, values: impl IntoIterator<Item = i64>) -> &mut Self {
        self.add(Unit::Extents, values)
    }

    /// Lists the arguments, and gives the combiner.
    fn describe(&mut self, constructor: &Constructor) -> c_int {
        let by_unit = |unit, extents, bytes| if unit == Unit::Extents { extents } else { bytes };
        match *constructor {
            Constructor::Primitive(_) | Constructor::Pair(_) | Constructor::Marker(_) => NAMED,
            Constructor::Dup(_) => 2,
            Constructor::Contiguous { count, .. } => {
                self.counts([count]);
                3
            }
            Constructor::Vector { count, len, stride, unit, .. } => {
                self.counts([count, len]).add(unit, [stride]);
                by_unit(unit, 4, 6)
            }
            Constructor::Indexed { ref lens, ref displacements, unit, .. } => {
                self.counts([lens.len() as i64])
                    .counts(lens.iter())
                    .add(unit, displacements.iter());
                by_unit(unit, 7, 9)
            }
            Constructor::IndexedBlock { len, ref displacements, unit, .. } => {
                self.counts([displacements.len() as i64, len]).add(unit, displacements.iter());
                by_unit(unit, 10, 19)
            }
            Constructor::Struct { ref lens, ref displacements, .. } => {
                self.counts([lens.len() as i64])
                    .counts(lens.iter())
                    .add(Unit::Bytes, displacements.iter());
                12
            }
            Constructor::Subarray { ref slices, order, .. } => {
                self.integers.push(slices.len() as i64);
                self.counts(slices.iter().map(|slice| slice.size));
                self.counts(slices.iter().map(|slice| slice.len));
                self.counts(slices.iter().map(|slice| slice.start));
                self.integers.extend(number(&ORDERS, order));
                13
            }
            Constructor::Darray { ranks, rank, dimensions: ref axes, order, .. } => {
                self.integers.extend([ranks, rank, axes.len() as i64]);
                self.counts(axes.iter().map(|axis| axis.size));
                self.integers
                    .extend(axes.iter().flat_map(|axis| number(&DISTRIBUTIONS, axis.distribution)));
                self.integers.extend(
                    axes.iter().map(|axis| axis.argument.unwrap_or(DEFAULT_ARGUMENT.into())),
                );
                self.integers
                    .extend(axes.iter().map(|axis| axis.ranks).chain(number(&ORDERS, order)));
                14
            }
            Constructor::Resized { lower_bound, extent, .. } => {
                self.add(Unit::Bytes, [lower_bound, extent]);
                18
            }
        }
    }

    fn lens(&self) -> [usize; 4] {
        [self.integers.len(), self.addresses.len(), self.large.len(), self.types.len()]
    }

    fn give(
        &self,
        integers: OutArray<c_int>,
        addresses: OutArray<Aint>,
        types: OutArray<Type>,
    ) -> Result<()> {
        ensure!(self.combiner != NAMED, Type, "a predefined datatype has no contents");
        ensure!(self.types.len() <= types.room(), Arg, "the array of datatypes is too short");
        integers.fill(self.integers.iter().map(|&value| value as c_int))?;
        addresses.fill(self.addresses.iter().copied())?;
        let mut members = types.iter().zip(&self.types);
        members.try_for_each(|(out, member)| out.check().and_then(|()| out.set(Type::of(member)?)))
    }
}

fn number<T: PartialEq>(choices: &[(c_int, T)], value: T) -> Option<i64> {
    choices.iter().find(|choice| choice.1 == value).map(|choice| choice.0.into())
}

export! {
    fn Type_get_envelope(
        datatype: Type, num_integers: Out<c_int>, num_addresses: Out<c_int>,
        num_datatypes: Out<c_int>, combiner: Out<c_int>,
    ) [NoObject] {
        let contents = Contents::plain(datatype)?;
        let [integers, addresses, _, types] = contents.lens();
        num_integers.fit(integers).and(num_addresses.fit(addresses)).and(num_datatypes.fit(types))?;
        combiner.set(contents.combiner)
    }

    fn Type_get_envelope_c(
        datatype: Type, num_integers: Out<Large>, num_addresses: Out<Large>,
        num_large_counts: Out<Large>, num_datatypes: Out<Large>, combiner: Out<c_int>,
    ) [NoObject] {
        let contents = Contents::of(datatype)?;
        let results = [num_integers, num_addresses, num_large_counts, num_datatypes];
        results.into_iter().zip(contents.lens()).try_for_each(|(result, len)| result.fit(len))?;
        combiner.set(contents.combiner)
    }

    fn Type_get_contents(
        datatype: Type, max_integers: c_int, max_addresses: c_int, max_datatypes: c_int,
        integers: Out<c_int> [max_integers], addresses: Out<Aint> [max_addresses],
        datatypes: Out<Type> [max_datatypes],
    ) [NoObject] {
        Contents::plain(datatype)?.give(integers, addresses, datatypes)
    }

    fn Type_get_contents_c(
        datatype: Type, max_integers: Large, max_addresses: Large, max_large_counts: Large,
        max_datatypes: Large, integers: Out<c_int> [max_integers],
        addresses: Out<Aint> [max_addresses], large_counts: Out<Large> [max_large_counts],
        datatypes: Out<Type> [max_datatypes],
    ) [NoObject] {
        let contents = Contents::of(datatype)?;
        large_counts.fill(contents.large.iter().copied())?;
        contents.give(integers, addresses, datatypes)
    }
}
