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
}

/// A read or a write that is under way.
struct Transfer<'a> {
    direction: Direction,
    requests: u64,
    bytes: u64,
    _timer: Option<Timer<'a>>,
}

impl<'a> Transfer<'a> {
    /// Pieces that are adjacent in the file make one request.
    #[inline(always)]
    fn of<B: AsRef<[u8]>>(
        direction: Direction,
        pieces: &[Piece<B>],
        observer: &'a Observer,
    ) -> Self {
        let requests = pieces.chunk_by(|first, second| first.end() == second.offset).count() as u64;
        observer.count(Counter::SystemCalls, requests);
        let bytes = pieces.iter().map(|piece| piece.bytes.as_ref().len() as u64).sum();
        Self {
            direction,
            requests,
            bytes,
            _timer: observer.time_transfer(direction, Piece::span(pieces)),
        }
    }
}

impl<L: Layer> Layer for Accounting<L> {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        let observer = &self.observer;
        let mut _timer = None;
        let transfer = match request {
            Request::Read(ref pieces) => Some(Transfer::of(Direction::Read, pieces, observer)),
            Request::Reread(ref piece) => {
                Some(Transfer::of(Direction::Read, slice::from_ref(piece), observer))
            }
            Request::Write(pieces, _) => Some(Transfer::of(Direction::Write, pieces, observer)),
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
                _timer = observer.time(Counter::Io);
                None
            }
        };
        let outcome = self.below.submit(request).done();
        if let (Some(Transfer { direction, requests, bytes, .. }), Ok(read)) = (transfer, &outcome)
        {
            let bytes = if direction == Direction::Read { *read } else { bytes };
            observer.note_transfer(direction, requests, bytes);
        }
        Completion::Done(outcome)
    }
}
