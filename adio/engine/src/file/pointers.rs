//! The individual and the shared file pointer. Both count etypes of the view.
//!
//! The shared one is an atomic counter in the memory of rank 0's node. Ranks of other nodes ask the
//! progress thread of rank 0 to advance it for them. Where that thread may not use the MPI
//! library, all ranks count in a [`PointerFile`] instead.

use std::sync::{
    Arc,
    atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Acquire, SeqCst},
    },
};

use mpio_base::{Class, Error, Result, Segment, Tag, block_on, until, wire};
use mpio_record::Action;
pub use mpio_record::Whence;

use super::{File, Operation, pointer_file::PointerFile};
use crate::{
    collective::{Collective, Pointer},
    group::{Alike, All, Routine, Rule, Topic},
    store::Request,
};

pub(super) struct SharedPointer {
    /// Only the node of rank 0 has it.
    counter: Option<Arc<Segment>>,
    pub file: Option<PointerFile>,
    /// A reply does not say which call asked, so they ask in the order of their tickets.
    tickets: AtomicU64,
    answered: AtomicU64,
    /// Ordered calls in the background, which move it before any later call does.
    pub ordered_calls: AtomicUsize,
}

fn counter(segment: &Segment) -> &AtomicU64 {
    &segment.words(0, 1)[0]
}

/// Returns where the counter stood. It stops at the largest offset, where every access is refused,
/// instead of wrapping around to the start of the file.
fn advance(counter: &AtomicU64, etypes: i64) -> i64 {
    let moved = |position: u64| Some((position as i64).saturating_add(etypes) as u64);
    let (Ok(before) | Err(before)) = counter.fetch_update(SeqCst, SeqCst, moved);
    before as i64
}

impl SharedPointer {
    /// The bytes that it takes at the start of a segment: a word on cache lines of its own.
    pub const SIZE: usize = 128;

    pub fn initialise(memory: &Segment, position: i64) {
        counter(memory).store(position as u64, SeqCst);
    }

    pub fn new(counter: Option<Arc<Segment>>, file: Option<PointerFile>) -> Self {
        let (tickets, answered, ordered_calls) = Default::default();
        Self { counter, file, tickets, answered, ordered_calls }
    }

    fn counter(&self) -> &AtomicU64 {
        counter(self.counter.as_ref().expect("this rank is on the node of rank 0"))
    }

    /// Rank 0's part in moving the pointer, which it does before the other ranks go on.
    pub fn set(&self, position: i64) {
        self.counter().store(position as u64, SeqCst);
    }
}

impl Pointer for SharedPointer {
    fn has_moved(&self) -> bool {
        self.file.as_ref().is_some_and(PointerFile::has_moved)
    }

    fn claim(&self, etypes: i64, has_moved: bool) -> Result<i64> {
        match &self.file {
            Some(file) if has_moved => file.advance(0),
            Some(file) => Ok(file.start()),
            None => Ok(advance(self.counter(), etypes)),
        }
    }

    fn follow(&self, position: i64) {
        self.file.iter().for_each(|file| file.restart(position));
    }
}

impl File {
    pub fn position(&self) -> Result<i64> {
        self.local("get_position in", || {
            self.check_seeking().map(|()| self.0.cursor.lock().position)
        })
    }

    pub fn seek(&self, offset: i64, whence: Whence) -> Result<()> {
        let seek = || {
            self.check_seeking()?;
            let current = self.0.cursor.lock().position;
            let size = if whence == Whence::End { self.current_size()? } else { 0 };
            let target = self.target((current, size), offset, whence)?;
            let mut cursor = self.0.cursor.lock();
            (cursor.position, cursor.excess) = (target, 0);
            Ok(())
        };
        let action = || Action::Seek(self.0.cursor.lock().position as u64);
        self.watched_locally(|| self.local("seek in", seek), action)
    }

    fn target(&self, (current, size): (i64, u64), offset: i64, whence: Whence) -> Result<i64> {
        let base = match whence {
            Whence::Start => 0,
            Whence::Current => current,
            Whence::End => self.view_state().tiling.end_offset(size),
        };
        let target = base.checked_add(offset).filter(|target| *target >= 0);
        target.ok_or_else(|| {
            Error::new(Class::Arg, format!("moving by {offset} from {base} leaves the view"))
        })
    }

