//! Bad arguments get their kind of error, on every rank if the call is collective.

use std::{fmt::Debug, io, ops::Range};

use mpio::{
    Distribution::{Block, Cyclic},
    ErrorKind::{self, *},
    File, Hints, OpenOptions, Selection, View,
};

use crate::{job, run};

#[track_caller]
fn expect<T: Debug>(result: mpio::Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

#[test]
fn bad_selections_name_their_fault() {
    type Doubles = Selection<f64>;
    const MAX: usize = usize::MAX;
    let cases = [
        (Doubles::subarray(&[4, 4], &[0..1, 0..1, 0..1]), "2 axes is given 3 ranges"),
        (Doubles::subarray(&[4, 4], &[0..1, 2..5]), "2..5 is not a range of 4"),
        (Doubles::subarray(&[4, 4], &[0..1, Range { start: 3, end: 2 }]), "3..2"),
        (Doubles::subarray(&[], &[]), "at least one"),
        (Doubles::subarray(&[1 << 40, 1 << 40], &[0..1, 0..1]), "2^62"),
        (Doubles::strided(0..1, MAX, MAX), "2^62"),
        (Doubles::darray(&[4], &[Block], &[2], 2), "rank 2 is not one of 2"),
        (Doubles::darray(&[4], &[Cyclic(0)], &[2], 0), "blocks of 0"),
        (Doubles::darray(&[4, 4], &[Block, Block], &[2], 0), "grid"),
        (Doubles::darray(&[4, 4], &[Block, Block], &[MAX, MAX], 0), "2^62"),
        (Doubles::indexed([5..7, 0..1, 3..6], 9), "3..6 and 5..7 overlap"),
        (Doubles::indexed([0..1, 8..10], 9), "8..10"),
        (Doubles::indexed([0..1, 2..3], MAX), "2^62"),
    ];
    cases.into_iter().for_each(|(result, text)| expect(result, InvalidInput, text));
}

#[test]
fn opens_fail_with_their_cause() {
    run(2, |world| {
        expect(File::open(world, "absent"), NotFound, "\"absent\"");
        let error = io::Error::from(File::open(world, "absent").unwrap_err());
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
        let new = OpenOptions::new().write(true).create_new(true).clone();
        new.open(world, "data").unwrap().close().unwrap();
        expect(new.start_open(world, "data").wait(), AlreadyExists, "\"data\"");
        expect(OpenOptions::new().open(world, "data"), InvalidInput, "access mode");
        expect(
            OpenOptions::new().read(true).truncate(true).open(world, "data"),
            InvalidInput,
            "truncate",
        );
        expect(
            File::open(world, "data").unwrap().write(0, &[1_u8]),
            PermissionDenied,
            "reading only",
        );
        let (rank, mut options) = (world.rank(), OpenOptions::new());
        // Open MPI's own I/O lets the modes differ.
        options.hints(Hints::new().with("mpio_strict", true));
        expect(options.read(true).write(rank == 0).open(world, "data"), RanksDisagree, "RDWR");
        let hints = Hints::new().cb_nodes(1 - rank);
        expect(
            options.write(false).hints(hints).open(world, "data"),
            InvalidInput,
            "cb_nodes=\"0\"",
        );
    });
}

#[test]
fn one_ranks_bad_argument_fails_the_call_on_all_and_the_file_goes_on() {
    run(3, |world| {
        let (mut file, is_wrong) = (File::create(world, "data").unwrap(), world.rank() == 2);
        let pairs = Selection::<u8>::strided(0..1, 2, 4).unwrap();
        let buffer = pairs.of(vec![0; if is_wrong { 7 } else { 8 }]);
        let (read, buffer) = file.start_read_all(0, buffer).wait();
        expect(
            read,
            InvalidInput,
            "rank 2: the selection is from 8 elements, but the buffer has 7",
        );
        assert!(buffer.into_inner().len() >= 7);

        expect(
            file.write_all(if is_wrong { u64::MAX } else { 0 }, &[1_u8]),
            InvalidInput,
            "rank 2",
        );
        let blocks = if is_wrong { [2..3, 0..1] } else { [0..1, 2..3] };
        let view = Selection::<u8>::indexed(blocks, 4).unwrap().view();
        expect(file.set_view(view), InvalidInput, "decrease");
        expect(file.set_view(View::of::<u8>().starting_at(u64::MAX)), InvalidInput, "2^62");
        let name = if is_wrong { "cb_bufer_size" } else { "CB_Buffer_Size " };
        expect(file.set_hints(&Hints::new().with(name, "1m")), InvalidInput, "cb_bufer_size");
        expect(file.set_size(u64::from(is_wrong)), RanksDisagree, "the size");
        assert_eq!(file.write_all(0, &[1_u8]), Ok(1));
        file.close().unwrap();
    });
}

#[test]
fn calls_after_finalize_are_errors() {
    let job = job(2, |mut world| {
        expect(mpio::init(), Other, "twice");
        let (mut file, mut group) =
            (File::create(&mut world, "data").unwrap(), world.split(0, 0).unwrap());
        world.finalize().unwrap();
        expect(file.write_all(0, &[1_u8]), Other, "closed");
        expect(file.start_sync().wait(), Other, "closed");
        expect(group.barrier(), Other, "finalized");
        expect(
            OpenOptions::new().read(true).start_open(&mut group, "data").wait(),
            Other,
            "finalized",
        );
    });
    assert!(job.run().expect_success().path("data").exists());
}
