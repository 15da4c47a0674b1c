//! What each rank does in one run: write, check the file, read back and check again.

mod abi;
mod mpi;
mod replay;
mod verify;

use std::{
    env,
    ffi::OsStr,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
pub use mpi::Mpi;
use mpio_record::{Direction, Rights};
use serde::{Deserialize, Serialize};
use verify::{Records, Stored};

use crate::{
    hints::Settings,
    library::Library,
    pattern::{Calls, Pattern, Selection, Share, WORD},
    profile::Profile,
    results::{Both, Point, Run},
    scratch,
};

/// The file in which a job of one run leaves its result.
pub const RESULT: &str = "result";

/// The file in which the ranks of a replay find its plan and its cure.
pub const PLAN: &str = "plan";

/// One run to make.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub point: Point,
    /// An empty folder for the run's files.
    pub folder: PathBuf,
    /// Whether to see where the time goes, which slows the run.
    pub traced: bool,
    /// Variables that mpio reads at each open, for the length of the run.
    pub environment: Vec<(String, String)>,
}

/// The variables that a request may set.
const VARIABLES: [&str; 5] =
    ["MPIO_RECORD", "MPIO_TRACE", "MPIO_EXPLAIN", "MPIO_HINTS", "ROMIO_HINTS"];
/// Those of them that watch the calls.
const WATCHERS: &[&str] = VARIABLES.split_at(3).0;

/// Joins the job that started this process. It must not have started a thread yet.
pub fn join(prefixes: &[PathBuf]) -> Result<Mpi> {
    for name in VARIABLES.into_iter().filter(|name| env::var_os(name).is_none()) {
        set_variable(name, "".as_ref());
    }
    Mpi::init(prefixes)
}

fn set_variable(name: &str, value: &OsStr) {
    // SAFETY: `join` adds the variables while this is the only thread. Later calls only replace
    // a pointer in the environment, and the C library frees no string that an MPI thread could
    // be reading.
    unsafe { env::set_var(name, value) }
}

/// The whole life of a rank that was started for one run.
pub fn run_once(request: &str, prefixes: &[PathBuf]) -> Result<()> {
    let request: Request = serde_json::from_str(request)?;
    let mpi = join(prefixes)?;
    let run = take_part(&mpi, &request);
    if mpi.rank == 0 {
        fs::write(request.folder.join(RESULT), serde_json::to_vec(&run)?)?;
    }
    mpi.finalize()
}

/// Does this rank's part of a run, whose result is complete on rank 0. A failure ends the job,
/// since the other ranks may be waiting for this one.
pub fn take_part(mpi: &Mpi, request: &Request) -> Run {
    let trace = request.folder.join("trace");
    let wanted = request.environment.iter().map(|(name, value)| (&**name, value.as_ref()));
    let wanted = wanted.chain(request.traced.then_some(("MPIO_TRACE", trace.as_os_str())));
    let run = with_variables(wanted, || {
        let (size, ranks) = (mpi.size, request.point.ranks);
        ensure!(size == ranks, "the MPI sees {size} of {ranks} ranks; is it the launcher's own?");
        match request.point.workload.replay {
            Some(_) => run_replay(mpi, request),
            None => Part::new(mpi, request)?.run(request.traced.then_some(&trace)),
        }
    });
    run.unwrap_or_else(|error| {
        let line = format!("mpio-bench: rank {}: {error:#}\n", mpi.rank);
        let _ = io::stderr().write_all(line.as_bytes());
        scratch::abandon();
        mpi.abort()
    })
}

fn with_variables<'a, T>(
    values: impl Iterator<Item = (&'a str, &'a OsStr)>,
    work: impl FnOnce() -> T,
) -> T {
    let before = VARIABLES.map(|name| (name, env::var_os(name).unwrap_or_default()));
    values.for_each(|(name, value)| set_variable(name, value));
    let outcome = work();
    before.iter().for_each(|(name, value)| set_variable(name, value));
    outcome
}

fn run_replay(mpi: &Mpi, Request { point, folder, .. }: &Request) -> Result<Run> {
    let plan = serde_json::from_slice(&fs::read(folder.join(PLAN))?)?;
    let stage = replay::Stage::new(mpi, &plan, point, folder)?;
    let unwatched = WATCHERS.iter().map(|&name| (name, OsStr::new("")));
    let hints = with_variables(unwatched, || stage.prepare_files()).context("prepare the files")?;
    let seconds = replay::play(&stage)?;
    stage.finish()?;
    conclude(mpi, point.library, hints, seconds)
}

/// Collective. Makes the result of a run from its times and the hints in effect.
fn conclude(mpi: &Mpi, library: Library, mut hints: Settings, seconds: Both<f64>) -> Result<Run> {
    // The scratch file's name says nothing, and differs from run to run.
    hints.remove("filename");
    let is_right = hints.contains_key("mpio_driver") == (library == Library::Mpio);
    ensure!(is_right, "another library than {library} did the I/O; look at LD_PRELOAD");
    mpi.barrier()?;
    Ok(Run { mpi: mpi.release.clone(), effective_hints: hints, seconds, profile: None })
}

/// The slowest rank's times for a write or a read, and the hints in effect.
struct Timing {
    /// From before the commit and the open until after the close.
    seconds: f64,
    /// The same without the close, in which a traced run writes its trace.
    before_close: f64,
    hints: Settings,
}

