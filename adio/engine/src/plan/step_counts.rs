//! How many contributors each step has, in runs, so that a regular access takes a few words.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::Domains;
use crate::access::Selection;

/// Ascending ranges of steps or rounds, each with a count that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub(crate) struct StepCounts(Vec<(Range<u64>, u32)>);

impl StepCounts {
    /// The steps in which an ascending selection has bytes.
    pub fn of(selection: &Selection, domains: &Domains) -> Self {
        let (mut steps, mut position) = (Self::default(), 0);
        while position < selection.len {
            let step = domains.step_at(selection.offset_at(position));
            steps.push(step);
            position = selection.position_at(domains.window(step).end);
        }
        Self::sum([steps])
    }

    /// Counts one contributor for a step. The steps must ascend, unless `sum` sorts them later.
    pub fn push(&mut self, step: u64) {
        self.extend(step..step + 1, 1);
    }

    fn extend(&mut self, steps: Range<u64>, count: u32) {
        match self.0.last_mut() {
            Some((last, same)) if last.end == steps.start && *same == count => last.end = steps.end,
            _ => self.0.push((steps, count)),
        }
    }

    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let runs = parts.into_iter().flat_map(|part| part.0);
        let mut edges: Vec<(u64, i64)> = runs
            .flat_map(|(steps, count)| {
                [(steps.start, count.into()), (steps.end, -i64::from(count))]
            })
            .collect();
        edges.sort_unstable();
        let (mut sum, mut count) = (Self::default(), 0);
        for pair in edges.windows(2) {
            count += pair[0].1;
            if count > 0 && pair[0].0 < pair[1].0 {
                sum.extend(pair[0].0..pair[1].0, count as u32);
            }
        }
        sum
    }

    /// Each step with its count.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u32)> {
        self.0.iter().flat_map(|(steps, count)| steps.clone().map(|step| (step, *count)))
    }

    /// How many steps have a contributor.
    pub fn steps(&self) -> u64 {
        self.0.iter().map(|(steps, _)| steps.end - steps.start).sum()
    }

    pub fn count(&self, step: u64) -> u32 {
        let run = self.0.get(self.0.partition_point(|(steps, _)| steps.end <= step));
        run.filter(|(steps, _)| steps.contains(&step)).map_or(0, |(_, count)| *count)
    }
}

/// One contributor for each of some ascending steps.
impl FromIterator<u64> for StepCounts {
    fn from_iter<I: IntoIterator<Item = u64>>(steps: I) -> Self {
        let mut counts = Self::default();
        steps.into_iter().for_each(|step| counts.push(step));
        counts
    }
}
