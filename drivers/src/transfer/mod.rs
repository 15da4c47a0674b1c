//! Moving bytes between memory and open files.

mod batch;
mod direct;
mod growing;
mod posix;
mod tokio;
mod uring;

use std::io;

use mpio_engine::{
    driver::{Direction, Piece},
    hints::{Hints, Value},
};

use batch::{Batch, Mover, Port, Run};
pub(crate) use batch::{Buffer, Failure, cut};
use direct::{Route, Staging};
use posix::Posix;

use crate::{
    choice::{Choice, Kind},
    descriptor::Descriptor,
    hints::{DIRECT_READ, DIRECT_WRITE, URING_DEPTH},
};

/// Moves one piece through the page cache, and returns the offset that it reached.
///
/// This path is inlined, since each function around a small system call adds to its time.
#[inline(always)]
pub(crate) fn move_one<B: Buffer>(file: &Descriptor, piece: Piece<B>) -> io::Result<u64> {
    if B::DIRECTION == Direction::Write {
        file.check_limit(piece.offset..piece.end())?;
    }
    let (fd, slice) = (file.for_transfer(B::DIRECTION), &mut piece.bytes.into_raw());
    let mut run = Run::alone(fd, B::DIRECTION, (piece.offset, slice));
    posix::finish(&mut run);
    run.end()
}

pub(crate) fn reborrow<'a>(piece: &'a mut Piece<&mut [u8]>) -> Piece<&'a mut [u8]> {
    Piece { offset: piece.offset, bytes: piece.bytes }
}

pub(crate) fn share<'a>(piece: &Piece<&'a [u8]>) -> Piece<&'a [u8]> {
    Piece { offset: piece.offset, bytes: piece.bytes }
}

/// How many bytes of the pieces lie before a file offset.
pub(crate) fn bytes_before<B: AsRef<[u8]>>(pieces: &[Piece<B>], end: u64) -> u64 {
    pieces.iter().map(|piece| piece.end().min(end).saturating_sub(piece.offset)).sum()
}

/// One driver's means of moving bytes.
pub(crate) struct Transfer {
    /// `Posix`, `Uring` or `TokioUring`.
    pub kind: Kind,
    depth: u32,
    longest_read: u64,
    mover: Box<dyn Mover>,
}

impl Transfer {
    /// The ring that the user chose, if any. A hint for one that is forbidden gives `None`.
    pub fn chosen(choice: Choice, hints: &Hints) -> io::Result<Option<Self>> {
        match choice {
            Choice::Hint(kind @ (Kind::Uring | Kind::TokioUring)) => {
                Ok(Self::ring(kind, hints).ok())
            }
            Choice::Prefix(kind @ (Kind::Uring | Kind::TokioUring)) => {
                Self::ring(kind, hints).map(Some).map_err(|error| {
                    let message = format!(
                        "the {} driver needs io_uring, which is not available here: {error}",
                        kind.name()
                    );
                    io::Error::new(io::ErrorKind::Unsupported, message)
                })
            }
            _ => Ok(None),
        }
    }

    /// A ring keeps a disk busy, but only adds to the cost of reaching the page cache. A profiler
    /// cannot see its requests.
    pub fn best_for(files: &[Descriptor], choice: Choice, hints: &Hints) -> Self {
        let direct = files.iter().any(|file| file.direct.is_some());
        let ring = direct && !choice.is_generic() && !mpio_engine::hints::is_profiled();
        ring.then(|| Self::ring(Kind::Uring, hints).ok())
            .flatten()
            .unwrap_or_else(|| Self::new(Kind::Posix, 1, Box::new(Posix::for_files(files))))
    }

    fn ring(kind: Kind, hints: &Hints) -> io::Result<Self> {
        let depth = hints.number(URING_DEPTH.key()).unwrap_or(1) as u32;
        let mover: Box<dyn Mover> = match kind {
            Kind::TokioUring => Box::new(tokio::Tokio::start(depth)?),
            _ => Box::new(uring::Uring::new(depth)?),
        };
        Ok(Self::new(kind, depth, mover))
    }

