//! Divides a workload among the ranks.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Pattern, Selection, Workload};
use crate::words::{counted, exact_size, name_of};

/// The bytes of a double, which is what every pattern is made of.
pub const WORD: u64 = 8;
/// MPI's counts are C ints.
const MOST_WORDS: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Calls {
    Collective,
    Independent,
    Shared,
    Ordered,
    /// Nonblocking and collective, with this long before the wait.
    Background(Duration),
}

/// One rank's part of a workload.
pub struct Share {
    /// The places in the file, taking files of single ranks as laid end to end.
    pub file: Selection,
    pub memory: Selection,
    /// The words of one call, unless there is only one.
    pub transfer: Option<u64>,
}

/// A workload's proportions at some number of ranks, in words.
struct Division {
    ranks: u64,
    block: u64,
    /// A rank's part is a whole number of these.
    unit: u64,
    units: u64,
}

impl Workload {
    pub fn calls(&self) -> Calls {
        match (self.pattern, self.shape.compute) {
            (_, Some(away)) => Calls::Background(away),
            (Pattern::Shared, _) => Calls::Shared,
            (Pattern::Ordered, _) => Calls::Ordered,
            (Pattern::Sieve | Pattern::FilePerProcess, _) => Calls::Independent,
            _ if self.shape.independent => Calls::Independent,
            _ => Calls::Collective,
        }
    }

    /// Whether a file view, rather than the order of calls, puts the data in its place.
    pub fn has_view(&self) -> bool {
        !matches!(self.pattern, Pattern::Shared | Pattern::Ordered | Pattern::FilePerProcess)
    }

    /// The bytes that a rank's part is a multiple of.
    pub fn least_bytes_of_a_rank(&self) -> u64 {
        let block = self.shape.block.or(self.shape.transfer).unwrap_or(WORD);
        block.saturating_mul(self.shape.rows.unwrap_or(1))
    }

    fn divide(&self, ranks: usize) -> Result<Division> {
        let (ranks, shape) = (ranks as u64, &self.shape);
        let block = shape.block.or(shape.transfer).unwrap_or(WORD) / WORD;
        let unit = self.least_bytes_of_a_rank() / WORD;
        let units = shape.segments.unwrap_or(self.size / WORD / ranks / unit);
        let is_array = shape.ghost.is_some();
        ensure!(
            units.max(1).saturating_mul(unit) <= MOST_WORDS
                && !(is_array && block * ranks > MOST_WORDS),
            "a rank's part, and a row of an array, must be less than 16GiB"
        );
        ensure!(
            units > 0,
            "{} on {} needs a --size of at least {}",
            self.title(),
            counted(ranks as usize, "rank"),
            exact_size(unit * ranks * WORD)
        );
        if let Some(transfer) = shape.transfer {
            ensure!(
                (block * WORD).is_multiple_of(transfer),
                "--block must be a multiple of --transfer"
            );
        }
        Ok(Division { ranks, block, unit, units })
    }

    /// The bytes that so many ranks write, or why the workload cannot be divided among them.
    pub fn bytes(&self, ranks: usize) -> Result<u64> {
        if let Some(replay) = &self.replay {
            let recorded = counted(replay.ranks, "rank");
            ensure!(
                ranks == replay.ranks,
                "the recording has {recorded}, and a replay needs as many"
            );
            return Ok(self.size);
        }
        let Division { ranks, unit, units, .. } = self.divide(ranks)?;
        Ok(unit * units * ranks * WORD)
    }

    /// About how many bytes of memory all ranks need together.
    pub fn memory(&self, ranks: usize) -> Result<u64> {
        if let Some(replay) = &self.replay {
            return Ok(replay.memory);
        }
        match self.pattern {
            // A run takes four words to describe, here and in the library.
            Pattern::Mesh => Ok(self.bytes(ranks)? * (1 + 16 / (self.divide(ranks)?.block + 1))),
            _ => Ok(self.share(0, ranks)?.memory.extent().saturating_mul(WORD * ranks as u64)),
        }
    }

