//! Every read and write: a direction, a way of positioning, and a coordination.

use std::{fmt, ops::Range, pin::pin, sync::Arc};

use bincode::{Decode, Encode};
use mpio_layout::Buffer;

use super::{File, Operation, Settings, operation::Kind};
use crate::{
    Converter, Result, collective, data::Data, independent, observe::stats::Counter, team::Call,
    view::Selection,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Direction {
    Read,
    Write,
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Direction::Read { "read" } else { "write" })
    }
}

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
    /// For a registered data representation; `None` is `MPI_CONVERSION_FN_NULL`.
    pub converter: Option<Box<dyn Converter>>,
}

impl Access {
    fn call(&self) -> (Kind, Call) {
        match (self.coordination, self.position, self.direction) {
            (Coordination::Independent, _, Direction::Read) => (Kind::Independent, Call::Read),
            (Coordination::Independent, _, Direction::Write) => (Kind::Independent, Call::Write),
            (_, Position::Shared, Direction::Read) => (Kind::Ordered, Call::ReadOrdered),
            (_, Position::Shared, Direction::Write) => (Kind::Ordered, Call::WriteOrdered),
            (_, _, Direction::Read) => (Kind::Collective, Call::Read),
            (_, _, Direction::Write) => (Kind::Collective, Call::Write),
        }
    }
}

/// An access that has been checked and has claimed its place.
struct Prepared {
    direction: Direction,
    settings: Arc<Settings>,
    /// An ordered access gets its place only as it runs.
    selection: Selection,
    data: Data,
    /// What it has taken of the individual file pointer.
    claim: Range<i64>,
}

impl File {
    /// Its outcome is the number of bytes of the buffer that were transferred, which is less than
    /// all only at the end of the file. A file pointer advances now, by the whole amount.
    pub fn access(&self, access: Access) -> Operation<u64> {
        let ((kind, call), file) = (access.call(), self.clone());
        match self.prepare(access, kind) {
            Ok(mut prepared) => {
                self.operation(kind, async move { file.run(kind, call, &mut prepared).await })
            }
            Err(error) => self.refusal(kind, call, error),
        }
    }

    /// The same as waiting for [`File::access`], with the future on the stack.
    #[inline]
    pub fn transfer(&self, access: Access) -> Result<u64> {
        let (kind, call) = access.call();
        match &mut self.prepare(access, kind) {
            Ok(prepared) => self.wait_for(kind, pin!(self.run(kind, call, prepared))),
            Err(error) => self.refusal(kind, call, error.clone()).wait(),
        }
    }

    async fn run(&self, kind: Kind, call: Call, prepared: &mut Prepared) -> Result<u64> {
        let Prepared { direction, settings, selection, data, claim } = prepared;
        let (direction, collective, tuning) = (*direction, &self.0.collective, &settings.tuning);
        let observer = &collective.store.observer;
        let moved = match kind {
            Kind::Independent => {
                independent::transfer(&collective.store, direction, selection, data, tuning)
                    .map_err(|error| collective.team.blame(call, error))
            }
            Kind::Collective => {
                let transfer = pin!(collective.transfer(call, direction, selection, data, tuning));
                observer.time_waiting(transfer).await
            }
            Kind::Ordered => {
                let view = (&settings.tiling, settings.uniform);
                let reserve = |etypes| self.0.shared_pointer.advance(etypes);
                let transfer =
                    pin!(collective::ordered(collective, direction, view, data, tuning, reserve));
                observer.time_waiting(transfer).await
            }
        };
        let moved = moved.inspect_err(|_| self.give_back(claim))?;
        observer.count([Counter::BytesRead, Counter::BytesWritten][direction as usize], moved);
        Ok(data.in_memory(moved))
    }

    /// Moves the individual pointer back over a failed access, unless it has moved again since. So
    /// a collective call that one rank has refused leaves the pointers of all where they were.
    fn give_back(&self, claim: &Range<i64>) {
        let position = &mut self.0.cursor.lock().position;
        if *position == claim.end {
            *position = claim.start;
        }
    }

    #[inline]
    fn prepare(&self, access: Access, kind: Kind) -> Result<Prepared> {
        self.check_open()?;
        let buffer = access.buffer?;
        self.0.mode.allows(access.direction)?;
        if access.position != Position::Shared {
            self.0.mode.allows_seeking()?;
        }
        let settings = self.settings();
        let tiling = &settings.tiling;
        let data = Data::new(buffer, &tiling.view.datarep, access.converter)?;
        let (len, etypes) = (data.size(), tiling.etypes(data.size())?);
        let mut claim = 0..0;
        let selection = match access.position {
            Position::At(offset) => tiling.select(offset, len)?,
            Position::Individual => {
                let mut cursor = self.0.cursor.lock();
                let selection = tiling.select(cursor.position, len)?;
                claim = cursor.position..cursor.position + etypes;
                cursor.position = claim.end;
                selection
            }
            Position::Shared if kind == Kind::Ordered || len == 0 => Selection::EMPTY,
            Position::Shared => {
                tiling.select(0, len)?;
                tiling.select(self.advance_shared(etypes)?, len)?
            }
        };
        Ok(Prepared { direction: access.direction, settings, selection, data, claim })
    }
}
