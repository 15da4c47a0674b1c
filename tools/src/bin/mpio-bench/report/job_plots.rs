//! The plots of a recording.

use anyhow::Result;
use plotters::style::{Color, RGBColor, text_anchor::HPos};

use super::{
    activity::{Activity, Cell, KINDS, MAP_COLUMNS, MAP_ROWS, MOMENTS, Map},
    canvas::{self, BOTTOM, COLOURS, Canvas, INK, Scale, TOP, WIDTH, panels, room_for},
};
use crate::{
    advise::profile::Sizes,
    words::{grouped, rough_size},
};

const LANE: i32 = 22;

/// Draws a scale of time that ends with the recording.
fn time_grid(
    canvas: &Canvas,
    seconds: f64,
    columns: std::ops::Range<i32>,
    bottom: i32,
) -> Result<()> {
    let (most, unit) = if seconds < 2.0 { (seconds * 1e3, "ms") } else { (seconds, "s") };
    canvas.grid(&Scale { most, columns }, bottom, &format!("{unit} since the first open"))
}

/// A lane for each rank, as high at each moment as the share of it that was spent in calls.
pub fn timeline(activity: &Activity) -> Result<String> {
    let labels =
        Vec::from_iter(activity.lanes.iter().map(|lane| match lane.ranks.clone().into_inner() {
            (first, last) if first == last => format!("rank {first}"),
            (first, last) => format!("ranks {first}-{last}"),
        }));
    let step = (240 / labels.len() as i32).clamp(16, 2 * LANE);
    let (room, bottom) = (room_for(&labels), TOP + labels.len() as i32 * step);
    let moments = Scale { most: MOMENTS as f64, columns: room..WIDTH - 24 };
    canvas::draw(bottom + BOTTOM, |canvas| {
        canvas.legend(KINDS.into_iter().zip(COLOURS), room)?;
        time_grid(canvas, activity.seconds, moments.columns.clone(), bottom)?;
        for (base, (lane, label)) in
            (TOP + step..).step_by(step as usize).zip(activity.lanes.iter().zip(&labels))
        {
            canvas.label(label, (room, base - step / 2))?;
            canvas.line(INK.mix(0.25), (room, base), (moments.columns.end, base))?;
            let bars = Vec::from_iter(lane.moments.iter().map(|shares| {
                let (kind, _) = shares.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
                let busy = shares.iter().sum::<f64>().min(1.0);
                (busy > 0.0).then(|| (kind, ((busy * f64::from(step - 4)).round() as i32).max(2)))
            }));
            for (span, (kind, height)) in runs(&bars) {
                let [left, right] = span.map(|moment| moments.column(moment as f64));
                canvas.fill(COLOURS[kind], left..right, base - height..base)?;
            }
        }
        Ok(())
    })
}

/// A bar for each kind of call, in parts for what its time went on.
pub fn phases(rows: &[(String, [f64; 4])]) -> Result<String> {
    let (room, bottom) = (room_for(rows.iter().map(|row| &row.0)), TOP + rows.len() as i32 * LANE);
    let longest = rows.iter().map(|row| row.1.iter().sum()).fold(1e-9, f64::max);
    let (factor, unit) = if longest < 2.0 { (1e3, "ms") } else { (1.0, "s") };
    let scale = Scale { most: longest * factor, columns: room..WIDTH - 24 };
    canvas::draw(bottom + BOTTOM, |canvas| {
        canvas.legend(["waiting", "exchange", "storage", "rest"].into_iter().zip(COLOURS), room)?;
        canvas.grid(&scale, bottom, unit)?;
        for (top, (label, times)) in (TOP..).step_by(LANE as usize).zip(rows) {
            canvas.label(label, (room, top + LANE / 2))?;
            let mut end = 0.0;
            for (time, colour) in times.iter().zip(COLOURS).filter(|it| *it.0 > 0.0) {
                let left = scale.column(end);
                end += time * factor;
                canvas.fill(colour, left..scale.column(end), top + 3..top + LANE - 3)?;
            }
        }
        Ok(())
    })
}

/// The columns of the sides that have something to show.
fn side_by_side<T>(
    mut sides: Vec<T>,
    is_shown: impl Fn(&T) -> bool,
    room: i32,
) -> impl Iterator<Item = (T, std::ops::Range<i32>)> {
    sides.retain(is_shown);
    let [left, right] = panels(room);
    let left = if sides.len() == 1 { left.start..right.end } else { left };
    sides.into_iter().zip([left, right])
}

