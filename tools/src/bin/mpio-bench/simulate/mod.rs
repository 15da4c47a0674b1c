//! `simulate`: compares file domains and numbers of aggregators on a modelled cluster.

mod replay;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint, builder::RangedU64ValueParser};
use mpio_engine::{
    Direction, View,
    driver::Striping,
    hints::{Hints, Key},
};
use mpio_layout::{ArrayOrder, Constructor, Datatype, Slice, Unit};
use mpio_sim::{Costs, Machine, Part, Placement, estimate};
use serde_json::{Map, Value, json};

use crate::{
    experiment::{choice, rank_count},
    hints::{self, Axis, Settings},
    output::{self, Format},
    pattern::{Calls, Pattern, Selection, Shape, WORD, Workload},
    recording::Recording,
    replay::Plan,
    site,
    words::{self, counted, exact_size, name_of, rough_size},
};

const VERSION: u32 = 1;
const MAX_RANKS: usize = 1 << 17;
const MAX_CASES: usize = 1000;

#[derive(Args)]
pub struct Options {
    /// What the ranks move, in one collective call
    #[arg(short, long, default_value = "block3d", value_parser = choice::<Pattern>("pattern"))]
    pattern: Pattern,
    /// Instead of a pattern, the calls that MPIO_RECORD has stored in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    #[arg(conflicts_with_all = ["pattern", "ranks", "size", "read"])]
    replay: Option<PathBuf>,
    /// The number of ranks
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1024, value_parser = rank_count())]
    ranks: usize,
    /// Bytes of all ranks together [default: 256KiB for each, or the least that the shape allows]
    #[arg(short, long, value_parser = words::size)]
    size: Option<u64>,
    /// Simulate a read instead of a write
    #[arg(long)]
    read: bool,
    /// The ways to divide the file among the aggregators
    #[arg(long, value_name = "LIST", default_value = "even,aligned,cyclic")]
    domains: String,
    /// The numbers of aggregators [default: the targets, and the nodes or twice the targets]
    #[arg(long, value_name = "LIST")]
    aggregators: Option<String>,
    /// Another hint, or a list of its values; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    hint: Vec<String>,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    format: Format,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    shape: Shape,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
struct Cluster {
    /// Ranks that share one node's memory and link
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = rank_count())]
    ranks_per_node: usize,
    /// Deal the ranks to the nodes in turn, instead of filling one node after another
    #[arg(long)]
    round_robin: bool,
    /// Bytes a second into each node, and as many out of it
    #[arg(long, value_name = "SIZE", default_value = "12GiB", value_parser = words::size)]
    network_bandwidth: u64,
    /// Time of a message between nodes, besides its bytes
    #[arg(long, value_name = "TIME", default_value = "2us", value_parser = words::duration)]
    network_latency: Duration,
    /// Storage targets that the file is striped over
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = RangedU64ValueParser::<u64>::from(1..=2000))]
    targets: u64,
    /// Bytes of a stripe, which is also what one lock covers
    #[arg(long, value_name = "SIZE", default_value = "1MiB", value_parser = words::size)]
    stripe_size: u64,
    /// Bytes a second of each target
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = words::size)]
    target_bandwidth: u64,
    /// Time of a request to a target, besides its bytes
    #[arg(long, value_name = "TIME", default_value = "100us", value_parser = words::duration)]
    target_latency: Duration,
    /// Time that a target loses when a stripe's lock passes to another node
    #[arg(long, value_name = "TIME", default_value = "500us", value_parser = words::duration)]
    lock_handover: Duration,
}

impl Cluster {
    fn machine(&self, ranks: usize) -> Result<Machine> {
        ensure!(ranks <= MAX_RANKS, "the simulator takes at most {MAX_RANKS} ranks");
        ensure!(
            (4096..=1 << 32).contains(&self.stripe_size),
            "--stripe-size must be from 4KiB to 4GiB"
        );
        let mut machine = Machine::new(ranks, self.ranks_per_node.min(ranks));
        machine.placement =
            if self.round_robin { Placement::RoundRobin } else { Placement::Blocks };
        machine.network.bandwidth = self.network_bandwidth as f64;
        machine.network.latency = self.network_latency;
        let storage = &mut machine.file_system;
        storage.profile.striping = Some(Striping { unit: self.stripe_size, targets: self.targets });
        storage.bandwidth = self.target_bandwidth as f64;
        (storage.latency, storage.lock_handover) = (self.target_latency, self.lock_handover);
        Ok(machine)
    }

