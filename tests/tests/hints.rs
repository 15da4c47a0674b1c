//! Hints as users give them: in an info object, in `MPIO_HINTS` and in a `ROMIO_HINTS` file.

use mpio_tests::{Job, Mpi, Outcome};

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
