//! Messages to and from other nodes, on a communicator that is private to one open.

use std::{
    ffi::c_int,
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use mpio_base::{Result, Tag, buffer_pool, ensure};
use parking_lot::Mutex;

use super::post::{Address, POST};
use crate::{
    abi::{Handle, Status},
    mpi::{mpi, result},
};

/// A link stays here after its file has closed, until what it sent has gone.
static LINKS: Mutex<Vec<Arc<Link>>> = Mutex::new(Vec::new());
static OPEN: AtomicUsize = AtomicUsize::new(0);
static UNSENT: AtomicUsize = AtomicUsize::new(0);

pub struct Link {
    address: Address,
    is_closed: AtomicBool,
    traffic: Mutex<Traffic>,
}

struct Traffic {
    comm: Handle,
    sends: Vec<Transfer>,
    /// In the order in which they were matched or posted.
    receives: Vec<(usize, Tag, Transfer)>,
}

/// The host uses the bytes until the request is complete.
struct Transfer {
    request: Handle,
    bytes: Vec<u8>,
}

impl Transfer {
    fn test(&mut self) -> Result<Option<Status>> {
        let mut status = Status::default();
        let is_done = result(|flag| mpi().test(&mut self.request, flag, &mut status))?;
        Ok((is_done != 0).then_some(status))
    }

    /// Leaves the request and the bytes to the host.
    fn abandon(mut self) -> Result<()> {
        mem::forget(self.bytes);
        mpi().request_free(&mut self.request)
    }
}

fn count(len: usize) -> Result<c_int> {
    ensure!(
        len <= c_int::MAX as usize,
        Intern,
        "a message of {len} bytes is too long for the host"
    );
    Ok(len as c_int)
}

fn len_in(status: &Status) -> Result<usize> {
    Ok(result(|len| mpi().get_count(status, mpi().byte, len))? as usize)
}

impl Link {
    /// Collective.
    pub fn open(comm: Handle, address: Address) -> Result<Arc<Self>> {
        let comm = mpi().private_copy(comm)?;
        mpi().set_errhandler(comm, mpi().abi.errors_return)?;
        let traffic = Mutex::new(Traffic { comm, sends: Vec::new(), receives: Vec::new() });
        let link = Arc::new(Self { address, is_closed: AtomicBool::new(false), traffic });
        LINKS.lock().push(Arc::clone(&link));
        OPEN.fetch_add(1, SeqCst);
        // The progress thread may be asleep for good.
        POST.own.ring();
        Ok(link)
    }

    /// Any thread may do this. A later poll tells the host.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }

    pub fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) -> Result<()> {
        let (mut traffic, len, byte) = (self.traffic.lock(), count(bytes.len())?, mpi().byte);
        // SAFETY: the transfer keeps the bytes.
        let request = result(|request| unsafe {
            mpi().isend(bytes.as_ptr(), len, byte, to as c_int, tag.into(), traffic.comm, request)
        })?;
        let mut transfer = Transfer { request, bytes };
        if transfer.test()?.is_none() {
            traffic.sends.push(transfer);
            UNSENT.fetch_add(1, SeqCst);
        } else {
            buffer_pool::give(transfer.bytes);
        }
        Ok(())
    }

    pub fn expect(&self, from: usize, tag: Tag, most: usize) -> Result<()> {
        let (mut traffic, mut bytes) = (self.traffic.lock(), buffer_pool::take(most));
        let (to, len, byte) = (bytes.as_mut_ptr(), count(most)?, mpi().byte);
        // SAFETY: the transfer keeps the room.
        let request = result(|request| unsafe {
            mpi().irecv(to, len, byte, from as c_int, tag.into(), traffic.comm, request)
        })?;
        traffic.receives.push((from, tag, Transfer { request, bytes }));
        Ok(())
    }
}

impl Traffic {
    /// Starts to receive a message that nobody has expected, if there is one.
    fn accept(&mut self) -> Result<bool> {
        let (mpi, mut message, mut status) = (mpi(), Handle(0), Status::default());
        let (source, tag) = (mpi.abi.any_source, mpi.abi.any_tag);
        if result(|flag| mpi.improbe(source, tag, self.comm, flag, &mut message, &mut status))? == 0
        {
            return Ok(false);
        }
        let len = len_in(&status)?;
        let mut bytes = buffer_pool::take(len);
        // SAFETY: the transfer keeps the room.
        let request = result(|request| unsafe {
            mpi.imrecv(bytes.as_mut_ptr(), len as c_int, mpi.byte, &mut message, request)
        })?;
        let fields = &status.0[mpi.abi.status.source..];
        self.receives.push((fields[0] as usize, fields[1] as Tag, Transfer { request, bytes }));
        Ok(true)
    }

    /// Delivers each message that is whole and that no other of its sender and tag comes before.
    fn deliver(&mut self, address: Address) -> Result<bool> {
        let (mut index, mut moved) = (0, false);
        while let (earlier, [(from, tag, transfer), ..]) = self.receives.split_at_mut(index) {
            let is_next = !earlier.iter().any(|other| (other.0, other.1) == (*from, *tag));
            let Some(status) = (if is_next { transfer.test()? } else { None }) else {
                index += 1;
                continue;
            };
            let (from, tag, Transfer { mut bytes, .. }) = self.receives.remove(index);
            // SAFETY: the host has written so many bytes.
            unsafe { bytes.set_len(len_in(&status)?) };
            POST.deliver(address, tag, from, bytes);
            moved = true;
        }
        Ok(moved)
    }

    fn retire_sends(&mut self) -> Result<bool> {
        let before = self.sends.len();
        for index in (0..before).rev() {
            if self.sends[index].test()?.is_some() {
                buffer_pool::give(self.sends.swap_remove(index).bytes);
                UNSENT.fetch_sub(1, SeqCst);
            }
        }
        Ok(self.sends.len() < before)
    }

    fn end(&mut self, address: Address) -> Result<()> {
        for (_, _, mut transfer) in self.receives.drain(..) {
            mpi().cancel(&mut transfer.request).and_then(|()| transfer.abandon())?;
        }
        UNSENT.fetch_sub(self.sends.len(), SeqCst);
        self.sends.drain(..).try_for_each(Transfer::abandon)?;
        POST.forget(address);
        OPEN.fetch_sub(1, SeqCst);
        mpi().comm_free(&mut self.comm)
    }
}

/// Whether a message could come from another node, which rings no bell.
pub fn any_open() -> bool {
    OPEN.load(SeqCst) > 0
}

pub fn has_unsent() -> bool {
    UNSENT.load(SeqCst) > 0
}

/// Moves the messages of all links unless another thread is at it, and says whether any moved.
pub fn poll() -> Result<bool> {
    let Some(mut links) = LINKS.try_lock() else { return Ok(false) };
    let mut moved = false;
    for index in (0..links.len()).rev() {
        let (link, mut traffic) = (&links[index], links[index].traffic.lock());
        let is_closed = link.is_closed.load(SeqCst);
        moved |= traffic.accept()? | traffic.deliver(link.address)? | traffic.retire_sends()?;
        if is_closed && traffic.sends.is_empty() {
            traffic.end(link.address)?;
            drop(traffic);
            links.remove(index);
        }
    }
    Ok(moved)
}

pub fn abandon_all() -> Result<()> {
    LINKS.lock().drain(..).try_for_each(|link| link.traffic.lock().end(link.address))
}
