//! What `tune` times: a pattern, or a program of the user's.

use std::{ffi::OsString, fs, process::Command, time::Duration};

use anyhow::Result;

use super::space::Goal;
use crate::{
    hints::Settings,
    library::Library,
    results::Point,
    site::{Manner, Site},
    words::{counted, rough_size},
};

pub enum Subject<'a> {
    Pattern(Point, Goal),
    /// Without a number of ranks, the words start their own.
    Program {
        words: &'a [OsString],
        ranks: Option<usize>,
        library: Library,
    },
}

/// The hints as lines of a file that `ROMIO_HINTS` names.
pub fn hint_lines(hints: &Settings) -> String {
    hints.iter().map(|(name, value)| format!("{name} {value}\n")).collect()
}

impl Subject<'_> {
    /// One line that says what is timed.
    pub fn title(&self) -> Result<String> {
        Ok(match self {
            Self::Pattern(Point { workload, library, ranks, .. }, goal) => {
                let access = ["write", "read", "write and read"][*goal as usize];
                let (size, ranks) = (rough_size(workload.bytes(*ranks)?), counted(*ranks, "rank"));
                let sync = if workload.sync { "sync timed" } else { "sync not timed" };
                let cache = if workload.cold { "cold cache" } else { "warm cache" };
                let title = workload.title();
                format!("{access} of {title}, {size}, {ranks} of {library}, {cache}, {sync}")
            }
            Self::Program { words, ranks, library } => {
                let ranks = ranks.map(|it| format!(" on {} of {library}", counted(it, "rank")));
                format!(
                    "{:?}{}, from start to exit",
                    words.join(" ".as_ref()),
                    ranks.unwrap_or_default()
                )
            }
        })
    }

    /// The seconds of one run with these hints and no others, unless it reached the limit. The
    /// first run also looks whether the hints can have any effect.
    pub fn time(
        &self,
        site: &mut Site,
        hints: Settings,
        limit: Duration,
        is_first: bool,
    ) -> Result<Option<f64>> {
        match *self {
            Self::Pattern(ref point, goal) => {
                let environment = [("MPIO_HINTS", ""), ("ROMIO_HINTS", "/dev/null")];
                let environment =
                    environment.map(|(name, value)| (name.into(), value.into())).into();
                let manner = Manner { traced: false, environment, limit: Some(limit) };
                let run = site.measure(&Point { hints, ..point.clone() }, manner)?;
                Ok(run.map(|run| match goal {
                    Goal::Write => run.seconds.write,
                    Goal::Read => run.seconds.read,
                    Goal::Both => run.seconds.write + run.seconds.read,
                }))
            }
            Self::Program { words, ranks, library } => {
                let scratch = site.scratch()?;
                let (file, trace) = (scratch.path().join("hints"), scratch.path().join("trace"));
                fs::write(&file, hint_lines(&hints))?;
                let mut command = match ranks {
                    Some(ranks) => site.launcher(library, ranks)?,
                    None => Command::new(&words[0]),
                };
                command.args(&words[usize::from(ranks.is_none())..]);
                command.env("ROMIO_HINTS", file).env_remove("MPIO_HINTS");
                let is_probe = is_first && library == Library::Mpio;
                command.envs(is_probe.then_some(("MPIO_TRACE", &trace)));
                let time = site.complete(&mut command, scratch.path(), Some(limit))?;
                if is_probe && time.is_some() && !trace.exists() {
                    let advice = "-n starts it on mpio, and `mpio over` on another MPI";
                    let warning = format!("the program closed no file through mpio; {advice}");
                    site.progress.suspend(|| eprintln!("mpio-bench: warning: {warning}"));
                }
                Ok(time.map(|time| time.as_secs_f64()))
            }
        }
    }
}
