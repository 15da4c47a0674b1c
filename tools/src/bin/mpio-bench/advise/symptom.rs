//! One sign of a fault, in one file or in the job.

use serde::Serialize;

use crate::{recording::tally::Load, replay::Change};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Interleaved,
    SmallCalls,
    Unaligned,
    Imbalance,
    RepeatedReads,
    ManyOpens,
    ManyViews,
    ManySyncs,
    HarmfulHint,
    IgnoredHint,
}

pub struct Symptom {
    pub kind: Kind,
    /// Symptoms of one title in several files make one finding.
    pub title: String,
    pub evidence: String,
    /// The calls at fault, and the share of their time that a cure could save.
    pub load: Load,
    pub share: f64,
    /// What a replay can try.
    pub changes: Vec<Change>,
}

impl Symptom {
    pub fn new(kind: Kind, title: String, load: Load, evidence: String) -> Self {
        Self { kind, title, evidence, load, share: 1.0, changes: Vec::new() }
    }

    pub fn cured_by(self, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { changes: changes.into_iter().collect(), ..self }
    }
}
