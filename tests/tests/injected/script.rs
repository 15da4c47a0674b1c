//! One rank's calls, from open to close, and what must hold after each whether or not it failed.

use std::sync::{Arc, mpsc};

use mpio_base::{Class, Error, Result, block_on};
use mpio_core::Communicator;
use mpio_drivers::{Drivers, hints::STRIPING_FACTOR};
use mpio_engine::{
    Access, Coordination, Direction, File, Mode, Open, Operation, Position, View,
    driver::{Driver, OpenMode, Piece, Storage},
    hints::{Hints, Key},
};
use mpio_layout::{Buffer, Constructor, Datatype, Primitive};
use rustix::io::Errno;

use crate::faulty::{Fault, FaultyStorage};

const NAME: &str = "data";
const BLOCK: usize = 100;
const BLOCKS: usize = 40;
/// The file holds this at first, and keeps it in a gap after each round of the ranks' blocks.
const BACKGROUND: u8 = 0xFF;

pub fn fail_every_step(style: &str) {
    let process = mpio_core::init().unwrap();
    let world = process.world();
    for victim in 0..world.size() {
        // One bad sector, and a disk that stays full.
        for (errno, calls) in [(Errno::IO, 1), (Errno::NOSPC, 1 << 30)] {
            let strikes = |&step: &usize| {
                let steps = if world.rank() == victim { step..step + calls } else { 0..0 };
                let case = format!("{errno} at step {step} of rank {victim}");
                let class = Error::from(std::io::Error::from(errno)).class;
                Script { world, style, fault: Fault::new(steps, errno), class, case }.run()
            };
            let steps = (0..).take_while(strikes).count();
            // With fewer stripes or nodes than ranks, a rank may leave all its I/O to the aggregators.
            let hints = Hints::from_environment();
            let is_second = hints
                .number(Key::RanksPerNode)
                .is_some_and(|it| !(victim as u64).is_multiple_of(it));
            let is_spare =
                is_second || (victim > 0 && hints.number(STRIPING_FACTOR.key()).is_some());
            let least = if is_spare { 1 } else { 2 };
            assert!(steps >= least, "every rank opens, and closes what it has written");
        }
    }
    process.finalize().unwrap();
}

struct Script<'a> {
    world: &'a Communicator,
    style: &'a str,
    fault: Arc<Fault>,
    class: Class,
    case: String,
}

