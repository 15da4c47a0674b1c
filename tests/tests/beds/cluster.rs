//! Jobs across the nodes of `beds/cluster`, in folders of its file system.

use std::{env, fs, process::Command};

use libtest_mimic::Trial;
use mpio_tests::{
    Host, Job, Mpi, Program, directive, files_in, is_strict_on, job_sizes, mpio, runs_on, source,
};
use serde_json::Value;
use tempfile::TempDir;

use crate::two_clients;

const HOSTS: [(&str, Host); 2] = [("mpich", Host::Mpich), ("openmpi", Host::OpenMpi)];
/// The variables that name the mount without caches, and the one with them.
const COHERENT: &str = "CLUSTER_DIR";
const CACHED: &str = "CLUSTER_CACHED_DIR";

/// The first has all the tests, and the others those of several clients.
pub const BEDS: [&str; 4] = ["plain", "stock", "ceph", "ceph-stock"];

/// Starts the cluster, and this program again on its head. Says whether its tests pass.
pub fn run_inside(bed: &str) -> bool {
    let mut cluster = Command::new(source("beds/cluster"));
    cluster.args(["--bed", bed]).args((bed == BEDS[0]).then_some("--cached"));
    cluster.arg(env::current_exe().unwrap()).args(env::args_os().skip(1));
    // Cargo could download nothing from inside.
    cluster
        .env("MPIO_BIN", mpio().parent().unwrap())
        .status()
        .expect("the cluster starts")
        .success()
}

fn folder_on(mount: &str) -> TempDir {
    TempDir::new_in(env::var_os(mount).unwrap()).expect("the volume is writable")
}

/// It divides the ranks between the two nodes.
fn launcher(host: Host, ranks: usize, mount: &str) -> Job {
    let option = if host == Host::OpenMpi { "--host" } else { "-hosts" };
    let nodes = format!("node0:{0},node1:{0}", ranks.div_ceil(2));
    let launcher =
        Job::plain(host.tool("mpiexec")).args([option, &nodes, "-n", &ranks.to_string()]);
    launcher.in_folder(folder_on(mount)).seconds(300)
}

fn job(host: Host, program: &Program, ranks: usize, mount: &str) -> Job {
    launcher(host, ranks, mount).arg(mpio()).arg("over").arg(&program.path)
}

fn trial(name: String, job: impl FnOnce() -> Job + Send + 'static) -> Trial {
    Trial::test(format!("cluster::{name}"), move || {
        job().run().expect_mpio();
        Ok(())
    })
}

pub fn trials(bed: &str) -> Vec<Trial> {
    if bed == BEDS[0] {
        let mounts = [("coherent", COHERENT), ("cached", CACHED)];
        let clients = mounts.into_iter().flat_map(|(setup, mount)| two_client_trials(setup, mount));
        return plain_trials().into_iter().chain(clients).collect();
    }
    let mut trials = two_client_trials(bed, COHERENT);
    if bed == "ceph" {
        trials.push(Trial::test("cluster::ceph-layout", || {
            hints_set_a_layout_that_aligns_the_writes();
            Ok(())
        }));
        trials.push(Trial::test("cluster::ceph-cache", || {
            writers_on_two_nodes_read_past_the_client();
            Ok(())
        }));
        trials.push(trial("model::ceph".into(), || {
            job(Host::Mpich, &Mpi::Over(Host::Mpich).compile("model"), 2, COHERENT)
                .args(["77000", "10"])
        }));
    }
    trials
}

/// ceph-fuse's cache misleads only about one sieve in 3000, so this looks at the descriptors.
fn writers_on_two_nodes_read_past_the_client() {
    let program = Mpi::Over(Host::Mpich).compile("two-clients/writes_in_flight.c");
    let strace =
        ["strace", "-ff", "-y", "-o", "trace", "-e", "trace=openat,pread64,preadv,preadv2"];
    let outcome = launcher(Host::Mpich, 2, COHERENT).args(strace).arg(mpio()).arg("over");
    let outcome = outcome.arg(&program.path).run().expect_mpio();
    let traces = fs::read_dir(outcome.path("")).unwrap().map(|entry| entry.unwrap().path());
    let text = String::from_iter(
        traces.filter(|it| it.extension().is_some()).map(|it| fs::read_to_string(it).unwrap()),
    );
    let calls = || text.lines().filter(|line| line.contains("/data>"));
    let direct = calls()
        .filter(|line| line.contains("O_DIRECT"))
        .filter_map(|line| line.rsplit("= ").next());
    let direct = Vec::from_iter(direct.map(|descriptor| format!("({descriptor},")));
    let reads = Vec::from_iter(calls().filter(|line| line.starts_with("pread")));
    assert!(reads.len() > 10, "{text}");
    for read in reads {
        assert!(direct.iter().any(|it| read.contains(it)), "{read} is none of {direct:?}");
    }
}

