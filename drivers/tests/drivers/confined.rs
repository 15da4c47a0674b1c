//! Drivers under limits that hold for a whole process, each test in a child of its own.

use std::{env, fs, io::ErrorKind, os::unix::fs::MetadataExt, process::Command, thread};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};
use mpio_drivers::hints::STRIPE_BACKEND;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::support::*;

/// Runs the calling test again in a child process, which runs `body`.
fn in_child(body: impl FnOnce()) {
    const MARK: &str = "MPIO_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        // SAFETY: the call takes no pointers. Its signal ends a child that hangs.
        unsafe { libc::alarm(120) };
        return body();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args(["--exact", thread::current().name().unwrap()]).env(MARK, "1").output();
    let output = output.unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("1 passed"), "{}\n{said}", output.status);
}

/// Makes a system call fail on this thread and the threads that it starts.
fn forbid(call: libc::c_long, errno: i32) {
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, call as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ERRNO | errno as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true).unwrap();
    // SAFETY: the kernel copies the program, which outlives the call.
    let code = unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) };
    assert_eq!(code, 0);
}

fn limit(resource: Resource, most: u64) {
    setrlimit(resource, Rlimit { current: Some(most), ..getrlimit(resource) }).unwrap();
}

fn works_without_rings() {
    let data = noise(0, 100_000);
    for hints in
        ["direct_read=true;direct_write=true", "mpio_driver=uring", "mpio_driver=tokio-uring"]
    {
        let scratch = Scratch::new(hints);
        scratch.store(&data);
        assert_eq!(scratch.open(READ).name(), "posix");
        assert!(scratch.contents() == data);
    }
    let striped = Scratch::new("mpio_driver=stripe;mpio_stripe_backend=uring").open(CREATE);
    assert_eq!(reported(&*striped, STRIPE_BACKEND.key()), "posix");
    for prefix in ["uring:", "tokio-uring:"] {
        let path = Scratch::new("");
        let error = failure(open(prefix, &path.path(), CREATE, ""));
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("needs io_uring"), "{error}");
        assert!(!path.path().exists());
    }
}

#[test]
fn without_fallocate_a_file_is_allocated_by_few_writes_that_change_no_byte() {
    in_child(|| {
        let writes = || {
            let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
            counts.lines().find_map(|it| it.strip_prefix("syscw: ")?.parse::<u64>().ok()).unwrap()
        };
        forbid(libc::SYS_fallocate, libc::EOPNOTSUPP);
        let (scratch, mut wanted) = (Scratch::new(""), vec![0; 64 << 20]);
        let file = scratch.open(CREATE);
        for (offset, len) in [(100, 5000), (20 << 20, 777)] {
            wanted[offset..offset + len].copy_from_slice(&noise(1, len));
            write(&*file, offset as u64, &wanted[offset..offset + len]).unwrap();
        }
        let before = writes();
        file.preallocate(64 << 20).unwrap();
        assert_eq!(writes() - before, 5);
        assert!(scratch.contents() == wanted);
        assert!(fs::metadata(scratch.path()).unwrap().blocks() * 512 >= 64 << 20);
    });
}

#[test]
fn files_open_without_statx() {
    in_child(|| {
        forbid(libc::SYS_statx, libc::EPERM);
        let scratch = Scratch::new("");
        scratch.store(b"data");
        assert_eq!(read(&*scratch.open(READ), 0, 9).unwrap(), b"data");
    });
}

#[test]
fn the_thread_of_a_driver_takes_no_signals() {
    if !mpio_tests::rings_work() {
        return;
    }
    let _file = Scratch::new("mpio_driver=tokio-uring").open(CREATE);
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let statuses = tasks.flat_map(|task| fs::read_to_string(task.path().join("status")));
    let ours: Vec<_> = statuses.filter(|status| status.starts_with("Name:\tmpio-")).collect();
    assert!(!ours.is_empty());
    for status in ours {
        let blocked = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        // A thread that has just ended shows no mask.
        let has_ended = status.contains("Threads:\t0");
        assert!(
            has_ended || u64::from_str_radix(blocked, 16).unwrap() >> (libc::SIGUSR1 - 1) & 1 == 1
        );
    }
}

