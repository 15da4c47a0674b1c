//! The layer that keeps what was read, and reads ahead, if the hint `mpio_read_ahead` asks for it.
//!
//! It serves a read only while the file's [`Stamp`] is what it was before the bytes were fetched.
//! It keeps neither the end of the file nor a failure: such a read goes to the storage as it is.

mod extents;
mod guess;

use std::{
    mem,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use extents::{Blocks, Extents, Fetch};
use guess::Guess;
use mpio_base::{Comm, Progress, until};
use parking_lot::Mutex;

use super::{Completion, Layer, Request};
use crate::{
    cache::{Inode, Process, Stamp},
    driver::{Direction, Piece, Profile},
};

/// So that a program which polls a file sees another rank's write in the end.
const LIFETIME: Duration = Duration::from_secs(3);

pub(super) struct ReadAhead<L> {
    below: Arc<L>,
    inode: Arc<Inode>,
    cache: Option<Arc<ReadCache>>,
}

pub(crate) struct ReadCache {
    process: Arc<Process>,
    comm: Weak<dyn Comm>,
    progress: Arc<Progress>,
    /// The most memory for all files of the process.
    limit: u64,
    /// Accesses in atomic mode that are under way. Meanwhile all reads go to the storage.
    locks: AtomicUsize,
    /// Fetches in the background.
    tasks: AtomicUsize,
    state: Mutex<State>,
}

struct State {
    stamp: Stamp,
    since: Duration,
    /// Whether a read has been made since then.
    has_read: bool,
    /// Whether a read waits for another's fetch. Waking threads in vain would cost more than a small read.
    is_awaited: bool,
    extents: Extents,
    guess: Guess,
}

impl<L: Layer> ReadAhead<L> {
    pub fn new(below: Arc<L>, inode: Arc<Inode>, cache: Option<Arc<ReadCache>>) -> Self {
        Self { below, inode, cache }
    }

    #[inline(never)]
    fn through<'a>(
        &'a self,
        cache: &'a Arc<ReadCache>,
        request: Request<'a, '_>,
    ) -> Completion<'a> {
        match request {
            Request::Read(pieces) => return self.read(cache, pieces),
            Request::Lock(..) => _ = cache.locks.fetch_add(1, SeqCst),
            Request::Unlock(_) => _ = cache.locks.fetch_sub(1, SeqCst),
            Request::Refresh | Request::Sync => self.inode.note_change(),
            Request::Close if cache.tasks.load(SeqCst) == 0 => {
                cache.state.lock().extents = Extents::default();
            }
            Request::Close => {
                return Completion::later(async move {
                    until(|| (cache.tasks.load(SeqCst) == 0).then_some(())).await;
                    self.through(cache, request).await
                });
            }
            _ => {}
        }
        self.below.submit(request)
    }

    fn read<'a>(
        &'a self,
        cache: &'a Arc<ReadCache>,
        pieces: &'a mut [Piece<&mut [u8]>],
    ) -> Completion<'a> {
        let (span, len) =
            (Piece::span(pieces), pieces.iter().map(|it| it.bytes.len() as u64).sum());
        let mut state = cache.state.lock();
        if !(self.validate(cache, &mut state) && state.guess.is_worth_keeping(&span, len)) {
            drop(state);
            return self.below.submit(Request::Read(pieces));
        }
        let State { extents, guess, .. } = &mut *state;
        let gap = extents.gap_in(&span);
        guess.note(&span, gap.is_none());
        let own = gap.and_then(|gap| cache.begin(guess.around(gap, extents), extents));
        let awaited = extents.copy(pieces).is_none().then(|| extents.part(&span));
        if let Some(blocks) = guess.next(extents).filter(|_| cache.progress.start().is_ok()) {
            cache.begin(blocks, extents).into_iter().for_each(|it| self.fill_later(cache, it));
        }
        let Some(awaited) = awaited else { return Completion::Done(Ok(len)) };
        Completion::later(async move {
            if let Some(own) = own {
                own.fill(&*self.below).await;
                if mem::take(&mut cache.state.lock().is_awaited) {
                    cache.progress.wake();
                }
            }
            until(|| {
                let (mut state, are_filled) = (cache.state.lock(), awaited.are_filled());
                state.is_awaited |= !are_filled;
                are_filled.then_some(())
            })
            .await;
            match awaited.copy(pieces) {
                Some(()) => Ok(len),
                None => self.below.submit(Request::Read(pieces)).await,
            }
        })
    }

    /// Drops what may be stale, and says whether this read may use the cache. Where it may be the
    /// only one before the next message, it fetches nothing that it does not need.
    fn validate(&self, cache: &ReadCache, state: &mut State) -> bool {
        let stamp = self.inode.stamp();
        let now = if stamp.is_guaranteed() { state.since } else { cache.progress.now() };
        if stamp != state.stamp || now > state.since + LIFETIME {
            // The client too may have kept bytes that only this layer has asked for.
            if !mem::take(&mut state.extents).is_empty() {
                let _ = self.below.submit(Request::Refresh).done();
            }
            (state.stamp, state.since, state.has_read) = (stamp, now, false);
        }
        let sees_messages = || cache.comm.upgrade().is_some_and(|comm| comm.sees_messages());
        let is_safe = stamp.is_guaranteed()
            || mem::replace(&mut state.has_read, true)
                && (!state.extents.is_empty() || sees_messages());
        is_safe && cache.locks.load(SeqCst) == 0
    }

    fn fill_later(&self, cache: &Arc<ReadCache>, fetch: Arc<Fetch>) {
        let (below, file) = (Arc::clone(&self.below), Arc::clone(cache));
        cache.tasks.fetch_add(1, SeqCst);
        cache.progress.spawn(async move {
            fetch.fill(&*below).await;
            drop((fetch, below));
            file.tasks.fetch_sub(1, SeqCst);
            file.progress.wake();
        });
    }
}