fn hints_set_a_layout_that_aligns_the_writes() {
    const UNIT: u64 = 3 << 19;
    let program = Mpi::Over(Host::Mpich).compile("staged/layout.c");
    let write =
        |hints| job(Host::Mpich, &program, 2, COHERENT).args(["data", hints, "1000", "1000"]);
    let created = write("striping_unit=1536k striping_factor=3").run().expect_mpio();
    let attribute = ["--only-values", "-n", "ceph.file.layout"];
    let real = Job::plain("getfattr").args(attribute).arg(created.path("data")).run().stdout;
    assert!(real.starts_with(&format!("stripe_unit={UNIT} stripe_count=3 ")), "{real}");

    let again = write("striping_factor=5").in_folder(created.folder).env("MPIO_EXPLAIN", "1");
    let outcome = again.env("MPIO_TRACE", "trace").run().expect_mpio();
    assert!(outcome.stdout.contains(&format!("unit {UNIT}, factor 3,")), "{outcome}");
    assert!(
        outcome.stderr.contains("striping_factor=5 is not honoured: the file has 3"),
        "{outcome}"
    );
    let events: Vec<Value> =
        serde_json::from_slice(&fs::read(outcome.path("trace")).unwrap()).unwrap();
    let writes = events.iter().filter(|it| it["name"] == "write" && it["cat"] == "io");
    let mut offsets = Vec::from_iter(writes.filter_map(|it| it["args"]["offset"].as_u64()));
    offsets.sort();
    assert_eq!(offsets, Vec::from_iter((0..8_000_000).step_by(UNIT as usize)));
}

fn two_client_trials(setup: &str, mount: &'static str) -> Vec<Trial> {
    let mut trials = Vec::new();
    for case in two_clients::cases() {
        let hosts = HOSTS.into_iter().filter(|(name, _)| case.hosts.iter().any(|it| it == name));
        for (name, host) in hosts {
            let case = case.clone();
            trials.push(trial(format!("two-clients::{}::{setup}::{name}", case.name), move || {
                job(host, &Mpi::Over(host).compile(case.source), 2, mount)
                    .args(case.variant)
                    .seconds(60)
            }));
        }
    }
    trials
}

fn plain_trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (place, (setup, host)) in HOSTS.into_iter().enumerate() {
        let mpi = Mpi::Over(host);
        trials.push(Trial::test(format!("cluster::placement::{setup}"), move || {
            a_job_spans_both_nodes(host);
            Ok(())
        }));
        // The volume is in memory, so it has no room for the large cases.
        let paths = files_in(&source("cases"), &["c"]).into_iter();
        for path in paths.filter(|path| runs_on(path, setup) && directive(path, "large").is_none())
        {
            for ranks in job_sizes(&path) {
                let name =
                    format!("cases::{}::{setup}::{ranks}", path.file_stem().unwrap().display());
                let path = path.clone();
                trials.push(trial(name, move || {
                    let strict = is_strict_on(&path, setup).to_string();
                    job(host, &mpi.compile(path), ranks, COHERENT).hint("mpio_strict", &strict)
                }));
            }
        }
        for (ranks, cases) in [(2, 30), (3, 10)] {
            let arguments =
                [5_000_000 + 10_000 * (10 * place + ranks), cases].map(|n| n.to_string());
            trials.push(trial(format!("model::{setup}::{ranks}"), move || {
                job(host, &mpi.compile("model"), ranks, COHERENT).args(arguments)
            }));
        }
    }
    trials.push(Trial::test("cluster::node-local", || {
        each_node_keeps_its_own_file();
        Ok(())
    }));
    for hint in ["mpio_driver=uring", "mpio_driver=tokio-uring", "direct_write=true"] {
        trials.push(Trial::test(format!("cluster::full-volume::{hint}"), move || {
            a_failed_write_keeps_what_another_node_wrote(hint);
            Ok(())
        }));
    }
    for hint in ["mpio_driver=posix", "mpio_driver=uring", "mpio_driver=tokio-uring"] {
        trials.push(trial(format!("interrupted::{hint}"), move || {
            let program = Mpi::Over(Host::Mpich).compile("staged/interrupted_locks.c");
            job(Host::Mpich, &program, 2, COHERENT).arg(hint).seconds(60)
        }));
    }
    trials.push(trial("columns-in-flight".into(), || {
        let program = Mpi::Over(Host::Mpich).compile("staged/columns_in_flight.c");
        job(Host::Mpich, &program, 4, COHERENT).arg("15")
    }));
    trials.push(Trial::test("cluster::slurm", || {
        a_batch_job_writes_the_right_file();
        Ok(())
    }));
    trials
}

