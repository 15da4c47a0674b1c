//! The faults that a recording can show. Counts decide whether there is one, and times only how
//! much it matters.

use mpio_drivers::hints::STRIPING_FACTOR;
use mpio_engine::hints::Key;
use mpio_record::{Direction, Method};

use super::{
    dialect::Dialect,
    hint_rules::{harmful_hint, ignored_hints},
    symptom::{Kind, Symptom},
};
use crate::{
    recording::{
        places::LONG_BLOCK,
        summary::{FileSummary, Summary},
        tally::{Class, Load, MANY_CALLS, Part, SMALL, Tally, small_in},
    },
    replay::Change,
    words::{counted, grouped, rough_size, seconds},
};

const MANY_OPENS: u64 = 16;
const MANY_FILES: u64 = 128;
const MANY_VIEWS: u64 = 128;
const MANY_SYNCS: u64 = 16;
const MANY_RESIZES: u64 = 128;
/// A library's fill values explain no more writes of each byte than this.
const FILLED_ONCE: f64 = 2.2;
const MANY_DELAYS: u64 = 4;
/// On a local file system, the cache gains only for calls of fewer bytes.
const TINY: u64 = 1 << 10;
/// An open, a view or a sync is worth its cost if a rank moves so many bytes for it.
const WORTH_A_CALL: u64 = 1 << 20;
/// Fewer bytes are not worth rearranging a program for.
pub const MUCH: u64 = 1 << 20;
const MANY_MISSES: u64 = 8;

pub fn of_file(file: &FileSummary, dialect: Dialect) -> Vec<Symptom> {
    let hints = file.hints.iter().filter_map(|(name, value)| harmful_hint(file, name, value));
    let mut all = Vec::from_iter(hints);
    let has_harmful_hint = !all.is_empty();
    for direction in [Direction::Write, Direction::Read] {
        let interleaved = interleaved(file, direction, dialect);
        // Collective mode cures small calls that interleave, so that finding goes first.
        let share = if interleaved.is_some() { 0.5 } else { 1.0 };
        all.extend(interleaved);
        all.extend(small_calls(file, direction, dialect).map(|it| Symptom { share, ..it }));
        all.extend(many_requests(file, direction).filter(|_| !has_harmful_hint));
        all.extend(excess_bytes(file, direction, dialect));
    }
    let others = [
        unaligned(file, dialect),
        repeated_reads(file, dialect),
        overwritten(file, dialect),
        narrow_striping(file),
        ignored_hints(file),
    ];
    all.into_iter().chain(others.into_iter().flatten()).chain(control_calls(file)).collect()
}

pub fn of_job(job: &Summary) -> Vec<Symptom> {
    [late_rank(job), imbalance(job), many_files(job)].into_iter().flatten().collect()
}

fn is_remote(file: &FileSummary) -> bool {
    small_in(&file.open) > SMALL
}

/// In collective mode, a library sets two views for each of its calls.
fn suits_collective_mode(file: &FileSummary, direction: Direction, dialect: Dialect) -> bool {
    let Tally { calls, bytes, .. } = file.loads.data(direction);
    let weave = &file.weaves[direction as usize][0];
    dialect == Dialect::Mpi || weave.has_long_bursts() || bytes / calls.max(1) >= LONG_BLOCK
}

fn interleaved(file: &FileSummary, direction: Direction, dialect: Dialect) -> Option<Symptom> {
    let (weave, load) =
        (&file.weaves[direction as usize][0], file.loads.of(Class::Scattered(direction, false)));
    let is_curable = suits_collective_mode(file, direction, dialect);
    (weave.interleaves() && weave.runs >= MANY_CALLS && is_curable).then(|| {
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
            .cured_by([dialect.collective(direction)])
    })
}

fn small_calls(file: &FileSummary, direction: Direction, dialect: Dialect) -> Option<Symptom> {
    let (load, all) = (file.loads.of(Class::Small(direction)), file.loads.data(direction));
    let is_held = file.loads.of(Class::Method(Method::WriteBehind, direction)).ranks > 0;
    (load.most_calls >= MANY_CALLS && !is_held).then(|| {
        let mean = load.total.bytes / load.total.calls;
        let evidence = format!(
            "{} of {} {direction}s move less than {}: {} on average.",
            grouped(load.total.calls),
            grouped(all.calls),
            rough_size(small_in(&file.open)),
            rough_size(mean)
        );
        // A library's calls may be for different datasets, which only PnetCDF can join.
        Symptom::new(Kind::SmallCalls, format!("Small {direction}s"), load, evidence)
            .cured_by(matches!(dialect, Dialect::Mpi | Dialect::Pnetcdf).then_some(Change::Joined))
            .or_by(Change::cache(direction), is_remote(file) || mean < TINY)
    })
}

fn many_requests(file: &FileSummary, direction: Direction) -> Option<Symptom> {
    let load = file.loads.of(Class::Chopped(direction));
    (load.ranks > 0).then(|| {
        let evidence = format!(
            "{} system calls went into {}, because holes part the blocks.",
            grouped(load.total.system_calls),
            counted(load.total.calls as usize, &direction.to_string()),
        );
        let title = format!("Many requests for one {direction}");
        let sieving = [Key::DsRead, Key::DsWrite][direction as usize];
        Symptom::new(Kind::ManyRequests, title, load, evidence)
            .or_by(Change::set(sieving.name(), "enable"), false)
            .or_by(Change::cache(direction), false)
    })
}

