//! The access patterns: their names, their shapes and the defaults of those.

mod selection;
mod share;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
pub use selection::Selection;
use serde::{Deserialize, Serialize};
pub use share::{Calls, Share, WORD};

use crate::words::{duration, exact_size, name_of, size_in_words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    /// One piece for each rank
    Contiguous,
    /// Records dealt to the ranks in turn, one collective call each (--block 47008)
    Records,
    /// A 3-D array cut along its fastest axis (--block 1KiB --rows 256 --ghost 0)
    Block3d,
    /// The same with short rows, and ghost cells in memory (--block 128 --ghost 2)
    Halo,
    /// Single values dealt to the ranks in turn (--block 8)
    Cyclic,
    /// Runs of random length and owner (--block 128, twice their mean)
    Mesh,
    /// Small blocks dealt in turn, written independently (--block 256)
    Sieve,
    /// Records through the shared file pointer (--block 256)
    Shared,
    /// Records through ordered calls (--block 256)
    Ordered,
    /// block3d in the external32 representation
    External32,
    /// block3d, with a sync before the close
    Durable,
    /// block3d in nonblocking calls; the time away is not counted (--compute 500ms)
    Background,
    /// IOR's layout (--block 1MiB --transfer 256KiB, and --segments or --size)
    Ior,
    /// A 2-D array in tiles, on a grid of ranks as square as can be (--block 4KiB --ghost 0)
    Tiles,
    /// A file for each rank (--transfer 1MiB)
    FilePerProcess,
    /// The calls of a recording, which `--replay` names
    #[value(skip)]
    Replay,
}

/// The proportions of a pattern. Each pattern has only some of them.
#[derive(Args, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[command(next_help_heading = "Shape (--help shows each pattern's defaults)")]
pub struct Shape {
    /// Length of each contiguous piece of the file that a rank owns
    #[arg(long, value_name = "SIZE", value_parser = size_in_words)]
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<u64>,
    /// Bytes that a rank moves in one call
    #[arg(long, value_name = "SIZE", value_parser = size_in_words)]
    #[serde(skip_serializing_if = "Option::is_none")]
    transfer: Option<u64>,
    /// Blocks for each rank in ior, instead of --size
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 31))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segments: Option<u64>,
    /// Rows in each plane of a 3-D array
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 31))]
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<u64>,
    /// Layers of unwritten cells around an array in memory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(0..=1024))]
    #[serde(skip_serializing_if = "Option::is_none")]
    ghost: Option<u64>,
    /// Time spent away from the library in background
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[serde(skip_serializing_if = "Option::is_none")]
    compute: Option<Duration>,
    /// Use independent calls instead of collective ones
    #[arg(long)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    independent: bool,
}

impl Shape {
    /// The options that have a value, as they would be typed.
    fn options(&self) -> impl Iterator<Item = (&'static str, String)> {
        let number = |number: Option<u64>| number.map(|number| number.to_string());
        let values = [
            ("block", self.block.map(exact_size)),
            ("transfer", self.transfer.map(exact_size)),
            ("segments", number(self.segments)),
            ("rows", number(self.rows)),
            ("ghost", number(self.ghost)),
            ("compute", self.compute.map(|time| humantime::format_duration(time).to_string())),
            ("independent", self.independent.then(|| "calls".into())),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// The options that the pattern has, with its defaults for those not given.
    fn of(&self, pattern: Pattern) -> Self {
        use Pattern::*;
        let blocks = |block| Self { block: self.block.or(Some(block)), ..Self::default() };
        let array = |block, ghost| Self { ghost: self.ghost.or(Some(ghost)), ..blocks(block) };
        let cube = |block, ghost| Self { rows: self.rows.or(Some(256)), ..array(block, ghost) };
        let transfer = |bytes| self.transfer.or(Some(bytes));
        let shape = match pattern {
            Contiguous | Replay => Self::default(),
            Records => blocks(47008),
            Block3d | External32 | Durable => cube(1024, 0),
            Halo => cube(128, 2),
            Cyclic => blocks(8),
            Mesh => blocks(128),
            Sieve | Shared | Ordered => blocks(256),
            Background => {
                Self { compute: self.compute.or(Some(Duration::from_millis(500))), ..cube(1024, 0) }
            }
            Ior => {
                let block = self.block.unwrap_or(self.transfer.unwrap_or(0).max(1 << 20));
                let transfer =
                    transfer(if block.is_multiple_of(256 << 10) { 256 << 10 } else { block });
                Self { transfer, segments: self.segments, ..blocks(block) }
            }
            Tiles => array(4096, 0),
            FilePerProcess => Self { transfer: transfer(1 << 20), ..Self::default() },
        };
        let has_choice = !matches!(pattern, Sieve | Shared | Ordered | Background | FilePerProcess);
        Self { independent: self.independent && has_choice, ..shape }
    }

    /// Refuses an option that would have no effect.
    pub fn check_use(&self, patterns: &[Pattern]) -> Result<()> {
        for (option, _) in self.options() {
            let has_it = |&pattern| self.of(pattern).options().any(|(name, _)| name == option);
            let names: Vec<_> = patterns.iter().map(name_of).collect();
            ensure!(
                patterns.iter().any(has_it),
                "--{option} does not apply to {}",
                names.join(", ")
            );
        }
        Ok(())
    }
}

/// What the ranks do, whatever their number and their hints.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Workload {
    pub pattern: Pattern,
    /// The bytes of all ranks, before rounding down to the shape.
    pub size: u64,
    pub shape: Shape,
    /// Whether the write ends with a sync.
    pub sync: bool,
    /// Whether the file leaves the page cache before it is read.
    pub cold: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replayed>,
}

/// The recording that stands for a pattern, and what its replay takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Replayed {
    pub folder: String,
    pub job: String,
    pub ranks: usize,
    pub bytes_written: u64,
    pub bytes_read: u64,
    /// The bytes that all ranks hold in memory together, and those of all files.
    pub memory: u64,
    pub disk: u64,
}

impl Workload {
    pub fn new(pattern: Pattern, size: u64, shape: &Shape) -> Self {
        let sync = pattern == Pattern::Durable;
        Self { pattern, size, shape: shape.of(pattern), sync, cold: false, replay: None }
    }

    pub fn of_replay(replay: Replayed) -> Self {
        let size = replay.bytes_written.max(replay.bytes_read);
        Self { replay: Some(replay), ..Self::new(Pattern::Replay, size, &Shape::default()) }
    }

    pub fn name(&self) -> String {
        if self.replay.is_some() { "replay".into() } else { name_of(&self.pattern) }
    }

    /// The pattern and its shape, as in "halo (block 128, rows 256, ghost 2)".
    pub fn title(&self) -> String {
        if let Some(replay) = &self.replay {
            return format!("replay of {:?}", replay.folder);
        }
        let options = self.shape.options().map(|(name, value)| format!("{name} {value}"));
        match options.collect::<Vec<_>>().join(", ") {
            options if options.is_empty() => name_of(&self.pattern),
            options => format!("{} ({options})", name_of(&self.pattern)),
        }
    }
}
