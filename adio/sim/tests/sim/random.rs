//! Runs random programs in random orders, with injected errors, and holds them to the model.
//!
//! `MPIO_SIM_SEEDS=FIRST..END` chooses other seeds than the first thousand.

use mpio_base::{Class, Result, until};
use mpio_engine::{Access, Coordination, Direction, File, Position, hints::Hints};
use mpio_layout::Buffer;
use mpio_sim::{Rank, Simulation};

use crate::{
    model::{self, Model},
    program::{Program, Share, Step, Views},
    seeds,
};

/// What one call did on one rank.
struct Outcome {
    result: Result<u64>,
    memory: Vec<u8>,
    had_fault: bool,
}

async fn call(file: &File, rank: usize, step: &Step, memory: &mut Vec<u8>) -> Result<u64> {
    let is_turn = file.queue().turn();
    until(|| is_turn().then_some(())).await;
    let operation = match step {
        Step::View(views) => file.set_view(views.of(rank), Hints::default()),
        Step::Hints(hints) => file.set_hints(hints.clone()),
        Step::Atomic(atomic) => file.set_atomic(*atomic),
        Step::Resize(size) => file.set_size(*size as i64),
        Step::Sync => file.sync(),
        &Step::Access { direction, coordination, ref shares } => {
            let &Share { position, count, ref pattern, .. } = &shares[rank];
            memory.clone_from(&shares[rank].memory);
            // SAFETY: the memory has room for the items, and is borrowed until the access ends.
            let buffer =
                unsafe { Buffer::new(memory.as_mut_ptr(), count as i64, &pattern.datatype) };
            let buffer = Ok(buffer?);
            let access = Access { direction, position, coordination, buffer, converter: None };
            return file.access(access).await;
        }
    };
    operation.await.map(|()| 0)
}

/// The outcomes of the open and, if that succeeds, of each step and the close.
async fn execute(program: &Program, rank: &Rank) -> Vec<Outcome> {
    let (mut outcomes, mut faults) = (Vec::new(), 0);
    let mut note = |result, memory| {
        outcomes.push(Outcome { result, memory, had_fault: rank.io_faults() > faults });
        faults = rank.io_faults();
    };
    let opened = rank.open(program.hints.clone()).await;
    note(opened.clone().map(|_| 0), Vec::new());
    if let Ok(file) = opened {
        for step in &program.steps {
            let mut memory = Vec::new();
            note(call(&file, rank.index(), step, &mut memory).await, memory);
        }
        note(file.close().await.map(|()| 0), Vec::new());
    }
    outcomes
}

/// A call fails exactly if an error was injected into it, and then alike on all its ranks.
fn check_errors(outcomes: &[&Outcome]) -> bool {
    let error = outcomes[0].result.as_ref().err();
    assert!(outcomes.iter().all(|outcome| outcome.result.as_ref().err() == error), "ranks differ");
    assert_eq!(error.is_some(), outcomes.iter().any(|outcome| outcome.had_fault), "{error:?}");
    error.inspect(|error| {
        assert!([Class::Io, Class::NoSpace].contains(&error.class), "{error:?}");
        let is_named = |rank| error.message.contains(&format!("on rank {rank}:"));
        assert!(
            outcomes.len() == 1
                || (0..outcomes.len()).any(|i| outcomes[i].had_fault && is_named(i))
        );
    });
    error.is_none()
}

struct Judge<'a> {
    model: Model,
    views: Option<&'a Views>,
    individual: Vec<usize>,
    shared: usize,
}

impl<'a> Judge<'a> {
    fn step(&mut self, step: &'a Step, outcomes: &[&Outcome]) {
        let succeeded = match step {
            Step::Access { coordination: Coordination::Independent, .. } => {
                outcomes.chunks(1).filter(|alone| !check_errors(alone)).count() == 0
            }
            _ => check_errors(outcomes),
        };
        match step {
            Step::View(views) => {
                (self.views, self.shared) = (Some(views), 0);
                self.individual = vec![0; outcomes.len()];
            }
            Step::Resize(size) if succeeded => self.model.resize(*size),
            Step::Access { direction, shares, .. } => {
                self.access(*direction, shares, outcomes, succeeded);
            }
            _ => {}
        }
    }

