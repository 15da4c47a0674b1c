//! Moves bytes with the crate tokio-uring, without copying them.
//!
//! Its runtime and files cannot leave their thread, and it cannot start inside another runtime,
//! so it has a thread of its own, to which callers lend their runs.

use std::{
    cell::RefCell,
    collections::{HashMap, hash_map::Entry},
    io,
    os::fd::{BorrowedFd, RawFd},
    rc::Rc,
    sync::mpsc,
    thread::JoinHandle,
};

use futures_util::{StreamExt, stream};
use mpio_engine::driver::Direction;
use tokio_uring::{
    Runtime,
    buf::{IoBuf, IoBufMut},
    fs::File,
};

use super::{
    batch::{Mover, Run},
    uring::Uring,
};
use crate::direct::MAX_ALIGNMENT;

/// Enough for the runtime's ring, its poller and its signal handling.
const RUNTIME_DESCRIPTORS: usize = 8;

/// Runs whose owner waits until `_done` is dropped.
struct Loan {
    runs: *mut [Run<'static>],
    _done: mpsc::Sender<()>,
}

// SAFETY: runs are `Send`, and the lender does not touch them during the loan.
unsafe impl Send for Loan {}

pub(crate) struct Tokio {
    /// `None` only while being dropped.
    worker: Option<(mpsc::Sender<Loan>, JoinHandle<()>)>,
}

impl Tokio {
    pub fn start(depth: u32) -> io::Result<Self> {
        // A runtime that runs out of descriptors while it starts panics, or leaks those it got.
        let spare = (0..RUNTIME_DESCRIPTORS).map(|_| std::fs::File::open("/dev/null"));
        spare.collect::<io::Result<Vec<_>>>()?;
        let (loans, inbox) = mpsc::channel();
        let (verdict, started) = mpsc::channel();
        let thread = mpio_base::thread::spawn("mpio-tokio-uring", move || {
            // The runtime would hang on a ring that can be made but not entered. The end of that ring
            // interrupts the thread that has tried it.
            let tried = Uring::new(depth).map(drop);
            match tried.and_then(|()| Runtime::new(tokio_uring::builder().entries(depth))) {
                Ok(runtime) => {
                    let _ = verdict.send(Ok(()));
                    serve(&runtime, &inbox, depth as usize);
                }
                Err(error) => _ = verdict.send(Err(error)),
            }
        })?;
        started
            .recv()
            .map_err(|_| io::Error::other("the runtime of tokio-uring did not start"))??;
        Ok(Self { worker: Some((loans, thread)) })
    }
}

impl Drop for Tokio {
    /// Waits for the thread's duplicate descriptors to close, since they keep locks alive.
    fn drop(&mut self) {
        if let Some((loans, thread)) = self.worker.take() {
            drop(loans);
            let _ = thread.join();
        }
    }
}

impl Mover for Tokio {
    fn execute(&self, runs: &mut [Run<'_>]) {
        let (done, returned) = mpsc::channel();
        let lent = std::ptr::slice_from_raw_parts_mut(runs.as_mut_ptr().cast(), runs.len());
        if let Some((loans, _)) = &self.worker {
            let _ = loans.send(Loan { runs: lent, _done: done });
            let _ = returned.recv();
        }
    }

    fn longest_run(&self, _: Direction) -> u64 {
        MAX_ALIGNMENT
    }
}

fn serve(runtime: &Runtime, inbox: &mpsc::Receiver<Loan>, depth: usize) {
    let files = Files::default();
    for loan in inbox {
        // SAFETY: the lender waits, keeping the runs and what they borrow, until `loan` is dropped.
        let runs = unsafe { &mut *loan.runs };
        runtime.block_on(stream::iter(runs).for_each_concurrent(depth, |run| finish(&files, run)));
    }
}

async fn finish(files: &Files, run: &mut Run<'_>) {
    while run.advance(attempt(files, run).await) {}
}

async fn attempt(files: &Files, run: &Run<'_>) -> io::Result<usize> {
    let (file, direction) = (files.get(run.fd())?, run.direction());
    let buffers = run.slices().iter().map(|&memory| Lent { memory, direction }).collect();
    match direction {
        Direction::Read => file.readv_at(buffers, run.offset()).await.0,
        Direction::Write => file.writev_at(buffers, run.offset()).await.0,
    }
}

/// Duplicates of the driver's descriptors, which stay open as long as the driver.
#[derive(Default)]
struct Files(RefCell<HashMap<RawFd, Rc<File>>>);

impl Files {
    fn get(&self, fd: RawFd) -> io::Result<Rc<File>> {
        Ok(match self.0.borrow_mut().entry(fd) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                // SAFETY: the descriptor comes from a run, which borrows it.
                let duplicate = unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?;
                place.insert(Rc::new(File::from_std(duplicate.into()))).clone()
            }
        })
    }
}

/// A slice of a run. The crate writes a buffer's initialised part and reads into the rest.
struct Lent {
    memory: libc::iovec,
    direction: Direction,
}

// SAFETY: the memory does not move, and its loan lasts until the request has completed.
unsafe impl IoBuf for Lent {
    fn stable_ptr(&self) -> *const u8 {
        self.memory.iov_base.cast()
    }

    fn bytes_init(&self) -> usize {
        if self.direction == Direction::Write { self.memory.iov_len } else { 0 }
    }

    fn bytes_total(&self) -> usize {
        self.memory.iov_len
    }
}

// SAFETY: as above; only reads use this, and their runs borrow the memory exclusively.
unsafe impl IoBufMut for Lent {
    fn stable_mut_ptr(&mut self) -> *mut u8 {
        self.memory.iov_base.cast()
    }

    unsafe fn set_init(&mut self, _len: usize) {}
}
