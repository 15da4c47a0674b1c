//! The ranks of one open, and how they agree: a reduction up a tree to rank 0, and a broadcast of
//! its decision.
//!
//! Every collective call starts with an agreement, which also carries errors. So a failure on one
//! rank reaches all, and ranks that are in different calls find out.

mod long_wait;
mod merge;
mod node;
mod routine;
mod rules;

use std::{
    fmt,
    future::ready,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bincode::{Decode, Encode};
pub(crate) use merge::{All, Common, Least, Merge, Same};
use mpio_base::{Class, Comm, Error, Result, Tag, buffer_pool, ensure, stderr, until, wire};
pub(crate) use node::Node;
use parking_lot::Mutex;
pub(crate) use routine::Routine;
pub use rules::Rule;
pub(crate) use rules::{Alike, Breaches, Proposal};

use self::long_wait::{Patience, Wait, name_missing};
use crate::hints::{Hints, Key};

/// How many ranks a level of the tree joins. Wide levels mean few turns on a crowded machine.
const RADIX: usize = 8;

/// The longest part of a file's name in a message, which must leave room for the cause.
const SHOWN_NAME: usize = 200;

/// The kinds of message.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Agreement,
    /// Between a node's leader and its other ranks.
    Node,
    Announce,
    Acknowledge,
    Offer,
    Reply,
    Data,
    PointerRequest,
    PointerReply,
}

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
    pub rank: usize,
    pub size: usize,
    /// The file's name as messages show it.
    pub name: String,
    parent: Option<usize>,
    /// Each heads the ranks from itself up to the next.
    children: Vec<usize>,
    /// One past the last rank below this one.
    subtree_end: usize,
    dissolved: AtomicBool,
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
                0 => children.extend((rank..size).step_by(step).take(RADIX).skip(1)),
                above => parent = Some(rank - above),
            }
            step *= RADIX;
        }
        let subtree_end = if parent.is_some() { size.min(rank + step / RADIX) } else { size };
        let (name, (dissolved, is_strict, unreported, patience)) =
            (shown(name), Default::default());
        Self {
            comm,
            rank,
            size,
            name,
            parent,
            children,
            subtree_end,
            dissolved,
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

    pub fn take_unreported(&self) -> Breaches {
        std::mem::take(&mut self.unreported.lock())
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
        for &child in &self.children {
            let message = until(|| self.poll_agreement(routine, child, &mut wait)).await;
            match (&mut merged, self.decode_child(routine, child, &message)) {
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
            buffer_pool::give(message);
        }
        if let Some(parent) = self.parent {
            let message = wire::encode(&merged.as_ref().map(|value| (routine, value)));
            self.send(parent, Topic::Agreement, message);
        }
        merged
    }

    #[inline(always)]
    fn poll_agreement(&self, routine: Routine, from: usize, wait: &mut Wait) -> Option<Vec<u8>> {
        let message = wait
            .take_early(from)
            .or_else(|| self.comm.receive(Some(from), Topic::Agreement as Tag));
        if message.is_none()
            && let Some(seconds) = wait.overdue(&self.patience)
        {
            self.report_wait(routine, from, seconds, wait);
        }
        message.map(|(_, message)| message)
    }

    /// A parent finds out which of its later children are there too, by taking their messages early.
    #[cold]
    fn report_wait(&self, routine: Routine, from: usize, seconds: u64, wait: &mut Wait) {
        let missing = if Some(from) == self.parent {
            format!("rank {from}, which is missing or waits for others")
        } else {
            let later = self.children.iter().filter(|&&child| child > from);
            wait.early.extend(
                later.filter_map(|&it| self.comm.receive(Some(it), Topic::Agreement as Tag)),
            );
            let ends = self.children.iter().skip(1).chain([&self.subtree_end]);
            let parts = self.children.iter().zip(ends).map(|(&start, &end)| start..end);
            name_missing(parts.filter(|it| {
                it.start >= from && wait.early.iter().all(|early| early.0 != it.start)
            }))
        };
        let Self { rank, name, .. } = self;
        stderr::warn(format_args!(
            "rank {rank} has waited {seconds} s in {routine} {name:?} for {missing}; it goes on waiting"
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
        let mut decision: Reduced<D> = match (self.parent, reduced) {
            (Some(parent), _) => {
                let mut wait = Wait::default();
                let message = until(|| self.poll_agreement(routine, parent, &mut wait)).await;
                let decision = wire::decode(&message)?;
                buffer_pool::give(message);
                decision
            }
            (None, Ok(merged)) => decide(merged).await.map_err(|it| self.failure(routine, it)),
            (None, Err(failure)) => Err(failure),
        };
        for (index, &child) in self.children.iter().enumerate().rev() {
            let part = decision.as_mut().map(|it| split(it, index)).map_err(|failure| &*failure);
            self.send(child, Topic::Agreement, wire::encode(&part));
        }
        decision.map_err(|Failure { error, closing }| {
            self.dissolved.store(closing, Relaxed);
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
