//! Communicators.

use std::{
    borrow::Cow,
    ffi::c_int,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicI32, Ordering},
    },
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::{Communicator, Process};
use mpio_file_abi::{Out, Raise, Table, export};
use parking_lot::Mutex;

use crate::{
    attribute::{Labels, Opaque},
    constants::{self, ANY_SOURCE, CONGRUENT, IDENT, PROC_NULL, UNDEFINED},
    environment,
    errhandler::{Anywhere, Handler, HandlerFunction, Kind, Subject, raise},
    error::LAST_USED_CODE,
    group,
    handle::{Comm, Errhandler, Group, Info, Request, prefix},
    topology::Grid,
};

const WORLD: Comm = Comm(0x4400_0000);
const SELF: Comm = Comm(0x4400_0001);
const TYPE_SHARED: c_int = 1;
/// `MPI_COMM_TYPE_RESOURCE_GUIDED`.
const LAST_TYPE: c_int = 4;

static PREDEFINED: OnceLock<[Arc<CommObject>; 2]> = OnceLock::new();
static COMMS: Table<Arc<CommObject>> =
    Table::new(prefix(Comm::NULL.0), Class::Comm, "communicator");
static UNIVERSE_SIZE: AtomicI32 = AtomicI32::new(1);

pub struct CommObject {
    pub core: Communicator,
    pub grid: Option<Grid>,
    pub labels: Labels,
    handle: AtomicI32,
    /// `None` is fatal, and says that the program has not chosen.
    handler: Mutex<Option<Handler>>,
}

pub fn start(process: &Process) {
    let predefined = |core, name, handle: Comm| {
        let (labels, handle) = (Labels::new(Kind::Comm, name), handle.0.into());
        Arc::new(CommObject { core, grid: None, labels, handle, handler: Mutex::default() })
    };
    UNIVERSE_SIZE.store(process.world().size() as c_int, Ordering::Relaxed);
    PREDEFINED.get_or_init(|| {
        let world = predefined(process.world().clone(), "MPI_COMM_WORLD", WORLD);
        [world, predefined(process.alone(), "MPI_COMM_SELF", SELF)]
    });
}

pub fn delete_predefined_attributes() -> Result<()> {
    [SELF, WORLD].into_iter().try_for_each(|comm| comm.get()?.labels.clear(comm.0))
}

/// Errors without an object go to `MPI_COMM_SELF`. Before MPI 4 they went to `MPI_COMM_WORLD`, and
/// still do for a program that has set no handler on the former.
pub fn for_other_errors() -> Option<&'static CommObject> {
    let [world, alone] = PREDEFINED.get()?;
    Some(if alone.handler.lock().is_some() { alone } else { world })
}

impl Comm {
    #[inline]
    pub fn get(self) -> Result<Cow<'static, Arc<CommObject>>> {
        environment::process()?;
        match (self, PREDEFINED.get()) {
            (WORLD, Some([comm, _])) | (SELF, Some([_, comm])) => Ok(Cow::Borrowed(comm)),
            _ => COMMS.get(self.0).map(Cow::Owned),
        }
    }

    /// Gives the program the communicator that `make` derives from this one, or the null handle.
    pub fn derive(
        self,
        result: Out<Comm>,
        grid: Option<Grid>,
        make: impl FnOnce(&Communicator) -> Result<Option<Communicator>>,
    ) -> Result<()> {
        let parent = self.get()?;
        result.set(Self::NULL)?;
        let Some(core) = make(&parent.core)? else { return Ok(()) };
        let (labels, handler) = (Labels::new(Kind::Comm, ""), parent.handler.lock().clone().into());
        let comm = Arc::new(CommObject { core, grid, labels, handle: 0.into(), handler });
        let handle = COMMS.insert(Arc::clone(&comm))?;
        comm.handle.store(handle, Ordering::Relaxed);
        result.set(Self(handle))
    }

    fn duplicate(self, info: Info, result: Out<Comm>) -> Result<()> {
        let parent = self.get()?;
        info.check()?;
        self.derive(result, parent.grid.clone(), |core| Ok(Some(core.duplicate())))?;
        parent
            .labels
            .copy_to(self.0, &result.get()?.get()?.labels)
            .or_else(|error| free(result).and(Err(error)))
    }

    fn start_duplicate(self, info: Info, result: Out<Comm>, request: Out<Request>) -> Result<()> {
        Request::start(request, self.get()?.into_owned(), || {
            self.duplicate(info, result).map(|()| mpio_core::Request::DONE)
        })
    }

    fn set_handler(self, errhandler: Errhandler) -> Result<()> {
        *self.get()?.handler.lock() = Some(errhandler.get(Kind::Comm)?);
        Ok(())
    }

    fn get_handler(self, result: Out<Errhandler>) -> Result<()> {
        result.check()?;
        result.set(self.get()?.handler().hand_out()?)
    }
}

impl CommObject {
    fn handler(&self) -> Handler {
        self.handler.lock().clone().unwrap_or(Handler::FATAL)
    }

    /// A rank that may be `MPI_PROC_NULL`.
    #[inline]
    pub fn peer(&self, rank: c_int) -> Result<Option<usize>> {
        (rank != PROC_NULL).then(|| self.core.group().rank(rank.into())).transpose()
    }

    pub fn predefined_attribute(&self, keyval: c_int) -> Option<Opaque> {
        let value: *const c_int = match keyval.wrapping_sub(0x6440_0000) {
            0x1 => &c_int::MAX,             // MPI_TAG_UB
            0x3 => &PROC_NULL,              // MPI_HOST
            0x5 => &ANY_SOURCE,             // MPI_IO
            0x7 => &1,                      // MPI_WTIME_IS_GLOBAL
            0x9 => UNIVERSE_SIZE.as_ptr(),  // MPI_UNIVERSE_SIZE
            0xb => LAST_USED_CODE.as_ptr(), // MPI_LASTUSEDCODE
            0xd => &0,                      // MPI_APPNUM
            _ => return None,
        };
        Some(value.expose_provenance())
    }
}

