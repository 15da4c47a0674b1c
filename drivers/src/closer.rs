//! Closing a copy of a descriptor without releasing the program's own locks on its file.
//!
//! Only a close makes every FUSE client send its writes on. But a close also releases the `lockf` and
//! `F_SETLK` locks of whoever has the same table of descriptors. So a thread with a table of its own makes it.

use std::{
    io,
    os::fd::{AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd},
    sync::{
        OnceLock,
        mpsc::{Receiver, Sender, SyncSender, channel, sync_channel},
    },
};

use rustix::{
    io::Errno,
    process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open},
};

use crate::os;

/// What the close has returned, or `None` if there was no copy to be had.
type Closed = Option<Result<(), Errno>>;
type Request = (RawFd, SyncSender<Closed>);

/// The process that has the thread, which a forked child does not, and the way to it.
static CLOSER: OnceLock<(Pid, Sender<Request>)> = OnceLock::new();

/// Comes before the writes that a close is to report on. Like a new process, the thread begins by
/// closing what it has inherited, which could take their errors.
pub(crate) fn start() {
    CLOSER.get_or_init(|| {
        let ((requests, inbox), (ready, is_ready)) = (channel(), channel::<()>());
        let _ = mpio_base::thread::spawn("mpio-closer", move || serve(&inbox, ready));
        let _ = is_ready.recv();
        (getpid(), requests)
    });
}

fn serve(inbox: &Receiver<Request>, ready: Sender<()>) -> Option<()> {
    // SAFETY: the call first gives this thread a table of its own, so no other loses a descriptor.
    let is_apart =
        unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) }
            == 0;
    drop(ready);
    let process = is_apart.then(|| pidfd_open(getpid(), PidfdFlags::empty()).ok())??;
    for (fd, reply) in inbox {
        // A library that wraps `close` would take the copy's number for one of the program's.
        // SAFETY: the copy is not used again.
        let close = |copy: OwnedFd| unsafe { libc::syscall(libc::SYS_close, copy.into_raw_fd()) };
        let copy = pidfd_getfd(&process, fd, PidfdGetfdFlags::empty());
        let _ = reply.send(copy.ok().map(|copy| outcome(close(copy) == 0)));
    }
    None
}

fn outcome(is_closed: bool) -> Result<(), Errno> {
    if is_closed { Ok(()) } else { Err(os::errno(io::Error::last_os_error())) }
}

/// Without [`start`], or where Linux allows no such thread, the caller closes the copy itself.
pub(crate) fn close_copy(fd: BorrowedFd<'_>) -> Closed {
    let apart = || {
        let (_, requests) = CLOSER.get().filter(|(process, _)| *process == getpid())?;
        let (reply, closed) = sync_channel(1);
        requests.send((fd.as_raw_fd(), reply)).ok()?;
        closed.recv().ok()?
    };
    // SAFETY: the copy is not used again.
    let close = |copy: OwnedFd| unsafe { libc::close(copy.into_raw_fd()) };
    apart().or_else(|| Some(outcome(close(fd.try_clone_to_owned().ok()?) == 0)))
}
