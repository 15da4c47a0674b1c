//! The programs in `two-clients`, which every test bed runs.

use std::path::PathBuf;

use mpio_tests::{directive, files_in, source};

/// One program with one of its variants.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub source: PathBuf,
    pub variant: Option<String>,
    /// Those that it runs over on a cluster.
    pub hosts: Vec<String>,
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for source in files_in(&source("two-clients"), &["c"]) {
        let program = source.file_stem().unwrap().display().to_string();
        let hosts = directive(&source, "hosts").unwrap_or(vec!["mpich".into()]);
        let variants = directive(&source, "variants").unwrap_or_default();
        for variant in [None].into_iter().chain(variants.into_iter().map(Some)) {
            let name = variant.as_ref().map_or(program.clone(), |it| format!("{program}-{it}"));
            cases.push(Case { name, source: source.clone(), variant, hosts: hosts.clone() });
        }
    }
    cases
}