/// Where each run of equal items starts and ends, unless they are `None`.
fn runs<T: Copy + PartialEq>(items: &[Option<T>]) -> impl Iterator<Item = ([usize; 2], T)> {
    let mut end = 0;
    items.chunk_by(PartialEq::eq).filter_map(move |run| {
        end += run.len();
        Some(([end - run.len(), end], run[0]?))
    })
}

fn colour(cell: Cell) -> Option<RGBColor> {
    match cell {
        Cell::Nobody => None,
        Cell::Rank(rank) => Some(COLOURS[rank as usize % 4]),
        Cell::Several => Some(COLOURS[4]),
    }
}

/// Which rank touched which part of a file when, with the start of the file at the bottom.
pub fn map(map: &Map, extent: u64, seconds: f64, ranks: u64) -> Result<String> {
    const CELL: i32 = 3;
    let labels = Vec::from_iter(
        (0..=4).map(|quarter| rough_size((extent as f64 * quarter as f64 / 4.0) as u64)),
    );
    let (room, height) = (room_for(&labels), MAP_ROWS as i32 * CELL);
    let more = if ranks > 4 { ", ..." } else { "" };
    let names = Vec::from_iter((0..ranks.min(4)).map(|rank| format!("rank {rank}{more}")));
    canvas::draw(TOP + height + BOTTOM, |canvas| {
        let entries = names.iter().map(String::as_str).zip(COLOURS);
        canvas.legend(entries.chain([("several", COLOURS[4])]), room)?;
        let sides = vec![("Write", &map[1]), ("Read", &map[0])];
        for ((title, cells), columns) in
            side_by_side(sides, |it| it.1.as_flattened().iter().any(|&it| it != Cell::Nobody), room)
        {
            canvas.title(title, columns.start)?;
            time_grid(canvas, seconds, columns.clone(), TOP + height)?;
            for (quarter, label) in (0..).zip(&labels) {
                let row = TOP + height - quarter * height / 4;
                canvas.line(INK.mix(0.25), (columns.start, row), (columns.end, row))?;
                if columns.start == room {
                    canvas.label(label, (room, row))?;
                }
            }
            let moments = Scale { most: MAP_COLUMNS as f64, columns };
            for (moment, column) in cells.iter().enumerate() {
                let [left, right] = [moment, moment + 1].map(|it| moments.column(it as f64));
                for (span, colour) in runs(&column.map(colour)) {
                    let [low, high] = span.map(|row| TOP + height - row as i32 * CELL);
                    canvas.fill(colour, left..right, high..low)?;
                }
            }
        }
        Ok(())
    })
}

/// A bar for the calls of each size.
pub fn sizes(sizes: &[Sizes]) -> Result<String> {
    let labels = Vec::from_iter(sizes.iter().map(Sizes::label));
    let (room, bottom) = (room_for(&labels), TOP + sizes.len() as i32 * LANE);
    let sides = vec![
        ("Write", Vec::from_iter(sizes.iter().map(|it| it.writes))),
        ("Read", Vec::from_iter(sizes.iter().map(|it| it.reads))),
    ];
    canvas::draw(bottom + 8, |canvas| {
        for (top, label) in (TOP..).step_by(LANE as usize).zip(&labels) {
            canvas.label(label, (room, top + LANE / 2))?;
        }
        for (((title, counts), columns), colour) in
            side_by_side(sides, |it| it.1.iter().any(|&count| count > 0), room).zip(COLOURS)
        {
            canvas.title(title, columns.start)?;
            canvas.line(INK.mix(0.25), (columns.start, TOP), (columns.start, bottom))?;
            let most = counts.iter().copied().fold(1, u64::max) as f64;
            let scale = Scale { most, columns: columns.start..columns.end - 80 };
            for (top, count) in (TOP..).step_by(LANE as usize).zip(counts).filter(|it| it.1 > 0) {
                let end = scale.column(count as f64).max(columns.start + 1);
                canvas.fill(colour, columns.start..end, top + 3..top + LANE - 3)?;
                canvas.text(&grouped(count), (end + 6, top + LANE / 2), HPos::Left)?;
            }
        }
        Ok(())
    })
}
