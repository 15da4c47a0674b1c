//! The Rust types that can be stored, and the datatypes that stand for them.

use bytemuck::Pod;
use mpio_layout::{Constructor, Datatype, Primitive};

/// A type that slices are read and written as: a number, an array of elements, or a record.
///
/// ```
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Particle {
///     position: [f64; 3],
///     mass: f64,
/// }
///
/// impl mpio::Element for Particle {
///     type Scalar = f64;
/// }
/// # assert_eq!(mpio::Selection::<Particle>::strided(0..1, 2, 5)?.len(), 5);
/// # Ok::<(), mpio::Error>(())
/// ```
pub trait Element: Pod + Send + Sync {
    /// The numbers that it consists of, which external32 stores as big-endian. A record that mixes
    /// numbers of several sizes names `u8`, and is always stored as it lies in memory.
    type Scalar: Scalar;
}

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Scalar: Element + Number {}

/// It cannot be named outside this crate, which keeps the set of scalars closed.
pub trait Number {
    #[doc(hidden)]
    const PRIMITIVE: Primitive;
}

macro_rules! scalars {
    ($($type:ty: $primitive:ident),*) => {$(
        impl Number for $type {
            const PRIMITIVE: Primitive = Primitive::$primitive;
        }

        impl Scalar for $type {}

        impl Element for $type {
            type Scalar = Self;
        }
    )*};
}

scalars!(u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64, f32: Float);
scalars!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, f64: Double);

impl<T: Element, const N: usize> Element for [T; N] {
    type Scalar = T::Scalar;
}

/// How many scalars one element is.
pub(crate) const fn scalars_in<T: Element>() -> usize {
    const {
        let (size, scalar) = (size_of::<T>(), size_of::<T::Scalar>());
        assert!(size > 0 && size % scalar == 0, "an element is one or more whole scalars");
        size / scalar
    }
}

pub(crate) fn scalar_of<T: Element>() -> Datatype {
    T::Scalar::PRIMITIVE.into()
}

/// One element, with its size as its extent.
pub(crate) fn datatype_of<T: Element>() -> Datatype {
    let (count, of) = (scalars_in::<T>() as i64, scalar_of::<T>());
    Datatype::new(Constructor::Contiguous { count, of }).expect("no Rust type has 2^62 bytes")
}
