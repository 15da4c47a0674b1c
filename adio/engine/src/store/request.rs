//! The one interface of all layers of storage.

use std::{
    ops::Range,
    pin::Pin,
    task::{Context, Poll},
};

use mpio_base::{Bell, Result, block_on};

use crate::{
    access::Selection,
    driver::{Direction, Holder, Lock, MappedWindow, Piece, Writeback},
};

pub(crate) trait Layer: Send + Sync + 'static {
    /// Gives the number that the request names, and otherwise 0.
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a>;
}

/// The outcome of a request. One that could be served at once has cost no allocation.
#[must_use]
pub(crate) enum Completion<'a> {
    Done(Result<u64>),
    Pending(Pin<Box<dyn Future<Output = Result<u64>> + Send + 'a>>),
}

impl<'a> Completion<'a> {
    pub fn later(outcome: impl Future<Output = Result<u64>> + Send + 'a) -> Self {
        Self::Pending(Box::pin(outcome))
    }

    /// Calls `ended` when the request has, however that went.
    #[inline(always)]
    pub fn then(self, ended: impl FnOnce() + Send + 'a) -> Self {
        match self {
            Self::Done(_) => {
                ended();
                self
            }
            Self::Pending(future) => Self::later(async move {
                let outcome = future.await;
                ended();
                outcome
            }),
        }
    }

    /// That of a layer which blocks.
    #[inline(always)]
    pub fn done(self) -> Result<u64> {
        let Self::Done(outcome) = self else { unreachable!("the layer blocks instead of waiting") };
        outcome
    }

    #[inline(always)]
    pub fn wait(self, bell: impl FnOnce() -> &'a dyn Bell) -> Result<u64> {
        match self {
            Self::Done(outcome) => outcome,
            Self::Pending(future) => block_on(bell(), future),
        }
    }
}

impl Future for Completion<'_> {
    type Output = Result<u64>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<u64>> {
        match self.get_mut() {
            Self::Done(outcome) => Poll::Ready(std::mem::replace(outcome, Ok(0))),
            Self::Pending(future) => future.as_mut().poll(context),
        }
    }
}

/// Unless it says more, a request means what the [`Driver`](crate::driver::Driver)'s call of that
/// name does.
pub(crate) enum Request<'a, 'b> {
    /// Gives how many bytes lay before the end of the file.
    Read(&'a mut [Piece<&'b mut [u8]>]),
    Reread(Piece<&'a mut [u8]>),
    Write(&'a [Piece<&'b [u8]>], Advice),
    /// Gives 1 if the window was copied. The advice is for a write.
    Map(&'a MappedWindow, Writeback, &'a mut (dyn FnMut(*mut u8, u64) + Send + 'b)),
    Size,
    Resize(u64),
    Allocate(u64),
    Sync,
    /// The consistency layer gives 1 if the rank has written since its last such request.
    Flush,
    /// The same, but it leaves that answer to the next flush.
    Push,
    /// The consistency layer puts it off until the next read.
    Refresh,
    /// That layer makes this one instead if nothing has called for a refresh since the open.
    RefreshAtOpen,
    Evict,
    Close,
    /// Gives 1 if the storage takes it up.
    Announce(Direction, Vec<Range<u64>>),

    /// The consistency layer waits for the lock, and the rank then reads and writes the range
    /// atomically. The layers below only try, and give 1 if they got it.
    Lock(Range<u64>, Lock),
    Unlock(Range<u64>),
    FindHolder(Range<u64>, Lock, &'a mut Option<Holder>),

    /// Reads, modifies and writes. It gives 1 if it did, and 0 if the blocks are to be written one
    /// by one, as they always are unless the consistency layer can make it safe.
    Modify(&'a Patch<'a>),
    /// Gives up the lease, because other ranks are about to read, modify and write.
    Yield,
    /// Locks a range for the ranks of a collective write, and gives 1 if it lies beyond the end of
    /// the file. Its holes are then known to be empty. Otherwise it keeps no lock.
    Fence(Range<u64>),
    /// Gives that lock up, if the rank has it.
    Unfence,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Advice {
    /// Every byte from the first of this write up to this offset will be written, unless it is 0.
    pub dense_until: u64,
    pub writeback: Writeback,
    /// Whether a [fence](Request::Fence) covers it, so that it needs no lock of its own.
    pub is_fenced: bool,
}

/// Blocks that lie close together, and their new bytes.
pub(crate) struct Patch<'a> {
    pub selection: &'a Selection,
    pub stream: Range<u64>,
    pub blocks: u64,
    pub bytes: &'a [u8],
    pub advice: Advice,
}
