//! Who is on this node. It is found out once for each communicator, and kept as its attribute.

use std::{
    ffi::c_int,
    hash::{BuildHasher, RandomState},
    os::unix::process::parent_id,
    ptr,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use mpio_base::{Identity, Result};

use super::post::{Address, Name, POST, Station};
use crate::{
    abi::Handle,
    environment,
    mpi::{drop_box, mpi, no_copy, result},
};

static KEY: LazyLock<Result<c_int>> =
    LazyLock::new(|| result(|key| mpi().comm_keyval(no_copy, drop_box::<Arc<Network>>, key, 0)));

pub struct Network {
    pub rank: usize,
    pub size: usize,
    pub identity: Identity,
    pub neighbours: Vec<usize>,
    stations: Vec<&'static Station>,
    /// The same on all neighbours, and on no other network of theirs.
    id: u64,
    opens: AtomicU64,
}

/// What a rank tells its node.
#[derive(Clone, Copy)]
#[repr(C)]
struct Card {
    rank: u64,
    random: u64,
    station: Name,
}

fn rank_in(comm: Handle) -> Result<usize> {
    Ok(result(|rank| mpi().comm_rank(comm, rank))? as usize)
}

fn size_of_comm(comm: Handle) -> Result<usize> {
    Ok(result(|size| mpi().comm_size(comm, size))? as usize)
}

/// `T` holds no pointers.
fn gather<T: Copy>(comm: Handle, mine: T) -> Result<Vec<T>> {
    let (mut all, byte) = (vec![mine; size_of_comm(comm)?], mpi().byte);
    let (from, to, len) =
        ((&raw const mine).cast(), all.as_mut_ptr().cast(), size_of::<T>() as c_int);
    // SAFETY: there is room for a value from each rank, and all send the same type.
    unsafe { mpi().allgather(from, len, byte, to, len, byte, comm) }.map(|()| all)
}

/// The ranks of this node, unless one of them cannot reach the memory of another.
fn meet(comm: Handle, mine: Card) -> Result<Option<(Vec<Card>, Vec<&'static Station>)>> {
    let (mpi, abi) = (mpi(), &mpi().abi);
    let mut node =
        result(|node| mpi.comm_split_type(comm, abi.comm_type_shared, 0, abi.info_null, node))?;
    let cards = gather(node, mine)?;
    let stations: Option<Vec<_>> = cards.iter().map(|card| POST.station(&card.station)).collect();
    let all_can = !gather(node, u8::from(stations.is_some()))?.contains(&0);
    mpi.comm_free(&mut node)?;
    Ok(stations.filter(|_| all_can).map(|stations| (cards, stations)))
}

impl Network {
    /// Collective, though only the first call on a communicator waits for other ranks.
    pub fn of(comm: Handle) -> Result<Arc<Self>> {
        let (key, mut value) = (KEY.clone()?, ptr::null_mut());
        if result(|is_set| mpi().comm_get_attr(comm, key, &mut value, is_set))? != 0 {
            // SAFETY: the attribute is such a box, which lives as long as the communicator.
            return Ok(Arc::clone(unsafe { &*value.cast::<Arc<Self>>() }));
        }
        let network = Arc::new(Self::survey(comm)?);
        let value = Box::into_raw(Box::new(Arc::clone(&network))).cast();
        // SAFETY: the key takes such boxes.
        unsafe { mpi().comm_set_attr(comm, key, value) }.map(|()| network)
    }

    fn survey(comm: Handle) -> Result<Self> {
        let (rank, size) = (rank_in(comm)?, size_of_comm(comm)?);
        let random = RandomState::new().hash_one(rank);
        let mine = Card { rank: rank as u64, random, station: POST.name };
        let node = if size > 1 { meet(comm, mine)? } else { None };
        let (cards, stations) = node.unwrap_or_else(|| (vec![mine], vec![POST.own]));
        let world_rank =
            if environment::has_world() { rank_in(mpi().abi.comm_world)? } else { rank };
        Ok(Self {
            rank,
            size,
            identity: Identity { job: parent_id().into(), rank: world_rank },
            neighbours: cards.iter().map(|card| card.rank as usize).collect(),
            stations,
            id: cards[0].random,
            opens: AtomicU64::new(0),
        })
    }

    /// All ranks open their files on a communicator in the same order.
    pub fn next_address(&self) -> Address {
        [self.id, self.opens.fetch_add(1, Ordering::Relaxed)]
    }

    /// That of a neighbour.
    pub fn station(&self, rank: usize) -> Option<&'static Station> {
        self.neighbours.binary_search(&rank).ok().map(|index| self.stations[index])
    }
}
