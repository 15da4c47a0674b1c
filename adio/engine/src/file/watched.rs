//! Tells the file's [`Watch`] of each call, in the terms of a recording. Nothing here runs unless
//! `MPIO_RECORD`, `MPIO_TRACE` or `MPIO_EXPLAIN` is set.

use std::cell::Cell;

use mpio_base::Result;
use mpio_layout::Buffer;
use mpio_record::{self as record, Action, Completion, Pointer, Rights, Routine, Shape};

use super::{Access, Coordination, File, Operation, Position};
use crate::{
    access::Datarep,
    driver::Direction,
    group::Group,
    hints::{Hints, Ignored, Key, Scope},
    observe::{self, Heading, Watch},
    plan::Aggregators,
};

/// A page of the cache is the least that two writers can get in each other's way on.
const LEAST_UNIT: u64 = 4096;

/// How many aggregators an explanation lists by rank.
const LISTED: usize = 16;

thread_local! {
    /// Where the shared file pointer stood when this thread last advanced it for an access.
    pub(super) static CLAIMED: Cell<Option<i64>> = const { Cell::new(None) };
}

pub(super) fn heading(
    group: &Group,
    driver: &str,
    nodes: usize,
    aggregators: &Aggregators,
) -> Heading {
    let listed = aggregators.ranks(Direction::Write).take(LISTED).map(|rank| rank.to_string());
    let (listed, count) = (Vec::from_iter(listed).join(", "), aggregators.count(Direction::Write));
    let more = if count > LISTED { ", ..." } else { "" };
    Heading {
        name: group.name.clone(),
        ranks: group.size as u32,
        setting: format!("driver {driver}, ranks {}, nodes {nodes}", group.size),
        aggregators: format!("aggregators: {count} (ranks {listed}{more})"),
    }
}

/// An access that has started.
struct Started {
    start: u64,
    /// The bytes of the buffer, which differ from those in the file if they are converted.
    in_memory: u64,
    access: record::Access,
}

impl Started {
    #[inline]
    fn new(file: &File, watch: &Watch, access: &Access, completion: Completion) -> Self {
        let (start, buffer) = (observe::now(), access.buffer.as_ref().ok());
        let cursor = file.0.cursor.lock();
        let (pointer, offset) = match access.position {
            Position::At(offset) => (Pointer::Explicit, Some(offset as u64)),
            Position::Individual => (Pointer::Individual, Some(cursor.position as u64)),
            Position::Shared => (Pointer::Shared, None),
        };
        let datarep = &cursor.view.tiling.view.datarep;
        let converter =
            (!matches!(datarep, Datarep::Native | Datarep::Internal)).then(|| datarep.clone());
        drop(cursor);
        let in_memory = buffer.map_or(0, Buffer::size);
        let converted =
            converter.zip(buffer).and_then(|(it, buffer)| it.measure(buffer.signature()).ok());
        let bytes = converted.map_or(in_memory, |signature| signature.totals().external);

        let is_collective = access.coordination == Coordination::Collective;
        let routine =
            Routine { direction: access.direction.into(), pointer, is_collective, completion };
        let scattered =
            buffer.map(Buffer::layout).filter(|it| !it.is_contiguous() && watch.is_recording());
        let memory = scattered.map(|layout| Shape::of(layout, Shape::MOST_IN_MEMORY).into());
        Self {
            start,
            in_memory,
            access: record::Access { memory, ..record::Access::new(routine, offset, bytes) },
        }
    }

    /// Takes the offset that `work` gets from the shared file pointer, if it asks for one.
    #[inline]
    fn placed_by<T>(&mut self, work: impl FnOnce() -> T) -> T {
        if self.access.offset.is_some() {
            return work();
        }
        CLAIMED.set(None);
        let outcome = work();
        self.access.offset = CLAIMED.take().map(|offset| offset as u64);
        outcome
    }

    #[inline]
    fn end(self, watch: &Watch, outcome: &Result<u64>) {
        let Self { start, in_memory, mut access } = self;
        if let Some(&moved) = outcome.as_ref().ok().filter(|&&moved| moved < in_memory) {
            let missing = u128::from(in_memory - moved) * u128::from(access.bytes);
            access.missing = (missing / u128::from(in_memory)) as u64;
        }
        watch.access(start, outcome.is_err(), access);
    }
}

impl File {
    #[inline]
    pub(super) fn watch(&self) -> Option<&Watch> {
        self.0.collective.store.observer.watch()
    }

    /// Notes the blocking access that `transfer` makes.
    #[inline(never)]
    pub(super) fn watched_transfer(
        &self,
        watch: &Watch,
        access: Access,
        transfer: impl FnOnce(Access) -> Result<u64>,
    ) -> Result<u64> {
        let mut started = Started::new(self, watch, &access, Completion::Blocking);
        let outcome = started.placed_by(|| transfer(access));
        started.end(watch, &outcome);
        outcome
    }

