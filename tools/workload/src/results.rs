//! What was measured, in the form that result files have.

use std::{fs::File, io::BufReader, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    hints::{self, Settings},
    library::Library,
    machine::Machine,
    pattern::Workload,
    profile::Profile,
    words::{MIB, counted, distinct, rough_size},
};

const VERSION: u32 = 1;

/// One combination of everything that an experiment can vary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    pub workload: Workload,
    pub library: Library,
    pub ranks: usize,
    pub hints: Settings,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Both<T> {
    pub write: T,
    pub read: T,
}

impl<T> Both<T> {
    pub fn named(&self) -> [(&'static str, &T); 2] {
        [("write", &self.write), ("read", &self.read)]
    }
}

/// One verified write and read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The name and version of the MPI beneath.
    pub mpi: String,
    pub effective_hints: Settings,
    pub seconds: Both<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Both<Profile>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spread {
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

impl Spread {
    /// There must be a sample.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted = Vec::from_iter(samples);
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { min: sorted[0], median, max: sorted[last] }
    }
}

/// All the runs of one point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub point: Point,
    pub mpi: String,
    pub effective_hints: Settings,
    pub bytes: u64,
    pub seconds: Both<Vec<f64>>,
    pub mib_per_s: Both<Spread>,
    /// From one more run, which is not among the timed ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Both<Profile>>,
}

impl Row {
    /// The first run warms the machine up and gives the profile. There must be a second.
    pub fn new(point: Point, runs: &[Run]) -> Result<Self> {
        let bytes = point.workload.bytes(point.ranks)?;
        let (write, read) =
            runs[1..].iter().map(|run| (run.seconds.write, run.seconds.read)).unzip();
        let moved = moved(&point.workload, bytes);
        let spread = |bytes: u64, times: &Vec<f64>| {
            Spread::of(times.iter().map(|time| bytes as f64 / MIB / time.max(1e-9)))
        };
        let Run { mpi, effective_hints, profile, .. } = runs[0].clone();
        let mib_per_s =
            Both { write: spread(moved.write, &write), read: spread(moved.read, &read) };
        Ok(Self {
            point,
            mpi,
            effective_hints,
            bytes,
            seconds: Both { write, read },
            mib_per_s,
            profile,
        })
    }

    /// The median bandwidth of a write and a read together.
    pub fn overall(&self) -> f64 {
        let Both { write, read } = moved(&self.point.workload, self.bytes);
        let time = |bytes: u64, it: Spread| if bytes > 0 { bytes as f64 / it.median } else { 0.0 };
        let total = write as f64 + read as f64;
        total / (time(write, self.mib_per_s.write) + time(read, self.mib_per_s.read))
    }

    /// The value of a parameter, as people read it.
    pub fn value(&self, parameter: &str) -> String {
        match parameter {
            "pattern" => self.point.workload.name(),
            "library" => self.point.library.to_string(),
            "ranks" => self.point.ranks.to_string(),
            hint => hints::shown(hint, self.point.hints.get(hint).map(String::as_str)),
        }
    }

    /// The values of some parameters on one line.
    pub fn title(&self, parameters: &[String]) -> String {
        let pairs = parameters.iter().map(|name| format!("{name}={}", self.value(name)));
        pairs.collect::<Vec<_>>().join(" ")
    }
}

/// A pattern reads back all its bytes. A replay may have no reads or no writes, whose bandwidth is 0.
fn moved(workload: &Workload, bytes: u64) -> Both<u64> {
    match &workload.replay {
        Some(replay) => Both { write: replay.bytes_written, read: replay.bytes_read },
        None => Both { write: bytes, read: bytes },
    }
}

/// The parameters in which the rows differ.
pub fn varied(rows: &[&Row]) -> Vec<String> {
    let hints = rows.iter().flat_map(|row| row.point.hints.keys().cloned());
    let mut all =
        distinct(["pattern", "library", "ranks"].map(String::from).into_iter().chain(hints));
    all.retain(|name| rows.iter().any(|row| row.value(name) != rows[0].value(name)));
    all
}

