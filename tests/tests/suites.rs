//! Makes a test, named `folder::program::setup::ranks`, of each program in the folders below,
//! and `model::setup::ranks` of the model.
//!
//! A program says how to run it in comment lines: `// ranks: 1 4` for the sizes of its jobs, and
//! optionally `// on: core stripe` or `// not on: nfs` for some of the folder's setups only. The jobs
//! of programs that say `// large:`, with the reason, run one at a time. One that expects
//! a refusal which OMPIO would not make says `// strict on: openmpi`.

use std::{path::Path, process::ExitCode, sync::Mutex};

use libtest_mimic::{Arguments, Trial};
use mpio_tests::{Mpi, Setup, directive, files_in, is_strict_on, job_sizes, runs_on, source};

/// Programs that do I/O. They end with `finish()`, and run on every setup.
const IO_FOLDERS: &[&str] = &["cases", "file", "faults", "habits", "hosts", "lenient"];
/// Programs that run on the core alone, and pass by exiting with 0.
const CORE_FOLDERS: &[&str] = &["core", "cxx", "mpi_t"];

fn main() -> ExitCode {
    let mut trials = model_trials();
    for (folders, does_io) in [(IO_FOLDERS, true), (CORE_FOLDERS, false)] {
        for folder in folders {
            for path in files_in(&source(folder), &["c", "cpp"]) {
                trials.extend(trials_of(folder, &path, does_io));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trials_of(folder: &str, path: &Path, does_io: bool) -> Vec<Trial> {
    let mut setups = if does_io { Setup::all() } else { vec![Setup::CORE] };
    if folder == "cases" && cfg!(feature = "peers") {
        setups.push(Setup::VALGRIND);
    }
    setups.retain(|setup| runs_on(path, setup.name));

    static LARGE: Mutex<()> = Mutex::new(());
    let is_large = directive(path, "large").is_some();
    let program = path.file_stem().unwrap().display();
    let trial = |setup: Setup, ranks: usize| {
        let (path, is_strict) = (path.to_owned(), is_strict_on(path, setup.name));
        Trial::test(format!("{folder}::{program}::{}::{ranks}", setup.name), move || {
            let _turn = is_large.then(|| LARGE.lock());
            let job = setup.job(&setup.mpi.compile(path), ranks);
            if does_io {
                setup.check(if is_strict { job.hint("mpio_strict", "true") } else { job })
            } else {
                drop(job.run().expect_success())
            }
            Ok(())
        })
        .with_ignored_flag(!setup.can_run())
    };
    let sizes = job_sizes(path);
    setups.into_iter().flat_map(|setup| sizes.iter().map(move |&n| trial(setup, n))).collect()
}

/// Each job has seeds of its own. The model chooses emulated nodes by itself in half of its cases.
fn model_trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (place, setup) in Setup::all().into_iter().enumerate() {
        let (sizes, cases): (&[usize], u32) = match (setup.mpi, setup.name) {
            (Mpi::Core, "core") => (&[1, 2, 3, 4, 5, 6, 7], 150),
            (Mpi::Core, _) => (&[2, 5], 60),
            (_, "cliques") => (&[4], 20),
            _ => (&[1, 2, 3], 40),
        };
        for &ranks in sizes {
            let seed = 10_000 * (10 * place + ranks);
            trials.push(
                Trial::test(format!("model::{}::{ranks}", setup.name), move || {
                    let job = setup.job(&setup.mpi.compile("model"), ranks);
                    setup.check(job.args([seed.to_string(), cases.to_string()]).seconds(300));
                    Ok(())
                })
                .with_ignored_flag(!setup.can_run()),
            );
        }
    }
    trials
}
