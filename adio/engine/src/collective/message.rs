//! The message that carries a window's bytes between a forwarder and an aggregator.

use mpio_base::buffer_pool;

use super::coverage::Mask;

/// Some bytes of the window of a step. The numbers follow the bytes in a message, so that those
/// stay aligned and are never copied for encoding.
pub(super) struct WindowMessage<'a> {
    pub step: u64,
    pub end_of_file: u64,
    pub bytes: &'a [u8],
}

impl<'a> WindowMessage<'a> {
    pub const OVERHEAD: usize = 16;

    /// A message with the bytes that a mask selects in a window, or with zeros if there is none.
    pub fn encode(step: u64, end_of_file: u64, mask: &Mask, window: Option<&[u8]>) -> Vec<u8> {
        let mut message = buffer_pool::take(mask.size() + Self::OVERHEAD);
        match window {
            Some(window) => mask.compress(window, &mut message),
            None => message.resize(mask.size(), 0),
        }
        message.extend([step, end_of_file].map(u64::to_le_bytes).as_flattened());
        message
    }

    pub fn decode(message: &'a [u8]) -> Self {
        let (bytes, numbers) = message.split_at(message.len() - Self::OVERHEAD);
        let [step, end_of_file] = [0, 1].map(|i| u64::from_le_bytes(numbers.as_chunks().0[i]));
        Self { step, end_of_file, bytes }
    }
}
