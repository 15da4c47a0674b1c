//! The one path of every read and write: blocking, nonblocking or split.

use std::{
    borrow::Cow,
    cell::Cell,
    ffi::c_int,
    sync::{Arc, OnceLock, Weak, atomic::Ordering::Relaxed},
};

use mpio_base::{Class, Comm, Error, Result, Started, ensure};
use mpio_engine::{Access, Adapter, Rule};
pub use mpio_engine::{Coordination, Direction, Position};
use mpio_layout::{Buffer, Datatype};

use super::{Entry, FileHandle};
use crate::{Host, Out, gpu, length};

/// Linux maps nothing below this address.
const LOWEST_ADDRESS: i64 = 4096;

/// A pointer to the program's memory. Like an [`Out`], it exists only as an argument from C.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(*mut u8);

// SAFETY: the program lends this memory to the library, whichever thread does the work.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

/// The arguments that all access routines have.
pub struct Arguments<H: Host> {
    pub file: FileHandle,
    pub direction: Direction,
    pub coordination: Coordination,
    pub position: Position,
    pub base: Address,
    pub count: i64,
    pub datatype: H::Handle,
}

/// A split collective that has begun.
pub(super) struct Split {
    routine: (Direction, Position),
    outcome: Arc<OnceLock<Result<u64>>>,
    started: Started,
}

/// A nonblocking access, with the first bytes of its request's handle.
type Pending = (c_int, Started, Weak<dyn Comm>);

thread_local! {
    static LATEST: Cell<Option<Pending>> = const { Cell::new(None) };
}

/// `MPI_Wait` calls this first. If no other thread has begun the request's access, this one makes it.
pub fn take_over(request: c_int) {
    // A thread that is ending has no variables any more.
    let latest = LATEST.try_with(Cell::take).ok().flatten();
    if let Some((_, started, comm)) = latest.filter(|(handle, ..)| *handle == request)
        && let Some(comm) = comm.upgrade()
    {
        started.take_over(comm.bell());
    }
}

impl<H: Host> Entry<H> {
    /// The program's conversion function may call an MPI that allows no other thread.
    fn needs_calling_thread(&self) -> bool {
        self.has_datarep.load(Relaxed) && !H::allows_threads()
    }
}

impl<H: Host> Arguments<H> {
    #[inline]
    pub fn blocking(self, status: Out<H::Status>) -> Result<()> {
        let entry = self.file.entry_or_warn::<H>()?;
        let datatype = self.datatype(H::check_status(status));
        let outcome = match datatype.as_ref().ok().and_then(|it| self.as_block(&entry, it)) {
            Some(Ok(bytes)) => return H::set_status(status, bytes),
            Some(failure) => failure,
            None => entry.file.transfer(self.access(&entry, datatype, false)),
        };
        report::<H>(outcome.inspect_err(self.warner(&entry)), status)
    }

    /// Makes the access if the file takes it as one block of ordinary memory.
    #[inline(always)]
    fn as_block(&self, entry: &Entry<H>, datatype: &Datatype) -> Option<Result<u64>> {
        if self.coordination == Coordination::Collective {
            return None;
        }
        let (offset, len) = datatype.block(self.count).filter(|(_, len)| *len > 0)?;
        let address = self.base.0.wrapping_offset(offset as isize);
        if (address.addr() as i64) < LOWEST_ADDRESS || gpu::holding(address.addr()).is_some() {
            return None;
        }
        // SAFETY: the program lends these items until the call returns.
        unsafe { entry.file.transfer_block((self.direction, self.position), (address, len)) }
    }

    pub fn nonblocking(mut self, request: Out<H::Handle>) -> Result<()> {
        let entry = self.file.entry_or_warn::<H>()?;
        // Other ranks need not be in this call yet, and only this thread could talk to them.
        // Accesses with a conversion function do not aggregate, and may need this thread too.
        if !entry.file.is_concurrent() || entry.has_datarep.load(Relaxed) {
            self.coordination = Coordination::Independent;
        }
        let operation =
            entry.file.access(self.access(&entry, self.datatype(request.check()), true));
        let mut started = Started::default();
        let handle = H::new_request(self.file, |done| {
            let warn = self.warner(&entry);
            let done = move |outcome: Result<u64>| done(outcome.inspect_err(warn));
            if entry.needs_calling_thread() {
                return operation.wait().map(|bytes| done(Ok(bytes)));
            }
            operation.start(done).map(|it| started = it)
        });
        H::give(handle.inspect_err(self.warner(&entry))?, request)?;
        // SAFETY: every host's handle is at least an `int`.
        let latest = (unsafe { request.cast() }.get()?, started, Arc::downgrade(entry.file.comm()));
        let _ = LATEST.try_with(|cell| cell.set(Some(latest)));
        Ok(())
    }

