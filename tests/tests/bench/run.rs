//! `mpio-bench run`.

use mpio_tests::{Job, Mpi, command};

use crate::{assert_has, bench, has_scratch_file, interrupt, json, names_in, points, read};

/// All the patterns. Those with a call for each small record get a small size.
pub const PATTERNS: [&str; 2] = [
    "--size 4m --compute 1ms --pattern contiguous,records,block3d,halo,cyclic,mesh,sieve,\
     external32,durable,background,ior,tiles,file-per-process",
    "--size 32k --pattern shared,ordered",
];

#[test]
fn bare_it_prints_bandwidths_and_their_conditions() {
    let outcome = bench("").env("PATH", "").run().expect_success();
    let parts =
        ["block3d", "Machine", "File system", "warm", "not timed", "verified", "mpio_driver="];
    assert_has(&outcome.stdout, &parts);
    assert_has(&outcome.stdout, &["MiB/s", "median", "\nwrite ", "\nread "]);
    assert_eq!((&*outcome.stderr, names_in(&outcome.path("")).len()), ("", 0));
}

#[test]
fn every_pattern_verifies() {
    let found = PATTERNS.map(|patterns| points(bench(&format!("sweep -n 1,3 -r 1 {patterns}"))));
    assert_eq!(found.concat().len(), 2 * 15);
}

#[test]
fn shapes_set_the_bytes_and_the_calls() {
    let ior = points(bench("run -r 1 -n 3 -p ior --block 64k --transfer 16k --segments 5"));
    assert_eq!(ior[0]["bytes"], 3 * 5 * 65536);
    let tiles = points(bench("run -r 1 -n 6 -p tiles --block 800 --ghost 3 --size 50000"));
    assert_eq!(tiles[0]["bytes"], 48000);
    let alone = bench("run -r 1 -s 1m --independent --explain").run().expect_success().stderr;
    assert!(alone.contains("write: ") && !alone.contains("collective write"), "{alone}");
}

