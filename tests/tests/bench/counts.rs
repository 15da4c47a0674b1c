//! `MPIO_EXPLAIN` counts what the kernel sees.

use mpio_tests::Mpi;

use crate::{names_in, read};

const TRACED: &str = "trace=pread64,preadv,preadv2,pwrite64,pwritev,pwritev2";

/// The numbers in the first line that has a text, and otherwise none.
fn numbers(said: &str, text: &str) -> Vec<u64> {
    let line = said.lines().find(|line| line.contains(text)).unwrap_or_default();
    line.split([' ', ',']).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn requests_and_bytes_are_those_of_strace_for_each_method() {
    // This driver writes holes by read, modify and write.
    let unmapped = "mpio_driver=nfs;romio_ds_read=enable;romio_ds_write=enable";
    let across_nodes =
        format!("{unmapped};mpio_ranks_per_node=1;romio_cb_read=enable;cb_buffer_size=256k");
    for (arguments, hints, method) in [
        (
            "independent 500",
            "romio_ds_read=disable;romio_ds_write=disable;mpio_mapping=disable",
            "a request for each block",
        ),
        ("independent", unmapped, "data sieving through a buffer"),
        ("independent", "mpio_mapping=enable", "data sieving through a mapping"),
        ("collective", &format!("{unmapped};romio_cb_write=enable"), "two-phase I/O"),
        ("collective", &across_nodes, "two-phase I/O"),
        ("collective 8", unmapped, "combining records"),
        (
            "independent",
            &format!("{unmapped};mpio_write_behind=8m;mpio_read_ahead=8m"),
            "write-behind",
        ),
    ] {
        let job = Mpi::Core.compile("bench/holes.c").job(2).args(arguments.split(' '));
        let job = job.ranks_under(["strace", "-ff", "-y", "-e", TRACED, "-o", "calls"]);
        let job =
            job.env("MPIO_HINTS", format!("mpio_driver=posix;{hints}")).env("MPIO_EXPLAIN", "1");
        let outcome = job.file("data", vec![1; 8 << 20]).run().expect_success();
        let said = &outcome.stderr;
        assert!(said.contains(&format!("bytes by {method}")), "{said}");

        let traces = names_in(&outcome.path("")).into_iter().filter(|it| it.starts_with("calls."));
        let calls: String = traces.map(|name| read(&outcome, &name)).collect();
        let (requests, bytes) = (numbers(said, "requests:"), numbers(said, "in all:"));
        for (index, direction) in ["read", "write"].into_iter().enumerate() {
            let is_meant =
                |line: &&str| line[1..].starts_with(direction) && line.contains("/data>");
            let moved = |line: &str| line.rsplit_once("= ").unwrap().1.parse::<u64>().unwrap();
            let seen = Vec::from_iter(calls.lines().filter(is_meant).map(moved));
            let mapped = said
                .lines()
                .filter(|it| it.contains(&format!("{direction}: ")) && it.ends_with("mapping"));
            let mapped: u64 = mapped.flat_map(|line| numbers(line, "")).sum();
            assert_eq!(bytes[index], seen.iter().sum::<u64>() + mapped, "{direction}: {said}");
            assert_eq!(
                requests[index] == seen.len() as u64,
                mapped == 0,
                "{} {direction}s: {said}",
                seen.len()
            );
        }
    }
}