impl<L: Layer> Layer for ReadAhead<L> {
    #[inline(always)]
    fn submit<'a>(&'a self, request: Request<'a, '_>) -> Completion<'a> {
        let changes = match &request {
            Request::Write(..) | Request::Modify(_) | Request::Resize(_) => true,
            Request::Map(window, ..) => window.direction == Direction::Write,
            _ => false,
        };
        match &self.cache {
            _ if changes => self.below.submit(request).then(|| self.inode.note_change()),
            Some(cache) => self.through(cache, request),
            None => self.below.submit(request),
        }
    }
}

impl ReadCache {
    pub(super) fn new(
        inode: &Inode,
        comm: &Arc<dyn Comm>,
        profile: Profile,
        limit: u64,
    ) -> Arc<Self> {
        let (stamp, since, has_read, is_awaited, extents) = Default::default();
        let state = State {
            stamp,
            since,
            has_read,
            is_awaited,
            extents,
            guess: Guess::new(profile, limit),
        };
        let cache = Arc::new(Self {
            process: Arc::clone(&inode.process),
            comm: Arc::downgrade(comm),
            progress: Arc::clone(comm.progress()),
            limit,
            locks: 0.into(),
            tasks: 0.into(),
            state: state.into(),
        });
        let mut readers = inode.process.readers.lock();
        readers.retain(|reader| reader.strong_count() > 0);
        readers.push(Arc::downgrade(&cache));
        cache
    }

    /// Makes room for some blocks, at the cost of other files first.
    fn begin(&self, blocks: Blocks, extents: &mut Extents) -> Option<Arc<Fetch>> {
        while !self.process.read_ahead.reserve(blocks.cost(), self.limit) {
            let others =
                Vec::from_iter(self.process.readers.lock().iter().filter_map(Weak::upgrade));
            let shrinks = |it: &&Arc<Self>| {
                it.state.try_lock().is_some_and(|mut it| it.extents.drop_oldest())
            };
            if others.iter().filter(shrinks).count() == 0 && !extents.drop_oldest() {
                return None;
            }
        }
        Some(extents.add(blocks, &self.process))
    }
}
