//! The options that say what to measure, and the points that they stand for.

use std::{
    ffi::OsStr,
    marker::PhantomData,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::{
    Arg, Args, Command, ValueEnum, ValueHint,
    builder::{PossibleValue, RangedU64ValueParser, TypedValueParser},
};

use crate::{
    hints::{self, Axis, Settings},
    library::Library,
    machine, output,
    pattern::{Pattern, Shape, Workload},
    recording::Recording,
    replay::Plan,
    results::Point,
    site::Site,
    words::{self, distinct, name_of},
};

/// The most points in one experiment.
const MAX_POINTS: usize = 10_000;
/// The most ranks, which is more than any machine has.
const MAX_RANKS: u64 = 1 << 24;

/// Reads a choice in any letter case, and answers a wrong one with the nearest name.
#[derive(Clone)]
pub struct Choice<T>(&'static str, PhantomData<T>);

pub fn choice<T>(what: &'static str) -> Choice<T> {
    Choice(what, PhantomData)
}

impl<T: ValueEnum + Send + Sync + 'static> TypedValueParser for Choice<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        word: &OsStr,
    ) -> Result<T, clap::Error> {
        let (what, names) = (self.0, Vec::from_iter(T::value_variants().iter().map(name_of)));
        let parse = move |word: &str| {
            T::from_str(&word.trim().replace('_', "-"), true)
                .map_err(|_| words::unknown(what, word, names.iter().map(String::as_str)))
        };
        parse.parse_ref(command, arg, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::value_variants().iter().filter_map(T::to_possible_value)))
    }
}

pub fn rank_count() -> RangedU64ValueParser<usize> {
    (1..=MAX_RANKS).into()
}

#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub struct Experiment {
    /// What the ranks write and read [default: block3d]
    #[arg(short, long, value_delimiter = ',', value_parser = choice::<Pattern>("pattern"))]
    pattern: Vec<Pattern>,
    /// Instead of a pattern, the calls that MPIO_RECORD has stored in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub replay: Option<PathBuf>,
    /// The number of ranks [default: the launcher's, or else the cores, from 2 to 4]
    #[arg(short = 'n', long, value_name = "N", value_delimiter = ',', value_parser = rank_count())]
    pub ranks: Vec<usize>,
    /// Bytes of all ranks together, as in 64m, 64MiB or 67108864 [default: 64MiB]
    #[arg(short, long, value_parser = words::size)]
    size: Option<u64>,
    /// A hint from `mpio hints`; may be repeated. The value `default` leaves it unset
    #[arg(long, value_name = "NAME=VALUE")]
    hint: Vec<String>,
    /// A file of hints, as ROMIO_HINTS names, which --hint overrides
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    hints_file: Option<PathBuf>,
    /// mpio's driver: posix, nfs, uring, tokio-uring, stripe or lustre [default: automatic]
    #[arg(long, value_delimiter = ',')]
    driver: Vec<String>,
    /// Whose MPI-IO to measure [default: mpio, or under a launcher the job's]
    #[arg(long, value_delimiter = ',', value_parser = choice::<Library>("library"))]
    pub library: Vec<Library>,
    /// End each write with MPI_File_sync, and time that too
    #[arg(long)]
    sync: bool,
    /// Drop the file from the page cache before reading it
    #[arg(long)]
    cold: bool,
    #[command(flatten)]
    shape: Shape,
}

fn or_default<T: Clone + Eq + std::hash::Hash>(given: &[T], default: T) -> Vec<T> {
    if given.is_empty() { vec![default] } else { distinct(given.to_vec()) }
}

impl Experiment {
    /// Refuses, before anything is measured, an output that cannot be written or is the hints file.
    pub fn check_output(&self, path: Option<&Path>) -> Result<()> {
        path.map_or(Ok(()), output::check_writable)?;
        output::check_apart(path, self.hints_file.as_deref(), "hints file")
    }

