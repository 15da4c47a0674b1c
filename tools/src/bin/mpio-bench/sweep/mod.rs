//! `run` and `sweep`: measures every point of an experiment several times.

pub mod file;
mod journal;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use journal::Journal;

use crate::{
    experiment::Experiment,
    hints,
    library::Library,
    machine::Machine,
    output::{self, Format},
    results::{Point, Results, Row, Run},
    site::{self, Manner, Place, Site},
    words::distinct,
};

#[derive(Args)]
pub struct Options {
    /// Timed runs of each point
    #[arg(short, long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    repeat: u16,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    format: Format,
    /// Also save the results, as JSON for `report`, or as CSV if the name ends in .csv
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// A title for the results
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    label: Option<String>,
    /// Print what mpio did, and why, in each point's untimed run
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    experiment: Experiment,
    #[command(flatten)]
    place: Place,
}

/// One point for each library.
pub fn run(options: &Options) -> Result<()> {
    site::with(&options.place, |site| {
        let points = options.experiment.points(site)?;
        let libraries = distinct(points.iter().map(|point| point.library));
        ensure!(
            points.len() == libraries.len(),
            "`run` takes one value of each option; `sweep` takes lists"
        );
        options.conduct(site, points, None)
    })
}

pub fn sweep(options: &Options, file: Option<&Path>) -> Result<()> {
    output::check_apart(options.output.as_deref(), file, "sweep file")?;
    site::with(&options.place, |site| {
        // A device or a pipe has no folder to keep a journal in.
        let output = options.output.as_deref().filter(|path| path.is_file() || !path.exists());
        options.conduct(site, options.experiment.points(site)?, output)
    })
}

impl Options {
    /// Measures and shows the points, with a journal beside `resumable`.
    fn conduct(&self, site: &mut Site, points: Vec<Point>, resumable: Option<&Path>) -> Result<()> {
        let machine = Machine::with_folder(&self.place.dir)?;
        self.experiment.check_output(self.output.as_deref())?;
        let mut runs = vec![Vec::new(); points.len()];
        let open = |output| Journal::open(output, &points, &machine.folder, &mut runs);
        let mut journal = resumable.map(open).transpose()?;
        let measured = self.measure(site, &points, &mut runs, journal.as_mut());
        site.progress.finish_and_clear();
        if let Err(error) = measured {
            journal.map_or(Ok(()), Journal::suspend)?;
            return Err(error);
        }

        let runs = runs.iter().map(|runs| &runs[..=self.repeat.into()]);
        let rows = points.into_iter().zip(runs).map(|(point, runs)| Row::new(point, runs));
        let results = Results::new(self.label.clone(), machine, rows.collect::<Result<_>>()?);
        if let Some(path) = &self.output {
            let format =
                if output::has_extension(path, "csv") { Format::Csv } else { Format::Json };
            output::save(path, format.render(&results)?)?;
        }
        journal.map_or(Ok(()), Journal::remove)?;
        output::print(self.format.render(&results)?)
    }

    /// Makes the runs that are missing. Each round visits all points in a new order, so that a
    /// change in the machine's load harms them alike.
    fn measure(
        &self,
        site: &mut Site,
        points: &[Point],
        runs: &mut [Vec<Run>],
        mut journal: Option<&mut Journal>,
    ) -> Result<()> {
        let rounds = usize::from(self.repeat) + 1;
        site.progress.set_length((rounds * points.len()) as u64);
        site.progress.set_position(runs.iter().map(|runs| runs.len().min(rounds) as u64).sum());
        site.progress.reset_eta();
        for round in 0..rounds {
            let mut order = Vec::from_iter((0..points.len()).filter(|&it| runs[it].len() == round));
            fastrand::shuffle(&mut order);
            for index in order {
                let run = self.measure_point(site, &points[index], round == 0)?;
                journal.as_mut().map_or(Ok(()), |journal| journal.add(index, &run))?;
                runs[index].push(run);
                site.progress.inc(1);
            }
        }
        Ok(())
    }

    fn measure_point(&self, site: &mut Site, point: &Point, is_first: bool) -> Result<Run> {
        let Point { workload, library, ranks, hints } = point;
        let (pattern, hints) = (workload.name(), hints::listed(hints));
        let title = format!("{pattern} on {library}, -n {ranks}, {hints}");
        site.progress.set_message(title.clone());
        let is_watched = is_first && *library == Library::Mpio;
        let traced = is_watched && workload.replay.is_none();
        let mut manner = Manner { traced, ..Manner::default() };
        if is_watched && self.explain {
            site.progress.suspend(|| eprintln!("{title}:"));
            manner.environment.push(("MPIO_EXPLAIN".into(), "1".into()));
        }
        site.measure(point, manner).context(title)?.context("the run did not end")
    }
}
