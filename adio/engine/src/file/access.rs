//! Every read and write: a direction, a way of positioning, and a coordination.

use std::{
    ops::{ControlFlow, Range},
    pin::pin,
    slice,
    sync::Arc,
};

use mpio_base::{Order, Result, block_on};
use mpio_layout::{Buffer, Layout, MAX_BYTES};
use mpio_record::Completion;

use super::{File, Operation, Shared, ViewState, operation::Kind, watched::CLAIMED};
use crate::{
    access::{Adapter, Data, Datarep, Selection},
    cache::messages,
    collective::{Call, Collective, Ordered},
    driver::{Direction, Piece},
    group::{Routine, Rule},
    independent,
    observe::stats::Counter,
    plan::AccessHints,
    store::{Advice, Request},
};

/// Copying so many bytes takes about as long as waking another thread and being woken by it.
const SMALL: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// An explicit offset, in etypes.
    At(i64),
    Individual,
    /// With [`Coordination::Collective`], this is ordered access.
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordination {
    Independent,
    Collective,
}

pub struct Access {
    pub direction: Direction,
    pub position: Position,
    pub coordination: Coordination,
    /// The user's memory, or why the arguments do not describe any.
    pub buffer: Result<Buffer>,
    /// `None` for ordinary memory, unless a registered data representation converts it.
    pub converter: Option<Adapter>,
}

impl Access {
    fn routine(&self) -> (Kind, Routine) {
        match (self.coordination, self.position, self.direction) {
            (Coordination::Independent, _, Direction::Read) => (Kind::Independent, Routine::Read),
            (Coordination::Independent, _, Direction::Write) => (Kind::Independent, Routine::Write),
            (_, Position::Shared, Direction::Read) => (Kind::Ordered, Routine::ReadOrdered),
            (_, Position::Shared, Direction::Write) => (Kind::Ordered, Routine::WriteOrdered),
            (_, _, Direction::Read) => (Kind::Collective, Routine::Read),
            (_, _, Direction::Write) => (Kind::Collective, Routine::Write),
        }
    }
}

/// An access that has been checked.
struct Prepared {
    direction: Direction,
    view: Arc<ViewState>,
    /// An access by the shared file pointer gets its place later.
    selection: Selection,
    data: Data,
    /// What it has taken of the individual file pointer.
    claim: Range<i64>,
    /// The etypes that an independent access has yet to take of the shared file pointer.
    unclaimed: Option<i64>,
}

impl File {
    /// Its outcome is the number of bytes of the buffer that were transferred, which is less than
    /// all only at the end of the file. A file pointer advances now, by the whole amount.
    pub fn access(&self, access: Access) -> Operation<u64> {
        self.watched_access(access, Completion::Nonblocking, |access| self.claimed(access))
    }

    /// The same for the first half of a split collective.
    pub fn begin(&self, access: Access) -> Operation<u64> {
        self.watched_access(access, Completion::Split, |access| self.claimed(access))
    }

    fn claimed(&self, access: Access) -> Operation<u64> {
        let (kind, routine) = access.routine();
        let prepared = self.prepare(access, kind).and_then(|mut prepared| {
            block_on(self.comm().bell(), self.claim_shared(&mut prepared)).map(|()| prepared)
        });
        self.operation_of(kind, routine, prepared)
    }

    /// The same as a future, which advances the shared file pointer only as it runs. That may take
    /// another rank's progress thread, for which this rank's own must never stop to wait.
    pub fn access_in_turn(&self, access: Access) -> Operation<u64> {
        let (kind, routine) = access.routine();
        let make = |access| self.operation_of(kind, routine, self.prepare(access, kind));
        self.watched_access(access, Completion::Blocking, make)
    }

    fn operation_of(
        &self,
        kind: Kind,
        routine: Routine,
        prepared: Result<Prepared>,
    ) -> Operation<u64> {
        let file = self.clone();
        match prepared {
            Ok(mut prepared) => {
                let (range, writes) =
                    (prepared.selection.span(), prepared.direction == Direction::Write);
                let is_small =
                    prepared.data.size() <= SMALL && prepared.data.unconverted().is_some();
                let mut operation = self
                    .operation(kind, async move { file.run(kind, routine, &mut prepared).await });
                operation.is_small = is_small;
                if kind == Kind::Independent {
                    operation.order = Order::Range { range, writes };
                }
                operation
            }
            Err(error) => self.refusal(kind, routine, error),
        }
    }

    /// The same as waiting for [`File::access`], with the future on the stack.
    #[inline(never)]
    pub fn transfer(&self, access: Access) -> Result<u64> {
        match self.watch() {
            None => self.transfer_now(access),
            Some(watch) => self.watched_transfer(watch, access, |access| self.transfer_now(access)),
        }
    }

