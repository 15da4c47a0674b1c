//! The course of a collective read or write.
//!
//! One agreement adds up the shapes of the ranks' parts, and gives each rank of an ordered call its
//! offset by a prefix sum. Small parts travel with it, and the call then ends there. Otherwise all
//! ranks make the same plan from the sum, carry it out, and agree on the outcome.

use bincode::{Decode, Encode};
use mpio_base::{Result, buffer_pool, wire::Bytes};

use super::{Collective, small::Blocks, two_phase::Part};
use crate::{
    access::{Data, Selection, Tiling},
    driver::Direction,
    group::{Merge, Routine},
    independent,
    observe::{Decision, Method},
    plan::{self, Exclusion, Plan, Route, Shape, Stage, Tuning},
};

/// One rank's collective read or write.
pub(crate) struct CollectiveAccess<'a> {
    pub file: &'a Collective,
    pub routine: Routine,
    pub direction: Direction,
    pub data: &'a mut Data,
    pub tuning: &'a Tuning,
}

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
#[derive(Encode, Decode)]
struct Parts {
    len: u64,
    /// What an ordered call takes of the shared file pointer. The ranks' etypes may differ.
    etypes: i64,
    has_moved: bool,
    /// An ordered call has none yet.
    shape: Option<Shape>,
    /// Their blocks, while all of them are small.
    blocks: Option<Blocks>,
    /// Whether an independent write of one of the ranks is under way.
    busy: bool,
}

/// What rank 0 tells a rank and all below it.
#[derive(Encode, Decode)]
enum Verdict {
    /// It has done their parts. After a read it has their bytes, which are valid below an offset.
    Done(Bytes, u64),
    /// Their records of an ordered call start at this offset, in etypes.
    At(i64),
    /// The ranks are to make a plan for this.
    Open { shape: Shape, busy: bool },
}

impl Verdict {
    /// Takes out the verdict for the ranks whose parts start after so many bytes and etypes.
    #[inline]
    fn split_off(&mut self, (len, etypes): (u64, i64)) -> Self {
        match self {
            Self::Done(Bytes(bytes), end_of_file) => {
                Self::Done(Bytes(bytes.split_off(bytes.len().min(len as usize))), *end_of_file)
            }
            Self::At(offset) => Self::At(offset.saturating_add(etypes)),
            Self::Open { shape, busy } => Self::Open { shape: shape.clone(), busy: *busy },
        }
    }
}

