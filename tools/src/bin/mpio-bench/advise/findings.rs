//! Joins the symptoms of all files into findings, and ranks those by the time at stake.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    dialect::Dialect,
    rules,
    symptom::{Kind, Symptom},
};
use crate::{
    recording::{
        summary::{FileSummary, Summary},
        tally::{Class, Part},
    },
    replay::Cure,
    words::{self, counted, distinct, printable},
};

/// A fault that holds a smaller share of the slowest rank's I/O time is not worth a finding.
const LEAST_SHARE: f64 = 0.03;

/// The heading of the one fact in which backticks enclose code.
pub const WHAT_TO_DO: &str = "What to do";

#[derive(Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub title: String,
    /// The evidence is from the first. There is none if the finding concerns the job as a whole.
    pub files: Vec<String>,
    /// The time at stake, and its share of the slowest rank's time in MPI-IO.
    pub seconds: f64,
    pub share: f64,
    pub evidence: String,
    pub advice: String,
    pub cures: Vec<Trial>,
}

/// A cure that a replay can try, and what came of that.
#[derive(Serialize)]
pub struct Trial {
    #[serde(skip)]
    pub cure: Cure,
    pub title: String,
    advice: String,
    pub measured: Option<Measured>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Measured {
    /// The medians of the replays without and with the cure.
    pub seconds_before: f64,
    pub seconds_after: f64,
    /// So many times as fast, unless the difference is a loss or within the noise.
    pub gain: Option<f64>,
}

pub fn of(job: &Summary) -> Vec<Finding> {
    let in_files = job.files.iter().flat_map(|file| {
        rules::of_file(file, Dialect::of(file, &job.process.libraries))
            .into_iter()
            .map(move |symptom| (symptom, Some(file)))
    });
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for found in in_files.chain(rules::of_job(job).into_iter().map(|symptom| (symptom, None))) {
        alike.entry(found.0.title.clone()).or_default().push(found);
    }
    let mut findings = Vec::from_iter(alike.into_values().map(|found| Finding::new(job, found)));
    // Waiting that has no finding says nothing of how much the others matter.
    let all = job.loads.of(Class::All).total.nanoseconds.max(1) as f64;
    let waiting = job.loads.of(Class::Part(Part::Waiting)).total.nanoseconds as f64;
    let is_explained = findings.iter().any(|it| it.kind == Kind::LateRank);
    let least = LEAST_SHARE * if is_explained { 1.0 } else { 1.0 - waiting / all };
    findings.retain(|it| it.share >= least || it.kind == Kind::IgnoredHint);
    findings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    findings
}

/// Sentences that each give one way out.
fn alternatives(sentences: impl Iterator<Item = String>) -> String {
    let phrased = sentences.enumerate().map(|(index, sentence)| match index {
        0 => sentence,
        _ => format!("Or {}{}", sentence[..1].to_lowercase(), &sentence[1..]),
    });
    Vec::from_iter(phrased).join(" ")
}

impl Trial {
    /// The seconds that it has saved beyond the noise.
    pub fn saving(&self) -> Option<f64> {
        self.measured.and_then(|it| it.gain.map(|_| it.seconds_before - it.seconds_after))
    }
}

/// Ranks measured findings by what they save, and takes out those that no cure has helped.
pub fn rank(findings: &mut Vec<Finding>) -> Vec<Finding> {
    for Finding { kind, cures, advice, .. } in findings.iter_mut() {
        cures.sort_by(|a, b| b.saving().unwrap_or(0.0).total_cmp(&a.saving().unwrap_or(0.0)));
        // No replay can fill a program's holes, so that advice stays, unmeasured.
        let has_holes = matches!(kind, Kind::ManyRequests | Kind::ExcessBytes);
        if cures.first().is_some_and(|best| best.saving().is_some() || !has_holes) {
            *advice = alternatives(
                cures.iter().filter(|it| it.saving().is_some()).map(|it| it.advice.clone()),
            );
        }
    }
    // Waiting has been measured in the program itself.
    let saving = |it: &Finding| match it.cures.first() {
        None if it.kind == Kind::LateRank => it.seconds,
        best => best.and_then(Trial::saving).unwrap_or(0.0),
    };
    findings.sort_by(|a, b| saving(b).total_cmp(&saving(a)));
    findings.extract_if(.., |it| it.advice.is_empty()).collect()
}

impl Finding {
    fn new(job: &Summary, mut found: Vec<(Symptom, Option<&FileSummary>)>) -> Self {
        let worst = |it: &Symptom| it.load.slowest.1.nanoseconds as f64 * it.share;
        found.sort_by(|a, b| worst(&b.0).total_cmp(&worst(&a.0)));
        // Files may have been used one after another, or by different ranks at once.
        let sum: f64 =
            found.iter().map(|(it, _)| it.load.total.nanoseconds as f64 * it.share).sum();
        let (first, file) = &found[0];
        let nanoseconds = worst(first).max(sum / job.ranks as f64);

        let files = Vec::from_iter(found.iter().filter_map(|(_, file)| *file));
        let typical = file.unwrap_or_else(|| job.by_time()[0]);
        let dialect = Dialect::of(typical, &job.process.libraries);
        let changes = distinct(found.iter().flat_map(|(symptom, _)| symptom.changes.clone()));
        let advice = match changes.is_empty() {
            true => dialect.advice(first.kind, typical.open.unit),
            false => alternatives(changes.iter().map(|change| dialect.cure(change, typical))),
        };
        let doubtful = found.iter().flat_map(|(symptom, _)| symptom.doubtful.clone());
        let cures = distinct(changes.into_iter().chain(doubtful)).into_iter().map(|change| Trial {
            title: change.to_string(),
            advice: dialect.cure(&change, typical),
            cure: Cure { change, paths: files.iter().map(|it| it.open.path.clone()).collect() },
            measured: None,
        });
        let whole = job.loads.of(Class::All).slowest.1.nanoseconds.max(1) as f64;
        Self {
            kind: first.kind,
            title: first.title.clone(),
            files: files.iter().map(|file| file.open.name.clone()).collect(),
            seconds: nanoseconds / 1e9,
            share: (nanoseconds / whole).min(1.0),
            evidence: first.evidence.clone(),
            advice,
            cures: cures.collect(),
        }
    }

    pub fn heading(&self) -> String {
        let title = printable(&self.title);
        match &self.files[..] {
            [] => title,
            [only] => format!("{title}, in {only:?}"),
            [first, rest @ ..] => {
                format!("{title}, in {first:?} and {}", counted(rest.len(), "other file"))
            }
        }
    }

    /// Headings and their texts.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let stake = (self.kind != Kind::IgnoredHint).then(|| {
            let time = words::seconds(self.seconds);
            ("At stake", format!("{time}, {:.0}% of the time in MPI-IO", 100.0 * self.share))
        });
        let texts = [("Evidence", printable(&self.evidence)), (WHAT_TO_DO, self.advice.clone())];
        let cures = self.cures.iter().map(|Trial { title, measured, .. }| {
            let Some(Measured { seconds_before, seconds_after, gain }) = *measured else {
                return ("To measure", format!("{title}, with advise --measure"));
            };
            let [before, after] = [seconds_before, seconds_after].map(words::seconds);
            let gain = gain.map_or("no gain".into(), |gain| format!("{gain:.1}x as fast"));
            ("Measured", format!("{gain} with {title}: {before} before, {after} after"))
        });
        stake.into_iter().chain(texts).chain(cures).collect()
    }
}
