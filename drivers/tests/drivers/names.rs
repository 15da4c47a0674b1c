//! How a name finds its driver, and names that are no ordinary files.

use std::{
    fs,
    io::ErrorKind,
    os::unix::fs::{MetadataExt, symlink},
    path::Path,
};

use mpio_drivers::{
    Drivers,
    hints::{DIRECT_WRITE, START_IODEVICE, STRIPING_FACTOR},
};
use mpio_engine::{
    driver::{OpenMode, Original, Storage},
    hints::Hints,
};
use rustix::fs::{CWD, FileType, Mode};

use crate::support::*;

#[test]
fn a_prefix_comes_before_the_hint() {
    let folder = folder();
    for (prefix, driver) in
        [("ufs:", "posix"), ("POSIX:", "posix"), ("stripe:", "stripe"), ("", "nfs")]
    {
        let path = folder.path().join(format!("{driver}:12:30"));
        assert_eq!(open(prefix, &path, CREATE, "mpio_driver=nfs").unwrap().name(), driver);
        assert!(path.exists());
    }
}

#[test]
fn an_unknown_prefix_is_part_of_the_name() {
    let scratch = Scratch::new("");
    scratch.store(b"x");
    assert_eq!(failure(open("tape:", &scratch.path(), READ, "")).kind(), ErrorKind::NotFound);
}

#[test]
fn a_rank_that_joins_late_reaches_the_renamed_file() {
    let scratch = Scratch::new("");
    scratch.store(b"first");
    let first = scratch.open(READ);
    let original = Original { id: first.id(), paths: vec![first.link().unwrap()] };
    let join = |original| Drivers.join(scratch.path().as_os_str(), READ, &hints(""), original);
    fs::rename(scratch.path(), scratch.folder.path().join("old")).unwrap();
    assert_eq!(read(&*join(&original).unwrap(), 0, 9).unwrap(), b"first");
    let elsewhere = Original { paths: Vec::new(), ..original.clone() };
    assert_eq!(failure(join(&elsewhere)).kind(), ErrorKind::NotFound);
    assert_eq!(names_in(scratch.folder.path()), ["old"]);

    scratch.store(b"second");
    assert_eq!(read(&*join(&original).unwrap(), 0, 9).unwrap(), b"first");
    assert_eq!(read(&*join(&elsewhere).unwrap(), 0, 9).unwrap(), b"second");
}

#[test]
fn a_hint_gives_way_where_a_prefix_fails() {
    let plain = Scratch::new("");
    plain.store(b"plain");
    let usual = plain.open(READ).name();
    for (driver, kind) in [("stripe", ErrorKind::NotADirectory), ("lustre", ErrorKind::Unsupported)]
    {
        let hinted = open("", &plain.path(), CREATE, &format!("mpio_driver={driver}"));
        assert_eq!(hinted.unwrap().name(), usual);
        assert_eq!(failure(open(&format!("{driver}:"), &plain.path(), CREATE, "")).kind(), kind);
    }
    failure(open("lustre:", &plain.folder.path().join("new"), CREATE, ""));
    assert_eq!(names_in(plain.folder.path()), ["file"]);

    let striped = Scratch::new("mpio_driver=stripe");
    striped.store(b"striped");
    assert_eq!(open("", &striped.path(), CREATE, "mpio_driver=uring").unwrap().name(), "stripe");
    assert_eq!(failure(open("posix:", &striped.path(), READ, "")).kind(), ErrorKind::IsADirectory);
}

#[test]
fn direct_transfers_choose_a_ring() {
    let file = Scratch::new("direct_write=true").open(CREATE);
    let ring = reported(&*file, DIRECT_WRITE.key()) == "true" && mpio_tests::rings_work();
    assert_eq!(file.name(), if ring { "uring" } else { "posix" });
}

#[test]
fn stripes_that_a_plain_file_lacks_are_not_reported() {
    let scratch = Scratch::new("striping_factor=4;start_iodevice=1");
    let mut hints: Hints = hints(&scratch.hints);
    scratch.open(CREATE).report(&mut hints);
    assert_eq!(
        [STRIPING_FACTOR.key(), START_IODEVICE.key()].map(|key| hints.number(key)),
        [None; 2]
    );
}

#[test]
fn new_files_get_the_hinted_permissions() {
    for (driver, mode) in [("posix", 0o600), ("stripe", 0o700)] {
        let scratch = Scratch::new(&format!("mpio_driver={driver};file_perm=0600"));
        scratch.store(b"x");
        assert_eq!(fs::metadata(scratch.path()).unwrap().mode() & 0o777, mode);
    }
}

#[test]
fn folders_pipes_and_impossible_names_are_refused() {
    let folder = folder();
    let pipe = folder.path().join("pipe");
    rustix::fs::mknodat(CWD, &pipe, FileType::Fifo, Mode::RWXU, 0).unwrap();
    for how in [READ, CREATE, OpenMode { read: false, ..UPDATE }] {
        for prefix in ["", "posix:", "stripe:"] {
            let kind = |path: &Path| failure(open(prefix, path, how, "")).kind();
            assert_eq!(kind(folder.path()), ErrorKind::IsADirectory);
            assert_eq!(kind(&folder.path().join("no/such")), ErrorKind::NotFound);
            for name in ["".into(), "a\0b".into(), folder.path().join("x".repeat(300))] {
                assert_eq!(kind(&name), ErrorKind::InvalidFilename, "{prefix}{name:?}");
            }
        }
        assert_eq!(failure(open("", &pipe, how, "")).kind(), ErrorKind::InvalidFilename);
    }
    assert_eq!(failure(delete(folder.path())).kind(), ErrorKind::IsADirectory);
    assert_eq!(names_in(folder.path()), ["pipe"]);
}

#[test]
fn null_and_full_devices_act_their_parts() {
    for driver in ["posix", "uring", "tokio-uring", "stripe"] {
        let hints = format!("mpio_driver={driver};direct_write=true");
        let null = open("", "/dev/null".as_ref(), CREATE, &hints).unwrap();
        write(&*null, 10, b"gone").and_then(|()| null.set_size(9)).unwrap();
        null.preallocate(9).and_then(|()| null.sync()).and_then(|()| null.close()).unwrap();
        assert_eq!((null.size().unwrap(), read(&*null, 0, 4).unwrap()), (0, vec![]));
        assert!(null.mapping().is_none());

        let full = open("", "/dev/full".as_ref(), UPDATE, &hints).unwrap();
        assert_eq!(failure(write(&*full, 0, b"x")).kind(), ErrorKind::StorageFull);
    }
}

#[test]
fn deleting_a_link_keeps_what_it_leads_to() {
    let scratch = Scratch::new("mpio_driver=stripe");
    scratch.store(b"kept");
    let link = scratch.folder.path().join("link");
    symlink(scratch.path(), &link).unwrap();
    assert_eq!(read(&*open("", &link, READ, "").unwrap(), 0, 9).unwrap(), b"kept");
    failure(delete(&link.join("")));
    delete(&link).unwrap();
    assert_eq!(scratch.contents(), b"kept");
}
