//! Messages to and from other nodes, on a private copy of the program's communicator.
//!
//! The opens of one communicator share a link, and a message's tag says which open it is for. When
//! the tags are used up, the next open starts a new link, so no tag is ever used for two opens.

use std::{
    ffi::c_int,
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use mpio_base::{Progress, Result, Tag, buffer_pool, ensure};
use parking_lot::Mutex;

use super::node::NODE;
use crate::{
    abi::{Handle, Status},
    environment,
    mpi::{mpi, result},
};

const TAGS_PER_CHANNEL: c_int = 32;
/// The standard promises no tags above 32767.
const CHANNELS_PER_LINK: u64 = 32768 / TAGS_PER_CHANNEL as u64;
/// A host may move a long message only while both ends poll it, a few kilobytes at a time, and does
/// not tell how far it has got. So a thread stays awake for this long for each byte: 200 MB/s.
const NANOSECONDS_PER_BYTE: u64 = 5;

/// What a poll of the host has found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Polled {
    Idle,
    /// A message is probably on its way.
    Transferring,
    /// A message has begun or ended.
    Moved,
}

/// A link stays here until nothing else holds it and all that it sent has gone.
static LINKS: Mutex<Vec<Arc<Link>>> = Mutex::new(Vec::new());
/// The open files and the unfinished sends of all links.
static FILES: AtomicUsize = AtomicUsize::new(0);
static UNSENT: AtomicUsize = AtomicUsize::new(0);

pub struct Link {
    first_channel: u64,
    /// A link without open files is not asked for messages.
    files: AtomicUsize,
    traffic: Mutex<Traffic>,
}

struct Traffic {
    comm: Handle,
    sends: Vec<HostRequest>,
    /// In the order in which they were matched or posted.
    receives: Vec<Receive>,
    /// When the messages in flight should have arrived.
    due: Option<Instant>,
}

struct Receive {
    /// The sender and the host's tag.
    envelope: [c_int; 2],
    /// The length, if a probe has told it.
    len: Option<usize>,
    request: HostRequest,
}

/// The host uses the bytes until the request is complete.
struct HostRequest {
    handle: Handle,
    bytes: Vec<u8>,
}

impl HostRequest {
    fn test(&mut self) -> Result<Option<Status>> {
        let mut status = Status::default();
        let is_done = result(|flag| mpi().test(&mut self.handle, flag, &mut status))?;
        Ok((is_done != 0).then_some(status))
    }

    /// Leaves the request and the bytes to the host.
    fn abandon(mut self) -> Result<()> {
        mem::forget(self.bytes);
        mpi().request_free(&mut self.handle)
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
    /// Takes over a communicator, for the channels from `first_channel` on.
    pub fn new(comm: Handle, first_channel: u64) -> Arc<Self> {
        let traffic =
            Mutex::new(Traffic { comm, sends: Vec::new(), receives: Vec::new(), due: None });
        let link = Arc::new(Self { first_channel, files: AtomicUsize::new(0), traffic });
        LINKS.lock().push(Arc::clone(&link));
        link
    }

    pub fn carries(&self, channel: u64) -> bool {
        channel - self.first_channel < CHANNELS_PER_LINK
    }

    pub fn add_file(&self) {
        self.files.fetch_add(1, SeqCst);
        FILES.fetch_add(1, SeqCst);
        // The progress thread may be asleep with no time limit, and must poll from now on.
        super::wait::PROGRESS.wake();
    }

    pub fn remove_file(&self) {
        self.files.fetch_sub(1, SeqCst);
        FILES.fetch_sub(1, SeqCst);
    }

    fn host_tag(&self, channel: u64, tag: Tag) -> c_int {
        assert!(c_int::from(tag) < TAGS_PER_CHANNEL);
        (channel - self.first_channel) as c_int * TAGS_PER_CHANNEL + c_int::from(tag)
    }

    pub fn send(&self, to: usize, channel: u64, tag: Tag, bytes: Vec<u8>) -> Result<()> {
        let (mut traffic, len, byte) = (self.traffic.lock(), count(bytes.len())?, mpi().byte);
        let tag = self.host_tag(channel, tag);
        // SAFETY: the request keeps the bytes.
        let handle = result(|handle| unsafe {
            mpi().isend(bytes.as_ptr(), len, byte, to as c_int, tag, traffic.comm, handle)
        })?;
        let mut request = HostRequest { handle, bytes };
        if request.test()?.is_none() {
            traffic.allow_for(len as usize);
            traffic.sends.push(request);
            UNSENT.fetch_add(1, SeqCst);
        } else {
            buffer_pool::give(request.bytes);
        }
        Ok(())
    }

    pub fn expect(&self, from: usize, channel: u64, tag: Tag, most: usize) -> Result<()> {
        let (mut traffic, mut bytes) = (self.traffic.lock(), buffer_pool::take(most));
        let (to, len, byte) = (bytes.as_mut_ptr(), count(most)?, mpi().byte);
        let envelope @ [from, tag] = [from as c_int, self.host_tag(channel, tag)];
        // SAFETY: the request keeps the room.
        let handle = result(|handle| unsafe {
            mpi().irecv(to, len, byte, from, tag, traffic.comm, handle)
        })?;
        traffic.allow_for(most);
        traffic.receives.push(Receive {
            envelope,
            len: None,
            request: HostRequest { handle, bytes },
        });
        Ok(())
    }

    fn poll(&self) -> Result<Polled> {
        let mut traffic = self.traffic.lock();
        let mut moved = traffic.retire_sends()?;
        if self.files.load(SeqCst) > 0 {
            moved |= traffic.accept()? | traffic.deliver(self.first_channel)?;
        }
        if traffic.sends.is_empty() && traffic.receives.is_empty() {
            traffic.due = None;
        }
        Ok(match traffic.due {
            _ if moved => Polled::Moved,
            Some(due) if Instant::now() < due => Polled::Transferring,
            _ => Polled::Idle,
        })
    }
}

impl Traffic {
    fn allow_for(&mut self, len: usize) {
        let start = self.due.into_iter().fold(Instant::now(), Instant::max);
        self.due = Some(start + Duration::from_nanos(len as u64 * NANOSECONDS_PER_BYTE));
    }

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
        // SAFETY: the request keeps the room.
        let handle = result(|handle| unsafe {
            mpi.imrecv(bytes.as_mut_ptr(), len as c_int, mpi.byte, &mut message, handle)
        })?;
        self.allow_for(len);
        let envelope = [0, 1].map(|field| status.0[mpi.abi.status.source + field]);
        self.receives.push(Receive {
            envelope,
            len: Some(len),
            request: HostRequest { handle, bytes },
        });
        Ok(true)
    }

