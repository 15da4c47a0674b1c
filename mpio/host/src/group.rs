//! Communicators of the host for the Rust API, with the start and the end of MPI around them.

use std::{
    ffi::{c_int, c_void},
    sync::{Arc, OnceLock},
};

use mpio_base::{Class, Comm, Error, Result, ensure};
use parking_lot::{RwLock, RwLockReadGuard};

use crate::{
    abi::Handle,
    comm, environment,
    mpi::{mpi, result},
};

/// The most bytes in one call of the host, whose counts are `int`s.
const MAX_CALL_LEN: usize = 1 << 30;

/// Every call of the host holds this, so that none overlaps with its end.
static HAS_ENDED: RwLock<bool> = RwLock::new(false);
static BEFORE_THE_END: OnceLock<fn()> = OnceLock::new();

fn enter() -> Result<RwLockReadGuard<'static, bool>> {
    let has_ended = HAS_ENDED.read();
    ensure!(!*has_ended, Other, "MPI is already finalized");
    Ok(has_ended)
}

/// Initializes the host for calls from any thread, unless the program has initialized it. Says
/// whether it did.
pub fn start() -> Result<bool> {
    ensure!(!environment::is_finalized(), Other, "MPI is already finalized");
    let is_new = !environment::has_world();
    if is_new {
        mpi().init_thread(None, None, mpi().abi.thread_multiple, &mut 0)?;
    }
    ensure!(
        environment::is_concurrent(),
        UnsupportedOperation,
        "{} does not run with MPI_THREAD_MULTIPLE; at a lower level, initialize it in the program \
         and call Communicator::adopt",
        mpi().library.path
    );
    Ok(is_new)
}

/// Collective. Finalizes a host that [`start`] has initialized.
pub fn finalize() -> Result<()> {
    drop(enter()?);
    mpi().finalize()
}

/// Has `MPI_Finalize` call `last_work` and then end mpio's use of the host, whoever calls it.
pub fn at_finalize(last_work: fn()) -> Result<()> {
    extern "C" fn end(_: Handle, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        BEFORE_THE_END.get().into_iter().for_each(|last_work| last_work());
        *HAS_ENDED.write() = true;
        mpi().insist(comm::finish());
        0
    }
    if BEFORE_THE_END.set(last_work).is_err() {
        return Ok(());
    }
    environment::call_at_finalize(end)
}

/// How [`Group::all_reduce`] makes one value of two.
pub trait Combine<T> {
    fn combine(first: T, second: T) -> T;
}

struct Greatest;

impl Combine<u64> for Greatest {
    fn combine(first: u64, second: u64) -> u64 {
        first.max(second)
    }
}

#[derive(Clone, Copy)]
enum GroupCall {
    Barrier,
    Split,
    Broadcast,
    AllGather,
    AllReduce,
}

/// A private communicator, whose errors return. Its collective calls must not run at once.
pub struct Group {
    comm: Handle,
    pub rank: usize,
    pub size: usize,
}

impl Group {
    /// Collective. Makes a group of the ranks of one of the program's communicators.
    pub fn copy_of(comm: Handle) -> Result<Self> {
        let (_running, mpi) = (enter()?, mpi());
        ensure!(![mpi.abi.comm_null, Handle(0)].contains(&comm), Comm, "the communicator is null");
        let is_inter = result(|flag| mpi.comm_is_inter(comm, flag))? != 0;
        ensure!(!is_inter, Comm, "an intercommunicator cannot open files");
        Self::own(comm::derive(comm, || mpi.private_copy(comm))?)
    }

    fn own(mut comm: Handle) -> Result<Self> {
        let rank = result(|rank| mpi().comm_rank(comm, rank))? as usize;
        let size = result(|size| mpi().comm_size(comm, size))? as usize;
        // The first open waits for all ranks, which one that is started in the background must not.
        if let Err(error) = comm::open(comm) {
            return mpi().comm_free(&mut comm).and(Err(error));
        }
        Ok(Self { comm, rank, size })
    }

    /// Collective. The message space of one file.
    pub fn channel(&self) -> Result<Arc<dyn Comm>> {
        enter().and_then(|_running| comm::open(self.comm))
    }

    /// Begins a collective call. A host may hang or corrupt memory if the ranks are in different
    /// calls or differ in lengths, so they compare those first.
    fn begin(&self, call: GroupCall, root: usize, len: usize) -> Result<impl Sized> {
        let (running, mine) = (enter()?, [call as u64, root as u64, len as u64]);
        let mut bounds = [mine, mine.map(|number| !number)];
        self.reduce::<_, Greatest>(bounds.as_flattened_mut())?;
        let what = ["calls", "roots", "lengths"];
        match (0..what.len()).find(|&index| bounds[0][index] != !bounds[1][index]) {
            Some(index) => Err(Error::new(
                Class::NotSame,
                format!("the ranks of a collective call differ in their {}", what[index]),
            )),
            None => Ok(running),
        }
    }

    pub fn barrier(&self) -> Result<()> {
        self.begin(GroupCall::Barrier, 0, 0).map(drop)
    }

