//! The memory that a write takes its elements from, and that a read puts them in.

use std::sync::Arc;

use mpio_base::Class;
use mpio_layout::Buffer;

use crate::{Element, Error, Result, Selected, Selection, element::items_in, error::require};

/// What a write takes: a slice, an array, a `Vec`, a `Box` or an `Arc` of [`Element`]s, a
/// [`Selected`] part of one, or a reference to any of these.
pub trait Source: Lend {}

/// What a read fills: a [`Source`] that can be changed.
pub trait Sink: Source + LendMut {}

impl<B: Lend + ?Sized> Source for B {}

impl<B: LendMut + ?Sized> Sink for B {}

/// Neither this nor the next can be named outside this crate, so no code of a program runs on the
/// thread that does the I/O.
pub trait Lend {
    /// The type of the elements.
    type Item: Element;

    #[doc(hidden)]
    fn lend(&self) -> (&[Self::Item], Option<&Selection<Self::Item>>);
}

/// See [`Lend`].
pub trait LendMut: Lend {
    #[doc(hidden)]
    fn lend_mut(&mut self) -> (&mut [Self::Item], Option<&Selection<Self::Item>>);
}

macro_rules! lend {
    (mut [$($generics:tt)*] $type:ty) => {
        lend!([$($generics)*] $type);

        impl<T: Element, $($generics)*> LendMut for $type {
            fn lend_mut(&mut self) -> (&mut [T], Option<&Selection<T>>) {
                (self, None)
            }
        }
    };
    ([$($generics:tt)*] $type:ty) => {
        impl<T: Element, $($generics)*> Lend for $type {
            type Item = T;

            fn lend(&self) -> (&[T], Option<&Selection<T>>) {
                (self, None)
            }
        }
    };
}

lend!(mut [] [T]);
lend!(mut [const N: usize] [T; N]);
lend!(mut [] Vec<T>);
lend!(mut [] Box<[T]>);
lend!([] Arc<[T]>);
lend!([] Arc<Vec<T>>);

macro_rules! lend_through {
    ($($reference:ty),*) => {$(
        impl<B: Lend + ?Sized> Lend for $reference {
            type Item = B::Item;

            fn lend(&self) -> (&[B::Item], Option<&Selection<B::Item>>) {
                B::lend(self)
            }
        }
    )*};
}

lend_through!(&B, &mut B);

impl<B: LendMut + ?Sized> LendMut for &mut B {
    fn lend_mut(&mut self) -> (&mut [B::Item], Option<&Selection<B::Item>>) {
        B::lend_mut(self)
    }
}

impl<T: Element, B: Lend<Item = T>> Lend for Selected<T, B> {
    type Item = T;

    fn lend(&self) -> (&[T], Option<&Selection<T>>) {
        (self.buffer.lend().0, Some(&self.selection))
    }
}

impl<T: Element, B: LendMut<Item = T>> LendMut for Selected<T, B> {
    fn lend_mut(&mut self) -> (&mut [T], Option<&Selection<T>>) {
        (self.buffer.lend_mut().0, Some(&self.selection))
    }
}

/// # Safety
/// The source stays borrowed as long as the result is used, and the result is only read.
pub(crate) unsafe fn for_writing(source: &(impl Source + ?Sized)) -> Result<Buffer> {
    let (elements, selection) = source.lend();
    // SAFETY: as the caller promises.
    unsafe { describe(std::ptr::from_ref(elements).cast_mut(), selection) }
}

/// # Safety
/// The sink stays borrowed as long as the result is used.
pub(crate) unsafe fn for_reading(sink: &mut (impl Sink + ?Sized)) -> Result<Buffer> {
    let (elements, selection) = sink.lend_mut();
    // SAFETY: as the caller promises.
    unsafe { describe(elements, selection) }
}

/// # Safety
/// The elements are lent as [`Buffer::new`] asks.
unsafe fn describe<T: Element>(
    elements: *mut [T],
    selection: Option<&Selection<T>>,
) -> Result<Buffer> {
    let (len, extent) = (elements.len(), selection.map_or(0, Selection::extent));
    require(extent <= len, Class::Buffer, || {
        format!("the selection is from {extent} elements, but the buffer has {len}")
    })?;
    let (count, datatype) = match selection {
        Some(selection) => (1, selection.datatype.clone()),
        None => {
            let (items, item) = items_in::<T>();
            (len * items, item)
        }
    };
    // SAFETY: a selection names each element once at most, and none beyond its extent. Elements
    // have no padding, and any bytes are a valid one.
    unsafe { Buffer::new(elements.cast(), count as i64, &datatype) }.map_err(Error::from_layout)
}
