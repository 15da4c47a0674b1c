//! The encoding of the engine's messages. They are never stored, so it has no version.

use bincode::{
    Decode, Encode, config,
    de::{Decoder, read::Reader},
    error::DecodeError,
};

use crate::{Class, Error, Result, buffer_pool};

/// Room for most control messages, so that encoding one allocates once at most.
const USUAL_LEN: usize = 96;

pub fn encode(value: &impl Encode) -> Vec<u8> {
    let mut bytes = buffer_pool::take(USUAL_LEN);
    bincode::encode_into_std_write(value, &mut bytes, config::standard())
        .expect("encoding into memory cannot fail");
    bytes
}

/// Returns the length, unless there is not room enough.
#[inline]
pub fn encode_into(value: &impl Encode, room: &mut [u8]) -> Option<usize> {
    bincode::encode_into_slice(value, room, config::standard()).ok()
}

#[inline]
pub fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<T> {
    Ok(decode_first(bytes)?.0)
}

/// The value at the start of a message, and the rest.
#[inline]
pub fn decode_first<T: Decode<()>>(bytes: &[u8]) -> Result<(T, &[u8])> {
    match bincode::decode_from_slice(bytes, config::standard()) {
        Ok((value, len)) => Ok((value, &bytes[len..])),
        Err(error) => Err(Error::new(Class::Intern, format!("garbled message: {error}"))),
    }
}

/// Bytes that one copy decodes. A plain vector is zeroed first, by the allocator's slow path.
#[derive(Default, Encode)]
pub struct Bytes(pub Vec<u8>);

impl<C> Decode<C> for Bytes {
    #[inline]
    fn decode<D: Decoder<Context = C>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let (len, reader) = (usize::decode(decoder)?, decoder.reader());
        let bytes = reader.peek_read(len).ok_or(DecodeError::UnexpectedEnd { additional: len })?;
        let mut copy = crate::buffer_pool::take(len);
        copy.extend_from_slice(bytes);
        reader.consume(len);
        Ok(Self(copy))
    }
}
bincode::impl_borrow_decode!(Bytes);
