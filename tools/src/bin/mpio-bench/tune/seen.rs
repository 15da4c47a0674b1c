//! Which kinds of call a subject makes, and so which hints can matter for it.

use mpio_record::Direction;

use crate::{
    pattern::{Calls, Pattern, Workload},
    recording::{
        summary::Summary,
        tally::{Class, Part},
    },
};

/// Fewer bytes are not started on their way to the disk early.
const WRITEBACK_BYTES: u64 = 8 << 20;

/// The calls that a hint has an effect on.
#[derive(Clone, Copy)]
pub enum Need {
    Collective,
    Holes,
    /// Writes that are large or synced.
    Durable,
    Any,
}

/// For reads and for writes, whether there are calls of each [`Need`].
#[derive(Clone, Copy)]
pub struct Seen([[bool; 4]; 2]);

impl Seen {
    pub fn of_pattern(workload: &Workload) -> Self {
        use Pattern::*;
        let is_collective = !matches!(workload.calls(), Calls::Independent | Calls::Shared);
        let is_dense = matches!(workload.pattern, Contiguous | Shared | Ordered | FilePerProcess);
        let is_durable = workload.sync || workload.size >= WRITEBACK_BYTES;
        Self([[is_collective, !is_dense, is_durable, true]; 2])
    }

    pub fn of_job(job: &Summary) -> Self {
        let has = |class| job.loads.of(class).total.bytes > 0;
        let syncs = job.loads.of(Class::Part(Part::Sync)).ranks > 0;
        Self(Direction::BOTH.map(|direction| {
            let bytes = job.loads.data(direction).bytes;
            let is_durable = bytes >= if syncs { 1 } else { WRITEBACK_BYTES };
            [
                has(Class::Collective(direction)),
                has(Class::Strided(direction)),
                is_durable,
                bytes > 0,
            ]
        }))
    }

    pub fn has(&self, direction: Direction, need: Need) -> bool {
        self.0[direction as usize][need as usize]
    }
}
