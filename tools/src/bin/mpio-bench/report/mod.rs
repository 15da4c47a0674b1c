//! `report`: a result file as one page with plots, or one plot alone.

mod canvas;
mod figures;
mod plots;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueHint};
use figures::Figure;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    hints,
    output::{self, Format, has_extension, rate},
    results::{Results, fastest, varied},
    words::unknown,
};

#[derive(Args)]
pub struct Options {
    /// The JSON that `run` or `sweep` has saved
    #[arg(value_hint = ValueHint::FilePath)]
    results: PathBuf,
    /// The page to write, or one plot if the name ends in .svg, or the table if in .csv
    /// [default: RESULTS with the ending .html]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// The plot for an .svg: a parameter, two with a comma between, phases, file-fastest or
    /// file-slowest [default: the first of the page]
    #[arg(long, value_name = "NAME")]
    plot: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let results = Results::read(&options.results)?;
    let path = options.output.clone().unwrap_or_else(|| options.results.with_extension("html"));
    output::check_apart(Some(&path), Some(&options.results), "results")?;
    ensure!(
        options.plot.is_none() || has_extension(&path, "svg"),
        "--plot needs an --output that ends in .svg"
    );
    let bytes = if has_extension(&path, "csv") {
        Format::Csv.render(&results)?
    } else if has_extension(&path, "svg") {
        chosen(figures::of(&results.rows())?, options.plot.as_deref())?.into()
    } else {
        page(&results, &figures::of(&results.rows())?).into_string().into()
    };
    output::save(&path, bytes)?;
    eprintln!("Wrote {path:?}");
    Ok(())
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

fn page(results: &Results, figures: &[Figure]) -> Markup {
    let title = results.label.as_deref().unwrap_or("mpio-bench results");
    let rows = results.rows();
    let (parameters, best) = (varied(&rows), fastest(&rows));
    let has_winner = !parameters.is_empty() && !parameters.iter().any(|name| name == "pattern");
    let (head, cells) = output::cells(&rows, &parameters);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (title) }
                @if has_winner {
                    p.answer {
                        "Fastest: " strong { (best.title(&parameters)) } ", which writes "
                        (rate(best.mib_per_s.write.median)) " MiB/s and reads "
                        (rate(best.mib_per_s.read.median)) " MiB/s."
                    }
                }
                dl {
                    @for (name, text) in results.facts().iter().filter(|(name, _)| *name != "Label") {
                        dt { (name) } dd { (text) }
                    }
                }
                @for figure in figures {
                    h2 { (figure.title) }
                    // The SVG writer has escaped the text in a plot.
                    figure { (PreEscaped(&figure.svg)) figcaption { (figure.caption) } }
                }
                h2 { "All points, in MiB/s" }
                div.wide { table {
                    tr { @for heading in &head { th { (heading) } } }
                    @for (row, cells) in rows.iter().zip(&cells) {
                        tr.fastest[has_winner && std::ptr::eq(*row, best)] {
                            @for cell in cells { td { (cell) } }
                        }
                    }
                } }
                h2 { "Hints in effect at all points" }
                dl { @for (library, hints) in results.common_hints() { dt { (library) } dd { (hints::listed(&hints)) } } }
            }
        }
    }
}
