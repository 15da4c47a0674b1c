//! Finds a fast choice in few noisy measurements.
//!
//! The search changes one hint at a time for as long as that helps, then tries random pairs of
//! changes, which find hints that help only together. A challenger costs one run, unless it
//! looks better than the best so far: then both are measured again before it takes over.

use std::collections::HashMap;

use anyhow::Result;

use super::space::Choice;

/// The samples that two choices need before one replaces the other.
const CONVINCING: usize = 3;
/// What each hint must gain to be worth setting.
const PRICE_OF_A_HINT: f64 = 0.02;
/// Noise only adds time, so a choice within this factor of the best gets a second run.
const NEAR_MISS: f64 = 1.2;
/// After so many random choices in a row that were known, there are none left.
const PATIENCE: usize = 200;

/// Measures a choice. It returns nothing once the budget is spent, and infinity for a run that
/// was too slow to wait for.
pub trait Timer: FnMut(&Choice) -> Result<Option<f64>> {}

impl<F: FnMut(&Choice) -> Result<Option<f64>>> Timer for F {}

pub struct Search {
    /// How many values each axis has.
    sizes: Vec<usize>,
    /// Each choice's times, in ascending order.
    pub samples: HashMap<Choice, Vec<f64>>,
    pub best: Choice,
    is_spent: bool,
}

impl Search {
    /// Searches from the better of `start` and the defaults, which are the first of each axis.
    pub fn run(sizes: Vec<usize>, start: Choice, timer: &mut impl Timer) -> Result<Self> {
        let mut search =
            Self { best: vec![0; sizes.len()], sizes, samples: HashMap::new(), is_spent: false };
        search.sample(&search.best.clone(), timer)?;
        search.challenge(start, timer)?;
        let mut dice = fastrand::Rng::with_seed(1);
        while !search.is_spent {
            if search.descend(timer)? {
                continue;
            }
            match search.jump(&mut dice) {
                Some(choice) => drop(search.challenge(choice, timer)?),
                None => break,
            }
        }
        Ok(search)
    }

    pub fn has_tried_every_value(&self) -> bool {
        let is_tried = |axis: usize, value| self.samples.keys().any(|choice| choice[axis] == value);
        let mut axes = self.sizes.iter().enumerate();
        axes.all(|(axis, &size)| (0..size).all(|value| is_tried(axis, value)))
    }

    /// Tries every change of one hint. Returns whether one helped.
    fn descend(&mut self, timer: &mut impl Timer) -> Result<bool> {
        let (mut has_moved, known) = (false, self.samples.len());
        for (axis, size) in self.sizes.clone().into_iter().enumerate() {
            for value in 0..size {
                let mut choice = self.best.clone();
                choice[axis] = value;
                has_moved |= self.challenge(choice, timer)?;
            }
        }
        // New choices get their second run in another pass.
        Ok(has_moved || self.samples.len() > known)
    }

    /// A choice that has not been tried, two changes from the best.
    fn jump(&self, dice: &mut fastrand::Rng) -> Option<Choice> {
        let mut random = || {
            let mut choice = self.best.clone();
            let open = (0..self.sizes.len()).filter(|&axis| self.sizes[axis] > 1);
            for axis in dice.choose_multiple(open, 2) {
                choice[axis] = dice.usize(..self.sizes[axis]);
            }
            choice
        };
        (0..PATIENCE).map(|_| random()).find(|choice| !self.samples.contains_key(choice))
    }

    /// Returns whether the choice has become the best.
    fn challenge(&mut self, choice: Choice, timer: &mut impl Timer) -> Result<bool> {
        let is_near = self.score(&choice) < NEAR_MISS * self.score(&self.best);
        if self.count(&choice) < 1 + usize::from(is_near) {
            self.sample(&choice, timer)?;
        }
        while !self.is_spent && self.score(&choice) < self.score(&self.best) {
            let pair = [choice.clone(), self.best.clone()];
            match pair.iter().min_by_key(|it| self.count(it)) {
                Some(less_known) if self.count(less_known) < CONVINCING => {
                    self.sample(less_known, timer)?
                }
                _ => break,
            }
        }
        // When the budget ends in between, the final comparison with the defaults decides.
        let wins = self.score(&choice) < self.score(&self.best);
        if wins {
            self.best = choice;
        }
        Ok(wins)
    }

    fn sample(&mut self, choice: &Choice, timer: &mut impl Timer) -> Result<()> {
        match if self.is_spent { None } else { timer(choice)? } {
            Some(time) => {
                let times = self.samples.entry(choice.clone()).or_default();
                times.insert(times.partition_point(|&known| known < time), time);
            }
            None => self.is_spent = true,
        }
        Ok(())
    }

    fn count(&self, choice: &Choice) -> usize {
        self.samples.get(choice).map_or(0, Vec::len)
    }

    /// The lower median of the times, with the price of the hints. Less is better.
    fn score(&self, choice: &Choice) -> f64 {
        let time = self.samples.get(choice).map_or(f64::INFINITY, |it| it[(it.len() - 1) / 2]);
        time * (1.0 + PRICE_OF_A_HINT * choice.iter().filter(|&&value| value > 0).count() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best of a search of so many runs, each up to 10% late and one in ten twice as slow.
    fn search(seed: u64, runs: usize, time: impl Fn(&[usize]) -> f64) -> Choice {
        let (mut dice, mut left) = (fastrand::Rng::with_seed(seed), 0..runs);
        let mut timer = |choice: &Choice| {
            let noise = (1.0 + 0.1 * dice.f64()) * if dice.u8(..10) == 0 { 2.0 } else { 1.0 };
            Ok(left.next().map(|_| time(choice) * noise))
        };
        Search::run(vec![5, 4, 3, 3], vec![4, 3, 2, 2], &mut timer).unwrap().best
    }

    #[test]
    fn it_finds_the_best_of_180_choices_in_45_noisy_runs() {
        let time = |it: &[usize]| [1.5, 1.2, 1.0, 1.3, 9.0][it[0]] * [1.4, 1.0, 1.4, 2.0][it[1]];
        let found = (0..100).filter(|&seed| time(&search(seed, 45, time)) == 1.0).count();
        assert!(found >= 90, "{found}");
    }

    #[test]
    fn it_finds_hints_that_help_only_together() {
        let time = |it: &[usize]| if it[2] == 1 && it[3] == 1 { 1.0 } else { 3.0 };
        let found = (0..100).filter(|&seed| time(&search(seed, 1000, time)) == 1.0).count();
        assert!(found >= 85, "{found}");
    }

    #[test]
    fn it_knows_whether_it_has_left_a_value_out() {
        for (runs, has_tried_all) in [(2, false), (50, true)] {
            let mut left = 0..runs;
            let mut timer = |_: &Choice| Ok(left.next().map(|_| 1.0));
            let search = Search::run(vec![3], vec![0], &mut timer).unwrap();
            assert_eq!(search.has_tried_every_value(), has_tried_all);
        }
    }

    #[test]
    fn without_a_budget_the_defaults_stand() {
        assert_eq!(search(0, 0, |_| 1.0), [0; 4]);
    }
}
