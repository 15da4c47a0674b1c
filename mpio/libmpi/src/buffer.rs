//! A program's buffers.

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::Span;
use mpio_file_abi::{Array, length};
use mpio_layout::{Buffer, Datatype};

use crate::handle::Type;

/// Nothing is mapped this low, so an offset below it is no address from `MPI_Get_address`.
const FIRST_PAGE: i64 = 4096;

/// The `void *` of a buffer. Only with its shape does it give access to the memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(*mut u8);

/// A `const void *`.
pub type Source = Address;

/// Memory that the program lends until the operation is complete.
#[derive(Clone, Copy)]
pub struct Lent<S>(Address, S);

/// A count of items of one datatype.
pub type Items = Lent<(i64, Type)>;

/// The arguments that describe a buffer.
pub trait Shape {
    type Kept;

    fn keep(self) -> Self::Kept;
}

impl<C: Into<i64>> Shape for (C, Type) {
    type Kept = (i64, Type);

    fn keep(self) -> Self::Kept {
        (self.0.into(), self.1)
    }
}

impl<A, B, C> Shape for (A, B, C) {
    type Kept = Self;

    fn keep(self) -> Self {
        self
    }
}

impl Address {
    /// # Safety
    /// The program lends the memory that `shape` describes, until the operation is complete.
    #[inline(always)]
    pub unsafe fn with_shape<S: Shape>(self, shape: S) -> Lent<S::Kept> {
        Lent(self, shape.keep())
    }

    pub fn is_in_place(self) -> bool {
        self.0.addr() == usize::MAX
    }

    #[inline]
    fn check(self, count: i64, datatype: &Datatype) -> Result<()> {
        if length(count)? > 0 && datatype.size() > 0 {
            ensure!(!self.is_in_place(), Buffer, "MPI_IN_PLACE is not allowed here");
            let is_null = self.0.is_null() && datatype.layout().bounds().start < FIRST_PAGE;
            ensure!(!is_null, Buffer, "the buffer is null");
        }
        Ok(())
    }
}

impl<S> Lent<S> {
    pub fn is_in_place(&self) -> bool {
        self.0.is_in_place()
    }

    /// `count` items that start `offset` bytes into the buffer.
    ///
    /// # Safety
    /// They are part of the shape.
    #[inline(always)]
    unsafe fn span_at(&self, offset: i64, count: i64, datatype: &Datatype) -> Result<Span> {
        let base = self.0.0.wrapping_offset(offset as isize);
        let is_absolute = self.0.0.is_null() && offset >= FIRST_PAGE;
        if is_absolute { Address(base) } else { self.0 }.check(count, datatype)?;
        // SAFETY: the program lends these items until the operation is complete.
        unsafe { Span::new(base, count, datatype) }
    }
}

impl Items {
    pub fn count(self) -> i64 {
        self.1.0
    }

    pub fn datatype(self) -> Type {
        self.1.1
    }

    /// At most the first `count` items.
    pub fn first(self, count: i64) -> Self {
        Self(self.0, (self.count().min(count), self.datatype()))
    }

    #[inline(always)]
    pub fn span(self) -> Result<Span> {
        match self.1 {
            // MPICH takes this, so programs that were built for it may pass it.
            (0, Type::NULL) => Ok(Span::EMPTY),
            // SAFETY: this is the whole shape.
            (count, datatype) => unsafe { self.span_at(0, count, &*datatype.committed()?) },
        }
    }

    /// As [`Items::span`], or `None` for `MPI_IN_PLACE`.
    pub fn unless_in_place(self) -> Result<Option<Span>> {
        (!self.is_in_place()).then(|| self.span()).transpose()
    }

    /// The items, for packing and unpacking.
    pub fn buffer(self) -> Result<Buffer> {
        let datatype = self.datatype().committed()?;
        self.0.check(self.count(), &datatype)?;
        // SAFETY: the program lends these items.
        Ok(unsafe { Buffer::new(self.0.0, self.count(), &datatype) }?)
    }
}

/// The shape of a buffer that has a part for each rank of a collective call.
///
/// # Safety
/// [`Parts::each`] gives only items that the shape describes.
pub unsafe trait Parts {
    /// Calls `part` with the offset in bytes, the count and the datatype of each part.
    fn each(&self, part: impl Fn(i64, i64, &Datatype) -> Result<Span>) -> Result<Vec<Span>>;
}

impl<S: Parts> Lent<S> {
    pub fn parts(&self) -> Result<Vec<Span>> {
        // SAFETY: the parts belong to the shape.
        self.1.each(|offset, count, datatype| unsafe { self.span_at(offset, count, datatype) })
    }
}

fn offset(displacement: i64, datatype: &Datatype) -> Result<i64> {
    let offset = displacement.checked_mul(datatype.extent());
    offset.ok_or_else(|| Error::new(Class::Arg, "a displacement is too large"))
}

// SAFETY: the shape is a number of consecutive parts, and the count and datatype of each.
unsafe impl<C: Copy + Into<i64>> Parts for (i64, C, Type) {
    fn each(&self, part: impl Fn(i64, i64, &Datatype) -> Result<Span>) -> Result<Vec<Span>> {
        let (count, of) = (self.1.into(), self.2.committed()?);
        (0..self.0).map(|rank| part(offset(count.saturating_mul(rank), &of)?, count, &of)).collect()
    }
}

// SAFETY: the shape is the counts, the displacements in items, and the datatype.
unsafe impl<C: Copy + Into<i64>> Parts for (Array<C>, Array<C>, Type) {
    fn each(&self, part: impl Fn(i64, i64, &Datatype) -> Result<Span>) -> Result<Vec<Span>> {
        let (places, of) = (self.0.get()?.iter().zip(self.1.get()?), self.2.committed()?);
        places.map(|(&count, &at)| part(offset(at.into(), &of)?, count.into(), &of)).collect()
    }
}

// SAFETY: the shape is the counts, the displacements in bytes, and the datatypes.
unsafe impl<C: Copy + Into<i64>, D: Copy + Into<i64>> Parts for (Array<C>, Array<D>, Array<Type>) {
    fn each(&self, part: impl Fn(i64, i64, &Datatype) -> Result<Span>) -> Result<Vec<Span>> {
        let places = self.0.get()?.iter().zip(self.1.get()?).zip(self.2.get()?);
        let part = |((&count, &offset), datatype): ((&C, &D), &Type)| match count.into() {
            0 => Ok(Span::EMPTY),
            count => part(offset.into(), count, &*datatype.committed()?),
        };
        places.map(part).collect()
    }
}
