//! A user's buffer: an address, a count and a datatype, read and written as one stream.

use std::{mem::MaybeUninit, ops::Range, slice};

use crate::{Datatype, Layout, Result, Signature, Totals, external32};

/// Bytes that pass through a temporary at a time; few enough to stay in the first-level cache.
const CHUNK: usize = 8192;

#[derive(Clone, Debug)]
pub struct Buffer {
    base: *mut u8,
    layout: Layout,
    signature: Signature,
}

// SAFETY: whoever makes a buffer lends its memory to it, whichever thread then uses it.
unsafe impl Send for Buffer {}
// SAFETY: as above; threads that share one must work on different parts of the stream.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// `count` items of `datatype` at `base`, which is null for `MPI_BOTTOM`.
    ///
    /// # Safety
    /// As long as this buffer or a clone is used, those bytes are readable, writable too if
    /// anything is unpacked, and nothing else changes them or reads what is being unpacked.
    #[inline(always)]
    pub unsafe fn new(base: *mut u8, count: i64, datatype: &Datatype) -> Result<Self> {
        Ok(Self {
            base,
            layout: datatype.tiled(count)?,
            signature: datatype.signature().repeated(count)?,
        })
    }

    /// Plain bytes, laid out at `base`.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub unsafe fn bytes(base: *mut u8, layout: Layout) -> Result<Self> {
        let signature = Signature::bytes(layout.size())?;
        Ok(Self { base, layout, signature })
    }

    /// The same elements with no gaps between them, where the first would lie at `base`.
    ///
    /// # Safety
    /// As for [`Buffer::new`], but only for the part of the stream that is then used.
    pub unsafe fn packed_at(&self, base: *mut u8) -> Self {
        Self { base, layout: Layout::block(0, self.size()), signature: self.signature.clone() }
    }

    pub fn base(&self) -> *mut u8 {
        self.base
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Bytes in the stream.
    pub fn size(&self) -> u64 {
        self.layout.size()
    }

    /// Where the stream starts, if it has no gaps.
    pub fn contiguous(&self) -> Option<*mut u8> {
        self.layout
            .is_contiguous()
            .then(|| self.base.wrapping_offset(self.layout.bounds().start as isize))
    }

    /// Fills `packed` from the stream, starting at a position.
    pub fn pack(&self, position: u64, packed: &mut [u8]) {
        // SAFETY: `new`'s caller vouches for the layout, and `packed` is borrowed apart from it.
        unsafe {
            self.layout.gather(
                self.base,
                position..position + packed.len() as u64,
                packed.as_mut_ptr(),
            )
        }
    }

    /// Stores `packed` in the stream, starting at a position.
    pub fn unpack(&self, position: u64, packed: &[u8]) {
        // SAFETY: as in `pack`.
        unsafe {
            self.layout.scatter(
                self.base,
                position..position + packed.len() as u64,
                packed.as_ptr(),
            )
        }
    }

    /// Copies a range of the stream to another layout, into its stream from `position` on.
    ///
    /// # Safety
    /// Those bytes of `layout` at `base` are writable and lie apart from this buffer.
    pub unsafe fn copy_to(
        &self,
        stream: Range<u64>,
        layout: &Layout,
        base: *mut u8,
        position: u64,
    ) {
        assert!(stream.end <= self.size());
        // SAFETY: `new`'s caller vouches for one side and this caller for the other.
        unsafe {
            copy(
                (&self.layout, self.base, stream.start),
                (layout, base, position),
                stream.end - stream.start,
            )
        }
    }

    /// Fills a range of the stream from another layout, out of its stream from `position` on.
    ///
    /// # Safety
    /// Those bytes of `layout` at `base` are readable and lie apart from this buffer.
    pub unsafe fn copy_from(
        &self,
        stream: Range<u64>,
        layout: &Layout,
        base: *const u8,
        position: u64,
    ) {
        assert!(stream.end <= self.size());
        let from = (layout, base.cast_mut(), position);
        // SAFETY: as in `copy_to`.
        unsafe { copy(from, (&self.layout, self.base, stream.start), stream.end - stream.start) }
    }

    /// Fills `external` with whole elements in external32, from a position of that stream on.
    pub fn pack_external(&self, position: u64, mut external: &mut [u8]) -> Result<()> {
        let mut temporary = Temporary::new();
        self.for_chunks(position, external.len(), |from, to| {
            let len = (to.native - from.native) as usize;
            // SAFETY: either the lent memory itself, or the part of the temporary just filled.
            let mut native = unsafe {
                let start = self
                    .contiguous()
                    .map(|start| start.wrapping_add(from.native as usize))
                    .unwrap_or_else(|| {
                        self.layout.gather(self.base, from.native..to.native, temporary.start());
                        temporary.start()
                    });
                slice::from_raw_parts(start, len)
            };
            self.signature.runs(from.elements..to.elements, &mut |primitive, count| {
                let from = native.split_off(..(count * primitive.size()) as usize);
                let to = external.split_off_mut(..(count * primitive.external_size()) as usize);
                external32::encode(primitive, from.expect(MEASURED), to.expect(MEASURED))
            })
        })
    }

    /// Stores the whole elements in `external`, from a position of the external32 stream on.
    pub fn unpack_external(&self, position: u64, mut external: &[u8]) -> Result<()> {
        let mut temporary = Vec::new();
        self.for_chunks(position, external.len(), |from, to| {
            let len = (to.native - from.native) as usize;
            let mut native = match self.contiguous() {
                // SAFETY: part of the lent memory, which nothing else uses meanwhile.
                Some(start) => unsafe {
                    slice::from_raw_parts_mut(start.wrapping_add(from.native as usize), len)
                },
                None => {
                    temporary.resize(len, 0);
                    &mut temporary[..]
                }
            };
            self.signature.runs(from.elements..to.elements, &mut |primitive, count| {
                let from = external.split_off(..(count * primitive.external_size()) as usize);
                let to = native.split_off_mut(..(count * primitive.size()) as usize);
                external32::decode(primitive, from.expect(MEASURED), to.expect(MEASURED))
            })?;
            self.unpack(from.native, &temporary);
            Ok(())
        })
    }

    /// Divides a range of the external32 stream into chunks of whole elements.
    fn for_chunks(
        &self,
        position: u64,
        len: usize,
        mut visit: impl FnMut(Totals, Totals) -> Result<()>,
    ) -> Result<()> {
        let mut from = self.signature.prefix(|totals| totals.external, position);
        let end = self.signature.prefix(|totals| totals.external, position + len as u64);
        assert!(
            from.external == position && end.native <= self.size(),
            "not elements of this buffer"
        );
        while from != end {
            let to = self
                .signature
                .prefix(|totals| totals.native, end.native.min(from.native + CHUNK as u64));
            visit(from, to)?;
            from = to;
        }
        Ok(())
    }
}

