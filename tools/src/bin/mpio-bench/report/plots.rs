//! The plots. Each has a panel for writing and one for reading.

use anyhow::Result;
use plotters::style::{BLACK, RGBColor, WHITE, text_anchor::HPos};

use super::canvas::{self, BOTTOM, COLOURS, Canvas, INK, LETTER, Scale, TOP, panels, room_for};
use crate::{
    output::rate,
    profile::{PHASES, Profile},
    results::{Both, Row, Spread},
    words::{MIB, distinct},
};

const BAR: i32 = 16;
/// The room for a bar with its whisker below it.
const WHISKERED: i32 = BAR + 8;
const GAP: i32 = 10;
/// The room for a number at the end of a bar.
const NUMBER: i32 = 36;

fn values(rows: &[&Row], parameter: &str) -> Vec<String> {
    distinct(rows.iter().map(|row| row.value(parameter)))
}

/// The best bandwidth of the rows that have these values of these parameters.
fn best(rows: &[&Row], panel: usize, having: [(&str, &String); 2]) -> Option<Spread> {
    let rows =
        rows.iter().filter(|row| having.iter().all(|(name, value)| row.value(name) == **value));
    rows.map(|row| *row.mib_per_s.named()[panel].1).max_by(|a, b| a.median.total_cmp(&b.median))
}

fn titles(canvas: &Canvas, labels: i32) -> Result<()> {
    ["Write", "Read"].iter().zip(panels(labels)).try_for_each(|(it, at)| canvas.title(it, at.start))
}

/// A bar with its spread for each value of a parameter, and each library.
pub fn bandwidth(rows: &[&Row], parameter: &str) -> Result<String> {
    let (labels, libraries) =
        (values(rows, parameter), distinct(rows.iter().map(|it| it.point.library)));
    let room = room_for(labels.iter().chain([&parameter.to_string()]));
    let step = if parameter == "library" { 1 } else { libraries.len() as i32 } * WHISKERED + GAP;
    let bottom = TOP + labels.len() as i32 * step;
    canvas::draw(bottom + BOTTOM, |canvas| {
        titles(canvas, room)?;
        canvas.label(parameter, (room, TOP - 14))?;
        if libraries.len() > 1 {
            let names: Vec<_> = libraries.iter().map(ToString::to_string).collect();
            let colours = libraries.iter().map(|&library| COLOURS[library as usize]);
            canvas.legend(names.iter().map(String::as_str).zip(colours), room)?;
        }
        for (index, label) in (0..).zip(&labels) {
            canvas.label(label, (room, TOP + index * step + (step - WHISKERED + BAR) / 2))?;
        }
        for (panel, columns) in panels(room).into_iter().enumerate() {
            let mut bars = Vec::new();
            for (index, label) in (0..).zip(&labels) {
                for (place, &library) in (0..).zip(&libraries) {
                    let top = TOP + GAP / 2 + index * step + place * WHISKERED % (step - GAP);
                    let having = [(parameter, label), ("library", &library.to_string())];
                    bars.extend(best(rows, panel, having).map(|it| (it, top, library)));
                }
            }
            let most = bars.iter().map(|(spread, ..)| spread.max).fold(0.0, f64::max);
            if most == 0.0 {
                canvas.text("none in this replay", (columns.start, TOP + BAR), HPos::Left)?;
                continue;
            }
            let scale = Scale { most, columns: columns.start..columns.end - NUMBER };
            canvas.grid(&scale, bottom, "MiB/s")?;
            for (spread, top, library) in bars {
                bar(canvas, &scale, spread, top, COLOURS[library as usize])?;
            }
        }
        Ok(())
    })
}

fn bar(canvas: &Canvas, scale: &Scale, spread: Spread, top: i32, colour: RGBColor) -> Result<()> {
    let [min, median, max] = [spread.min, spread.median, spread.max].map(|it| scale.column(it));
    let (start, below) = (scale.columns.start, top + BAR + 3);
    canvas.fill(colour, start..median.max(start + 1), top + 1..top + BAR - 1)?;
    canvas.line(INK, (min, below), (max, below))?;
    for end in [min, max] {
        canvas.line(INK, (end, below - 2), (end, below + 2))?;
    }
    canvas.text(&rate(spread.median), (median + 6, top + BAR / 2), HPos::Left)
}

