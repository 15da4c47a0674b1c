//! Results as a table, JSON or CSV.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use comfy_table::{CellAlignment, Table, presets::NOTHING};
use rustix::fs::{Access, access};

use crate::{
    hints,
    results::{Results, Row, Spread, varied},
    verdict,
    words::{counted, distinct, name_of},
};

const LINE_WIDTH: usize = 100;
const HEADING_WIDTH: usize = 13;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

impl Format {
    pub fn render(self, results: &Results) -> Result<Vec<u8>> {
        match self {
            Format::Table => Ok(summary(results).into()),
            Format::Json => json(results),
            Format::Csv => results_csv(results),
        }
    }
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    Ok(io::stdout().write_all(bytes.as_ref())?)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Says now, rather than after the work, that a file cannot be written.
pub fn check_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "cannot write {path:?}: it is a folder");
    let folder = std::path::absolute(path)?.with_file_name(".");
    let checked = access(if path.exists() { path } else { &folder }, Access::WRITE_OK);
    checked.with_context(|| format!("cannot write {path:?}"))
}

/// Refuses to write over a file that the command reads.
pub fn check_apart(output: Option<&Path>, input: Option<&Path>, what: &str) -> Result<()> {
    let identity =
        |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
    match output
        .filter(|output| identity(output).is_some_and(|it| Some(it) == input.and_then(identity)))
    {
        Some(path) => bail!("{path:?} is the {what}; choose another --output"),
        None => Ok(()),
    }
}

pub fn save(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("write {path:?}"))
}

pub fn json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into())
}

/// Headings with their texts beside them, folded to fit a terminal.
pub fn facts(facts: &[(&str, String)]) -> String {
    let indent = " ".repeat(HEADING_WIDTH);
    let folded = facts.iter().map(|(heading, text)| {
        let heading = format!("{heading:HEADING_WIDTH$}");
        let how = textwrap::Options::new(LINE_WIDTH).break_words(false);
        textwrap::fill(text, how.initial_indent(&heading).subsequent_indent(&indent)) + "\n"
    });
    folded.collect()
}

/// Columns under their headings, of which the first few are set left.
pub fn table(
    head: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
    left: usize,
) -> String {
    let mut table = Table::new();
    table.load_preset(NOTHING).set_header(head).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if index < left {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt() + "\n"
}

/// A bandwidth with as many decimals as tell something.
pub fn rate(mib_per_s: f64) -> String {
    if mib_per_s == 0.0 {
        return "-".into();
    }
    format!("{mib_per_s:.*}", [100.0, 1.0].iter().filter(|&&least| mib_per_s < least).count())
}

fn rates(spread: &Spread) -> [String; 3] {
    [spread.min, spread.median, spread.max].map(rate)
}

/// The headings and cells of the rows: the parameters, then the bandwidths.
pub fn cells(rows: &[&Row], parameters: &[String]) -> (Vec<String>, Vec<Vec<String>>) {
    let numbers = ["write min", "median", "max", "read min", "median", "max"].map(String::from);
    let cells = rows.iter().map(|row| {
        let numbers = row.mib_per_s.named().into_iter().flat_map(|(_, spread)| rates(spread));
        parameters.iter().map(|name| row.value(name)).chain(numbers).collect()
    });
    ([parameters, &numbers].concat(), cells.collect())
}

fn summary(results: &Results) -> String {
    let (mut about, rows) = (results.facts(), results.rows());
    let common = results.common_hints();
    let libraries = distinct(rows.iter().map(|row| row.point.library)).len();
    about.extend(common.iter().map(|(library, hints)| match libraries {
        1 => ("Hints", hints::listed(hints)),
        _ => ("Hints", format!("{library}: {}", hints::listed(hints))),
    }));
    let (about, parameters) = (facts(&about), varied(&rows));
    if let [row] = rows[..] {
        let head = ["MiB/s", "min", "median", "max"].map(String::from).into();
        let lines =
            row.mib_per_s.named().map(|(name, it)| [&[name.into()], &rates(it)[..]].concat());
        return format!("{about}\n{}", table(head, lines, 1));
    }
    let (head, cells) = cells(&rows, &parameters);
    let mut text = format!("{about}\nBandwidth in MiB/s\n{}", table(head, cells, parameters.len()));
    if !parameters.iter().any(|name| name == "pattern") {
        let fastest = match verdict::leader(&rows) {
            (best, 0) => best.title(&parameters),
            (best, close) => format!("none. {}", close_call(&best.title(&parameters), close)),
        };
        text += &format!("\nFastest write and read together: {fastest}\n");
    }
    text
}

/// What to say of a leader that does not beat so many other points beyond the noise.
pub fn close_call(leader: &str, close: usize) -> String {
    let others = counted(close, "other point");
    format!("The best median is that of {leader}, but it is within the noise of {others}.")
}

/// A spreadsheet takes a cell for a formula by its first character, unless an apostrophe leads.
pub fn csv(lines: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let as_text = |cell: String| match cell.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{cell}"),
        false => cell,
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    lines.into_iter().try_for_each(|line| writer.write_record(line.into_iter().map(as_text)))?;
    Ok(writer.into_inner()?)
}

fn results_csv(results: &Results) -> Result<Vec<u8>> {
    let hints = distinct(results.points.iter().flat_map(|row| row.point.hints.keys()));
    let line = |row: &Row| {
        let (workload, machine) = (&row.point.workload, &results.machine);
        let point = [
            ("label", results.label.clone().unwrap_or_default()),
            ("pattern", workload.name()),
            ("library", name_of(&row.point.library)),
            ("ranks", row.point.ranks.to_string()),
            ("bytes", row.bytes.to_string()),
        ];
        let conditions = [
            ("runs", row.seconds.write.len().to_string()),
            ("cache", if workload.cold { "cold" } else { "warm" }.into()),
            ("sync", workload.sync.to_string()),
            ("shape", workload.title()),
            ("host", machine.host.clone()),
            ("cpu", machine.cpu.clone()),
            ("file_system", machine.file_system.clone()),
            ("mpi", row.mpi.clone()),
            ("effective_hints", hints::listed(&row.effective_hints)),
        ];
        let owned = |(name, value): (&str, String)| (name.to_string(), value);
        let given = |name| row.point.hints.get(name).map_or(hints::DEFAULT, String::as_str).into();
        let mut line = Vec::from(point.map(owned));
        line.extend(hints.iter().map(|&name| (name.clone(), given(name))));
        for (direction, spread) in row.mib_per_s.named() {
            let names = ["min", "median", "max"].map(|it| format!("{direction}_{it}_mib_per_s"));
            line.extend(names.into_iter().zip(rates(spread)));
        }
        line.extend(conditions.map(owned));
        line.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let head = line(&results.points[0]).0;
    csv([head].into_iter().chain(results.points.iter().map(|row| line(row).1)))
}
