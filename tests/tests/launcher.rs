//! `mpio run`: arguments, streams, signals and exit statuses, with shell scripts as ranks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use mpio_tests::{Job, Mpi, mpio, source};
use rustix::process::{Signal, kill_process};

fn script(ranks: usize, text: &str) -> Job {
    Job::new(Mpi::Core, ranks, "sh").args(["-c", text]).seconds(30)
}

/// A shell that has the command as `$0`.
fn shell(text: &str) -> Job {
    Job::plain("sh").args(["-c", text]).arg(mpio()).seconds(30)
}

#[test]
fn arguments_reach_the_program_unchanged() {
    let job = Job::plain(mpio()).args(["run", "-np", "1", "printf", "[%s]", "-n", "--", "--help"]);
    let outcome = job.args(["", "a b"]).arg(OsStr::from_bytes(b"\xff")).run().expect_success();
    assert_eq!(outcome.stdout, "[-n][--][--help][][a b][\u{fffd}]");
}

#[test]
fn bad_command_lines_are_explained() {
    for count in ["0", "-3", "1025", "two"] {
        Job::plain(mpio()).args(["run", "-n", count, "true"]).run().expect_failure(&[count]);
    }
    Job::plain(mpio()).args(["run", "-n", "2"]).run().expect_failure(&["PROGRAM"]);
    for subcommand in ["run", "over"] {
        let outcome = Job::plain(mpio()).args([subcommand, "./absent"]).run();
        assert_eq!(outcome.expect_failure(&["./absent", "No such file"]).status.code(), Some(127));
    }
}

#[test]
fn only_rank_0_gets_input() {
    let outcome = script(3, "sed s/^/$MPIO_RANK/").input("a\nb\n").run().expect_success();
    assert_eq!(outcome.stdout, "0a\n0b\n");
}

#[test]
fn lines_of_different_ranks_do_not_mix() {
    let outcome = script(4, "seq 100000 120000; echo last >&2").run().expect_success();
    assert_eq!(outcome.stdout.lines().count(), 4 * 20001);
    assert!(outcome.stdout.lines().all(|line| line.len() == 6));
    assert_eq!(outcome.stderr, "last\n".repeat(4));
}

#[test]
fn a_prompt_appears_and_user_signals_reach_the_ranks() {
    let text = "trap 'echo got; exit 0' USR1; printf 'ready? '; while :; do sleep 20 & wait; done";
    let mut job = script(2, text).start();
    job.await_output(|output| output == "ready? ready? ");
    kill_process(job.pid(), Signal::USR1).unwrap();
    assert_eq!(job.wait().expect_success().stdout.matches("got").count(), 2);
}

#[test]
fn the_first_failure_is_the_status() {
    let outcome = script(3, "[ $MPIO_RANK = 1 ] && exit 7; sleep 100").run();
    let outcome = outcome.expect_failure(&["rank 1 exited with status 7"]);
    assert_eq!((outcome.status.code(), outcome.stderr.lines().count()), (Some(7), 1));
}

#[test]
fn a_reader_that_leaves_ends_the_job() {
    assert_eq!(shell(r#""$0" run -n 2 yes | head -n 1"#).run().stdout, "y\n");
}

#[test]
fn a_slow_reader_gets_everything() {
    let outcome = shell(r#""$0" run -n 2 seq 12000 | (sleep 2; wc -l)"#).run().expect_success();
    assert_eq!(outcome.stdout.trim(), "24000");
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    shell(r#""$0" run echo lost >/dev/full"#).run().expect_failure(&["No space left"]);
}

#[test]
fn a_leftover_process_does_not_hold_the_launcher() {
    assert_eq!(script(2, "sleep 100 & echo done").run().expect_success().stdout, "done\ndone\n");
}

#[test]
fn ranks_may_outnumber_the_users_descriptors_and_keep_that_limit() {
    let outcome = shell(r#"ulimit -Sn 32; "$0" run -n 40 sh -c 'ulimit -Sn'"#).run();
    assert_eq!(outcome.expect_success().stdout, "32\n".repeat(40));
}

#[test]
fn the_users_preloads_come_first_unless_they_are_an_mpi() {
    let job = Job::plain(mpio()).args(["over", "printenv", "LD_PRELOAD"]);
    let stdout = job.env("LD_PRELOAD", "libm.so.6 /absent/libmpi.so.40").run().stdout;
    assert!(stdout.starts_with("libm.so.6:/"), "{stdout}");
    assert!(stdout.ends_with("/libmpio_overlay.so:/absent/libmpi.so.40\n"), "{stdout}");
}

#[test]
fn env_does_not_take_mpio_out_of_the_preloads() {
    for (subcommand, library) in [("run", "/libmpi.so.12"), ("over", "/libmpio_overlay.so")] {
        let words = ["nice", "env", "A=1", "LD_PRELOAD=libm.so.6", "printenv", "LD_PRELOAD"];
        let stdout = Job::plain(mpio()).arg(subcommand).args(words).run().expect_success().stdout;
        assert!(stdout.starts_with("libm.so.6:/") && stdout.contains(library), "{stdout}");
    }
}

#[cfg(feature = "peers")]
#[test]
fn a_script_that_replaces_the_preloads_fails_the_job_with_the_reason() {
    use mpio_tests::Host;
    for host in [Host::Mpich, Host::Debian] {
        let program = Mpi::Alone(host).compile("tools/project/hello.c").path;
        let job = Job::new(Mpi::Core, 2, "env").arg("LD_PRELOAD=libm.so.6").arg(&program);
        assert_eq!(job.run().expect_success().stdout, "2 on mpio\n");
        let job = script(2, "LD_PRELOAD=libm.so.6 exec $0").arg(&program);
        job.run().expect_failure(&["replaced LD_PRELOAD"]);
    }
}

#[test]
fn every_command_has_help_with_examples() {
    for words in ["", "run", "over", "cc", "c++", "hints", "install", "completions"] {
        let outcome = Job::plain(mpio()).args(words.split_whitespace()).arg("--help").run();
        assert!(outcome.expect_success().stdout.contains("Examples:\n  "), "{words}");
    }
    let version = Job::plain(mpio()).arg("--version").run().expect_success().stdout;
    assert_eq!(version, format!("mpio {}\n", mpio_version::VERSION));
    let head = Job::plain("git").arg("-C").arg(source("")).args(["rev-parse", "HEAD"]).run();
    assert!(!source("../.git").exists() || version.contains(&head.stdout[..7]), "{head}");
    let script = Job::plain(mpio()).args(["completions", "bash"]).run().expect_success().stdout;
    assert!(script.contains("--prefix") && script.contains("complete -F"));
}

#[test]
fn hints_shows_what_the_environment_sets_and_gets_wrong() {
    let job = Job::plain(mpio()).arg("hints").hint("cb_buffer_size", "4k").hint("cb_nodes", "x");
    let outcome = job.run().expect_success();
    assert!(outcome.stdout.contains("sets it to 4096."), "{outcome}");
    assert!(outcome.stderr.contains("cb_nodes=\"x\""), "{outcome}");
}
