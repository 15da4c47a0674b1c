//! The layer that chooses which thread makes a request: the caller's if it may block for that long,
//! and otherwise a worker's.

use std::{pin::pin, sync::Arc, task::Poll};

use mpio_base::{Progress, Result, poll_once};

use super::{Layer, Request};
use crate::driver::{Cache, Piece, Profile};

pub(super) struct Dispatch<L> {
    below: L,
    progress: Arc<Progress>,
    /// A transfer of this size is a short copy to or from the page cache, which any thread can afford.
    short: u64,
}

impl<L: Layer> Dispatch<L> {
    pub fn new(below: L, progress: Arc<Progress>, profile: &Profile) -> Self {
        let short = if profile.cache == Cache::Local { profile.best_size } else { 0 };
        Self { below, progress, short }
    }

    fn is_short(&self, request: &Request<'_, '_>) -> bool {
        match request {
            Request::Read([Piece { bytes, .. }]) => bytes.len() as u64 <= self.short,
            Request::Write([Piece { bytes, .. }], _) => bytes.len() as u64 <= self.short,
            Request::Lock(..) | Request::Unlock(_) | Request::FindHolder(..) => self.short > 0,
            _ => false,
        }
    }

    #[inline(always)]
    fn block_for(&self, request: Request<'_, '_>) -> Result<u64> {
        match poll_once(pin!(self.below.submit(request))) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => unreachable!("the layers below block instead of waiting"),
        }
    }
}

impl<L: Layer> Layer for Dispatch<L> {
    #[inline(always)]
    async fn submit(&self, request: Request<'_, '_>) -> Result<u64> {
        if self.is_short(&request) || self.progress.may_block() {
            return self.block_for(request);
        }
        Box::pin(self.progress.run(|| self.block_for(request))).await
    }
}
