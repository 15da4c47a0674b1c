//! The agreement with which every collective read and write begins.
//!
//! It adds up the ranks' parts, and gives each rank of an ordered call its offset by a prefix sum.
//! Rank 0 then decides: it does the I/O of small parts itself or leaves it to the ranks, or has them all
//! make a plan. With write-behind, the question may instead be whether they [hold](super::Holding) their parts.

use bincode::{Decode, Encode};
use mpio_base::{Result, wire::Bytes};

use super::{Call, small::Blocks};
use crate::{
    access::Tiling,
    group::Merge,
    plan::{Route, Shape, Stage},
};

/// How an ordered call finds its place in the file.
#[derive(Clone, Copy)]
pub(crate) struct Ordered<'a> {
    pub tiling: &'a Tiling,
    /// Whether all ranks see the file alike, so that one can act for the others.
    pub is_uniform: bool,
    pub pointer: &'a dyn Pointer,
}

/// The shared file pointer, as a collective call moves it.
pub(crate) trait Pointer: Sync {
    /// Whether this rank has moved it in a way that rank 0 would have to look up.
    fn has_moved(&self) -> bool;

    /// Rank 0's part: advances it, and returns where it stood. `has_moved` is true of some rank.
    fn claim(&self, etypes: i64, has_moved: bool) -> Result<i64>;

    /// Every rank's part, when rank 0 has said where it stands now.
    fn follow(&self, position: i64);
}

/// What the ranks put to rank 0.
pub(super) trait Question: Encode + Decode<()> + Send {
    type Answer: Encode + Decode<()> + Send;

    /// Takes in that of the ranks that follow, with whose parts there are `len` bytes.
    fn merge(&mut self, next: Self, call: &Call<'_>, len: u64) -> Result<(), String>;

    /// Rank 0's part. An ordered call starts at the offset.
    fn decide(
        all: Sum<Self>,
        call: &Call<'_>,
        ordered: Option<(Ordered<'_>, i64)>,
    ) -> impl Future<Output = Result<Verdict<Self::Answer>>> + Send;

    /// Takes out the answer for the ranks whose parts start after so many bytes.
    fn split_off(answer: &mut Self::Answer, len: u64) -> Self::Answer;
}

/// What a rank and all below it bring, but for the parts that are done already.
#[derive(Encode, Decode)]
pub(super) struct Sum<Q> {
    pub len: u64,
    pub question: Q,
    /// Whether one of the ranks has written by itself since it last had a part in such a call.
    has_written: bool,
    /// What an ordered call takes of the shared file pointer. The ranks' etypes may differ.
    etypes: i64,
    has_moved: bool,
}

impl<Q> Sum<Q> {
    #[inline(always)]
    pub fn new(len: u64, question: Q) -> Self {
        Self { len, question, has_written: false, etypes: 0, has_moved: false }
    }
}

/// The question of how to move the parts.
#[derive(Encode, Decode)]
pub(super) struct Parts {
    /// An ordered call has none yet.
    pub shape: Option<Shape>,
    /// Their blocks, while all of them are small.
    pub blocks: Option<Blocks>,
}

/// What rank 0 tells a rank and all below it.
#[derive(Encode, Decode)]
pub(super) struct Verdict<A> {
    pub answer: A,
    /// Where their records of an ordered call start, and where it leaves the pointer, in etypes.
    pub offset: i64,
    end: i64,
    /// Whether a rank's cache may lack what another has written, by itself or for this rank.
    expires: bool,
}

#[derive(Encode, Decode)]
pub(super) enum Course {
    /// Rank 0 has done their parts. After a read it has their bytes, which are valid below an offset.
    Done(Bytes, u64),
    /// The ranks are to make a plan for this.
    Plan(Shape),
    /// Each is to move its own small part.
    Apart(Shape),
    /// Rank 0 would write their parts, but needs the bytes.
    Resend,
    /// The ranks of an ordered call are to go on from their offsets.
    Place,
}

impl<A> Verdict<A> {
    #[inline(always)]
    pub fn new(answer: A) -> Self {
        Self { answer, offset: 0, end: 0, expires: false }
    }
}

impl Call<'_> {
    pub(super) async fn agree<Q: Question>(
        &self,
        mut mine: Result<Sum<Q>>,
        ordered: Option<Ordered<'_>>,
    ) -> Result<Verdict<Q::Answer>> {
        let (group, platform) = (&self.file.group, &self.file.store.platform);
        if let Ok(parts) = &mut mine {
            if let Some(Ordered { tiling, pointer, .. }) = ordered {
                parts.etypes = (parts.len / tiling.etype_size.max(1)) as i64;
                parts.has_moved = pointer.has_moved();
            }
            // Another rank may be about to read or overwrite what this one has written.
            if platform.has_several_caches() && parts.len > 0 {
                match self.file.flush().await {
                    Ok(has_written) => parts.has_written = has_written,
                    Err(error) => mine = Err(error),
                }
            }
        }
        // Where the part of each child starts among those of this rank's subtree.
        let mut starts = Vec::with_capacity(group.child_count());
        let merge = |parts: &mut Sum<Q>, next: Sum<Q>| {
            starts.push((parts.len, parts.etypes));
            parts.etypes = parts.etypes.saturating_add(next.etypes);
            parts.len = parts.len.saturating_add(next.len);
            parts.has_written |= next.has_written;
            parts.has_moved |= next.has_moved;
            parts.question.merge(next.question, self, parts.len)
        };
        let reduced = group.reduce(self.routine, mine, merge).await;
        let decide = |all: Sum<Q>| async move {
            let offset = ordered.map_or(Ok(0), |it| it.pointer.claim(all.etypes, all.has_moved))?;
            let (end, has_written) = (offset.saturating_add(all.etypes), all.has_written);
            let verdict = Q::decide(all, self, ordered.zip(Some(offset))).await?;
            Ok(Verdict { offset, end, expires: verdict.expires || has_written, ..verdict })
        };
        let split = |Verdict { answer, offset, end, expires }: &mut Verdict<_>, child: usize| {
            let (len, etypes) = starts[child];
            let (answer, offset) = (Q::split_off(answer, len), offset.saturating_add(etypes));
            Verdict { answer, offset, end: *end, expires: *expires }
        };
        let verdict = group.broadcast(self.routine, reduced, decide, split).await;
        if verdict.as_ref().is_ok_and(|it| it.expires) || verdict.is_err() {
            self.file.expire().await;
        }
        let verdict = verdict?;
        ordered.inspect(|ordered| ordered.pointer.follow(verdict.end));
        Ok(verdict)
    }
}

impl Question for Parts {
    type Answer = Course;

