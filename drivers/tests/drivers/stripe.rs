//! Sound striped files: their layout, their targets, and conversion.

use std::{
    fs,
    io::ErrorKind,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Barrier,
    thread,
};

use mpio_drivers::hints::{START_IODEVICE, STRIPE_TARGETS, STRIPING_FACTOR};
use mpio_drivers::stripe::{export, import, inspect};
use mpio_engine::{
    driver::{OpenMode, Striping},
    hints::Key,
};

use crate::support::*;

/// A file of 1000-byte stripes in the folders `a`, `b` and `c` beside it, starting with `b`.
pub fn on_targets() -> Scratch {
    let mut scratch = Scratch::new("");
    let targets = ["a", "b", "c"].map(|name| scratch.folder.path().join(name));
    targets.iter().for_each(|target| fs::create_dir(target).unwrap());
    let list = targets.map(|target| target.display().to_string()).join(" , ");
    scratch.hints = format!(
        "mpio_driver=stripe;striping_unit=1000;start_iodevice=1;mpio_stripe_targets={list}"
    );
    scratch
}

pub fn objects(striped: &Path) -> Vec<PathBuf> {
    inspect(striped).unwrap().objects.into_iter().map(|object| object.path).collect()
}

pub fn read_all(path: &Path) -> Vec<u8> {
    read(&*open("", path, READ, "").unwrap(), 0, 1 << 20).unwrap()
}

#[test]
fn the_version_1_samples_open() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/stripe-v1");
    let lines: String = (1..=100).map(|n| format!("{n}\n")).collect();
    for name in ["inside", "on-targets"] {
        assert_eq!(read_all(&samples.join(name)), lines.as_bytes());
        let report = inspect(&samples.join(name)).unwrap();
        assert_eq!((report.version, report.unit, report.objects.len()), (1, 32, 2));
    }
}

#[test]
fn stripes_go_round_the_targets() {
    let (scratch, data) = (on_targets(), noise(0, 4500));
    scratch.store(&data);
    let expected = [
        ("b", [&data[..1000], &data[3000..4000]].concat()),
        ("c", [&data[1000..2000], &data[4000..]].concat()),
        ("a", data[2000..3000].to_vec()),
    ];
    for (object, (target, bytes)) in objects(&scratch.path()).iter().zip(expected) {
        assert!(object.parent().unwrap().ends_with(target));
        assert_eq!(fs::read(object).unwrap()[4096..], bytes);
    }
    delete(&scratch.path()).unwrap();
    assert_eq!(names_in(scratch.folder.path()), ["a", "b", "c"]);
    assert!(names_in(&scratch.folder.path().join("b")).is_empty());
}

#[test]
fn data_starts_as_aligned_as_the_unit() {
    for (unit, start) in [("1", 4096), ("24k", 8192), ("1m", 1 << 20), ("4g", 1 << 20)] {
        let scratch = Scratch::new(&format!("mpio_driver=stripe;striping_unit={unit}"));
        scratch.store(b"x");
        assert_eq!(fs::read(&objects(&scratch.path())[0]).unwrap()[start..], *b"x");
    }
}

#[test]
fn an_existing_file_keeps_its_layout_whatever_the_hints() {
    let scratch = on_targets();
    scratch.store(b"x");
    let file = open("", &scratch.path(), CREATE, "striping_unit=5;striping_factor=9").unwrap();
    assert_eq!(file.profile().striping, Some(Striping { unit: 1000, targets: 3 }));
    let keys = [Key::StripingUnit, STRIPING_FACTOR.key(), START_IODEVICE.key()];
    assert_eq!(keys.map(|key| reported(&*file, key)), ["1000", "3", "1"]);
    assert_eq!(reported(&*file, STRIPE_TARGETS.key()).split(',').count(), 3);
}