impl Subject for CommObject {
    fn report(&self, code: c_int, cause: c_int) -> c_int {
        self.handler().invoke(self.handle.load(Ordering::Relaxed), code, cause)
    }
}

impl Raise for Comm {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        raise(self.get().ok().as_ref().map(|comm| &***comm as _), call, &error)
    }
}

fn free(comm: Out<Comm>) -> Result<()> {
    let handle = comm.get()?;
    ensure!(handle != WORLD && handle != SELF, Comm, "a predefined communicator cannot be freed");
    handle.get()?.labels.clear(handle.0)?;
    COMMS.remove(handle.0)?;
    comm.set(Comm::NULL)
}

export! {
    fn Comm_rank(comm: Comm, rank: Out<c_int>) [comm] { rank.fit(comm.get()?.core.rank()) }
    fn Comm_size(comm: Comm, size: Out<c_int>) [comm] { size.fit(comm.get()?.core.size()) }

    fn Comm_group(comm: Comm, group: Out<Group>) [comm] {
        Group::give(comm.get()?.core.group().clone(), group)
    }

    fn Comm_compare(comm1: Comm, comm2: Comm, result: Out<c_int>) [comm1] {
        let groups = group::compare(comm1.get()?.core.group(), comm2.get()?.core.group());
        result.set(if groups == IDENT && comm1 != comm2 { CONGRUENT } else { groups })
    }

    fn Comm_dup(comm: Comm, newcomm: Out<Comm>) [comm] { comm.duplicate(Info::NULL, newcomm) }

    fn Comm_dup_with_info(comm: Comm, info: Info, newcomm: Out<Comm>) [comm] {
        comm.duplicate(info, newcomm)
    }

    fn Comm_idup(comm: Comm, newcomm: Out<Comm>, request: Out<Request>) [comm] {
        comm.start_duplicate(Info::NULL, newcomm, request)
    }

    fn Comm_idup_with_info(
        comm: Comm, info: Info, newcomm: Out<Comm>, request: Out<Request>,
    ) [comm] {
        comm.start_duplicate(info, newcomm, request)
    }

    fn Comm_create(comm: Comm, group: Group, newcomm: Out<Comm>) [comm] {
        comm.derive(newcomm, None, |core| core.create(&group.get()?))
    }

    fn Comm_create_group(comm: Comm, group: Group, tag: c_int, newcomm: Out<Comm>) [comm] {
        comm.derive(newcomm, None, |core| core.create_among(&group.get()?, constants::tag(tag)?))
    }

    fn Comm_split(comm: Comm, color: c_int, key: c_int, newcomm: Out<Comm>) [comm] {
        ensure!(color >= 0 || color == UNDEFINED, Arg, "the color is negative ({color})");
        comm.derive(newcomm, None, |core| core.split(color.try_into().ok(), key))
    }

    /// All ranks share memory, and no finer division of the hardware is known.
    fn Comm_split_type(
        comm: Comm, split_type: c_int, key: c_int, info: Info, newcomm: Out<Comm>,
    ) [comm] {
        let is_known = matches!(split_type, TYPE_SHARED..=LAST_TYPE | UNDEFINED);
        ensure!(is_known, Arg, "{split_type} is no split type");
        info.check()?;
        let asks_for_memory =
            info.read(|pairs| pairs.iter().any(|pair| pair.1 == b"mpi_shared_memory"));
        let is_shared =
            split_type == TYPE_SHARED || (split_type != UNDEFINED && asks_for_memory == Ok(true));
        comm.derive(newcomm, None, |core| core.split(is_shared.then_some(0), key))
    }

    fn Comm_free(comm: Out<Comm>) [comm.get().unwrap_or(Comm::NULL)] { free(comm) }
    fn Comm_disconnect(comm: Out<Comm>) [comm.get().unwrap_or(Comm::NULL)] { free(comm) }
    fn Comm_test_inter(comm: Comm, flag: Out<c_int>) [comm] { comm.get().and_then(|_| flag.set(0)) }
    fn Comm_get_parent(parent: Out<Comm>) [Anywhere] { parent.set(Comm::NULL) }
    fn Comm_set_info(comm: Comm, info: Info) [comm] { comm.get().and(info.check()) }

    fn Comm_get_info(comm: Comm, info_used: Out<Info>) [comm] {
        comm.get().and_then(|_| Info::empty(info_used))
    }

    fn Comm_create_errhandler(function: HandlerFunction, errhandler: Out<Errhandler>) [Anywhere] {
        Errhandler::create(Kind::Comm, function, errhandler)
    }

    fn Errhandler_create(function: HandlerFunction, errhandler: Out<Errhandler>) [Anywhere] {
        Errhandler::create(Kind::Comm, function, errhandler)
    }

    fn Comm_set_errhandler(comm: Comm, errhandler: Errhandler) [comm] {
        comm.set_handler(errhandler)
    }
    fn Errhandler_set(comm: Comm, errhandler: Errhandler) [comm] { comm.set_handler(errhandler) }
    fn Comm_get_errhandler(comm: Comm, errhandler: Out<Errhandler>) [comm] {
        comm.get_handler(errhandler)
    }
    fn Errhandler_get(comm: Comm, errhandler: Out<Errhandler>) [comm] {
        comm.get_handler(errhandler)
    }

    fn Comm_call_errhandler(comm: Comm, errorcode: c_int) [comm] {
        comm.get().map(|comm| comm.report(errorcode, errorcode)).map(drop)
    }
}
