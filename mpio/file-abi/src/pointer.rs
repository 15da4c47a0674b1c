//! The pointers that C passes, as types that check for null.
//!
//! Safe Rust cannot make one: they exist only as arguments of an entry point, whose caller
//! promises that each is null or points to what the MPI standard says it does.

use std::{
    borrow::Cow,
    ffi::{CStr, c_char},
    slice,
};

use mpio_base::{Class, Error, Result, ensure};

/// An array that the call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

/// A variable or an array that the call writes, and may read first.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A string that the call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

/// Checks a count from C.
pub fn length(count: impl Into<i64>) -> Result<usize> {
    let count = count.into();
    ensure!(count >= 0, Count, "the count is negative ({count})");
    Ok(count as usize)
}

fn check<T>(pointer: *const T) -> Result<()> {
    ensure!(!pointer.is_null(), Arg, "a pointer argument is null");
    Ok(())
}

impl<T> In<T> {
    /// The elements, given the count that the caller passed with them.
    pub fn slice(&self, count: impl Into<i64>) -> Result<&[T]> {
        let len = length(count)?;
        if len == 0 {
            return Ok(&[]);
        }
        check(self.0)?;
        ensure!(self.0.is_aligned(), Arg, "an array argument is not aligned");
        ensure!(len <= isize::MAX as usize / size_of::<T>(), Count, "the count {len} is too large");
        // SAFETY: the caller of the entry point passed this many elements.
        Ok(unsafe { slice::from_raw_parts(self.0, len) })
    }
}

impl<T: Copy> Out<T> {
    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// For passing on to C.
    pub fn pointer(self) -> *mut T {
        self.0
    }

    /// # Safety
    /// What the caller of the entry point passed is a `U`.
    pub unsafe fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// Fails as [`Out::set`] would, for use before work that cannot be undone.
    pub fn check(self) -> Result<()> {
        check(self.0)
    }

    /// The element at an index below the count that the caller passed. Null stays null.
    pub fn at(self, index: usize) -> Self {
        if self.0.is_null() { self } else { Self(self.0.wrapping_add(index)) }
    }

    pub fn get(self) -> Result<T> {
        self.check()?;
        // SAFETY: the caller of the entry point passed a `T`.
        Ok(unsafe { self.0.read_unaligned() })
    }

    pub fn set(self, value: T) -> Result<()> {
        self.check()?;
        // SAFETY: the caller of the entry point passed room for a `T`.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// Sets a number that may not fit a `T`.
    pub fn fit(self, value: impl TryInto<T>) -> Result<()> {
        let too_large = |_| Error::new(Class::ValueTooLarge, "a result does not fit its argument");
        self.set(value.try_into().map_err(too_large)?)
    }

    /// Sets the first elements of an array that has room for them.
    pub fn fill(self, values: impl IntoIterator<Item = T>) -> Result<()> {
        values.into_iter().enumerate().try_for_each(|(index, value)| self.at(index).set(value))
    }
}

impl Out<c_char> {
    /// Writes as much of `text` as fits `room` bytes with its terminator, and gives that length.
    pub fn set_text(self, text: impl AsRef<[u8]>, room: usize) -> Result<usize> {
        let text = text.as_ref();
        let len = text.len().min(room.saturating_sub(1));
        self.fill(text[..len].iter().chain(&[0]).take(room).map(|&byte| byte as c_char))?;
        Ok(len)
    }
}

impl Text {
    pub fn bytes(&self) -> Result<&[u8]> {
        check(self.0)?;
        // SAFETY: the caller of the entry point passed a terminated string.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn string(&self) -> Result<Cow<'_, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }
}