    /// Delivers each message that is whole and that no other of its sender and tag comes before.
    fn deliver(&mut self, first_channel: u64) -> Result<bool> {
        let (mut index, before) = (0, self.receives.len());
        while let (earlier, [receive, ..]) = self.receives.split_at_mut(index) {
            let is_next = !earlier.iter().any(|other| other.envelope == receive.envelope);
            let Some(status) = (if is_next { receive.request.test()? } else { None }) else {
                index += 1;
                continue;
            };
            let Receive { envelope: [from, tag], len, request } = self.receives.remove(index);
            let (mut bytes, len) = (request.bytes, len.map_or_else(|| len_in(&status), Ok)?);
            // SAFETY: the host has written so many bytes.
            unsafe { bytes.set_len(len) };
            let channel = first_channel + (tag / TAGS_PER_CHANNEL) as u64;
            NODE.mailbox.deliver(channel, (tag % TAGS_PER_CHANNEL) as Tag, from as usize, bytes);
        }
        Ok(self.receives.len() < before)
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

    fn end(&mut self) -> Result<()> {
        for Receive { mut request, .. } in self.receives.drain(..) {
            mpi().cancel(&mut request.handle).and_then(|()| request.abandon())?;
        }
        UNSENT.fetch_sub(self.sends.len(), SeqCst);
        self.sends.drain(..).try_for_each(HostRequest::abandon)?;
        mpi().comm_free(&mut self.comm)
    }
}

fn may_call_host() -> bool {
    !Progress::is_current_thread() || environment::is_concurrent()
}

/// Whether this thread must keep asking the host, which rings no bell when a message moves.
#[inline]
pub fn must_poll() -> bool {
    (FILES.load(SeqCst) > 0 || has_unsent()) && may_call_host()
}

#[inline]
pub fn has_unsent() -> bool {
    UNSENT.load(SeqCst) > 0
}

/// Moves the messages of all links unless another thread is at it.
pub fn poll() -> Result<Polled> {
    let Some(links) = LINKS.try_lock() else { return Ok(Polled::Idle) };
    links.iter().try_fold(Polled::Idle, |most, link| Ok(most.max(link.poll()?)))
}

/// Gives the host back the communicators of the links that are done with.
pub fn free_unused() -> Result<()> {
    free_unused_of(&mut LINKS.lock())
}

/// The same while the host deletes an attribute, when it may hold a lock of its own. So this waits
/// for no other thread, and leaves what it cannot free now to the next open.
pub fn try_free_unused() -> Result<()> {
    LINKS.try_lock().map_or(Ok(()), |mut links| free_unused_of(&mut links))
}

fn free_unused_of(links: &mut Vec<Arc<Link>>) -> Result<()> {
    if !may_call_host() {
        return Ok(());
    }
    let is_unused = |link: &mut Arc<Link>| {
        Arc::get_mut(link).is_some_and(|it| it.traffic.get_mut().sends.is_empty())
    };
    links.extract_if(.., is_unused).try_for_each(|link| link.traffic.lock().end())
}

pub fn abandon_all() -> Result<()> {
    LINKS.lock().drain(..).try_for_each(|link| link.traffic.lock().end())
}
