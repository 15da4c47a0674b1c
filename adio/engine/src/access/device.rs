//! Buffers that the processor cannot touch, such as a GPU's. Their bytes pass through ordinary
//! memory a piece at a time.

use std::{ops::Range, ptr::NonNull};

use mpio_base::Result;
use mpio_layout::{Buffer, Runs};

use crate::Direction;

/// `count` blocks of `len` bytes, with a stride of at least that length on each side.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub to: *mut u8,
    pub to_stride: usize,
    pub from: *const u8,
    pub from_stride: usize,
    pub len: usize,
    pub count: usize,
}

impl Rows {
    /// The destination and the source of each block.
    pub fn each(self) -> impl Iterator<Item = (*mut u8, *const u8)> {
        (0..self.count).map(move |row| {
            (
                self.to.wrapping_add(row * self.to_stride),
                self.from.wrapping_add(row * self.from_stride),
            )
        })
    }
}

/// Bytes that pass to or from a device at a time; enough to hide the start of each copy.
pub const DEVICE_CHUNK: usize = 1 << 20;

pub trait DeviceMemory: Send {
    /// [`DEVICE_CHUNK`] bytes of ordinary memory that the device reaches at full speed. They last as
    /// long as this object.
    fn staging(&mut self) -> Result<NonNull<u8>>;

    /// Copies from or to the device, on any thread, and returns when the bytes have arrived.
    ///
    /// # Safety
    /// The blocks are readable at their source and writable at their destination.
    unsafe fn copy(&mut self, all: &[Rows]) -> Result<()>;
}

/// Fills `packed` from a position of the buffer's stream for a write, or stores it there for a read.
pub(super) fn stage(
    device: &mut dyn DeviceMemory,
    direction: Direction,
    buffer: &Buffer,
    position: u64,
    packed: &mut [u8],
) -> Result<()> {
    let stream: Range<u64> = position..position + packed.len() as u64;
    let (mut host, mut all) = (packed.as_mut_ptr(), Vec::new());
    let mut copy = |offset: i64, len: u64, count: u64, stride: u64| {
        let (len, count, stride) = (len as usize, count as usize, stride as usize);
        let sides = [(buffer.base().wrapping_offset(offset as isize), stride), (host, len)];
        let [(to, to_stride), (from, from_stride)] =
            if direction == Direction::Read { sides } else { [sides[1], sides[0]] };
        host = host.wrapping_add(len * count);
        all.push(Rows { to, to_stride, from, from_stride, len, count });
    };
    buffer.layout().runs(stream, &mut |runs| match runs {
        Runs::Strided { offset, len, count, stride } if stride >= len as i64 => {
            copy(offset, len, count, stride as u64);
        }
        _ => runs.for_each(|offset, len| copy(offset, len, 1, len)),
    });
    // SAFETY: one side is blocks of the lent buffer, and the other as many bytes of `packed`.
    unsafe { device.copy(&all) }
}