impl CollectiveAccess<'_> {
    /// Returns how many bytes of this rank's selection lay before the end of the file.
    pub async fn at(&mut self, selection: &Selection) -> Result<u64> {
        let converted = self.data.unconverted().is_none();
        let stage = Stage::Own { converted, in_order: self.data.is_sequential() };
        let mut shape = (selection.len > 0).then(|| Shape::of(selection));
        let plan = shape.as_ref().map(|shape| self.plan(stage, shape));
        let (mut rest, mut moved, nothing) = (selection, Ok(0), Selection::EMPTY);
        if let Some(plan) = plan.filter(|plan| plan.route == Route::Independent) {
            moved = self.alone(plan, selection).await;
            (rest, shape) = (&nothing, None);
        }
        let is_small = plan.is_none_or(|plan| plan.route != Route::TwoPhase);
        let store = &self.file.store;
        let writing = (self.direction == Direction::Write).then(|| store.enter_collective_write());
        let busy = writing.as_ref().is_some_and(|writing| writing.is_busy);
        let mine = moved.clone().and_then(|_| self.parts(rest.len, is_small, rest));
        match self.agree(mine.map(|parts| Parts { shape, busy, ..parts }), None).await? {
            Verdict::Done(Bytes(bytes), end_of_file) => {
                Ok(moved? + self.receive(&bytes, rest.position_at(end_of_file))?)
            }
            Verdict::Open { shape, busy } => {
                let plan = self.plan(Stage::All { combined: false, busy }, &shape);
                let more = Box::pin(self.together(plan, &shape, rest)).await?;
                Ok(moved? + more)
            }
            Verdict::At(_) => unreachable!("only an ordered call is told its offset"),
        }
    }

    /// The same for an ordered call.
    pub async fn ordered(&mut self, ordered: Ordered<'_>) -> Result<u64> {
        let (len, store) = (self.data.size(), &self.file.store);
        let stage = Stage::Ordered { converted: self.data.unconverted().is_none() };
        let is_small =
            ordered.is_uniform && self.plan(stage, &Shape::block(0, len)).route == Route::Combined;
        let writing = (self.direction == Direction::Write).then(|| store.enter_collective_write());
        let busy = writing.as_ref().is_some_and(|writing| writing.is_busy);
        let etypes = (len / ordered.tiling.etype_size.max(1)) as i64;
        let has_moved = ordered.pointer.has_moved();
        let mine = self.parts(len, is_small, &Selection::EMPTY);
        let mine = mine.map(|parts| Parts { busy, etypes, has_moved, ..parts });
        let verdict = self.agree(mine, Some(ordered)).await?;
        drop(writing);
        match verdict {
            Verdict::Done(Bytes(bytes), _) if self.direction == Direction::Read => {
                let moved = self.receive(&bytes, bytes.len() as u64);
                buffer_pool::give(bytes);
                moved
            }
            Verdict::Done(..) => self.receive(&[], len),
            Verdict::At(offset) => match ordered.tiling.select(offset, len) {
                Ok(selection) => Box::pin(self.at(&selection)).await,
                Err(error) => Err(self.file.group.refuse(self.routine, error).await),
            },
            Verdict::Open { .. } => unreachable!("an ordered call has no shape yet"),
        }
    }

    #[inline(always)]
    fn plan(&self, stage: Stage, shape: &Shape) -> Plan {
        plan::plan(self.direction, stage, shape, &self.file.store.setting, self.tuning)
    }

    #[inline(always)]
    fn parts(&mut self, len: u64, is_small: bool, selection: &Selection) -> Result<Parts> {
        let mut blocks = is_small.then(Blocks::default);
        if let Some(blocks) = blocks.as_mut().filter(|_| len > 0) {
            blocks.add(selection);
            if self.direction == Direction::Write {
                blocks.bytes = Bytes(self.data.packed(self.file.store.observer())?);
            }
        }
        Ok(Parts { len, etypes: 0, has_moved: false, shape: None, blocks, busy: false })
    }

    /// Ends a part that rank 0 has done, of which `moved` bytes lay before the end of the file.
    #[inline]
    fn receive(&mut self, bytes: &[u8], moved: u64) -> Result<u64> {
        let observer = self.file.store.observer();
        if moved > 0 {
            observer.explain(self.direction, "the ranks' parts are small", Decision::Combined);
            observer.note(self.direction, Method::Records, moved);
            if self.direction == Direction::Read {
                self.data.unpack(0, &bytes[..moved as usize], observer)?;
            }
        }
        Ok(moved)
    }

    async fn agree(
        &mut self,
        mine: Result<Parts>,
        ordered: Option<Ordered<'_>>,
    ) -> Result<Verdict> {
        let (group, limit) =
            (&self.file.group, self.tuning.combining_limit(&self.file.store.setting));
        // Where the part of each child starts among those of this rank's subtree.
        let mut starts = Vec::new();
        let merge = |parts: &mut Parts, next: Parts| {
            starts.push((parts.len, parts.etypes));
            parts.etypes = parts.etypes.saturating_add(next.etypes);
            parts.len = parts.len.saturating_add(next.len);
            parts.busy |= next.busy;
            parts.has_moved |= next.has_moved;
            match (&mut parts.blocks, next.blocks) {
                (Some(blocks), Some(more)) if parts.len <= limit => blocks.append(more),
                _ => parts.blocks = None,
            }
            parts.shape.merge(next.shape)
        };
        let reduced = group.reduce(self.routine, mine, merge).await;
        let split = |(verdict, end): &mut (Verdict, i64), child: usize| {
            (verdict.split_off(starts[child]), *end)
        };
        let (verdict, end) = group
            .broadcast(self.routine, reduced, |parts| self.decide(parts, ordered), split)
            .await?;
        ordered.inspect(|ordered| ordered.pointer.follow(end));
        Ok(verdict)
    }

    /// Rank 0's part of the first agreement. It also says where an ordered call leaves the pointer.
    async fn decide(
        &mut self,
        parts: Parts,
        ordered: Option<Ordered<'_>>,
    ) -> Result<(Verdict, i64)> {
        let Parts { len, etypes, has_moved, mut shape, mut blocks, busy } = parts;
        let mut end = 0;
        if let Some(Ordered { tiling, pointer, .. }) = ordered {
            let offset = pointer.claim(etypes, has_moved)?;
            end = offset.saturating_add(etypes);
            let Some(blocks) = &mut blocks else { return Ok((Verdict::At(offset), end)) };
            let selection = tiling.select(offset, len)?;
            blocks.add(&selection);
            shape = (len > 0).then(|| Shape::of(&selection));
        }
        let Some(shape) = shape else {
            return Ok((Verdict::Done(Bytes::default(), u64::MAX), end));
        };
        let plan = self.plan(Stage::All { combined: blocks.is_some(), busy }, &shape);
        let store = &self.file.store;
        if self.direction == Direction::Write && store.setting.may_modify {
            store.set_lease(plan.exclusion != Exclusion::Always).await?;
        }
        let Some(blocks) = blocks else { return Ok((Verdict::Open { shape, busy }, end)) };
        let (mut bytes, end_of_file) =
            match store.may_block_for(if plan.atomic { u64::MAX } else { shape.extent() }) {
                true => blocks.transfer(store, &plan, len)?,
                false => {
                    Box::pin(store.run(move |store| blocks.transfer(store, &plan, len))).await?
                }
            };
        if ordered.is_some() {
            // The ranks do not know their offsets, so the bytes end where the file does.
            bytes.truncate(end_of_file.saturating_sub(shape.span.start).min(len) as usize);
        }
        Ok((Verdict::Done(Bytes(bytes), end_of_file), end))
    }

    async fn alone(&mut self, plan: Plan, selection: &Selection) -> Result<u64> {
        self.file.store.observer().explain(self.direction, plan.reason, Decision::Independent);
        independent::run(
            &self.file.store,
            !plan.atomic,
            (selection, self.data),
            move |store, selection, data| independent::transfer(store, &plan, selection, data),
        )
        .await
    }

    async fn together(&mut self, plan: Plan, shape: &Shape, selection: &Selection) -> Result<u64> {
        let (file, part) = (self.file, Part::Selected(selection, self.data));
        let moved = match file.two_phase(self.routine, (plan, shape, self.tuning), part).await? {
            Some(moved) => moved,
            None => self.alone(plan.without_windows(), selection).await,
        };
        file.group.confirm(self.routine, moved.clone().map(drop)).await?;
        moved
    }
}
