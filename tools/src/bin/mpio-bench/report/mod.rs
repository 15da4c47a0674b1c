//! `report`: a result file or a recording as one page with plots, or one plot alone.

mod activity;
mod canvas;
mod figures;
mod job;
mod job_plots;
mod page;
mod plots;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueHint};
use maud::{Markup, html};
use page::Figure;

use crate::{
    advise::Advice,
    hints,
    output::{self, Format, has_extension, rate},
    recording::{Recording, summary::Summary},
    results::{Results, varied},
    verdict,
    words::unknown,
};

#[derive(Args)]
pub struct Options {
    /// The JSON that `run` or `sweep` has saved, or the folder that MPIO_RECORD named
    #[arg(value_hint = ValueHint::AnyPath)]
    results: PathBuf,
    /// The page to write, or one plot if the name ends in .svg, or the table if in .csv
    /// [default: RESULTS with the ending .html]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// The plot for an .svg: a parameter, two with a comma between, phases, file-fastest or
    /// file-slowest; of a recording, timeline, map or sizes [default: the first of the page]
    #[arg(long, value_name = "NAME")]
    plot: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let path = options.output.clone().unwrap_or_else(|| options.results.with_extension("html"));
    output::check_apart(Some(&path), Some(&options.results), "results")?;
    ensure!(
        options.plot.is_none() || has_extension(&path, "svg"),
        "--plot needs an --output that ends in .svg"
    );
    let render = if options.results.is_dir() { of_recording } else { of_results };
    output::save(&path, render(options, &path)?)?;
    eprintln!("Wrote {path:?}");
    Ok(())
}

fn of_results(options: &Options, path: &Path) -> Result<Vec<u8>> {
    let results = Results::read(&options.results)?;
    if has_extension(path, "csv") {
        return Format::Csv.render(&results);
    }
    options.drawn(path, figures::of(&results.rows())?, |figures| sweep_page(&results, figures))
}

fn of_recording(options: &Options, path: &Path) -> Result<Vec<u8>> {
    ensure!(!has_extension(path, "csv"), "a recording has no table; see `advise --format json`");
    let recording = Recording::open(&options.results)?;
    let summary = Summary::of(&recording)?;
    let advice = Advice::new(&recording, &summary);
    options.drawn(path, job::figures(&recording, &summary, &advice)?, |it| job::page(&advice, it))
}

impl Options {
    /// The chosen plot or the whole page, by the ending of the path.
    fn drawn(
        &self,
        path: &Path,
        figures: Vec<Figure>,
        page: impl Fn(&[Figure]) -> Markup,
    ) -> Result<Vec<u8>> {
        Ok(match has_extension(path, "svg") {
            true => chosen(figures, self.plot.as_deref())?.into(),
            false => page(&figures).into_string().into(),
        })
    }
}

fn chosen(figures: Vec<Figure>, name: Option<&str>) -> Result<String> {
    let name = &*name.map_or_else(|| figures[0].name.clone(), str::to_ascii_lowercase);
    let reversed = name.split_once(',').map(|(first, second)| format!("{second},{first}"));
    let found = figures.iter().find(|it| it.name == name || Some(&it.name) == reversed.as_ref());
    let names = figures.iter().map(|figure| &*figure.name);
    found.map(|figure| figure.svg.clone()).ok_or_else(|| {
        anyhow!("{} (of {})", unknown("plot", name, names.clone()), Vec::from_iter(names).join(" "))
    })
}

fn sweep_page(results: &Results, figures: &[Figure]) -> Markup {
    let rows = results.rows();
    let (parameters, (best, close)) = (varied(&rows), verdict::leader(&rows));
    let is_contest = !parameters.is_empty() && !parameters.iter().any(|name| name == "pattern");
    let winner = rows.iter().position(|row| is_contest && close == 0 && std::ptr::eq(*row, best));
    let (head, cells) = output::cells(&rows, &parameters);
    let speeds = best.mib_per_s.named().into_iter().filter(|(_, spread)| spread.median > 0.0);
    let speeds =
        Vec::from_iter(speeds.map(|(verb, it)| format!("{verb}s {} MiB/s", rate(it.median))));
    let body = html! {
        @if winner.is_some() {
            p.answer { "Fastest: " strong { (best.title(&parameters)) } ", which " (speeds.join(" and ")) "." }
        } @else if is_contest {
            p.answer { "No clear winner. " (output::close_call(&best.title(&parameters), close)) }
        }
        (page::facts(results.facts().into_iter().filter(|(name, _)| *name != "Label")))
        (page::figures(figures))
        h2 { "All points, in MiB/s" }
        (page::table(&head, &cells, winner))
        h2 { "Hints in effect at all points" }
        dl { @for (library, hints) in results.common_hints() { dt { (library) } dd { (hints::listed(&hints)) } } }
    };
    page::page(results.label.as_deref().unwrap_or("mpio-bench results"), body)
}
