//! Hints as users give them: in an info object, in `MPIO_HINTS` in a `ROMIO_HINTS` file and in a
//! site's file.

use std::{fs, os::unix::fs::symlink, path::Path};

use mpio_tests::{Job, Mpi, Outcome, mpio, scratch};
use tempfile::TempDir;

const KEYS: [&str; 3] = ["cb_buffer_size", "romio_cb_write", "ind_rd_buffer_size"];

/// Three ranks that open a file with this info, and later one rank that opens another.
fn job(info: &str) -> Job {
    Mpi::Core.compile("staged/show_hints.c").job(3).arg(info).args(KEYS)
}

fn with_file(job: Job, text: impl AsRef<[u8]>) -> Job {
    job.file("hints", text).env("ROMIO_HINTS", "hints")
}

fn values(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().filter_map(|line| Some(line.split_once('=')?.1)).collect()
}

#[track_caller]
fn expect_one_warning(job: Job, name: &str) -> Outcome {
    let outcome = job.run().expect_mpio();
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome}");
    assert!(outcome.stderr.contains(name), "{outcome}");
    outcome
}

#[test]
fn info_beats_the_variable_which_beats_the_file() {
    let job =
        job("cb_buffer_size=1000").hint("cb_buffer_size", "2").hint("romio_cb_write", "enable");
    let file = "cb_buffer_size 3\nromio_cb_write disable\nind_rd_buffer_size 4000\n";
    let outcome = with_file(job, file).run().expect_mpio();
    assert_eq!(values(&outcome), ["1000", "enable", "4000"]);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_hints_file_reads_the_same_however_it_was_saved() {
    let clean = "cb_buffer_size 4096\nromio_cb_write enable\nind_rd_buffer_size 8192\n";
    let saved = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\t \t").replace('\n', " \n\n  "),
        clean.to_uppercase(),
        format!("# tuned by hand\n\n{}", clean.trim_end()),
        clean.replace("4096", "4KiB").replace("8192", "8k # for the mesh"),
        format!("{clean}cb_buffer_size 1\n"),
        format!("{}{clean}", "# ROMIO would read 4096 bytes of this\n".repeat(200)),
    ];
    for text in saved {
        let outcome = with_file(job(""), &text).run().expect_mpio();
        assert_eq!(values(&outcome), ["4096", "enable", "8192"], "{text:?}");
        assert_eq!(outcome.stderr, "", "{text:?}");
    }
}

#[test]
fn a_malformed_hint_gets_one_warning_for_the_job_and_spares_the_others() {
    let defaults = job("romio_cb_write=enable").run().expect_mpio();
    let sources = [
        job("cb_buffer_size=lots romio_cb_write=enable"),
        job("cb_buffer_size=99999999999999999999 romio_cb_write=enable"),
        job("").hint("cb_buffer_size", "-8").hint("romio_cb_write", "enable"),
        job("").env("MPIO_HINTS", "cb_buffer_size;romio_cb_write=enable"),
        with_file(job(""), "cb_buffer_size 0\nromio_cb_write enable\n"),
    ];
    for job in sources {
        assert_eq!(values(&expect_one_warning(job, "cb_buffer_size")), values(&defaults));
    }
}

#[test]
fn another_librarys_hint_gets_no_warning() {
    assert_eq!(job("nc_header_align_size=512").run().expect_mpio().stderr, "");
}

#[test]
fn a_hint_that_the_storage_does_not_honour_is_explained() {
    let explained = |info| job(info).env("MPIO_EXPLAIN", "1").run().expect_mpio().stderr;
    for (info, line) in [
        ("striping_factor=4", "striping_factor=4 is not honoured: this storage has no such"),
        ("overstriping_ratio=2", "overstriping_ratio=2 is not honoured"),
        (
            "romio_lustre_cb_lock_ahead_write=1",
            "write=enable is not honoured: this storage has no lock-ahead",
        ),
        ("cray_cb_write_lock_mode=1", "mode=1 is not honoured: a group lock"),
    ] {
        assert!(explained(info).contains(line), "{}", explained(info));
    }
    let striped =
        job("striping_factor=3 striping_unit=4k direct_read=false").hint("mpio_driver", "stripe");
    let met =
        striped.env("CHECK_STRIPE", mpio()).env("MPIO_EXPLAIN", "1").run().expect_mpio().stderr;
    assert!(!met.contains("ignored"), "{met}");
}

