//! An aggregator's part among several nodes: joining their shares of a window, and its I/O.
//!
//! Windows are taken in the order in which their offers become complete, so that nodes at work on
//! distant parts of the file do not wait for each other.

use std::collections::{BTreeMap, VecDeque};

use super::{TwoPhase, coverage::Mask, steward::Parcel};
use crate::{
    Direction, Result, Tag,
    observe::stats::Counter,
    team::{Topic, until},
    wire,
};

/// The shares of one window arrive while another is being written.
const IN_FLIGHT: usize = 2;

/// The masks of one window, by the steward that offered each.
type Offers = BTreeMap<usize, Mask>;

/// A window that is being put together for a write.
struct Assembly {
    missing: Offers,
    mask: Mask,
    bytes: Vec<u8>,
}

struct Desk<'a> {
    phases: &'a TwoPhase<'a>,
    offers: BTreeMap<u64, Offers>,
    ready: VecDeque<(u64, Offers)>,
    assemblies: BTreeMap<u64, Assembly>,
    spare: Vec<Vec<u8>>,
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
            offers: BTreeMap::new(),
            ready: VecDeque::new(),
            assemblies: BTreeMap::new(),
            spare: Vec::new(),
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
                (Topic::Offer, from, message) => desk.take_offer(from, wire::decode(&message)?),
                (_, from, message) => desk.take_data(from, &Parcel::open(&message)),
            }
            team.pause().await;
        }
        desk.outcome
    }
}

impl Desk<'_> {
    fn take_offer(&mut self, from: usize, (step, mask): (u64, Mask)) {
        let offers = self.offers.entry(step).or_default();
        offers.insert(from, mask);
        if offers.len() == self.phases.rounds.count(self.phases.domains.round(step)) as usize {
            self.ready.extend(self.offers.remove_entry(&step));
            self.start_ready();
        }
    }

    fn start_ready(&mut self) {
        while self.assemblies.len() < IN_FLIGHT
            && let Some((step, offers)) = self.ready.pop_front()
        {
            let mask = offers
                .values()
                .cloned()
                .reduce(|all, mask| all.union(&mask))
                .expect("some node has offered");
            let (range, mut bytes) =
                (self.phases.domains.window(step), self.spare.pop().unwrap_or_default());
            bytes.resize((range.end - range.start) as usize, 0);
            let assembly = Assembly { missing: offers, mask, bytes };
            match self.phases.direction {
                Direction::Read => self.serve_read(step, assembly),
                Direction::Write => self.invite(step, assembly),
            }
        }
    }

    fn serve_read(&mut self, step: u64, Assembly { missing, mask, mut bytes }: Assembly) {
        let phases = self.phases;
        let end_of_file = phases.transfer_window(
            &phases.domains.window(step),
            &mask,
            &mut bytes,
            &mut self.outcome,
        );
        let _timer = phases.file.store.observer.time(Counter::Exchange);
        for (steward, mask) in &missing {
            phases.file.team.send(
                *steward,
                Topic::Reply,
                Parcel::seal(step, end_of_file, Some((mask, &bytes))),
            );
        }
        self.spare.push(bytes);
        self.left -= 1;
    }

    fn invite(&mut self, step: u64, assembly: Assembly) {
        let team = &self.phases.file.team;
        for (&steward, mask) in &assembly.missing {
            team.comm.expect(steward, Topic::Data as Tag, mask.size() + Parcel::OVERHEAD);
            team.send(steward, Topic::Reply, Parcel::seal(step, 0, None));
        }
        self.assemblies.insert(step, assembly);
    }

    fn take_data(&mut self, from: usize, parcel: &Parcel<'_>) {
        const INVITED: &str = "data comes only when invited";
        let phases = self.phases;
        let timer = phases.file.store.observer.time(Counter::Exchange);
        let assembly = self.assemblies.get_mut(&parcel.step).expect(INVITED);
        assembly.missing.remove(&from).expect(INVITED).expand(parcel.bytes, &mut assembly.bytes);
        drop(timer);
        if assembly.missing.is_empty() {
            let Assembly { mask, mut bytes, .. } =
                self.assemblies.remove(&parcel.step).expect(INVITED);
            self.start_ready();
            phases.transfer_window(
                &phases.domains.window(parcel.step),
                &mask,
                &mut bytes,
                &mut self.outcome,
            );
            self.spare.push(bytes);
            self.left -= 1;
        }
    }
}