    fn new(kind: Kind, depth: u32, mover: Box<dyn Mover>) -> Self {
        let longest_read = mover.longest_run(Direction::Read);
        Self { kind, depth, longest_read, mover }
    }

    /// Whether [`move_one`] may stand in for [`Transfer::run`] with this piece of this file.
    #[inline]
    pub fn is_simple<B: Buffer>(&self, file: &Descriptor, piece: &Piece<B>) -> bool {
        let is_plain = B::DIRECTION == Direction::Write
            || piece.bytes.as_ref().len() as u64 <= self.longest_read
                && !file.system().misreads_past_the_end();
        self.kind == Kind::Posix && file.direct.is_none() && is_plain
    }

    /// Moves the pieces of `lists[i]`, which ascend, to or from `files[i]`. Returns for each file
    /// the offset from which reading found nothing, or `u64::MAX`.
    pub fn run<B: Buffer>(
        &self,
        files: &[Descriptor],
        lists: impl IntoIterator<Item = Vec<Piece<B>>>,
    ) -> Result<Vec<u64>, Failure> {
        if B::DIRECTION == Direction::Write
            || !files.iter().any(|file| file.system().misreads_past_the_end())
        {
            return self.run_at_once(files, lists);
        }
        let read = |(index, (file, mut pieces)): (usize, (_, Vec<Piece<B>>))| {
            let pieces = pieces.iter_mut().filter_map(|piece| {
                Some(Piece { offset: piece.offset, bytes: piece.bytes.for_reading()? })
            });
            self.read_within(file, pieces.collect()).map_err(|error| Failure { file: index, error })
        };
        files.iter().zip(lists).enumerate().map(read).collect()
    }

    fn run_at_once<B: Buffer>(
        &self,
        files: &[Descriptor],
        lists: impl IntoIterator<Item = Vec<Piece<B>>>,
    ) -> Result<Vec<u64>, Failure> {
        let mut ends = vec![u64::MAX; files.len()];
        let must_block = files.iter().map(Descriptor::system).any(|system| {
            system.minds_interruptions()
                || B::DIRECTION == Direction::Write && system.truncates_after_failure()
        });
        let mover: &dyn Mover = if must_block { &Posix::for_files(files) } else { &*self.mover };
        let mut batch = Batch::new(mover, B::DIRECTION);
        let mut misaligned = Vec::new();
        for (index, (file, pieces)) in files.iter().zip(lists).enumerate() {
            let Some(end) = pieces.last().map(Piece::end) else { continue };
            let failure = |error| Failure { file: index, error };
            if B::DIRECTION == Direction::Write {
                file.check_limit(pieces[0].offset..end).map_err(failure)?;
            }
            let cached = Port::cached(index, file.for_transfer(B::DIRECTION));
            let Some(route) =
                file.direct.as_ref().and_then(|it| Route::new(it, index, B::DIRECTION))
            else {
                pieces.into_iter().for_each(|piece| batch.push(cached, piece));
                continue;
            };
            if B::DIRECTION == Direction::Read {
                // A direct read would fill the memory to the end of the file's last block.
                let size = file.size().map_err(failure)?;
                ends[index] = if size < end { size } else { u64::MAX };
            }
            route.divide(cached, pieces, ends[index], &mut batch, &mut misaligned);
        }
        batch.execute(&mut ends)?;
        if !misaligned.is_empty() {
            Staging::default().transfer(&*self.mover, misaligned, &mut ends)?;
        }
        Ok(ends)
    }

    pub fn report(&self, files: &[Descriptor], hints: &mut Hints) {
        for (key, direction) in
            [(DIRECT_READ.key(), Direction::Read), (DIRECT_WRITE.key(), Direction::Write)]
        {
            let direct = |file: &Descriptor| file.direct.as_ref()?.block(direction);
            hints.settle(key, Some(Value::Flag(files.iter().all(|file| direct(file).is_some()))));
        }
        if self.kind != Kind::Posix {
            hints.insert(URING_DEPTH.key(), Value::Number(self.depth.into()));
        }
    }
}

#[cfg(test)]
mod tests;
