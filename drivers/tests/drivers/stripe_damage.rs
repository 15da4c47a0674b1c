//! Damage to a striped file is an error that names the part, and never spreads to other files.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::Path,
};

use mpio_drivers::stripe::{adopt, export, inspect};

use crate::{
    stripe::{objects, on_targets, read_all},
    support::*,
};

/// Takes the part to harm, and another part of the same file.
type Harm<'a> = &'a dyn Fn(&Path, &Path);

fn filled(scratch: Scratch) -> Scratch {
    scratch.store(&noise(0, 9000));
    scratch
}

fn inside() -> Scratch {
    filled(Scratch::new("mpio_driver=stripe;striping_unit=1000"))
}

fn shorten(path: &Path, by: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(file.metadata().unwrap().len().saturating_sub(by)).unwrap();
}

fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn assert_refused(scratch: &Scratch, part: &Path, word: &str) {
    let plain = scratch.folder.path().join("plain");
    let opened = [READ, CREATE].map(|how| failure(open("", &scratch.path(), how, "")));
    for error in opened.into_iter().chain([failure(export(&scratch.path(), &plain, false))]) {
        let message = error.to_string();
        assert!(message.contains(part.to_str().unwrap()) && message.contains(word), "{message}");
        assert_eq!(error.kind(), ErrorKind::InvalidData);
    }
    assert!(!plain.exists());
}

