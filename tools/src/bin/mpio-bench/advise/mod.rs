//! `advise`: what a recorded job did, what is slow about that, and what a cure would gain.

mod dialect;
pub mod findings;
mod hint_rules;
mod measure;
pub mod profile;
mod rules;
mod symptom;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint, builder::RangedU64ValueParser};
use findings::Finding;
use profile::Profile;
use serde::Serialize;

use crate::{
    hints::{self, Settings},
    output,
    recording::{Recording, summary::Summary},
    replay::{Change, Plan},
    site::{self, Place},
    verdict::{LEAST_PAIRS, MOST_PAIRS},
    words::counted,
};

const VERSION: u32 = 1;
/// Only JSON has the files that took less time than so many others.
const MOST_FILES_SHOWN: usize = 8;
pub const NO_FINDINGS: &str = "No findings: nothing in these calls is known to be slow.";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Table,
    Json,
}

#[derive(Args)]
pub struct Options {
    /// The folder that MPIO_RECORD named
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    recording: PathBuf,
    /// Replay the calls with and without each cure, and print what it gains
    #[arg(long)]
    measure: bool,
    /// Timed replays of each cure
    #[arg(short, long, value_name = "N", default_value_t = 5, requires = "measure")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(LEAST_PAIRS as u64..=MOST_PAIRS as u64))]
    repeat: usize,
    /// The file to write the hints that helped to, for ROMIO_HINTS to name
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "measure")]
    output: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    format: Format,
    #[command(flatten)]
    place: Place,
}

#[derive(Serialize)]
pub struct Advice {
    version: u32,
    pub job: Profile,
    /// Beginning with the one that took the most time.
    pub files: Vec<Profile>,
    pub findings: Vec<Finding>,
    /// Those whose cures were all measured, and gained nothing.
    without_gain: Vec<Finding>,
    pub warnings: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let advise = || {
        let recording = Recording::open(&options.recording)?;
        Summary::of(&recording).map(|summary| (Advice::new(&recording, &summary), recording))
    };
    let print = |advice: &Advice| match options.format {
        Format::Table => output::print(advice.text()),
        Format::Json => output::print(output::json(advice)?),
    };
    if !options.measure {
        return print(&advise()?.0);
    }
    site::with(&options.place, |site| {
        options.output.iter().try_for_each(|path| output::check_writable(path))?;
        let (mut advice, recording) = advise()?;
        if advice.findings.iter().any(|finding| !finding.cures.is_empty()) {
            measure::cures(site, Plan::of(recording)?, &mut advice.findings, options.repeat)?;
        }
        advice.without_gain = findings::rank(&mut advice.findings);
        if let Some(path) = &options.output {
            // ROMIO reads only the start of a file, so the comment comes last.
            let lines = hints::lines(&advice.helpful_hints());
            output::save(path, lines + "# Each of these made a replay of the program faster.\n")?;
        }
        print(&advice)
    })
}

impl Advice {
    pub fn new(recording: &Recording, job: &Summary) -> Self {
        Self {
            version: VERSION,
            job: Profile::of_job(job),
            files: job.by_time().into_iter().map(|file| Profile::of_file(job, file)).collect(),
            findings: findings::of(job),
            without_gain: Vec::new(),
            warnings: recording.warnings(),
        }
    }

    fn helpful_hints(&self) -> Settings {
        let gains =
            self.findings.iter().rev().flat_map(|it| &it.cures).filter(|it| it.saving().is_some());
        let hints = gains.filter_map(|trial| match &trial.cure.change {
            Change::Set(name, value) => Some((name.clone(), value.clone())),
            _ => None,
        });
        hints.collect()
    }

    /// The job and the files that are shown. The job's figures would repeat those of its only file.
    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        (self.files.len() != 1)
            .then_some(&self.job)
            .into_iter()
            .chain(self.files.iter().take(MOST_FILES_SHOWN))
    }

    /// A note of the files that are not shown.
    pub fn rest(&self) -> Option<String> {
        let rest = self.files.len().checked_sub(MOST_FILES_SHOWN).filter(|&rest| rest > 0)?;
        Some(format!(
            "{} took less time; `advise --format json` has all.",
            counted(rest, "other file")
        ))
    }

    fn text(&self) -> String {
        let mut parts = Vec::new();
        for profile in self.profiles() {
            parts.push(format!("{}\n{}", profile.heading(), output::facts(&profile.facts())));
            let tables = [profile.call_table(), profile.size_table()];
            let tables = tables.into_iter().filter(|(_, rows)| !rows.is_empty());
            parts.extend(tables.map(|(head, rows)| output::table(head, rows, 1)));
        }
        parts.extend(self.rest().map(|rest| rest + "\n"));
        for (number, finding) in (1..).zip(&self.findings) {
            let facts = output::facts(&finding.facts());
            parts.push(format!("Finding {number}: {}\n{facts}", finding.heading()));
        }
        parts.extend(
            (self.findings.is_empty() && self.without_gain.is_empty())
                .then(|| format!("{NO_FINDINGS}\n")),
        );
        for finding in &self.without_gain {
            let titles =
                Vec::from_iter(finding.cures.iter().map(|it| &*it.title)).join(", or with ");
            parts.push(format!("{}: no gain with {titles}.\n", finding.heading()));
        }
        parts.join("\n")
    }
}