    /// Whether an option describes a pattern, which a program of the user's has no use for.
    pub fn has_workload(&self) -> bool {
        let is_shaped = self.shape != Shape::default();
        !self.pattern.is_empty() || self.size.is_some() || self.sync || self.cold || is_shaped
    }

    /// The hints of the file.
    pub fn base_hints(&self) -> Result<Settings> {
        self.hints_file.as_deref().map_or(Ok(Settings::new()), hints::read_file)
    }

    /// The hints and drivers of the command line.
    pub fn axes(&self) -> Result<Vec<Axis>> {
        let foreign = self.library.iter().any(|&library| library != Library::Mpio);
        let drivers = self.driver.iter().map(|driver| format!("{}={driver}", hints::DRIVER));
        let axes = drivers.chain(self.hint.iter().cloned()).map(|it| Axis::parse(&it, foreign));
        Ok(hints::merged(axes.collect::<Result<_>>()?))
    }

    /// Every combination of pattern, library and ranks, without hints.
    pub fn bare_points(&self, site: &Site) -> Result<Vec<Point>> {
        let (ranks, library) = site.job().unwrap_or((machine::cores().clamp(2, 4), Library::Mpio));
        if let Some(folder) = &self.replay {
            return self.replay_points(site, folder, library);
        }
        let patterns = or_default(&self.pattern, Pattern::Block3d);
        self.shape.check_use(&patterns)?;
        ensure!(
            patterns != [Pattern::Ior] || self.size.is_none() || self.shape.segments.is_none(),
            "give either --size or --segments"
        );
        let mut points = Vec::new();
        for pattern in patterns {
            let mut workload = Workload::new(pattern, self.size.unwrap_or(64 << 20), &self.shape);
            (workload.sync, workload.cold) = (workload.sync || self.sync, self.cold);
            for library in or_default(&self.library, library) {
                let point = |ranks| Point {
                    workload: workload.clone(),
                    library,
                    ranks,
                    hints: Settings::new(),
                };
                points.extend(or_default(&self.ranks, ranks).into_iter().map(point));
                ensure!(points.len() <= MAX_POINTS, "a sweep has at most {MAX_POINTS} points");
            }
        }
        Ok(points)
    }

    fn replay_points(&self, site: &Site, folder: &Path, library: Library) -> Result<Vec<Point>> {
        ensure!(!self.has_workload(), "the options of a pattern do not apply to --replay");
        let plan = site.plan(|| Plan::of(Recording::open(folder)?))?;
        let workload = Workload::of_replay(plan.outline());
        self.ranks.iter().try_for_each(|&ranks| workload.bytes(ranks).map(drop))?;
        let (ranks, hints) = (plan.ranks, Settings::new());
        let point =
            |library| Point { workload: workload.clone(), library, ranks, hints: hints.clone() };
        Ok(or_default(&self.library, library).into_iter().map(point).collect())
    }

    /// Every combination of everything, each of which the site can run.
    pub fn points(&self, site: &Site) -> Result<Vec<Point>> {
        let all_hints = hints::combinations(&self.base_hints()?, &self.axes()?, MAX_POINTS)?;
        let bare = self.bare_points(site)?;
        ensure!(
            bare.len() * all_hints.len() <= MAX_POINTS,
            "a sweep has at most {MAX_POINTS} points"
        );
        let with_hints = |point: &Point| {
            Vec::from_iter(all_hints.iter().map(|it| Point { hints: it.clone(), ..point.clone() }))
        };
        let mut points: Vec<_> = bare.iter().flat_map(with_hints).collect();
        let has_mpio = points.iter().any(|point| point.library == Library::Mpio);
        ensure!(has_mpio || self.driver.is_empty(), "only mpio has drivers");
        for point in points.iter_mut().filter(|point| point.library != Library::Mpio) {
            point.hints.retain(|name, _| !name.starts_with("mpio_"));
        }
        points.iter().try_for_each(|point| site.check(point))?;
        Ok(distinct(points))
    }
}
