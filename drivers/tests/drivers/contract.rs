//! What every driver promises. Where rings are forbidden, their hints give way to posix.

use std::{io::ErrorKind, ops::Range, sync::Barrier, thread};

use fastrand::Rng;
use mpio_drivers::hints::{DIRECT_READ, DIRECT_WRITE, DRIVER};
use mpio_engine::driver::{Cache, Lock, Locks, OpenMode, Piece, Writeback};

use crate::support::*;

macro_rules! contract {
    ($checks:tt $($name:ident: $hints:expr;)*) => {
        $(mod $name { contract!(@tests $hints, $checks); })*
    };
    (@tests $hints:expr, [$($check:ident,)*]) => {
        $(#[test] fn $check() { super::$check(&super::Scratch::new($hints)) })*
    };
}

contract! {
    [
        random_calls_agree_with_a_model,
        long_lists_and_large_pieces_arrive,
        neighbours_in_one_block_keep_their_bytes,
        threads_share_a_driver,
        far_offsets_leave_holes,
        modes_are_obeyed,
        locks_exclude_other_openers,
        advice_changes_nothing,
        reports_what_it_is,
    ]
    posix: "mpio_driver=posix";
    posix_direct: "mpio_driver=posix;direct_read=true;direct_write=true";
    nfs: "mpio_driver=nfs";
    uring: "mpio_driver=uring";
    uring_depth_1: "mpio_driver=uring;mpio_uring_depth=1";
    uring_direct: "mpio_driver=uring;direct_read=true;direct_write=true";
    uring_direct_reads: "mpio_driver=uring;direct_read=true";
    uring_direct_writes: "mpio_driver=uring;direct_write=true;mpio_uring_depth=5";
    tokio_uring: "mpio_driver=tokio-uring";
    tokio_uring_direct: "mpio_driver=tokio-uring;direct_read=true;direct_write=true";
    stripe: "mpio_driver=stripe;striping_unit=64k";
    stripe_odd: "mpio_driver=stripe;striping_unit=61;striping_factor=3";
    stripe_single: "mpio_driver=stripe;striping_factor=1";
    stripe_uring: "mpio_driver=stripe;striping_unit=4k;mpio_stripe_backend=uring";
    stripe_direct: "mpio_driver=stripe;striping_unit=10000;direct_read=true;direct_write=true";
}

/// Ascending ranges, often adjacent and often on block boundaries.
fn random_ranges(rng: &mut Rng) -> Vec<Range<usize>> {
    let grain = [1, 1, 512, 4096][rng.usize(..4)];
    let mut end = rng.usize(..300_000) / grain * grain;
    let ranges = (0..rng.usize(1..8)).map(|_| {
        let most = [10, 5000, 70_000][rng.usize(..3)];
        let start = end + if rng.bool() { 0 } else { rng.usize(..most) / grain * grain };
        end = start + rng.usize(1..most).next_multiple_of(grain);
        start..end
    });
    ranges.collect()
}

/// The ranges of `memory`, each at its own offset in the file.
fn carve<'a>(mut memory: &'a mut [u8], ranges: &[Range<usize>]) -> Vec<Piece<&'a mut [u8]>> {
    let mut used = 0;
    let pieces = ranges.iter().map(|range| {
        let front = memory.split_off_mut(..range.end - used).unwrap();
        let bytes = &mut front[range.start - used..];
        used = range.end;
        Piece { offset: range.start as u64, bytes }
    });
    pieces.collect()
}

