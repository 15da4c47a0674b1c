//! A program's buffers.

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::Span;
use mpio_file_abi::length;
use mpio_layout::Datatype;

use crate::handle::Type;

/// Nothing is mapped this low, so an offset below it is no address from `MPI_Get_address`.
const FIRST_PAGE: i64 = 4096;

/// A `void *` that an entry point got, whose caller lends the memory as the standard says.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(pub *mut u8);

/// A `const void *`.
pub type Source = Address;

impl Address {
    pub fn is_in_place(self) -> bool {
        self.0.addr() == usize::MAX
    }

    #[inline]
    pub fn check(self, count: i64, datatype: &Datatype) -> Result<()> {
        if length(count)? > 0 && datatype.size() > 0 {
            ensure!(!self.is_in_place(), Buffer, "MPI_IN_PLACE is not allowed here");
            let is_null = self.0.is_null() && datatype.layout().bounds().start < FIRST_PAGE;
            ensure!(!is_null, Buffer, "the buffer is null");
        }
        Ok(())
    }

    #[inline(always)]
    pub fn span(self, count: impl Into<i64>, datatype: Type) -> Result<Span> {
        match (count.into(), datatype) {
            // MPICH takes this, so programs that were built for it may pass it.
            (0, Type::NULL) => Ok(Span::EMPTY),
            (count, _) => self.span_at(0, count, &*datatype.committed()?),
        }
    }

    /// `count` items that start `offset` bytes into the buffer.
    #[inline(always)]
    pub fn span_at(self, offset: i64, count: i64, datatype: &Datatype) -> Result<Span> {
        let base = self.0.wrapping_offset(offset as isize);
        let is_absolute = self.0.is_null() && offset >= FIRST_PAGE;
        if is_absolute { Self(base) } else { self }.check(count, datatype)?;
        // SAFETY: the program lends these items until the operation is complete.
        unsafe { Span::new(base, count, datatype) }
    }

    /// As [`Address::span`], or `None` for `MPI_IN_PLACE`.
    pub fn unless_in_place(self, count: impl Into<i64>, datatype: Type) -> Result<Option<Span>> {
        (!self.is_in_place()).then(|| self.span(count, datatype)).transpose()
    }

    /// One span for each count and displacement, in items.
    pub fn parts(
        self,
        places: impl Iterator<Item = (i64, i64)>,
        datatype: Type,
    ) -> Result<Vec<Span>> {
        let datatype = datatype.committed()?;
        let part = |(count, displacement): (i64, i64)| {
            let offset = displacement.checked_mul(datatype.extent());
            let offset =
                offset.ok_or_else(|| Error::new(Class::Arg, "a displacement is too large"))?;
            self.span_at(offset, count, &datatype)
        };
        places.map(part).collect()
    }
}
