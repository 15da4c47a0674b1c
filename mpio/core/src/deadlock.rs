//! Ends a job whose ranks all sleep in collective calls, which they can only do if those differ.

use std::{collections::BTreeMap, sync::atomic::Ordering::SeqCst, time::Duration};

use mpio_base::mailbox::Ticket;

use crate::{call::Call, job_memory::RankRecord, transport::Transport};

/// The longest sleep of a thread of the program.
const INTERVAL: Duration = Duration::from_millis(500);
const MOST_RANKS_NAMED: usize = 8;

/// Sleeps until the bell rings, or for one interval. With `stuck_in`, it shows meanwhile that only
/// another rank can end that call. It fails, with a description, if all ranks show that.
pub fn sleep(transport: &Transport, ticket: Ticket, stuck_in: Option<Call>) -> Result<(), String> {
    let record = transport.record();
    if let Some(call) = stuck_in {
        record.stuck_in.store(call as u32, SeqCst);
        record.stuck.store(ticket, SeqCst);
        if transport.rank == 0 && all_are_stuck(transport) {
            return Err(describe(transport.memory.records()));
        }
    }
    transport.mailbox.inbox().bell().sleep(ticket, Some(INTERVAL));
    if transport.mailbox.inbox().bell().has_rung(ticket) {
        record.stuck.store(0, SeqCst);
    }
    Ok(())
}

/// A ticket does not come back once its bell has rung, so two equal looks prove a moment at which
/// all slept.
fn all_are_stuck(transport: &Transport) -> bool {
    let ticket = |(rank, record): (usize, &RankRecord)| {
        Some(record.stuck.load(SeqCst))
            .filter(|&ticket| ticket != 0 && !transport.memory.inbox(rank).bell().has_rung(ticket))
    };
    let records = transport.memory.records();
    let look = || records.iter().enumerate().map(ticket).collect::<Option<Vec<_>>>();
    look().is_some_and(|first| Some(first) == look())
}

fn describe(records: &[RankRecord]) -> String {
    let mut ranks_in = BTreeMap::<_, Vec<_>>::new();
    for (rank, record) in records.iter().enumerate() {
        ranks_in.entry(record.stuck_in.load(SeqCst)).or_default().push(format!("rank {rank}"));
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
