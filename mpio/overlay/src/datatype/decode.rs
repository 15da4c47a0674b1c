//! Reads back the arguments that a datatype of the host was constructed with.

use mpio_base::{Class, Error, Result, ensure};
use mpio_host::{
    abi::Handle,
    mpi::{mpi, result},
};
use mpio_layout::{
    ArrayOrder, Constructor, Datatype, Dimension, Distribution, Integers, Primitive, Slice, Unit,
};

use super::{BY_PRECISION, distinct, predefined};

/// The decimal digits of `double` and of `long double`.
const LONG_DOUBLE_DIGITS: std::ops::RangeInclusive<i64> = 16..=18;

#[derive(Default)]
struct Envelope {
    ints: i64,
    addresses: i64,
    counts: i64,
    types: i64,
    combiner: &'static str,
}

/// The numbers among the arguments. But for arrays, those of a large-count constructor are in the
/// same order as the `int`s and then the addresses of the plain one.
struct Numbers {
    ints: Integers,
    /// Addresses, or large counts.
    wide: Integers,
    is_large: bool,
}

fn has_large_counts() -> bool {
    static HAS: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| mpi().has("PMPI_Type_get_contents_c"));
    *HAS
}

impl Envelope {
    fn of(handle: Handle) -> Result<Self> {
        let (mut it, mut combiner, mpi) = (Self::default(), 0, mpi());
        if has_large_counts() {
            let Self { ints, addresses, counts, types, .. } = &mut it;
            mpi.type_envelope_c(handle, ints, addresses, counts, types, &mut combiner)?;
        } else {
            let [mut ints, mut addresses, mut types] = [0; 3];
            mpi.type_envelope(handle, &mut ints, &mut addresses, &mut types, &mut combiner)?;
            [it.ints, it.addresses, it.types] = [ints, addresses, types].map(i64::from);
        }
        Ok(Self { combiner: mpi.abi.combiners.name(combiner).unwrap_or("unknown"), ..it })
    }

    /// Whether the program may not free it.
    fn is_permanent(&self) -> bool {
        self.combiner == "NAMED" || self.combiner.starts_with("F90_")
    }

    fn contents(&self, handle: Handle) -> Result<(Numbers, Vec<Handle>)> {
        let Self { ints: i, addresses: a, counts: c, types: t, .. } = *self;
        let (mut ints, mut wide) = (vec![0; i as usize], vec![0; (a + c) as usize]);
        let (mut types, mpi) = (vec![0; t as usize], mpi());
        let (to_ints, to_wide, to_types) =
            (ints.as_mut_ptr(), wide.as_mut_ptr(), types.as_mut_ptr());
        // SAFETY: the arrays have the lengths that the envelope gave.
        unsafe {
            if has_large_counts() {
                let to_counts = to_wide.add(a as usize);
                mpi.type_contents_c(handle, i, a, c, t, to_ints, to_wide, to_counts, to_types)?;
            } else {
                mpi.type_contents(handle, i as _, a as _, t as _, to_ints, to_wide, to_types)?;
            }
        }
        let numbers = Numbers { ints: ints.into(), wide: wide.into(), is_large: c > 0 };
        Ok((numbers, mpi.abi.unpack(&types, t as usize)))
    }
}

impl Numbers {
    fn many(&mut self, count: i64) -> Integers {
        if self.ints.is_empty() { &mut self.wide } else { &mut self.ints }.take(count as usize)
    }

    fn one(&mut self) -> i64 {
        self.many(1).iter().next().unwrap_or(0)
    }

    /// The sizes of an array.
    fn sizes(&mut self, count: i64) -> Vec<i64> {
        let sizes = if self.is_large { &mut self.wide } else { &mut self.ints };
        sizes.take(count as usize).iter().collect()
    }

    fn order(&mut self) -> ArrayOrder {
        if self.one() == i64::from(mpi().abi.orders[0]) {
            ArrayOrder::C
        } else {
            ArrayOrder::Fortran
        }
    }

    fn subarray(&mut self, of: Datatype) -> Constructor {
        let count = self.one();
        let [sizes, lens, starts] = [(); 3].map(|()| self.sizes(count));
        let slice = |((size, len), start)| Slice { size, len, start };
        let slices = sizes.into_iter().zip(lens).zip(starts).map(slice).collect();
        Constructor::Subarray { slices, order: self.order(), of }
    }

