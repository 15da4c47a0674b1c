//! The encoding of the engine's messages. They are never stored, so it has no version.

use bincode::{Decode, Encode, config};

use crate::{Class, Error, Result};

/// Room for most control messages, so that encoding one allocates once.
const USUAL_LEN: usize = 96;

pub(crate) fn encode(value: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(USUAL_LEN);
    bincode::encode_into_std_write(value, &mut bytes, config::standard())
        .expect("encoding into memory cannot fail");
    bytes
}

/// Returns the length, unless there is not room enough.
#[inline]
pub(crate) fn encode_into(value: &impl Encode, room: &mut [u8]) -> Option<usize> {
    bincode::encode_into_slice(value, room, config::standard()).ok()
}

#[inline]
pub(crate) fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<T> {
    match bincode::decode_from_slice(bytes, config::standard()) {
        Ok((value, _)) => Ok(value),
        Err(error) => Err(Error::new(Class::Intern, format!("garbled message: {error}"))),
    }
}
