//! Where the ranks of a program's communicator are. That is found out at its first open, and kept
//! as its attribute, so that later opens make no collective call of the host.

use std::{
    ffi::c_int,
    hash::{BuildHasher, RandomState},
    ptr,
    sync::Arc,
};

use mpio_base::{Identity, Result};
use parking_lot::Mutex;

use super::{
    link::{self, Link},
    node::{NODE, Name, Neighbour},
};
use crate::{
    abi::Handle,
    environment::{self, Keyval},
    mpi::{drop_box, mpi, no_copy, result},
};

pub(super) static KEY: Keyval =
    Keyval::new(|key| mpi().comm_keyval(no_copy, drop_box::<Arc<Ranks>>, key, 0));

pub struct Ranks {
    pub rank: usize,
    pub size: usize,
    pub spans_job: bool,
    pub identity: Identity,
    pub host_name: String,
    /// The ranks of this node in ascending order, and their inboxes.
    pub neighbours: Vec<usize>,
    inboxes: Vec<Neighbour>,
    opens: Mutex<Opens>,
}

struct Opens {
    /// The channel of the next open. The count starts at a random number of the node's first rank.
    next_channel: u64,
    link: Option<Arc<Link>>,
}

/// What a rank tells the others of its node.
#[derive(Clone, Copy)]
#[repr(C)]
struct Address {
    rank: u64,
    random: u64,
    inbox: Name,
}

fn rank_in(comm: Handle) -> Result<usize> {
    Ok(result(|rank| mpi().comm_rank(comm, rank))? as usize)
}

fn size_of_comm(comm: Handle) -> Result<usize> {
    Ok(result(|size| mpi().comm_size(comm, size))? as usize)
}

/// `T` holds no pointers.
pub fn gather<T: Copy>(comm: Handle, mine: T) -> Result<Vec<T>> {
    let (mut all, byte) = (vec![mine; size_of_comm(comm)?], mpi().byte);
    let (from, to, len) =
        ((&raw const mine).cast(), all.as_mut_ptr().cast(), size_of::<T>() as c_int);
    // SAFETY: there is room for a value from each rank, and all send the same type.
    unsafe { mpi().allgather(from, len, byte, to, len, byte, comm) }.map(|()| all)
}

/// Makes a communicator from one of the program's. A host that has none left would call the
/// program's error handler, which by default ends the job, so that handler is set aside meanwhile.
pub fn derive(comm: Handle, make: impl FnOnce() -> Result<Handle>) -> Result<Handle> {
    let mut handler = result(|handler| mpi().get_errhandler(comm, handler))?;
    let made = mpi().set_errhandler(comm, mpi().abi.errors_return).and_then(|()| make());
    mpi().set_errhandler(comm, handler).and_then(|()| mpi().errhandler_free(&mut handler))?;
    let made = made.map_err(|error| error.during("make a private communicator"))?;
    mpi().set_errhandler(made, mpi().abi.errors_return).map(|()| made)
}

/// The ranks of this node, unless one of them cannot reach the memory of another.
fn find_neighbours(comm: Handle, mine: Address) -> Result<Option<(Vec<Address>, Vec<Neighbour>)>> {
    let (mpi, abi) = (mpi(), &mpi().abi);
    let mut node = derive(comm, || {
        result(|node| mpi.comm_split_type(comm, abi.comm_type_shared, 0, abi.info_null, node))
    })?;
    let addresses = gather(node, mine)?;
    let inboxes: Option<Vec<_>> = addresses.iter().map(|it| NODE.neighbour(&it.inbox)).collect();
    let all_can = !gather(node, u8::from(inboxes.is_some()))?.contains(&0);
    mpi.comm_free(&mut node)?;
    Ok(inboxes.filter(|_| all_can).map(|inboxes| (addresses, inboxes)))
}

impl Ranks {
    /// Collective, though only the first call on a communicator waits for other ranks.
    pub fn of(comm: Handle) -> Result<Arc<Self>> {
        let (key, mut value) = (KEY.get()?, ptr::null_mut());
        if result(|is_set| mpi().comm_get_attr(comm, key, &mut value, is_set))? != 0 {
            // SAFETY: the attribute is such a box, which lives as long as the communicator.
            return Ok(Arc::clone(unsafe { &*value.cast::<Arc<Self>>() }));
        }
        link::free_unused()?;
        let ranks = Arc::new(Self::locate(comm)?);
        let value = Box::into_raw(Box::new(Arc::clone(&ranks))).cast();
        // SAFETY: the key takes such boxes.
        unsafe { mpi().comm_set_attr(comm, key, value) }.map(|()| ranks)
    }

    fn locate(comm: Handle) -> Result<Self> {
        let (rank, size, mut name) = (rank_in(comm)?, size_of_comm(comm)?, [0; 512]);
        let random = RandomState::new().hash_one(rank);
        let mine = Address { rank: rank as u64, random, inbox: NODE.name };
        let node = if size > 1 { find_neighbours(comm, mine)? } else { None };
        let (addresses, inboxes) = node.unwrap_or_else(|| (vec![mine], vec![NODE.own]));
        let world = environment::has_world().then_some(mpi().abi.comm_world);
        let world_rank = world.map_or(Ok(rank), rank_in)?;
        let name_len = result(|len| mpi().processor_name(&mut name, len)).unwrap_or(0);
        Ok(Self {
            rank,
            size,
            spans_job: world.map(size_of_comm).transpose()? == Some(size),
            identity: Identity { job: *crate::job::NUMBER, rank: world_rank },
            host_name: String::from_utf8_lossy(&name[..name_len as usize]).into(),
            neighbours: addresses.iter().map(|address| address.rank as usize).collect(),
            inboxes,
            opens: Mutex::new(Opens { next_channel: addresses[0].random >> 1, link: None }),
        })
    }

    /// The channel of the next open, and its link unless all ranks are neighbours. All ranks open
    /// their files on a communicator in the same order, so they agree without a message.
    pub fn open(&self, comm: Handle) -> Result<(u64, Option<Arc<Link>>)> {
        let Opens { next_channel, link } = &mut *self.opens.lock();
        let channel = *next_channel;
        let is_spread = self.neighbours.len() < self.size;
        if is_spread && !link.as_ref().is_some_and(|link| link.carries(channel)) {
            *link = None;
            link::free_unused()?;
            *link = Some(Link::new(derive(comm, || mpi().private_copy(comm))?, channel));
        }
        *next_channel += 1;
        Ok((channel, link.clone()))
    }

    #[inline]
    pub fn neighbour(&self, rank: usize) -> Option<&Neighbour> {
        self.neighbours.binary_search(&rank).ok().map(|index| &self.inboxes[index])
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        if self.opens.get_mut().link.take().is_some() {
            mpi().insist(link::try_free_unused());
        }
    }
}
