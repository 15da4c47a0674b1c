//! The memory side of an access, as a stream of the bytes that the file holds.
//!
//! Positions here count bytes in the file's representation. Any range can be taken out or put in,
//! in any order, even one that cuts through an element.

use std::{collections::BTreeMap, ops::Range, slice};

use mpio_base::{Result, Scratch, buffer_pool, ensure};
use mpio_layout::{Buffer, Layout, Signature, Totals};

use super::{
    Converter, Datarep, DeviceMemory,
    device::{DEVICE_CHUNK, stage},
    selection::Place,
};
use crate::Direction;
use crate::observe::{Observer, stats::Counter};

/// Bytes converted at a time; few enough to stay in the first-level cache until they are placed.
const CHUNK: u64 = 16 << 10;

/// What stands between a buffer and its bytes, if the engine cannot just read and write them.
pub enum Adapter {
    /// The function of a registered data representation. Without one, the bytes stay as they are.
    Converter(Box<dyn Converter>),
    Device(Box<dyn DeviceMemory>),
}

pub(crate) struct Data {
    buffer: Buffer,
    conversion: Option<Box<Conversion>>,
}

struct Conversion {
    signature: Signature,
    adapter: Option<Adapter>,
    is_external32: bool,
    /// For external32, a piece of a device's buffer as it is in memory.
    staged: Vec<u8>,
    scratch: Vec<u8>,
    /// That of the current chunk.
    len: usize,
    /// The elements that a write has in `scratch`. One that a window cuts is asked for twice.
    encoded: Range<u64>,
    /// Elements of which only a part has been read, by position: their bytes and how many.
    partial: BTreeMap<u64, (Vec<u8>, usize)>,
}

impl Data {
    pub fn native(buffer: Buffer) -> Self {
        Self { buffer, conversion: None }
    }

    /// Bytes that are those of the file already.
    ///
    /// # Safety
    /// They outlive the result, which is only ever written from.
    pub unsafe fn packed_in(bytes: &[u8]) -> Self {
        let layout = Layout::block(0, bytes.len() as u64);
        // SAFETY: the block is the slice.
        let buffer = unsafe { Buffer::bytes(bytes.as_ptr().cast_mut(), layout) };
        Self::native(buffer.expect("a slice is within all limits"))
    }

    pub fn empty() -> Self {
        // SAFETY: there are no bytes to vouch for.
        unsafe { Self::packed_in(&[]) }
    }

    /// A registered representation without a converter takes the bytes as they are in memory.
    #[inline(always)]
    pub fn new(buffer: Buffer, datarep: &Datarep, adapter: Option<Adapter>) -> Result<Self> {
        match (datarep, adapter) {
            (Datarep::Native | Datarep::Internal, None) => Ok(Self::native(buffer)),
            (_, adapter) => Self::adapted(buffer, datarep, adapter),
        }
    }

    fn adapted(buffer: Buffer, datarep: &Datarep, adapter: Option<Adapter>) -> Result<Self> {
        let is_external32 = matches!(datarep, Datarep::External32);
        let signature = if is_external32 || matches!(adapter, Some(Adapter::Converter(_))) {
            datarep.measure(buffer.signature())?
        } else {
            if matches!(datarep, Datarep::Registered { .. }) {
                let Totals { native, external, .. } = datarep.measure(buffer.signature())?.totals();
                ensure!(
                    native == external,
                    Conversion,
                    "{datarep:?} has no conversion from {native} to {external} bytes"
                );
            }
            if adapter.is_none() {
                return Ok(Self::native(buffer));
            }
            Signature::bytes(buffer.size())?
        };
        let conversion = Conversion {
            signature,
            adapter,
            is_external32,
            staged: Vec::new(),
            scratch: Vec::new(),
            len: 0,
            encoded: 0..0,
            partial: BTreeMap::new(),
        };
        Ok(Self { buffer, conversion: Some(Box::new(conversion)) })
    }

    /// Bytes in the file.
    pub fn size(&self) -> u64 {
        self.conversion
            .as_ref()
            .map_or(self.buffer.size(), |conversion| conversion.signature.totals().external)
    }

    /// How many bytes of memory the first `transferred` bytes of the stream stand for.
    pub fn in_memory(&self, transferred: u64) -> u64 {
        self.conversion
            .as_ref()
            .map_or(transferred, |conversion| conversion.floor(transferred).native)
    }

    /// Whether the stream must be taken from start to end, as MPI promises a user's converter.
    pub fn is_sequential(&self) -> bool {
        self.conversion.as_ref().is_some_and(|it| matches!(it.adapter, Some(Adapter::Converter(_))))
    }

