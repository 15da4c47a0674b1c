//! Transfers that bypass the page cache.
//!
//! Only whole blocks do. The head and tail of a range go through the file's ordinary descriptor,
//! so nothing is read, modified and written, and ranks that share a block need no lock.

use std::io;

use mpio_base::Scratch;
use mpio_engine::driver::{Direction, Piece};
use rustix::fd::AsFd;

use super::batch::{Batch, Buffer, Failure, Mover, Port, cut};
use crate::direct::Direct;

const STAGING_LEN: usize = 16 << 20;

/// The direct way to one file, in one direction.
#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    port: Port<'a>,
    memory_alignment: u64,
    block: u64,
}

impl<'a> Route<'a> {
    /// `None` if transfers in this direction use the page cache.
    pub fn new(direct: &'a Direct, file: usize, direction: Direction) -> Option<Self> {
        let port = Port { file, fd: direct.fd.as_fd(), direct: true };
        Some(Self {
            port,
            memory_alignment: direct.memory_alignment,
            block: direct.block(direction)?,
        })
    }

    /// Adds what lies before `limit` to the batch, but for blocks whose memory is misaligned.
    pub fn divide<B: Buffer + 'a>(
        self,
        cached: Port<'a>,
        pieces: Vec<Piece<B>>,
        limit: u64,
        batch: &mut Batch<'a>,
        misaligned: &mut Vec<(Route<'a>, Piece<B>)>,
    ) {
        let mut pieces = pieces.into_iter();
        while let Some(range) = pieces.as_slice().chunk_by(|a, b| a.end() == b.offset).next() {
            let first = range[0].offset.next_multiple_of(self.block);
            let last = Piece::span(range).end.min(limit) / self.block * self.block;
            let count = range.len();
            for piece in pieces.by_ref().take(count) {
                let (head, rest) = cut(cut(piece, limit).0, first);
                let (body, tail) = cut(rest, last);
                batch.push(cached, head);
                if self.takes(&body) {
                    batch.push(self.port, body);
                } else if !body.bytes.as_ref().is_empty() {
                    misaligned.push((self, body));
                }
                batch.push(cached, tail);
            }
        }
    }

    fn takes(&self, piece: &Piece<impl Buffer>) -> bool {
        (piece.bytes.as_ref().as_ptr().addr() as u64).is_multiple_of(self.memory_alignment)
            && (piece.offset | piece.end()).is_multiple_of(self.block)
    }
}

/// Aligned memory that stands in for the user's.
#[derive(Default)]
pub(super) struct Staging(Scratch);

/// Adjacent pieces that make up whole blocks, and where they lie in the staging memory.
struct Load<'a, B> {
    route: Route<'a>,
    offset: u64,
    place: std::ops::Range<usize>,
    buffers: Vec<B>,
}

impl Staging {
    /// Moves pieces that [`Route::divide`] left over. Adjacent ones add up to whole blocks.
    pub fn transfer<B: Buffer>(
        &mut self,
        mover: &dyn Mover,
        pieces: Vec<(Route<'_>, Piece<B>)>,
        ends: &mut [u64],
    ) -> Result<(), Failure> {
        let mut loads: Vec<Load<'_, B>> = Vec::new();
        for (route, mut piece) in pieces {
            while piece.offset < piece.end() {
                let used = loads.last().map_or(0, |load| load.place.end);
                let joins = loads.last().is_some_and(|load| {
                    (load.route.port.file, load.offset + load.place.len() as u64)
                        == (route.port.file, piece.offset)
                });
                let start = if joins { used } else { used.next_multiple_of(route.block as usize) };
                if start == STAGING_LEN {
                    self.carry(mover, std::mem::take(&mut loads), ends)?;
                    continue;
                }
                if !joins {
                    loads.push(Load {
                        route,
                        offset: piece.offset,
                        place: start..start,
                        buffers: vec![],
                    });
                }
                let load = loads.last_mut().expect("a load was found or added");
                let room = piece.offset + (STAGING_LEN - start) as u64;
                let (front, rest) = cut(piece, room);
                load.place.end += front.bytes.as_ref().len();
                load.buffers.push(front.bytes);
                piece = rest;
            }
        }
        self.carry(mover, loads, ends)
    }

    fn carry<B: Buffer>(
        &mut self,
        mover: &dyn Mover,
        loads: Vec<Load<'_, B>>,
        ends: &mut [u64],
    ) -> Result<(), Failure> {
        let needed = loads.last().map_or(0, |load| load.place.end);
        let no_memory = |_| Failure { file: 0, error: io::ErrorKind::OutOfMemory.into() };
        let memory = self.0.get(needed as u64).map_err(no_memory)?;
        let mut batch = Batch::new(mover, B::DIRECTION);
        let (mut free, mut taken) = (&mut *memory, 0);
        for Load { route, offset, place, buffers } in &loads {
            let (front, rest) = free.split_at_mut(place.end - taken);
            let bytes = &mut front[place.start - taken..];
            buffers.iter().fold(0, |at, buffer| {
                let end = at + buffer.as_ref().len();
                buffer.before_transfer(&mut bytes[at..end]);
                end
            });
            batch.push(route.port, Piece { offset: *offset, bytes });
            (free, taken) = (rest, place.end);
        }
        batch.execute(ends)?;
        for Load { route, offset, place, buffers } in loads {
            let found = ends[route.port.file].saturating_sub(offset).min(place.len() as u64);
            let mut bytes = &memory[place][..found as usize];
            for mut buffer in buffers {
                let (front, rest) = bytes.split_at(buffer.as_ref().len().min(bytes.len()));
                buffer.after_transfer(front);
                bytes = rest;
            }
        }
        Ok(())
    }
}