#[derive(Serialize, Deserialize)]
pub struct Results {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub machine: Machine,
    pub points: Vec<Row>,
}

impl Results {
    pub fn new(label: Option<String>, machine: Machine, points: Vec<Row>) -> Self {
        Self { version: VERSION, label, machine, points }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file = BufReader::new(File::open(path).with_context(|| format!("read {path:?}"))?);
        let wrong = || format!("{path:?} is not a JSON result of `mpio-bench run` or `sweep`");
        let value: serde_json::Value = serde_json::from_reader(file).with_context(wrong)?;
        let version = value["version"].as_u64().with_context(wrong)?;
        ensure!(
            version == u64::from(VERSION),
            "{path:?} has version {version}; this mpio-bench reads {VERSION}"
        );
        let results: Self = serde_json::from_value(value).with_context(wrong)?;
        let spreads = results.points.iter().flat_map(|row| {
            let is_absent = |it: &Spread| {
                row.point.workload.replay.is_some() && [it.min, it.median, it.max] == [0.0; 3]
            };
            row.mib_per_s.named().map(|(_, spread)| Some(spread).filter(|it| !is_absent(it)))
        });
        let is_sound = |it: &Spread| {
            0.0 < it.min && it.min <= it.median && it.median <= it.max && it.max < 1e15
        };
        ensure!(!results.points.is_empty(), "{path:?} holds no points");
        ensure!(spreads.flatten().all(is_sound), "{path:?} holds an impossible bandwidth");
        Ok(results)
    }

    pub fn rows(&self) -> Vec<&Row> {
        self.points.iter().collect()
    }

    /// The conditions of the experiment, as headings and texts.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let each =
            |fact: &dyn Fn(&Row) -> String| distinct(self.points.iter().map(fact)).join(", ");
        let Machine { host, kernel, cpu, cores, memory, folder, file_system } = &self.machine;
        let (cores, memory) = (counted(*cores, "core"), rough_size(*memory));
        let library = |row: &Row| match row.point.library {
            Library::Mpio if row.mpi.starts_with("mpio") => row.mpi.clone(),
            library => format!("{library} on {}", row.mpi),
        };
        let first = &self.points[0];
        let cache = match first.point.workload.cold {
            true => "cold: the file leaves the page cache before it is read",
            false => "warm: the read follows the write",
        };
        let sync = match distinct(self.points.iter().map(|row| row.point.workload.sync))[..] {
            _ if first.point.workload.replay.is_some() => "as recorded",
            [true] => "timed",
            [false] => "not timed: a write may end in the page cache",
            _ => "timed only in durable",
        };
        let runs = format!("{} timed after one untimed, all verified", first.seconds.write.len());
        let facts = [
            ("Pattern", each(&|row| row.point.workload.title())),
            ("Size", each(&|row| rough_size(row.bytes))),
            ("Ranks", each(&|row| row.point.ranks.to_string())),
            ("Library", each(&library)),
            ("Machine", format!("{host}: {cpu}, {cores}, {memory}, {kernel}")),
            ("File system", format!("{file_system} at {folder}")),
            ("Cache", cache.into()),
            ("Sync", sync.into()),
            ("Runs", runs),
        ];
        self.label.iter().map(|label| ("Label", label.clone())).chain(facts).collect()
    }

    /// The hints that were in effect with one value in all of a library's rows.
    pub fn common_hints(&self) -> Vec<(Library, Settings)> {
        let libraries = distinct(self.points.iter().map(|row| row.point.library));
        let common = |library| {
            let mut rows = self.points.iter().filter(|row| row.point.library == library);
            let mut hints = rows.next()?.effective_hints.clone();
            rows.for_each(|row| {
                hints.retain(|name, value| row.effective_hints.get(name) == Some(value))
            });
            (!hints.is_empty()).then_some((library, hints))
        };
        libraries.into_iter().filter_map(common).collect()
    }
}
