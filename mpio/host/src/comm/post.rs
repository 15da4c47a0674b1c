//! The mailboxes of this process, and its station: an inbox and a doorbell that neighbours map.

use std::{
    collections::{BTreeMap, VecDeque},
    ptr,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use mpio_base::mailbox::{
    doorbell::Doorbell,
    queue::{Control, Queue, Reader, Slot},
};
use mpio_base::{
    Segment, Tag,
    buffer_pool::{self, Sent},
};
use parking_lot::Mutex;

use crate::{environment, mpi::mpi};

const SLOTS: usize = 512;
const RING_LEN: usize = 1 << 20;
/// Small enough that the receiver copies one part out while the sender copies the next in.
const FRAME_LEN: usize = 64 << 10;

/// A network, and the number of an open on it.
pub type Address = [u64; 2];

/// The name of a station's memory, after its length. It is empty if there is none.
pub type Name = [u8; 48];

pub static POST: LazyLock<Post> = LazyLock::new(Post::new);

/// It starts as zeros, and stays mapped for the life of each process that has reached it.
#[repr(C)]
pub struct Station {
    pub bell: Doorbell,
    control: Control,
    slots: [Slot; SLOTS],
    ring: std::cell::UnsafeCell<[u8; RING_LEN]>,
}

// SAFETY: the queue decides who may touch the slots and the ring.
unsafe impl Sync for Station {}

impl Station {
    fn in_segment(segment: Segment) -> &'static Self {
        // SAFETY: the segment is large and aligned enough, was zeroed, and is never unmapped.
        unsafe { Box::leak(Box::new(segment)).start().cast().as_ref() }
    }

    fn inbox(&self) -> Queue<'_> {
        // SAFETY: the parts are this station's, and only its maker reads them, under its lock.
        unsafe { Queue::new(&self.control, &self.slots, self.ring.get().cast(), RING_LEN as u32) }
    }

    pub fn ring(&self) {
        self.bell.ring();
    }
}

struct Letter {
    from: usize,
    bytes: Vec<u8>,
    /// It is whole when it has this many bytes.
    len: usize,
}

struct Outgoing {
    to: &'static Station,
    label: [u64; 4],
    bytes: Sent,
    sent: usize,
}

impl Outgoing {
    /// Sends what the inbox has room for, and says whether that was all.
    fn push(&mut self) -> bool {
        loop {
            let part = &self.bytes.0[self.sent..self.bytes.0.len().min(self.sent + FRAME_LEN)];
            if !self.to.inbox().push(0, self.label, part.len(), |to| to.copy_from_slice(part)) {
                return false;
            }
            self.to.ring();
            self.sent += part.len();
            if self.sent == self.bytes.0.len() {
                return true;
            }
        }
    }
}

pub struct Post {
    pub own: &'static Station,
    pub name: Name,
    has_backlog: AtomicBool,
    office: Mutex<Office>,
}

#[derive(Default)]
struct Office {
    stations: BTreeMap<Name, &'static Station>,
    reader: Reader,
    mailboxes: BTreeMap<(Address, Tag), VecDeque<Letter>>,
    /// For each neighbour whose inbox was full, the messages to it in order.
    backlog: Vec<VecDeque<Outgoing>>,
}

impl Post {
    fn new() -> Self {
        let (len, mut name) = (size_of::<Station>(), [0; size_of::<Name>()]);
        let shared =
            environment::is_enabled("MPIO_SHARED_MEMORY").then(|| Segment::create(len).ok());
        let segment = match shared.flatten().filter(|(_, given)| given.len() < name.len()) {
            Some((segment, given)) => {
                name[0] = given.len() as u8;
                name[1..=given.len()].copy_from_slice(&given);
                segment
            }
            None => mpi().insist(Segment::private(len)),
        };
        let own = Station::in_segment(segment);
        let office = Office { stations: [(name, own)].into(), ..Office::default() };
        Self { own, name, has_backlog: AtomicBool::new(false), office: Mutex::new(office) }
    }