    /// The byte of the file where an offset in etypes lies.
    pub fn byte_offset(&self, offset: i64) -> Result<i64> {
        self.local("get_byte_offset in", || self.view_state().tiling.byte_offset(offset))
    }

    pub fn shared_position(&self) -> Result<i64> {
        self.local("get_position_shared in", || {
            self.check_seeking()?;
            block_on(self.comm().bell(), self.advance_shared(0))
        })
    }

    /// Collective.
    pub fn seek_shared(&self, offset: i64, whence: Whence) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::SeekShared, self.check_seeking(), async move |()| {
            let (file, pointer) = (&file, &file.0.shared_pointer);
            let collective @ Collective { group, store, .. } = &file.0.collective;
            collective.cache.clear_others().await;
            file.write_out_held(Routine::SeekShared).await?;
            let same = Alike::new(group.rank, format!("the offset {offset} from {whence:?}"));
            let flushed = if whence == Whence::End { collective.flush().await } else { Ok(false) };
            let mine = flushed.map(|_| (same, All(!pointer.has_moved())));
            let decide = |(seeks, All(is_still)): (Alike<String>, _)| async move {
                group.tolerate_as_ompio(Rule::SameSharedSeek, seeks.check(String::clone))?;
                let mut size = 0;
                if whence == Whence::End {
                    collective.expire().await;
                    size = store.submit(Request::Size).await?;
                }
                let current =
                    if whence == Whence::Current { pointer.claim(0, !is_still)? } else { 0 };
                file.target((current, size), offset, whence).inspect(|&it| pointer.set(it))
            };
            let agreed = group.agree_async(Routine::SeekShared, mine, decide).await;
            if whence == Whence::End {
                collective.expire().await;
            }
            agreed.map(|position| pointer.follow(position))
        })
        .watched_as(Action::SeekShared(offset, whence))
    }

    /// Advances the shared pointer for an independent call, and returns where it stood. Once
    /// begun it must be run to its end, since later calls wait for it.
    pub(super) async fn advance_shared(&self, etypes: i64) -> Result<i64> {
        // The pointer shows each rank how far the others have got.
        let Collective { group, cache, .. } = &self.0.collective;
        cache.before_telling().await;
        let position = self.move_shared(etypes).await;
        if group.size > 1 {
            group.process.note_hearing();
        }
        position
    }

    async fn move_shared(&self, etypes: i64) -> Result<i64> {
        let (group, pointer) = (&self.0.collective.group, &self.0.shared_pointer);
        until(|| (pointer.ordered_calls.load(SeqCst) == 0).then_some(())).await;
        match (&pointer.file, &pointer.counter) {
            (Some(file), _) => return file.advance(etypes),
            (_, Some(segment)) => return Ok(advance(counter(segment), etypes)),
            _ => {}
        }
        let ticket = pointer.tickets.fetch_add(1, SeqCst);
        until(|| (pointer.answered.load(SeqCst) == ticket).then_some(())).await;
        group.send(0, Topic::PointerRequest, wire::encode(&etypes));
        let (_, reply) = group.receive(Some(0), Topic::PointerReply).await;
        pointer.answered.fetch_add(1, SeqCst);
        group.comm.bell().ring();
        wire::decode(&reply)
    }

    /// Lets the progress thread of rank 0, which runs already, answer other nodes until the close.
    pub(super) fn serve_shared_pointer(&self) {
        // That thread may learn late of the close, and must not hold the host's communicator so long.
        let (comm, closed) = (Arc::downgrade(self.comm()), Arc::clone(&self.0.closed));
        let segment = self.0.shared_pointer.counter.clone().expect("this is rank 0");
        let service = until(move || {
            let Some(comm) = comm.upgrade() else { return Some(()) };
            while let Some((from, request)) = comm.receive(None, Topic::PointerRequest as Tag) {
                let etypes: i64 = wire::decode(&request).unwrap_or(0);
                let position = advance(counter(&segment), etypes);
                comm.send(from, Topic::PointerReply as Tag, wire::encode(&position));
            }
            closed.load(Acquire).then_some(())
        });
        self.comm().progress().spawn_service(Box::pin(service));
    }
}
