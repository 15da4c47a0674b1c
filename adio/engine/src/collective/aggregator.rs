//! An aggregator's part among several nodes: joining their shares of a window, and its I/O.
//!
//! Windows are taken in the order in which their offers become complete, so that nodes at work on
//! distant parts of the file do not wait for each other.

use std::{
    collections::{BTreeMap, VecDeque},
    mem, slice,
};

use super::{TwoPhase, coverage::Mask, steward::Parcel};
use crate::{Direction, observe::stats::Counter, team::Topic};
use mpio_base::{Result, Tag, buffer_pool, until, wire};

/// The shares of one window arrive while another is being written.
const IN_FLIGHT: usize = 2;

/// One window, from its first offer until its I/O is done.
#[derive(Default)]
struct Assembly {
    /// By steward, the masks of the other nodes that have yet to send or get their bytes.
    others: BTreeMap<usize, Mask>,
    /// The bytes of all nodes.
    mask: Option<Mask>,
    /// If this node has a share: the number of its window, in which the rest is then put together.
    own: Option<u64>,
    /// Otherwise it is put together here.
    buffer: Vec<u8>,
}

struct Desk<'a> {
    phases: &'a TwoPhase<'a>,
    offered: BTreeMap<u64, Assembly>,
    ready: VecDeque<(u64, Assembly)>,
    invited: BTreeMap<u64, Assembly>,
    buffers: Vec<Vec<u8>>,
    /// Windows still to read or write.
    left: usize,
    outcome: Result<()>,
}

impl TwoPhase<'_> {
    pub(super) async fn aggregate(&self) -> Result<()> {
        let team = &self.file.team;
        let Some(index) = self.file.aggregators.ranks().position(|rank| rank == team.rank) else {
            return Ok(());
        };
        let steps = self.rounds.iter().map(|(round, _)| self.domains.step(round, index));
        let mut desk = Desk {
            phases: self,
            offered: BTreeMap::new(),
            ready: VecDeque::new(),
            invited: BTreeMap::new(),
            buffers: Vec::new(),
            left: steps
                .filter(|&step| !(self.is_private(step) && self.windows.count(step) > 0))
                .count(),
            outcome: Ok(()),
        };
        while desk.left > 0 {
            let next = |topic| {
                team.comm.receive(None, topic as Tag).map(|(from, message)| (topic, from, message))
            };
            match until(|| next(Topic::Offer).or_else(|| next(Topic::Data))).await {
                (Topic::Offer, from, message) if from == team.rank => {
                    let (step, mask, index) = wire::decode(&message)?;
                    desk.take_offer(from, (step, mask), Some(index));
                }
                (Topic::Offer, from, message) => {
                    desk.take_offer(from, wire::decode(&message)?, None)
                }
                (_, from, message) => desk.take_data(from, message),
            }
            team.pause().await;
        }
        desk.outcome
    }
}

impl Assembly {
    fn bytes(&mut self, phases: &TwoPhase<'_>, step: u64) -> &mut [u8] {
        let range = phases.domains.window(step);
        let len = (range.end - range.start) as usize;
        let Some(index) = self.own else {
            self.buffer.resize(len, 0);
            return &mut self.buffer;
        };
        // SAFETY: a slot holds a window. This one is complete, and its steward leaves it alone from
        // the offer until the reply, which ends the assembly.
        unsafe { slice::from_raw_parts_mut(phases.ring.slot(index, 0).memory(), len) }
    }
}

impl Desk<'_> {
    fn take_offer(&mut self, from: usize, (step, mask): (u64, Mask), own: Option<u64>) {
        let assembly = self.offered.entry(step).or_default();
        assembly.mask =
            Some(assembly.mask.as_ref().map_or_else(|| mask.clone(), |all| all.union(&mask)));
        if own.is_some() {
            assembly.own = own;
        } else {
            assembly.others.insert(from, mask);
        }
        let offers = assembly.others.len() + usize::from(assembly.own.is_some());
        if offers == self.phases.rounds.count(self.phases.domains.round(step)) as usize {
            self.ready.extend(self.offered.remove_entry(&step));
            self.start_ready();
        }
    }

    fn start_ready(&mut self) {
        while self.invited.len() < IN_FLIGHT
            && let Some((step, mut assembly)) = self.ready.pop_front()
        {
            if assembly.own.is_none() {
                assembly.buffer = self.buffers.pop().unwrap_or_default();
            }
            match self.phases.direction {
                Direction::Read => self.transfer(step, assembly),
                Direction::Write => self.invite(step, assembly),
            }
        }
    }

    fn invite(&mut self, step: u64, assembly: Assembly) {
        let team = &self.phases.file.team;
        for (&steward, mask) in &assembly.others {
            team.comm.expect(steward, Topic::Data as Tag, mask.size() + Parcel::OVERHEAD);
            team.send(steward, Topic::Reply, Parcel::seal(step, 0, None));
        }
        self.invited.insert(step, assembly);
    }

    fn take_data(&mut self, from: usize, message: Vec<u8>) {
        const INVITED: &str = "data comes only when invited";
        let (phases, Parcel { step, bytes, .. }) = (self.phases, Parcel::open(&message));
        let timer = phases.file.store.observer.time(Counter::Exchange);
        let assembly = self.invited.get_mut(&step).expect(INVITED);
        assembly.others.remove(&from).expect(INVITED).expand(bytes, assembly.bytes(phases, step));
        buffer_pool::give(message);
        drop(timer);
        if assembly.others.is_empty() {
            let assembly = self.invited.remove(&step).expect(INVITED);
            self.start_ready();
            self.transfer(step, assembly);
        }
    }

    /// Does the window's I/O, and replies to the stewards that wait for it.
    fn transfer(&mut self, step: u64, mut assembly: Assembly) {
        let (phases, team) = (self.phases, &self.phases.file.team);
        let mask = assembly.mask.take().expect("some node has offered");
        let others = mem::take(&mut assembly.others);
        let (range, bytes) = (phases.domains.window(step), assembly.bytes(phases, step));
        let end_of_file = phases.transfer_window(&range, &mask, bytes, &mut self.outcome);
        let _timer = phases.file.store.observer.time(Counter::Exchange);
        for (steward, mask) in others {
            team.send(steward, Topic::Reply, Parcel::seal(step, end_of_file, Some((&mask, bytes))));
        }
        match assembly.own {
            Some(_) => team.send(team.rank, Topic::Reply, Parcel::seal(step, end_of_file, None)),
            None => self.buffers.push(assembly.buffer),
        }
        self.left -= 1;
    }
}