    /// Collective. The ranks of each color make one group, ordered by key.
    pub fn split(&self, color: u32, key: i32) -> Result<Self> {
        let _running = self.begin(GroupCall::Split, 0, 0)?;
        // The host takes no negative color, so a color goes by the first rank that has it.
        let first = self.gather(color)?.iter().position(|&other| other == color).unwrap_or(0);
        Self::own(result(|new| mpi().comm_split(self.comm, first as c_int, key, new))?)
    }

    pub fn broadcast(&self, root: usize, bytes: &mut [u8]) -> Result<()> {
        let _running = self.begin(GroupCall::Broadcast, root, bytes.len())?;
        self.broadcast_in_parts(root, bytes)
    }

    fn broadcast_in_parts(&self, root: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.chunks_mut(MAX_CALL_LEN).try_for_each(|part| {
            let (start, len) = (part.as_mut_ptr(), part.len() as c_int);
            // SAFETY: the part has so many bytes.
            unsafe { mpi().broadcast(start, len, mpi().byte, root as c_int, self.comm) }
        })
    }

    /// Gives every rank the bytes of each, which may differ in length.
    pub fn all_gather(&self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let _running = self.begin(GroupCall::AllGather, 0, 0)?;
        let lens = self.gather(mine.len())?;
        let total: usize = lens.iter().sum();
        if total > MAX_CALL_LEN {
            let from_rank = |(root, &len): (usize, &usize)| {
                let mut part = if root == self.rank { mine.into() } else { vec![0; len] };
                self.broadcast_in_parts(root, &mut part).map(|()| part)
            };
            return lens.iter().enumerate().map(from_rank).collect();
        }
        let counts: Vec<c_int> = lens.iter().map(|&len| len as c_int).collect();
        let advance = |end: &mut c_int, count: &c_int| Some(std::mem::replace(end, *end + count));
        let starts: Vec<c_int> = counts.iter().scan(0, advance).collect();
        // One byte more, since a host refuses two empty buffers at one address as aliases.
        let (mut all, byte) = (vec![0; total + 1], mpi().byte);
        // SAFETY: there is a count and a start for each rank, and room for all their bytes.
        unsafe {
            let (from, to, len) = (address_of(mine), all.as_mut_ptr(), counts[self.rank]);
            mpi().allgatherv(
                from,
                len,
                byte,
                to,
                counts.as_ptr(),
                starts.as_ptr(),
                byte,
                self.comm,
            )?;
        }
        Ok(starts
            .iter()
            .zip(lens)
            .map(|(&start, len)| all[start as usize..][..len].into())
            .collect())
    }

    fn gather<T: Copy>(&self, mine: T) -> Result<Vec<T>> {
        comm::gather(self.comm, mine)
    }

    /// Combines each value with those of the other ranks at the same index.
    ///
    /// # Safety
    /// Any bits are a `T`, which has 1, 2, 4 or 8 bytes.
    pub unsafe fn all_reduce<T: Copy, C: Combine<T>>(&self, values: &mut [T]) -> Result<()> {
        let _running = self.begin(GroupCall::AllReduce, size_of::<T>(), values.len())?;
        self.reduce::<T, C>(values)
    }

    /// The function is mpio's own, because hosts differ on integers that overflow.
    fn reduce<T: Copy, C: Combine<T>>(&self, values: &mut [T]) -> Result<()> {
        unsafe extern "C" fn apply<T: Copy, C: Combine<T>>(
            from: *const c_void,
            to: *mut c_void,
            count: &c_int,
            _: *const c_void,
        ) {
            for index in 0..*count as usize {
                // SAFETY: the host passes two arrays of so many values.
                unsafe {
                    let (from, to) = (from.cast::<T>().add(index), to.cast::<T>().add(index));
                    to.write_unaligned(C::combine(from.read_unaligned(), to.read_unaligned()));
                }
            }
        }
        let name = format!("MPI_UINT{}_T", 8 * size_of::<T>());
        let known = mpi().abi.datatypes.iter().find(|entry| entry.0 == name);
        let datatype = known.expect("every host has the integers of fixed sizes").1;
        let mut op = result(|op| mpi().op_create(apply::<T, C>, 1, op))?;
        let reduced = values.chunks_mut(MAX_CALL_LEN / size_of::<T>()).try_for_each(|part| {
            let (mine, count) = (part.to_vec(), part.len() as c_int);
            let (from, to) = (mine.as_ptr().cast(), part.as_mut_ptr().cast());
            // SAFETY: both have so many values.
            unsafe { mpi().allreduce(from, to, count, datatype, op, self.comm) }
        });
        mpi().op_free(&mut op).and(reduced)
    }
}

/// An empty slice has the address 1, which to Open MPI is `MPI_IN_PLACE`.
fn address_of(bytes: &[u8]) -> *const u8 {
    bytes.first().unwrap_or(&0)
}

impl Drop for Group {
    fn drop(&mut self) {
        // After the end there is nothing to free, and a failure leaves nothing to do.
        let _ = enter().and_then(|_running| mpi().comm_free(&mut self.comm));
    }
}