    pub fn share(&self, rank: usize, ranks: usize) -> Result<Share> {
        use Pattern::*;
        let (division, rank) = (self.divide(ranks)?, rank as u64);
        let Division { ranks, block, unit, units } = division;
        let file = match self.pattern {
            Contiguous | FilePerProcess => Selection::contiguous(rank * unit * units, unit * units),
            Records | Cyclic | Sieve | Shared | Ordered | Ior => Selection::Strided {
                start: rank * block,
                count: units,
                block,
                stride: block * ranks,
            },
            Block3d | Halo | External32 | Durable | Background => {
                tile([units, unit / block, block], [1, ranks], rank)
            }
            Tiles => {
                let down = (1..=ranks.isqrt()).rfind(|down| ranks % down == 0).unwrap_or(1);
                tile([1, units, block], [down, ranks / down], rank)
            }
            Mesh => mesh(&division, rank),
            Replay => bail!("a replay has no shares"),
        };
        let memory = match file {
            Selection::Subarray { part, .. } => self.padded(part),
            _ => Selection::contiguous(0, file.size()),
        };
        let one_for_each = matches!(self.pattern, Records | Shared | Ordered).then_some(block);
        let transfer = self.shape.transfer.map(|bytes| bytes / WORD).or(one_for_each);
        let is_described = file.size() <= MOST_WORDS;
        is_described.then_some(Share { file, memory, transfer }).with_context(|| {
            format!("rank {rank}'s part of {} is 16GiB or more", name_of(&self.pattern))
        })
    }

    /// A part of an array in memory, within its ghost cells.
    fn padded(&self, part: [u64; 3]) -> Selection {
        let ghost = self.shape.ghost.unwrap_or(0);
        let start = [if self.pattern == Pattern::Tiles { 0 } else { ghost }, ghost, ghost];
        let whole = [0, 1, 2].map(|axis| part[axis] + 2 * start[axis]);
        Selection::Subarray { whole, part, start }
    }
}

/// A rank's box in an array whose last two axes are divided among a grid of ranks.
fn tile(part: [u64; 3], [down, across]: [u64; 2], rank: u64) -> Selection {
    Selection::Subarray {
        whole: [part[0], part[1] * down, part[2] * across],
        part,
        start: [0, part[1] * (rank / across), part[2] * (rank % across)],
    }
}

/// Runs start at random within equal steps, and each round of them is dealt to the ranks from a
/// random one on. A rank thus finds its own runs without going through the others'.
fn mesh(&Division { ranks, block, unit, units }: &Division, rank: u64) -> Selection {
    let (words, step) = (unit * units * ranks, block.div_ceil(2));
    let rounds = words / step / ranks;
    let draw = |seed: u64, below: u64| fastrand::Rng::with_seed(seed).u64(..below);
    let start = |run| match run {
        0 => 0,
        _ if run == rounds * ranks => words,
        _ => run * step + draw(run, step),
    };
    let runs = (0..rounds).map(|round| round * ranks + (rank + draw(!round, ranks)) % ranks);
    Selection::Listed(runs.map(|run| start(run)..start(run + 1)).collect())
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;
    use crate::pattern::Shape;

    #[test]
    fn the_shares_cover_the_file_exactly_once() {
        for &pattern in Pattern::value_variants() {
            for ranks in [1, 3, 4, 6] {
                let workload = Workload::new(pattern, 7 << 20, &Shape::default());
                let mut owners = vec![0; (workload.bytes(ranks).unwrap() / WORD) as usize];
                for rank in 0..ranks {
                    let Share { file, memory, transfer } = workload.share(rank, ranks).unwrap();
                    assert_eq!(memory.runs().flatten().count() as u64, file.size());
                    assert!(memory.runs().all(|run| run.end <= memory.extent()));
                    assert_eq!(file.size() % transfer.unwrap_or(1), 0);
                    file.runs().flatten().for_each(|word| owners[word as usize] += 1);
                }
                assert!(owners.iter().all(|&owners| owners == 1), "{pattern:?} on {ranks}");
            }
        }
    }
}
