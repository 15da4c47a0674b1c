//! What must hold for the file functions as a whole.

use std::{collections::BTreeSet, fs};

use mpio_tests::{Job, Mpi, files_in, mpio, source};

fn file_functions<'a>(words: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let of_files = |word: &&str| {
        ["MPI_File_", "MPI_Register_datarep"].iter().any(|start| word.starts_with(start))
            && !word.contains("errhandler_f")
    };
    words.filter(of_files).map(String::from).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn listed() -> BTreeSet<String> {
    file_functions(fs::read_to_string(source("file/functions.txt")).unwrap().lines())
}

#[test]
fn the_header_declares_exactly_the_listed_functions() {
    let job = Job::plain(mpio()).args(["cc", "-E", "-x", "c", "-"]).input("#include <mpi.h>");
    assert_eq!(file_functions(words(&job.run().expect_success().stdout)), listed());
    assert_eq!(listed().len(), 94);
}

/// A call with bad arguments says nothing of a function's effect, so those programs do not count.
#[test]
fn every_function_is_called_by_a_test_of_its_effect() {
    let programs = ["cases", "file"].map(|folder| files_in(&source(folder), &["c"])).concat();
    let is_effect = |name: &str| !name.starts_with("bad_");
    let programs =
        programs.iter().filter(|path| is_effect(path.file_name().unwrap().to_str().unwrap()));
    let built = programs.map(|path| Mpi::Core.compile(path).path);
    let imports = Job::plain("nm").arg("--undefined-only").args(built).run().expect_success();
    assert_eq!(file_functions(words(&imports.stdout)), listed());
}

#[test]
fn a_fatal_handler_ends_the_job_with_the_message() {
    let job = Mpi::Core.compile("staged/open_or_die.c").job(2).arg("absent/data");
    job.run().expect_failure(&["absent/data", "rank 0", "o such file"]);
}
