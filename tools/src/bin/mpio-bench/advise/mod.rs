//! `advise`: what a recorded job did, what is slow about that, and what a cure would gain.

mod dialect;
pub mod findings;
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
    output,
    recording::{Recording, summary::Summary},
    replay::Plan,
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
        let (mut advice, recording) = advise()?;
        if advice.findings.iter().any(|finding| !finding.cures.is_empty()) {
            measure::cures(site, Plan::of(recording)?, &mut advice.findings, options.repeat)?;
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
            warnings: recording.warnings(),
        }
    }

    /// The job and the files that are shown.
    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        [&self.job].into_iter().chain(self.files.iter().take(MOST_FILES_SHOWN))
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
            // The tables of a job's only file would repeat those of the job.
            let is_repeat = self.files.len() == 1 && profile.file.is_none();
            let tables = [profile.call_table(), profile.size_table()];
            let tables = tables.into_iter().filter(|(_, rows)| !is_repeat && !rows.is_empty());
            parts.extend(tables.map(|(head, rows)| output::table(head, rows, 1)));
        }
        parts.extend(self.rest().map(|rest| rest + "\n"));
        for (number, finding) in (1..).zip(&self.findings) {
            let facts = output::facts(&finding.facts());
            parts.push(format!("Finding {number}: {}\n{facts}", finding.heading()));
        }
        parts.extend(self.findings.is_empty().then(|| format!("{NO_FINDINGS}\n")));
        parts.join("\n")
    }
}
