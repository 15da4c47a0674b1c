//! The Rust types that can be stored, and the datatypes that stand for them.

use std::ops::Add;

use bytemuck::Pod;
use mpio_layout::{Constructor, Datatype, Primitive};

/// A type that slices are read and written as: a number, an array of elements, or a record.
///
/// A record derives it. Its fields are elements of any kinds, and external32 stores each number in
/// them as big-endian. Being [`Pod`], it has no padding, so its size in a file is that in memory.
///
/// ```
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, mpio::Element)]
/// #[repr(C)]
/// struct Particle {
///     position: [f64; 3],
///     charge: f32,
///     id: u32,
/// }
/// # assert_eq!(mpio::Selection::<Particle>::strided(0..1, 2, 5)?.len(), 5);
/// # Ok::<(), mpio::Error>(())
/// ```
///
/// A field that is no element is refused:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, mpio::Element)]
/// #[repr(C)]
/// struct Counted(usize);
/// ```
pub trait Element: Pod + Send + Sync {
    /// The numbers that a type with a hand-written `impl` consists of, which external32 stores as
    /// big-endian. With `u8` it is always stored as it lies in memory. A derived `impl` names `u8`,
    /// but goes by its fields.
    type Scalar: Scalar;

    /// Empty for a type that is a row of its scalars.
    #[doc(hidden)]
    fn fields() -> Vec<Field> {
        Vec::new()
    }
}

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Scalar: Element + Number {}

/// It cannot be named outside this crate, which keeps the set of scalars closed.
pub trait Number: PartialOrd {
    #[doc(hidden)]
    const PRIMITIVE: Primitive;

    #[doc(hidden)]
    fn wrapping_sum(self, other: Self) -> Self;
}

macro_rules! scalars {
    ($sum:ident; $($type:ty: $primitive:ident),*) => {$(
        impl Number for $type {
            const PRIMITIVE: Primitive = Primitive::$primitive;

            fn wrapping_sum(self, other: Self) -> Self {
                self.$sum(other)
            }
        }

        impl Scalar for $type {}

        impl Element for $type {
            type Scalar = Self;
        }
    )*};
}

scalars!(wrapping_add; u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64);
scalars!(wrapping_add; i8: Int8, i16: Int16, i32: Int32, i64: Int64);
scalars!(add; f32: Float, f64: Double);

impl<T: Element, const N: usize> Element for [T; N] {
    type Scalar = T::Scalar;

    fn fields() -> Vec<Field> {
        if T::fields().is_empty() { Vec::new() } else { vec![Field::new::<T>(0, N)] }
    }
}

/// A part of a record.
pub struct Field {
    offset: usize,
    count: usize,
    item: Datatype,
}

impl Field {
    /// `count` values of `T` that begin at this byte of the record.
    pub fn new<T: Element>(offset: usize, count: usize) -> Self {
        let (items, item) = items_in::<T>();
        Self { offset, count: count * items, item }
    }
}

pub(crate) fn scalar_of<T: Element>() -> Datatype {
    T::Scalar::PRIMITIVE.into()
}

/// One element as a row of items with no gaps: so many of its scalars, or one record.
pub(crate) fn items_in<T: Element>() -> (usize, Datatype) {
    let scalars = const {
        let (size, scalar) = (size_of::<T>(), size_of::<T::Scalar>());
        assert!(size > 0 && size % scalar == 0, "an element is one or more whole scalars");
        size / scalar
    };
    let fields = T::fields();
    if fields.is_empty() {
        (scalars, scalar_of::<T>())
    } else {
        (1, record(fields, size_of::<T>()))
    }
}

fn record(mut fields: Vec<Field>, size: usize) -> Datatype {
    fields.sort_by_key(|field| field.offset);
    // Reads and writes rely on this to stay within their buffers.
    let end = fields.iter().try_fold(0, |end, Field { offset, count, item }| {
        offset.checked_add(count.checked_mul(item.size() as usize)?).filter(|_| *offset == end)
    });
    assert_eq!(end, Some(size), "the fields of an element cover it exactly");
    let numbers = |number: fn(&Field) -> usize| {
        fields.iter().map(|field| number(field) as i64).collect::<Vec<_>>().into()
    };
    let (lens, displacements) = (numbers(|field| field.count), numbers(|field| field.offset));
    let types = fields.into_iter().map(|field| field.item).collect();
    // MPI would round the extent of a packed record up to the alignment of its fields.
    Datatype::new(Constructor::Struct { lens, displacements, types })
        .and_then(|of| {
            Datatype::new(Constructor::Resized { lower_bound: 0, extent: size as i64, of })
        })
        .expect("a record is not too large or too deeply nested")
}

/// One element, with its size as its extent.
pub(crate) fn datatype_of<T: Element>() -> Datatype {
    let (count, of) = items_in::<T>();
    Datatype::new(Constructor::Contiguous { count: count as i64, of })
        .expect("no Rust type has 2^62 bytes")
}
