//! How the ranks of one open agree: a sweep up a tree to rank 0, and back down.
//!
//! Every collective call starts with a sweep, and an error travels in it whatever the call. So a
//! failure on one rank reaches all, and ranks that are in different calls find out.

use std::{
    borrow::Cow,
    fmt, hint,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bincode::{Decode, Encode};

use crate::trays::{Trays, Way};
use mpio_base::{Class, Comm, Error, Result, Tag, ensure, until, wire};

/// How many ranks a level of the tree joins. Wide levels mean few turns on a crowded machine.
const RADIX: usize = 8;

/// How often to look into a tray before waiting, which is slower to notice a message. That is a few
/// microseconds, in which another rank can make a small call.
const GLANCES: usize = 128;

/// The longest part of a file's name in a message, which must leave room for the cause.
const SHOWN_NAME: usize = 200;

/// The kinds of message.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Sweep,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Call {
    Open,
    Close,
    Read,
    Write,
    ReadOrdered,
    WriteOrdered,
    SeekShared,
    SetView,
    SetInfo,
    SetSize,
    SetAtomicity,
    Preallocate,
    Sync,
    /// A call whose arguments this rank could not even decode.
    Unknown,
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Call::Open => "open",
            Call::Close => "close",
            Call::Read => "read",
            Call::Write => "write",
            Call::ReadOrdered => "read_ordered",
            Call::WriteOrdered => "write_ordered",
            Call::SeekShared => "seek_shared",
            Call::SetView => "set_view",
            Call::SetInfo => "set_info",
            Call::SetSize => "set_size",
            Call::SetAtomicity => "set_atomicity",
            Call::Preallocate => "preallocate",
            Call::Sync => "sync",
            Call::Unknown => "collective call on",
        })
    }
}

/// What ranks contribute to a sweep.
pub(crate) trait Merge: Encode + Decode<()> {
    /// Takes in the contribution of the ranks that follow. Fails, with what differs, if they
    /// disagree.
    fn merge(&mut self, next: Self) -> Result<(), String>;
}

impl Merge for () {
    fn merge(&mut self, _: ()) -> Result<(), String> {
        Ok(())
    }
}

impl<A: Merge, B: Merge> Merge for (A, B) {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0.merge(next.0)?;
        self.1.merge(next.1)
    }
}

impl<T: Merge> Merge for Option<T> {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        match (self.as_mut(), next) {
            (Some(value), Some(next)) => return value.merge(next),
            (None, next) => *self = next,
            (_, None) => {}
        }
        Ok(())
    }
}

/// True if it is on every rank.
#[derive(Clone, Copy, Encode, Decode)]
pub(crate) struct All(pub bool);

impl Merge for All {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0 &= next.0;
        Ok(())
    }
}

/// Arguments that must be the same on every rank, in words.
#[derive(Encode, Decode)]
pub(crate) struct Same(pub String);

impl Merge for Same {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        if self.0 == next.0 { Ok(()) } else { Err(format!("{} and {}", self.0, next.0)) }
    }
}

impl<T: Encode + Decode<()>> Merge for Vec<T> {
    fn merge(&mut self, mut next: Self) -> Result<(), String> {
        self.append(&mut next);
        Ok(())
    }
}

/// A sweep that failed. If a rank was closing the file, that rank will not be back.
#[derive(Encode, Decode)]
pub(crate) struct Failure {
    error: Error,
    closing: bool,
}

pub(crate) type Swept<T> = Result<T, Failure>;

pub(crate) struct Team {
    pub comm: Arc<dyn Comm>,
    pub rank: usize,
    pub size: usize,
    /// The file's name as messages show it.
    pub name: String,
    parent: Option<usize>,
    /// Each heads the ranks from itself up to the next.
    children: Vec<usize>,
    dissolved: AtomicBool,
    /// Set at the end of an open whose ranks are all on one node.
    pub trays: Option<Trays>,
}

