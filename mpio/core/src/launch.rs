//! Starting a job, and joining one.
//!
//! The launcher holds the job's memory, an anonymous file, and for each rank the writing end of a
//! pipe, its lifeline. A rank inherits the file and the reading end; if a wrapper has closed them,
//! it finds them in the launcher's `/proc` entry. The kernel kills it when its lifeline closes.

use std::{
    env,
    fs::{self, File},
    io::{self, PipeReader, PipeWriter, Read},
    os::{
        fd::{AsRawFd, IntoRawFd, RawFd},
        unix::{
            fs::{MetadataExt, OpenOptionsExt},
            process::CommandExt,
        },
    },
    process::{self, Command},
    sync::atomic::Ordering,
};

use rustix::{
    fs::{MemfdFlags, Mode, fchmod, fstat, memfd_create},
    process::{Pid, test_kill_process},
};

use crate::job_memory::Memory;
pub use crate::job_memory::RankState;

/// The most ranks in one job.
pub const MAX_RANKS: usize = 1024;

/// The launcher's process, then the descriptor and inode of the memory and of the lifeline.
const JOB_VARIABLE: &str = "MPIO_JOB";
const RANK_VARIABLE: &str = "MPIO_RANK";

/// How other launchers tell a process the size of its job.
const FOREIGN_SIZES: [&str; 4] =
    ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// The launcher's side of a job. Dropping it kills every rank that has joined.
pub struct Job {
    memory: Memory,
    file: File,
    lifelines: Vec<Lifeline>,
}

/// Each rank has its own, since before Linux 5.6 a pipe signals whenever any reader goes.
struct Lifeline {
    reader: PipeReader,
    _writer: PipeWriter,
    /// The value of [`JOB_VARIABLE`].
    address: String,
}

