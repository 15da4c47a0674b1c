//! One access with a regular view, and the record of what it sent and transferred.

use std::{collections::BTreeSet, ops::Range};

use mpio_base::Result;
use mpio_engine::{
    Access, Coordination, Direction, File, Position, View, driver::Striping, hints::Hints,
};
use mpio_layout::{Buffer, Constructor, Datatype, Layout, Primitive, Unit};
use mpio_sim::{Machine, Part, Record, Simulation};

/// `count` blocks of `len` bytes, `stride` apart from `start` on.
pub fn blocks(start: usize, len: usize, stride: usize, count: usize) -> Result<Part> {
    let [start, len, stride, count] = [start, len, stride, count].map(|number| number as i64);
    let (unit, of) = (Unit::Bytes, Primitive::Byte.into());
    let filetype = Datatype::new(Constructor::Vector { count, len, stride, unit, of })?;
    let bytes = filetype.size();
    Ok(Part { view: View { displacement: Some(start), filetype, ..View::default() }, bytes })
}

pub fn machine(ranks: usize, ranks_per_node: usize, striping: Option<(u64, u64)>) -> Machine {
    let mut machine = Machine::new(ranks, ranks_per_node);
    machine.file_system.profile.striping =
        striping.map(|(unit, targets)| Striping { unit, targets });
    machine
}

pub fn arguments(
    direction: Direction,
    coordination: Coordination,
    at: usize,
    memory: &mut [u8],
) -> Access {
    // SAFETY: the block is the slice, which its owner keeps until the access has ended.
    let buffer =
        unsafe { Buffer::bytes(memory.as_mut_ptr(), Layout::block(0, memory.len() as u64)) };
    let position = Position::At(at as i64);
    Access { direction, position, coordination, buffer: Ok(buffer.unwrap()), converter: None }
}

/// Reads or writes `len` bytes, whose values do not matter.
pub async fn access(
    file: &File,
    direction: Direction,
    position: Position,
    coordination: Coordination,
    len: u64,
) -> Result<u64> {
    let mut memory = vec![2; len as usize];
    // SAFETY: the block is the vector, which outlives the access.
    let buffer = Ok(unsafe { Buffer::bytes(memory.as_mut_ptr(), Layout::block(0, len))? });
    file.access(Access { direction, position, coordination, buffer, converter: None }).await
}

pub struct Trial {
    pub machine: Machine,
    pub direction: Direction,
    pub coordination: Coordination,
    /// As in `MPIO_HINTS`.
    pub hints: String,
}

impl Trial {
    /// The bytes of the file before the access, and those that `interleaved` moves.
    pub const SIZE: usize = 96 << 10;

    pub fn collective(machine: Machine, direction: Direction, hints: &str) -> Self {
        Self { machine, direction, coordination: Coordination::Collective, hints: hints.into() }
    }

    /// The ranks take turns with blocks of 64 bytes.
    pub fn interleaved(&self, start: usize) -> Record {
        let stride = 64 * self.machine.ranks;
        self.run(|rank| blocks(start + 64 * rank, 64, stride, Self::SIZE / stride))
    }

    pub fn run(&self, part: impl Fn(usize) -> Result<Part>) -> Record {
        let hints = Hints::from_list(&self.hints);
        assert_eq!(hints.ignored(), []);
        let simulation = Simulation::new(self.machine.clone()).recorded(vec![1; Self::SIZE]);
        let files = simulation.run(async |rank| {
            let (file, part) =
                (rank.open(hints.clone()).await.unwrap(), part(rank.index()).unwrap());
            file.set_view(part.view, Hints::default()).await.unwrap();
            (file, part.bytes)
        });
        let files = files.unwrap();
        let accessed = simulation.run(async |rank| {
            let (file, len) = &files[rank.index()];
            let moved = access(file, self.direction, Position::At(0), self.coordination, *len);
            assert_eq!(moved.await, Ok(*len));
        });
        accessed.unwrap();
        simulation.record()
    }
}

/// The ranks that made requests.
pub fn clients(record: &Record) -> Vec<usize> {
    Vec::from_iter(BTreeSet::from_iter(record.transfers.iter().map(|transfer| transfer.rank)))
}

/// The length of each request in one direction.
pub fn lens(record: &Record, direction: Direction) -> Vec<u64> {
    let transfers = record.transfers.iter().filter(|transfer| transfer.direction == direction);
    transfers.map(|transfer| transfer.range.end - transfer.range.start).collect()
}

/// Each stripe of the given size that was transferred, paired with each rank that did so.
pub fn stripes(record: &Record, unit: u64) -> BTreeSet<(u64, usize)> {
    let pairs = |Range { start, end }, rank| {
        (start / unit..u64::div_ceil(end, unit)).map(move |i| (i, rank))
    };
    record.transfers.iter().flat_map(|it| pairs(it.range.clone(), it.rank)).collect()
}

pub fn shares_a_stripe(record: &Record, unit: u64) -> bool {
    Vec::from_iter(stripes(record, unit)).windows(2).any(|pair| pair[0].0 == pair[1].0)
}