/// The bandwidth for each pair of values of two parameters.
pub fn heat_map(rows: &[&Row], down: &str, across: &str) -> Result<String> {
    const CELL: i32 = 32;
    let (lines, columns) = (values(rows, down), values(rows, across));
    let room = room_for(lines.iter().chain([&down.to_string()]));
    let bottom = TOP + lines.len() as i32 * CELL;
    canvas::draw(bottom + BOTTOM, |canvas| {
        canvas.label(down, (room, TOP - 14))?;
        for (index, line) in (0..).zip(&lines) {
            canvas.label(line, (room, TOP + index * CELL + CELL / 2))?;
        }
        for (panel, span) in panels(room).into_iter().enumerate() {
            canvas.title(["Write, MiB/s", "Read, MiB/s"][panel], span.start)?;
            canvas.text(across, (span.start.midpoint(span.end), bottom + 34), HPos::Center)?;
            let most =
                rows.iter().map(|it| it.mib_per_s.named()[panel].1.median).fold(0.0, f64::max);
            let width = (span.len() / columns.len()) as i32;
            for (left, column) in span.step_by(width as usize).zip(&columns) {
                let heading = canvas::cut(column, (width / LETTER).max(1) as usize);
                canvas.text(&heading, (left + width / 2, bottom + 14), HPos::Center)?;
                for (top, line) in (TOP..).step_by(CELL as usize).zip(&lines) {
                    let Some(Spread { median, .. }) =
                        best(rows, panel, [(down, line), (across, column)])
                    else {
                        continue;
                    };
                    let (colour, ink) = heat(median / most);
                    canvas.fill(colour, left..left + width - 2, top..top + CELL - 2)?;
                    canvas.text_in(
                        ink,
                        &rate(median),
                        (left + width / 2, top + CELL / 2 - 1),
                        HPos::Center,
                    )?;
                }
            }
        }
        Ok(())
    })
}

/// The colour for a share of the best bandwidth, and an ink that shows on it.
fn heat(share: f64) -> (RGBColor, RGBColor) {
    // Differences near the best matter most.
    let depth = share * share;
    let blend = |pale: f64, deep: f64| (pale + (deep - pale) * depth) as u8;
    (
        RGBColor(blend(236.0, 8.0), blend(244.0, 81.0), blend(251.0, 156.0)),
        if depth > 0.62 { WHITE } else { BLACK },
    )
}

/// A bar for each titled run, divided by phase.
pub fn phases(runs: &[(String, &Both<Profile>)]) -> Result<String> {
    let (room, step) = (room_for(runs.iter().map(|(title, _)| title)), BAR + GAP / 2);
    let bottom = TOP + runs.len() as i32 * step;
    let times = |profile: &Both<Profile>, panel: usize| {
        PHASES.map(|phase| {
            profile.named()[panel].1.phases.get(phase).map_or(0.0, |it| it.clamp(0.0, 1e9) * 1e3)
        })
    };
    canvas::draw(bottom + BOTTOM, |canvas| {
        titles(canvas, room)?;
        canvas.legend(PHASES.into_iter().zip(COLOURS), room.min(canvas::WIDTH / 2 - 60))?;
        for (panel, columns) in panels(room).into_iter().enumerate() {
            let totals = runs.iter().map(|(_, profile)| times(profile, panel).iter().sum());
            let scale = Scale {
                most: totals.fold(1e-3, f64::max),
                columns: columns.start..columns.end - NUMBER,
            };
            canvas.grid(&scale, bottom, "ms")?;
            for (top, (title, profile)) in (TOP + 2..).step_by(step as usize).zip(runs) {
                if panel == 0 {
                    canvas.label(title, (room, top + BAR / 2))?;
                }
                let mut total = 0.0;
                for (time, colour) in times(profile, panel).into_iter().zip(COLOURS) {
                    canvas.fill(
                        colour,
                        scale.column(total)..scale.column(total + time),
                        top..top + BAR,
                    )?;
                    total += time;
                }
                canvas.text(&rate(total), (scale.column(total) + 6, top + BAR / 2), HPos::Left)?;
            }
        }
        Ok(())
    })
}

/// A lane for each rank that went to the file system, with the parts of the file that it moved.
pub fn file_map(profile: &Both<Profile>) -> Result<String> {
    const MOST_HEIGHT: usize = 640;
    let sides = profile.named().map(|(_, profile)| &profile.parts);
    let ranks = std::collections::BTreeSet::from_iter(sides.iter().flat_map(|parts| parts.keys()));
    let labels: Vec<_> = ranks.iter().map(|rank| format!("rank {rank}")).collect();
    let end = sides.iter().flat_map(|parts| parts.values().flatten()).map(|part| part.end).max();
    let height = (ranks.len() * (BAR + GAP) as usize).min(MOST_HEIGHT);
    let (room, top_of) = (room_for(&labels), |lane| TOP + (lane * height / ranks.len()) as i32);
    canvas::draw(TOP + height as i32 + BOTTOM, |canvas| {
        titles(canvas, room)?;
        let labelled = (ranks.len() * BAR as usize).div_ceil(MOST_HEIGHT).max(1);
        for (lane, label) in labels.iter().enumerate().step_by(labelled) {
            canvas.label(label, (room, top_of(lane).midpoint(top_of(lane + 1))))?;
        }
        for (parts, columns) in sides.into_iter().zip(panels(room)) {
            let scale = Scale { most: end.unwrap_or(0).max(1) as f64 / MIB, columns };
            canvas.grid(&scale, TOP + height as i32, "place in the file, MiB")?;
            for (lane, rank) in ranks.iter().enumerate() {
                let margin = (top_of(lane + 1) - top_of(lane)) / 6;
                let rows = top_of(lane) + margin..(top_of(lane + 1) - margin).max(top_of(lane) + 1);
                for part in parts.get(rank).into_iter().flatten() {
                    let [start, end] =
                        [part.start, part.end].map(|it| scale.column(it as f64 / MIB));
                    canvas.fill(COLOURS[lane % 4], start..end.max(start + 1), rows.clone())?;
                }
            }
        }
        Ok(())
    })
}