    /// Notes the operation that `make` makes of an access, when it ends.
    pub(super) fn watched_access(
        &self,
        access: Access,
        completion: Completion,
        make: impl FnOnce(Access) -> Operation<u64>,
    ) -> Operation<u64> {
        let Some(watch) = self.watch() else { return make(access) };
        let mut started = Started::new(self, watch, &access, completion);
        started.placed_by(|| make(access)).then(|file, outcome| {
            if let Some(watch) = file.watch() {
                started.end(watch, outcome);
            }
        })
    }

    /// Makes a call that involves no other rank.
    #[inline]
    pub(super) fn watched_locally<T>(
        &self,
        call: impl FnOnce() -> Result<T>,
        action: impl FnOnce() -> Action,
    ) -> Result<T> {
        let Some(watch) = self.watch() else { return call() };
        let (start, outcome) = (observe::now(), call());
        watch.call(start, outcome.is_err(), action());
        outcome
    }

    /// Notes the open, with the hints that were given and the file's size if this rank knows it.
    pub(super) fn note_open(&self, watch: &Watch, start: u64, hints: &Hints, size: Option<u64>) {
        let (collective, mode) = (&self.0.collective, self.0.mode);
        let platform = &collective.store.platform;
        let stripe =
            platform.profile.striping.map(|it| it.unit).or(hints.number(Key::StripingUnit));
        let (rank, ranks) = (collective.group.rank as u32, collective.group.size as u32);
        let open = record::Open {
            name: collective.group.name.clone(),
            path: self.0.path.to_string_lossy().into(),
            rights: match (mode.read_only, mode.write_only) {
                (true, _) => Rights::ReadOnly,
                (_, true) => Rights::WriteOnly,
                _ => Rights::ReadWrite,
            },
            creates: mode.create,
            group: record::Group { open: watch.open, rank, size: ranks },
            hints: recorded(hints, &self.0.reported.clone().over(hints.clone())),
            size,
            driver: self.0.driver_name.clone(),
            nodes: platform.nodes as u32,
            aggregators: collective.aggregators.count(Direction::Write) as u32,
            unit: stripe.unwrap_or(0).max(platform.profile.unit).max(LEAST_UNIT),
            storage: record::Since2(record::Storage {
                targets: platform.profile.striping.map_or(0, |it| it.targets),
                request_cost: platform.profile.request_cost,
            }),
        };
        watch.call(start, false, Action::Open(open.into()));
    }

    /// The view that holds now, which came with these hints.
    pub(super) fn view_action(&self, watch: &Watch, hints: &Hints, has_failed: bool) -> Action {
        let state = self.view_state();
        let (tiling, tile) = (&state.tiling, state.tiling.tile());
        let is_new = !has_failed
            && watch.is_recording()
            && !watch.repeats(&tiling.view.filetype, tiling.view.datarep.name());
        let view = record::View {
            start: tiling.byte_offset(0).unwrap_or(0) as u64,
            etype_size: tiling.etype_size,
            filetype: is_new.then(|| Shape::of(tile.layout(), Shape::MOST_IN_FILE).into()),
            extent: tile.extent(),
            datarep: tiling.view.datarep.name().into(),
        };
        Action::SetView((view, recorded(hints, &state.hints)).into())
    }

    pub(super) fn info_action(&self, hints: &Hints) -> Action {
        Action::SetInfo(recorded(hints, &self.view_state().hints).into())
    }
}

impl<T: Send + 'static> Operation<T> {
    /// Notes it when it ends, if the file is watched. `action` learns whether it has failed.
    pub(super) fn watched(
        self,
        action: impl FnOnce(&File, &Watch, bool) -> Action + Send + 'static,
    ) -> Self {
        self.when_ended(|file, watch, start, has_failed| {
            watch.call(start, has_failed, action(file, watch, has_failed));
        })
    }

    /// The same for a call that its arguments describe.
    pub(super) fn watched_as(self, action: Action) -> Self {
        self.watched(|_, _, _| action)
    }

    /// The same for the close.
    pub(super) fn watched_closing(self) -> Self {
        self.when_ended(|file, watch, start, has_failed| {
            watch.close(start, has_failed, file.0.path.as_ref());
        })
    }

    fn when_ended(self, note: impl FnOnce(&File, &Watch, u64, bool) + Send + 'static) -> Self {
        let Some(start) = self.file().watch().map(|_| observe::now()) else { return self };
        self.then(move |file, outcome| {
            if let Some(watch) = file.watch() {
                note(file, watch, start, outcome.is_err());
            }
        })
    }
}

/// The hints that a call was given, and those that the file has ignored so far. What
/// `MPI_File_get_info` reports does not count as ignored when a program passes it back.
fn recorded(given: &Hints, of_file: &Hints) -> record::Hints {
    let is_reported = |reason: &&Ignored| match reason {
        Ignored::Unknown(name) => name == "filename",
        Ignored::Fixed(name) => {
            Key::find(name).is_some_and(|key| key.hint().scope == Scope::Report)
        }
        _ => false,
    };
    let taken = |&key: &Key| Some((key.name().into(), given.given(key)?.to_string()));
    let ignored = of_file.ignored().iter().filter(|reason| !is_reported(reason));
    record::Hints {
        taken: Key::all().iter().filter_map(taken).collect(),
        ignored: ignored.map(ToString::to_string).collect(),
    }
}
