//! The figures of the job or of one file, as `advise` and `report` show them.

use std::collections::BTreeMap;

use mpio_record::Direction;
use serde::Serialize;

use super::dialect::Dialect;
use crate::{
    recording::{
        summary::{FileSummary, Summary},
        tally::{Class, Loads, Part, Tally},
    },
    words::{counted, grouped, printable, rough_size, seconds},
};

/// Times are the mean over the ranks that took part.
#[derive(Serialize)]
pub struct Profile {
    /// The program's, or the file's.
    pub name: String,
    #[serde(flatten)]
    pub file: Option<Storage>,
    pub ranks: u64,
    pub calls: Vec<Calls>,
    pub failed_calls: u64,
    pub system_calls: u64,
    pub sizes: Vec<Sizes>,
    /// Of the reads and writes, and of their bytes.
    pub collective_share: Shares,
    pub slowest_rank: Slowest,
    pub seconds: BTreeMap<&'static str, f64>,
    /// For each of those that took any time: waiting, exchange, storage, and the rest.
    #[serde(skip)]
    pub phases: Vec<(String, [f64; 4])>,
    /// The bytes that went by each of the engine's methods.
    pub methods: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
pub struct Storage {
    path: String,
    library: &'static str,
    driver: String,
    nodes: u32,
    hints: Vec<String>,
    decisions: Vec<String>,
}

#[derive(Serialize)]
pub struct Calls {
    routine: String,
    calls: u64,
    bytes: u64,
    seconds: f64,
}

#[derive(Serialize)]
pub struct Sizes {
    pub up_to_bytes: u64,
    pub writes: u64,
    pub reads: u64,
}

#[derive(Serialize)]
pub struct Shares {
    calls: f64,
    bytes: f64,
}

#[derive(Serialize)]
pub struct Slowest {
    rank: u32,
    seconds: f64,
}

/// Headings, and rows of cells.
pub type Table = (Vec<String>, Vec<Vec<String>>);

impl Profile {
    pub fn of_job(job: &Summary) -> Self {
        Self::new(&job.process.program, &job.loads)
    }

    pub fn of_file(job: &Summary, file: &FileSummary) -> Self {
        let storage = Storage {
            path: file.open.path.clone(),
            library: Dialect::of(file, &job.process.libraries).name(),
            driver: file.open.driver.clone(),
            nodes: file.open.nodes,
            hints: file.hints.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            decisions: file.decisions.iter().cloned().collect(),
        };
        Self { file: Some(storage), ..Self::new(&file.open.name, &file.loads) }
    }

    fn new(name: &str, loads: &Loads) -> Self {
        let all = loads.of(Class::All);
        let mean = |class| loads.of(class).total.nanoseconds as f64 / 1e9 / all.ranks.max(1) as f64;
        let (mut calls, mut sizes, mut methods) =
            (Vec::new(), Vec::<Sizes>::new(), BTreeMap::new());
        for (&class, load) in &loads.0 {
            let (count, bytes) = (load.total.calls, load.total.bytes);
            match class {
                Class::Routine(name) => {
                    let routine = name.to_string();
                    calls.push(Calls { routine, calls: count, bytes, seconds: mean(class) });
                }
                Class::Size(up_to_bytes, _)
                    if sizes.last().is_none_or(|it| it.up_to_bytes < up_to_bytes) =>
                {
                    let [reads, writes] = Direction::BOTH
                        .map(|it| loads.of(Class::Size(up_to_bytes, it)).total.calls);
                    sizes.push(Sizes { up_to_bytes, writes, reads });
                }
                Class::Method(method, _) => {
                    let sum: &mut u64 = methods.entry(method.name()).or_default();
                    *sum = sum.saturating_add(bytes);
                }
                _ => {}
            }
        }
        let data = loads.of(Class::Part(Part::Data)).total;
        let [mut collective, writes] =
            Direction::BOTH.map(|it| loads.of(Class::Collective(it)).total);
        collective.add(writes);
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let (rank, slowest) = all.slowest;
        let phases = |part: Part| {
            let (Tally { nanoseconds, work, .. }, whole) =
                (loads.of(Class::Part(part)).total, mean(Class::Part(part)));
            // Work in the background may outlast the calls.
            let scale = whole / nanoseconds.max(work.exchange.saturating_add(work.storage)) as f64;
            let [exchange, storage] = [work.exchange, work.storage].map(|it| it as f64 * scale);
            let rest = (whole - exchange - storage).max(0.0);
            let times = if part == Part::Waiting {
                [whole, 0.0, 0.0, 0.0]
            } else {
                [0.0, exchange, storage, rest]
            };
            (part.name().into(), times)
        };
        Self {
            name: name.into(),
            file: None,
            ranks: all.ranks,
            calls,
            failed_calls: loads.of(Class::Failed).total.calls,
            system_calls: data.system_calls,
            sizes,
            collective_share: Shares {
                calls: share(collective.calls, data.calls),
                bytes: share(collective.bytes, data.bytes),
            },
            slowest_rank: Slowest { rank, seconds: slowest.nanoseconds as f64 / 1e9 },
            seconds: Part::ALL.map(|part| (part.name(), mean(Class::Part(part)))).into(),
            phases: Part::ALL
                .into_iter()
                .filter(|&it| mean(Class::Part(it)) > 0.0)
                .map(phases)
                .collect(),
            methods,
        }
    }

