//! Ends a job whose ranks all sleep in collective calls, which they can only do if those differ.

use std::{collections::BTreeMap, sync::atomic::Ordering::SeqCst, time::Duration};

use crate::{
    Call, Process,
    shm::{Station, doorbell::Ticket},
};

const INTERVAL: Duration = Duration::from_millis(500);
const MOST_RANKS_NAMED: usize = 8;

/// Sleeps until the bell rings. Meanwhile it shows that only another rank can wake this one.
pub fn sleep_watchfully(process: &Process, call: Call, ticket: Ticket) {
    let station = process.transport.station();
    loop {
        station.bell.sleep(ticket, Some(INTERVAL));
        // In this order, because the progress thread rings before it becomes idle.
        let is_alone = process.is_background_still(ticket);
        if station.bell.has_rung(ticket) {
            return station.stuck.store(0, SeqCst);
        }
        if is_alone {
            station.stuck_in.store(call as u32, SeqCst);
            station.stuck.store(ticket, SeqCst);
            if process.transport.rank() == 0 && all_are_stuck(process.transport.stations()) {
                process.abort(1, &describe(process.transport.stations()));
            }
        }
    }
}

/// A ticket does not come back once its bell has rung, so two equal looks prove a moment at which
/// all slept.
fn all_are_stuck(stations: &[Station]) -> bool {
    let ticket = |station: &Station| {
        Some(station.stuck.load(SeqCst))
            .filter(|&ticket| ticket != 0 && !station.bell.has_rung(ticket))
    };
    let look = || stations.iter().map(ticket).collect::<Option<Vec<_>>>();
    look().is_some_and(|first| Some(first) == look())
}

fn describe(stations: &[Station]) -> String {
    let mut ranks_in = BTreeMap::<_, Vec<_>>::new();
    for (rank, station) in stations.iter().enumerate() {
        ranks_in.entry(station.stuck_in.load(SeqCst)).or_default().push(format!("rank {rank}"));
    }
    let parts = ranks_in.into_iter().map(|(call, mut ranks)| {
        if ranks.len() > MOST_RANKS_NAMED {
            let rest = ranks.split_off(MOST_RANKS_NAMED).len();
            ranks.push(format!("{rest} more"));
        }
        format!("{} in {}", ranks.join(", "), Call::name_of(call))
    });
    let parts = parts.collect::<Vec<_>>().join("; ");
    format!(
        "deadlock: the ranks wait for each other in collective calls that do not match: {parts}"
    )
}
