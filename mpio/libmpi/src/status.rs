//! `MPI_Status`.

use std::{ffi::c_int, sync::atomic::AtomicUsize};

use mpio_base::{Class, Error, Result};
use mpio_file_abi::{Out, OutArray, export, length};

use crate::{
    constants::{ANY_SOURCE, ANY_TAG, Large, PROC_NULL, or_undefined},
    errhandler::NoObject,
    handle::Type,
};

const IGNORE: usize = 1;

/// Fortran's statuses are the same five integers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Status {
    count_low: u32,
    /// The high bits of the count of bytes, above the flag that says it was cancelled.
    count_high: u32,
    source: c_int,
    tag: c_int,
    pub error: c_int,
}

impl Status {
    pub const EMPTY: Self =
        Self { count_low: 0, count_high: 0, source: ANY_SOURCE, tag: ANY_TAG, error: 0 };
    /// The status of a receive from `MPI_PROC_NULL`.
    pub const PROC_NULL: Self = Self { source: PROC_NULL, ..Self::EMPTY };

    fn bytes(self) -> u64 {
        u64::from(self.count_low) | u64::from(self.count_high >> 1) << 32
    }

    fn is_cancelled(self) -> bool {
        self.count_high & 1 != 0
    }

    pub fn with_count(self, bytes: u64, is_cancelled: bool) -> Self {
        Self {
            count_low: bytes as u32,
            count_high: ((bytes >> 32) as u32) << 1 | u32::from(is_cancelled),
            ..self
        }
    }

    /// This status, with what an operation says in place of its own.
    #[inline]
    pub fn after(self, status: mpio_core::Status) -> Self {
        let from = status.from.map(|(rank, tag)| (rank as c_int, tag as c_int));
        let (source, tag) = from.unwrap_or((self.source, self.tag));
        Self { source, tag, ..self }.with_count(status.bytes, status.cancelled)
    }

    /// The number of primitives in the bytes. `None` if they end inside a primitive.
    fn elements(self, datatype: Type) -> Result<Option<u64>> {
        let datatype = datatype.datatype()?;
        if datatype.size() == 0 {
            return Ok((self.bytes() == 0).then_some(0));
        }
        let prefix = datatype.signature().prefix(|totals| totals.native, self.bytes());
        Ok((prefix.native == self.bytes()).then_some(prefix.elements))
    }
}

/// The argument, and its array unless it is `MPI_STATUSES_IGNORE`.
#[derive(Clone, Copy)]
pub struct Statuses(StatusOut, Option<OutArray<Status>>);

impl Statuses {
    pub fn at(self, index: usize) -> StatusOut {
        self.1.map_or(self.0, |array| StatusOut(array.at(index)))
    }
}

/// A status to fill in, unless it is `MPI_STATUS_IGNORE`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct StatusOut(pub Out<Status>);

impl StatusOut {
    fn wanted(self) -> Option<Out<Status>> {
        (self.0.address() != IGNORE).then_some(self.0)
    }

    pub fn check(self) -> Result<()> {
        self.0.check()
    }

    /// # Safety
    /// The program passed `MPI_STATUSES_IGNORE` or room for `len` statuses.
    pub unsafe fn with_len(self, len: c_int) -> Statuses {
        // SAFETY: the caller promises the room.
        Statuses(self, self.wanted().map(|first| unsafe { first.with_len(len) }))
    }

    /// Leaves the error field alone, as calls with one status must.
    #[inline]
    pub fn set(self, status: Status) -> Result<()> {
        self.edit_if_wanted(|old| Status { error: old.error, ..status })
    }

    pub fn set_with_error(self, status: Status) -> Result<()> {
        self.edit_if_wanted(|_| status)
    }

    #[inline]
    fn edit_if_wanted(self, edit: impl FnOnce(Status) -> Status) -> Result<()> {
        self.wanted().map_or(Ok(()), |status| status.set(edit(status.get()?)))
    }

