//! Jobs on two NFS clients in `beds/nfs-guest`. One boot runs all the selected jobs, and each test
//! then reads what its job left.

use std::{
    collections::BTreeSet,
    fmt::Write,
    fs,
    path::Path,
    sync::{Arc, OnceLock},
};

use libtest_mimic::Trial;
use mpio_tests::{Job, Mpi, Outcome, mpio, runs_on, source};

use crate::two_clients::{self, Case};

/// The options of the guest's mounts. Caches that last ten minutes make every stale answer steady.
const CLIENTS: [&str; 5] = [
    "vers=3,actimeo=600",
    "vers=3,actimeo=600",
    "vers=3,actimeo=600,nolock",
    "vers=4.2,actimeo=600",
    "vers=4.2,actimeo=600",
];

#[derive(Clone, Copy)]
struct Setup {
    name: &'static str,
    /// The mounts of rank 0 and of rank 1.
    clients: [usize; 2],
    driver: &'static str,
}

const SETUPS: [Setup; 4] = [
    Setup { name: "v3", clients: [0, 1], driver: "nfs" },
    Setup { name: "v3-nolock", clients: [0, 2], driver: "nfs" },
    Setup { name: "v4", clients: [3, 4], driver: "nfs" },
    Setup { name: "v3-stripe", clients: [0, 1], driver: "stripe" },
];

const JOB_SECONDS: u64 = 200;

pub fn trials(is_selected: impl Fn(&Trial) -> bool) -> Vec<Trial> {
    let name_of = |(setup, case): &(Setup, Case)| format!("nfs::{}::{}", case.name, setup.name);
    let pairs = SETUPS.map(|setup| two_clients::cases().into_iter().map(move |case| (setup, case)));
    let jobs: Vec<_> =
        pairs.into_iter().flatten().filter(|(_, case)| runs_on(&case.source, "nfs")).collect();
    let selected = jobs.iter().filter(|job| is_selected(&Trial::test(name_of(job), || Ok(()))));
    let guest = Arc::new((selected.cloned().collect::<Vec<_>>(), OnceLock::new()));
    let trial = |job: &(Setup, Case)| {
        let (guest, (setup, case)) = (guest.clone(), job.clone());
        Trial::test(name_of(job), move || {
            let (selected, outcome) = &*guest;
            let outcome = outcome.get_or_init(|| run_in_guest(selected));
            let log =
                fs::read_to_string(outcome.path(folder_name(setup, &case))).unwrap_or_default();
            let success = format!("driver: {}\nstatus 0\n", setup.driver);
            let is_right = log.ends_with(&success) && !log.contains("another file");
            if is_right { Ok(()) } else { Err(format!("{log}\n{outcome}").into()) }
        })
    };
    jobs.iter().map(trial).collect()
}

/// Names the job's folder on the server, and its log.
fn folder_name(setup: Setup, case: &Case) -> String {
    format!("{}.{}", case.name, setup.name)
}

fn run_in_guest(jobs: &[(Setup, Case)]) -> Outcome {
    let mpio = mpio();
    let mut script = String::new();
    let mut shared = BTreeSet::from([mpio.parent().unwrap().to_owned()]);
    for (setup, case) in jobs {
        let program = Mpi::Core.compile(&case.source).path;
        shared.insert(program.ancestors().nth(2).unwrap().to_owned());
        script += &command(*setup, case, &mpio, &program);
    }
    let shared: Vec<_> = shared.iter().map(|folder| folder.display().to_string()).collect();
    let guest =
        Job::plain(source("beds/nfs-guest")).args(CLIENTS).args(["--", "busybox", "sh", "jobs"]);
    guest.env("SHARE", shared.join(" ")).file("jobs", script).seconds(6 * JOB_SECONDS).run()
}

/// The lines of the guest's script that run one job and log its output and status.
fn command(setup: Setup, case: &Case, mpio: &Path, program: &Path) -> String {
    let name = folder_name(setup, case);
    let mut line = format!("mkdir /export/{name}\n{{ MPIO_HINTS='mpio_ranks_per_node=1");
    if setup.driver == "stripe" {
        line += ";mpio_driver=stripe;striping_factor=2;striping_unit=5000";
    }
    let lacks_locks = setup.clients.iter().any(|&client| CLIENTS[client].contains("nolock"));
    line += if lacks_locks { "' CHECK_NO_LOCKS=1" } else { "'" };
    let [even, odd] = setup.clients.map(|client| format!("/mnt/{client}/{name}"));
    let variant = case.variant.as_deref().unwrap_or_default();
    write!(line, " timeout -k 5 {JOB_SECONDS} {mpio:?} run -n 2 on-client {even} {odd}").unwrap();
    writeln!(line, " {program:?} {variant}; echo status $?; }} >{name} 2>&1").unwrap();
    line
}
