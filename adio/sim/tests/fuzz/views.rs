//! Extreme views, offsets and sizes, through the whole engine with a few bytes of data.

use fastrand::Rng;
use mpio_base::{Class, Result};
use mpio_engine::{
    Access, Coordination, Datarep, Direction, File, Mode, Open, Position, View, Whence,
    driver::{Cache, Striping},
    hints::{Hints, Key, Value},
};
use mpio_layout::{Buffer, Datatype, Primitive};
use mpio_sim::{Machine, Rank, Simulation};

use crate::{datatypes::grow, fuzz, number, pick};

/// Any error is an answer, except the one that a panic turns into.
fn answer<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.class, Class::Intern, "{error}")).ok()
}

fn offset(random: &mut Rng) -> i64 {
    let number = number(random);
    if random.u8(..8) == 0 { number } else { number.wrapping_abs() }
}

/// `all` gives the same numbers on every rank, and `own` does not.
struct Caller {
    file: File,
    element: Primitive,
    all: Rng,
    own: Rng,
}

impl Caller {
    async fn set_view(&mut self) {
        let random = &mut if self.all.bool() { self.all.fork() } else { self.own.fork() };
        let (etype, attempts) = (Datatype::from(self.element), random.usize(..4));
        let filetype = grow(random, vec![etype.clone()], attempts).pop().unwrap();
        let (etype, displacement) =
            (if self.all.u8(..8) == 0 { filetype.clone() } else { etype }, offset(random));
        let datarep = pick(&mut self.all, &[Datarep::Native, Datarep::Native, Datarep::External32]);
        let view = View { displacement: Some(displacement), etype, filetype, datarep };
        answer(self.file.set_view(view, Hints::default()).await);
    }

    fn locate(&mut self) {
        let (offset, view) = (offset(&mut self.own), self.file.view());
        let [etype, tile] =
            [view.etype, view.filetype].map(|it| view.datarep.in_file(&it).unwrap());
        if let Some(byte) = answer(self.file.byte_offset(offset)).filter(|_| tile.size() > 0) {
            let (position, size) =
                (i128::from(offset) * i128::from(etype.size()), i128::from(tile.size()));
            let within =
                view.displacement.unwrap() + tile.layout().offset_at((position % size) as u64);
            assert_eq!(
                i128::from(byte),
                position / size * i128::from(tile.extent()) + i128::from(within)
            );
        }
    }

    async fn access(&mut self) {
        let all = &mut self.all;
        let direction = pick(all, &[Direction::Read, Direction::Write]);
        let coordination = pick(all, &[Coordination::Independent, Coordination::Collective]);
        let at = Position::At(offset(&mut self.own));
        let position = pick(all, &[at, at, Position::Individual, Position::Shared]);
        let count = pick(&mut self.own, &[0, 1, 2, 3, 24]);
        let mut memory = vec![0; count * self.element.size() as usize];
        // SAFETY: the memory has room for the elements, and outlives the access.
        let buffer =
            unsafe { Buffer::new(memory.as_mut_ptr(), count as i64, &self.element.into()) };
        let buffer = Ok(buffer.unwrap());
        let access = Access { direction, position, coordination, buffer, converter: None };
        if let Some(moved) = answer(self.file.access(access).await) {
            let has_room = self.file.view().filetype.size() > 0;
            let least = if direction == Direction::Write && has_room { memory.len() } else { 0 };
            assert!((least..=memory.len()).contains(&(moved as usize)));
        }
    }

    async fn call(&mut self) {
        let whence = pick(&mut self.all, &[Whence::Start, Whence::Current, Whence::End]);
        // Asking for the size or the shared pointer blocks on held writes, as no simulated rank can.
        let holds = self.file.hints().number(Key::WriteBehind) > Some(0);
        match self.all.u8(..12) {
            0 | 1 => self.set_view().await,
            2 => self.locate(),
            3 if !holds || whence != Whence::End => {
                _ = answer(self.file.seek(offset(&mut self.own), whence))
            }
            4 => drop(answer(self.file.seek_shared(offset(&mut self.all), whence).await)),
            5 => drop(answer(self.file.set_size(offset(&mut self.all)).await)),
            6 => drop(answer(self.file.set_atomic(self.all.u8(..4) == 0).await)),
            _ => self.access().await,
        }
        let pointers = [
            answer(self.file.position()),
            (!holds).then(|| answer(self.file.shared_position())).flatten(),
        ];
        assert!(pointers.iter().flatten().all(|position| *position >= 0), "{pointers:?}");
    }
}

async fn program(rank: &Rank, mut all: Rng, open: Open) {
    let file = File::open(rank.comm(), rank.storage(), Ok(open)).await.unwrap();
    let element = pick(&mut all, &[Primitive::Byte, Primitive::Int, Primitive::Long]);
    let own = Rng::with_seed(all.u64(..) ^ rank.index() as u64);
    let mut caller = Caller { file, element, all, own };
    caller.set_view().await;
    for _ in 0..12 {
        caller.call().await;
    }
    caller.file.close().await.unwrap();
}

/// Runs random calls on a random machine, whose file is as long as can be.
pub fn exercise(random: &mut Rng, hints: Hints) {
    let mut machine = Machine::new(random.usize(1..4), random.usize(1..4));
    let striping =
        Striping { unit: pick(random, &[4096, 1 << 32]), targets: pick(random, &[1, 3, 2000]) };
    machine.file_system.profile.striping = random.bool().then_some(striping);
    machine.file_system.profile.cache = if random.bool() { Cache::Local } else { Cache::Coherent };
    let simulation = Simulation::new(machine).disordered(random.u64(..));
    let extend = async |rank: &Rank| {
        let file = rank.open(Hints::default()).await?;
        file.set_size(mpio_layout::MAX_BYTES).await.and(file.close().await)
    };
    assert!(simulation.run(extend).unwrap().iter().all(Result::is_ok));

    let read_only = random.u8(..3) == 0;
    let mode =
        Mode { read_only, read_write: !read_only, append: random.u8(..8) == 0, ..Mode::default() };
    let open = Open { name: "fuzzed".into(), mode, hints };
    simulation.run(async |rank| program(rank, random.clone(), open.clone()).await).unwrap();
}

#[test]
fn views_and_offsets_are_refused_or_served() {
    fuzz(3000, |random| {
        let mut hints = Hints::from_list(pick(random, &["", "romio_no_indep_rw=true"]));
        hints.set("mpio_file_domains", pick(random, &["even", "aligned", "cyclic"])).unwrap();
        let sizes = [
            (Key::CbBufferSize, 1 << 16),
            (Key::StripingUnit, 1 << 32),
            (Key::MinDomainSize, 1 << 62),
        ];
        for (key, most) in sizes {
            hints.insert(key, Value::Number(pick(random, &[1, 3, 4096, most])));
        }
        exercise(random, hints);
    });
}