    /// Makes a small independent access of one block, for which planning would take longer than the
    /// system call. `None` leaves the access to [`File::transfer`], which also reports bad arguments.
    ///
    /// # Safety
    /// The block is ordinary memory, and is lent as that of a [`Buffer`] is.
    pub unsafe fn transfer_block(
        &self,
        (direction, position): (Direction, Position),
        (address, len): (*mut u8, u64),
    ) -> Option<Result<u64>> {
        let (Shared { collective, mode, .. }, is_write) = (&*self.0, direction == Direction::Write);
        let is_plain = (1..=SMALL).contains(&len)
            && !(mode.sequential || if is_write { mode.read_only } else { mode.write_only })
            && self.is_open()
            && self.watch().is_none();
        let mut cursor = is_plain.then(|| self.0.cursor.lock())?;
        let (start, etype) =
            cursor.plain.filter(|(_, etype)| len.is_multiple_of(*etype) && cursor.excess == 0)?;
        let (first, moves_pointer) = match position {
            Position::At(offset) => (offset, false),
            Position::Individual => (cursor.position, true),
            Position::Shared => return None,
        };
        let offset = u64::try_from(first).ok()?.checked_mul(etype)?.checked_add(start);
        let offset = offset.filter(|offset| *offset <= MAX_BYTES as u64 - len)?;
        let claim = if moves_pointer { first..first + (len / etype) as i64 } else { 0..0 };
        cursor.position += claim.end - claim.start;
        let view = collective.cache.may_hold().then(|| Arc::clone(&cursor.view));
        drop(cursor);
        let (store, bell) = (&collective.store, || self.comm().bell());
        // SAFETY: as the caller promises.
        let offer =
            |view: Arc<_>| unsafe { self.offer_block(direction, (offset, address, len), &view) };
        let moved = if let Some(held) = view.and_then(offer) {
            held
        } else if is_write {
            // SAFETY: the caller lends the bytes.
            let bytes = unsafe { slice::from_raw_parts(address, len as usize) };
            let pieces = [Piece { offset, bytes }];
            store.submit(Request::Write(&pieces, Advice::default())).wait(bell).map(|_| len)
        } else {
            // SAFETY: as above, and a buffer that is read into is writable.
            let bytes = unsafe { slice::from_raw_parts_mut(address, len as usize) };
            store.submit(Request::Read(&mut [Piece { offset, bytes }])).wait(bell)
        };
        let routine = if is_write { Routine::Write } else { Routine::Read };
        Some(self.count(direction, &claim, moved.map_err(|it| collective.group.blame(routine, it))))
    }

    /// `None` if the cache leaves the access to the storage.
    ///
    /// # Safety
    /// As for [`File::transfer_block`].
    #[inline(never)]
    unsafe fn offer_block(
        &self,
        direction: Direction,
        (offset, address, len): (u64, *mut u8, u64),
        ViewState { access_hints, .. }: &ViewState,
    ) -> Option<Result<u64>> {
        // SAFETY: the caller lends the bytes, and the cache only reads them.
        let mut data = unsafe { Data::packed_in(slice::from_raw_parts(address, len as usize)) };
        let selection = Selection::whole(Layout::block(offset as i64, len));
        let takes = self.0.collective.cache.takes(direction, (&selection, &mut data), access_hints);
        block_on(self.comm().bell(), takes).map(|is_held| is_held.then_some(len)).transpose()
    }

    #[inline(never)]
    fn transfer_now(&self, access: Access) -> Result<u64> {
        let (kind, routine) = access.routine();
        let mut prepared = self.prepare(access, kind);
        let prepared = match &mut prepared {
            Ok(prepared) => prepared,
            Err(error) => return self.refusal(kind, routine, error.clone()).wait(),
        };
        if kind != Kind::Independent || prepared.unclaimed.is_some() {
            return self.wait_for_access(kind, routine, prepared);
        }
        let Prepared { direction, view, selection, data, .. } = prepared;
        let access = self.alone((routine, *direction), (selection, data), &view.access_hints);
        let moved = block_on(self.comm().bell(), access);
        self.finish(prepared, moved)
    }

    #[inline(never)]
    fn wait_for_access(
        &self,
        kind: Kind,
        routine: Routine,
        prepared: &mut Prepared,
    ) -> Result<u64> {
        self.wait_for(kind, pin!(self.run(kind, routine, prepared)))
    }

    async fn run(&self, kind: Kind, routine: Routine, prepared: &mut Prepared) -> Result<u64> {
        let collective = &self.0.collective;
        self.claim_shared(prepared)
            .await
            .map_err(|error| collective.group.blame(routine, error))?;
        let Prepared { direction, view, selection, data, .. } = prepared;
        let (direction, hints) = (*direction, &view.access_hints);
        let moved = match kind {
            Kind::Independent => self.alone((routine, direction), (selection, data), hints).await,
            _ => {
                let pointer = &self.0.shared_pointer;
                let ordered = Ordered { tiling: &view.tiling, is_uniform: view.uniform, pointer };
                let place = if kind == Kind::Ordered { Err(ordered) } else { Ok(&*selection) };
                let call = Call { file: collective, routine, direction, hints };
                collective.store.observer.time_waiting(pin!(self.together(call, place, data))).await
            }
        };
        self.finish(prepared, moved)
    }

