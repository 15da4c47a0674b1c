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
use mpio_core::{Call, Communicator, Process};
use mpio_file_abi::{Out, Raise, Table, export};

use crate::{
    attribute::Attributes,
    constants::{self, ANY_SOURCE, CONGRUENT, IDENT, Opaque, PROC_NULL, UNDEFINED},
    errhandler::{ErrorTarget, HandlerSlot, Kind, NoObject, PREDEFINED_SLOTS, raise},
    error::LAST_USED_CODE,
    group,
    handle::{Comm, Group, Info, Request, prefix},
    process::process,
    topology::Topology,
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
    pub topology: Option<Topology>,
    pub attributes: Attributes,
    pub errors: Arc<HandlerSlot>,
}

pub fn start(process: &Process) {
    let predefined = |core, name, handle: Comm| {
        let errors = Arc::clone(&PREDEFINED_SLOTS[usize::from(handle == SELF)]);
        errors.object.store(handle.0, Ordering::Relaxed);
        Arc::new(CommObject {
            core,
            topology: None,
            attributes: Attributes::new(Kind::Comm, name),
            errors,
        })
    };
    UNIVERSE_SIZE.store(process.world().size() as c_int, Ordering::Relaxed);
    PREDEFINED.get_or_init(|| {
        let world = predefined(process.world().clone(), "MPI_COMM_WORLD", WORLD);
        [world, predefined(process.alone(), "MPI_COMM_SELF", SELF)]
    });
}

pub fn delete_predefined_attributes() -> Result<()> {
    [SELF, WORLD].into_iter().try_for_each(|comm| comm.get()?.attributes.clear(comm.0))
}

impl Comm {
    #[inline]
    pub fn get(self) -> Result<Cow<'static, Arc<CommObject>>> {
        process()?;
        match (self, PREDEFINED.get()) {
            (WORLD, Some([comm, _])) | (SELF, Some([_, comm])) => Ok(Cow::Borrowed(comm)),
            _ => COMMS.get(self.0).map(Cow::Owned),
        }
    }

    /// The length of an array with an element for each rank. It is 0 if the handle is invalid.
    pub fn ranks(self) -> i64 {
        self.get().map_or(0, |comm| comm.core.size() as i64)
    }

    /// Gives the program the communicator that `make` derives from this one, or the null handle.
    pub fn derive(
        self,
        result: Out<Comm>,
        topology: Option<Topology>,
        make: impl FnOnce(&Communicator) -> Result<Option<Communicator>>,
    ) -> Result<()> {
        let parent = self.get()?;
        result.set(Self::NULL)?;
        let Some(core) = make(&parent.core)? else { return Ok(()) };
        let handler = parent.errors.handler.lock().clone().into();
        let errors = Arc::new(HandlerSlot { object: 0.into(), handler });
        let attributes = Attributes::new(Kind::Comm, "");
        let handle = COMMS.insert(Arc::new(CommObject {
            core,
            topology,
            attributes,
            errors: errors.clone(),
        }))?;
        errors.object.store(handle, Ordering::Relaxed);
        result.set(Self(handle))
    }

    /// As [`Comm::derive`], for a `make` that waits for nobody. This waits for all ranks.
    pub fn construct(
        self,
        result: Out<Comm>,
        topology: Option<Topology>,
        make: impl FnOnce(&Communicator) -> Result<Option<Communicator>>,
    ) -> Result<()> {
        self.derive(result, topology, |core| {
            let made = make(core)?;
            wait_for_all(core).map(|()| made)
        })
    }

    /// Makes the copy without waiting for other ranks.
    fn copy(self, info: Info, result: Out<Comm>) -> Result<()> {
        let parent = self.get()?;
        info.check()?;
        self.derive(result, parent.topology.clone(), |core| Ok(Some(core.duplicate())))?;
        parent
            .attributes
            .copy_to(self.0, &result.get()?.get()?.attributes)
            .or_else(|error| free(result).and(Err(error)))
    }

    fn duplicate(self, info: Info, result: Out<Comm>) -> Result<()> {
        self.copy(info, result)?;
        wait_for_all(&self.get()?.core).or_else(|error| free(result).and(Err(error)))
    }

    fn start_duplicate(self, info: Info, result: Out<Comm>, request: Out<Request>) -> Result<()> {
        let parent = self.get()?;
        Request::start(request, parent.errors.clone(), || {
            self.copy(info, result)?;
            Ok(process()?.start(parent.core.collective(Call::Construct).barrier()))
        })
    }
}

/// Making a communicator takes no message here. But in MPICH and Open MPI no rank leaves such a
/// call before all have entered, and programs rely on that: FEniCS has nothing else between two
/// rounds of wildcard receives with the same tag.
fn wait_for_all(comm: &Communicator) -> Result<()> {
    process()?.block_on(Call::Construct, comm.collective(Call::Construct).barrier())
}

impl CommObject {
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

impl Raise for Comm {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        raise(self.get().ok().as_ref().map(|comm| &*comm.errors as _), call, &error)
    }
}

fn free(comm: Out<Comm>) -> Result<()> {
    let handle = comm.get()?;
    ensure!(handle != WORLD && handle != SELF, Comm, "a predefined communicator cannot be freed");
    handle.get()?.attributes.clear(handle.0)?;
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
        comm.construct(newcomm, None, |core| core.create(&group.get()?))
    }

    fn Comm_create_group(comm: Comm, group: Group, tag: c_int, newcomm: Out<Comm>) [comm] {
        comm.derive(newcomm, None, |core| {
            let made = core.create_among(&group.get()?, constants::tag(tag)?)?;
            made.iter().try_for_each(wait_for_all).map(|()| made)
        })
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
    fn Comm_get_parent(parent: Out<Comm>) [NoObject] { parent.set(Comm::NULL) }
    fn Comm_set_info(comm: Comm, info: Info) [comm] { comm.get().and(info.check()) }

    fn Comm_get_info(comm: Comm, info_used: Out<Info>) [comm] {
        comm.get().and_then(|_| Info::empty(info_used))
    }

    fn Comm_call_errhandler(comm: Comm, errorcode: c_int) [comm] {
        comm.get().map(|comm| comm.errors.report(errorcode, errorcode)).map(drop)
    }
}