    /// Maps the station of a process on this machine, if it can.
    pub fn station(&self, name: &Name) -> Option<&'static Station> {
        let given = name.get(1..=usize::from(name[0])).filter(|given| !given.is_empty())?;
        let stations = &mut self.office.lock().stations;
        if !stations.contains_key(name) {
            let segment = Segment::open(given, size_of::<Station>()).ok()?;
            stations.insert(*name, Station::in_segment(segment));
        }
        Some(stations[name])
    }

    pub fn send(&self, to: &'static Station, at: Address, tag: Tag, from: usize, bytes: Vec<u8>) {
        let label = [at[0], at[1], (from as u64) << 8 | u64::from(tag), bytes.len() as u64];
        let mut message = Outgoing { to, label, bytes: Sent(bytes), sent: 0 };
        let backlog = &mut self.office.lock().backlog;
        if let Some(earlier) = backlog.iter_mut().find(|queue| ptr::eq(queue[0].to, to)) {
            earlier.push_back(message);
        } else if !message.push() {
            backlog.push([message].into());
            self.has_backlog.store(true, Ordering::SeqCst);
        }
    }

    /// Puts a whole message in its mailbox.
    pub fn deliver(&self, at: Address, tag: Tag, from: usize, bytes: Vec<u8>) {
        let letter = Letter { from, len: bytes.len(), bytes };
        self.office.lock().mailboxes.entry((at, tag)).or_default().push_back(letter);
        self.own.ring();
    }

    pub fn take(&self, at: Address, tag: Tag, from: Option<usize>) -> Option<(usize, Vec<u8>)> {
        let mut office = self.office.lock();
        office.collect(self.own);
        let mailbox = office.mailboxes.get_mut(&(at, tag))?;
        let suits =
            |it: &Letter| from.is_none_or(|from| from == it.from) && it.bytes.len() == it.len;
        let letter = mailbox.remove(mailbox.iter().position(suits)?)?;
        Some((letter.from, letter.bytes))
    }

    /// Moves frames in and out, and says whether any came or any message went.
    pub fn poll(&self) -> bool {
        let mut office = self.office.lock();
        let mut moved = office.collect(self.own);
        if self.has_backlog() {
            office.backlog.retain_mut(|queue| {
                let before = (queue.len(), queue[0].sent);
                while queue.front_mut().is_some_and(Outgoing::push) {
                    queue.pop_front();
                }
                moved |= queue.front().is_none_or(|first| (queue.len(), first.sent) != before);
                !queue.is_empty()
            });
            self.has_backlog.store(!office.backlog.is_empty(), Ordering::SeqCst);
        }
        moved
    }

    pub fn has_backlog(&self) -> bool {
        self.has_backlog.load(Ordering::SeqCst)
    }

    /// How many processes of this machine this one has met, itself included.
    pub fn population(&self) -> usize {
        self.office.lock().stations.len()
    }

    pub fn forget(&self, at: Address) {
        let mailboxes = &mut self.office.lock().mailboxes;
        while let Some((&key, _)) = mailboxes.range((at, 0)..=(at, Tag::MAX)).next() {
            mailboxes.remove(&key);
        }
    }
}

impl Office {
    /// Empties the inbox into the mailboxes. A sender's frames come in order.
    fn collect(&mut self, own: &Station) -> bool {
        let (inbox, mut moved) = (own.inbox(), false);
        while inbox.pop(&mut self.reader, |[network, open, sender, len], part| {
            let mailbox = self.mailboxes.entry(([network, open], sender as Tag)).or_default();
            let (from, len) = ((sender >> 8) as usize, len as usize);
            let is_its_start = |it: &&mut Letter| it.from == from && it.bytes.len() < it.len;
            let start = (part.len() < len).then(|| mailbox.iter_mut().rfind(is_its_start));
            match start.flatten() {
                Some(letter) => letter.bytes.extend_from_slice(part),
                None => {
                    let mut bytes = buffer_pool::take(len);
                    bytes.extend_from_slice(part);
                    mailbox.push_back(Letter { from, bytes, len });
                }
            }
        }) {
            moved = true;
            if inbox.release(&mut self.reader) != 0 {
                self.stations.values().for_each(|station| station.ring());
            }
        }
        moved
    }
}
