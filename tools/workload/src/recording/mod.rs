//! A folder that `MPIO_RECORD` has filled, read one rank and one call at a time.

mod arrivals;
pub mod places;
pub mod summary;
pub mod tally;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    path::{self, Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use mpio_record::{Action, Call, Open, Process, Reader, Tiling, file_name, parse_file_name};
use serde::{Deserialize, Serialize};

use crate::words::counted;

/// A job with more ranks is taken for a damaged one.
const MOST_RANKS: u32 = 1 << 24;
const MOST_WARNINGS_SHOWN: usize = 10;

/// The files of one job.
#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub folder: PathBuf,
    pub job: u64,
    /// The ranks that have a file, in ascending order.
    #[serde(skip)]
    pub ranks: Vec<u32>,
    #[serde(skip)]
    warnings: RefCell<BTreeSet<String>>,
}

/// An open file, with whatever a reader of the recording keeps for it.
pub struct Handle<T> {
    pub open: Open,
    /// The view after the call at hand.
    pub tiling: Rc<Tiling>,
    pub state: T,
}

impl Recording {
    /// Finds the job that wrote to the folder last.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut jobs = BTreeMap::<u64, (_, Vec<u32>)>::new();
        let entries =
            fs::read_dir(folder).with_context(|| format!("read the folder {folder:?}"))?;
        for entry in entries {
            let entry = entry?;
            let Some((job, rank)) = entry.file_name().to_str().and_then(parse_file_name) else {
                continue;
            };
            let Some(found) = entry.path().metadata().ok().filter(|it| it.is_file()) else {
                continue;
            };
            ensure!(rank < MOST_RANKS, "{:?} names an impossible rank", entry.path());
            let (latest, ranks) = jobs.entry(job).or_default();
            *latest = found.modified().ok().max(*latest);
            ranks.push(rank);
        }
        let count = jobs.len();
        let latest = jobs.into_iter().max_by_key(|(_, (latest, _))| *latest);
        let (job, (_, mut ranks)) = latest.with_context(|| {
            format!("{folder:?} holds no recording; run the program on mpio with MPIO_RECORD set")
        })?;
        ranks.sort();
        ranks.dedup();
        let warnings = RefCell::default();
        let recording = Self { folder: path::absolute(folder)?, job, ranks, warnings };
        if count > 1 {
            recording.warn(format!("{folder:?} holds {}; this is the last", counted(count, "job")));
        }
        Ok(recording)
    }

    fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.insert(warning.clone()) && warnings.len() <= MOST_WARNINGS_SHOWN {
            eprintln!("mpio-bench: warning: {warning}");
        }
    }

    /// What could not be read so far.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().cloned().collect()
    }

    fn path(&self, rank: u32) -> PathBuf {
        self.folder.join(file_name(self.job, rank))
    }

    /// Visits a rank's calls on open files in the order in which they ended, as far as they can be
    /// read, and warns if that is not to the end. Returns nothing if the file has no header.
    pub fn walk<T: Default>(
        &self,
        rank: u32,
        visit: impl FnMut(Call, Option<&mut Handle<T>>),
    ) -> Option<Process> {
        let (process, outcome) = self.walk_quietly(rank, visit);
        if let Err(reason) = outcome {
            let kept =
                if process.is_some() { "the calls before that count" } else { "it is left out" };
            self.warn(format!("{:?}: {reason:#}; {kept}", self.path(rank)));
        }
        process
    }

    /// The same for whoever has been warned already.
    pub fn walk_quietly<T: Default>(
        &self,
        rank: u32,
        visit: impl FnMut(Call, Option<&mut Handle<T>>),
    ) -> (Option<Process>, Result<()>) {
        let open = || Ok(Reader::new(File::open(self.path(rank))?)?);
        match open() {
            Ok(reader) => (Some(reader.process.clone()), follow(reader, visit)),
            Err(reason) => (None, Err(reason)),
        }
    }
}

/// Keeps track of the handles and their views.
fn follow<T: Default>(
    reader: Reader<File>,
    mut visit: impl FnMut(Call, Option<&mut Handle<T>>),
) -> Result<()> {
    let (mut handles, plain) = (BTreeMap::new(), Rc::new(Tiling::default()));
    for call in reader {
        let call = call?;
        if let Action::Open(open) = &call.action {
            let group = open.group;
            ensure!(group.rank < group.size && group.size <= MOST_RANKS, "a group is impossible");
            let (open, tiling) = (Open::clone(open), plain.clone());
            handles.insert(call.handle, Handle { open, tiling, state: T::default() });
        }
        let (number, mut handle) = (call.handle, handles.get_mut(&call.handle));
        if let (Action::SetView(view), Some(handle), false) =
            (&call.action, &mut handle, call.has_failed)
        {
            handle.tiling = handle.tiling.then(&view.0).context("a view cannot be built")?.into();
        }
        let is_closed = matches!(call.action, Action::Close(_));
        visit(call, handle);
        if is_closed {
            handles.remove(&number);
        }
    }
    Ok(())
}