    fn facts(&self) -> [(&'static str, String); 2] {
        let Self { network_latency, target_latency, lock_handover, .. } = self;
        let [link, stripe, target] =
            [self.network_bandwidth, self.stripe_size, self.target_bandwidth].map(exact_size);
        let targets = counted(self.targets as usize, "target");
        let storage = format!(
            "{targets} of {target}/s, stripes of {stripe}, {target_latency:?} a request, {lock_handover:?} a lock handover"
        );
        [
            ("Network", format!("{link}/s for each node, {network_latency:?} a message")),
            ("Storage", storage),
        ]
    }
}

/// A column's name in JSON and CSV, its heading in the table, and its value.
type Column = (&'static str, &'static str, fn(&Costs) -> u64);

const COLUMNS: [Column; 7] = [
    ("io_ranks", "ranks\nat I/O", |it| it.io_ranks as u64),
    ("messages", "\nmessages", |it| it.messages),
    ("network_bytes", "network\nbytes", |it| it.network_bytes),
    ("requests", "\nrequests", |it| it.requests),
    ("lock_conflicts", "lock\nconflicts", |it| it.lock_conflicts),
    ("most_target_clients", "clients of\na target", |it| it.most_target_clients as u64),
    ("modelled_microseconds", "modelled\ntime", |it| it.time.as_micros() as u64),
];

pub fn run(options: &Options) -> Result<()> {
    for name in ["MPIO_RECORD", "MPIO_TRACE"] {
        // SAFETY: no other thread has started yet.
        unsafe { std::env::remove_var(name) };
    }
    match &options.replay {
        Some(folder) => options.of_recording(folder),
        None => options.of_pattern(),
    }
}

impl Options {
    fn of_pattern(&self) -> Result<()> {
        let (ranks, machine) = (self.ranks, self.cluster.machine(self.ranks)?);
        let workload = self.workload()?;
        let direction = if self.read { Direction::Read } else { Direction::Write };
        let (title, bytes) = (workload.title(), rough_size(workload.bytes(ranks)?));
        let parts = (0..ranks).map(|rank| part(&workload.share(rank, ranks)?.file));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        self.compare(format!("one collective {direction} of {title}, {bytes}"), &machine, |case| {
            let hints = Hints::from_pairs(case);
            Ok(estimate(&machine, direction, &hints, |rank| Ok(parts[rank].clone()))?)
        })
    }

    fn of_recording(&self, folder: &Path) -> Result<()> {
        ensure!(
            self.shape == Shape::default(),
            "the options of a pattern do not apply to --replay"
        );
        let plan = Plan::of(Recording::open(folder)?)?;
        let (machine, mut job) = (self.cluster.machine(plan.ranks)?, replay::Job::of(&plan));
        let access = format!("the calls in {folder:?}, each open by itself");
        self.compare(access, &machine, |case| job.costs(case, |ranks| self.cluster.machine(ranks)))
    }

    /// Prints the costs of an access with each combination of hints.
    fn compare(
        &self,
        access: String,
        machine: &Machine,
        mut costs: impl FnMut(&Settings) -> Result<Costs>,
    ) -> Result<()> {
        let axes = self.axes(machine)?;
        let cases = hints::combinations(&Settings::new(), &axes, MAX_CASES)?;
        let progress = site::progress_bar();
        progress.set_length(cases.len() as u64);
        let costs = progress.wrap_iter(cases.iter()).map(|case| {
            progress.set_message(hints::listed(case));
            costs(case)
        });
        let costs = costs.collect::<Result<Vec<_>>>()?;
        progress.finish_and_clear();

        let nodes = format!("{} on {}", machine.ranks, counted(machine.nodes(), "node"));
        let times = "modelled, not measured; work within a node counts as none".into();
        let (first, last) = ([("Access", access), ("Ranks", nodes)], [("Times", times)]);
        let facts = [&first[..], &self.cluster.facts(), &last].concat();
        output::print(render(self.format, &facts, &axes, Vec::from_iter(cases.iter().zip(&costs)))?)
    }

    fn workload(&self) -> Result<Workload> {
        self.shape.check_use(&[self.pattern])?;
        let mut workload = Workload::new(self.pattern, 0, &self.shape);
        let is_collective = matches!(workload.calls(), Calls::Collective | Calls::Background(_));
        ensure!(
            is_collective,
            "the simulator compares collective calls, and this {} makes none",
            name_of(&self.pattern)
        );
        let usual =
            workload.least_bytes_of_a_rank().max(256 << 10).saturating_mul(self.ranks as u64);
        workload.size = self.size.unwrap_or(usual);
        // The ranks share one buffer, so a mesh's lists of runs are what takes memory.
        let needed = if self.pattern == Pattern::Mesh { workload.memory(self.ranks)? } else { 0 };
        crate::machine::check_memory(needed).context("choose a smaller --size")?;
        Ok(workload)
    }

