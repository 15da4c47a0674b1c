//! `tune`: searches for hints, and keeps them if they beat the defaults.

mod search;
mod seen;
mod space;
mod subject;
mod trials;

use std::{ffi::OsString, path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueHint, builder::RangedU64ValueParser};
use mpio_engine::hints::Hints;
use search::Search;
use space::{Goal, Space};
use subject::Subject;
use trials::Trials;

use crate::{
    experiment::Experiment,
    hints,
    library::Library,
    output,
    results::{Point, Spread},
    site::{self, Place, Site},
    verdict::{self, Verdict},
    words::{self, counted},
};

const NO_CHOICE: &str = "No hint can matter for these calls. `mpio-bench advise` says what can.";

#[derive(Args)]
pub struct Options {
    /// The time to spend, as in 10s or 5min
    #[arg(short, long, value_name = "TIME", default_value = "30s", value_parser = words::duration)]
    budget: Duration,
    /// The most runs to make, besides
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..))]
    runs: Option<usize>,
    /// The part of a pattern to make fast, or the hints to try on a program
    #[arg(long, value_enum, ignore_case = true, default_value = "both")]
    goal: Goal,
    /// Also try mpio_write_behind, with which a killed job loses the writes that were held
    #[arg(long)]
    write_behind: bool,
    /// The hints file to write, for ROMIO_HINTS to name
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// A program to time instead of a pattern: as -n ranks, or without -n as typed
    #[arg(last = true, value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    program: Vec<OsString>,
    #[command(flatten)]
    experiment: Experiment,
    #[command(flatten)]
    place: Place,
}

pub fn run(options: &Options) -> Result<()> {
    site::with(&options.place, |site| options.tune(site))
}

impl Options {
    fn tune(&self, site: &mut Site) -> Result<()> {
        self.experiment.check_output(self.output.as_deref())?;
        let (subject, space) = self.prepare(site)?;
        let mut trials =
            Trials::begin(site, &subject, space, self.budget, self.runs.unwrap_or(usize::MAX))?;
        let left_out = trials.narrow()?;
        let space = trials.space.clone();
        let sizes = space.axes.iter().map(|axis| axis.values.len()).collect();
        let search = Search::run(sizes, space.start.clone(), &mut |it: &_| trials.explore(it))?;
        let has_winner = search.best != space.defaults();
        let times = has_winner.then(|| trials.compare(&search.best)).transpose()?;
        let effort = format!(
            "{} of {} in {:.1} s",
            counted(trials.runs, "run"),
            counted(search.samples.len().max(1), "setting"),
            trials.spent().as_secs_f64()
        );
        site.progress.finish_and_clear();

        let verdict = match &times {
            Some([defaults, winner]) => verdict::judge(defaults, winner),
            None if !search.has_tried_every_value() => Verdict::TooFewRuns,
            None => Verdict::WithinNoise,
        };
        let kept = space.hints(&if let Verdict::Gain(_) = verdict {
            search.best.clone()
        } else {
            space.defaults()
        });
        let has_choice = space.axes.iter().any(|axis| axis.values.len() > 1);
        let conclusion = if has_choice { conclusion(verdict) } else { NO_CHOICE.into() };
        let title = subject.title()?;
        let mut facts = vec![("Timed", title.clone()), ("Search", effort)];
        let left_out = (!left_out.is_empty()).then(|| left_out.join(", "));
        facts.extend(left_out.map(|names| ("Left out", format!("{names}: no call is affected"))));
        facts.extend((!space.fixed.is_empty()).then(|| ("Fixed", hints::listed(&space.fixed))));
        let (facts, table) = (output::facts(&facts), table(&space, &search, times));
        let mut text = format!("{facts}\n{table}\n{conclusion}\n");
        if let Some(path) = &self.output {
            // ROMIO reads only the start of a file, so the comments come last.
            output::save(
                path,
                format!("{}# Tuned for {title}.\n# {conclusion}\n", hints::lines(&kept)),
            )?;
            text += &format!("Wrote {path:?}, for ROMIO_HINTS to name: {}\n", hints::listed(&kept));
        }
        output::print(text)
    }

    fn prepare(&self, site: &Site) -> Result<(Subject<'_>, Space)> {
        let Self { experiment, goal, program, .. } = self;
        let [point] = &experiment.bare_points(site)?[..] else {
            bail!("`tune` takes one pattern, one library and one number of ranks");
        };
        let is_program = !program.is_empty();
        let ranks = if is_program { experiment.ranks.first().copied() } else { Some(point.ranks) };
        let library = point.library;
        let environment = Hints::from_environment();
        environment.ignored().iter().for_each(|it| eprintln!("mpio-bench: warning: ignoring {it}"));
        let mut given = hints::given(&environment);
        given.extend(experiment.base_hints()?);
        ensure!(!self.write_behind || library == Library::Mpio, "only mpio has write-behind");
        let usual = space::usual_axes(*goal, library, ranks);
        let space = Space::new(given, experiment.axes()?, usual, self.write_behind);
        if !is_program {
            site.check(&Point { hints: space.fixed.clone(), ..point.clone() })?;
            return Ok((Subject::Pattern(point.clone().into(), *goal), space));
        }
        ensure!(experiment.replay.is_none(), "give either --replay or a program");
        ensure!(!experiment.has_workload(), "the options of a pattern do not apply to a program");
        ensure!(
            library != Library::Ompio,
            "OMPIO reads no hints file, so its programs cannot be tuned"
        );
        Ok((Subject::Program { words: program, ranks, library, seen: None.into() }, space))
    }
}

fn conclusion(verdict: Verdict) -> String {
    match verdict {
        Verdict::Gain(gain) => {
            format!("The winner is {gain:.2}x as fast as the defaults, beyond the noise.")
        }
        Verdict::WithinNoise => "No gain beyond the noise: keep the defaults.".into(),
        Verdict::TooFewRuns => {
            "Too few runs to show a gain: keep the defaults, or raise the budget.".into()
        }
    }
}

/// The times of the start, the defaults and the winner: the `fresh` ones, where there are any.
fn table(space: &Space, search: &Search, fresh: Option<[Vec<f64>; 2]>) -> String {
    let [defaults, winner] = fresh.unwrap_or_default();
    let sides = [
        ("start", &space.start, Vec::new()),
        ("defaults", &space.defaults(), defaults),
        ("winner", &search.best, winner),
    ];
    let sides =
        sides.into_iter().filter(|(name, it, _)| *name == "defaults" || **it != space.defaults());
    let rows = sides.filter_map(|(name, choice, fresh)| {
        let times = if fresh.is_empty() { search.samples.get(choice)? } else { &fresh };
        let Spread { min, median, max } = Spread::of(times.clone());
        let shown =
            |it: f64| if it.is_finite() { format!("{:.1}", it * 1e3) } else { "too slow".into() };
        let mut hints = space.hints(choice);
        hints.retain(|name, _| !space.fixed.contains_key(name));
        let about = [name.into(), hints::listed(&hints), times.len().to_string()];
        Some([about, [min, median, max].map(shown)].concat())
    });
    output::table(["", "", "runs", "min ms", "median", "max"].map(String::from).into(), rows, 2)
}
