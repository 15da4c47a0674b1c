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
    ManyResizes,
    ManyRequests,
    Overwritten,
    ExcessBytes,
    NarrowStriping,
    LateRank,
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
    /// What a replay can try, and what else is advised only if that shows a gain.
    pub changes: Vec<Change>,
    pub doubtful: Vec<Change>,
}

impl Symptom {
    pub fn new(kind: Kind, title: String, load: Load, evidence: String) -> Self {
        Self { kind, title, evidence, load, share: 1.0, changes: Vec::new(), doubtful: Vec::new() }
    }

    pub fn cured_by(self, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { changes: changes.into_iter().collect(), ..self }
    }

    pub fn or_by(mut self, change: Change, is_promising: bool) -> Self {
        if is_promising { &mut self.changes } else { &mut self.doubtful }.push(change);
        self
    }
}
