//! Every read and write: a direction, a way of positioning, and a coordination.

use std::{fmt, sync::Arc};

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

impl File {
    /// Its outcome is the number of bytes of the buffer that were transferred, which is less than
    /// all only at the end of the file. A file pointer advances now, by the whole amount.
    pub fn access(&self, access: Access) -> Operation<u64> {
        let direction = access.direction;
        let (kind, call) = match (access.coordination, access.position, direction) {
            (Coordination::Independent, _, Direction::Read) => (Kind::Independent, Call::Read),
            (Coordination::Independent, _, Direction::Write) => (Kind::Independent, Call::Write),
            (_, Position::Shared, Direction::Read) => (Kind::Ordered, Call::ReadOrdered),
            (_, Position::Shared, Direction::Write) => (Kind::Ordered, Call::WriteOrdered),
            (_, _, Direction::Read) => (Kind::Collective, Call::Read),
            (_, _, Direction::Write) => (Kind::Collective, Call::Write),
        };
        let (settings, selection, mut data) = match self.prepare(access, kind) {
            Ok(prepared) => prepared,
            Err(error) => return self.refusal(kind, call, error),
        };
        let file = self.clone();
        let counted = move |file: &File, data: &Data, moved: u64| {
            let counter = if direction == Direction::Read {
                Counter::BytesRead
            } else {
                Counter::BytesWritten
            };
            file.0.collective.store.observer.count(counter, moved);
            data.in_memory(moved)
        };
        match kind {
            Kind::Independent => self.operation(kind, async move {
                let collective::Collective { store, team, .. } = &file.0.collective;
                let moved = independent::transfer(
                    store,
                    direction,
                    &selection,
                    &mut data,
                    &settings.tuning,
                );
                Ok(counted(&file, &data, moved.map_err(|error| team.blame(call, error))?))
            }),
            Kind::Collective => self.operation(kind, async move {
                let collective = &file.0.collective;
                let transfer =
                    collective.transfer(call, direction, &selection, &mut data, &settings.tuning);
                let moved = collective.store.observer.time_waiting(transfer).await?;
                Ok(counted(&file, &data, moved))
            }),
            Kind::Ordered => self.operation(kind, async move {
                let (collective, view) = (&file.0.collective, (&settings.tiling, settings.uniform));
                let reserve = |etypes| file.0.shared_pointer.advance(etypes);
                let transfer = collective::ordered(
                    collective,
                    direction,
                    view,
                    &mut data,
                    &settings.tuning,
                    reserve,
                );
                let moved = collective.store.observer.time_waiting(transfer).await?;
                Ok(counted(&file, &data, moved))
            }),
        }
    }

    /// Checks an access and claims its place. An ordered one gets its place only as it runs.
    fn prepare(&self, access: Access, kind: Kind) -> Result<(Arc<Settings>, Selection, Data)> {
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
        let selection = match access.position {
            Position::At(offset) => tiling.select(offset, len)?,
            Position::Individual => {
                let mut cursor = self.0.cursor.lock();
                let selection = tiling.select(cursor.position, len)?;
                cursor.position += etypes;
                selection
            }
            Position::Shared if kind == Kind::Ordered || len == 0 => Selection::EMPTY,
            Position::Shared => tiling.select(self.advance_shared(etypes)?, len)?,
        };
        Ok((settings, selection, data))
    }
}