    fn access(&mut self, direction: Direction, shares: &[Share], outcomes: &[&Outcome], ok: bool) {
        let (views, mut writes) = (self.views.expect("programs begin with a view"), Vec::new());
        for (rank, (share, outcome)) in shares.iter().zip(outcomes).enumerate() {
            let bytes = model::bytes(views, rank, self.offset(rank, share, outcome), share);
            match (direction, &outcome.result) {
                (Direction::Read, Ok(count)) => {
                    self.model.check_read((views, share), &bytes, &outcome.memory, *count as usize);
                }
                (Direction::Read, Err(_)) => {}
                (Direction::Write, result) => {
                    let size = share.elements() as u64 * views.element.size();
                    assert_eq!(result.as_ref().unwrap_or(&size), &size);
                    assert!(outcome.memory == share.memory, "a write has changed its buffer");
                    writes.extend(bytes.iter().map(|&(offset, i)| (offset, share.memory[i])));
                }
            }
        }
        self.model.write(&writes, ok);
    }

    fn offset(&mut self, rank: usize, share: &Share, outcome: &Outcome) -> usize {
        let pointer = match share.position {
            Position::At(offset) => return offset as usize,
            Position::Individual if outcome.result.is_err() => return self.individual[rank],
            Position::Individual => &mut self.individual[rank],
            Position::Shared => &mut self.shared,
        };
        *pointer += share.elements();
        *pointer - share.elements()
    }
}

fn simulation(program: &Program, seed: u64) -> Simulation {
    let simulation =
        Simulation::new(program.machine.clone()).disordered(seed).with_threads(program.threads);
    simulation.faulty(program.faults).recorded(program.contents.clone())
}

fn check(seed: u64) {
    let program = Program::random(seed);
    let simulation = simulation(&program, seed);
    let ranks = simulation.run(async |rank| execute(&program, rank).await).unwrap();
    judge(&program, &ranks, &simulation);
}

fn judge(program: &Program, ranks: &[Vec<Outcome>], simulation: &Simulation) {
    let of_call = |call: usize| ranks.iter().map(|outcomes| &outcomes[call]).collect::<Vec<_>>();
    let model = Model::new(&program.contents);
    let mut judge = Judge { model, views: None, individual: Vec::new(), shared: 0 };
    if check_errors(&of_call(0)) {
        program.steps.iter().zip(1..).for_each(|(step, call)| judge.step(step, &of_call(call)));
        check_errors(&of_call(program.steps.len() + 1));
    }
    judge.model.check_file(&simulation.contents());
}

#[test]
fn random_programs_agree_with_the_model() {
    seeds::check_each(check);
}

/// A held write fails in a later call than its own, so the model holds only if no call fails.
fn check_with_the_cache(seed: u64) {
    let mut program = Program::random(seed);
    let size = ["4k", "6k", "64k", "1m"][seed as usize % 4];
    // A failure to read ahead is no call's.
    let ahead = if program.faults.io > 0.0 { "0" } else { size };
    program.hints = Hints::from_pairs([("mpio_write_behind", size), ("mpio_read_ahead", ahead)])
        .over(program.hints);
    // These programs send no messages, so only a sync orders an independent call after others.
    let is_independent =
        |step: &Step| matches!(step, Step::Access { coordination: Coordination::Independent, .. });
    let synced = |step| is_independent(&step).then_some(Step::Sync).into_iter().chain([step]);
    program.steps = program.steps.into_iter().flat_map(synced).collect();
    let simulation = simulation(&program, seed);
    let ranks = simulation.run(async |rank| execute(&program, rank).await).unwrap();
    let any = |test: fn(&Outcome) -> bool| ranks.iter().flatten().any(test);
    assert_eq!(any(|it| it.result.is_err()), any(|it| it.had_fault), "a failure was lost");
    if any(|it| it.had_fault) {
        let closes = ranks.iter().map(|outcomes| &outcomes[outcomes.len() - 1].result);
        assert!(Vec::from_iter(closes).windows(2).all(|pair| pair[0] == pair[1]), "ranks differ");
    } else {
        judge(&program, &ranks, &simulation);
    }
}

#[test]
fn random_programs_with_the_cache_agree_with_the_model() {
    seeds::check_each(check_with_the_cache);
}

#[test]
fn a_seed_gives_the_same_run_again_and_other_seeds_other_orders() {
    let program = (0..).map(Program::random).find(|program| program.machine.nodes() > 3).unwrap();
    let record = |seed| {
        let simulation = simulation(&program, seed);
        simulation.run(async |rank| execute(&program, rank).await).unwrap();
        simulation.record()
    };
    assert!(record(1) == record(1));
    assert!(record(1) != record(2));
}
