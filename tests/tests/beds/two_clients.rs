//! The programs in `two-clients`, which every test bed runs.

use std::path::PathBuf;

use mpio_tests::{directive, files_in, source};

/// One program with one of its variants.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub source: PathBuf,
    pub variant: Option<String>,
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for source in files_in(&source("two-clients"), &["c"]) {
        let program = source.file_stem().unwrap().display().to_string();
        cases.push(Case { name: program.clone(), source: source.clone(), variant: None });
        for variant in directive(&source, "variants").unwrap_or_default() {
            let name = format!("{program}-{variant}");
            cases.push(Case { name, source: source.clone(), variant: Some(variant) });
        }
    }
    cases
}