#[test]
fn a_hints_file_that_cannot_be_read_gets_one_warning() {
    expect_one_warning(job("").env("ROMIO_HINTS", "mislaid"), "mislaid");
    expect_one_warning(job("").env("ROMIO_HINTS", "/dev/zero"), "/dev/zero");
}

#[test]
fn a_hints_file_in_utf16_reads_the_same() {
    let utf16 = "\u{feff}cb_buffer_size 4k\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let outcome = with_file(job(""), utf16.collect::<Vec<_>>()).run().expect_mpio();
    assert!(outcome.stdout.contains("cb_buffer_size=4096\n") && outcome.stderr.is_empty());
}

#[test]
fn crays_variable_gives_a_file_the_hints_of_the_first_pattern_that_matches() {
    let cray = |job: Job, text: &str| {
        with_file(job, "ind_rd_buffer_size 1\n").env("MPICH_MPIIO_HINTS", text)
    };
    let rest = "romio_cb_write=enable:ind_rd_buffer_size=8k";
    for text in [
        format!("*:cb_buffer_size=4096:{rest}"),
        format!("*.nc:cb_buffer_size=1,\n d[a-c]?a:cb_buffer_size=4k:{rest},*:cb_buffer_size=2"),
        format!(
            "ufs:x:cb_nodes=1,data:cb_config_list=#a:0,*:2#:cray_cb_nodes_multiplier=2:cb_buffer_size=4k:{rest}"
        ),
    ] {
        let outcome = cray(job(""), &text).run().expect_mpio();
        assert_eq!(
            (values(&outcome), &*outcome.stderr),
            (vec!["4096", "enable", "8192"], ""),
            "{text}"
        );
    }
    let stronger = job("cb_buffer_size=1000").hint("romio_cb_write", "disable");
    let outcome = cray(stronger, &format!("*:cb_buffer_size=2:{rest}")).run().expect_mpio();
    assert_eq!(values(&outcome), ["1000", "disable", "8192"]);
    expect_one_warning(cray(job(""), "cb_nodes=2"), "MPICH_MPIIO_HINTS");
}

#[test]
fn romios_variable_prints_the_hints_once_for_each_open() {
    let outcome = job("cb_buffer_size=4k").env("ROMIO_PRINT_HINTS", "1").run().expect_mpio();
    let line = "key = cb_buffer_size            value = 4096      \n";
    assert_eq!(outcome.stdout.matches(line).count(), 1, "{outcome}");
}

#[test]
fn crays_patterns_match_the_absolute_path_of_a_relative_name() {
    let folder = scratch();
    let text =
        format!("/elsewhere/*:cb_buffer_size=1,{}/*:cb_buffer_size=4k", folder.path().display());
    let outcome = job("").in_folder(folder).env("MPICH_MPIIO_HINTS", text).run().expect_mpio();
    assert_eq!(values(&outcome)[0], "4096");
}

fn with_site(job: Job, text: impl AsRef<[u8]>) -> Job {
    job.file("site.toml", text).env("MPIO_SITE_FILE", "site.toml")
}

