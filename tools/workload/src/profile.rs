//! Where the time of a run went, and which rank moved which part of the file, from its trace.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::BufReader,
    ops::Range,
    path::Path,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The phases of the engine, and the rest: waiting for other ranks, the open and the view.
pub const PHASES: [&str; 5] = ["planning", "exchange", "conversion", "io", "other"];

/// A file is told apart in at most this many parts.
const RESOLUTION: u64 = 512;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// Seconds for each phase, as the mean over the ranks.
    pub phases: BTreeMap<String, f64>,
    /// For each rank that went to the file system, the bytes that its calls spanned.
    pub parts: BTreeMap<usize, Vec<Range<u64>>>,
}

#[derive(Deserialize)]
struct Event {
    pid: usize,
    cat: Option<String>,
    #[serde(default)]
    dur: f64,
    args: Arguments,
}

#[derive(Deserialize)]
struct Arguments {
    offset: Option<u64>,
    bytes: Option<u64>,
}

impl Profile {
    /// Reads the trace of a run that took so many seconds.
    pub fn read(trace: &Path, seconds: f64, ranks: usize, file_len: u64) -> Result<Self> {
        let events: Vec<Event> = serde_json::from_reader(BufReader::new(File::open(trace)?))?;
        let grain = file_len.div_ceil(RESOLUTION).next_power_of_two();
        let mut phases = BTreeMap::new();
        let mut grains = BTreeMap::<_, BTreeSet<_>>::new();
        for Event { pid, cat, dur, args } in events {
            let Some(phase) = cat.filter(|it| PHASES.contains(&&**it)) else { continue };
            *phases.entry(phase).or_default() += dur / 1e6 / ranks as f64;
            if let (Some(offset), Some(bytes)) = (args.offset, args.bytes) {
                let end = file_len.min(offset + bytes);
                grains.entry(pid).or_default().extend(offset / grain..end.div_ceil(grain));
            }
        }
        let other = seconds - phases.values().sum::<f64>();
        phases.insert("other".into(), other.max(0.0));

        let parts = grains.into_iter().map(|(rank, grains)| {
            let grains = Vec::from_iter(grains);
            let runs = grains
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| run[0] * grain..file_len.min((run[0] + run.len() as u64) * grain));
            (rank, runs.collect())
        });
        Ok(Self { phases, parts: parts.collect() })
    }
}
