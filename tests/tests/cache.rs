//! Where `mpio` unpacks its libraries, and which folders it refuses.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use mpio_tests::{Job, mpio, source};
use tempfile::TempDir;

/// A user's folders. They are not among the build's, whose path the cache might refuse.
struct User(TempDir);

impl User {
    fn new() -> Self {
        let user = Self(TempDir::new().unwrap());
        for (folder, mode) in [("", 0o700), ("home", 0o700), ("tmp", 0o1777)] {
            user.make(folder, mode);
        }
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn make(&self, name: &str, mode: u32) {
        fs::create_dir_all(self.path(name)).unwrap();
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn mpio(&self, home: &str) -> Job {
        let job = Job::plain(mpio()).env("XDG_CACHE_HOME", "").env("XDG_RUNTIME_DIR", "");
        job.env("HOME", self.path(home)).env("TMPDIR", self.path("tmp"))
    }

    /// A library that ranks are given.
    fn library(&self, home: &str) -> PathBuf {
        let outcome = self.mpio(home).args(["run", "printenv", "LD_PRELOAD"]).run();
        assert_eq!(outcome.stderr, "");
        outcome.stdout.split(':').find(|it| it.ends_with("libmpi.so.12")).unwrap().into()
    }

    fn compile(&self, home: &str) -> (PathBuf, String) {
        let job = self.mpio(home).arg("cc").arg(source("tools/project/hello.c"));
        let outcome = job.arg("-o").arg(self.path("hello")).run().expect_success();
        (self.path("hello"), outcome.stderr)
    }

    fn run(&self, home: &str, program: &Path) -> String {
        self.mpio(home).args(["run", "-n", "2"]).arg(program).run().expect_success().stdout
    }
}

#[test]
fn a_program_runs_by_itself_and_by_the_launcher_after_the_cache_is_cleaned() {
    let user = User::new();
    let (program, _) = user.compile("home");
    assert_eq!(Job::plain(&program).run().expect_success().stdout, "1 on mpio\n");
    assert_eq!(user.path("home/.cache/mpio").metadata().unwrap().permissions().mode(), 0o40700);

    fs::remove_dir_all(user.path("home/.cache")).unwrap();
    user.make("elsewhere", 0o700);
    assert_eq!(user.run("elsewhere", &program), "2 on mpio\n");
}

#[test]
fn missing_and_truncated_files_come_back() {
    let user = User::new();
    let library = user.library("home");
    let whole = fs::read(&library).unwrap();
    fs::write(&library, "").unwrap();
    let real = library.with_file_name("../libmpi.so.12");
    fs::remove_file(&real).unwrap();
    assert!(fs::read(user.library("home")).unwrap() == whole && real.exists());
}

#[test]
fn first_uses_may_coincide() {
    let user = User::new();
    let jobs: Vec<_> = (0..8).map(|_| user.mpio("home").args(["over", "true"]).start()).collect();
    for job in jobs {
        assert_eq!(job.wait().expect_success().stderr, "");
    }
    assert_eq!(fs::read_dir(user.path("tmp")).unwrap().count(), 0);
}

#[test]
fn without_a_home_a_program_does_not_remember_the_temporary_folder() {
    let user = User::new();
    let (program, warning) = user.compile("absent");
    assert!(warning.contains("mpio run"), "{warning}");
    let bytes = fs::read(&program).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains(user.path("tmp").to_str().unwrap()));
    assert_eq!(user.run("absent", &program), "2 on mpio\n");
    assert!(!user.path("absent").exists());
}

#[test]
fn folders_that_others_can_change_or_the_loader_cannot_name_are_passed_over() {
    let user = User::new();
    user.make("open", 0o777);
    user.make("inner/.cache/mpio", 0o770);
    user.make("linked/.cache", 0o700);
    symlink(user.path("home"), user.path("linked/.cache/mpio")).unwrap();
    user.make("a blank", 0o700);
    for home in ["open", "inner", "linked", "a blank"] {
        assert!(user.library(home).starts_with(user.path("tmp")), "{home}");
    }
}

#[test]
fn a_start_leaves_the_unpacking_to_the_process_that_is_at_it() {
    let user = User::new();
    let library = user.library("home");
    let (whole, aside) = (library.metadata().unwrap().ino(), user.path("aside"));
    let lock = fs::File::create(library.ancestors().nth(3).unwrap().join("lock")).unwrap();
    lock.lock().unwrap();
    fs::rename(&library, &aside).unwrap();

    let job = user.mpio("home").args(["over", "true"]).start();
    let descriptors = format!("/proc/{}/fd", job.pid().as_raw_nonzero());
    let is_lock = |link: PathBuf| fs::read_link(link).is_ok_and(|file| file.ends_with("lock"));
    while !fs::read_dir(&descriptors).unwrap().flatten().any(|entry| is_lock(entry.path())) {
        assert!(!library.exists(), "it has unpacked the file too");
    }
    fs::hard_link(&aside, &library).unwrap();
    job.wait().expect_success();
    assert_eq!(library.metadata().unwrap().ino(), whole);
}
