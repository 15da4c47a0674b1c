//! `mpio stripe`, as a user types it.

use std::{fs, path::Path};

use mpio_tests::{Job, mpio, scratch};

fn stripe(folder: &Path, words: &str) -> Job {
    let words = words.split(' ').map(|word| word.replace('@', &format!("{}/", folder.display())));
    Job::plain(mpio()).arg("stripe").args(words)
}

#[test]
fn a_file_goes_in_and_out_with_flags_before_hints() {
    let (folder, data) = (scratch(), "0123456789".repeat(1000));
    let at = folder.path();
    fs::write(at.join("plain"), &data).unwrap();
    let import = stripe(at, "import @plain stripe:@striped --unit 1k");
    import.hint("striping_unit", "7").hint("striping_factor", "3").run().expect_success();

    let info = stripe(at, "info @striped").run().expect_success().stdout;
    let words = info.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("size 10000 striping_unit 1024 striping_factor 3"), "{info}");
    stripe(at, "check @striped").run().expect_success();
    stripe(at, "export @striped @copy").run().expect_success();
    assert_eq!(fs::read_to_string(at.join("copy")).unwrap(), data);
}

#[test]
fn mistakes_and_damage_are_named() {
    let folder = scratch();
    let at = folder.path();
    fs::write(at.join("plain"), "mine").unwrap();
    stripe(at, "import @plain @striped --factor many").run().expect_failure(&["many"]);
    stripe(at, "import @absent @striped").run().expect_failure(&["absent"]);
    stripe(at, "info @plain").run().expect_failure(&["not a striped file"]);
    stripe(at, "import @plain @striped --factor 1").run().expect_success();
    stripe(at, "import @plain @striped").run().expect_failure(&["exists"]);
    stripe(at, "export @striped @plain").run().expect_failure(&["--force"]);

    let parts = fs::read_dir(at.join("striped")).unwrap().map(|entry| entry.unwrap().path());
    let object = parts.into_iter().find(|part| !part.ends_with("layout")).unwrap();
    fs::remove_file(&object).unwrap();
    for command in ["check @striped", "info @striped", "export --force @striped @plain"] {
        stripe(at, command).run().expect_failure(&[object.to_str().unwrap(), "missing"]);
    }
    assert_eq!(fs::read_to_string(at.join("plain")).unwrap(), "mine");
}