impl Job {
    pub fn create(ranks: usize) -> io::Result<Self> {
        if !(1..=MAX_RANKS).contains(&ranks) {
            let message = format!("a job has 1 to {MAX_RANKS} ranks, not {ranks}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let file = File::from(memfd_create("mpio-job", MemfdFlags::CLOEXEC)?);
        fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        let memory = Memory::create(&file, ranks)?;
        let job = format!("{}:{}:{}", process::id(), file.as_raw_fd(), fstat(&file)?.st_ino);
        let lifeline = |_| -> io::Result<_> {
            let (reader, _writer) = io::pipe()?;
            let address = format!("{job}:{}:{}", reader.as_raw_fd(), fstat(&reader)?.st_ino);
            Ok(Lifeline { reader, _writer, address })
        };
        let lifelines = (0..ranks).map(lifeline).collect::<io::Result<_>>()?;
        Ok(Self { memory, file, lifelines })
    }

    /// Makes `command` start as this rank. The job must still exist when it is spawned.
    pub fn prepare(&self, rank: usize, command: &mut Command) {
        let Lifeline { reader, address, .. } = &self.lifelines[rank];
        command.env(JOB_VARIABLE, address).env(RANK_VARIABLE, rank.to_string());
        let inherited = [self.file.as_raw_fd(), reader.as_raw_fd()];
        // SAFETY: `fcntl` may be called between `fork` and `exec`, and touches no memory.
        unsafe {
            command
                .pre_exec(move || inherited.iter().try_for_each(|&fd| fcntl(fd, libc::F_SETFD, 0)))
        };
    }

    pub fn state(&self, rank: usize) -> RankState {
        self.memory.records()[rank].state()
    }
}

/// Whether a launcher of mpio started this process, or one of its ancestors.
pub fn is_launched() -> bool {
    env::var_os(JOB_VARIABLE).is_some()
}

/// Whether the launcher started this very process.
pub fn is_child_of_launcher() -> bool {
    let parent = format!("{}:", std::os::unix::process::parent_id());
    env::var(JOB_VARIABLE).is_ok_and(|address| address.starts_with(&parent))
}

fn fcntl(fd: RawFd, command: libc::c_int, value: libc::c_int) -> io::Result<()> {
    // SAFETY: every command used here takes an integer.
    match unsafe { libc::fcntl(fd, command, value) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Finds the memory of this process's job, and its rank there.
pub(crate) fn join() -> io::Result<(Memory, usize)> {
    let Ok(address) = env::var(JOB_VARIABLE) else {
        refuse_foreign_launcher()?;
        return Ok((Memory::private()?, 0));
    };
    let garbled = || io::Error::other(format!("{JOB_VARIABLE} or {RANK_VARIABLE} is garbled"));
    let numbers: Option<Vec<u64>> = address.split(':').map(|part| part.parse().ok()).collect();
    let Some(&[launcher, memory_fd, memory_inode, pipe_fd, pipe_inode]) = numbers.as_deref() else {
        return Err(garbled());
    };
    let memory = Memory::open(&reopen(launcher, memory_fd, memory_inode, true)?)?;
    let rank = env::var(RANK_VARIABLE).ok().and_then(|rank| rank.parse().ok());
    let rank: usize = rank.filter(|&rank| rank < memory.records().len()).ok_or_else(garbled)?;

    let record = &memory.records()[rank];
    let me = process::id() as i32;
    let Err(owner) = record.process.compare_exchange(0, me, Ordering::SeqCst, Ordering::SeqCst)
    else {
        hold_lifeline(reopen(launcher, pipe_fd, pipe_inode, false)?)?;
        record.set_state(RankState::Running);
        return Ok((memory, rank));
    };
    // A program that a rank starts is a job of its own.
    let owner_lives = Pid::from_raw(owner).is_some_and(|owner| test_kill_process(owner).is_ok());
    if owner_lives || memory.records().len() == 1 {
        return Ok((Memory::private()?, 0));
    }
    Err(io::Error::other(format!(
        "another program has already run as rank {rank}; start each with its own `mpio run`"
    )))
}

/// The size of the job, if another launcher has started several ranks, and the variable that says so.
pub fn foreign_job() -> Option<(&'static str, u64)> {
    let size = |name| Some((name, env::var(name).ok()?.trim().parse().ok()?));
    FOREIGN_SIZES.into_iter().find_map(size).filter(|&(_, ranks)| ranks > 1)
}

fn refuse_foreign_launcher() -> io::Result<()> {
    match foreign_job() {
        Some((name, ranks)) => Err(io::Error::other(format!(
            "another MPI's mpiexec or srun started this program ({name}={ranks}), but it uses \
             mpio's own MPI; start it with `mpio run -n {ranks}`, or build it with that MPI and \
             use `mpio over`"
        ))),
        _ => Ok(()),
    }
}

/// Opens one of the launcher's files anew. The inode tells it from others with that descriptor.
fn reopen(launcher: u64, fd: u64, inode: u64, write: bool) -> io::Result<File> {
    let paths = [format!("/proc/self/fd/{fd}"), format!("/proc/{launcher}/fd/{fd}")];
    let is_it = |path: &String| fs::metadata(path).is_ok_and(|found| found.ino() == inode);
    let path = paths.into_iter().find(is_it).ok_or_else(|| {
        io::Error::other(format!("the launcher (process {launcher}) is gone or out of reach"))
    })?;
    File::options().read(true).write(write).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Asks for `SIGKILL` in place of `SIGIO`, which a pipe raises when its last writer goes.
fn hold_lifeline(mut pipe: File) -> io::Result<()> {
    const F_SETSIG: libc::c_int = 10;
    fcntl(pipe.as_raw_fd(), libc::F_SETOWN, process::id() as i32)?;
    fcntl(pipe.as_raw_fd(), F_SETSIG, libc::SIGKILL)?;
    fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK | libc::O_ASYNC)?;
    if matches!(pipe.read(&mut [0]), Ok(0)) {
        return Err(io::Error::other("the launcher is gone"));
    }
    // It stays open for as long as the process lives.
    let _ = pipe.into_raw_fd();
    Ok(())
}
