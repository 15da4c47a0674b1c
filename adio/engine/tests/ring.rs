//! Tries the interleavings of ranks at one slot of the ring, under loom.

#[path = "../src/collective/turns.rs"]
mod turns;

use std::sync::atomic::Ordering;

use loom::{
    cell::UnsafeCell,
    sync::{Arc, atomic::AtomicU64},
    thread,
};
use turns::{Turns, Word};

impl Word for AtomicU64 {
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    fn fetch_add(&self, value: u64, order: Ordering) -> u64 {
        self.fetch_add(value, order)
    }
}

/// A window with one byte for each of two ranks. Rank 0 is also its aggregator.
#[derive(Default)]
struct Slot {
    words: [AtomicU64; 4],
    bytes: [UnsafeCell<u64>; 2],
}

impl Slot {
    fn set(&self, rank: usize, value: u64) {
        // SAFETY: loom fails the test if another thread could touch the cell meanwhile.
        self.bytes[rank].with_mut(|byte| unsafe { *byte = value });
    }

    fn get(&self, rank: usize) -> u64 {
        // SAFETY: as above.
        self.bytes[rank].with(|byte| unsafe { *byte })
    }
}

fn wait(is_over: impl Fn() -> bool) {
    while !is_over() {
        thread::yield_now();
    }
}

/// Passes two windows through the slot.
fn model(pass: fn(&Slot, Turns<'_, AtomicU64>, usize, u64)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let run = move |slot: &Slot, rank| {
            for window in 0..2 {
                let turns = Turns::new(&slot.words, window, 2);
                wait(|| turns.is_open());
                pass(slot, turns, rank, window + 1);
            }
        };
        let slot = Arc::new(Slot::default());
        let theirs = Arc::clone(&slot);
        let other = thread::spawn(move || run(&theirs, 1));
        run(&slot, 0);
        other.join().unwrap();
    });
}

#[test]
fn the_aggregator_of_a_write_sees_every_contribution_and_no_later_one() {
    model(|slot, turns, rank, value| {
        slot.set(rank, value);
        turns.arrive();
        if rank == 0 {
            wait(|| turns.try_claim());
            assert_eq!([slot.get(0), slot.get(1)], [value; 2]);
            assert!(!turns.try_claim());
            turns.release();
        }
    });
}

#[test]
fn a_window_that_was_read_stays_until_the_last_rank_has_left() {
    model(|slot, turns, rank, value| {
        turns.arrive();
        if rank == 0 {
            wait(|| turns.try_claim());
            (0..2).for_each(|rank| slot.set(rank, value));
            turns.publish(value);
        }
        wait(|| turns.published().is_some());
        assert_eq!((slot.get(rank), turns.published()), (value, Some(value)));
        if turns.depart() {
            turns.release();
        }
    });
}
