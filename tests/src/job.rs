//! Runs a job in a scratch folder, within a time limit.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use tempfile::TempDir;

use crate::{Mpi, scratch};

/// Only a hang should reach this, also on a busy machine.
const DEFAULT_LIMIT: Duration = Duration::from_secs(120);
/// How long a launcher has to end its ranks.
const GRACE: Duration = Duration::from_secs(3);
/// The user's settings, which would change what is tested.
const CLEARED: [&str; 9] = [
    "MPIO_DISABLE",
    "MPIO_SITE_FILE",
    "MPIO_HINTS",
    "MPICH_MPIIO_HINTS",
    "ROMIO_PRINT_HINTS",
    "ROMIO_HINTS",
    "MPIO_RECORD",
    "MPIO_EXPLAIN",
    "MPIO_TRACE",
];

/// A job that has not started.
#[must_use]
pub struct Job {
    launcher: Vec<OsString>,
    rank: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    hints: Vec<String>,
    input: Vec<u8>,
    limit: Duration,
    folder: TempDir,
}

impl Job {
    /// Ranks of any executable.
    pub fn new(mpi: Mpi, ranks: usize, program: impl AsRef<OsStr>) -> Self {
        let job = Self { launcher: mpi.launcher(ranks), ..Self::plain(program) };
        let settings = mpi.host().into_iter().flat_map(|host| host.environment());
        settings.fold(job, |job, (name, value)| job.env(name, value))
    }

    /// One process, with no launcher.
    pub fn plain(program: impl AsRef<OsStr>) -> Self {
        Self {
            launcher: Vec::new(),
            rank: vec![program.as_ref().into()],
            environment: Vec::new(),
            hints: Vec::new(),
            input: Vec::new(),
            limit: DEFAULT_LIMIT,
            folder: scratch(),
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.rank.extend(owned(arguments));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Adds to `MPIO_HINTS`.
    pub fn hint(mut self, key: &str, value: &str) -> Self {
        self.hints.push(format!("{key}={value}"));
        self
    }

    /// Turns on both hints of the cache.
    pub fn cached(self, size: &str) -> Self {
        self.hint("mpio_write_behind", size).hint("mpio_read_ahead", size)
    }

    /// What the job finds on standard input.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    pub fn seconds(mut self, limit: u64) -> Self {
        self.limit = Duration::from_secs(limit);
        self
    }

    /// Runs each rank under a command, such as `valgrind`.
    pub fn ranks_under(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.rank.splice(..0, owned(words));
        self
    }

    /// Runs the launcher under a command, such as `unshare`.
    pub fn under(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.launcher.splice(..0, owned(words));
        self
    }

    /// Runs in this folder, such as an earlier outcome's, instead of an empty one.
    pub fn in_folder(mut self, folder: TempDir) -> Self {
        self.folder = folder;
        self
    }

    /// Puts a file into the job's folder.
    pub fn file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(name), bytes).expect("the scratch folder is writable");
        self
    }

    /// Runs to the end. Panics at the time limit.
    pub fn run(self) -> Outcome {
        self.start().wait()
    }

    /// Starts the job as a process group of its own, which ends if this thread does.
    pub fn start(self) -> Running {
        // Files, unlike pipes, need no reader and do not wait for a straggler to close them.
        let streams = scratch();
        let stream = |name| streams.path().join(name);
        fs::write(stream("in"), &self.input).expect("the scratch folder is writable");
        let mut command = self.command();
        let shown = format!("{command:?}");
        command.stdin(File::open(stream("in")).expect("the input is readable"));
        command.stdout(File::create(stream("out")).expect("the scratch folder is writable"));
        command.stderr(File::create(stream("err")).expect("the scratch folder is writable"));

        let mut child = command.spawn().unwrap_or_else(|error| panic!("{shown}: {error}"));
        let leader = Pid::from_child(&child);
        let (sender, ended) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait().expect("the child is ours")));
        let group = Group { leader, ended, status: None };
        Running {
            group,
            shown,
            deadline: Instant::now() + self.limit,
            streams,
            folder: self.folder,
        }
    }

    fn command(&self) -> Command {
        let mut words = self.launcher.iter().chain(&self.rank);
        let mut command = Command::new(words.next().expect("a job has a program"));
        command.args(words).current_dir(&self.folder).process_group(0);
        // In a group of its own, the job would not hear of a Ctrl-C that ends the tests.
        // SAFETY: the closure makes one system call and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
        for name in CLEARED {
            command.env_remove(name);
        }
        if !self.hints.is_empty() {
            command.env("MPIO_HINTS", self.hints.join(";"));
        }
        command.envs(self.environment.iter().cloned());
        command
    }
}

