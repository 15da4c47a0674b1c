//! The cost model: how long messages and requests take on links and targets that ranks share.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    time::Duration,
};

use mpio_engine::{Direction, driver::Striping};

use crate::{Machine, account::Account};

/// Virtual nanoseconds.
pub(crate) type Time = u64;

pub(crate) fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

fn time_for(bytes: u64, bandwidth: f64) -> Time {
    (bytes as f64 / bandwidth * 1e9).ceil() as Time
}

/// When a link or a target is busy, as the starts and ends of periods that do not touch.
///
/// One poll of a rank can book far ahead, so later bookings must be able to use the gaps.
#[derive(Clone, Default)]
struct Calendar(BTreeMap<Time, Time>);

impl Calendar {
    /// Takes the first free time from `start` on, and returns when the work is done.
    fn book(&mut self, start: Time, work: Time) -> Time {
        if work == 0 {
            return start;
        }
        let earlier = self.0.range(..=start).next_back().filter(|(_, end)| **end >= start);
        let (first, free) = earlier.map_or((start, start), |(first, end)| (*first, *end));
        let (mut done, mut touched) = (free.saturating_add(work), 0);
        while let Some((&next, &end)) = self.0.range(free..=done).next() {
            self.0.remove(&next);
            if next == done {
                touched = end;
            } else {
                done = done.saturating_add(end - next);
            }
        }
        self.0.insert(first, done.max(touched));
        done
    }
}

pub(crate) struct Hardware {
    /// By node.
    outward: Vec<Calendar>,
    inward: Vec<Calendar>,
    targets: Vec<Calendar>,
    /// The node that holds the write lock of each stripe.
    holders: HashMap<u64, usize>,
}

impl Hardware {
    pub fn new(machine: &Machine) -> Self {
        let calendars = |count| vec![Calendar::default(); count];
        Self {
            outward: calendars(machine.nodes()),
            inward: calendars(machine.nodes()),
            targets: calendars(machine.striping().targets as usize),
            holders: HashMap::new(),
        }
    }

    /// When a message from one node reaches another.
    pub fn carry(&mut self, machine: &Machine, nodes: [usize; 2], len: usize, at: Time) -> Time {
        let [from, to] = nodes;
        if from == to {
            return at;
        }
        let work = time_for(len as u64, machine.network.bandwidth);
        let done = self.outward[from].book(at, work).max(self.inward[to].book(at, work));
        done.saturating_add(nanoseconds(machine.network.latency))
    }

    /// When the requests of one call of a driver are done. The targets work side by side.
    pub fn serve(
        &mut self,
        machine: &Machine,
        (rank, at): (usize, Time),
        direction: Direction,
        requests: &[Range<u64>],
        account: &mut Account,
    ) -> Time {
        let (node, file_system) = (machine.node_of(rank), &machine.file_system);
        let Striping { unit, targets } = machine.striping();
        let (mut works, mut total) = (BTreeMap::<u64, Time>::new(), 0);
        for request in requests {
            total += request.end - request.start;
            for stripe in request.start / unit..request.end.div_ceil(unit) {
                let len = request.end.min((stripe + 1) * unit) - request.start.max(stripe * unit);
                let conflicts = u64::from(self.take_lock(stripe, node, direction));
                account.costs.lock_conflicts += conflicts;
                let work = works.entry(stripe % targets).or_default();
                *work = (work.saturating_add(time_for(len, file_system.bandwidth)))
                    .saturating_add(conflicts * nanoseconds(file_system.lock_handover));
            }
        }
        let links = if direction == Direction::Read { &mut self.inward } else { &mut self.outward };
        let mut done = links[node].book(at, time_for(total, machine.network.bandwidth));
        for (target, work) in works {
            account.client(target, rank);
            done = done.max(self.targets[target as usize].book(at, work));
        }
        done.saturating_add(nanoseconds(file_system.latency).saturating_mul(requests.len() as u64))
    }

    /// Whether another node had to give the stripe up.
    fn take_lock(&mut self, stripe: u64, node: usize, direction: Direction) -> bool {
        let is_taken = self.holders.get(&stripe).is_some_and(|&holder| holder != node);
        if direction == Direction::Write {
            self.holders.insert(stripe, node);
        } else if is_taken {
            self.holders.remove(&stripe);
        }
        is_taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bookings_fill_the_earliest_free_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut calendar, mut busy) = (Calendar::default(), [false; 400]);
            for _ in 0..20 {
                let (start, work) = (random.usize(..150), random.usize(1..10));
                let taken: Vec<usize> = (start..).filter(|&time| !busy[time]).take(work).collect();
                taken.iter().for_each(|&time| busy[time] = true);
                assert_eq!(calendar.book(start as Time, work as Time), taken[work - 1] as Time + 1);
            }
        }
    }
}
