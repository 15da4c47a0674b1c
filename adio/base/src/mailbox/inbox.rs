//! The shared memory of one process: its doorbells, and the queue that the others write to.

use std::slice;

use super::{
    doorbell::Doorbell,
    queue::{Control, FrameSlot, Queue},
};

/// Small enough that the receiver copies one frame out while the sender copies the next in.
const MAX_FRAME_LEN: usize = 64 << 10;
const RING_BYTES_PER_SLOT: usize = 512;
const MAX_SLOTS: usize = 512;

/// The start of an inbox. The slots and then the ring follow it.
#[derive(Default)]
#[repr(C)]
pub struct Header {
    pub bell: Doorbell,
    pub service_bell: Doorbell,
    pub control: Control,
}

/// One process's way to an inbox, its own or another's.
#[derive(Clone, Copy)]
pub struct Inbox {
    pub(super) header: &'static Header,
    pub(super) queue: Queue<'static>,
    /// The number under which the owner waits for room in other inboxes. Processes may share one,
    /// and are then woken together.
    pub(super) writer: usize,
}

// SAFETY: the queue decides which thread may touch a slot or a part of the ring.
unsafe impl Send for Inbox {}
// SAFETY: as above.
unsafe impl Sync for Inbox {}

fn slots_for(ring_len: usize) -> usize {
    (ring_len / RING_BYTES_PER_SLOT).min(MAX_SLOTS)
}

impl Inbox {
    /// The bytes that an inbox takes if its ring has `ring_len`.
    pub fn size_for(ring_len: usize) -> usize {
        size_of::<Header>() + slots_for(ring_len) * size_of::<FrameSlot>() + ring_len
    }

    /// # Safety
    /// [`Inbox::size_for`] bytes at `start`, aligned to 128, began as zeros, hold nothing else and
    /// stay mapped. One [`Mailbox`](super::Mailbox) at most reads them. `ring_len` is a power of
    /// two from 2 KiB to 1 GiB.
    pub unsafe fn at(start: *mut u8, ring_len: usize, writer: usize) -> Self {
        // SAFETY: as the caller promises. Zeros are a valid header and valid slots.
        unsafe {
            let header: &Header = &*start.cast();
            let slots = start.add(size_of::<Header>()).cast();
            let slots = slice::from_raw_parts(slots, slots_for(ring_len));
            let ring = start.add(Self::size_for(ring_len) - ring_len);
            Self {
                header,
                queue: Queue::new(&header.control, slots, ring, ring_len as u32),
                writer,
            }
        }
    }

    /// Rings for every frame that arrives.
    #[inline]
    pub fn bell(&self) -> &'static Doorbell {
        &self.header.bell
    }

    /// For a background thread that must not wake for every frame. It rings for the frames that are for
    /// a service, when this inbox is full, and when another inbox has room for this process again.
    #[inline]
    pub fn service_bell(&self) -> &'static Doorbell {
        &self.header.service_bell
    }

    #[inline]
    pub(super) fn frame_len(&self) -> usize {
        (self.queue.max_len() / 2).min(MAX_FRAME_LEN)
    }
}
