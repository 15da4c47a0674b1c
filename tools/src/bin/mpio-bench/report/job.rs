//! The page of a recording: its findings, its plots and its figures.

use anyhow::Result;
use maud::{Markup, html};

use super::{
    activity::Activity,
    job_plots,
    page::{self, Figure},
};
use crate::{
    advise::{Advice, NO_FINDINGS},
    recording::{Recording, summary::Summary},
    words::printable,
};

/// The files that took the most time get a map.
const MOST_MAPS: usize = 3;

pub fn figures(recording: &Recording, job: &Summary, advice: &Advice) -> Result<Vec<Figure>> {
    let files = job.by_time().into_iter().filter(|file| file.extent > 0 && !file.is_rest);
    let files = Vec::from_iter(files.take(MOST_MAPS).map(|file| job.index_of(&file.open)));
    let activity = Activity::of(recording, job, &files);
    let mut figures = vec![Figure {
        name: "timeline".into(),
        title: "Timeline by rank".into(),
        caption:
            "A lane is as full as the share of the time that its rank spent in file calls, in \
                  the colour of those that took longest. The rest is the program's own work."
                .into(),
        svg: job_plots::timeline(&activity)?,
    }];
    figures.push(Figure {
        name: "phases".into(),
        title: "Where the time went".into(),
        caption:
            "The mean over the ranks. Waiting is for other ranks to arrive at a collective call. \
                  The rest is mostly messages, and waiting for another rank's work within a call."
                .into(),
        svg: job_plots::phases(&advice.job.phases)?,
    });
    for (number, index) in (1..).zip(files) {
        let file = &job.files[index];
        figures.push(Figure {
            name: if number == 1 { "map".into() } else { format!("map-{number}") },
            title: format!("Offset against time in {:?}", file.open.name),
            caption: "A call covers the file from its first byte to its last, holes included, for \
                      as long as it lasts. The colours repeat after four ranks."
                .into(),
            svg: job_plots::map(&activity.maps[&index], file.extent, activity.seconds, job.ranks)?,
        });
    }
    if advice.job.sizes.is_empty() {
        return Ok(figures);
    }
    figures.push(Figure {
        name: "sizes".into(),
        title: "Calls by size".into(),
        caption: "The reads and writes of all ranks in all files.".into(),
        svg: job_plots::sizes(&advice.job.sizes)?,
    });
    Ok(figures)
}

pub fn page(advice: &Advice, figures: &[Figure]) -> Markup {
    let body = html! {
        @for warning in &advice.warnings { p.warning { "Warning: " (warning) } }
        @if advice.findings.is_empty() { p.answer { (NO_FINDINGS) } }
        @for (number, finding) in (1..).zip(&advice.findings) {
            section.finding {
                h3 { "Finding " (number) ": " (finding.heading()) }
                (page::facts(finding.facts()))
            }
        }
        (page::figures(figures))
        @for profile in advice.profiles() {
            h2 { (profile.heading()) }
            (page::facts(profile.facts()))
            @let (head, rows) = profile.call_table();
            div.calls { (page::table(&head, &rows, None)) }
        }
        @if let Some(rest) = advice.rest() { p { (rest) } }
    };
    page::page(&format!("The file calls of {}", printable(&advice.job.name)), body)
}