    #[inline(always)]
    fn finish(&self, prepared: &Prepared, moved: Result<u64>) -> Result<u64> {
        self.count(prepared.direction, &prepared.claim, moved).map(|it| prepared.data.in_memory(it))
    }

    #[inline(always)]
    fn count(&self, direction: Direction, claim: &Range<i64>, moved: Result<u64>) -> Result<u64> {
        let moved = moved.inspect_err(|_| self.give_back(claim))?;
        let counter = [Counter::BytesRead, Counter::BytesWritten][direction as usize];
        self.0.collective.store.observer.count(counter, moved);
        Ok(moved)
    }

    #[inline(always)]
    async fn alone(
        &self,
        (routine, direction): (Routine, Direction),
        (selection, data): (&Selection, &mut Data),
        hints: &AccessHints,
    ) -> Result<u64> {
        let Collective { group, store, cache, .. } = &self.0.collective;
        let blame = |error| group.blame(routine, error);
        if (cache.may_hold() || hints.atomic && messages::is_watched())
            && cache.takes(direction, (selection, data), hints).await.map_err(blame)?
        {
            return Ok(selection.len);
        }
        let moved = independent::call(store, direction, (selection, data), hints).await;
        if hints.atomic {
            group.process.note_hearing();
        }
        moved.map_err(blame)
    }

    /// A collective access to a selection, or an ordered one.
    async fn together(
        &self,
        call: Call<'_>,
        place: Result<&Selection, Ordered<'_>>,
        data: &mut Data,
    ) -> Result<u64> {
        let mut found = None;
        if call.file.cache.may_hold() || call.file.group.process.owes() {
            match self.hold_collective(call, place, data).await? {
                ControlFlow::Break(()) => return Ok(data.size()),
                ControlFlow::Continue(selection) => found = selection,
            }
        }
        match found.as_ref().map_or(place, Ok) {
            Ok(selection) => call.at(selection, data).await,
            Err(ordered) => call.ordered(ordered, data).await,
        }
    }

    async fn claim_shared(&self, prepared: &mut Prepared) -> Result<()> {
        if let Some(etypes) = prepared.unclaimed.take() {
            let offset = self.advance_shared(etypes).await?;
            CLAIMED.set(Some(offset));
            prepared.selection = prepared.view.tiling.select(offset, prepared.data.size())?;
        }
        Ok(())
    }

    /// Moves the individual pointer back over a failed access, unless it has moved again since. So
    /// a collective call that one rank has refused leaves the pointers of all where they were.
    fn give_back(&self, claim: &Range<i64>) {
        let position = &mut self.0.cursor.lock().position;
        if *position == claim.end {
            *position = claim.start;
        }
    }

    #[inline(always)]
    fn prepare(&self, access: Access, kind: Kind) -> Result<Prepared> {
        self.check_open()?;
        let buffer = access.buffer?;
        self.0.mode.allows(access.direction)?;
        if access.position != Position::Shared {
            self.check_seeking()?;
        }
        let cursor = self.0.cursor.lock();
        let view = Arc::clone(&cursor.view);
        // A registered representation calls the program, which may call back.
        let is_registered = matches!(view.tiling.view.datarep, Datarep::Registered { .. });
        let cursor = Some(cursor).filter(|_| !is_registered);
        let tiling = &view.tiling;
        let mut data = Data::new(buffer, &tiling.view.datarep, access.converter)?;
        if tiling.is_empty() && data.size() > 0 {
            let what = format!(
                "a {} of {} bytes meets an empty one",
                access.direction,
                std::mem::replace(&mut data, Data::empty()).size()
            );
            self.0.collective.group.tolerate(Rule::ViewHasRoom, what)?;
        }
        let (len, etype, group) = (data.size(), tiling.etype_size.max(1), &self.0.collective.group);
        match access.position {
            Position::Shared => tiling.check_len(len)?,
            _ => group.tolerate_as_ompio(Rule::WholeEtypesInAccess, tiling.check_len(len))?,
        }
        let (mut claim, mut unclaimed) = (0..0, None);
        let selection = match access.position {
            Position::At(offset) if len == 0 => {
                group.tolerate_as_ompio(
                    Rule::OffsetOfEmptyAccess,
                    tiling.select(offset, 0).map(drop),
                )?;
                Selection::EMPTY
            }
            Position::At(offset) => tiling.select(offset, len)?,
            Position::Individual => {
                let mut cursor = cursor.unwrap_or_else(|| self.0.cursor.lock());
                let selection = tiling.select_after((cursor.position, cursor.excess), len)?;
                let bytes = cursor.excess + len;
                claim = cursor.position..cursor.position + (bytes / etype) as i64;
                (cursor.position, cursor.excess) = (claim.end, bytes % etype);
                selection
            }
            Position::Shared if kind == Kind::Ordered || len == 0 => Selection::EMPTY,
            Position::Shared => {
                unclaimed = Some((len / etype) as i64);
                tiling.select(0, len)?
            }
        };
        Ok(Prepared { direction: access.direction, view, selection, data, claim, unclaimed })
    }
}