/// One rank's part of one run.
struct Part<'a> {
    mpi: &'a Mpi,
    point: &'a Point,
    share: Share,
    path: PathBuf,
    /// Whether the file is this rank's own.
    alone: bool,
    bytes: u64,
}

impl<'a> Part<'a> {
    fn new(mpi: &'a Mpi, Request { point, folder, .. }: &'a Request) -> Result<Self> {
        let size = mpi.size;
        let alone = point.workload.pattern == Pattern::FilePerProcess;
        let path = folder.join(if alone { format!("data.{}", mpi.rank) } else { "data".into() });
        let (share, bytes) = (point.workload.share(mpi.rank, size)?, point.workload.bytes(size)?);
        Ok(Self { mpi, point, share, path, alone, bytes })
    }

    fn run(&self, trace: Option<&Path>) -> Result<Run> {
        let mut memory = verify::filled(&self.share)?;
        let write = self.time(Direction::Write, &mut memory).context("write")?;
        let write_profile = self.profile(trace, write.before_close)?;
        self.check_file().context("verification of the file failed")?;
        memory.fill(verify::UNTOUCHED);
        let read = self.time(Direction::Read, &mut memory).context("read")?;
        let read_profile = self.profile(trace, read.before_close)?;
        self.check_memory(&mut memory).context("verification of the data read back failed")?;

        let seconds = Both { write: write.seconds, read: read.seconds };
        let profile = write_profile.zip(read_profile).map(|(write, read)| Both { write, read });
        Ok(Run { profile, ..conclude(self.mpi, self.point.library, write.hints, seconds)? })
    }

    fn time(&self, direction: Direction, memory: &mut [f64]) -> Result<Timing> {
        let (Self { mpi, share, .. }, workload) = (self, &self.point.workload);
        let is_padded = matches!(share.memory, Selection::Subarray { .. });
        let has_view = workload.has_view() && !memory.is_empty();
        let mut filetype = has_view.then(|| mpi.datatype(&share.file)).transpose()?;
        let mut memtype = is_padded.then(|| mpi.datatype(&share.memory)).transpose()?;
        let datarep =
            if workload.pattern == Pattern::External32 { c"external32" } else { c"native" };
        let (info, calls) = (mpi.info(&self.point.hints)?, (direction, workload.calls()));
        let group = if self.alone { mpi.alone() } else { mpi.world() };
        let rights =
            if direction == Direction::Read { Rights::ReadOnly } else { Rights::ReadWrite };
        mpi.barrier()?;

        let start = Instant::now();
        filetype.iter_mut().chain(&mut memtype).try_for_each(|datatype| datatype.commit())?;
        let file = mpi.open(group, &self.path, rights, &info)?;
        file.set_view(filetype.as_ref(), datarep, &info)?;
        let away = match share.transfer {
            None => file.transfer(calls, memory, memtype.as_ref())?,
            Some(words) => {
                let pieces = memory.chunks_mut(words as usize);
                pieces.map(|piece| file.transfer(calls, piece, None)).sum::<Result<Duration>>()?
            }
        };
        if workload.sync && direction == Direction::Write {
            file.sync()?;
        }
        let (transferred, hints) = (start.elapsed() - away, file.hints()?);
        let closing = Instant::now();
        file.close()?;
        let slowest = |time: Duration| mpi.max(time.as_nanos() as u64).map(|it| it as f64 / 1e9);
        let seconds = slowest(transferred + closing.elapsed())?;
        Ok(Timing { seconds, before_close: slowest(transferred)?, hints })
    }

    /// Takes the trace that the last close has left.
    fn profile(&self, trace: Option<&Path>, seconds: f64) -> Result<Option<Profile>> {
        let Some(trace) = trace.filter(|_| self.mpi.rank == 0) else {
            return Ok(None);
        };
        let file_len = if self.alone { self.share.file.size() * WORD } else { self.bytes };
        let profile = Profile::read(trace, seconds, self.mpi.size, file_len);
        let profile = profile.context("read the trace")?;
        fs::remove_file(trace)?;
        Ok(Some(profile))
    }

    /// A checker for records, if their order is not fixed.
    fn records(&self) -> Option<Records> {
        self.share
            .transfer
            .filter(|_| self.point.workload.calls() == Calls::Shared)
            .map(Records::new)
    }

    /// The ranks check an equal part each.
    fn check_file(&self) -> Result<()> {
        let (workload, words) = (&self.point.workload, self.bytes / WORD);
        let (rank, part) = (self.mpi.rank as u64, words / self.mpi.size as u64);
        let mine = rank * part..(rank + 1) * part;
        let stored = Stored {
            path: &self.path,
            words: if self.alone { mine.clone() } else { 0..words },
            big_endian: workload.pattern == Pattern::External32,
        };
        let mut records = self.records();
        stored.check(mine, records.as_mut())?;
        records.map_or(Ok(()), |records| records.finish(self.mpi, &self.share))?;
        if workload.cold {
            self.mpi.barrier()?;
            stored.evict()?;
        }
        Ok(())
    }

    fn check_memory(&self, memory: &mut [f64]) -> Result<()> {
        let Some(mut records) = self.records() else {
            return verify::check_memory(&self.share, memory);
        };
        memory.iter().try_for_each(|&found| records.push(found))?;
        records.finish(self.mpi, &self.share)
    }
}