fn excess_bytes(file: &FileSummary, direction: Direction, dialect: Dialect) -> Option<Symptom> {
    let load = file.loads.of(Class::Direction(direction));
    let (asked, moved) = (load.total.bytes, load.total.work.bytes);
    (moved / 2 >= asked && moved - asked >= 8 * MUCH).then(|| {
        let evidence = format!(
            "The {direction}s ask for {}, and the storage moves {} with the holes between them.",
            rough_size(asked),
            rough_size(moved)
        );
        let title = format!("More bytes than the {direction}s ask for");
        let sieving = [Key::DsRead, Key::DsWrite][direction as usize];
        let symptom = Symptom::new(Kind::ExcessBytes, title, load, evidence)
            .or_by(Change::set(sieving.name(), "disable"), false)
            .or_by(dialect.collective(direction), false)
            .or_by(Change::cache(direction), false);
        Symptom { share: 1.0 - asked as f64 / moved as f64, ..symptom }
    })
}

fn overwritten(file: &FileSummary, dialect: Dialect) -> Option<Symptom> {
    let load = file.loads.of(Class::Direction(Direction::Write));
    // A checkpoint may well replace the last one.
    let times = file.writers.mean() / file.openings_to_write.max(1) as f64;
    let share = 1.0 - 1.0 / times;
    (times >= 1.3 && load.total.bytes as f64 * share >= MUCH as f64).then(|| {
        let evidence = format!(
            "Of {} written, {:.0}% is written again later, as fill values are.",
            rough_size(load.total.bytes),
            100.0 * share
        );
        let symptom =
            Symptom::new(Kind::Overwritten, "Bytes that are overwritten".into(), load, evidence);
        Symptom {
            share,
            ..symptom
                .cured_by(
                    (dialect == Dialect::Mpi || times < FILLED_ONCE).then_some(Change::NoFill),
                )
                .or_by(Change::cache(Direction::Write), is_remote(file))
        }
    })
}

fn narrow_striping(file: &FileSummary) -> Option<Symptom> {
    let load = file.loads.of(Class::Direction(Direction::Write));
    let (targets, nodes) = (file.open.storage.0.targets, u64::from(file.open.nodes));
    ((1..=nodes / 2).contains(&targets) && load.total.bytes >= 16 * MUCH).then(|| {
        let evidence = format!(
            "{nodes} nodes write {} to a file whose stripe count is {targets}.",
            rough_size(load.total.bytes)
        );
        let symptom = Symptom::new(
            Kind::NarrowStriping,
            "Too few stripes for the job".into(),
            load,
            evidence,
        );
        Symptom {
            share: 1.0 - targets as f64 / nodes as f64,
            ..symptom.cured_by([Change::set(STRIPING_FACTOR.name, nodes)])
        }
    })
}

fn late_rank(job: &Summary) -> Option<Symptom> {
    let delays = job.loads.0.iter().filter_map(|(class, load)| match class {
        Class::Late(rank) if load.most_calls >= MANY_DELAYS => Some((rank, *load)),
        _ => None,
    });
    let (rank, load) = delays.max_by_key(|(_, load)| load.total.nanoseconds)?;
    let waiting = job.loads.of(Class::Part(Part::Waiting)).total.nanoseconds;
    (load.total.nanoseconds >= waiting / 3 * 2).then(|| {
        let evidence = format!(
            "It comes last to {} collective calls, from work outside MPI-IO. Rank {} waits {} for it.",
            grouped(load.most_calls),
            load.slowest.0,
            seconds(load.slowest.1.nanoseconds as f64 / 1e9)
        );
        Symptom::new(Kind::LateRank, format!("Rank {rank} is late"), load, evidence)
    })
}

fn unaligned(file: &FileSummary, dialect: Dialect) -> Option<Symptom> {
    let (load, partial) = (file.loads.of(Class::Unaligned), file.alignment.partial_share());
    let is_shared = file.loads.of(Class::Part(Part::Data)).ranks > 1;
    let is_collective = file.loads.of(Class::Collective(Direction::Write)).total.bytes > 0;
    let is_curable = is_collective || suits_collective_mode(file, Direction::Write, dialect);
    // In a page cache, padding small blocks costs more than it saves.
    let matters = is_shared && (is_curable || is_remote(file));
    (matters && file.alignment.misses >= MANY_MISSES && partial >= 0.25).then(|| {
        let evidence = format!(
            "{} written blocks start within one of the storage's units of {}. So {:.0}% of the \
             units are written in parts, for which the ranks take turns.",
            grouped(file.alignment.misses),
            rough_size(file.open.unit),
            100.0 * partial
        );
        let change = match is_collective {
            true => Change::set(Key::CbWrite.name(), "enable"),
            false => dialect.collective(Direction::Write),
        };
        let symptom = Symptom::new(Kind::Unaligned, "Unaligned blocks".into(), load, evidence);
        // A unit that is written in two parts costs about twice as much.
        Symptom { share: partial / 2.0, ..symptom.cured_by(is_curable.then_some(change)) }
    })
}

fn repeated_reads(file: &FileSummary, dialect: Dialect) -> Option<Symptom> {
    let (load, readers) = (file.loads.of(Class::OwnRead), file.readers.mean());
    let share = 1.0 - 1.0 / readers;
    (readers >= 1.5 && load.total.bytes as f64 * share >= MUCH as f64).then(|| {
        let evidence = format!(
            "The ranks read {} in all, and each byte is read by {readers:.1} of them on average.",
            rough_size(load.total.bytes)
        );
        let title = "The same bytes read by many ranks".into();
        let symptom = Symptom::new(Kind::RepeatedReads, title, load, evidence);
        Symptom {
            share,
            ..symptom.or_by(
                dialect.collective(Direction::Read),
                suits_collective_mode(file, Direction::Read, dialect),
            )
        }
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
        (Kind::ManyViews, Part::View, MANY_VIEWS, Some(Change::Joined)),
        (Kind::ManyResizes, Part::Resize, MANY_RESIZES, Some(Change::ResizeOnce)),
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