    fn darray(&mut self, of: Datatype) -> Constructor {
        let ([ranks, rank, count], abi) = ([(); 3].map(|()| self.one()), &mpi().abi);
        let sizes = self.sizes(count);
        let [kinds, arguments, grid] = [(); 3].map(|()| Vec::from_iter(self.many(count).iter()));
        let dimension = |index: usize| Dimension {
            size: sizes[index],
            distribution: match abi.distributions.map(|kind| kinds[index] == i64::from(kind)) {
                [_, true, _] => Distribution::Block,
                [_, _, true] => Distribution::Cyclic,
                _ => Distribution::None,
            },
            argument: Some(arguments[index])
                .filter(|&given| given != i64::from(abi.default_argument)),
            ranks: grid[index],
        };
        let dimensions = (0..sizes.len()).map(dimension).collect();
        Constructor::Darray { ranks, rank, dimensions, order: self.order(), of }
    }

    fn constructor(mut self, combiner: &str, mut types: Vec<Datatype>) -> Result<Constructor> {
        use Constructor::*;
        let unknown = || Error::new(Class::Type, "the datatype has an unknown constructor");
        if combiner == "STRUCT" {
            let count = self.one();
            return Ok(Struct { lens: self.many(count), displacements: self.many(count), types });
        }
        let of = types.pop().ok_or_else(unknown)?;
        let unit = if combiner.starts_with('H') { Unit::Bytes } else { Unit::Extents };
        Ok(match combiner.trim_start_matches('H') {
            "DUP" => Dup(of),
            "CONTIGUOUS" => Contiguous { count: self.one(), of },
            "VECTOR" => Vector { count: self.one(), len: self.one(), stride: self.one(), unit, of },
            "INDEXED" => {
                let count = self.one();
                Indexed { lens: self.many(count), displacements: self.many(count), unit, of }
            }
            "INDEXED_BLOCK" => {
                let count = self.one();
                IndexedBlock { len: self.one(), displacements: self.many(count), unit, of }
            }
            "SUBARRAY" => self.subarray(of),
            "DARRAY" => self.darray(of),
            "RESIZED" => Resized { lower_bound: self.one(), extent: self.one(), of },
            _ => return Err(unknown()),
        })
    }
}

/// The datatypes that a derived one is made of. The caller frees those that are derived too.
pub fn children(handle: Handle) -> Result<Vec<Handle>> {
    Ok(Envelope::of(handle)?.contents(handle)?.1)
}

pub fn decode(handle: Handle, child: &dyn Fn(Handle) -> Result<Datatype>) -> Result<Datatype> {
    let envelope = Envelope::of(handle)?;
    if envelope.is_permanent() {
        return permanent(handle, &envelope);
    }
    let (numbers, handles) = envelope.contents(handle)?;
    let types = handles.iter().map(|&handle| child(handle)).collect::<Result<_>>();
    let mut has_markers = false;
    for mut handle in handles.into_iter().filter(|&handle| predefined(handle).is_none()) {
        let envelope = Envelope::of(handle)?;
        has_markers |= envelope.combiner == "NAMED";
        if !envelope.is_permanent() {
            mpi().type_free(&mut handle)?;
        }
    }
    let datatype = Datatype::new(numbers.constructor(envelope.combiner, types?)?)?;

    // Hosts pad structs and bound empty datatypes in ways of their own, which the program has seen.
    let (mut lower_bound, mut extent) = (0, 0);
    mpi().type_extent(handle, &mut lower_bound, &mut extent)?;
    if has_markers {
        return Ok(Datatype::new(Constructor::Resized { lower_bound, extent, of: datatype })?);
    }
    let agrees = (lower_bound, extent) == (datatype.lower_bound(), datatype.extent());
    Ok(if agrees { datatype } else { datatype.padded(lower_bound, extent)? })
}

/// A Fortran number by its precision, or one of the markers `MPI_LB` and `MPI_UB`.
fn permanent(handle: Handle, envelope: &Envelope) -> Result<Datatype> {
    let size = result(|size| mpi().type_size(handle, size))?;
    let Some(family) = envelope.combiner.strip_prefix("F90_") else {
        ensure!(size == 0, Type, "the datatype is not one of the standard's");
        return Ok(Datatype::new(Constructor::Contiguous {
            count: 0,
            of: Primitive::Byte.into(),
        })?);
    };
    let digits = envelope.contents(handle)?.0.one();
    let name = match (family, size, LONG_DOUBLE_DIGITS.contains(&digits)) {
        ("REAL", 16, true) => "MPI_LONG_DOUBLE".into(),
        ("COMPLEX", 32, true) => "MPI_C_LONG_DOUBLE_COMPLEX".into(),
        _ => format!("MPI_{family}{size}"),
    };
    let datatype =
        distinct(&name).ok_or_else(|| Error::new(Class::Type, format!("there is no {name}")))?;
    BY_PRECISION.lock().push((handle, datatype.clone()));
    Ok(datatype)
}