impl Team {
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
        Self {
            comm,
            rank,
            size,
            name: shown(name),
            parent,
            children,
            dissolved: AtomicBool::new(false),
            trays: None,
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

    /// Lets the other parts of this rank's operation run before this one goes on.
    pub async fn pause(&self) {
        self.comm.bell().ring();
        futures_lite::future::yield_now().await;
    }

    /// Whether some rank has closed the file while others were in another call.
    pub fn is_dissolved(&self) -> bool {
        self.dissolved.load(Relaxed)
    }

    /// Returns on every rank with the error of the lowest rank that has one.
    pub async fn confirm(&self, call: Call, outcome: Result<()>) -> Result<()> {
        self.agree(call, outcome, Ok).await
    }

    /// Takes part in a call that this rank cannot make, and returns the error that all get.
    pub async fn refuse(&self, call: Call, error: Error) -> Error {
        self.confirm(call, Err(error.clone())).await.err().unwrap_or(error)
    }

    /// Merges a value from each rank, lets rank 0 decide on the whole, and tells all.
    pub async fn agree<U: Merge, D: Encode + Decode<()> + Clone>(
        &self,
        call: Call,
        mine: Result<U>,
        decide: impl FnOnce(U) -> Result<D>,
    ) -> Result<D> {
        let merged = self.up(call, mine, |_| {}).await;
        self.down(call, merged, decide, |decision, _| decision.clone()).await
    }

    /// The first half of a sweep. `inspect` sees what each child sends, in the order of ranks.
    pub async fn up<U: Merge>(
        &self,
        call: Call,
        mine: Result<U>,
        mut inspect: impl FnMut(&U),
    ) -> Swept<U> {
        let mut merged = mine.map_err(|error| self.failure(call, error));
        if self.is_dissolved() {
            return merged;
        }
        self.trays.iter().for_each(Trays::begin_sweep);
        for &child in &self.children {
            let message = self.collect(child, Way::Up).await;
            let theirs = self.decode_up(call, child, &message).inspect(&mut inspect);
            merged = match (merged, theirs) {
                (Ok(mut merged), Ok(theirs)) => match merged.merge(theirs) {
                    Ok(()) => Ok(merged),
                    Err(what) => Err(self.disagreement(call, child, &what, false)),
                },
                (Err(first), Err(second)) => {
                    Err(Failure { closing: first.closing || second.closing, ..first })
                }
                (Err(failure), _) | (_, Err(failure)) => {
                    Err(Failure { closing: failure.closing || call == Call::Close, ..failure })
                }
            };
        }
        if let Some(parent) = self.parent {
            self.pass(parent, Way::Up, &merged.as_ref().map(|value| (call, value)));
        }
        merged
    }

    #[inline(always)]
    fn decode_up<U: Merge>(&self, call: Call, child: usize, message: &[u8]) -> Swept<U> {
        let garbled = |error| self.failure(call, error);
        let (theirs, rest) = wire::decode_first::<Swept<Call>>(message).map_err(garbled)?;
        let theirs = theirs?;
        if theirs != call {
            return Err(self.disagreement(
                call,
                child,
                &format!("the calls {call} and {theirs}"),
                theirs == Call::Close,
            ));
        }
        wire::decode(rest).map_err(garbled)
    }

    /// The second half of a sweep. `split` takes out the part for a child, given its index, from
    /// the last child to the first.
    pub async fn down<U, D: Encode + Decode<()>>(
        &self,
        call: Call,
        merged: Swept<U>,
        decide: impl FnOnce(U) -> Result<D>,
        mut split: impl FnMut(&mut D, usize) -> D,
    ) -> Result<D> {
        ensure!(
            !self.is_dissolved(),
            NotSame,
            "{call} {:?}: another rank has closed the file",
            self.name
        );
        let mut decision = match self.parent {
            Some(parent) => wire::decode(&self.collect(parent, Way::Down).await)?,
            None => {
                merged.and_then(|merged| decide(merged).map_err(|error| self.failure(call, error)))
            }
        };
        for (index, &child) in self.children.iter().enumerate().rev() {
            let part = decision
                .as_mut()
                .map(|decision| split(decision, index))
                .map_err(|failure| &*failure);
            self.pass(child, Way::Down, &part);
        }
        decision.map_err(|Failure { error, closing }| {
            self.dissolved.store(closing, Relaxed);
            error
        })
    }

    /// Sends a message of a sweep to the parent or to a child, which is the higher rank of the two.
    #[inline(always)]
    fn pass(&self, to: usize, way: Way, message: &impl Encode) {
        if self.trays.as_ref().is_some_and(|trays| trays.put(to.max(self.rank), way, message)) {
            self.comm.notify(to);
        } else {
            self.send(to, Topic::Sweep, wire::encode(message));
        }
    }

    async fn collect(&self, from: usize, way: Way) -> Cow<'_, [u8]> {
        if let Some(trays) = &self.trays {
            let look = || trays.look(from.max(self.rank), way);
            let glance = |_| {
                hint::spin_loop();
                look()
            };
            let spin = || self.comm.bell().has_own_core().then(|| (0..GLANCES).find_map(glance))?;
            let seen = look().or_else(spin);
            let seen = if let Some(seen) = seen { seen } else { until(look).await };
            if let Some(message) = seen {
                return message.into();
            }
        }
        self.receive(Some(from), Topic::Sweep).await.1.into()
    }

    #[cold]
    fn failure(&self, call: Call, error: Error) -> Failure {
        Failure { error: self.blame(call, error), closing: call == Call::Close }
    }

    #[cold]
    fn disagreement(&self, call: Call, other: usize, what: &str, closing: bool) -> Failure {
        let message = format!(
            "{call} {:?}: rank {} and rank {other} differ, with {what}",
            self.name, self.rank
        );
        Failure {
            error: Error::new(Class::NotSame, message),
            closing: closing || call == Call::Close,
        }
    }
}

/// A file's name for messages.
pub(crate) fn shown(name: &str) -> String {
    match name.char_indices().nth_back(SHOWN_NAME) {
        Some((start, _)) => format!("...{}", &name[start..]),
        None => name.into(),
    }
}
