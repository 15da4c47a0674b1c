//! What `tune` times: a pattern, or a program of the user's.

use std::{cell::Cell, ffi::OsString, fs, process::Command, time::Duration};

use anyhow::Result;

use super::{seen::Seen, space::Goal};
use crate::{
    hints::{self, Settings},
    library::Library,
    recording::{Recording, summary::Summary},
    results::Point,
    site::{Manner, Site},
    words::{counted, rough_size},
};

pub enum Subject<'a> {
    Pattern(Box<Point>, Goal),
    /// Without a number of ranks, the words start their own.
    Program {
        words: &'a [OsString],
        ranks: Option<usize>,
        library: Library,
        /// What its first run has recorded.
        seen: Cell<Option<Seen>>,
    },
}

impl Subject<'_> {
    /// One line that says what is timed.
    pub fn title(&self) -> Result<String> {
        Ok(match self {
            Self::Pattern(point, goal) => {
                let Point { workload, library, ranks, .. } = &**point;
                let access = ["write", "read", "write and read"][*goal as usize];
                if workload.replay.is_some() {
                    let ranks = counted(*ranks, "rank");
                    return Ok(format!(
                        "{access} of the {}, {ranks} of {library}",
                        workload.title()
                    ));
                }
                let (size, ranks) = (rough_size(workload.bytes(*ranks)?), counted(*ranks, "rank"));
                let sync = if workload.sync { "sync timed" } else { "sync not timed" };
                let cache = if workload.cold { "cold cache" } else { "warm cache" };
                let title = workload.title();
                format!("{access} of {title}, {size}, {ranks} of {library}, {cache}, {sync}")
            }
            Self::Program { words, ranks, library, .. } => {
                let ranks = ranks.map(|it| format!(" on {} of {library}", counted(it, "rank")));
                format!(
                    "{:?}{}, from start to exit",
                    words.join(" ".as_ref()),
                    ranks.unwrap_or_default()
                )
            }
        })
    }

    /// The kinds of call that it makes. Those of a program are known after its first run on mpio.
    pub fn seen(&self, site: &Site) -> Result<Option<Seen>> {
        Ok(match (self, site.recording()) {
            (Self::Program { seen, .. }, _) => seen.get(),
            (_, Some(recording)) => Some(Seen::of_job(&Summary::of(recording)?)),
            (Self::Pattern(point, _), None) => Some(Seen::of_pattern(&point.workload)),
        })
    }

    /// The seconds of one run with these hints and no others, unless it reached the limit. The
    /// first run of a program also records its calls.
    pub fn time(
        &self,
        site: &mut Site,
        hints: Settings,
        limit: Duration,
        is_first: bool,
    ) -> Result<Option<f64>> {
        match *self {
            Self::Pattern(ref point, goal) => {
                let manner = Manner { limit: Some(limit), ..Manner::isolated() };
                let run = site.measure(&Point { hints, ..*point.clone() }, manner)?;
                Ok(run.map(|run| match goal {
                    Goal::Write => run.seconds.write,
                    Goal::Read => run.seconds.read,
                    Goal::Both => run.seconds.write + run.seconds.read,
                }))
            }
            Self::Program { words, ranks, library, ref seen } => {
                let scratch = site.scratch()?;
                let (file, calls) = (scratch.path().join("hints"), scratch.path().join("calls"));
                fs::write(&file, hints::lines(&hints))?;
                let mut command = match ranks {
                    Some(ranks) => site.launcher(library, ranks)?,
                    None => Command::new(&words[0]),
                };
                command.args(&words[usize::from(ranks.is_none())..]);
                command.env("ROMIO_HINTS", file).env_remove("MPIO_HINTS");
                let is_probe = is_first && library == Library::Mpio;
                command.env_remove("MPIO_RECORD").envs(is_probe.then_some(("MPIO_RECORD", &calls)));
                let time = site.complete(&mut command, scratch.path(), Some(limit))?;
                if is_probe {
                    let summary = Recording::open(&calls).and_then(|calls| Summary::of(&calls));
                    seen.set(summary.ok().map(|summary| Seen::of_job(&summary)));
                }
                if is_probe && time.is_some() && seen.get().is_none() {
                    let advice = "-n starts it on mpio, and `mpio over` on another MPI";
                    let warning = format!("the program closed no file through mpio; {advice}");
                    site.progress.suspend(|| eprintln!("mpio-bench: warning: {warning}"));
                }
                Ok(time.map(|time| time.as_secs_f64()))
            }
        }
    }
}