#[test]
fn a_file_survives_moving_with_or_without_its_targets() {
    let (scratch, elsewhere, data) = (on_targets(), folder(), noise(1, 9000));
    scratch.store(&data);
    let (alone, together) = (elsewhere.path().join("alone"), elsewhere.path().join("together"));
    fs::rename(scratch.path(), &alone).unwrap();
    assert_eq!(read_all(&alone), data);

    fs::rename(&alone, scratch.path()).unwrap();
    fs::rename(scratch.folder.path(), &together).unwrap();
    assert_eq!(read_all(&together.join("file")), data);
    delete(&together.join("file")).unwrap();
    assert!(names_in(&together.join("a")).is_empty());
}

#[test]
fn a_missing_target_is_named_and_leaves_nothing() {
    let scratch = on_targets();
    fs::remove_dir(scratch.folder.path().join("c")).unwrap();
    assert!(failure(scratch.try_open(CREATE)).to_string().contains("/c\""));
    assert_eq!(names_in(scratch.folder.path()), ["a", "b"]);
}

#[test]
fn of_racing_creators_one_wins_and_all_see_its_file() {
    for exclusive in [false, true] {
        let (scratch, start) = (on_targets(), Barrier::new(6));
        let race = || {
            start.wait();
            scratch.try_open(OpenMode { exclusive, ..CREATE })
        };
        let outcomes =
            thread::scope(|scope| [(); 6].map(|()| scope.spawn(race)).map(|it| it.join().unwrap()));
        let mut opened = 0;
        for outcome in outcomes {
            match outcome {
                Ok(file) => write(&*file, opened, b"x").map(|()| opened += 1).unwrap(),
                Err(error) => assert_eq!(error.kind(), ErrorKind::AlreadyExists),
            }
        }
        assert_eq!(scratch.contents(), vec![b'x'; if exclusive { 1 } else { 6 }]);
        assert_eq!(names_in(scratch.folder.path()), ["a", "b", "c", "file"]);
        assert_eq!(names_in(&scratch.folder.path().join("a")).len(), 1);
    }
}

#[test]
fn conversion_keeps_bytes_and_holes() {
    let scratch = Scratch::new("");
    let (file, data, size) = (scratch.open(CREATE), noise(2, 300_000), 1 << 40);
    write(&*file, 7, &data).and_then(|()| write(&*file, size / 2, &data)).unwrap();
    file.set_size(size).unwrap();
    let [striped, plain] = ["striped", "plain"].map(|name| scratch.folder.path().join(name));
    import(&scratch.path(), &striped, &hints("striping_unit=5000;striping_factor=3")).unwrap();
    assert_eq!(inspect(&striped).unwrap().size, Some(size));
    export(&striped, &plain, false).unwrap();

    let copy = open("", &plain, READ, "").unwrap();
    assert_eq!(copy.size().unwrap(), size);
    for offset in [0, size / 2 - 9, size - 10] {
        assert!(read(&*copy, offset, 400_000).unwrap() == read(&*file, offset, 400_000).unwrap());
    }
    assert!(fs::metadata(&plain).unwrap().blocks() * 512 < 16 << 20);
}

#[test]
fn conversion_overwrites_nothing_unasked() {
    let scratch = on_targets();
    scratch.store(b"striped");
    let (striped, plain) = (scratch.path(), scratch.folder.path().join("plain"));
    fs::write(&plain, "plain").unwrap();
    for existing in [&plain, &striped, &scratch.folder.path().join("a")] {
        assert_eq!(failure(export(&striped, existing, false)).kind(), ErrorKind::AlreadyExists);
        assert_eq!(failure(import(&plain, existing, &hints(""))).kind(), ErrorKind::AlreadyExists);
    }
    for part in [striped.clone(), striped.join("layout"), objects(&striped).remove(0)] {
        failure(export(&striped, &part, true));
    }
    assert_eq!(fs::read(&plain).unwrap(), b"plain");
    export(&striped, &plain, true).unwrap();
    assert_eq!(fs::read(&plain).unwrap(), b"striped");
    assert_eq!(names_in(scratch.folder.path()), ["a", "b", "c", "file", "plain"]);
}
