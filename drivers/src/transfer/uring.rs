//! Moves bytes through an io_uring, straight from and to the caller's memory.

use std::{io, os::fd::AsRawFd, process, thread, time::Duration};

use io_uring::{IoUring, opcode, squeue::Entry, types::Fd};
use mpio_engine::driver::Direction;
use parking_lot::Mutex;

use super::batch::{Mover, Run};
use crate::{
    direct::MAX_ALIGNMENT,
    mount::{FileSystem, Mount},
};

/// Rings that have outlived their files, with their process, which a child must not take for its own.
///
/// Some time after a ring ends, Linux interrupts each thread that has used it. So a process ends none
/// once it has met a file system that minds.
static KEPT: Mutex<Vec<(u32, IoUring)>> = Mutex::new(Vec::new());

pub(crate) struct Uring {
    depth: u32,
    /// Rings with nothing in flight. Each thread in a call has one to itself.
    idle: Mutex<Vec<IoUring>>,
}

impl Uring {
    pub fn new(depth: u32) -> io::Result<Self> {
        let ring = take_ring(depth)?;
        // A filter may allow making a ring and still forbid using it.
        ring.submit()?;
        Ok(Self { depth, idle: Mutex::new(vec![ring]) })
    }
}

impl Drop for Uring {
    fn drop(&mut self) {
        if Mount::any_known(FileSystem::minds_interruptions) {
            // A program that has closed a standard stream may yet put another file in its place.
            let rings =
                self.idle.get_mut().drain(..).filter(|it| it.as_raw_fd() > libc::STDERR_FILENO);
            KEPT.lock().extend(rings.map(|ring| (process::id(), ring)));
        }
    }
}

fn take_ring(depth: u32) -> io::Result<IoUring> {
    let suits = |(owner, ring): &mut (u32, IoUring)| {
        *owner == process::id() && ring.params().sq_entries() >= depth
    };
    let kept = KEPT.lock().extract_if(.., suits).next().map(|(_, ring)| ring);
    // Completions need not interrupt a thread that will ask for them. Linux 5.19 has the flag.
    let new = || IoUring::builder().setup_coop_taskrun().build(depth);
    kept.map_or_else(|| new().or_else(|_| IoUring::new(depth)), Ok)
}

impl Mover for Uring {
    fn execute(&self, runs: &mut [Run<'_>]) {
        // This deals the objects of a striped file in turn.
        runs.sort_by_key(Run::offset);
        let idle = self.idle.lock().pop();
        let used = idle.map_or_else(|| take_ring(self.depth), Ok).and_then(|ring| {
            let waiting = (0..runs.len()).rev().collect();
            Flight { ring, runs, waiting, in_flight: 0 }.complete(self.depth as usize)
        });
        match used {
            Ok(ring) => self.idle.lock().push(ring),
            Err(error) => _ = runs[0].advance(Err(error)),
        }
    }

    fn longest_run(&self, _: Direction) -> u64 {
        MAX_ALIGNMENT
    }
}

/// The runs of one call on their way through a ring.
struct Flight<'r, 'a> {
    ring: IoUring,
    runs: &'r mut [Run<'a>],
    /// Indices of the runs that need a request, the next one last.
    waiting: Vec<usize>,
    in_flight: usize,
}

impl Flight<'_, '_> {
    /// Returns only when the kernel has let go of all the memory.
    fn complete(mut self, depth: usize) -> io::Result<IoUring> {
        loop {
            self.queue(depth);
            if self.in_flight == 0 {
                return Ok(self.ring);
            }
            let full = usize::from(self.in_flight == depth);
            let wanted = if self.waiting.is_empty() { self.in_flight } else { full };
            match self.ring.submit_and_wait(wanted) {
                Err(error) if !is_transient(&error) => return Err(self.abandon(error)),
                _ => self.reap(),
            }
        }
    }

    fn queue(&mut self, depth: usize) {
        let mut queue = self.ring.submission();
        while self.in_flight < depth
            && let Some(index) = self.waiting.pop()
        {
            let entry = request(&self.runs[index]).user_data(index as u64);
            // SAFETY: the run borrows the descriptor and memory, and is left alone until its
            // completion arrives, which `complete` waits for.
            unsafe { queue.push(&entry) }.expect("the queue has room for the depth");
            self.in_flight += 1;
            // A disk answers a batch with a batch, and idles while the next is prepared.
            if self.runs[index].port.direct {
                break;
            }
        }
    }

    fn reap(&mut self) {
        for completion in self.ring.completion() {
            let (index, code) = (completion.user_data() as usize, completion.result());
            let result = usize::try_from(code).map_err(|_| io::Error::from_raw_os_error(-code));
            self.in_flight -= 1;
            if self.runs[index].advance(result) {
                self.waiting.push(index);
            } else if self.runs[index].has_failed() {
                self.waiting.clear();
            }
        }
    }

    /// Outlasts the requests that the kernel took, when the ring can no longer be entered.
    fn abandon(mut self, error: io::Error) -> io::Error {
        self.in_flight -= self.ring.submission().len();
        while self.in_flight > 0 {
            thread::sleep(Duration::from_millis(1));
            self.reap();
        }
        io::Error::other(format!("io_uring failed: {error}"))
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EINTR | libc::EAGAIN | libc::EBUSY))
}

fn request(run: &Run<'_>) -> Entry {
    let (fd, offset) = (Fd(run.fd()), run.offset());
    match (run.direction(), run.slices()) {
        (Direction::Read, [one]) => {
            opcode::Read::new(fd, one.iov_base.cast(), one.iov_len as u32).offset(offset).build()
        }
        (Direction::Write, [one]) => {
            opcode::Write::new(fd, one.iov_base.cast(), one.iov_len as u32).offset(offset).build()
        }
        (Direction::Read, all) => {
            opcode::Readv::new(fd, all.as_ptr(), all.len() as u32).offset(offset).build()
        }
        (Direction::Write, all) => {
            opcode::Writev::new(fd, all.as_ptr(), all.len() as u32).offset(offset).build()
        }
    }
}
