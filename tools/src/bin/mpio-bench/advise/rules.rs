//! The faults that a recording can show. Counts decide whether there is one, and times only how
//! much it matters.

use mpio_drivers::hints::{DIRECT_READ, DIRECT_WRITE};
use mpio_engine::hints::Key;
use mpio_record::{Direction, Method};

use super::symptom::{Kind, Symptom};
use crate::{
    recording::{
        summary::{FileSummary, Summary},
        tally::{Class, Load, Part, SMALL},
    },
    replay::Change,
    words::{grouped, rough_size},
};

/// So many small calls or short runs on one rank are a habit, and not a file's metadata.
const MANY_CALLS: u64 = 256;
const MANY_OPENS: u64 = 16;
const MANY_FILES: u64 = 128;
const MANY_VIEWS: u64 = 128;
const MANY_SYNCS: u64 = 16;
/// An open, a view or a sync is worth its cost if a rank moves so many bytes for it.
const WORTH_A_CALL: u64 = 1 << 20;
/// Fewer bytes are not worth rearranging a program for.
const MUCH: u64 = 1 << 20;
const MANY_MISSES: u64 = 8;
/// A buffer of fewer bytes makes too many requests.
const SMALL_BUFFER: u64 = 128 << 10;

/// Hints that PnetCDF passes on after reading them itself.
const OTHERS_PREFIXES: [&str; 2] = ["\"nc_", "\"pnetcdf_"];

pub fn of_file(file: &FileSummary) -> Vec<Symptom> {
    let mut all = Vec::new();
    for direction in [Direction::Write, Direction::Read] {
        let interleaved = interleaved(file, direction);
        // Collective mode cures small calls that interleave, so that finding goes first.
        let share = if interleaved.is_some() { 0.5 } else { 1.0 };
        all.extend(interleaved);
        all.extend(small_calls(file, direction).map(|it| Symptom { share, ..it }));
    }
    all.extend([unaligned(file), repeated_reads(file), ignored_hints(file)].into_iter().flatten());
    all.extend(control_calls(file));
    all.extend(file.hints.iter().filter_map(|(name, value)| harmful_hint(file, name, value)));
    all
}

pub fn of_job(job: &Summary) -> Vec<Symptom> {
    [imbalance(job), many_files(job)].into_iter().flatten().collect()
}

fn interleaved(file: &FileSummary, direction: Direction) -> Option<Symptom> {
    let (weave, load) =
        (&file.weaves[direction as usize][0], file.loads.of(Class::Scattered(direction, false)));
    (weave.interleaves() && weave.runs >= MANY_CALLS).then(|| {
        let evidence = format!(
            "{} ranks {direction} {} in {} independent calls. Their bytes lie between each \
             other's, in runs of {} on average, and took {} system calls.",
            load.ranks,
            rough_size(load.total.bytes),
            grouped(load.total.calls),
            rough_size(weave.mean_run()),
            grouped(load.total.system_calls)
        );
        let title = format!("Independent {direction}s that interleave");
        Symptom::new(Kind::Interleaved, title, load, evidence)
            .cured_by([Change::Collective(direction)])
    })
}

fn small_calls(file: &FileSummary, direction: Direction) -> Option<Symptom> {
    let (load, all) = (file.loads.of(Class::Small(direction)), file.loads.data(direction));
    let is_held = file.loads.of(Class::Method(Method::WriteBehind, direction)).ranks > 0;
    (load.most_calls >= MANY_CALLS && !is_held).then(|| {
        let evidence = format!(
            "{} of {} {direction}s move less than {}: {} on average.",
            grouped(load.total.calls),
            grouped(all.calls),
            rough_size(SMALL),
            rough_size(load.total.bytes / load.total.calls)
        );
        let is_independent =
            file.loads.of(Class::Scattered(direction, false)).most_calls >= MANY_CALLS;
        let changes = [
            is_independent.then_some(Change::Collective(direction)),
            (direction == Direction::Write).then(Change::write_behind),
        ];
        Symptom::new(Kind::SmallCalls, format!("Small {direction}s"), load, evidence)
            .cured_by(changes.into_iter().flatten())
    })
}

