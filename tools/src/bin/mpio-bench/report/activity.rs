//! What each rank of a recording did when, and where in the files, at the grain of a picture.

use std::{collections::BTreeMap, ops::RangeInclusive};

use mpio_record::{Action, Call, Direction};

use crate::recording::{Handle, Recording, summary::Summary};

/// The kinds of call that the timeline tells apart.
pub const KINDS: [&str; 5] = ["write", "read", "sync", "open, close", "view, other"];
/// Of more ranks, neighbours share a lane.
const MOST_LANES: usize = 48;
/// The parts that time is cut into for the timeline, and time and the file for a map.
pub const MOMENTS: usize = 250;
pub const MAP_COLUMNS: usize = 120;
pub const MAP_ROWS: usize = 80;

pub struct Lane {
    pub ranks: RangeInclusive<u32>,
    /// For each moment and kind, the mean share of the time that a rank spent in such calls.
    pub moments: Vec<[f64; KINDS.len()]>,
}

/// Who touched a part of a file at a moment.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cell {
    #[default]
    Nobody,
    Rank(u32),
    Several,
}

/// By direction, time and offset.
pub type Map = [Vec<[Cell; MAP_ROWS]>; 2];

pub struct Activity {
    pub seconds: f64,
    pub lanes: Vec<Lane>,
    /// By the index of the file in the summary.
    pub maps: BTreeMap<usize, Map>,
}

fn kind(action: &Action) -> usize {
    match action {
        Action::Access(access) => usize::from(access.routine.direction == Direction::Read),
        Action::Sync => 2,
        Action::Open(_) | Action::Close(_) => 3,
        _ => 4,
    }
}

/// The parts, of so many in all, that a range of shares from 0 to 1 touches.
fn parts([from, to]: [f64; 2], count: usize) -> RangeInclusive<usize> {
    let part = |share: f64| ((share * count as f64) as usize).min(count - 1);
    part(from)..=part(to)
}

impl Activity {
    /// It has a map for each of the `files`.
    pub fn of(recording: &Recording, job: &Summary, files: &[usize]) -> Self {
        let empty = || [0; 2].map(|_| vec![[Cell::Nobody; MAP_ROWS]; MAP_COLUMNS]);
        let maps = files.iter().map(|&index| (index, empty())).collect();
        let whole = (job.end - job.start).max(1) as f64;
        let mut activity = Self { seconds: whole / 1e9, lanes: Vec::new(), maps };
        for ranks in recording.ranks.chunks(recording.ranks.len().div_ceil(MOST_LANES)) {
            let moments = vec![[0.0; KINDS.len()]; MOMENTS];
            let mut lane = Lane { ranks: ranks[0]..=ranks[ranks.len() - 1], moments };
            for &rank in ranks {
                let mut busy_until = 0;
                recording.walk(rank, |call, handle: Option<&mut Handle<usize>>| {
                    // Calls that are under way together share their time.
                    let times = [call.start.max(busy_until).min(call.end()), call.end()];
                    busy_until = busy_until.max(call.end());
                    let span = times.map(|time| time.saturating_sub(job.start) as f64 / whole);
                    lane.add(kind(&call.action), span, ranks.len());
                    if let Some(handle) = handle {
                        activity.place(job, (rank, &call, span), handle);
                    }
                });
            }
            activity.lanes.push(lane);
        }
        activity
    }

    fn place(
        &mut self,
        job: &Summary,
        (rank, call, span): (u32, &Call, [f64; 2]),
        handle: &mut Handle<usize>,
    ) {
        let access = match &call.action {
            Action::Open(open) => return handle.state = job.index_of(open),
            Action::Access(access) if !call.has_failed => access,
            _ => return,
        };
        let Some(map) = self.maps.get_mut(&handle.state) else { return };
        let moved = access.bytes.saturating_sub(access.missing);
        let Some(selection) = access.offset.and_then(|it| handle.tiling.select(it, moved)) else {
            return;
        };
        let (bytes, extent) = (selection.span(), job.files[handle.state].extent as f64);
        let rows = parts([bytes.start, bytes.end - 1].map(|it| it as f64 / extent), MAP_ROWS);
        for column in &mut map[access.routine.direction as usize][parts(span, MAP_COLUMNS)] {
            for cell in &mut column[rows.clone()] {
                let is_own = [Cell::Nobody, Cell::Rank(rank)].contains(cell);
                *cell = if is_own { Cell::Rank(rank) } else { Cell::Several };
            }
        }
    }
}

impl Lane {
    fn add(&mut self, kind: usize, span: [f64; 2], ranks: usize) {
        let [from, to] = span.map(|share| share * MOMENTS as f64);
        for moment in parts(span, MOMENTS) {
            let overlap = to.min(moment as f64 + 1.0) - from.max(moment as f64);
            self.moments[moment][kind] += overlap.max(0.0) / ranks as f64;
        }
    }
}
