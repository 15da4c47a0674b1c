//! The memory that a message is read from or written to.

use std::{ops::Range, ptr, sync::Arc};

use mpio_base::{Class, Error, Result, buffer_pool::Sent};
use mpio_layout::{Datatype, Layout};

/// A stream of bytes in memory, which may have gaps.
#[derive(Clone)]
pub struct Span {
    /// The first byte, or with a layout the address that its offsets count from.
    base: *mut u8,
    len: usize,
    /// With the position in its stream at which this span starts.
    layout: Option<(Arc<Layout>, u64)>,
    owner: Option<Arc<dyn Send + Sync>>,
}

// SAFETY: whoever makes a span lends its memory to it, whichever thread then uses it.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

impl Span {
    pub const EMPTY: Span = Span { base: ptr::dangling_mut(), len: 0, layout: None, owner: None };

    /// `count` items of `datatype` at `base`, which is null for `MPI_BOTTOM`.
    ///
    /// # Safety
    /// Until the last operation on the span is complete, those bytes are readable, writable too
    /// if it receives, and nothing else changes them or reads what is being received.
    #[inline(always)]
    pub unsafe fn new(base: *mut u8, count: i64, datatype: &Datatype) -> Result<Self> {
        let item = datatype.layout();
        if item.is_contiguous()
            && datatype.extent() == item.size() as i64
            && let Some(len @ 0..) = count.checked_mul(datatype.extent()).filter(|_| count >= 0)
        {
            let base = base.wrapping_offset(item.bounds().start as isize);
            return Ok(Self { base, len: len as usize, ..Self::EMPTY });
        }
        let layout = Arc::new(datatype.tiled(count)?);
        Ok(Self { base, len: layout.size() as usize, layout: Some((layout, 0)), owner: None })
    }

    /// `len` bytes at `start`.
    ///
    /// # Safety
    /// As for [`Span::new`].
    pub unsafe fn block(start: *mut u8, len: usize) -> Self {
        Self { base: start, len, ..Self::EMPTY }
    }

    /// Memory of its own, with these contents.
    pub(crate) fn owning(mut bytes: Vec<u8>) -> Self {
        let (base, len) = (bytes.as_mut_ptr(), bytes.len());
        Self { base, len, layout: None, owner: Some(Arc::new(Sent(bytes))) }
    }

    /// Memory of its own, aligned for any datatype, to be written before it is read.
    pub(crate) fn scratch(len: usize) -> Result<Self> {
        let mut words = Vec::<u128>::new();
        let refused = |_| Error::new(Class::NoMem, format!("no memory for {len} bytes"));
        words.try_reserve_exact(len.div_ceil(size_of::<u128>())).map_err(refused)?;
        let base = words.as_mut_ptr().cast();
        Ok(Self { base, len, layout: None, owner: Some(Arc::new(words)) })
    }

    /// Scratch memory in which `count` items lie as they do in a program's.
    pub(crate) fn scratch_for(count: i64, datatype: &Datatype) -> Result<Self> {
        // A program's function may assign whole items, padding and all.
        let (data, lower) = (datatype.tiled(count)?.bounds(), datatype.lower_bound());
        let upper = lower.saturating_add(datatype.extent().saturating_mul(count));
        let padded = lower <= data.start && data.end <= upper;
        let Range { start, end } = if padded { lower..upper } else { data };
        let start = start & !(align_of::<u128>() as i64 - 1);
        let room = Self::scratch(end.abs_diff(start) as usize)?;
        // SAFETY: the items lie within the room, which the result keeps alive.
        let items =
            unsafe { Self::new(room.base.wrapping_offset(-start as isize), count, datatype) }?;
        Ok(Self { owner: room.owner, ..items })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first byte, if the stream has no gaps.
    pub(crate) fn contiguous(&self) -> Option<*mut u8> {
        self.layout.is_none().then_some(self.base)
    }

    /// The address that was given to [`Span::new`] with this datatype.
    pub(crate) fn origin(&self, datatype: &Datatype) -> *mut u8 {
        let skipped = if self.layout.is_none() { datatype.layout().bounds().start } else { 0 };
        self.base.wrapping_offset(-skipped as isize)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.base == other.base
    }

    /// A range of the stream.
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let mut part = Self { len: range.len(), ..self.clone() };
        match &mut part.layout {
            Some((_, position)) => *position += range.start as u64,
            None => part.base = part.base.wrapping_add(range.start),
        }
        part
    }

    /// A packed copy of the bytes as they are now.
    pub fn snapshot(&self) -> Result<Self> {
        let copy = Self::scratch(self.len)?;
        copy.copy_from(self);
        Ok(copy)
    }

    /// Fills `packed` from the stream, starting at a position.
    #[inline]
    pub fn read(&self, position: usize, packed: &mut [u8]) {
        // SAFETY: the slice is writable.
        unsafe { self.gather(position, packed.as_mut_ptr(), packed.len()) }
    }

    /// Stores `packed` in the stream, starting at a position.
    #[inline]
    pub(crate) fn write(&self, position: usize, packed: &[u8]) {
        // SAFETY: the slice is readable.
        unsafe { self.scatter(position, packed.as_ptr(), packed.len()) }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.read(0, &mut bytes);
        bytes
    }

    /// Copies as much of `source` as fits.
    pub fn copy_from(&self, source: &Self) {
        const CHUNK: usize = 8192;
        let len = self.len.min(source.len);
        match (source.contiguous(), self.contiguous()) {
            // SAFETY: the source has `len` bytes there.
            (Some(from), _) => unsafe { self.scatter(0, from, len) },
            // SAFETY: this span has `len` bytes there.
            (_, Some(to)) => unsafe { source.gather(0, to, len) },
            _ => {
                let mut chunk = [0; CHUNK];
                for position in (0..len).step_by(CHUNK) {
                    let chunk = &mut chunk[..CHUNK.min(len - position)];
                    source.read(position, chunk);
                    self.write(position, chunk);
                }
            }
        }
    }

    /// # Safety
    /// `len` bytes at `to` are writable.
    #[inline]
    unsafe fn gather(&self, position: usize, to: *mut u8, len: usize) {
        assert!(position + len <= self.len);
        // SAFETY: the range is in the stream, for which the span's maker vouches.
        unsafe {
            match &self.layout {
                _ if len == 0 => {}
                None => ptr::copy(self.base.add(position), to, len),
                Some((layout, first)) => {
                    layout.gather(self.base, stream(*first, position, len), to)
                }
            }
        }
    }

    /// # Safety
    /// `len` bytes at `from` are readable.
    #[inline]
    unsafe fn scatter(&self, position: usize, from: *const u8, len: usize) {
        assert!(position + len <= self.len);
        // SAFETY: as in `gather`.
        unsafe {
            match &self.layout {
                _ if len == 0 => {}
                None => ptr::copy(from, self.base.add(position), len),
                Some((layout, first)) => {
                    layout.scatter(self.base, stream(*first, position, len), from)
                }
            }
        }
    }
}

fn stream(first: u64, position: usize, len: usize) -> Range<u64> {
    first + position as u64..first + (position + len) as u64
}
