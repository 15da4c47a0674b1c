//! The process group of a job, which cannot outlive its launcher.
//!
//! A rank may be a script whose child is the real program, so signals go to the whole group. Its
//! leader is a guardian that waits for the launcher's end, however that comes, and kills the rest.

use std::{
    collections::BTreeMap,
    io::{self, PipeWriter},
    mem::MaybeUninit,
    os::{
        fd::{AsRawFd, RawFd},
        unix::process::CommandExt,
    },
    process::Command,
    ptr,
    sync::LazyLock,
};

use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

/// The user's limit on descriptors, which the ranks get. The launcher needs three for each rank.
static DESCRIPTORS: LazyLock<Rlimit> = LazyLock::new(|| process::getrlimit(Resource::Nofile));

pub(super) struct Group {
    guardian: Pid,
    /// The ranks that have not been reaped, whose numbers are therefore still ours.
    ranks: BTreeMap<usize, Pid>,
    _lifeline: PipeWriter,
}

impl Group {
    pub fn create() -> io::Result<Self> {
        let raised = Rlimit { current: DESCRIPTORS.maximum, ..*DESCRIPTORS };
        process::setrlimit(Resource::Nofile, raised)?;
        let (watched, lifeline) = io::pipe()?;
        // SAFETY: the child makes nothing but system calls, so it needs no other thread's locks.
        let forked = unsafe { libc::fork() };
        if forked < 0 {
            return Err(io::Error::last_os_error());
        }
        let Some(guardian) = Pid::from_raw(forked) else {
            guard(watched.as_raw_fd(), lifeline.as_raw_fd());
        };
        // Both sides make the group, so it exists whichever of them runs first.
        process::setpgid(Some(guardian), Some(guardian))?;
        Ok(Self { guardian, ranks: BTreeMap::new(), _lifeline: lifeline })
    }

    /// Makes a command start in this group.
    pub fn admit(&self, command: &mut Command) {
        let descriptors = *DESCRIPTORS;
        let prepare = move || {
            // This covers a launcher that is killed together with its guardian.
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(process::setrlimit(Resource::Nofile, descriptors)?)
        };
        // SAFETY: the closure makes two system calls and does not allocate.
        unsafe { command.pre_exec(prepare) }.process_group(self.guardian.as_raw_pid());
    }

    /// Notes a rank's process, or that it has none any more.
    pub fn follow(&mut self, rank: usize, id: Option<u32>) {
        match id.and_then(|id| Pid::from_raw(id as i32)) {
            Some(pid) => self.ranks.insert(rank, pid),
            None => self.ranks.remove(&rank),
        };
    }

    /// Signals the group, and any that a rank has founded, as `timeout` does.
    pub fn signal(&self, signal: Signal) {
        for &leader in self.ranks.values().chain([&self.guardian]) {
            let _ = process::kill_process_group(leader, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = process::waitpid(Some(self.guardian), WaitOptions::empty());
    }
}

/// The whole life of the guardian.
fn guard(watched: RawFd, lifeline: RawFd) -> ! {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the pointers are to locals of the right size. No Rust code runs in this process
    // afterwards, so nothing uses the descriptors that are closed.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, signals.as_ptr(), ptr::null_mut());
        libc::setpgid(0, 0);
        libc::close(lifeline);
        libc::dup2(watched, 0);
        libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0);
        libc::read(0, [0u8].as_mut_ptr().cast(), 1);
        libc::kill(-libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}