    fn axes(&self, machine: &Machine) -> Result<Vec<Axis>> {
        let targets = self.cluster.targets as usize;
        let counts = [targets, machine.nodes().max(2 * targets)].map(|it| it.min(machine.ranks));
        let counts = Vec::from_iter(counts.iter().map(usize::to_string)).join(",");
        let usual = [
            (Key::Domains, &self.domains),
            (Key::CbNodes, self.aggregators.as_ref().unwrap_or(&counts)),
        ];
        let usual =
            usual.map(|(key, values)| Axis::parse(&format!("{}={values}", key.name()), false));
        let typed =
            self.hint.iter().map(|hint| Axis::parse(hint, false)).collect::<Result<Vec<_>>>()?;
        ensure!(
            typed.iter().all(|axis| !axis.name.starts_with("striping_")),
            "--stripe-size and --targets set the model's striping"
        );
        let mut axes = usual.into_iter().collect::<Result<Vec<_>>>()?;
        axes.retain(|axis| typed.iter().all(|typed| typed.name != axis.name));
        Ok(hints::merged([axes, typed].concat()))
    }
}

/// The view that selects a rank's part of the file.
fn part(selection: &Selection) -> Result<Part> {
    let of = Datatype::predefined("MPI_DOUBLE").context("no MPI_DOUBLE")?;
    let (etype, unit, mut first) = (of.clone(), Unit::Extents, 0);
    let filetype = Datatype::new(match *selection {
        Selection::Strided { start, count, block, stride } => {
            first = start * WORD;
            Constructor::Vector {
                count: count as i64,
                len: block as i64,
                stride: stride as i64,
                unit,
                of,
            }
        }
        Selection::Subarray { whole, part, start } => {
            let slice = |axis: usize| Slice {
                size: whole[axis] as i64,
                len: part[axis] as i64,
                start: start[axis] as i64,
            };
            Constructor::Subarray { slices: [0, 1, 2].map(slice).into(), order: ArrayOrder::C, of }
        }
        Selection::Listed(ref runs) => {
            let blocks = runs.iter().map(|it| ((it.end - it.start) as i64, it.start as i64));
            Constructor::indexed(blocks, unit, of)
        }
    })?;
    let view = View { displacement: Some(first as i64), etype, filetype, ..View::default() };
    Ok(Part { view, bytes: selection.size() * WORD })
}

fn render(
    format: Format,
    facts: &[(&str, String)],
    axes: &[Axis],
    cases: Vec<(&Settings, &Costs)>,
) -> Result<Vec<u8>> {
    let line = |&(case, costs): &(&Settings, &Costs)| {
        let values =
            axes.iter().map(|it| hints::shown(&it.name, case.get(&it.name).map(String::as_str)));
        let numbers = COLUMNS.iter().map(|(name, _, value)| match (format, *name) {
            (Format::Table, "network_bytes") => rough_size(value(costs)),
            (Format::Table, "modelled_microseconds") => {
                format!("{} ms", output::rate(value(costs) as f64 / 1e3))
            }
            _ => value(costs).to_string(),
        });
        values.chain(numbers).collect()
    };
    let names = axes.iter().map(|axis| axis.name.clone());
    match format {
        Format::Table => {
            let head = names.map(|name| format!("\n{name}")).chain(COLUMNS.map(|it| it.1.into()));
            let table = output::table(head.collect(), cases.iter().map(line), axes.len());
            Ok(format!("{}\n{table}", output::facts(facts)).into())
        }
        Format::Csv => {
            let head = names.chain(COLUMNS.map(|it| it.0.into())).collect();
            output::csv([head].into_iter().chain(cases.iter().map(line)))
        }
        Format::Json => {
            let case = |&(case, costs): &(&Settings, &Costs)| {
                let numbers =
                    COLUMNS.map(|(name, _, value)| (name.to_string(), value(costs).into()));
                Value::from_iter([("hints".into(), json!(case))].into_iter().chain(numbers))
            };
            let model =
                Map::from_iter(facts.iter().map(|(name, text)| (name.to_lowercase(), json!(text))));
            output::json(
                &json!({ "version": VERSION, "model": model, "cases": Value::from_iter(cases.iter().map(case)) }),
            )
        }
    }
}
