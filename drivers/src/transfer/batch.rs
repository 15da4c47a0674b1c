//! Pieces joined into runs, each of which one system call or ring entry can move.

use std::{
    io,
    marker::PhantomData,
    mem,
    os::fd::{AsRawFd, BorrowedFd, RawFd},
};

use libc::iovec;
use mpio_engine::driver::{Direction, Piece};

/// The most slices that Linux takes in one call.
const MAX_SLICES: usize = libc::UIO_MAXIOV as usize;

/// Memory for a transfer: `&mut [u8]` is read into, and `&[u8]` is written from.
pub(crate) trait Buffer: AsRef<[u8]> + Sized {
    const DIRECTION: Direction;

    /// The memory, if it is for a read.
    fn for_reading(&mut self) -> Option<&mut [u8]> {
        None
    }

    fn split(self, at: usize) -> (Self, Self);

    fn into_raw(self) -> iovec;

    /// Copies to the buffer that stands in for this one, if it is to be written.
    fn before_transfer(&self, _stand_in: &mut [u8]) {}

    /// Copies from the buffer that stood in for this one, if it was read.
    fn after_transfer(&mut self, _stand_in: &[u8]) {}
}

impl Buffer for &mut [u8] {
    const DIRECTION: Direction = Direction::Read;

    fn for_reading(&mut self) -> Option<&mut [u8]> {
        Some(self)
    }

    fn split(self, at: usize) -> (Self, Self) {
        self.split_at_mut(at)
    }

    fn into_raw(self) -> iovec {
        iovec { iov_base: self.as_mut_ptr().cast(), iov_len: self.len() }
    }

    fn after_transfer(&mut self, stand_in: &[u8]) {
        self[..stand_in.len()].copy_from_slice(stand_in);
    }
}

impl Buffer for &[u8] {
    const DIRECTION: Direction = Direction::Write;

    fn split(self, at: usize) -> (Self, Self) {
        self.split_at(at)
    }

    fn into_raw(self) -> iovec {
        iovec { iov_base: self.as_ptr().cast_mut().cast(), iov_len: self.len() }
    }

    fn before_transfer(&self, stand_in: &mut [u8]) {
        stand_in.copy_from_slice(self);
    }
}

/// Divides a piece at a file offset, which may lie outside it.
pub(crate) fn cut<B: Buffer>(piece: Piece<B>, at: u64) -> (Piece<B>, Piece<B>) {
    let at = at.clamp(piece.offset, piece.end());
    let (front, back) = piece.bytes.split((at - piece.offset) as usize);
    (Piece { offset: piece.offset, bytes: front }, Piece { offset: at, bytes: back })
}

/// One descriptor of one of a transfer's files.
#[derive(Clone, Copy)]
pub(crate) struct Port<'a> {
    /// The file's index.
    pub file: usize,
    pub fd: BorrowedFd<'a>,
    /// Whether the descriptor bypasses the page cache.
    pub direct: bool,
}

impl<'a> Port<'a> {
    pub fn cached(file: usize, fd: BorrowedFd<'a>) -> Self {
        Self { file, fd, direct: false }
    }
}

/// What is left to move of one range of a file. Its slices are borrowed for `'a`, exclusively if
/// it is a read.
pub(crate) struct Run<'a> {
    pub port: Port<'a>,
    direction: Direction,
    offset: u64,
    slices: &'a mut [iovec],
    outcome: Option<io::Result<()>>,
}

// SAFETY: the pointers stand for borrowed bytes, which may go to another thread.
unsafe impl Send for Run<'_> {}