    #[inline]
    fn merge(&mut self, next: Self, call: &Call<'_>, len: u64) -> Result<(), String> {
        let limit = call.hints.combining_limit(&call.file.store.platform);
        match (&mut self.blocks, next.blocks) {
            (Some(blocks), Some(more)) if len <= limit => blocks.append(more),
            _ => self.blocks = None,
        }
        self.shape.merge(next.shape)
    }

    #[inline]
    fn split_off(course: &mut Course, len: u64) -> Course {
        match course {
            Course::Done(Bytes(bytes), end_of_file) => {
                Course::Done(Bytes(bytes.split_off(bytes.len().min(len as usize))), *end_of_file)
            }
            Course::Plan(shape) => Course::Plan(shape.clone()),
            Course::Apart(shape) => Course::Apart(shape.clone()),
            Course::Resend => Course::Resend,
            Course::Place => Course::Place,
        }
    }

    async fn decide(
        Sum { len, question: Self { mut shape, mut blocks }, has_written, .. }: Sum<Self>,
        call: &Call<'_>,
        ordered: Option<(Ordered<'_>, i64)>,
    ) -> Result<Verdict<Course>> {
        let (store, verdict) = (&call.file.store, Verdict::new);
        if let Some((Ordered { tiling, .. }, offset)) = ordered {
            let Some(blocks) = &mut blocks else { return Ok(verdict(Course::Place)) };
            let selection = tiling.select(offset, len)?;
            blocks.add(&selection);
            shape = (len > 0).then(|| Shape::of(&selection));
        }
        let (shape, blocks) = match (shape, blocks) {
            (None, _) => return Ok(verdict(Course::Done(Bytes::default(), u64::MAX))),
            (Some(shape), None) => return Ok(verdict(Course::Plan(shape))),
            (Some(shape), Some(blocks)) => (shape, blocks),
        };
        let plan = call.plan(Stage::All { combined: true }, &shape);
        let route =
            || plan.route_of_small_parts((&store.platform, call.hints), &shape, &blocks.places);
        match if ordered.is_some() { Route::Combined } else { route() } {
            Route::Combined => {}
            Route::Independent => return Ok(verdict(Course::Apart(shape))),
            Route::TwoPhase => return Ok(verdict(Course::Plan(shape))),
        }
        if call.is_write() && (blocks.bytes.0.len() as u64) < len {
            return Ok(verdict(Course::Resend));
        }
        if has_written {
            call.file.expire().await;
        }
        let moved = blocks.transfer(store, &plan, len).await;
        let (mut bytes, end_of_file) = call.after_acting_for_others(moved).await?;
        if ordered.is_some() {
            // The ranks do not know their offsets, so the bytes end where the file does.
            bytes.truncate(end_of_file.saturating_sub(shape.span.start).min(len) as usize);
        }
        let done = verdict(Course::Done(Bytes(bytes), end_of_file));
        Ok(Verdict { expires: call.is_write(), ..done })
    }
}
