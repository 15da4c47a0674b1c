//! The agreement with which every collective read and write begins.
//!
//! It adds up the ranks' parts, and gives each rank of an ordered call its offset by a prefix sum.
//! Rank 0 then decides: it does the I/O of small parts itself or leaves it to the ranks, lets the ranks hold their parts, or
//! has them all make a plan.

use bincode::{Decode, Encode};
use mpio_base::{Result, wire::Bytes};

use super::{Call, Holding, Keeping, small::Blocks};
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

/// The parts of a rank and of all below it, but for those that are done already.
#[derive(Default, Encode, Decode)]
pub(super) struct Parts {
    pub len: u64,
    /// An ordered call has none yet.
    pub shape: Option<Shape>,
    /// Their blocks, while all of them are small.
    pub blocks: Option<Blocks>,
    /// Given by all ranks or by none.
    pub holding: Option<Box<Holding>>,
    /// Whether one of the ranks has written by itself since it last had a part in such a call.
    pub has_written: bool,
    /// What an ordered call takes of the shared file pointer. The ranks' etypes may differ.
    pub etypes: i64,
    pub has_moved: bool,
}

/// What rank 0 tells a rank and all below it.
#[derive(Encode, Decode)]
pub(super) struct Verdict {
    pub course: Course,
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
    Keep(Keeping),
}

impl Verdict {
    /// Takes out the verdict for the ranks whose parts start after so many bytes and etypes.
    #[inline]
    fn split_off(&mut self, (len, etypes): (u64, i64)) -> Self {
        let course = match &mut self.course {
            Course::Done(Bytes(bytes), end_of_file) => {
                Course::Done(Bytes(bytes.split_off(bytes.len().min(len as usize))), *end_of_file)
            }
            Course::Plan(shape) => Course::Plan(shape.clone()),
            Course::Apart(shape) => Course::Apart(shape.clone()),
            Course::Resend => Course::Resend,
            Course::Place => Course::Place,
            Course::Keep(keeping) => Course::Keep(keeping.clone()),
        };
        Self { course, offset: self.offset.saturating_add(etypes), ..*self }
    }
}

impl Call<'_> {
    pub(super) async fn agree(
        &self,
        mut mine: Result<Parts>,
        ordered: Option<Ordered<'_>>,
    ) -> Result<Verdict> {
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
        let limit = self.hints.combining_limit(platform);
        // Where the part of each child starts among those of this rank's subtree.
        let mut starts = Vec::new();
        let merge = |parts: &mut Parts, next: Parts| {
            starts.push((parts.len, parts.etypes));
            parts.etypes = parts.etypes.saturating_add(next.etypes);
            parts.len = parts.len.saturating_add(next.len);
            parts.has_written |= next.has_written;
            parts.has_moved |= next.has_moved;
            match (&mut parts.blocks, next.blocks) {
                (Some(blocks), Some(more)) if parts.len <= limit => blocks.append(more),
                _ => parts.blocks = None,
            }
            parts.holding.merge(next.holding).and(parts.shape.merge(next.shape))
        };
        let reduced = group.reduce(self.routine, mine, merge).await;
        let split = |verdict: &mut Verdict, child: usize| verdict.split_off(starts[child]);
        let verdict = group
            .broadcast(self.routine, reduced, |parts| self.decide(parts, ordered), split)
            .await;
        if verdict.as_ref().is_ok_and(|it| it.expires) || verdict.is_err() {
            self.file.expire().await;
        }
        let verdict = verdict?;
        ordered.inspect(|ordered| ordered.pointer.follow(verdict.end));
        Ok(verdict)
    }

    /// Rank 0's part.
    async fn decide(&self, parts: Parts, ordered: Option<Ordered<'_>>) -> Result<Verdict> {
        let Parts { len, mut shape, mut blocks, holding, has_written, etypes, has_moved } = parts;
        let offset = ordered.map_or(Ok(0), |it| it.pointer.claim(etypes, has_moved))?;
        let (store, end) = (&self.file.store, offset.saturating_add(etypes));
        let verdict = |course| Verdict { course, offset, end, expires: has_written };
        if let Some(holding) = holding {
            let keeping = holding.decide(len, ordered.zip(Some(offset)), &self.file.cache)?;
            return Ok(verdict(Course::Keep(keeping)));
        }
        if let Some(Ordered { tiling, .. }) = ordered {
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
        let plan = self.plan(Stage::All { combined: true }, &shape);
        let route =
            || plan.route_of_small_parts((&store.platform, self.hints), &shape, &blocks.places);
        match if ordered.is_some() { Route::Combined } else { route() } {
            Route::Combined => {}
            Route::Independent => return Ok(verdict(Course::Apart(shape))),
            Route::TwoPhase => return Ok(verdict(Course::Plan(shape))),
        }
        if self.is_write() && (blocks.bytes.0.len() as u64) < len {
            return Ok(verdict(Course::Resend));
        }
        if has_written {
            self.file.expire().await;
        }
        let moved = blocks.transfer(store, &plan, len).await;
        let (mut bytes, end_of_file) = self.after_acting_for_others(moved).await?;
        if ordered.is_some() {
            // The ranks do not know their offsets, so the bytes end where the file does.
            bytes.truncate(end_of_file.saturating_sub(shape.span.start).min(len) as usize);
        }
        let done = verdict(Course::Done(Bytes(bytes), end_of_file));
        Ok(Verdict { expires: has_written || self.is_write(), ..done })
    }
}
