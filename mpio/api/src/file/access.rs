//! Reads and writes: alone or collective, blocking or in the background.

use mpio_base::block_on;
use mpio_engine::{
    Access,
    Coordination::{self, Collective, Independent},
    Direction,
};
use mpio_layout::Buffer;

use crate::{Error, File, Pending, Result, Sink, Source, backend::bell, buffer, selection::signed};

/// Where a read or write begins. A number converts to [`Position::At`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// At this offset, in elements of the view. No file pointer moves.
    At(u64),
    /// At this rank's file pointer, which advances by the elements asked for.
    Individual,
    /// At the file pointer that all ranks share, which advances likewise. In a collective call the
    /// ranks take their turns in order. All must have the same view.
    Shared,
}

impl From<u64> for Position {
    fn from(offset: u64) -> Self {
        Self::At(offset)
    }
}

/// All of an access but its direction and its memory.
struct Request<'a> {
    file: &'a mpio_engine::File,
    position: Position,
    coordination: Coordination,
}

impl Request<'_> {
    fn operation(
        &self,
        direction: Direction,
        buffer: Result<Buffer>,
    ) -> impl Future<Output = mpio_base::Result<u64>> + use<> {
        let position = match self.position {
            Position::At(offset) => mpio_engine::Position::At(signed(offset)),
            Position::Individual => mpio_engine::Position::Individual,
            Position::Shared => mpio_engine::Position::Shared,
        };
        let (coordination, buffer) = (self.coordination, buffer.map_err(|error| error.0));
        self.file.access_in_turn(Access {
            direction,
            position,
            coordination,
            buffer,
            converter: None,
        })
    }

    async fn read<B: Sink + ?Sized>(self, sink: &mut B) -> Result<usize> {
        // SAFETY: the operation touches the memory only while this future, which borrows it, runs.
        let operation = self.operation(Direction::Read, unsafe { buffer::for_reading(sink) });
        Ok(operation.await.map_err(Error)? as usize / size_of::<B::Item>())
    }

    async fn write<B: Source + ?Sized>(self, source: &B) -> Result<usize> {
        // SAFETY: as above, and a write only reads its buffer.
        let operation = self.operation(Direction::Write, unsafe { buffer::for_writing(source) });
        Ok(operation.await.map_err(Error)? as usize / size_of::<B::Item>())
    }
}

impl File {
    /// Reads, and returns how many whole elements there were before the end of the file.
    pub fn read(&self, at: impl Into<Position>, into: &mut (impl Sink + ?Sized)) -> Result<usize> {
        block_on(bell(), self.request(at.into(), Independent).read(into))
    }

    /// Writes all the elements, and returns their number. They are then with the operating system.
    pub fn write(&self, at: impl Into<Position>, from: &(impl Source + ?Sized)) -> Result<usize> {
        block_on(bell(), self.request(at.into(), Independent).write(from))
    }

    /// [`File::read`] as a collective call, in which ranks whose elements interleave work together.
    /// A rank with nothing to read passes an empty slice.
    pub fn read_all(
        &mut self,
        at: impl Into<Position>,
        into: &mut (impl Sink + ?Sized),
    ) -> Result<usize> {
        block_on(bell(), self.request(at.into(), Collective).read(into))
    }

    /// [`File::write`] as a collective call.
    pub fn write_all(
        &mut self,
        at: impl Into<Position>,
        from: &(impl Source + ?Sized),
    ) -> Result<usize> {
        block_on(bell(), self.request(at.into(), Collective).write(from))
    }

    /// [`File::read`] in the background. The buffer comes back with the outcome.
    pub fn start_read<B: Sink + Send + 'static>(
        &self,
        at: impl Into<Position>,
        into: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        self.start_reading(at.into(), Independent, into)
    }

    /// [`File::write`] in the background. The buffer comes back with the outcome.
    pub fn start_write<B: Source + Send + Sync + 'static>(
        &self,
        at: impl Into<Position>,
        from: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        self.start_writing(at.into(), Independent, from)
    }

    /// [`File::read_all`] in the background. Other ranks may make the blocking call.
    pub fn start_read_all<B: Sink + Send + 'static>(
        &mut self,
        at: impl Into<Position>,
        into: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        self.start_reading(at.into(), Collective, into)
    }

    /// [`File::write_all`] in the background. Other ranks may make the blocking call.
    pub fn start_write_all<B: Source + Send + Sync + 'static>(
        &mut self,
        at: impl Into<Position>,
        from: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        self.start_writing(at.into(), Collective, from)
    }

    fn request(&self, position: Position, coordination: Coordination) -> Request<'_> {
        Request { file: self.engine(), position, coordination }
    }

    fn start_reading<B: Sink + Send + 'static>(
        &self,
        position: Position,
        coordination: Coordination,
        mut into: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        let file = self.0.engine.clone();
        self.0.in_turn(async move {
            (Request { file: &file, position, coordination }.read(&mut into).await, into)
        })
    }

    fn start_writing<B: Source + Send + Sync + 'static>(
        &self,
        position: Position,
        coordination: Coordination,
        from: B,
    ) -> Pending<'_, (Result<usize>, B)> {
        let file = self.0.engine.clone();
        self.0.in_turn(async move {
            (Request { file: &file, position, coordination }.write(&from).await, from)
        })
    }
}