impl Script<'_> {
    /// Returns whether the fault struck.
    fn run(&self) -> bool {
        let witness = self.fresh_file();
        let (comm, storage) = (self.world.channel(), Arc::new(FaultyStorage(self.fault.clone())));
        let mode = Mode { read_write: true, ..Mode::default() };
        let open = Open { name: NAME.into(), mode, hints: Hints::default() };
        let opening = File::open(comm.clone(), storage, Ok(open));
        if let Some(file) = self.call("open", true, || block_on(comm.bell(), opening)) {
            if self.is("held") {
                self.write_behind(&file, &*witness);
            } else {
                self.use_file(&file, &*witness);
                self.call("close", true, || file.close().wait());
            }
            assert!(!file.is_open(), "{}", self.case);
        }
        self.gather(self.fault.strikes() > 0).contains(&true)
    }

    /// Sets the file to the background, and returns a sound driver of it.
    fn fresh_file(&self) -> Box<dyn Driver> {
        let how = OpenMode::CREATE;
        let file = Drivers.open(NAME.as_ref(), how, &Hints::from_environment()).unwrap();
        if self.world.rank() == 0 {
            file.write(&[Piece { offset: 0, bytes: &vec![BACKGROUND; self.len()] }]).unwrap();
        }
        self.world.barrier().unwrap();
        file
    }

    fn use_file(&self, file: &File, witness: &dyn Driver) {
        let len = self.len() as i64;
        self.call("set_size", true, || file.set_size(len).wait());
        self.call("preallocate", true, || file.preallocate(len).wait());
        file.set_atomic(self.is("atomic")).wait().unwrap();
        file.set_view(self.view(), Hints::default()).wait().unwrap();

        let mut data = self.data(self.world.rank());
        let written = self.access(file, Direction::Write, &mut data);
        let stored = self.check_file(witness, written);
        // A failure that a sync has reported must not make the next one skip its work.
        for _ in 0..2 {
            self.call("sync", true, || file.sync().wait());
        }

        file.set_view(self.view(), Hints::default()).wait().unwrap();
        if self.access(file, Direction::Read, &mut data) {
            assert!(data == stored, "a read succeeded with wrong bytes: {}", self.case);
        }
    }

    /// A held write may fail in any later call, but the close must then fail too.
    fn write_behind(&self, file: &File, witness: &dyn Driver) {
        file.set_view(self.view(), Hints::default()).wait().unwrap();
        let mut data = self.data(self.world.rank());
        let closed = self.call("write and close", true, || {
            let written = self.operation(file, Direction::Write, &mut data).wait();
            file.close().wait().and(written)
        });
        self.check_file(witness, closed.is_some());
    }

    fn operation(&self, file: &File, direction: Direction, data: &mut [u8]) -> Operation<u64> {
        let collective = !self.is("independent");
        // SAFETY: the access ends before the caller touches the bytes again.
        let buffer = unsafe { Buffer::new(data.as_mut_ptr(), data.len() as i64, &byte()) };
        file.access(Access {
            direction,
            position: if self.is("ordered") { Position::Shared } else { Position::At(0) },
            coordination: if collective {
                Coordination::Collective
            } else {
                Coordination::Independent
            },
            buffer: Ok(buffer.unwrap()),
            converter: None,
        })
    }

    /// Returns whether it succeeded.
    fn access(&self, file: &File, direction: Direction, data: &mut [u8]) -> bool {
        let (operation, collective) =
            (self.operation(file, direction, data), !self.is("independent"));
        let moved = self.call(&direction.to_string(), collective, || {
            if !self.is("started") {
                return operation.wait();
            }
            let (done, outcome) = mpsc::channel();
            operation.start(move |result| done.send(result).unwrap())?;
            outcome.recv().unwrap()
        });
        moved.inspect(|&moved| assert_eq!(moved, data.len() as u64, "{}", self.case)).is_some()
    }

    /// Makes a call on all ranks, and checks that it fails just where it should.
    fn call<T>(&self, name: &str, collective: bool, call: impl FnOnce() -> Result<T>) -> Option<T> {
        let before = self.fault.strikes();
        let outcome = call();
        let struck = self.gather(self.fault.strikes() > before);
        let culprit = (0..struck.len())
            .find(|&rank| struck[rank] && (collective || rank == self.world.rank()));
        let class = outcome.as_ref().err().map(|error| error.class);
        assert_eq!(class, culprit.map(|_| self.class), "{name}: {}", self.case);
        if let (Err(Error { message, .. }), Some(rank)) = (&outcome, culprit) {
            let named = message.contains(NAME) && message.contains(&format!("rank {rank}"));
            assert!(named, "{message}: {}", self.case);
        }
        outcome.ok()
    }

    /// Checks that bytes are new if their write succeeded, and else old or new. Returns this rank's.
    fn check_file(&self, witness: &dyn Driver, written: bool) -> Vec<u8> {
        let mut file = vec![0; self.len()];
        assert_eq!(witness.size().unwrap(), file.len() as u64, "{}", self.case);
        witness.read(&mut [Piece { offset: 0, bytes: &mut file }]).unwrap();
        let mine = (0..BLOCK * BLOCKS).map(|at| file[self.offset(self.world.rank(), at)]).collect();
        for (rank, written) in self.gather(written).into_iter().enumerate() {
            for (at, byte) in self.data(rank).into_iter().enumerate() {
                let found = std::mem::replace(&mut file[self.offset(rank, at)], BACKGROUND);
                let right = found == byte || (found == BACKGROUND && !written);
                assert!(right, "byte {at} of rank {rank} is {found}: {}", self.case);
            }
        }
        assert!(file.iter().all(|&byte| byte == BACKGROUND), "a gap changed: {}", self.case);
        mine
    }

    fn is(&self, word: &str) -> bool {
        self.style.contains(word)
    }

    fn gather(&self, mine: bool) -> Vec<bool> {
        let all = self.world.all_gather_bytes(&[mine.into()]).unwrap();
        all.iter().map(|theirs| theirs[0] != 0).collect()
    }

    fn round(&self) -> usize {
        (self.world.size() + 1) * BLOCK
    }

    fn len(&self) -> usize {
        self.round() * BLOCKS
    }

    fn data(&self, rank: usize) -> Vec<u8> {
        (0..BLOCK * BLOCKS).map(|at| ((at + 83 * rank) % 181) as u8).collect()
    }

    /// Where a byte of a rank's data belongs.
    fn offset(&self, rank: usize, at: usize) -> usize {
        match self.is("ordered") {
            true => rank * BLOCK * BLOCKS + at,
            false => at / BLOCK * self.round() + rank * BLOCK + at % BLOCK,
        }
    }

    fn view(&self) -> View {
        if self.is("ordered") {
            return View::default();
        }
        let of =
            Datatype::new(Constructor::Contiguous { count: BLOCK as i64, of: byte() }).unwrap();
        let tile = Constructor::Resized { lower_bound: 0, extent: self.round() as i64, of };
        let displacement = Some((self.world.rank() * BLOCK) as i64);
        View { displacement, filetype: Datatype::new(tile).unwrap(), ..View::default() }
    }
}

fn byte() -> Datatype {
    Primitive::Byte.into()
}
