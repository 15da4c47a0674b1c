//! Chooses the plots that tell an experiment's story.

use anyhow::Result;

use super::{page::Figure, plots};
use crate::{
    hints,
    results::{Row, varied},
    words::distinct,
};

/// A parameter with more values is left to the table.
const MOST_BARS: usize = 64;
const MOST_COLUMNS: usize = 8;
const MOST_HEAT_MAPS: usize = 3;
/// Of more runs, only the fastest and the slowest are shown by phase.
const MOST_PROFILES: usize = 16;

const SPREAD: &str =
    "A bar is the median, and the whisker below it runs from the slowest run to the fastest.";
const OTHERS: &str = "Each is the best over the parameters that are not shown.";

pub fn of(rows: &[&Row]) -> Result<Vec<Figure>> {
    let patterns = distinct(rows.iter().map(|row| row.value("pattern")));
    if patterns.len() == 1 {
        return of_one_pattern(rows);
    }
    // The best over several patterns would only ever be the easiest pattern's.
    let mut figures = vec![bandwidth(rows, "pattern")?];
    for pattern in patterns {
        let rows: Vec<_> =
            rows.iter().copied().filter(|row| row.value("pattern") == pattern).collect();
        let repeats_the_first = |figure: &Figure| ["pattern", "library"].contains(&&*figure.name);
        let own = of_one_pattern(&rows)?.into_iter().filter(|figure| !repeats_the_first(figure));
        figures.extend(own.map(|Figure { name, title, caption, svg }| Figure {
            name: format!("{pattern}/{name}"),
            title: format!("{title}, in {pattern}"),
            caption,
            svg,
        }));
    }
    Ok(figures)
}

fn of_one_pattern(rows: &[&Row]) -> Result<Vec<Figure>> {
    let count = |name: &str| distinct(rows.iter().map(|row| row.value(name))).len();
    let mut parameters = varied(rows);
    // Libraries are side by side in the plots of the other parameters.
    parameters.retain(|name| count(name) <= MOST_BARS && name != "library");
    let mut figures = Vec::new();
    for name in &parameters {
        figures.push(bandwidth(rows, name)?);
    }
    if figures.is_empty() {
        figures.push(bandwidth(rows, "library")?);
    }

    parameters.sort_by_key(|name| std::cmp::Reverse(count(name)));
    let pairs = (0..parameters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let pairs = pairs.map(|(a, b)| (&parameters[a], &parameters[b]));
    let library = rows[0].point.library;
    let of_library: Vec<_> =
        rows.iter().copied().filter(|row| row.point.library == library).collect();
    for (down, across) in
        pairs.filter(|(_, across)| count(across) <= MOST_COLUMNS).take(MOST_HEAT_MAPS)
    {
        let others = if varied(&of_library).len() > 2 { OTHERS } else { "" };
        figures.push(Figure {
            name: format!("{down},{across}"),
            title: format!("Bandwidth of {library} by {down} and {across}"),
            caption: format!("A cell is the median, and darker is faster. {others}"),
            svg: plots::heat_map(&of_library, down, across)?,
        });
    }
    figures.extend(profiles(rows)?);
    Ok(figures)
}

fn bandwidth(rows: &[&Row], parameter: &str) -> Result<Figure> {
    let has_others = varied(rows).iter().any(|name| name != parameter && name != "library");
    Ok(Figure {
        name: parameter.into(),
        title: format!("Bandwidth by {parameter}"),
        caption: format!("{SPREAD} {}", if has_others { OTHERS } else { "" }),
        svg: plots::bandwidth(rows, parameter)?,
    })
}

/// The time by phase, and the files of the fastest and the slowest point. Only mpio has traces.
fn profiles(rows: &[&Row]) -> Result<Vec<Figure>> {
    let mut traced: Vec<_> =
        rows.iter().filter_map(|&row| Some((row, row.profile.as_ref()?))).collect();
    traced.sort_by(|(a, _), (b, _)| b.overall().total_cmp(&a.overall()));
    let parameters = varied(&Vec::from_iter(traced.iter().map(|&(row, _)| row)));
    let (Some(&fastest), Some(&slowest)) = (traced.first(), traced.last()) else {
        return Ok(Vec::new());
    };
    let mut order = match parameters.is_empty() {
        true => String::new(),
        false => format!(
            "A bar is named by its {}, and the highest median comes first.",
            parameters.join(" and its ")
        ),
    };
    if traced.len() > MOST_PROFILES {
        let left_out = traced.drain(MOST_PROFILES / 2..traced.len() - MOST_PROFILES / 2).count();
        order += &format!(" The {left_out} in the middle are left out.");
    }
    let title =
        |row: &Row| Vec::from_iter(parameters.iter().map(|name| row.value(name))).join(", ");
    let runs: Vec<_> = traced.iter().map(|&(row, profile)| (title(row), profile)).collect();
    let mut figures = vec![Figure {
        name: "phases".into(),
        title: "Time by phase".into(),
        caption: format!(
            "The mean over the ranks, in one traced run that is not among the timed ones. Other is \
             waiting for other ranks, the open and the view. {order}"
        ),
        svg: plots::phases(&runs)?,
    }];
    let extremes = [("fastest", "highest", fastest), ("slowest", "lowest", slowest)];
    for (name, rank, (row, profile)) in extremes.into_iter().take(runs.len()) {
        let which = if runs.len() > 1 { format!(" at the {rank} median") } else { String::new() };
        figures.push(Figure {
            name: format!("file-{name}"),
            title: format!("Who moved which part of the file{which}"),
            caption: format!(
                "With -n {} and {}. In two-phase I/O only the aggregators appear. Ranks that sieve \
                 all pass over the same parts, and parts finer than the picture run together.",
                row.point.ranks,
                hints::listed(&row.point.hints)
            ),
            svg: plots::file_map(profile)?,
        });
    }
    Ok(figures)
}