#[test]
fn a_faulty_object_is_named() {
    let stranger = inside();
    let harms: [(&str, Harm<'_>); 6] = [
        ("missing", &|object, _| fs::remove_file(object).unwrap()),
        ("cut", &|object, _| shorten(object, 1)),
        ("damaged", &|object, _| shorten(object, u64::MAX)),
        ("checksum", &|object, _| flip(object, 45)),
        ("misplaced", &|object, sibling| _ = fs::copy(sibling, object).unwrap()),
        ("foreign", &|object, _| _ = fs::copy(&objects(&stranger.path())[1], object).unwrap()),
    ];
    for (word, harm) in harms {
        for scratch in [inside(), filled(on_targets())] {
            let objects = objects(&scratch.path());
            harm(&objects[1], &objects[0]);
            assert_refused(&scratch, &objects[1], word);
            let report = inspect(&scratch.path()).unwrap();
            let faulty = report.objects.iter().filter(|object| object.state.is_err());
            assert_eq!(faulty.map(|object| &object.path).collect::<Vec<_>>(), [&objects[1]]);
            assert_eq!(report.size, None);
        }
    }
}

#[test]
fn an_object_cut_while_open_does_not_read_as_zeros() {
    let scratch = inside();
    let (file, object) = (scratch.open(READ), objects(&scratch.path()).remove(1));
    shorten(&object, 500);
    assert!(failure(read(&*file, 0, 9000)).to_string().contains(object.to_str().unwrap()));
}

#[test]
fn a_write_does_not_hide_that_an_object_was_cut() {
    let scratch = inside();
    let (file, object) = (scratch.open(CREATE), objects(&scratch.path()).remove(1));
    write(&*file, 0, &noise(1, 9000)).unwrap();
    shorten(&object, 500);
    for (offset, len) in [(13_000, 10), (12_000, 4000)] {
        assert!(failure(write(&*file, offset, &noise(2, len))).to_string().contains("cut"));
    }
    assert!(failure(file.preallocate(20_000)).to_string().contains("cut"));
    assert_refused(&scratch, &object, "cut");
}

#[test]
fn writing_to_a_removed_object_fails_unless_the_whole_file_is_gone() {
    let scratch = inside();
    let (file, object) = (scratch.open(CREATE), objects(&scratch.path()).remove(1));
    fs::remove_file(&object).unwrap();
    write(&*file, 1000, b"lost").unwrap();
    assert!(failure(file.sync()).to_string().contains(object.to_str().unwrap()));
    delete(&scratch.path()).unwrap();
    write(&*file, 0, b"temporary").and_then(|()| file.close()).unwrap();
}

#[test]
fn a_faulty_record_is_named_and_nothing_is_deleted() {
    let harms: [(&str, Harm<'_>); 4] = [
        ("missing", &|record, _| fs::remove_file(record).unwrap()),
        ("length", &|record, _| shorten(record, 1)),
        ("checksum", &|record, _| flip(record, 33)),
        ("length", &|record, _| {
            File::options().write(true).open(record).unwrap().set_len(1 << 40).unwrap()
        }),
    ];
    for (word, harm) in harms {
        let scratch = inside();
        let (record, objects) = (scratch.path().join("layout"), objects(&scratch.path()));
        harm(&record, &objects[0]);
        assert_refused(&scratch, &record, word);
        failure(delete(&scratch.path()));
        assert!(objects.iter().all(|object| object.exists()));
    }
}

#[test]
fn a_borrowed_record_cannot_delete_the_objects_that_it_names() {
    let (victim, thief) = (filled(on_targets()), filled(on_targets()));
    fs::copy(victim.path().join("layout"), thief.path().join("layout")).unwrap();
    delete(&thief.path()).unwrap();
    assert_eq!(read_all(&victim.path()), noise(0, 9000));
}

#[test]
fn a_copy_of_the_folder_is_read_only_until_it_adopts_the_objects() {
    let scratch = filled(on_targets());
    let (original, copy) = (scratch.path(), scratch.folder.path().join("copy"));
    fs::create_dir(&copy)
        .and_then(|()| fs::copy(original.join("layout"), copy.join("layout")))
        .unwrap();
    for (owner, other) in [(&original, &copy), (&copy, &original)] {
        let message = failure(open("", other, UPDATE, "")).to_string();
        assert!(message.contains("stripe export") && message.contains("stripe adopt"), "{message}");
        assert_eq!(read_all(other), noise(0, 9000));
        open("", owner, UPDATE, "").unwrap();
        adopt(other).unwrap();
    }
}

#[test]
fn delete_passes_over_missing_and_foreign_objects() {
    let scratch = filled(on_targets());
    let objects = objects(&scratch.path());
    fs::remove_file(&objects[0]).unwrap();
    fs::write(&objects[1], "someone else's").unwrap();
    delete(&scratch.path()).unwrap();
    assert_eq!(objects.iter().map(|it| it.exists()).collect::<Vec<_>>(), [false, true, false]);
    assert!(!scratch.path().exists());
}

#[test]
fn delete_refuses_a_folder_that_holds_other_files() {
    let scratch = inside();
    fs::write(scratch.path().join("notes.txt"), "mine").unwrap();
    assert!(failure(delete(&scratch.path())).to_string().contains("notes.txt"));
    assert_eq!(read_all(&scratch.path()), noise(0, 9000));
}

#[test]
fn an_object_that_is_cut_before_the_first_sync_is_an_error() {
    for by in [1, 1500, 3000] {
        let scratch = Scratch::new("mpio_driver=stripe;striping_unit=1000");
        let (writer, slower, reader) =
            (scratch.open(CREATE), scratch.open(UPDATE), scratch.open(READ));
        write(&*slower, 0, &noise(0, 1500)).unwrap();
        write(&*writer, 6000, &noise(1, 4000)).unwrap();
        write(&*slower, 1500, &noise(2, 4500)).unwrap();
        shorten(&objects(&scratch.path())[1], by);
        let reads = [&writer, &reader].map(|file| read(&**file, 0, 10_000).map(drop));
        for outcome in reads.into_iter().chain([write(&*writer, 13_000, b"x"), writer.sync()]) {
            assert!(failure(outcome).to_string().contains("was cut"));
        }
    }
}

#[test]
fn a_file_that_another_rank_has_shrunk_before_the_first_sync_is_sound() {
    let scratch = Scratch::new("mpio_driver=stripe;striping_unit=1000");
    let (writer, other) = (scratch.open(CREATE), scratch.open(UPDATE));
    write(&*writer, 0, &noise(0, 9000)).unwrap();
    other.set_size(1500).unwrap();
    write(&*writer, 1500, b"x").unwrap();
    writer.close().unwrap();
    assert_eq!(scratch.contents(), [&noise(0, 9000)[..1500], b"x"].concat());
}