#[test]
fn rings_that_cannot_be_made_give_way_to_posix() {
    in_child(|| {
        forbid(libc::SYS_io_uring_setup, libc::EPERM);
        works_without_rings();
    });
}

#[test]
fn rings_that_cannot_be_entered_give_way_to_posix() {
    in_child(|| {
        forbid(libc::SYS_io_uring_enter, libc::ENOSYS);
        works_without_rings();
    });
}

#[test]
fn a_ring_forbidden_after_the_open_fails_the_call() {
    in_child(|| {
        let file = Scratch::new("mpio_driver=uring").open(CREATE);
        forbid(libc::SYS_io_uring_enter, libc::EPERM);
        for _ in 0..2 {
            assert_eq!(write(&*file, 0, b"x").is_err(), file.name() == "uring");
        }
    });
}

#[test]
fn a_failed_sync_stays_failed() {
    in_child(|| {
        for driver in ["posix", "uring", "stripe"] {
            let file = Scratch::new(&format!("mpio_driver={driver}")).open(CREATE);
            write(&*file, 0, b"x").unwrap();
            thread::scope(|scope| {
                scope.spawn(|| {
                    forbid(libc::SYS_fdatasync, libc::EIO);
                    failure(file.sync())
                });
            });
            assert!(failure(file.sync()).to_string().contains("Input/output error"));
            file.close().unwrap();
        }
    });
}

#[test]
fn a_file_size_limit_is_an_error_and_no_signal() {
    in_child(|| {
        limit(Resource::Fsize, 2 << 20);
        for hints in ["", "mpio_driver=uring;direct_write=true", "mpio_driver=stripe"] {
            let file = Scratch::new(hints).open(CREATE);
            write(&*file, 0, b"fits").unwrap();
            file.reserve(0..8 << 20, 8 << 20);
            for outcome in
                [write(&*file, 8 << 20, b"x"), file.set_size(8 << 20), file.preallocate(8 << 20)]
            {
                assert_eq!(failure(outcome).kind(), ErrorKind::FileTooLarge);
            }
            assert_eq!(read(&*file, 0, 9).unwrap(), b"fits");
        }
    });
}

#[test]
fn a_limit_that_changes_while_the_file_is_open_counts() {
    in_child(|| {
        let file = Scratch::new("").open(CREATE);
        write(&*file, 0, b"x").unwrap();
        limit(Resource::Fsize, 1000);
        assert_eq!(failure(write(&*file, 1000, &[1; 1 << 16])).kind(), ErrorKind::FileTooLarge);
        limit(Resource::Fsize, 2000);
        write(&*file, 1999, b"x").unwrap();
    });
}

#[test]
fn a_striped_file_that_runs_out_of_descriptors_leaves_nothing() {
    in_child(|| {
        let scratch = Scratch::new("mpio_driver=stripe;striping_factor=100");
        limit(Resource::Nofile, 50);
        assert!(failure(scratch.try_open(CREATE)).to_string().contains("Too many open files"));
        assert!(names_in(scratch.folder.path()).is_empty());
    });
}

#[test]
fn an_open_that_is_short_of_descriptors_keeps_none() {
    in_child(|| {
        let count = || names_in("/proc/self/fd".as_ref()).len() as u64;
        for driver in ["uring", "tokio-uring", "stripe"] {
            let scratch = Scratch::new(&format!("mpio_driver={driver}"));
            scratch.store(b"x");
            let before = count();
            for spare in 0..12 {
                limit(Resource::Nofile, before + spare);
                drop(scratch.try_open(UPDATE));
                limit(Resource::Nofile, 100);
                assert_eq!(count(), before, "{driver} with {spare} to spare");
            }
        }
    });
}

#[test]
fn closed_files_leave_no_descriptors() {
    in_child(|| {
        limit(Resource::Nofile, 40);
        for driver in ["posix", "uring", "tokio-uring", "stripe"] {
            let scratch = Scratch::new(&format!("mpio_driver={driver};direct_write=true"));
            (0..50).for_each(|_| scratch.store(&[1; 9000]));
            assert_eq!(scratch.contents(), [1; 9000]);
        }
    });
}
