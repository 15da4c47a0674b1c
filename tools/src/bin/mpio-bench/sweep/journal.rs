//! The record of a sweep's runs so far, from which it resumes.
//!
//! A journal is lines of JSON: the plan, then one line for each run.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use mpio_engine::hints::Hints;
use serde::{Deserialize, Serialize};

use crate::{
    hints::{self, Settings},
    results::{Point, Run},
    words::counted,
};

const VERSION: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
struct Plan {
    mpio_bench_journal: u32,
    folder: String,
    points: Vec<Point>,
    /// The hints that the environment adds to every point.
    #[serde(default)]
    environment: Settings,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// An index into the plan.
    point: usize,
    run: Run,
}

pub struct Journal {
    path: PathBuf,
    file: File,
    entries: usize,
}

impl Journal {
    /// Opens or starts the journal beside the output, and adds what it holds to each point's runs.
    pub fn open(
        output: &Path,
        points: &[Point],
        folder: &str,
        runs: &mut [Vec<Run>],
    ) -> Result<Self> {
        let mut path = output.to_owned();
        path.as_mut_os_string().push(".journal");
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.with_context(|| format!("open {path:?}"))?;
        // Some file systems have no locks.
        let is_taken = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "another sweep is using {path:?}");

        let environment = hints::given(&Hints::from_environment());
        let plan = Plan {
            mpio_bench_journal: VERSION,
            folder: folder.into(),
            points: points.into(),
            environment,
        };
        let mut journal = Self { path, file, entries: 0 };
        if journal.file.metadata()?.len() == 0 {
            journal.append(&plan)?;
        } else {
            journal.resume(&plan, runs).with_context(|| {
                format!(
                    "cannot resume from {:?}; delete it, or choose another --output",
                    journal.path
                )
            })?;
        }
        Ok(journal)
    }

    fn resume(&mut self, plan: &Plan, runs: &mut [Vec<Run>]) -> Result<()> {
        let mut text = String::new();
        self.file.read_to_string(&mut text)?;
        // A line without its end was being written when the sweep died.
        let whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
        let mut lines = whole.lines();
        let found: Plan =
            serde_json::from_str(lines.next().unwrap_or_default()).context("it is no journal")?;
        ensure!(found.mpio_bench_journal == VERSION, "it has version {}", found.mpio_bench_journal);
        ensure!(found == *plan, "it belongs to another sweep");
        for line in lines {
            let Entry { point, run } = serde_json::from_str(line).context("it is damaged")?;
            runs.get_mut(point).context("it is damaged")?.push(run);
            self.entries += 1;
        }
        eprintln!("mpio-bench: resuming after {}", counted(self.entries, "run"));
        Ok(self.file.set_len(whole.len() as u64)?)
    }

    fn append(&mut self, value: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        self.file.write_all(line.as_bytes()).with_context(|| format!("write {:?}", self.path))
    }

    pub fn add(&mut self, point: usize, run: &Run) -> Result<()> {
        self.entries += 1;
        self.append(&Entry { point, run: run.clone() })
    }

    /// Leaves the journal for the next attempt, if it holds anything.
    pub fn suspend(self) -> Result<()> {
        if self.entries == 0 {
            return self.remove();
        }
        let (path, runs) = (self.path, counted(self.entries, "run"));
        eprintln!("mpio-bench: {path:?} holds {runs}; the same command resumes from there");
        Ok(())
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).with_context(|| format!("remove {:?}", self.path))
    }
}
