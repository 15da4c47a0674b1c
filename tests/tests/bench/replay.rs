//! `--replay` in `run`, `sweep`, `tune` and `simulate`.

use std::fs;

use mpio_tests::Mpi;

use crate::{
    assert_has, bench, json, names_in, points, read,
    recording::{after, assert_replay_is_the_same, every_call, habit, record},
};

#[test]
fn a_replay_makes_the_same_calls_and_leaves_the_recorded_files_alone() {
    let recorded = record(every_call(Mpi::Core));
    fs::write(recorded.path("arrays"), "mine").unwrap();
    fs::remove_file(recorded.path("input")).unwrap();
    let outcome = assert_replay_is_the_same(recorded);
    assert_eq!(read(&outcome, "arrays"), "mine");
    assert_eq!(names_in(&outcome.path("")), ["again", "alone", "arrays", "log", "rec"]);
}

#[test]
fn a_replay_of_the_yardstick_makes_the_same_calls() {
    let yardstick = Mpi::Core.compile("../benches/yardstick/yardstick.c");
    for workload in ["halo", "mesh", "external32"] {
        assert_replay_is_the_same(record(yardstick.job(2).args([workload, "data", "1"])));
    }
}

#[test]
fn a_replay_is_not_recorded_over_its_own_recording() {
    let recorded = record(habit("interleaved cured"));
    let before = names_in(&recorded.path("rec"));
    let outcome = record(bench("run --replay ./rec/ -r 1").in_folder(recorded.folder));
    assert_eq!(names_in(&outcome.path("rec")), before);
}

#[test]
fn a_sweep_varies_the_hints_of_a_replay_and_has_a_page() {
    let recorded = record(habit("harmful-hint faulty"));
    let words = "sweep --replay rec -r 1 --hint cb_buffer_size=default,1m -o r.json";
    let outcome = after(after(recorded, words), "report r.json");
    assert!(!read(&outcome, "r.html").contains("NaN"));
    let results = json(&read(&outcome, "r.json"));
    let sizes = [0, 1].map(|it| &results["points"][it]["effective_hints"]["cb_buffer_size"]);
    assert_eq!(sizes, ["1024", "1048576"]);
    let speeds = &points(bench("run --replay rec -r 1").in_folder(outcome.folder))[0]["mib_per_s"];
    assert!(speeds["write"]["median"].as_f64().unwrap() > 0.0 && speeds["read"]["median"] == 0.0);
}

#[test]
fn the_simulator_runs_the_recorded_calls() {
    let requests = |words: &str| {
        let simulate = "simulate --replay rec --ranks-per-node 1 --domains cyclic --aggregators 1";
        let outcome = after(record(habit(words)), &format!("{simulate} --format json"));
        json(&outcome.stdout)["cases"][0]["requests"].as_u64().unwrap()
    };
    assert_eq!(["interleaved faulty", "interleaved cured"].map(requests), [8192, 1]);
    after(record(every_call(Mpi::Core)), "simulate --replay rec --ranks-per-node 2");
}

#[test]
fn tune_searches_only_the_hints_that_can_matter() {
    let outcome = after(record(habit("small-calls cured")), "tune --replay rec --budget 100s");
    assert_has(
        &outcome.stdout,
        &["Left out     cb_buffer_size", "No hint can matter", "of 1 setting"],
    );
    assert!(!outcome.stdout.contains("mpio_write_behind"));
    let outcome = after(outcome, "tune --replay rec --budget 100s --runs 10 --write-behind");
    assert_has(&outcome.stdout, &["2 settings"]);

    let program = Mpi::Core.compile("bench/habits.c").path;
    let job =
        bench("tune -n 2 --budget 100s --runs 2 --").arg(program).args(["interleaved", "cured"]);
    let said = job.run().expect_success().stdout;
    assert_has(&said, &["Left out     romio_cb_read,", "romio_ds_read"]);
    assert!(!said.contains("cb_buffer_size") && !said.contains("romio_cb_write"), "{said}");
}