fn owned(words: impl IntoIterator<Item: AsRef<OsStr>>) -> impl Iterator<Item = OsString> {
    words.into_iter().map(|word| word.as_ref().into())
}

/// The processes of a job, which do not outlive a test that fails.
struct Group {
    leader: Pid,
    ended: Receiver<ExitStatus>,
    status: Option<ExitStatus>,
}

impl Group {
    fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        self.status = self.status.or_else(|| self.ended.recv_timeout(limit).ok());
        self.status
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            if self.wait(Duration::ZERO).is_none()
                && kill_process_group(self.leader, signal).is_ok()
            {
                self.wait(GRACE);
            }
        }
    }
}

/// A job that has started. Dropping it ends it.
pub struct Running {
    group: Group,
    shown: String,
    deadline: Instant,
    streams: TempDir,
    folder: TempDir,
}

impl Running {
    /// The launcher's process, which leads the group.
    pub fn pid(&self) -> Pid {
        self.group.leader
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    fn stream(&self, name: &str) -> String {
        let bytes = fs::read(self.streams.path().join(name)).expect("the output is readable");
        String::from_utf8_lossy(&bytes).into()
    }

    /// Waits until the standard output so far satisfies `is_ready`, and returns it.
    pub fn await_output(&mut self, is_ready: impl Fn(&str) -> bool) -> String {
        loop {
            let is_over = self.group.wait(Duration::from_millis(10)).is_some();
            let output = self.stream("out");
            if is_ready(&output) {
                return output;
            }
            if is_over || Instant::now() > self.deadline {
                self.give_up("never printed what was awaited");
            }
        }
    }

    /// Waits for the end. Panics at the time limit.
    pub fn wait(mut self) -> Outcome {
        let left = self.deadline.saturating_duration_since(Instant::now());
        let status = self.group.wait(left).unwrap_or_else(|| self.give_up("ran out of time"));
        let (stdout, stderr) = (self.stream("out"), self.stream("err"));
        Outcome { status, stdout, stderr, folder: self.folder, shown: self.shown }
    }

    fn give_up(&self, why: &str) -> ! {
        panic!("the job {why}: {}\n{}{}", self.shown, self.stream("out"), self.stream("err"))
    }
}

/// What a job left. It displays as the command, its status and its output.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub folder: TempDir,
    shown: String,
}

impl Outcome {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(self.status.success(), "{self}");
        self
    }

    /// Expects a failure whose standard error holds each of the texts.
    #[track_caller]
    pub fn expect_failure(self, texts: &[&str]) -> Self {
        assert!(!self.status.success(), "no failure: {self}");
        for text in texts {
            assert!(self.stderr.contains(text), "no {text:?}: {self}");
        }
        self
    }

    /// Expects success, and that mpio did the I/O: either the program ended with `finish()` of
    /// `check.h`, or it closed a file under `MPIO_EXPLAIN=1`.
    #[track_caller]
    pub fn expect_mpio(self) -> Self {
        let outcome = self.expect_success();
        let explained = || outcome.stderr.lines().any(|line| line.starts_with("mpio:"));
        let by_mpio = outcome.driver().map_or_else(explained, |driver| driver != "none");
        assert!(by_mpio, "mpio did not do the I/O: {outcome}");
        outcome
    }

    /// The driver that `finish()` of `check.h` reported.
    pub fn driver(&self) -> Option<&str> {
        self.stdout.lines().find_map(|line| line.strip_prefix("driver: "))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}\n{}{}", self.shown, self.status, self.stdout, self.stderr)
    }
}
