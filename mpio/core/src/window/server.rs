//! The target's side of one-sided calls.
//!
//! Every access is a message that the target carries out, so any memory can be a window and no
//! rank needs the right to read another. Threads that wait in MPI serve them, and so does a
//! thread of this module while the program computes.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::atomic::{AtomicBool, Ordering},
    thread::JoinHandle,
};

use bincode::{Decode, Encode, config};
use mpio_base::{Error, Result, thread};
use parking_lot::Mutex;

use crate::{
    Communicator, Op, Pattern, Span,
    communicator::ONE_SIDED,
    op::Element,
    runtime::{Role, current},
    transport::Envelope,
};

/// The tag of an order that wants no answer. Any other is the tag to answer with.
pub const NO_ANSWER: i64 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// `count` blocks of `len` bytes in a window.
#[derive(Clone, Copy, Encode, Decode)]
pub struct Run {
    pub offset: i64,
    pub len: usize,
    pub count: i64,
    pub stride: i64,
}

#[derive(Clone, Copy, Encode, Decode)]
pub enum Update {
    Keep,
    Replace,
    Combine(Op, Element),
    /// The operand is the new value, then the value that must be there.
    Swap,
}

#[derive(Encode, Decode)]
pub enum Order {
    /// Followed by the operand. The answer is what was there before.
    Access(Vec<Run>, Update),
    Lock(Lock),
    Unlock,
}

impl Order {
    pub fn encode(&self, window: &Communicator, operand: &Span) -> Span {
        let mut bytes = bincode::encode_to_vec((window.context(), self), config::standard())
            .expect("encoding into memory cannot fail");
        let start = bytes.len();
        bytes.resize(start + operand.len(), 0);
        operand.read(0, &mut bytes[start..]);
        Span::owning(bytes)
    }
}

struct Exposed {
    comm: Communicator,
    memory: Span,
    holders: usize,
    held: Lock,
    waiting: VecDeque<(Lock, Envelope)>,
}

pub static SERVER: Server = Server {
    windows: Mutex::new(BTreeMap::new()),
    has_windows: AtomicBool::new(false),
    thread: Mutex::new(None),
    stopped: AtomicBool::new(false),
};

pub struct Server {
    windows: Mutex<BTreeMap<u64, Exposed>>,
    has_windows: AtomicBool,
    thread: Mutex<Option<JoinHandle<()>>>,
    stopped: AtomicBool,
}

impl Server {
    pub fn expose(&self, comm: &Communicator, memory: Span) -> Result<()> {
        let mut thread = self.thread.lock();
        if thread.is_none() {
            current().serve_windows.get_or_init(|| || SERVER.serve());
            let serve = || current().wait(Role::Service, || SERVER.stopped.load(Ordering::SeqCst));
            let started = thread::spawn("mpio-windows", serve);
            *thread = Some(started.map_err(|error| Error::from(error).during("start a thread"))?);
        }
        let (comm, waiting) = (comm.clone(), VecDeque::new());
        let mut windows = self.windows.lock();
        windows.insert(
            comm.context(),
            Exposed { comm, memory, holders: 0, held: Lock::Shared, waiting },
        );
        self.has_windows.store(true, Ordering::SeqCst);
        Ok(())
    }

    pub fn withdraw(&self, comm: &Communicator) {
        let mut windows = self.windows.lock();
        windows.remove(&comm.context());
        self.has_windows.store(!windows.is_empty(), Ordering::SeqCst);
    }

    pub fn stop(&self) {
        self.stopped.store(true, Ordering::SeqCst);
        current().transport.mailbox.inbox().service_bell().ring();
        if let Some(thread) = self.thread.lock().take() {
            // A panic there has been printed already, and there is nobody left to tell.
            let _ = thread.join();
        }
    }

    #[inline]
    fn serve(&self) {
        if self.has_windows.load(Ordering::Relaxed) {
            self.serve_all();
        }
    }

    /// One thread at a time, which keeps each rank's orders in order and makes each atomic.
    fn serve_all(&self) {
        let mut windows = self.windows.lock();
        while let Some((envelope, bytes)) = current().transport.take_bytes(ONE_SIDED, Pattern::ANY)
        {
            let ((window, order), len): ((u64, Order), _) =
                bincode::decode_from_slice(&bytes, config::standard()).expect("an order is whole");
            if let Some(window) = windows.get_mut(&window) {
                window.obey(order, envelope, &bytes[len..]);
            }
        }
    }
}

impl Exposed {
    fn obey(&mut self, order: Order, from: Envelope, operand: &[u8]) {
        match order {
            Order::Access(runs, update) => {
                let is_read = from.tag != NO_ANSWER || !matches!(update, Update::Replace);
                let before = if is_read { self.read(&runs) } else { Vec::new() };
                self.update(&runs, update, &before, operand);
                return self.answer(from, before);
            }
            Order::Lock(lock) => self.waiting.push_back((lock, from)),
            Order::Unlock => {
                self.holders -= 1;
                self.answer(from, Vec::new());
            }
        }
        while let Some(&(lock, from)) = self.waiting.front()
            && (self.holders == 0 || (lock, self.held) == (Lock::Shared, Lock::Shared))
        {
            self.waiting.pop_front();
            (self.holders, self.held) = (self.holders + 1, lock);
            self.answer(from, Vec::new());
        }
    }

    fn update(&self, runs: &[Run], update: Update, before: &[u8], operand: &[u8]) {
        match update {
            Update::Keep => {}
            Update::Replace => self.write(runs, operand),
            Update::Swap if operand.ends_with(before) => self.write(runs, operand),
            Update::Swap => {}
            Update::Combine(op, element) => {
                let kernel = element.kernel(op).expect("the origin checked the operation");
                let mut after = before.to_vec();
                // SAFETY: both have at least that many bytes.
                unsafe {
                    kernel(operand.as_ptr(), after.as_mut_ptr(), after.len().min(operand.len()))
                };
                self.write(runs, &after);
            }
        }
    }

    fn read(&self, runs: &[Run]) -> Vec<u8> {
        let mut bytes = vec![0; runs.iter().map(|run| run.len * run.count as usize).sum()];
        let mut rest = &mut bytes[..];
        for (offset, len) in blocks(runs) {
            self.memory.read(offset, rest.split_off_mut(..len).expect("the runs were measured"));
        }
        bytes
    }

    fn write(&self, runs: &[Run], mut bytes: &[u8]) {
        for (offset, len) in blocks(runs) {
            let (block, rest) = bytes.split_at(len.min(bytes.len()));
            self.memory.write(offset, block);
            bytes = rest;
        }
    }

    fn answer(&self, to: Envelope, bytes: Vec<u8>) {
        if to.tag != NO_ANSWER {
            let rank = self.comm.group().members()[usize::from(to.source)];
            current().transport.send_eager(rank, self.comm.envelope(to.tag), &Span::owning(bytes));
        }
    }
}

fn blocks(runs: &[Run]) -> impl Iterator<Item = (usize, usize)> {
    runs.iter()
        .flat_map(|run| (0..run.count).map(|i| ((run.offset + i * run.stride) as usize, run.len)))
}