fn random_calls_agree_with_a_model(scratch: &Scratch) {
    let files = [scratch.open(CREATE), scratch.open(UPDATE)];
    let (rng, mut model) = (&mut Rng::with_seed(1), Vec::new());
    for step in 0..200 {
        let (file, ranges) = (&files[rng.usize(..2)], random_ranges(rng));
        let end = ranges[ranges.len() - 1].end;
        let mut room = noise(step, end + 8192);
        let start = room.as_ptr().align_offset(4096) + [0, 0, 16, 1][rng.usize(..4)];
        let memory = &mut room[start..start + end];
        let mut expected = memory.to_vec();
        match rng.u8(..10) {
            0 => {
                file.set_size(ranges[0].start as u64).unwrap();
                model.resize(ranges[0].start, 0);
            }
            1 => {
                file.preallocate(ranges[0].start as u64).unwrap();
                model.resize(model.len().max(ranges[0].start), 0);
            }
            2..6 => {
                let piece = |at: &Range<usize>| Piece {
                    offset: at.start as u64,
                    bytes: &memory[at.clone()],
                };
                file.write(&ranges.iter().map(piece).collect::<Vec<_>>()).unwrap();
                model.resize(model.len().max(end), 0);
                ranges.into_iter().for_each(|at| model[at.clone()].copy_from_slice(&memory[at]));
            }
            _ => {
                let found = file.read(&mut carve(memory, &ranges)).unwrap();
                let within: Vec<_> =
                    ranges.into_iter().flatten().filter(|&at| at < model.len()).collect();
                within.iter().for_each(|&at| expected[at] = model[at]);
                assert_eq!(found, within.len() as u64, "step {step}");
            }
        }
        assert!(memory == expected, "step {step}");
        assert_eq!(files[0].size().unwrap(), model.len() as u64, "step {step}");
    }
    files.iter().for_each(|file| file.sync().and_then(|()| file.close()).unwrap());
    assert!(scratch.contents() == model);
}

fn long_lists_and_large_pieces_arrive(scratch: &Scratch) {
    let (file, data) = (scratch.open(CREATE), noise(2, 17 << 20));
    let small = (0..5000).map(|n| 7 * n..7 * n + 7);
    let ranges: Vec<_> = small.chain(std::iter::once(35_000..data.len() - 1)).collect();
    let piece =
        |at: &Range<usize>| Piece { offset: at.start as u64, bytes: &data[1..][at.clone()] };
    file.write(&ranges.iter().map(piece).collect::<Vec<_>>()).unwrap();
    let mut back = vec![0; data.len()];
    assert_eq!(file.read(&mut carve(&mut back[1..], &ranges)).unwrap(), data.len() as u64 - 1);
    assert!(back[1..] == data[1..]);
    assert_eq!((file.write(&[]).unwrap(), file.read(&mut []).unwrap()), ((), 0));
}

/// Three ranks take turns in the file, never on block boundaries, and read back as they go.
fn neighbours_in_one_block_keep_their_bytes(scratch: &Scratch) {
    const LEN: usize = 9001;
    let files = [scratch.open(CREATE), scratch.open(UPDATE), scratch.open(UPDATE)];
    for round in 0..3 {
        let (data, start) = (&noise(round, 90 * LEN), &Barrier::new(files.len()));
        thread::scope(|scope| {
            for (rank, file) in files.iter().enumerate() {
                scope.spawn(move || {
                    start.wait();
                    for (n, bytes) in data.chunks(LEN).enumerate().skip(rank).step_by(3) {
                        write(&**file, (n * LEN) as u64, bytes).unwrap();
                        assert!(read(&**file, (n * LEN) as u64, LEN).unwrap() == bytes);
                    }
                });
            }
        });
        assert!(read(&*files[0], 0, data.len()).unwrap() == *data);
        files[0].sync().unwrap();
        assert!(scratch.contents() == *data);
    }
}

fn threads_share_a_driver(scratch: &Scratch) {
    let (file, data) = (&*scratch.open(CREATE), noise(3, 1 << 20));
    thread::scope(|scope| {
        for (n, bytes) in data.chunks(1 << 17).enumerate() {
            scope.spawn(move || {
                write(file, (n << 17) as u64, bytes).unwrap();
                assert!(read(file, (n << 17) as u64, bytes.len()).unwrap() == bytes);
            });
        }
    });
    assert!(scratch.contents() == data);
}

fn far_offsets_leave_holes(scratch: &Scratch) {
    let (file, far) = (scratch.open(CREATE), (5 << 30) + 3);
    write(&*file, far, b"end").unwrap();
    assert_eq!(file.size().unwrap(), far + 3);
    assert_eq!(read(&*file, far - 2, 100).unwrap(), b"\0\0end");
    assert!(read(&*file, 1 << 32, 300_000).unwrap() == [0; 300_000]);
    assert_eq!(read(&*file, 1 << 60, 10).unwrap(), b"");
    file.set_size(far + 1).and_then(|()| file.set_size(far + 3)).unwrap();
    assert_eq!(read(&*file, far, 3).unwrap(), b"e\0\0");
}