    /// The buffer, if its bytes are those of the file.
    pub fn unconverted(&self) -> Option<&Buffer> {
        self.conversion.is_none().then_some(&self.buffer)
    }

    /// Fills `packed` from a position of the stream on.
    pub fn pack(&mut self, position: u64, packed: &mut [u8], observer: &Observer) -> Result<()> {
        let (len, base) = (packed.len() as u64, packed.as_mut_ptr());
        // SAFETY: the block is the slice.
        unsafe {
            self.copy_out(
                position..position + len,
                Place { layout: &Layout::block(0, len), base, position: 0 },
                observer,
            )
        }
    }

    /// Some bytes of the stream, which are packed in `room` unless the user has them so.
    pub fn part<'a>(
        &'a mut self,
        stream: Range<u64>,
        room: &'a mut Scratch,
        observer: &Observer,
    ) -> Result<&'a [u8]> {
        let len = stream.end - stream.start;
        if let Some(start) = self.unconverted().and_then(Buffer::contiguous) {
            // SAFETY: the bytes are some of the buffer's.
            return Ok(unsafe {
                slice::from_raw_parts(start.add(stream.start as usize), len as usize)
            });
        }
        if self.conversion.as_ref().is_some_and(|it| it.is_staged()) && len <= DEVICE_CHUNK as u64 {
            let conversion = self.conversion.as_mut().expect("it was just seen");
            let _timer = observer.time(Counter::Conversion);
            let (first, last) = conversion.chunk(stream.start, stream.end);
            conversion.encode(&self.buffer, first, last)?;
            return conversion.bytes().map(|bytes| &bytes[..len as usize]);
        }
        let packed = room.get(len)?;
        self.pack(stream.start, packed, observer).map(|()| &*packed)
    }

    /// The whole stream.
    pub fn packed(&mut self, observer: &Observer) -> Result<Vec<u8>> {
        let mut bytes = buffer_pool::take(self.size() as usize);
        self.append_to(&mut bytes, observer).map(|()| bytes)
    }

    /// Adds the whole stream to `bytes`, or after an error nothing.
    #[inline]
    pub fn append_to(&mut self, bytes: &mut Vec<u8>, observer: &Observer) -> Result<()> {
        let len = self.size();
        bytes.reserve_exact(len as usize);
        let base = bytes.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: the vector has room for the block, which is filled before it counts.
        unsafe {
            self.copy_out(
                0..len,
                Place { layout: &Layout::block(0, len), base, position: 0 },
                observer,
            )?;
            bytes.set_len(bytes.len() + len as usize);
        }
        Ok(())
    }

    /// Stores `packed` from a position of the stream on.
    pub fn unpack(&mut self, position: u64, packed: &[u8], observer: &Observer) -> Result<()> {
        let (len, base) = (packed.len() as u64, packed.as_ptr().cast_mut());
        // SAFETY: the block is the slice, and it is only read.
        unsafe {
            self.copy_in(
                position..position + len,
                Place { layout: &Layout::block(0, len), base, position: 0 },
                observer,
            )
        }
    }

    /// # Safety
    /// As many bytes of the place as the range has are writable, and none is the user's.
    pub unsafe fn copy_out(
        &mut self,
        stream: Range<u64>,
        to: Place<'_>,
        observer: &Observer,
    ) -> Result<()> {
        let Some(conversion) = &mut self.conversion else {
            let _timer = observer.time(Counter::Exchange);
            // SAFETY: as the caller promises.
            unsafe { self.buffer.copy_to(stream, to.layout, to.base, to.position) };
            return Ok(());
        };
        let _timer = observer.time(Counter::Conversion);
        let mut at = stream.start;
        while at < stream.end {
            let (first, last) = conversion.chunk(at, stream.end);
            conversion.encode(&self.buffer, first, last)?;
            let bytes = &conversion.bytes()?[(at - first.external) as usize
                ..(last.external.min(stream.end) - first.external) as usize];
            let position = to.position + (at - stream.start);
            at += bytes.len() as u64;
            // SAFETY: these are some of the bytes that the caller vouches for.
            unsafe {
                to.layout.scatter(to.base, position..position + bytes.len() as u64, bytes.as_ptr())
            };
        }
        Ok(())
    }

    /// # Safety
    /// As many bytes of the place as the range has are readable, and none is the user's.
    pub unsafe fn copy_in(
        &mut self,
        stream: Range<u64>,
        from: Place<'_>,
        observer: &Observer,
    ) -> Result<()> {
        let Some(conversion) = &mut self.conversion else {
            let _timer = observer.time(Counter::Exchange);
            // SAFETY: as the caller promises.
            unsafe { self.buffer.copy_from(stream, from.layout, from.base, from.position) };
            return Ok(());
        };
        let _timer = observer.time(Counter::Conversion);
        let mut at = stream.start;
        while at < stream.end {
            let (first, last) = conversion.chunk(at, stream.end);
            let part = (at - first.external) as usize
                ..(last.external.min(stream.end) - first.external) as usize;
            let position = from.position + (at - stream.start);
            at += part.len() as u64;
            let into = conversion.bytes()?[part.clone()].as_mut_ptr();
            // SAFETY: these are some of the bytes that the caller vouches for, and `part` fits.
            unsafe { from.layout.gather(from.base, position..position + part.len() as u64, into) };
            if conversion.complete(first.external, part) {
                conversion.convert(Direction::Read, &self.buffer, first, last)?;
            }
        }
        Ok(())
    }
}

