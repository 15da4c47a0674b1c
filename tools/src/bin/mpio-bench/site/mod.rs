//! Where runs happen: in jobs that this command starts, or in the job that it is a rank of.

mod child;

use std::{
    cell::OnceCell,
    collections::HashSet,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
pub use child::Interrupted;
use child::Starter;
use clap::{Args, ValueHint};
use indicatif::{ProgressBar, ProgressStyle};
use mpio_core::launch::MAX_RANKS;
use mpio_tools::launch::ending_signals;
use mpio_workload::{
    machine,
    scratch::{self, Scratch},
};
use signal_hook::iterator::Signals;

use crate::{
    hints,
    library::{self, Library},
    rank::{self, Mpi, Request},
    recording::Recording,
    replay::{Cure, Plan},
    results::{Point, Run},
};

/// Lets Open MPI start what was asked for, as the other launchers do.
const OPEN_MPI_SETTINGS: [(&str, &str); 4] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

#[derive(Args, Clone)]
#[command(next_help_heading = "Place")]
pub struct Place {
    /// A folder on the file system to measure; scratch files go in a new folder within it
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    /// Where an MPICH or Open MPI is installed, if its mpiexec is not on PATH; may be repeated
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::DirPath)]
    pub mpi: Vec<PathBuf>,
}

/// How to make a run, apart from what it measures.
#[derive(Clone, Default)]
pub struct Manner {
    pub traced: bool,
    pub environment: Vec<(String, String)>,
    /// A job that this command has started is given up after so long.
    pub limit: Option<Duration>,
    /// A change to the calls of a replay.
    pub cure: Option<Cure>,
}

impl Manner {
    /// A run that no hints reach but those of its point, and that is not recorded.
    pub fn isolated() -> Self {
        let environment = [("MPIO_HINTS", ""), ("ROMIO_HINTS", "/dev/null"), ("MPIO_RECORD", "")];
        let environment = environment.map(|(name, value)| (name.into(), value.into())).into();
        Self { environment, ..Self::default() }
    }
}

enum Ranks<'a> {
    Started(Starter),
    /// This is rank 0, and the others wait for its requests.
    Joined(&'a Mpi),
}

pub struct Site<'a> {
    pub place: &'a Place,
    pub progress: ProgressBar,
    ranks: Ranks<'a>,
    /// What jobs have printed, which is shown only once.
    said: HashSet<String>,
    /// That of the one recording which a command replays.
    plan: OnceCell<Plan>,
}

/// Does the work on a site. Under a launcher only rank 0 does, and the others serve it.
pub fn with(place: &Place, work: impl FnOnce(&mut Site) -> Result<()>) -> Result<()> {
    if let Some(prefix) = place.mpi.iter().find(|prefix| !prefix.is_dir()) {
        bail!("--mpi {prefix:?} is no folder");
    }
    if !library::is_rank() {
        return work(&mut Site::new(place, Ranks::Started(Starter::new()?)));
    }
    let mpi = rank::join(&place.mpi)?;
    // The launcher passes on a signal, and kills the other ranks as soon as one has ended.
    let mut signals = Signals::new(ending_signals())?;
    thread::spawn(move || {
        let signal = signals.forever().next().unwrap_or_default();
        scratch::abandon();
        signal_hook::low_level::exit(128 + signal)
    });
    let result = if mpi.rank == 0 {
        let result = work(&mut Site::new(place, Ranks::Joined(&mpi)));
        mpi.broadcast(Vec::new()).and(result)
    } else {
        serve(&mpi)
    };
    mpi.finalize().and(result)
}

fn serve(mpi: &Mpi) -> Result<()> {
    loop {
        let request = mpi.broadcast(Vec::new())?;
        if request.is_empty() {
            return Ok(());
        }
        let request: Request = serde_json::from_slice(&request)?;
        scratch::share(Some(&request.folder));
        rank::take_part(mpi, &request);
        scratch::share(None);
    }
}

impl<'a> Site<'a> {
    fn new(place: &'a Place, ranks: Ranks<'a>) -> Self {
        Self { place, progress: progress_bar(), ranks, said: HashSet::new(), plan: OnceCell::new() }
    }

    /// The plan for all replays here, which is made only once.
    pub fn plan(&self, make: impl FnOnce() -> Result<Plan>) -> Result<&Plan> {
        match self.plan.get() {
            Some(plan) => Ok(plan),
            None => make().map(|plan| self.plan.get_or_init(|| plan)),
        }
    }

    /// The recording that is replayed here, if any.
    pub fn recording(&self) -> Option<&Recording> {
        self.plan.get().map(|plan| &plan.recording)
    }

    /// The size and the library of the job that this process is a rank of.
    pub fn job(&self) -> Option<(usize, Library)> {
        match self.ranks {
            Ranks::Started(_) => None,
            Ranks::Joined(mpi) => Some((mpi.size, mpi.library())),
        }
    }

