//! `mpio doctor`: what a job finds and agrees on in a folder, and what could be better.

mod job;
mod trial;

use std::{
    io::{self, Write},
    path::{self, Path},
};

use anyhow::{Context, Result};
use job::Job;
use mpio_drivers::Drivers;
use mpio_engine::{
    driver::Storage,
    hints::{self, Hints, Key, Source},
};
use mpio_host::environment;
use trial::Trial;

const WIDTH: usize = 100;

#[derive(Default)]
struct Report {
    facts: Vec<(&'static str, String)>,
    advice: Vec<String>,
}

pub fn run(path: &Path) -> Result<()> {
    let absolute = path::absolute(Drivers.absolute(path.as_os_str()))?;
    let (name, file) = match absolute.is_dir() {
        true => (path.join("file"), absolute.join("file")),
        false => (path.into(), absolute),
    };
    let folder = file.parent().context("the path has no folder")?;
    let sources = hints::sources(Some((name.as_os_str(), &file)));
    let given = Hints::from_sources(sources.clone());

    let job = Job::join()?;
    let trial = Trial::run(&job, &name, given.clone());
    job.finish()?;
    if job.rank > 0 {
        return Ok(());
    }
    let mut report = Report::default();
    report.facts.push(("mpio", mpio_version::VERSION.into()));
    report.facts.extend(job.facts.clone());
    report.facts.push(("Folder", format!("{folder:?}")));
    report.facts.extend(mpio_drivers::describe_mount(folder).map(|it| ("File system", it)));
    if let Ok(Trial { diagnosis, written, .. }) = &trial {
        report.facts.push(("Ranks and nodes", format!("{} on {}", job.size, diagnosis.nodes)));
        report.facts.extend(diagnosis.facts.clone());
        report.facts.extend(written.iter().map(|outcome| ("Trial", outcome.clone())));
        report.advice.extend(diagnosis.advice.iter().map(|&advice| advice.into()));
    }
    report.advise_on_settings(&given, folder);
    report.print(trial.as_ref().map_or(&given, |it| &it.hints), &sources)?;
    trial.and_then(|trial| trial.written).map(drop).context("the trial has failed")
}

impl Report {
    fn advise_on_settings(&mut self, given: &Hints, folder: &Path) {
        let advice = &mut self.advice;
        if environment::is_disabled() {
            advice.push(format!("{} is set, so `mpio over` does no I/O.", environment::DISABLE));
        }
        if given.flag(Key::HostIo) {
            advice.push(
                "mpio_host_io is set, so `mpio over` leaves this file to the site's MPI.".into(),
            );
        }
        advice.extend(
            given.ignored().iter().map(|reason| format!("Correct what is ignored: {reason}.")),
        );
        let folder = folder.canonicalize().unwrap_or_default();
        for named in hints::site_folders() {
            if let Some(real) =
                named.canonicalize().ok().filter(|it| it != named && folder.starts_with(it))
            {
                advice.push(format!(
                    "In the site's file, write {real:?} for {named:?}, so that it also holds for \
                     relative names."
                ));
            }
        }
    }

    fn print(&self, in_effect: &Hints, sources: &[Source]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        for (heading, text) in &self.facts {
            writeln!(out, "{:<17}{text}", format!("{heading}:"))?;
        }
        writeln!(out, "\nHints:")?;
        let defaults = Hints::default();
        for (key, value) in in_effect.iter() {
            let source = sources.iter().find_map(|(name, hints)| Some((name, hints.given(key)?)));
            let origin = match source {
                Some((name, asked)) if asked == value => format!("from {name}"),
                Some((name, asked)) => format!("chosen by mpio; {name} asks for {asked}"),
                None if defaults.get(key) == Some(value) => "the default".into(),
                None => "chosen by mpio".into(),
            };
            writeln!(out, "  {:<34} {:<11} {origin}", key.name(), value.to_string())?;
        }
        let heading = if self.advice.is_empty() { "Nothing to change." } else { "To change:" };
        writeln!(out, "\n{heading}")?;
        let layout = textwrap::Options::new(WIDTH).initial_indent("  - ").subsequent_indent("    ");
        let layout = layout.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.advice.iter().try_for_each(|it| writeln!(out, "{}", textwrap::fill(it, &layout)))
    }
}