fn modes_are_obeyed(scratch: &Scratch) {
    let exclusive = OpenMode { exclusive: true, ..CREATE };
    assert_eq!(failure(scratch.try_open(UPDATE)).kind(), ErrorKind::NotFound);
    let file = scratch.open(OpenMode { read: false, ..exclusive });
    write(&*file, 0, b"kept").unwrap();
    assert!(file.profile().readable);
    assert_eq!(failure(scratch.try_open(exclusive)).kind(), ErrorKind::AlreadyExists);
    assert_eq!(read(&*scratch.open(CREATE), 0, 9).unwrap(), b"kept");

    let reader = scratch.open(READ);
    failure(write(&*reader, 0, &noise(0, 20_000)));
    failure(reader.set_size(0));
    reader.sync().and_then(|()| reader.close()).unwrap();
    assert_eq!(scratch.contents(), b"kept");

    delete(&scratch.path()).unwrap();
    assert!(names_in(scratch.folder.path()).is_empty());
    assert_eq!(failure(delete(&scratch.path())).kind(), ErrorKind::NotFound);
}

fn locks_exclude_other_openers(scratch: &Scratch) {
    let files = [scratch.open(CREATE), scratch.open(UPDATE)];
    let [first, second] = files.each_ref().map(|file| file.locks().unwrap());
    let start = |locks: &dyn Locks, range| {
        locks.holder(range, Lock::Exclusive).unwrap().map(|holder| (holder.start, holder.is_own))
    };
    let marker = i64::MAX as u64 - 1..i64::MAX as u64;
    assert!(first.try_lock(marker.clone(), Lock::Shared).unwrap());
    assert!(second.try_lock(marker.clone(), Lock::Shared).unwrap());
    assert!(first.try_lock(100..200, Lock::Exclusive).unwrap());
    // Neither transfers nor another opener's close disturb locks.
    write(&*files[0], 50, &noise(0, 20_000)).and_then(|()| files[0].sync()).unwrap();
    scratch.open(READ).close().unwrap();
    let seen = [0..100, 199..300, 200..300, 150..150].map(|range| start(second, range));
    assert_eq!(seen, [None, Some((100, false)), None, None]);
    assert_eq!(start(first, 0..1000), None);
    assert!(!second.try_lock(199..300, Lock::Shared).unwrap());
    assert!(second.try_lock(200..300, Lock::Exclusive).unwrap());
    assert_eq!(start(first, 250..251), Some((200, false)));
    first.unlock(100..200).unwrap();
    assert!(second.try_lock(150..160, Lock::Shared).unwrap());
    assert_eq!(start(first, marker.clone()), Some((marker.start, false)));
}

fn advice_changes_nothing(scratch: &Scratch) {
    let file = scratch.open(CREATE);
    write(&*file, 0, b"abc").unwrap();
    for range in [0..1 << 20, 5..5, 1 << 62..(1 << 62) + 1] {
        file.reserve(range.clone(), range.end);
        file.write_back(range, Writeback::Yes);
    }
    file.flush().and(file.evict()).and(file.refresh()).unwrap();
    let mut bytes = [0; 4];
    assert_eq!(file.reread(Piece { offset: 1, bytes: &mut bytes }).unwrap(), 2);
    assert_eq!(&bytes, b"bc\0\0");
    assert_eq!(scratch.contents(), b"abc");
}

fn reports_what_it_is(scratch: &Scratch) {
    let (file, hints) = (scratch.open(CREATE), hints(&scratch.hints));
    let (profile, asked) = (file.profile(), hints.text(DRIVER.key()).unwrap());
    let refused = asked.ends_with("uring") && !mpio_tests::rings_work();
    assert_eq!(file.name(), if refused { "posix" } else { asked });
    assert_eq!(profile.striping.is_some(), asked == "stripe");
    assert!(profile.cache == Cache::PerClient || asked != "nfs");

    let direct = [DIRECT_READ.key(), DIRECT_WRITE.key()].map(|key| reported(&*file, key) == "true");
    assert_eq!(profile.alignment.is_power_of_two(), direct.contains(&true));
    assert!(profile.cache != Cache::Local || profile.alignment == 0);
    assert_eq!(file.mapping().is_some(), profile.cache == Cache::Local && asked != "stripe");
}