impl<'a> Run<'a> {
    /// One that needs no batch, and so no allocation.
    #[inline(always)]
    pub(super) fn alone(
        fd: BorrowedFd<'a>,
        direction: Direction,
        (offset, slice): (u64, &'a mut iovec),
    ) -> Self {
        let (port, slices) = (Port::cached(0, fd), std::slice::from_mut(slice));
        Self { port, direction, offset, slices, outcome: None }
    }

    /// The offset that it has reached.
    #[inline(always)]
    pub(super) fn end(self) -> io::Result<u64> {
        self.outcome.unwrap_or(Ok(())).map(|()| self.offset)
    }

    pub fn fd(&self) -> RawFd {
        self.port.fd.as_raw_fd()
    }

    pub fn direction(&self) -> Direction {
        self.direction
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn slices(&self) -> &[iovec] {
        self.slices
    }

    pub fn remaining(&self) -> usize {
        self.slices.iter().map(|slice| slice.iov_len).sum()
    }

    /// Takes the result of one attempt, and says whether another is needed.
    #[inline]
    pub fn advance(&mut self, result: io::Result<usize>) -> bool {
        self.outcome = match result {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => None,
            Err(error) => Some(Err(error)),
            Ok(0) if self.direction == Direction::Read => Some(Ok(())),
            Ok(0) => Some(Err(io::Error::new(io::ErrorKind::WriteZero, "the file took no bytes"))),
            Ok(moved) => {
                self.skip(moved);
                self.slices.is_empty().then_some(Ok(()))
            }
        };
        self.outcome.is_none()
    }

    #[inline]
    fn skip(&mut self, mut moved: usize) {
        self.offset += moved as u64;
        while let Some(first) = self.slices.first_mut() {
            if moved < first.iov_len {
                first.iov_base = first.iov_base.wrapping_byte_add(moved);
                first.iov_len -= moved;
                break;
            }
            moved -= first.iov_len;
            self.slices = &mut mem::take(&mut self.slices)[1..];
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Some(Err(_)))
    }
}

/// A way of moving bytes.
pub(crate) trait Mover: Send + Sync {
    /// Advances the runs, in any order, until each is finished or one has failed.
    fn execute(&self, runs: &mut [Run<'_>]);

    /// The most bytes to put in one run: a power of two, and at least any file's alignment.
    fn longest_run(&self, direction: Direction) -> u64;
}

/// An error, and the index of the file that had it.
#[derive(Debug)]
pub(crate) struct Failure {
    pub file: usize,
    pub error: io::Error,
}

/// A run while it is still growing.
struct Draft<'a> {
    port: Port<'a>,
    start: u64,
    end: u64,
    slices: usize,
}

/// Transfers in one direction, on files and memory that are borrowed for `'a`.
pub(crate) struct Batch<'a> {
    mover: &'a dyn Mover,
    direction: Direction,
    longest_run: u64,
    drafts: Vec<Draft<'a>>,
    slices: Vec<iovec>,
    borrowed: PhantomData<&'a mut [u8]>,
}

impl<'a> Batch<'a> {
    pub fn new(mover: &'a dyn Mover, direction: Direction) -> Self {
        let (longest_run, drafts, slices) = (mover.longest_run(direction), Vec::new(), Vec::new());
        Self { mover, direction, longest_run, drafts, slices, borrowed: PhantomData }
    }

    pub fn push<B: Buffer + 'a>(&mut self, port: Port<'a>, mut piece: Piece<B>) {
        assert!(B::DIRECTION == Direction::Read || self.direction == Direction::Write);
        while piece.offset < piece.end() {
            let joins = self.drafts.last().is_some_and(|last| {
                (last.port.fd.as_raw_fd(), last.end) == (port.fd.as_raw_fd(), piece.offset)
                    && last.slices < MAX_SLICES
                    && last.end - last.start < self.longest_run
            });
            if !joins {
                let start = piece.offset;
                self.drafts.push(Draft { port, start, end: start, slices: 0 });
            }
            let draft = self.drafts.last_mut().expect("a draft was found or added");
            let (front, rest) = cut(piece, draft.start.saturating_add(self.longest_run));
            draft.end = rest.offset;
            draft.slices += 1;
            self.slices.push(front.bytes.into_raw());
            piece = rest;
        }
    }

    /// Moves everything. Where a read meets the end of file `i`, it lowers `ends[i]` to there.
    pub fn execute(mut self, ends: &mut [u64]) -> Result<(), Failure> {
        let (direction, mut rest) = (self.direction, &mut self.slices[..]);
        let runs = self.drafts.iter().map(|&Draft { port, start, slices, .. }| {
            let slices = rest.split_off_mut(..slices).expect("each draft counted its slices");
            Run { port, direction, offset: start, slices, outcome: None }
        });
        let mut runs: Vec<_> = runs.collect();
        if !runs.is_empty() {
            self.mover.execute(&mut runs);
        }
        // A failure leaves other runs unfinished, and is the one to report.
        runs.sort_by_key(|run| !run.has_failed());
        for Run { port: Port { file, .. }, offset, slices, outcome, .. } in runs {
            let outcome =
                outcome.unwrap_or_else(|| Err(io::Error::other("the transfer was cut off")));
            outcome.map_err(|error| Failure { file, error })?;
            if !slices.is_empty() {
                ends[file] = ends[file].min(offset);
            }
        }
        Ok(())
    }
}
