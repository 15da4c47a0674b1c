//! Futures: they do not block a runtime, and may be dropped or forgotten.

use std::{fs, mem, sync::Arc, thread, time::Duration};

use mpio::{ErrorKind, File, OpenOptions, Position, Selection, View, World};

use crate::{job, numbers, run};

fn alternate(world: &World) -> View {
    Selection::<u32>::strided(world.rank()..world.rank() + 1, world.size(), 1).unwrap().view()
}

/// This rank's part of the numbers below `end`.
fn part(world: &World, end: u32) -> Vec<u32> {
    (world.rank() as u32..end).step_by(world.size()).collect()
}

fn await_file(name: &str) {
    while !fs::exists(name).unwrap() {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Rank 1 joins the call only when another task of rank 0's single thread has run.
async fn after_a_task<F: Future>(
    rank: usize,
    name: &'static str,
    call: impl FnOnce() -> F,
) -> F::Output {
    if rank == 0 {
        tokio::spawn(async move { fs::write(name, "").unwrap() });
    } else {
        await_file(name);
    }
    call().await
}

#[test]
fn other_tasks_run_while_a_call_waits_for_another_rank() {
    run(2, |world| {
        let (rank, view, data) = (world.rank(), alternate(world), part(world, 50_000));
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let options = OpenOptions::new().read(true).write(true).create(true).clone();
            let mut file =
                after_a_task(rank, "a", || options.start_open(world, "data")).await.unwrap();
            after_a_task(rank, "b", || file.start_set_view(view)).await.unwrap();
            let (written, data) = after_a_task(rank, "c", || file.start_write_all(0, data)).await;
            assert_eq!(written, Ok(25_000));
            after_a_task(rank, "d", || file.start_set_size(400)).await.unwrap();
            after_a_task(rank, "e", || file.start_sync()).await.unwrap();
            let (read, back) =
                after_a_task(rank, "f", || file.start_read_all(0, vec![0; 60])).await;
            assert_eq!((read, &back[..50]), (Ok(50), &data[..50]));
            let closing = tokio::spawn(after_a_task(rank, "g", || file.start_close()));
            closing.await.unwrap().unwrap();
        });
    });
}

#[test]
fn a_started_write_ends_with_no_further_call() {
    run(2, |world| {
        let mut file = File::create(world, "data").unwrap();
        file.set_view(alternate(world)).unwrap();
        let data: Arc<[u32]> = part(world, 100_000).into();
        let writing = file.start_write_all(0, Arc::clone(&data));
        while !writing.is_done() {
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(numbers::<u32>("data"), Vec::from_iter(0..100_000));
        assert!(Arc::ptr_eq(&writing.wait().1, &data));
    });
}

#[test]
fn dropped_and_forgotten_calls_still_happen_in_order() {
    run(3, |world| {
        let (mut file, data) = (File::create(world, "data").unwrap(), part(world, 90_000));
        let pieces = data.chunks(3000).map(Vec::from);
        // Rank 2 begins only when the others have started, and given up, all their calls.
        if world.rank() == 2 {
            world.barrier().unwrap();
            file.set_view(alternate(world)).unwrap();
            pieces.for_each(|piece| {
                assert_eq!(file.write_all(Position::Individual, &piece), Ok(3000))
            });
        } else {
            drop(file.start_set_view(alternate(world)));
            for piece in pieces {
                let give_up = [drop, mem::forget][world.rank()];
                give_up(file.start_write_all(Position::Individual, piece));
            }
            world.barrier().unwrap();
        }
        assert_eq!(file.position(), Ok(30_000));
        assert_eq!(numbers::<u32>("data"), Vec::from_iter(0..90_000));
    });
}

#[test]
fn independent_calls_may_be_outstanding_together() {
    run(1, |world| {
        let file = File::create(world, "data").unwrap();
        let writes =
            Vec::from_iter((0..=255_u8).map(|i| file.start_write(Position::Individual, [i])));
        let odd = Selection::<u8>::strided(1..2, 2, 2).unwrap();
        let (read, into) = file.start_read(254, odd.of(vec![0; 4])).wait();
        assert_eq!((read, into.into_inner()), (Ok(2), vec![0, 254, 0, 255]));
        assert!(writes.into_iter().all(|write| write.wait().0 == Ok(1)));
    });
}

#[test]
fn finalize_finishes_the_calls_of_dropped_and_forgotten_files() {
    let outcomes = run(2, |world| {
        let mut file = File::create(world, "data").unwrap();
        drop(file.start_set_view(alternate(world)));
        drop(file.start_write_all(0, part(world, 200_000)));
        [drop, mem::forget][world.rank()](file);
        let mut options = OpenOptions::new();
        let opening =
            options.write(true).create(true).delete_on_close(true).start_open(world, "brief");
        [mem::forget, drop][world.rank()](opening);
    });
    for outcome in outcomes {
        assert_eq!(numbers::<u32>(outcome.path("data")), Vec::from_iter(0..200_000));
        assert!(!outcome.path("brief").exists());
    }
}

#[test]
fn a_rank_that_drops_its_file_fails_the_calls_of_the_others() {
    run(3, |world| {
        let mut file = File::create(world, "data").unwrap();
        if world.rank() != 1 {
            assert_eq!(file.write_all(0, &[1_u8]).unwrap_err().kind(), ErrorKind::RanksDisagree);
            assert_eq!(file.sync().unwrap_err().kind(), ErrorKind::RanksDisagree);
        }
    });
}

#[test]
fn a_panic_with_an_open_file_ends_the_job() {
    let job = job(2, |mut world| {
        let mut file = File::create(&mut world, "data").unwrap();
        if world.rank() == 1 {
            drop(file.start_sync());
            panic!("the solver has diverged");
        }
        world.barrier().unwrap();
    });
    job.run().expect_failure(&["the solver has diverged", "rank 1"]);
}

#[test]
fn a_dropped_temporary_file_does_not_take_its_successor_along() {
    run(2, |world| {
        for round in 0..50 {
            let mut options = OpenOptions::new();
            drop(options.write(true).create(true).delete_on_close(true).open(world, "data"));
            let mut file = File::create(world, "data").unwrap();
            file.write_all(Position::Shared, &[round]).unwrap();
            file.close().unwrap();
            assert_eq!(numbers::<i32>("data"), [round; 2]);
            world.barrier().unwrap();
        }
    });
}
