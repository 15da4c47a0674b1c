//! Spends the budget of `tune`: on the search, then on comparing its winner with the defaults.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{
    space::{Choice, Space},
    subject::Subject,
};
use crate::{
    hints,
    site::Site,
    verdict::{LEAST_PAIRS, MOST_PAIRS},
    words::counted,
};

/// The pairs of runs that the search leaves room for.
const RESERVED_PAIRS: usize = LEAST_PAIRS + 2;
/// A run that takes this many times as long as the defaults, and a little more, is given up.
const HOPELESS: u32 = 3;
const SLACK: Duration = Duration::from_millis(250);

pub struct Trials<'a, 'site> {
    site: &'a mut Site<'site>,
    subject: &'a Subject<'a>,
    pub space: Space,
    budget: Duration,
    most_runs: usize,
    start: Instant,
    pub runs: usize,
    /// How long the last run of the defaults took, with its start and its verification.
    usual: Duration,
}

impl<'a, 'site> Trials<'a, 'site> {
    /// Makes a first run, which warms the machine up.
    pub fn begin(
        site: &'a mut Site<'site>,
        subject: &'a Subject,
        space: Space,
        budget: Duration,
        most_runs: usize,
    ) -> Result<Self> {
        site.progress.set_length(budget.as_millis() as u64);
        let mut trials = Self {
            site,
            subject,
            space,
            budget,
            most_runs,
            start: Instant::now(),
            runs: 0,
            usual: budget,
        };
        let first = trials.run(&trials.space.defaults(), budget)?;
        first.context("one run takes longer than the whole --budget")?;
        Ok(trials)
    }

    /// Leaves out the hints that cannot matter for the subject's calls, and returns their names.
    pub fn narrow(&mut self) -> Result<Vec<String>> {
        Ok(self.subject.seen(self.site)?.map_or(Vec::new(), |seen| self.space.narrow(&seen)))
    }

    pub fn spent(&self) -> Duration {
        self.start.elapsed()
    }

    fn run(&mut self, choice: &Choice, limit: Duration) -> Result<Option<f64>> {
        let (hints, before) = (self.space.hints(choice), self.spent());
        let title = hints::listed(&hints);
        self.site.progress.set_position(before.as_millis() as u64);
        self.site.progress.set_message(format!("{}; now {title}", counted(self.runs, "run")));
        let time = self.subject.time(self.site, hints, limit, self.runs == 0);
        self.runs += 1;
        if *choice == self.space.defaults() {
            self.usual = self.spent() - before;
        }
        time.with_context(|| format!("with {title}"))
    }

    /// Times a choice for the search, while its part of the budget lasts.
    pub fn explore(&mut self, choice: &Choice) -> Result<Option<f64>> {
        let reserve = (self.usual * 2 * RESERVED_PAIRS as u32).min(self.budget.mul_f64(0.6));
        let left = (self.budget - reserve).saturating_sub(self.spent());
        let reserved_runs = (2 * RESERVED_PAIRS).min(self.most_runs / 2);
        if left < self.usual || self.runs + reserved_runs >= self.most_runs {
            return Ok(None);
        }
        let hopeless = self.usual * HOPELESS + SLACK;
        let limit = if *choice == self.space.defaults() { left } else { left.min(hopeless) };
        let time = self.run(choice, limit)?;
        Ok(time.or((limit < left).then_some(f64::INFINITY)))
    }

    /// Fresh times of the defaults and of the winner, which take turns in going first.
    pub fn compare(&mut self, winner: &Choice) -> Result<[Vec<f64>; 2]> {
        let (sides, mut times) = ([&self.space.defaults(), winner], [Vec::new(), Vec::new()]);
        'pairs: for pair in 0..MOST_PAIRS.min((self.most_runs - self.runs) / 2) {
            let mut both = [0.0; 2];
            for side in [pair % 2, 1 - pair % 2] {
                let left = self.budget.saturating_sub(self.spent());
                match if left < self.usual { None } else { self.run(sides[side], left)? } {
                    Some(time) => both[side] = time,
                    None => break 'pairs,
                }
            }
            times.iter_mut().zip(both).for_each(|(times, time)| times.push(time));
        }
        Ok(times)
    }
}
