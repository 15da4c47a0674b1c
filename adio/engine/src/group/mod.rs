//! The ranks of one open, and how they agree: a reduction up a tree to rank 0, and a broadcast of
//! its decision.
//!
//! Every collective call starts with an agreement, which also carries errors. So a failure on one
//! rank reaches all, and ranks that are in different calls find out.

mod edge;
mod long_wait;
mod merge;
mod node;
mod routine;
mod rules;
mod topic;

use std::{
    fmt,
    future::ready,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bincode::{Decode, Encode};
pub(crate) use merge::{All, Common, Count, Merge, Same};
use mpio_base::{Class, Comm, Error, Handoff, Result, Segment, Tag, ensure, stderr, until, wire};
pub(crate) use node::Node;
use parking_lot::Mutex;
pub(crate) use routine::Routine;
pub use rules::Rule;
pub(crate) use rules::{Alike, Breaches, Proposal};
pub(crate) use topic::Topic;

use self::{
    edge::Edge,
    long_wait::{Patience, Wait, name_missing},
};
use crate::{
    cache::Process,
    hints::{Hints, Key},
};

/// How many ranks a level of the tree joins. Wide levels mean few turns on a crowded machine.
const RADIX: usize = 8;

/// How often to look for an answer before waiting, which is slower to notice one. That is a few
/// microseconds, in which another rank can make a small call.
const SPINS: usize = 128;

/// Some programs sync on one rank only, which not every host's I/O notices.
const SYNC_ALONE: &str = ". MPI_File_sync is collective; if only some ranks call it, leave the I/O \
    to the site's MPI with the hint mpio_host_io=true, or with MPIO_DISABLE=1";

/// The longest part of a file's name in a message, which must leave room for the cause.
const SHOWN_NAME: usize = 200;

/// An agreement that failed. If a rank was closing the file, that rank will not be back.
#[derive(Encode, Decode)]
pub(crate) struct Failure {
    error: Error,
    closing: bool,
}

/// What a rank and all those below it have contributed.
pub(crate) type Reduced<T> = Result<T, Failure>;

pub(crate) struct Group {
    pub comm: Arc<dyn Comm>,
    pub process: Arc<Process>,
    pub rank: usize,
    pub size: usize,
    /// The file's name as messages show it.
    pub name: String,
    parent: Option<Edge>,
    /// Each heads the ranks from itself up to the next.
    children: Vec<Edge>,
    /// One past the last rank below this one.
    subtree_end: usize,
    dissolved: AtomicBool,
    has_failed: AtomicBool,
    is_strict: AtomicBool,
    /// The rules that this rank has broken by itself, of which rank 0 warns at the close.
    unreported: Mutex<Breaches>,
    patience: Patience,
}

impl Group {
    pub fn new(comm: Arc<dyn Comm>, name: &str) -> Self {
        let (rank, size) = (comm.rank(), comm.size());
        let (mut parent, mut children, mut step) = (None, Vec::new(), 1);
        while step < size && parent.is_none() {
            match rank % (step * RADIX) {
                0 => children.extend((rank..size).step_by(step).take(RADIX).skip(1).map(Edge::to)),
                above => parent = Some(Edge::to(rank - above)),
            }
            step *= RADIX;
        }
        let subtree_end = if parent.is_some() { size.min(rank + step / RADIX) } else { size };
        let (name, (dissolved, has_failed, is_strict, unreported, patience)) =
            (shown(name), Default::default());
        Self {
            process: Process::of(comm.progress()),
            comm,
            rank,
            size,
            name,
            parent,
            children,
            subtree_end,
            dissolved,
            has_failed,
            is_strict,
            unreported,
            patience,
        }
    }

    /// Takes up the hints that now hold for the file.
    pub fn configure(&self, hints: &Hints) {
        self.is_strict.store(hints.flag(Key::Strict), Relaxed);
        self.patience.set(hints.number(Key::WaitWarning).unwrap_or(0));
    }

    /// Rank 0's verdict on a call, whose hints may change the strictness. Gives those hints.
    pub fn judge(&self, Proposal { hints, breaches, .. }: Proposal) -> Result<Hints> {
        let is_strict = hints
            .given(Key::Strict)
            .map_or(self.is_strict.load(Relaxed), |_| hints.flag(Key::Strict));
        breaches.judge(is_strict, &self.name).map(|()| hints)
    }

    /// Lets this rank break a rule, unless the file is strict. Only rank 0 warns, so that a job gets
    /// one warning however many of its ranks do the same.
    #[cold]
    pub fn tolerate(&self, rule: Rule, what: String) -> Result<()> {
        let (is_strict, mut breaches) = (self.is_strict.load(Relaxed), Breaches::default());
        if !is_strict && self.rank > 0 {
            self.unreported.lock().add(rule, Some(format!("{what} on rank {}", self.rank)));
        } else {
            breaches.add(rule, Some(what));
        }
        breaches.judge(is_strict, &self.name)
    }

    /// The same for a rule that ROMIO enforces. `outcome` is that of checking it.
    #[inline]
    pub fn tolerate_as_ompio(&self, rule: Rule, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if self.comm.follows_ompio() && !self.is_strict.load(Relaxed) => {
                self.tolerate(rule, error.message)
            }
            outcome => outcome,
        }
    }

    pub fn child_count(&self) -> usize {
        self.children.len()
    }

    pub fn take_unreported(&self) -> Breaches {
        std::mem::take(&mut self.unreported.lock())
    }

    /// The shared memory in which so many ranks of one node can agree.
    pub fn handoffs_size(ranks: usize) -> usize {
        (ranks - 1) * Handoff::SIZE
    }

    /// From now on, agreements pass through shared memory.
    ///
    /// # Safety
    /// All ranks call this between the same two agreements, with [`Group::handoffs_size`] bytes of
    /// zeros at `offset` that nothing else uses.
    pub unsafe fn use_handoffs(&mut self, segment: &Arc<Segment>, offset: usize) {
        for edge in self.children.iter_mut().chain(&mut self.parent) {
            let (child, is_child) = (edge.rank.max(self.rank), edge.rank < self.rank);
            let offset = offset + (child - 1) * Handoff::SIZE;
            // SAFETY: each child has a place of its own, which only its parent shares.
            let handoff = unsafe { Handoff::new(Arc::clone(segment), offset, is_child) };
            edge.handoff = Some(handoff.into());
        }
    }

    /// Says in an error of this rank which call, file and rank it concerns.
    pub fn blame(&self, action: impl fmt::Display, error: Error) -> Error {
        error.during(format_args!("{action} {:?} on rank {}", self.name, self.rank))
    }

    pub fn send(&self, to: usize, topic: Topic, bytes: Vec<u8>) {
        self.comm.send(to, topic as Tag, bytes);
    }

    /// Waits for a message. Dropping the future loses none.
    pub async fn receive(&self, from: Option<usize>, topic: Topic) -> (usize, Vec<u8>) {
        until(|| self.comm.receive(from, topic as Tag)).await
    }

    /// Whether some rank has closed the file while others were in another call.
    pub fn is_dissolved(&self) -> bool {
        self.dissolved.load(Relaxed)
    }

    /// Whether an agreement has failed, as it does on all ranks, since the last time that this was asked.
    #[inline]
    pub fn take_failure(&self) -> bool {
        self.has_failed.load(Relaxed) && self.has_failed.swap(false, Relaxed)
    }

    /// Returns on every rank with the error of the lowest rank that has one.
    pub async fn confirm(&self, routine: Routine, outcome: Result<()>) -> Result<()> {
        self.agree(routine, outcome, Ok).await
    }

    /// Takes part in a call that this rank cannot make, and returns the error that all get.
    pub async fn refuse(&self, routine: Routine, error: Error) -> Error {
        self.confirm(routine, Err(error.clone())).await.err().unwrap_or(error)
    }

    /// Merges a value from each rank, lets rank 0 decide on the whole, and tells all.
    pub async fn agree<U: Merge, D: Encode + Decode<()> + Clone>(
        &self,
        routine: Routine,
        mine: Result<U>,
        decide: impl FnOnce(U) -> Result<D>,
    ) -> Result<D> {
        self.agree_async(routine, mine, |merged| ready(decide(merged))).await
    }

    /// The same where the decision waits for storage.
    pub async fn agree_async<U: Merge, D: Encode + Decode<()> + Clone, F>(
        &self,
        routine: Routine,
        mine: Result<U>,
        decide: impl FnOnce(U) -> F,
    ) -> Result<D>
    where
        F: Future<Output = Result<D>>,
    {
        let reduced = self.reduce(routine, mine, U::merge).await;
        self.broadcast(routine, reduced, decide, |decision, _| decision.clone()).await
    }

    /// The first half of an agreement. `merge` takes in what each child sends, in the order of ranks.
    pub async fn reduce<U: Encode + Decode<()>>(
        &self,
        routine: Routine,
        mine: Result<U>,
        mut merge: impl FnMut(&mut U, U) -> Result<(), String>,
    ) -> Reduced<U> {
        let mut merged = mine.map_err(|error| self.failure(routine, error));
        if self.is_dissolved() {
            return merged;
        }
        let mut wait = Wait::default();
        for edge in &self.children {
            let child = edge.rank;
            let decode = |message: &[u8]| self.decode_child(routine, child, message);
            let theirs = self.next_message(routine, edge, &mut wait, decode).await;
            match (&mut merged, theirs) {
                (Ok(value), Ok(theirs)) => {
                    if let Err(what) = merge(value, theirs) {
                        merged = Err(self.disagreement(routine, child, &what, false));
                    }
                }
                (Ok(_), Err(failure)) => {
                    let closing = failure.closing || routine == Routine::Close;
                    merged = Err(Failure { closing, ..failure });
                }
                (Err(first), theirs) => first.closing |= theirs.is_err_and(|it| it.closing),
            }
        }
        if let Some(parent) = &self.parent {
            parent.send(&*self.comm, &merged.as_ref().map(|value| (routine, value)));
        }
        merged
    }

    #[inline(always)]
    async fn next_message<T>(
        &self,
        routine: Routine,
        edge: &Edge,
        wait: &mut Wait,
        decode: impl Fn(&[u8]) -> T,
    ) -> T {
        let mut spins = if self.comm.bell().has_own_core() { SPINS } else { 0 };
        let poll = || {
            let message = edge.poll(&*self.comm, (std::mem::take(&mut spins), false), &decode);
            if message.is_none()
                && let Some(seconds) = wait.overdue(&self.patience)
            {
                self.report_wait(routine, edge.rank, seconds);
            }
            message
        };
        let message = until(poll).await;
        self.process.note_hearing();
        message
    }

    #[cold]
    fn report_wait(&self, routine: Routine, from: usize, seconds: u64) {
        let missing = if from < self.rank {
            format!("rank {from}, which is missing or waits for others")
        } else {
            // The message of `from` is left alone, since taking it now would lose its wake-up.
            let is_missing = |edge: &Edge| {
                edge.rank == from
                    || edge.rank > from && edge.poll(&*self.comm, (0, true), |_| ()).is_none()
            };
            let ends = self.children.iter().skip(1).map(|it| it.rank).chain([self.subtree_end]);
            let parts = self.children.iter().zip(ends).filter(|(edge, _)| is_missing(edge));
            name_missing(parts.map(|(edge, end)| edge.rank..end))
        };
        let Self { rank, name, .. } = self;
        let way_out = match routine {
            Routine::Sync => SYNC_ALONE,
            _ => "",
        };
        stderr::warn(format_args!(
            "rank {rank} has waited {seconds} s in {routine} {name:?} for {missing}; it goes on \
             waiting{way_out}"
        ));
    }

    #[inline(always)]
    fn decode_child<U: Decode<()>>(
        &self,
        routine: Routine,
        child: usize,
        message: &[u8],
    ) -> Reduced<U> {
        let garbled = |error| self.failure(routine, error);
        let (theirs, rest) = wire::decode_first::<Reduced<Routine>>(message).map_err(garbled)?;
        let theirs = theirs?;
        if theirs != routine {
            let what = format!("the calls {routine} and {theirs}");
            return Err(self.disagreement(routine, child, &what, theirs == Routine::Close));
        }
        wire::decode(rest).map_err(garbled)
    }

    /// The second half of an agreement. `split` takes out the part for a child, given its index, from
    /// the last child to the first.
    pub async fn broadcast<U, D: Encode + Decode<()>, F: Future<Output = Result<D>>>(
        &self,
        routine: Routine,
        reduced: Reduced<U>,
        decide: impl FnOnce(U) -> F,
        mut split: impl FnMut(&mut D, usize) -> D,
    ) -> Result<D> {
        ensure!(
            !self.is_dissolved(),
            NotSame,
            "{routine} {:?}: another rank has closed the file",
            self.name
        );
        let mut decision: Reduced<D> = match (&self.parent, reduced) {
            (Some(parent), _) => {
                self.next_message(routine, parent, &mut Wait::default(), wire::decode).await?
            }
            (None, Ok(merged)) => decide(merged).await.map_err(|it| self.failure(routine, it)),
            (None, Err(failure)) => Err(failure),
        };
        for (index, child) in self.children.iter().enumerate().rev() {
            let part = decision.as_mut().map(|it| split(it, index)).map_err(|failure| &*failure);
            child.send(&*self.comm, &part);
        }
        decision.map_err(|Failure { error, closing }| {
            self.dissolved.store(closing, Relaxed);
            self.has_failed.store(true, Relaxed);
            error
        })
    }

    #[cold]
    fn failure(&self, routine: Routine, error: Error) -> Failure {
        Failure { error: self.blame(routine, error), closing: routine == Routine::Close }
    }

    #[cold]
    fn disagreement(&self, routine: Routine, other: usize, what: &str, closing: bool) -> Failure {
        let Self { name, rank, .. } = self;
        let message =
            format!("{routine} {name:?}: rank {rank} and rank {other} differ, with {what}");
        let closing = closing || routine == Routine::Close;
        Failure { error: Error::new(Class::NotSame, message), closing }
    }
}

/// A file's name for messages.
pub(crate) fn shown(name: &str) -> String {
    match name.char_indices().nth_back(SHOWN_NAME) {
        Some((start, _)) => format!("...{}", &name[start..]),
        None => name.into(),
    }
}
