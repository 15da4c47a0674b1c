//! The faults of hints that a recording can show.

use mpio_drivers::hints::{DIRECT_READ, DIRECT_WRITE};
use mpio_engine::hints::Key;
use mpio_record::{Direction, Method};

use super::{
    rules::MUCH,
    symptom::{Kind, Symptom},
};
use crate::{
    recording::{
        summary::FileSummary,
        tally::{Class, Load, MANY_CALLS},
    },
    replay::Change,
    words::{grouped, rough_size},
};

/// A buffer of fewer bytes makes too many requests.
const SMALL_BUFFER: u64 = 128 << 10;

/// Hints that PnetCDF passes on after reading them itself.
const OTHERS_PREFIXES: [&str; 2] = ["\"nc_", "\"pnetcdf_"];

pub fn ignored_hints(file: &FileSummary) -> Option<Symptom> {
    let is_others = |reason: &str| OTHERS_PREFIXES.iter().any(|prefix| reason.contains(prefix));
    let reasons =
        Vec::from_iter(file.ignored.iter().filter(|it| !is_others(it)).map(String::as_str));
    (!reasons.is_empty()).then(|| {
        let evidence = format!("mpio ignored: {}.", reasons.join("; "));
        Symptom::new(Kind::IgnoredHint, "Hints without effect".into(), Load::default(), evidence)
    })
}

pub fn harmful_hint(file: &FileSummary, name: &str, value: &str) -> Option<Symptom> {
    use Direction::{Read, Write};
    let of = |class| file.loads.of(class);
    let is_off = ["disable", "false"].contains(&value);
    let is_small = value.parse().is_ok_and(|bytes: u64| bytes < SMALL_BUFFER);
    // Accesses that took many requests each, all of them short.
    let chopped = |class, harm| {
        let Load { total, .. } = of(class);
        let is_many = total.system_calls >= MANY_CALLS.max(total.calls.saturating_mul(8));
        (is_many && total.bytes / total.system_calls < SMALL_BUFFER).then_some((of(class), harm))
    };
    let unjoined = |direction: Direction| {
        let weave = &file.weaves[direction as usize][1];
        let harm = "keeps collective calls from joining the ranks' short blocks";
        (weave.interleaves() && weave.runs >= MANY_CALLS)
            .then(|| (of(Class::Scattered(direction, true)), harm))
    };
    let windows =
        |it| chopped(Class::Method(Method::TwoPhase, it), "cuts two-phase I/O into short rounds");
    let sieved = |it| chopped(Class::Strided(it), "cuts accesses with holes into short requests");
    let uncached = |direction| {
        let load = of(Class::Small(direction));
        (load.most_calls >= MANY_CALLS).then_some((load, "sends each small call to the device"))
    };
    let funnelled = |direction| {
        let load = of(Class::Method(Method::TwoPhase, direction));
        let is_narrow = file.open.aggregators.saturating_mul(4) <= file.open.nodes;
        (is_narrow && load.total.bytes >= 64 * MUCH).then_some((load, "leaves most nodes idle"))
    };
    let (load, harm) = match Key::find(name)? {
        Key::CbWrite if is_off => unjoined(Write),
        Key::CbRead if is_off => unjoined(Read),
        Key::CollectiveBuffering if is_off => unjoined(Write).or_else(|| unjoined(Read)),
        Key::CbBufferSize if is_small => windows(Write).or_else(|| windows(Read)),
        Key::DsWrite if is_off => sieved(Write),
        Key::DsRead if is_off => sieved(Read),
        Key::Mapping if is_off => sieved(Write),
        Key::WriteBufferSize if is_small => sieved(Write),
        Key::ReadBufferSize if is_small => sieved(Read),
        _ if name == DIRECT_WRITE.name && value == "true" => uncached(Write),
        _ if name == DIRECT_READ.name && value == "true" => uncached(Read),
        Key::CbNodes | Key::CbConfigList if file.open.aggregators == 1 => {
            funnelled(Write).or_else(|| funnelled(Read))
        }
        _ => None,
    }?;
    let evidence = format!(
        "It {harm}: {} took {} system calls.",
        rough_size(load.total.bytes),
        grouped(load.total.system_calls)
    );
    let title = format!("The hint {name}={value} hurts");
    Some(
        Symptom::new(Kind::HarmfulHint, title, load, evidence)
            .cured_by([Change::Unset(name.into())]),
    )
}