#[test]
fn it_says_what_does_not_go_with_a_replay() {
    let mut folder = record(habit("interleaved cured")).folder;
    for (words, said) in [
        ("run --replay rec -n 3", "the recording has 2 ranks"),
        ("run --replay rec -p halo", "do not apply to --replay"),
        ("simulate --replay rec --block 8", "do not apply to --replay"),
        ("tune --replay rec -- true", "either --replay or a program"),
        ("run --replay .", "holds no recording"),
    ] {
        folder = bench(words).in_folder(folder).run().expect_failure(&[said]).folder;
    }
}

#[cfg(feature = "peers")]
mod peers {
    use mpio_tests::{Host, Job, peer, source};

    use super::*;
    use crate::recording::{advice, assert_same_calls, jobs, kinds};

    fn python(script: &str) -> Job {
        Job::new(Mpi::Core, 2, peer("clients-mpich").join("bin/python")).arg(source(script))
    }

    #[test]
    fn h5py_is_told_to_use_collective_mode_and_is_replayed() {
        let found = advice(assert_replay_is_the_same(record(python("bench/columns.py"))));
        assert_eq!(kinds(&found), ["interleaved", "small-calls"]);
        assert_has(found["findings"][0]["advice"].as_str().unwrap(), &["with dataset.collective:"]);
        let cured =
            advice(assert_replay_is_the_same(record(python("bench/columns.py").arg("all"))));
        assert_eq!(kinds(&cured), [""; 0]);
    }

    fn advice_for(program: &str) -> serde_json::Value {
        advice(record(python("bench/libraries.py").arg(program)))
    }

    #[test]
    fn small_datasets_are_not_sent_to_collective_mode() {
        let found = advice_for("small_datasets");
        assert_eq!(found["job"]["name"], "libraries.py");
        assert!(kinds(&found).contains(&"small-calls"), "{found:#}");
        assert!(!found["findings"].to_string().contains("collective"), "{found:#}");
        assert!(!kinds(&found).contains(&"unaligned"), "{found:#}");
    }

    #[test]
    fn h5py_is_told_the_call_that_reads_collectively() {
        let found = advice_for("read_columns");
        assert_has(found["findings"][0]["advice"].as_str().unwrap(), &["read_direct"]);
    }

    #[test]
    fn netcdfs_fill_values_are_found() {
        assert_has(
            &advice_for("series")["findings"].to_string(),
            &["overwritten", "set_fill_off()"],
        );
        // HDF5 passes the defaults back as hints, which does not make them the program's own.
        assert_has(
            &advice_for("series")["findings"].to_string(),
            &["MPIO_HINTS=mpio_write_behind"],
        );
        assert!(!kinds(&advice_for("series_without_fill")).contains(&"overwritten"));
    }

    #[test]
    fn netcdf_is_known_and_replayed() {
        for format in ["NETCDF4", "NETCDF3_64BIT_DATA"] {
            let recorded = record(python("clients/with_netcdf4.py").arg(format));
            let advice = advice(assert_replay_is_the_same(recorded));
            assert_eq!(advice["files"][0]["library"], "netCDF4 for Python");
            assert_eq!(kinds(&advice), [""; 0], "{advice:#}");
        }
    }

    #[test]
    fn a_job_over_a_host_is_recorded_as_on_the_core() {
        let on_core = record(every_call(Mpi::Core));
        let over_host = record(every_call(Mpi::Over(Host::Mpich)));
        assert_same_calls(&jobs(&over_host.path("rec"))[0], &jobs(&on_core.path("rec"))[0]);
    }

    #[test]
    fn romio_and_ompio_replay_a_recording() {
        let job = bench("run --replay rec -r 1 --library romio,ompio");
        let job = [Host::Mpich, Host::OpenMpi]
            .iter()
            .fold(job, |job, it| job.arg("--mpi").arg(it.prefix()));
        let job = job.env("UCX_TLS", "self,sm").env("FI_PROVIDER", "shm");
        let job = job.env("OMPI_MCA_pml", "ob1").env("OMPI_MCA_btl", "self,sm");
        let found = points(job.in_folder(record(python("bench/columns.py").arg("all")).folder));
        assert_eq!([&found[0]["library"], &found[1]["library"]], ["romio", "ompio"]);
    }
}