    pub fn begin(self) -> Result<()> {
        let entry = self.file.entry_or_warn::<H>()?;
        let is_free = match *entry.split.lock() {
            Some(_) => Err(Error::new(Class::Io, "an earlier split collective has not ended")),
            None => Ok(()),
        };
        let outcome = Arc::new(OnceLock::new());
        let cell = Arc::clone(&outcome);
        let operation = entry.file.begin(self.access(&entry, self.datatype(is_free), true));
        let warn = self.warner(&entry);
        let done = move |outcome: Result<u64>| drop(cell.set(outcome.inspect_err(warn)));
        let mut started = Started::default();
        match entry.needs_calling_thread() {
            true => done(Ok(operation.wait().inspect_err(warn)?)),
            false => started = operation.start(done).inspect_err(warn)?,
        }
        let position = match self.position {
            Position::At(_) => Position::At(0),
            position => position,
        };
        *entry.split.lock() = Some(Split { routine: (self.direction, position), outcome, started });
        Ok(())
    }

    #[inline]
    fn warner(&self, entry: &Entry<H>) -> impl Fn(&Error) + Copy + use<H> {
        let call = ["a read has failed", "a write has failed"][self.direction as usize];
        entry.warner(call, self.coordination == Coordination::Collective)
    }

    /// `others` tells whether the routine's further arguments are good.
    #[inline(always)]
    fn datatype(&self, others: Result<()>) -> Result<Cow<'static, Datatype>> {
        others?;
        length(self.count)?;
        H::committed_datatype(self.datatype)
    }

    fn access(
        &self,
        entry: &Entry<H>,
        datatype: Result<Cow<'_, Datatype>>,
        outlives: bool,
    ) -> Access {
        let mut converter = None;
        let buffer = datatype.and_then(|it| self.buffer(entry, (&it, outlives), &mut converter));
        let Self { direction, position, coordination, .. } = *self;
        Access { direction, position, coordination, buffer, converter }
    }

    #[inline]
    fn buffer(
        &self,
        entry: &Entry<H>,
        (datatype, outlives): (&Datatype, bool),
        converter: &mut Option<Adapter>,
    ) -> Result<Buffer> {
        // SAFETY: the program lends these items until the access is complete.
        let buffer = unsafe { Buffer::new(self.base.0, self.count, datatype)? };
        let lowest = (self.base.0.addr() as i64).wrapping_add(buffer.layout().bounds().start);
        ensure!(buffer.size() == 0 || lowest >= LOWEST_ADDRESS, Buffer, "the buffer is null");
        if entry.has_datarep.load(Relaxed)
            && let Some(datarep) = entry.datarep.lock().clone()
        {
            let outlives = outlives.then_some(datatype);
            *converter = datarep
                .converter(self.direction, self.base, self.datatype, outlives)?
                .map(Adapter::Converter);
        }
        if converter.is_none() && buffer.size() > 0 {
            *converter = gpu::holding(lowest as usize).map(Adapter::Device);
        }
        Ok(buffer)
    }
}

/// Ends a split collective. An explicit offset is given as 0.
pub fn end<H: Host>(
    file: FileHandle,
    routine: (Direction, Position),
    status: Out<H::Status>,
) -> Result<()> {
    let entry = file.entry::<H>()?;
    H::check_status(status)?;
    let mut split = entry.split.lock();
    if split.as_ref().is_some_and(|split| split.routine != routine) {
        let [begun, ended] = [split.as_ref().map_or(routine, |it| it.routine), routine].map(name);
        entry.file.tolerate(Rule::MatchingEnd, format!("{ended}_end follows {begun}_begin"))?;
    }
    let unmatched = || Error::new(Class::Io, "no split collective has begun");
    let Split { outcome, started, .. } = split.take().ok_or_else(unmatched)?;
    drop(split);
    started.take_over(entry.file.comm().bell());
    entry.file.comm().bell().wait_until(&mut || outcome.get().is_some());
    report::<H>(outcome.wait().clone(), status)
}

fn name((direction, position): (Direction, Position)) -> String {
    let form = match position {
        Position::At(_) => "at_all",
        Position::Individual => "all",
        Position::Shared => "ordered",
    };
    format!("MPI_File_{direction}_{form}")
}

/// The status of a failed access counts nothing.
#[inline]
fn report<H: Host>(outcome: Result<u64>, status: Out<H::Status>) -> Result<()> {
    let reported = H::set_status(status, *outcome.as_ref().unwrap_or(&0));
    outcome.and(reported)
}
