//! The data of a replay. A byte's value follows from its place in the file, so the order of the
//! ranks' writes does not matter.

use std::{ffi::c_int, ops::Range};

use anyhow::{Context, Result};
use mpio_layout::{Buffer, Layout, Order};
use mpio_record::{Access, Direction, Selection, Shape};

/// What memory holds before a read. Every byte of the data is odd, and a hole is zero.
pub const UNREAD: u8 = 0xfe;

/// What a file holds.
#[derive(Clone, Copy)]
pub enum Content {
    /// Each word has a value of its own.
    Placed,
    /// All bytes are alike, since the shared file pointer may put any of them anywhere.
    Uniform,
}

impl Content {
    fn word(self, index: u64) -> [u8; 8] {
        let mixed = match self {
            Content::Placed => (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            Content::Uniform => 0x5454_5454_5454_5454,
        };
        (mixed | 0x0101_0101_0101_0101).to_le_bytes()
    }

    /// Fills `bytes` with what the file holds from an offset on.
    pub fn fill(self, offset: u64, bytes: &mut [u8]) {
        let skipped = (offset % 8) as usize;
        let (head, rest) = bytes.split_at_mut(bytes.len().min((8 - skipped) % 8));
        head.copy_from_slice(&self.word(offset / 8)[skipped..skipped + head.len()]);
        let (first, (words, tail)) = (offset.div_ceil(8), rest.as_chunks_mut());
        (first..).zip(&mut *words).for_each(|(index, word)| *word = self.word(index));
        tail.copy_from_slice(&self.word(first + words.len() as u64)[..tail.len()]);
    }

    /// The bytes of an access in the order of its stream.
    pub fn stream(self, selection: Option<&Selection>, len: u64) -> Result<Vec<u8>> {
        let mut bytes = filled(len, 0)?;
        let mut rest = &mut bytes[..];
        blocks(selection, len, |block| {
            let part = rest.split_off_mut(..(block.end - block.start) as usize);
            self.fill(block.start, part.unwrap_or_default());
        });
        Ok(bytes)
    }
}

/// Visits the blocks of an access. One whose place is not known counts as lying at the start.
pub fn blocks(selection: Option<&Selection>, len: u64, mut visit: impl FnMut(Range<u64>)) {
    match selection {
        Some(selection) => selection.blocks(visit),
        None => visit(0..len),
    }
}

fn filled(len: u64, byte: u8) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len as usize).context("allocate the data")?;
    bytes.resize(len as usize, byte);
    Ok(bytes)
}

/// The buffer of one access.
pub struct Memory {
    bytes: Vec<u8>,
    /// Where the stream lies in those, and its shape, unless it is a count of plain bytes.
    pub layout: Option<Box<(Layout, Shape)>>,
}

impl Memory {
    /// Holds the stream of a write, and [`UNREAD`] for a read.
    pub fn new(access: &Access, selection: Option<&Selection>, content: Content) -> Result<Self> {
        let stream = match access.routine.direction {
            Direction::Write => content.stream(selection, access.bytes)?,
            Direction::Read => filled(access.bytes, UNREAD)?,
        };
        if let Some(layout) = access.memory.as_deref().and_then(|it| scattered(it, access.bytes)) {
            let (span, may_overlap) = (layout.0.bounds(), layout.0.order() != Order::Ascending);
            let bytes = filled((span.end - span.start) as u64, UNREAD)?;
            let mut memory = Self { bytes, layout: Some(layout.into()) };
            memory.with_buffer(|buffer| buffer.unpack(0, &stream))?;
            // A datatype that names a byte twice cannot hold the data of two places.
            if !may_overlap || memory.stream()? == stream {
                return Ok(memory);
            }
        }
        let whole = Layout::block(0, access.bytes);
        let is_long = c_int::try_from(access.bytes).is_err();
        Ok(Self {
            bytes: stream,
            layout: is_long.then(|| (whole.clone(), Shape::of(&whole, 1)).into()),
        })
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The address that the offsets of the layout count from.
    pub fn base(&mut self) -> *mut u8 {
        let lowest = self.layout.as_ref().map_or(0, |layout| layout.0.bounds().start);
        // The address of an empty vector is 1, which MPI libraries take for one of their constants.
        self.bytes.reserve(usize::from(self.bytes.is_empty()));
        self.bytes.as_mut_ptr().wrapping_offset(-lowest as isize)
    }

    fn with_buffer(&mut self, work: impl FnOnce(&Buffer)) -> Result<()> {
        let whole = Layout::block(0, self.bytes.len() as u64);
        let layout = self.layout.as_ref().map_or(whole, |layout| layout.0.clone());
        // SAFETY: the bytes cover the bounds of the layout, and stay borrowed while it is used.
        work(&unsafe { Buffer::bytes(self.base(), layout)? });
        Ok(())
    }

    /// Its bytes in the order of the file.
    pub fn stream(&mut self) -> Result<Vec<u8>> {
        let len = self.layout.as_ref().map_or(self.bytes.len() as u64, |layout| layout.0.size());
        let mut stream = filled(len, 0)?;
        self.with_buffer(|buffer| buffer.pack(0, &mut stream))?;
        Ok(stream)
    }
}

/// The recorded layout, unless its blocks lie so far apart that the program's were separate arrays.
fn scattered(shape: &Shape, bytes: u64) -> Option<(Layout, Shape)> {
    let layout = shape.datatype().ok()?.layout().clone();
    let span = layout.bounds().end.abs_diff(layout.bounds().start);
    let is_near = span <= bytes.saturating_mul(4).max(16 << 20);
    (layout.size() == bytes && is_near).then(|| (layout, shape.clone()))
}
