//! Moving bytes between memory and open files.

mod batch;
mod posix;

use std::{io, os::fd::AsFd};

use mpio_engine::driver::Piece;

use batch::{Batch, Run};
pub(crate) use batch::{Buffer, end_of};

use crate::descriptor::Descriptor;

/// Moves one piece with blocking calls, and returns the offset that it reached.
#[inline]
pub(crate) fn move_one<B: Buffer>(file: &Descriptor, piece: Piece<B>) -> io::Result<u64> {
    Run::alone(file.as_fd(), piece, posix::finish)
}

pub(crate) fn move_all<B: Buffer>(
    file: &Descriptor,
    pieces: impl Iterator<Item = Piece<B>>,
) -> io::Result<u64> {
    let mut batch = Batch::new(&posix::Posix, B::DIRECTION);
    pieces.for_each(|piece| batch.push(0, file.as_fd(), piece));
    let mut ends = [u64::MAX];
    batch.execute(&mut ends).map_err(|batch::Failure { file: _file, error }| error)?;
    Ok(ends[0])
}
