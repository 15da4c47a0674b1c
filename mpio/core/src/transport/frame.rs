//! What the frames in an inbox mean.
//!
//! A short message goes at once, as `Eager`. A long or synchronous one waits for its receive:
//! `Offer`, `Accept`, `Payload`. Bytes beyond one frame follow in `More` frames, with nothing else
//! from that sender in between.

use mpio_base::mailbox::{CONTINUED, Label, RESERVED_BITS};

/// What a receive matches a message by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    pub context: u64,
    /// The sender's rank in the communicator.
    pub source: u16,
    pub tag: i64,
    /// Tells collective calls apart, and is 0 for others. It takes no part in matching.
    pub call: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Eager {
        envelope: Envelope,
        len: usize,
    },
    /// Its bytes are the number that the sender knows it by.
    Offer {
        envelope: Envelope,
        len: usize,
    },
    /// Asks for the first `len` bytes of an offer.
    Accept {
        offer: u64,
        len: usize,
    },
    /// Answers the oldest `Accept`.
    Payload,
    More,
}

const RANK_BITS: u32 = 12;
const _: () = assert!(crate::launch::MAX_RANKS <= 1 << RANK_BITS);

impl Frame {
    /// `from` is the sender's rank in the job.
    #[inline]
    pub fn encode(self, from: usize) -> Label {
        let head = |kind: u64| kind << RESERVED_BITS | (from as u64) << 8;
        let enveloped = |kind, Envelope { context, source, tag, call }, len: usize| {
            let head = head(kind) | u64::from(source) << (8 + RANK_BITS) | u64::from(call) << 32;
            [head, context, tag as u64, len as u64]
        };
        match self {
            Self::Eager { envelope, len } => enveloped(0, envelope, len),
            Self::Offer { envelope, len } => enveloped(1, envelope, len),
            Self::Accept { offer, len } => [head(2), offer, 0, len as u64],
            Self::Payload => [head(3), 0, 0, 0],
            Self::More => [head(0) | CONTINUED, 0, 0, 0],
        }
    }

    #[inline]
    pub fn decode([head, context, tag, len]: Label) -> (Self, usize) {
        let rank_at = |bit: u32| (head >> bit) as u16 & ((1 << RANK_BITS) - 1);
        let (source, call, len) = (rank_at(8 + RANK_BITS), (head >> 32) as u32, len as usize);
        let envelope = Envelope { context, source, tag: tag as i64, call };
        let frame = match head as u8 >> RESERVED_BITS {
            _ if head & CONTINUED != 0 => Self::More,
            0 => Self::Eager { envelope, len },
            1 => Self::Offer { envelope, len },
            2 => Self::Accept { offer: context, len },
            _ => Self::Payload,
        };
        (frame, rank_at(8).into())
    }
}