    fn get(self) -> Result<Status> {
        self.wanted()
            .ok_or_else(|| Error::new(Class::Arg, "the status is MPI_STATUS_IGNORE"))?
            .get()
    }

    fn edit(self, edit: impl FnOnce(Status) -> Status) -> Result<()> {
        self.set_with_error(edit(self.get()?))
    }

    fn set_elements(self, datatype: Type, count: i64) -> Result<()> {
        let (datatype, count) = (datatype.datatype()?, length(count)? as u64);
        let each = datatype.signature().totals();
        let whole = count
            .checked_div(each.elements)
            .unwrap_or(0)
            .checked_mul(each.native.max(each.external));
        let bytes = match whole {
            Some(..=0x3fff_ffff_ffff_ffff) if each.elements == 0 => 0,
            Some(..=0x3fff_ffff_ffff_ffff) => {
                datatype.signature().prefix(|totals| totals.elements, count).native
            }
            _ => return Err(Error::new(Class::Count, format!("the count {count} is too large"))),
        };
        self.edit(|status| status.with_count(bytes, status.is_cancelled()))
    }
}

/// A `const MPI_Status *`.
type StatusIn = StatusOut;

macro_rules! fields {
    ($($field:ident $get:ident $set:ident,)*) => {$(export! {
        fn $get(status: StatusIn, value: Out<c_int>) [NoObject] { value.set(status.get()?.$field) }

        fn $set(status: StatusOut, value: c_int) [NoObject] {
            status.edit(|status| Status { $field: value, ..status })
        }
    })*};
}

fields! {
    source Status_get_source Status_set_source,
    tag Status_get_tag Status_set_tag,
    error Status_get_error Status_set_error,
}

macro_rules! conversions {
    ($($name:ident)*) => {$(export! {
        fn $name(from: StatusIn, to: StatusOut) [NoObject] { to.set_with_error(from.get()?) }
    })*};
}

conversions!(Status_c2f Status_f2c Status_c2f08 Status_f082c Status_f2f08 Status_f082f);

export! {
    fn Get_count<Count>(status: StatusIn, datatype: Type, count: Out<Count>) [NoObject] {
        let (bytes, size) = (status.get()?.bytes(), datatype.datatype()?.size());
        count.set(or_undefined(bytes.is_multiple_of(size).then(|| bytes / size.max(1))))
    }

    fn Get_elements<Count>(status: StatusIn, datatype: Type, count: Out<Count>) [NoObject] {
        count.set(or_undefined(status.get()?.elements(datatype)?))
    }

    fn Get_elements_x(status: StatusIn, datatype: Type, count: Out<Large>) [NoObject] {
        count.set(or_undefined(status.get()?.elements(datatype)?))
    }

    fn Status_set_elements<Count>(status: StatusOut, datatype: Type, count: Count) [NoObject] {
        status.set_elements(datatype, count.into())
    }

    fn Status_set_elements_x(status: StatusOut, datatype: Type, count: Large) [NoObject] {
        status.set_elements(datatype, count)
    }

    fn Test_cancelled(status: StatusIn, flag: Out<c_int>) [NoObject] {
        flag.set(status.get()?.is_cancelled().into())
    }

    fn Status_set_cancelled(status: StatusOut, flag: c_int) [NoObject] {
        status.edit(|status| status.with_count(status.bytes(), flag != 0))
    }
}

/// Exports the addresses of Fortran's `MPI_STATUS_IGNORE` and its like, for C to compare with.
/// They are variables because the Fortran library sets them when it is loaded.
macro_rules! sentinels {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        static $name: AtomicUsize = AtomicUsize::new(IGNORE);
    )*};
}

sentinels!(MPI_F_STATUS_IGNORE MPI_F_STATUSES_IGNORE MPI_F08_STATUS_IGNORE MPI_F08_STATUSES_IGNORE);