/// The other tests would also pass if a launcher put all ranks on one node.
fn a_job_spans_both_nodes(host: Host) {
    let program = Mpi::Over(host).compile("staged/write_counting.c");
    let outcome = job(host, &program, 2, COHERENT).arg("out.dat").run().expect_success();
    for line in ["rank 0 on node0", "rank 1 on node1"] {
        assert!(outcome.stdout.contains(line), "no {line:?} in:\n{outcome}");
    }
}

fn each_node_keeps_its_own_file() {
    let on_nodes = |command| {
        ["node0", "node1"].map(|node| Job::plain("on").args([node, command]).run().expect_success())
    };
    on_nodes("mkdir -p /dev/shm/disk && mount -t tmpfs disk /dev/shm/disk");
    let program = Mpi::Over(Host::Mpich).compile("staged/node_local.c");
    let outcome = job(Host::Mpich, &program, 2, COHERENT).arg("/dev/shm/disk").run().expect_mpio();
    assert!(outcome.stderr.contains("all ranks must open the same file"), "{outcome}");
    on_nodes("umount /dev/shm/disk");
}

/// All tests share the volume, so it gets its size back also when this one fails.
struct SmallVolume;

impl SmallVolume {
    fn new() -> Self {
        Self::resize("24m");
        Self
    }

    fn resize(size: &str) {
        let options = format!("remount,size={size}");
        Job::plain("mount").args(["-o", &options, "/run/brick"]).run().expect_success();
    }
}

impl Drop for SmallVolume {
    fn drop(&mut self) {
        Self::resize("50%");
    }
}

fn a_failed_write_keeps_what_another_node_wrote(hint: &str) {
    let program = Mpi::Over(Host::Mpich).compile("staged/failed_write_keeps_data.c");
    let _small = SmallVolume::new();
    job(Host::Mpich, &program, 2, COHERENT).arg(hint).run().expect_mpio();
}

/// The script has the form that `docs/cluster.md` gives.
fn a_batch_job_writes_the_right_file() {
    let program = Mpi::Over(Host::Mpich).compile("staged/write_counting.c");
    let script = format!(
        "#!/bin/sh\n\
         #SBATCH --nodes=2 --ntasks-per-node=2\n\
         export MPIO_HINTS=\"striping_factor=16;striping_unit=4m\"\n\
         srun --mpi=pmi2 {:?} over {:?} out.dat\n",
        mpio(),
        program.path
    );
    let batch =
        Job::plain(source("beds/slurm")).args(["sbatch", "--wait", "--output=log", "job.sh"]);
    let outcome = batch.in_folder(folder_on(COHERENT)).file("job.sh", script).seconds(300).run();
    let log = fs::read_to_string(outcome.path("log")).unwrap_or_default();
    assert!(outcome.status.success(), "{outcome}{log}");
    for line in ["rank 0 on node0", "rank 3 on node1", "driver: posix"] {
        assert!(log.contains(line), "no {line:?} in:\n{log}");
    }
    let counting: Vec<u8> = (0..4 << 16).flat_map(i32::to_ne_bytes).collect();
    assert!(fs::read(outcome.path("out.dat")).unwrap() == counting, "the file is wrong");
}
