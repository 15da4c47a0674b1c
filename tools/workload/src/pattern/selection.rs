//! Which doubles of a file, or of a rank's memory, take part in an access.

use std::{iter, ops::Range};

/// Positions and lengths count doubles.
#[derive(Clone, Debug)]
pub enum Selection {
    Strided {
        start: u64,
        count: u64,
        block: u64,
        stride: u64,
    },
    /// A box within an array whose last axis runs fastest.
    Subarray {
        whole: [u64; 3],
        part: [u64; 3],
        start: [u64; 3],
    },
    Listed(Vec<Range<u64>>),
}

impl Selection {
    pub fn contiguous(start: u64, len: u64) -> Self {
        Self::Strided { start, count: 1, block: len, stride: len }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Strided { count, block, .. } => count * block,
            Self::Subarray { part, .. } => part.iter().product(),
            Self::Listed(runs) => runs.iter().map(|run| run.end - run.start).sum(),
        }
    }

    /// The length of an array that holds the selection.
    pub fn extent(&self) -> u64 {
        match self {
            Self::Strided { start, count, stride, .. } => start + count * stride,
            Self::Subarray { whole, .. } => whole.iter().product(),
            Self::Listed(runs) => runs.last().map_or(0, |run| run.end),
        }
    }

    /// The contiguous pieces, in ascending order.
    pub fn runs(&self) -> Box<dyn Iterator<Item = Range<u64>> + '_> {
        match *self {
            Self::Strided { start, count, block, stride } => {
                Box::new((0..count).map(move |i| start + i * stride).map(move |at| at..at + block))
            }
            Self::Subarray { whole, part, start } => {
                let rows = (0..part[0]).flat_map(move |z| iter::repeat(z).zip(0..part[1]));
                Box::new(rows.map(move |(z, y)| {
                    let at = ((start[0] + z) * whole[1] + start[1] + y) * whole[2] + start[2];
                    at..at + part[2]
                }))
            }
            Self::Listed(ref runs) => Box::new(runs.iter().cloned()),
        }
    }
}
