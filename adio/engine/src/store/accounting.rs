//! The layer that counts and times each request.

use std::slice;

use super::{Completion, Layer, Request};
use crate::{
    driver::{Direction, Piece},
    observe::{Observer, Timer, stats::Counter},
};

pub(super) struct Accounting<L> {
    below: L,
    observer: Observer,
}

impl<L> Accounting<L> {
    pub fn new(below: L, observer: Observer) -> Self {
        Self { below, observer }
    }

    /// Pieces that are adjacent in the file make one request.
    #[inline(always)]
    fn transfer<B: AsRef<[u8]>>(&self, way: Direction, pieces: &[Piece<B>]) -> Option<Timer<'_>> {
        let requests = pieces.chunk_by(|first, second| first.end() == second.offset).count();
        self.observer.count(Counter::SystemCalls, requests as u64);
        self.observer.time_transfer(way, Piece::span(pieces))
    }
}

impl<L: Layer> Layer for Accounting<L> {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        let observer = &self.observer;
        let _timer = match request {
            Request::Read(ref pieces) => self.transfer(Direction::Read, pieces),
            Request::Reread(ref piece) => self.transfer(Direction::Read, slice::from_ref(piece)),
            Request::Write(pieces, _) => self.transfer(Direction::Write, pieces),
            Request::Map(window, writeback, copy) => {
                // The copy has a timer of its own.
                let mut timer = observer.time_transfer(window.direction, window.span.clone());
                let mut copy = |memory, offset| {
                    observer.count(Counter::SystemCalls, 1);
                    drop(timer.take());
                    copy(memory, offset);
                };
                let copied = self.below.submit(Request::Map(window, writeback, &mut copy)).done();
                timer.into_iter().for_each(Timer::cancel);
                return Completion::Done(copied);
            }
            Request::Size | Request::Evict | Request::Close | Request::Announce(..) => None,
            _ => {
                observer.count(Counter::SystemCalls, 1);
                observer.time(Counter::Io)
            }
        };
        Completion::Done(self.below.submit(request).done())
    }
}
