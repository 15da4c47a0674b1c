//! The layer that chooses which thread makes a request: the caller's if it may block for that long,
//! and otherwise a worker's.

use std::sync::Arc;

use mpio_base::Progress;

use super::{Completion, Layer, Request};
use crate::driver::{Piece, Profile};

pub(super) struct Dispatch<L> {
    below: L,
    progress: Arc<Progress>,
    profile: Profile,
}

impl<L: Layer> Dispatch<L> {
    pub fn new(below: L, progress: Arc<Progress>, profile: &Profile) -> Self {
        Self { below, progress, profile: *profile }
    }

    #[inline(always)]
    fn is_short(&self, request: &Request<'_, '_>) -> bool {
        let profile = &self.profile;
        match request {
            Request::Read(pieces) => profile.is_short(cost(pieces)),
            Request::Write(pieces, _) => profile.is_short(cost(pieces)),
            Request::Map(window, ..) => profile.is_short((window.span.end - window.span.start, 1)),
            Request::Lock(..) | Request::Unlock(_) | Request::FindHolder(..) => {
                profile.is_short((0, 1))
            }
            _ => false,
        }
    }
}

impl<L: Layer> Layer for Dispatch<L> {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        if self.is_short(&request) || self.progress.may_block() {
            return self.below.submit(request);
        }
        Completion::later(self.progress.run(|| self.perform(request)))
    }
}

impl<L: Layer> Dispatch<L> {
    #[inline(never)]
    fn perform(&self, request: Request<'_, '_>) -> mpio_base::Result<u64> {
        self.below.submit(request).done()
    }
}

/// The bytes of some pieces, and how many they are.
#[inline(always)]
fn cost<B: AsRef<[u8]>>(pieces: &[Piece<B>]) -> (u64, u64) {
    (pieces.iter().map(|piece| piece.bytes.as_ref().len() as u64).sum(), pieces.len() as u64)
}