fn unaligned(file: &FileSummary) -> Option<Symptom> {
    let (load, partial) = (file.loads.of(Class::Unaligned), file.alignment.partial_share());
    let is_shared = file.loads.of(Class::Part(Part::Data)).ranks > 1;
    (is_shared && file.alignment.misses >= MANY_MISSES && partial >= 0.25).then(|| {
        let evidence = format!(
            "{} written blocks start within one of the storage's units of {}. So {:.0}% of the \
             units are written in parts, for which the ranks take turns.",
            grouped(file.alignment.misses),
            rough_size(file.open.unit),
            100.0 * partial
        );
        let is_collective = file.loads.of(Class::Collective(Direction::Write)).total.bytes > 0;
        let change = match is_collective {
            true => Change::Set(Key::CbWrite.name().into(), "enable".into()),
            false => Change::Collective(Direction::Write),
        };
        let symptom = Symptom::new(Kind::Unaligned, "Unaligned blocks".into(), load, evidence);
        // A unit that is written in two parts costs about twice as much.
        Symptom { share: partial / 2.0, ..symptom.cured_by([change]) }
    })
}

fn repeated_reads(file: &FileSummary) -> Option<Symptom> {
    let (load, readers) = (file.loads.of(Class::OwnRead), file.readers.mean());
    let share = 1.0 - 1.0 / readers;
    (readers >= 1.5 && load.total.bytes as f64 * share >= MUCH as f64).then(|| {
        let evidence = format!(
            "The ranks read {} in all, and each byte is read by {readers:.1} of them on average.",
            rough_size(load.total.bytes)
        );
        let title = "The same bytes read by many ranks".into();
        let symptom = Symptom::new(Kind::RepeatedReads, title, load, evidence);
        Symptom { share, ..symptom.cured_by([Change::Collective(Direction::Read)]) }
    })
}

/// The calls of one part, if a rank makes at least so `many` and moves too little for each.
fn too_often(of: impl Fn(Class) -> Load, part: Part, many: u64) -> Option<(Load, String)> {
    let mut load = of(Class::Part(part));
    let each = of(Class::All).total.bytes / load.total.calls.max(1);
    if part == Part::Open {
        let closes = of(Class::Part(Part::Close));
        load.total.add(closes.total);
        load.slowest.1.add(closes.slowest.1);
    }
    (load.most_calls >= many && each < WORTH_A_CALL).then(|| {
        let (count, each) = (grouped(load.most_calls), rough_size(each));
        (load, format!("A rank makes {count} {}s, and moves {each} for each.", part.name()))
    })
}

fn control_calls(file: &FileSummary) -> impl Iterator<Item = Symptom> {
    let rules = [
        (Kind::ManyOpens, Part::Open, MANY_OPENS, (!file.is_rest).then_some(Change::OpenOnce)),
        (Kind::ManyViews, Part::View, MANY_VIEWS, None),
        (Kind::ManySyncs, Part::Sync, MANY_SYNCS, Some(Change::SyncOnce)),
    ];
    rules.into_iter().filter_map(|(kind, part, many, change)| {
        let (load, evidence) = too_often(|class| file.loads.of(class), part, many)?;
        let title = format!("Too many {}s", part.name());
        Some(Symptom::new(kind, title, load, evidence).cured_by(change))
    })
}

fn many_files(job: &Summary) -> Option<Symptom> {
    let (load, evidence) = too_often(|class| job.loads.of(class), Part::Open, MANY_FILES)?;
    let title = "Too many small files".into();
    (job.files.len() as u64 >= MANY_FILES)
        .then(|| Symptom::new(Kind::ManyOpens, title, load, evidence))
}

fn imbalance(job: &Summary) -> Option<Symptom> {
    let load = job.loads.of(Class::Part(Part::Data));
    let ((rank, busiest), mean) = (load.busiest, load.total.bytes / job.ranks);
    (busiest.bytes - mean >= MUCH.max(mean / 2)).then(|| {
        let evidence = format!(
            "Rank {rank} moves {}, and the mean of all {} ranks is {}.",
            rough_size(busiest.bytes),
            job.ranks,
            rough_size(mean)
        );
        let load = Load { slowest: load.busiest, ..load };
        let symptom =
            Symptom::new(Kind::Imbalance, "Imbalance between ranks".into(), load, evidence);
        Symptom { share: 1.0 - mean as f64 / busiest.bytes as f64, ..symptom }
    })
}

fn ignored_hints(file: &FileSummary) -> Option<Symptom> {
    let is_others = |reason: &str| OTHERS_PREFIXES.iter().any(|prefix| reason.contains(prefix));
    let reasons =
        Vec::from_iter(file.ignored.iter().filter(|it| !is_others(it)).map(String::as_str));
    (!reasons.is_empty()).then(|| {
        let evidence = format!("mpio ignored: {}.", reasons.join("; "));
        Symptom::new(Kind::IgnoredHint, "Hints without effect".into(), Load::default(), evidence)
    })
}

fn harmful_hint(file: &FileSummary, name: &str, value: &str) -> Option<Symptom> {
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