#[test]
fn a_site_gives_hints_by_mount_and_the_user_adds_to_them() {
    let (disk, memory) = (scratch(), TempDir::new_in("/dev/shm").unwrap());
    let site = format!(
        "romio_cb_write = 'enable'\n\
         ['/dev']\ncb_buffer_size = 1\nind_rd_buffer_size = '2k'\n\
         ['/dev/sh']\nind_rd_buffer_size = 3\n\
         ['/dev/shm/']\ncb_buffer_size = 4_000\n\
         [{:?}]\ncb_buffer_size = '5k'\nind_rd_buffer_size = 6\n",
        disk.path()
    );
    let on_disk = with_site(job("").in_folder(disk), &site).run().expect_mpio();
    assert_eq!((values(&on_disk), &*on_disk.stderr), (vec!["5120", "enable", "6"], ""));
    let in_memory = with_site(job("").in_folder(memory), &site).run().expect_mpio();
    assert_eq!(values(&in_memory), ["4000", "enable", "2048"]);

    // A link counts where it leads, and the user's file wins only where it speaks.
    symlink(in_memory.path("target"), on_disk.path("link")).unwrap();
    fs::write(in_memory.path("target"), "").unwrap();
    fs::rename(on_disk.path("link"), on_disk.path("data")).unwrap();
    let linked = with_site(job("").in_folder(on_disk.folder), &site);
    let outcome = with_file(linked, "ind_rd_buffer_size 7\n").run().expect_mpio();
    assert_eq!(values(&outcome), ["4000", "enable", "7"]);
}

#[test]
fn a_sites_file_reads_the_same_however_it_was_saved() {
    let clean = "cb_buffer_size = 4096\n[\"/\"]\nromio_cb_write = \"enable\"\n";
    let saved = [
        clean.replace('\n', "\r\n\r\n"),
        format!("\u{feff}# for all\n{clean}"),
        clean.replace(' ', "\t").to_uppercase(),
    ];
    for text in saved {
        let outcome = with_site(job(""), &text).run().expect_mpio();
        assert_eq!(
            (&values(&outcome)[..2], &*outcome.stderr),
            (&["4096", "enable"][..], ""),
            "{text:?}"
        );
    }
}

#[test]
fn a_mistake_in_a_sites_file_names_its_line_and_the_job_goes_on() {
    for (mistake, spares_the_rest) in [
        ("cb_nodes = 'many'", true),
        ("cb_nodez = 2", true),
        ("cb_nodes = [2]", true),
        ("['scratch']", true),
        ("cb_nodes 2", false),
        ("['/scratch'", false),
    ] {
        let job = with_site(job(""), format!("cb_buffer_size = 4096\n\n{mistake}\n"));
        let outcome = expect_one_warning(job, "line 3 of \"site.toml\"");
        assert_eq!(values(&outcome)[0] == "4096", spares_the_rest, "{outcome}");
    }
    expect_one_warning(job("").env("MPIO_SITE_FILE", "mislaid"), "mislaid");
}

#[test]
fn the_doctor_says_where_each_hint_came_from_and_leaves_no_file() {
    let job = Job::new(Mpi::Core, 3, mpio()).args(["doctor", "out.h5"]).file("out.h5", "precious");
    let job = job.hint("cb_nodes", "many").hint("mpio_ranks_per_node", "2");
    let job = job.env("MPICH_MPIIO_HINTS", "*.h5:romio_cb_write=enable");
    let outcome = with_site(job, "['/']\ncb_buffer_size = '64k'").run().expect_success();
    for (start, rest) in [
        ("MPI:", "mpio's own"),
        ("Ranks and nodes:", "3 on 2"),
        ("Driver:", "posix"),
        ("Trial:", "768000 bytes"),
        ("  cb_buffer_size ", "from \"site.toml\" for \"/\""),
        ("  romio_cb_write ", "from MPICH_MPIIO_HINTS"),
        ("  romio_cb_read ", "the default"),
        ("  - ", "cb_nodes=\"many\""),
    ] {
        let lines = outcome.stdout.lines().filter(|it| it.starts_with(start) && it.contains(rest));
        assert_eq!(lines.count(), 1, "{start} {rest}: {outcome}");
    }
    assert_eq!(fs::read(outcome.path("out.h5")).unwrap(), b"precious");
    assert_eq!(fs::read_dir(&outcome.folder).unwrap().count(), 2);
}

#[test]
fn the_doctor_fails_where_it_cannot_write() {
    let outcome = Job::plain(mpio()).arg("doctor").arg(Path::new("absent/out")).run();
    let outcome = outcome.expect_failure(&["the trial has failed", "absent"]);
    assert!(outcome.stdout.contains("Hints:"), "{outcome}");
}
