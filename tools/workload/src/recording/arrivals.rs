//! How long each rank waited for the others to arrive at a collective call.
//!
//! The clocks of nodes may differ, and so may the ranks' work in a call. So a wait is at most both the
//! time until the last rank started, and the time by which the call outlasted the shortest.

use std::collections::HashMap;

use mpio_record::Call;

use super::{Handle, Recording};

/// Waiting is told apart in so many collective calls, which take 32 bytes each.
const MOST_MEETINGS: usize = 1 << 21;

/// A rank that comes so many nanoseconds after the first is late, if it was in no file call then.
const LATE: u64 = 1_000_000;

/// One collective call of all its ranks.
#[derive(Clone, Copy)]
struct Meeting {
    last_start: u64,
    shortest: u64,
    /// The last to arrive, and for how long it had been in no file call since the last meeting.
    rank: u32,
    away: u64,
}

/// By the name of the open, in the order of its calls.
pub struct Arrivals(HashMap<(u32, u32), Vec<Meeting>>);

#[derive(Clone, Copy, Default)]
pub struct Wait {
    pub nanoseconds: u64,
    pub late_rank: Option<u32>,
}

pub fn is_meeting<T>(call: &Call, handle: &Handle<T>) -> bool {
    call.action.is_collective() && handle.open.group.size > 1
}

impl Arrivals {
    pub fn of(recording: &Recording) -> Self {
        let (mut opens, mut count) = (HashMap::<_, Vec<Meeting>>::new(), 0);
        for &rank in &recording.ranks {
            let (mut last_end, mut away) = (None, 0_u64);
            // Whoever asks for the waits walks the same calls, and warns of damage.
            let _ = recording.walk_quietly(rank, |call, handle: Option<&mut Handle<usize>>| {
                let gap =
                    last_end.replace(call.end()).map_or(0, |end| call.start.saturating_sub(end));
                away = away.saturating_add(gap);
                let Some(handle) = handle.filter(|it| is_meeting(&call, it)) else { return };
                let away = std::mem::take(&mut away);
                let mine =
                    Meeting { last_start: call.start, shortest: call.nanoseconds, rank, away };
                let meetings = opens.entry(handle.open.group.open).or_default();
                if let Some(known) = meetings.get_mut(handle.state) {
                    let last = if mine.last_start > known.last_start { mine } else { *known };
                    *known = Meeting { shortest: known.shortest.min(mine.shortest), ..last };
                } else if count < MOST_MEETINGS {
                    meetings.push(mine);
                    count += 1;
                }
                handle.state += 1;
            });
        }
        Self(opens)
    }

    /// That of a rank in the collective call with this number.
    pub fn wait(&self, open: (u32, u32), number: usize, call: &Call) -> Wait {
        let Some(meeting) = self.0.get(&open).and_then(|it| it.get(number)) else {
            return Wait::default();
        };
        let longer = call.nanoseconds.saturating_sub(meeting.shortest);
        let nanoseconds = longer.min(meeting.last_start.saturating_sub(call.start));
        let is_late = nanoseconds >= LATE && meeting.away >= nanoseconds / 2;
        Wait { nanoseconds, late_rank: is_late.then_some(meeting.rank) }
    }
}