    pub fn heading(&self) -> String {
        let what = if self.file.is_some() { "File" } else { "Job" };
        format!("{what} {:?}, {}", self.name, counted(self.ranks as usize, "rank"))
    }

    /// Headings and their texts.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Self { collective_share: Shares { calls, bytes }, slowest_rank: slowest, .. } = self;
        let times = self
            .phases
            .iter()
            .map(|(name, _)| format!("{name} {}", seconds(self.seconds[&**name])));
        let methods =
            self.methods.iter().map(|(name, it)| format!("{} by {name}", rough_size(*it)));
        let methods = methods.chain([format!("{} system calls", grouped(self.system_calls))]);
        let (calls, bytes) = (100.0 * calls, 100.0 * bytes);
        let mut facts = vec![
            ("Mean time", Vec::from_iter(times).join(", ")),
            (
                "Slowest",
                format!("rank {}, with {} in MPI-IO", slowest.rank, seconds(slowest.seconds)),
            ),
            (
                "Collective",
                format!("{calls:.0}% of the reads and writes, {bytes:.0}% of the bytes"),
            ),
            ("Engine", Vec::from_iter(methods).join(", ")),
        ];
        if self.failed_calls > 0 {
            facts.push(("Failed", format!("{} calls", grouped(self.failed_calls))));
        }
        if let Some(Storage { library, driver, nodes, hints, decisions, .. }) = &self.file {
            let nodes = counted(*nodes as usize, "node");
            facts.insert(0, ("Through", format!("{library}, the driver {driver}, {nodes}")));
            facts.extend(decisions.iter().map(|decision| ("Decision", decision.clone())));
            facts.extend((!hints.is_empty()).then(|| ("Hints", hints.join(" "))));
        }
        facts.into_iter().map(|(heading, text)| (heading, printable(&text))).collect()
    }

    pub fn call_table(&self) -> Table {
        let rows = self.calls.iter().map(|it| {
            let bytes = if it.bytes > 0 { rough_size(it.bytes) } else { String::new() };
            vec![it.routine.clone(), grouped(it.calls), bytes, seconds(it.seconds)]
        });
        (["routine", "calls", "bytes", "mean time"].map(String::from).into(), rows.collect())
    }

    pub fn size_table(&self) -> Table {
        let rows =
            self.sizes.iter().map(|it| vec![it.label(), grouped(it.writes), grouped(it.reads)]);
        (["size of a call", "writes", "reads"].map(String::from).into(), rows.collect())
    }
}

impl Sizes {
    pub fn label(&self) -> String {
        format!("up to {}", rough_size(self.up_to_bytes))
    }
}
