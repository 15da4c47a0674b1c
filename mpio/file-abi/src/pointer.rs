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

/// The start of an array that the call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

/// A variable, or the start of an array, that the call writes and may read first.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// An [`In`] with its length. The call may not need it, so it is checked only when it is used.
#[derive(Clone, Copy)]
pub struct Array<T>(*const T, i64);

/// An [`Out`] with its length.
#[derive(Clone, Copy)]
pub struct OutArray<T>(*mut T, usize);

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
    /// # Safety
    /// The pointer is null, or points to `len` elements until the call returns.
    pub unsafe fn with_len(self, len: impl Into<i64>) -> Array<T> {
        Array(self.0, len.into())
    }
}

impl<T> Array<T> {
    pub fn address(&self) -> usize {
        self.0.addr()
    }

    pub fn get(&self) -> Result<&[T]> {
        let len = length(self.1)?;
        if len == 0 {
            return Ok(&[]);
        }
        check(self.0)?;
        ensure!(self.0.is_aligned(), Arg, "an array argument is not aligned");
        ensure!(len <= isize::MAX as usize / size_of::<T>(), Count, "the count {len} is too large");
        // SAFETY: the caller of `with_len` promised this many elements.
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

    /// A negative length counts as zero.
    ///
    /// # Safety
    /// The pointer is null, or points to `len` elements until the call returns.
    pub unsafe fn with_len(self, len: impl TryInto<usize>) -> OutArray<T> {
        OutArray(self.0, len.try_into().unwrap_or(0))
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
}

impl<T: Copy> OutArray<T> {
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn room(self) -> usize {
        self.1
    }

    /// One element. Those of a null array are null, and fail when they are used.
    pub fn at(self, index: usize) -> Out<T> {
        assert!(index < self.1, "index {index} is outside an array argument");
        Out(if self.0.is_null() { self.0 } else { self.0.wrapping_add(index) })
    }

    pub fn iter(self) -> impl Iterator<Item = Out<T>> {
        (0..self.1).map(move |index| self.at(index))
    }

    /// Sets the first elements. If the values do not fit, it sets none.
    pub fn fill(self, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let (len, room) = (values.len(), self.1);
        ensure!(len <= room, Arg, "there are {len} values for an array of {room}");
        self.iter().zip(values).try_for_each(|(element, value)| element.set(value))
    }
}

impl OutArray<c_char> {
    /// Writes as much of `text` as fits with a terminator, and returns that length.
    pub fn set_text(self, text: impl AsRef<[u8]>) -> Result<usize> {
        let text = text.as_ref();
        let len = text.len().min(self.1.saturating_sub(1));
        let mut bytes = self.iter().zip(text[..len].iter().chain(&[0]));
        bytes.try_for_each(|(element, &byte)| element.set(byte as c_char)).map(|()| len)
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