const MEASURED: &str = "the signature measured these bytes";

#[repr(align(64))]
struct Temporary(MaybeUninit<[u8; CHUNK]>);

impl Temporary {
    fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// A layout, its base address and a position in its stream.
type Place<'a> = (&'a Layout, *mut u8, u64);

/// Copies between two layouts: directly if either is contiguous, else through a temporary.
unsafe fn copy((from, source, start): Place<'_>, (to, target, position): Place<'_>, len: u64) {
    let address = |layout: &Layout, base: *mut u8, position| {
        base.wrapping_offset(layout.offset_at(position) as isize)
    };
    // SAFETY: the caller vouches for both ranges, and the temporary holds a chunk.
    unsafe {
        if len == 0 {
        } else if from.is_contiguous() && to.is_contiguous() {
            assert!(position + len <= to.size());
            address(to, target, position)
                .copy_from_nonoverlapping(address(from, source, start), len as usize);
        } else if from.is_contiguous() {
            to.scatter(target, position..position + len, address(from, source, start));
        } else if to.is_contiguous() {
            from.gather(source, start..start + len, address(to, target, position));
        } else {
            let mut temporary = Temporary::new();
            for done in (0..len).step_by(CHUNK) {
                let next = len.min(done + CHUNK as u64);
                from.gather(source, start + done..start + next, temporary.start());
                to.scatter(target, position + done..position + next, temporary.start());
            }
        }
    }
}
