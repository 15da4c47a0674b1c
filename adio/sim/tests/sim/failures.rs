//! What the simulator reports when a program, or the engine, goes wrong.

use std::{
    future::{pending, poll_fn},
    task::Poll,
};

use mpio_base::Class;
use mpio_engine::{Coordination, Direction, Position, Whence, hints::Hints};
use mpio_sim::{Failure, Machine, Simulation, Threads};

use crate::trial::access;

#[test]
fn a_deadlock_names_who_waits_for_whom() {
    let failure = Simulation::new(Machine::new(4, 2)).run(async |rank| {
        let receive = |from| rank.comm().receive(from, 7).map_or(Poll::Pending, Poll::Ready);
        match rank.index() {
            0 => drop(poll_fn(|_| receive(Some(2))).await),
            1 => drop(poll_fn(|_| receive(None)).await),
            2 => {}
            _ => pending().await,
        }
    });
    assert_eq!(
        failure.unwrap_err().to_string(),
        "deadlock: rank 0 waits for tag 7 from rank 2; rank 1 waits for tag 7 from any rank; \
         rank 3 waits for its node's shared memory"
    );
}

#[test]
fn a_rank_that_skips_a_collective_call_is_a_deadlock() {
    let failure = Simulation::new(Machine::new(3, 2)).run(async |rank| {
        let file = rank.open(Hints::default()).await.unwrap();
        if rank.index() != 2 {
            file.sync().await.unwrap();
        }
    });
    let Err(Failure::Deadlock(waits)) = failure else { panic!("{failure:?}") };
    let is_named = |rank| waits.contains(&format!("rank {rank} waits"));
    assert_eq!([0, 1, 2].map(is_named), [true, true, false]);
}

#[test]
fn a_message_that_nobody_takes_is_a_failure() {
    let simulation = Simulation::new(Machine::new(2, 1));
    let failure = simulation.run(async |rank| rank.comm().send(1 - rank.index(), 7, Vec::new()));
    assert_eq!(failure, Err(Failure::Breach("rank 0 ignores tag 7 from rank 1".into())));
}

#[test]
fn ranks_in_different_calls_get_one_error_and_can_go_on() {
    for seed in 0..50 {
        let simulation = Simulation::new(Machine::new(20, 6)).disordered(seed);
        let errors = simulation.run(async |rank| {
            let file = rank.open(Hints::default()).await.unwrap();
            let is_odd_one = rank.index() as u64 == seed % 20;
            let error = if is_odd_one { file.sync() } else { file.set_size(5) }.await.unwrap_err();
            file.close().await.unwrap();
            error
        });
        let errors = errors.unwrap();
        assert!(errors.iter().all(|error| *error == errors[0] && error.class == Class::NotSame));
    }
}

#[test]
fn the_shared_pointer_does_not_wrap_around() {
    let outcomes = Simulation::new(Machine::new(2, 2)).run(async |rank| {
        let file = rank.open(Hints::default()).await.unwrap();
        file.seek_shared(i64::MAX - 1, Whence::Start).await.unwrap();
        for coordination in [Coordination::Independent, Coordination::Collective] {
            let written = access(&file, Direction::Write, Position::Shared, coordination, 8).await;
            assert_eq!(written.unwrap_err().class, Class::Arg);
        }
        file.shared_position()
    });
    assert_eq!(outcomes.unwrap(), [Ok(i64::MAX), Ok(i64::MAX)]);
}

#[test]
fn a_write_that_one_rank_refuses_while_holding_pauses_leaves_the_ranks_in_step() {
    let threads = Threads { is_concurrent: true, ..Threads::default() };
    let run = Simulation::new(Machine::new(2, 1)).with_threads(threads).run(async |rank| {
        let file = rank.open(Hints::from_list("mpio_write_behind=1m")).await.unwrap();
        for step in 0..100 {
            let (place, is_bad) =
                (Position::At(16 * step + 8 * rank.index() as i64), step % 9 == 8);
            let asked = if is_bad && rank.index() == 1 { Position::At(-1) } else { place };
            let written = access(&file, Direction::Write, asked, Coordination::Collective, 8).await;
            assert_eq!(
                written.map_err(|it| it.class),
                if is_bad { Err(Class::Arg) } else { Ok(8) }
            );
            // Each recall makes holding pause for longer.
            access(&file, Direction::Read, place, Coordination::Independent, 8).await.unwrap();
        }
        file.close().await.unwrap();
    });
    run.unwrap();
}