    /// Refuses a point that cannot be run here.
    pub fn check(&self, point: &Point) -> Result<()> {
        machine::check_disk(point, &self.place.dir)?;
        point.workload.bytes(point.ranks)?;
        let Some((ranks, library)) = self.job() else {
            self.launcher(point.library, point.ranks)?;
            return machine::check_memory(point.workload.memory(point.ranks)?);
        };
        point.workload.replay.iter().try_for_each(|_| point.workload.bytes(ranks).map(drop))?;
        ensure!(point.ranks == ranks, "the launcher has set the ranks to {ranks}; leave out -n");
        ensure!(point.library == library, "this job's I/O is {library}'s; leave out --library");
        Ok(())
    }

    /// Makes one run. Returns nothing if it reached the limit.
    pub fn measure(&mut self, point: &Point, manner: Manner) -> Result<Option<Run>> {
        let run = self.run(point, manner)?;
        // A hint for a driver that cannot serve gives way, and the results would then mislead.
        if let Some(asked) = point.hints.get(hints::DRIVER)
            && let Some(used) = run.as_ref().and_then(|run| run.effective_hints.get(hints::DRIVER))
            && ![used, "automatic", "ufs"].contains(&&**asked)
        {
            let warning = format!("the driver {asked} cannot serve here, so {used} was measured");
            if self.said.insert(warning.clone()) {
                self.progress.suspend(|| eprintln!("mpio-bench: warning: {warning}"));
            }
        }
        Ok(run)
    }

    fn run(&mut self, point: &Point, manner: Manner) -> Result<Option<Run>> {
        let (scratch, Manner { traced, mut environment, limit, cure }) = (self.scratch()?, manner);
        if let Some(plan) = self.plan.get() {
            fs::write(scratch.path().join(rank::PLAN), serde_json::to_vec(&(plan, cure))?)?;
            // With MPIO_RECORD still set, the replay would become the recording's last job.
            let recorded = env::var_os("MPIO_RECORD").and_then(|it| fs::canonicalize(it).ok());
            if recorded == fs::canonicalize(&plan.recording.folder).ok() {
                environment.push(("MPIO_RECORD".into(), String::new()));
            }
        }
        let request =
            Request { point: point.clone(), folder: scratch.path().into(), traced, environment };
        let text = serde_json::to_string(&request)?;
        if let Ranks::Joined(mpi) = self.ranks {
            mpi.broadcast(text.into())?;
            return Ok(Some(rank::take_part(mpi, &request)));
        }
        let mut command = self.launcher(point.library, point.ranks)?;
        command.arg(this_command()?).args(["rank", &text]).args(&self.place.mpi);
        if self.complete(&mut command, scratch.path(), limit)?.is_none() {
            return Ok(None);
        }
        let result =
            fs::read(scratch.path().join(rank::RESULT)).context("read the job's result")?;
        Ok(Some(serde_json::from_slice(&result)?))
    }

    pub fn scratch(&self) -> Result<Scratch> {
        Scratch::create(&self.place.dir)
    }

    /// A command that starts so many ranks of the words that are added to it.
    pub fn launcher(&self, library: Library, ranks: usize) -> Result<Command> {
        let Some(mpiexec) = library.launcher(&self.place.mpi)? else {
            ensure!(ranks <= MAX_RANKS, "mpio starts at most {MAX_RANKS} ranks on one machine");
            let mut command = Command::new(this_command()?);
            command.args(["launch", &ranks.to_string(), "--"]);
            return Ok(command);
        };
        let mut command = Command::new(mpiexec);
        let unset = OPEN_MPI_SETTINGS.into_iter().filter(|(name, _)| env::var_os(name).is_none());
        // A site may preload the overlay for every job.
        command.args(["-n", &ranks.to_string()]).envs(unset).env("MPIO_DISABLE", "1");
        Ok(command)
    }

    /// Runs a job, and returns its time unless that reached the limit.
    pub fn complete(
        &mut self,
        command: &mut Command,
        folder: &Path,
        limit: Option<Duration>,
    ) -> Result<Option<Duration>> {
        let Ranks::Started(starter) = &self.ranks else {
            anyhow::bail!("a rank cannot start jobs; put mpiexec after `--` instead");
        };
        let Some(ended) = starter.run(command, folder, limit.unwrap_or(Duration::MAX))? else {
            return Ok(None);
        };
        if !ended.status.success() || self.said.insert(ended.stderr.clone()) {
            self.progress.suspend(|| eprint!("{}", ended.stderr));
        }
        ensure!(ended.status.success(), "the job failed ({})", ended.status);
        Ok(Some(ended.time))
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

/// A bar on standard error, if that is a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left  {wide_msg}");
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
}

fn this_command() -> Result<OsString> {
    Ok(env::current_exe().context("find this command's file")?.into())
}
