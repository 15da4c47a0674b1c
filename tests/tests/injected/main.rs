//! Makes each call to the driver fail in turn, on each rank in turn, under the real engine, core
//! and drivers. The test's own executable is the program that the ranks run.

mod faulty;
mod script;

use std::{env, process::ExitCode};

use libtest_mimic::{Arguments, Trial};
use mpio_tests::{Job, Mpi};

/// Tells a rank how to access the file.
const STYLE: &str = "INJECTED_STYLE";

/// A name, hints, and the words that `script` knows.
const METHODS: [(&str, &str, &str); 10] = [
    ("aggregated", "romio_cb_write=enable;romio_cb_read=enable", "collective"),
    ("background", "romio_cb_write=enable;romio_cb_read=enable", "collective started"),
    ("automatic", "", "collective"),
    ("atomic", "", "collective atomic"),
    ("ordered", "", "ordered"),
    ("sieved", "romio_ds_write=enable;romio_ds_read=enable;mpio_mapping=disable", "independent"),
    ("held", "mpio_write_behind=1m", "collective held"),
    ("held-ordered", "mpio_write_behind=1m", "ordered held"),
    ("held-in-a-page", "mpio_write_behind=5k", "independent held"),
    ("listed", "romio_ds_write=disable;romio_ds_read=disable", "independent started"),
];

const PLACES: [(&str, &str); 4] = [
    ("posix", "mpio_driver=posix"),
    ("nodes-of-1", "mpio_driver=posix;mpio_ranks_per_node=1"),
    ("nfs-on-nodes-of-2", "mpio_driver=nfs;mpio_ranks_per_node=2"),
    ("stripe", "mpio_driver=stripe;striping_factor=2;striping_unit=4096"),
];

/// Small enough that every access takes several steps.
const BUFFERS: &str = "cb_buffer_size=4096;ind_wr_buffer_size=4096;ind_rd_buffer_size=4096";

fn main() -> ExitCode {
    if let Ok(style) = env::var(STYLE) {
        script::fail_every_step(&style);
        return ExitCode::SUCCESS;
    }
    let trials = METHODS.into_iter().flat_map(|(method, steering, style)| {
        PLACES.map(|(place, placing)| {
            Trial::test(format!("{method}::{place}"), move || {
                let hints = [BUFFERS, steering, placing].into_iter().flat_map(|it| it.split(';'));
                let job = Job::new(Mpi::Core, 3, env::current_exe()?).env(STYLE, style);
                let pairs = hints.filter_map(|pair| pair.split_once('='));
                pairs.fold(job, |job, (key, value)| job.hint(key, value)).run().expect_success();
                Ok(())
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