#[test]
fn results_hold_the_spread_and_the_hints_in_effect() {
    for size in ["4m", "4M", "4MiB", "4194304"] {
        let job = bench(&format!(
            "run -n 2 -r 3 --size {size} --hint CB_buffer_size={size} --driver nfs"
        ));
        let point = &points(job)[0];
        assert_eq!(point["bytes"], 4 << 20);
        assert_eq!(point["effective_hints"]["cb_buffer_size"], "4194304");
        assert_eq!(point["effective_hints"]["mpio_driver"], "nfs");
        let times = point["seconds"]["read"].as_array().unwrap();
        let mut rates: Vec<_> = times.iter().map(|time| 4.0 / time.as_f64().unwrap()).collect();
        rates.sort_by(f64::total_cmp);
        for (name, rate) in ["min", "median", "max"].into_iter().zip(rates) {
            assert!((point["mib_per_s"]["read"][name].as_f64().unwrap() / rate - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn the_profile_says_which_aggregator_wrote_what() {
    let hints = "--hint cb_nodes=2 --hint mpio_file_domains=even --hint romio_cb_write=enable";
    let point = &points(bench(&format!("run -n 4 -s 4m -r 1 {hints}")))[0];
    let halves =
        r#"{"0": [{"start": 0, "end": 2097152}], "1": [{"start": 2097152, "end": 4194304}]}"#;
    assert_eq!(point["profile"]["write"]["parts"], json(halves));
    assert!(point["profile"]["write"]["phases"]["io"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_striped_file_runs_cold_and_synced_and_leaves_no_object() {
    let targets = mpio_tests::scratch();
    let hint = format!("--hint=mpio_stripe_targets={}", targets.path().display());
    let outcome =
        bench("run -r 1 -s 4m --driver stripe --cold --sync").arg(hint).run().expect_success();
    assert_has(&outcome.stdout, &["cold", "Sync         timed", "mpio_driver=stripe"]);
    assert_eq!(names_in(targets.path()), [""; 0]);
}

#[test]
fn a_corrupted_byte_fails_the_run() {
    let shim = Mpi::Core.compile_with("bench/corrupt.c", &["-shared", "-fPIC"]).path;
    for (pattern, place, byte, said) in [
        ("block3d", "file", "1048575", "byte 1048568"),
        ("block3d", "file", "1048576", "1048577 bytes instead of 1048576"),
        ("external32", "file", "0", "verification of the file failed"),
        ("shared", "file", "256", "verification of the file failed"),
        ("file-per-process --transfer 4k", "file", "8", "verification of the file failed"),
        ("cyclic", "memory", "8", "byte 16"),
        ("halo", "memory", "0", "ghost cell"),
    ] {
        let job = bench(&format!("run -n 2 -s 1m -p {pattern}")).env("LD_PRELOAD", &shim);
        let outcome =
            job.env("CORRUPT", place).env("CORRUPT_AT", byte).run().expect_failure(&[said]);
        assert_eq!((&*outcome.stdout, names_in(&outcome.path("")).len()), ("", 0));
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (words, said) in [
        ("--pattern blok3d", "nearest name is block3d"),
        ("--hint cb_bufer_size=1m", "nearest name is cb_buffer_size"),
        ("--hint cb_nodes", "NAME=VALUE"),
        ("--hint cb_nodes=0", "expected a number from 1"),
        ("--hint cb_nodes=1,2", "`sweep` takes lists"),
        ("--driver ring", "one of automatic, posix"),
        ("--size 4x", "such as 4m"),
        ("--size 1k -n 2", "at least 512KiB"),
        ("--size 1000000t", "will not fit the disk"),
        ("--block 12", "multiple of 8"),
        ("--block 16000000t", "less than 16GiB"),
        ("--pattern cyclic --ghost 1", "--ghost does not apply to cyclic"),
        ("--pattern ior --block 1m --transfer 3k", "multiple of --transfer"),
        ("--pattern ior --size 8m --segments 2", "either --size or --segments"),
        ("--mpi missing", "is no folder"),
        ("-n 0", "not in 1.."),
        ("-n 2000 -p cyclic", "at most 1024"),
        ("--dir missing", "missing"),
        ("--output missing/r.json", "cannot write"),
        ("--hints-file missing", "missing"),
        ("--library ompio", "needs Open MPI"),
    ] {
        let outcome =
            bench("run").args(words.split(' ')).env("PATH", "").run().expect_failure(&[said]);
        assert_eq!(names_in(&outcome.path("")), [""; 0]);
    }
}

#[test]
fn a_hints_file_from_windows_reads_the_same() {
    let text = "\u{feff}# mine\r\n\r\nCB_BUFFER_SIZE\t4M # large\r\ncb_nodes 2\r\n";
    let point =
        &points(bench("run -r 1 -s 1m --hints-file h --hint cb_nodes=1").file("h", text))[0];
    assert_eq!(point["hints"], json(r#"{"cb_buffer_size": "4194304", "cb_nodes": "1"}"#));
    bench("run --hints-file h")
        .file("h", "cb_node 2")
        .run()
        .expect_failure(&["nearest name is cb_nodes"]);
}

#[test]
fn ctrl_c_removes_the_scratch_and_nothing_of_the_users() {
    let words = "run -s 1m -p background --compute 100s";
    let as_ranks = Job::new(Mpi::Core, 2, command("mpio-bench")).args(words.split(' '));
    for job in [bench(words), as_ranks] {
        let outcome = interrupt(job.file("data", "mine").start(), has_scratch_file);
        assert_eq!(outcome.status.code(), Some(130), "{outcome}");
        assert_eq!(names_in(&outcome.path("")), ["data"]);
        assert_eq!(read(&outcome, "data"), "mine");
    }
}

#[test]
fn under_a_launcher_it_uses_the_ranks_of_the_job() {
    let job = |words: &str| Job::new(Mpi::Core, 3, command("mpio-bench")).args(words.split(' '));
    let found = points(job("sweep -s 3m -r 2 --hint cb_nodes=1,2"));
    assert_eq!((found.len(), &found[1]["ranks"]), (2, &json("3")));
    assert!(found[1]["profile"].is_object());
    job("run -n 2").run().expect_failure(&["has set the ranks to 3"]);
}
