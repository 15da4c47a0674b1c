//! Runs a job as a child process, which Ctrl-C or a time limit ends.

use std::{
    fmt,
    fs::{self, File},
    io,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use mpio_tools::launch::ending_signals;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::os::unix::process::CommandExt;

/// How often a waiting command looks for a signal.
const TICK: Duration = Duration::from_millis(20);
/// How long a launcher has to end its ranks.
const GRACE: Duration = Duration::from_secs(3);

/// The error of a command that a signal has ended.
#[derive(Debug)]
pub struct Interrupted(pub u8);

impl fmt::Display for Interrupted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// How a job ended by itself.
pub struct Ended {
    pub status: ExitStatus,
    pub time: Duration,
    pub stderr: String,
}

/// While this exists, a signal to end the process becomes an error of the next job.
pub struct Starter {
    signal: Arc<AtomicUsize>,
}

impl Starter {
    pub fn new() -> io::Result<Self> {
        let signal = Arc::<AtomicUsize>::default();
        for number in ending_signals() {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { signal })
    }

    fn check(&self) -> Result<(), Interrupted> {
        match self.signal.load(Relaxed) {
            0 => Ok(()),
            signal => Err(Interrupted(signal as u8)),
        }
    }

    /// Returns nothing for a job that reached the limit. Its messages go to a file in the folder.
    pub fn run(
        &self,
        command: &mut Command,
        folder: &Path,
        limit: Duration,
    ) -> Result<Option<Ended>> {
        self.check()?;
        let log = folder.join("stderr");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
        let start = Instant::now();
        let child = command.process_group(0).spawn();
        let mut child =
            child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let (pid, (sender, ended)) = (Pid::from_child(&child), mpsc::channel());
        // The child is left to be reaped below, so its number stays its own for the signals.
        let how = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        thread::spawn(move || sender.send(waitid(WaitId::Pid(pid), how).map(|_| start.elapsed())));

        let time = loop {
            match ended.recv_timeout(TICK) {
                Ok(time) => break Some(time?),
                Err(_) if self.check().is_ok() && start.elapsed() < limit => {}
                Err(_) => {
                    let _ = kill_process_group(pid, Signal::TERM);
                    let _ = ended.recv_timeout(GRACE);
                    let _ = kill_process_group(pid, Signal::KILL);
                    break None;
                }
            }
        };
        let status = child.wait()?;
        self.check()?;
        let stderr = String::from_utf8_lossy(&fs::read(log)?).into();
        Ok(time.map(|time| Ended { status, time, stderr }))
    }
}
