//! Whether runs show one side to be faster than another, beyond their noise.

use crate::results::{Row, Spread};

/// The fewest and the most pairs of runs that a verdict rests on.
pub const LEAST_PAIRS: usize = 4;
pub const MOST_PAIRS: usize = 9;

/// For each number of pairs, how many of the comparisons between a run of each side the winner may
/// lose. Equal sides do as well at most one time in 40 (the Mann-Whitney test).
const MOST_LOSSES: [usize; MOST_PAIRS - LEAST_PAIRS + 1] = [0, 2, 5, 8, 13, 17];

/// A smaller gain is not worth a hint, however sure.
const LEAST_GAIN: f64 = 1.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// So many times as fast.
    Gain(f64),
    WithinNoise,
    TooFewRuns,
}

/// Judges equally many times of each side.
pub fn judge(defaults: &[f64], winner: &[f64]) -> Verdict {
    let Some(index) = winner.len().checked_sub(LEAST_PAIRS) else {
        return Verdict::TooFewRuns;
    };
    let losses = winner.iter().flat_map(|time| defaults.iter().filter(move |&other| time >= other));
    let [before, after] = [defaults, winner].map(|times| Spread::of(times.to_vec()).median);
    if losses.count() <= MOST_LOSSES[index] && before / after >= LEAST_GAIN {
        Verdict::Gain(before / after)
    } else {
        Verdict::WithinNoise
    }
}

/// The row with the best write and read together, and how many others it does not beat beyond the
/// noise. There must be a row.
pub fn leader<'a>(rows: &[&'a Row]) -> (&'a Row, usize) {
    let times = |row: &Row| {
        let both = row.seconds.write.iter().zip(&row.seconds.read);
        // Rows may differ in their bytes.
        Vec::from_iter(both.map(|(write, read)| (write + read) / row.bytes as f64).take(MOST_PAIRS))
    };
    let best = rows
        .iter()
        .fold(rows[0], |best, &row| if row.overall() > best.overall() { row } else { best });
    let is_beaten = |row: &Row| {
        let (slower, faster) = (times(row), times(best));
        slower.len() == faster.len() && matches!(judge(&slower, &faster), Verdict::Gain(_))
    };
    (best, rows.iter().filter(|row| !is_beaten(row)).count() - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_sides_pass_at_most_one_time_in_forty() {
        for pairs in LEAST_PAIRS..=MOST_PAIRS {
            // Every way to deal the places, from fastest to slowest, to the two sides.
            let deals = (0u32..1 << (2 * pairs)).filter(|deal| deal.count_ones() as usize == pairs);
            let gains = deals.clone().filter(|deal| {
                let side = |bit| (0..2 * pairs).filter(move |place| deal >> place & 1 == bit);
                let times = |bit| Vec::from_iter(side(bit).map(|place| (1 << place) as f64));
                matches!(judge(&times(0), &times(1)), Verdict::Gain(_))
            });
            let share = gains.count() as f64 / deals.count() as f64;
            assert!((0.01..=0.025).contains(&share), "{pairs} pairs: {share}");
        }
    }

    #[test]
    fn a_gain_needs_enough_runs_and_a_size() {
        assert_eq!(judge(&[2.0; 4], &[1.0; 4]), Verdict::Gain(2.0));
        assert_eq!(judge(&[2.0; 3], &[1.0; 3]), Verdict::TooFewRuns);
        assert_eq!(judge(&[1.01; 9], &[1.0; 9]), Verdict::WithinNoise);
    }
}
