//! Replays a recording with and without each cure.

use anyhow::{Context, Result};

use super::findings::{Finding, Measured};
use crate::{
    hints::Settings,
    library::Library,
    pattern::Workload,
    replay::{Change, Plan},
    results::{Point, Spread},
    site::{Manner, Site},
    verdict::{self, Verdict},
    words::distinct,
};

/// Each round makes one run of every side, in a new order. An untimed run comes first.
pub fn cures(
    site: &mut Site,
    mut plan: Plan,
    findings: &mut [Finding],
    rounds: usize,
) -> Result<()> {
    let cures = findings.iter().flat_map(|finding| &finding.cures).map(|it| Some(it.cure.clone()));
    let sides = distinct([None].into_iter().chain(cures));
    if sides.iter().flatten().any(|cure| cure.change == Change::NoFill) {
        plan.find_overwritten();
    }
    let plan = site.plan(|| Ok(plan))?;
    let point = Point {
        workload: Workload::of_replay(plan.outline()),
        library: site.job().map_or(Library::Mpio, |(_, library)| library),
        ranks: plan.ranks,
        hints: Settings::new(),
    };
    site.check(&point)?;
    site.progress.set_length((1 + rounds * sides.len()) as u64);
    let mut time = |side: usize| {
        let cure = sides[side].clone();
        let title =
            cure.as_ref().map_or("the calls as recorded".into(), |it| it.change.to_string());
        site.progress.set_message(title.clone());
        let run = site.measure(&point, Manner { cure, ..Manner::isolated() });
        let run = run.with_context(|| format!("replay with {title}"))?;
        site.progress.inc(1);
        run.map(|run| run.seconds.write + run.seconds.read).context("the replay did not end")
    };
    time(0)?;
    let (mut times, mut order) = (vec![Vec::new(); sides.len()], Vec::from_iter(0..sides.len()));
    for _ in 0..rounds {
        fastrand::shuffle(&mut order);
        for &side in &order {
            times[side].push(time(side)?);
        }
    }
    site.progress.finish_and_clear();

    for trial in findings.iter_mut().flat_map(|finding| &mut finding.cures) {
        let side = sides.iter().position(|side| side.as_ref() == Some(&trial.cure));
        trial.measured = side.map(|side| {
            let [seconds_before, seconds_after] =
                [0, side].map(|it| Spread::of(times[it].clone()).median);
            let gain = match verdict::judge(&times[0], &times[side]) {
                Verdict::Gain(gain) => Some(gain),
                _ => None,
            };
            Measured { seconds_before, seconds_after, gain }
        });
    }
    Ok(())
}