impl Conversion {
    fn floor(&self, position: u64) -> Totals {
        self.signature.prefix(|totals| totals.external, position)
    }

    /// The next elements to convert: whole ones from `at`
    /// on, or the single one that `at` or `end` cuts through.
    fn chunk(&mut self, at: u64, end: u64) -> (Totals, Totals) {
        let is_device = matches!(self.adapter, Some(Adapter::Device(_)));
        let most = if is_device { DEVICE_CHUNK as u64 } else { CHUNK };
        let (first, mut last) = (self.floor(at), self.floor(end.min(at + most)));
        if first.external < at || first == last {
            last = self.signature.prefix(|totals| totals.elements, first.elements + 1);
        }
        self.len = (last.external - first.external) as usize;
        (first, last)
    }

    /// Whether the bytes pass through a device's staging memory as they are.
    fn is_staged(&self) -> bool {
        matches!(self.adapter, Some(Adapter::Device(_))) && !self.is_external32
    }

    /// Where the chunk is converted.
    fn bytes(&mut self) -> Result<&mut [u8]> {
        match &mut self.adapter {
            Some(Adapter::Device(device)) if !self.is_external32 => {
                // SAFETY: a chunk of plain bytes fits the staging memory, which only this borrows.
                Ok(unsafe { slice::from_raw_parts_mut(device.staging()?.as_ptr(), self.len) })
            }
            _ => {
                self.scratch.resize(self.len, 0);
                Ok(&mut self.scratch)
            }
        }
    }

    /// Whether the scratch buffer is whole, now that `part` of it has been read. If not, the part
    /// is kept until the rest comes.
    fn complete(&mut self, position: u64, part: Range<usize>) -> bool {
        let len = self.len;
        if part.len() == len {
            return true;
        }
        let (bytes, have) = self.partial.entry(position).or_insert_with(|| (vec![0; len], 0));
        *have += part.len();
        bytes[part.clone()].copy_from_slice(&self.scratch[part]);
        let is_whole = *have >= len;
        if is_whole {
            self.scratch.copy_from_slice(bytes);
            self.partial.remove(&position);
        }
        is_whole
    }

    fn encode(&mut self, buffer: &Buffer, first: Totals, last: Totals) -> Result<()> {
        if std::mem::replace(&mut self.encoded, first.elements..last.elements) == self.encoded {
            return Ok(());
        }
        self.convert(Direction::Write, buffer, first, last)
    }

    /// Fills the scratch buffer from the elements for a write, and the reverse for a read.
    fn convert(
        &mut self,
        direction: Direction,
        buffer: &Buffer,
        first: Totals,
        last: Totals,
    ) -> Result<()> {
        let chunk: *mut [u8] = self.bytes()?;
        // SAFETY: nothing below reaches those bytes in another way.
        let (scratch, Self { adapter, staged, is_external32, .. }) =
            (unsafe { &mut *chunk }, &mut *self);
        let external32 = |buffer: &Buffer, scratch: &mut [u8]| match direction {
            Direction::Write => buffer.pack_external(first.external, scratch),
            Direction::Read => buffer.unpack_external(first.external, scratch),
        };
        match adapter {
            None => Ok(external32(buffer, scratch)?),
            Some(Adapter::Converter(user)) => user.convert(first.elements..last.elements, scratch),
            Some(Adapter::Device(device)) if !*is_external32 => {
                stage(&mut **device, direction, buffer, first.native, scratch)
            }
            Some(Adapter::Device(device)) => {
                staged.resize((last.native - first.native) as usize, 0);
                if direction == Direction::Write {
                    stage(&mut **device, direction, buffer, first.native, staged)?;
                }
                let base = staged.as_mut_ptr().wrapping_sub(first.native as usize);
                // SAFETY: only the elements from `first` to `last` are used, and `staged` holds those.
                external32(&unsafe { buffer.packed_at(base) }, scratch)?;
                if direction == Direction::Read {
                    stage(&mut **device, direction, buffer, first.native, staged)?;
                }
                Ok(())
            }
        }
    }
}
