//! What a job did, in all and in each file. Of single calls it keeps only when they met.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use mpio_record::{
    Access, Action, Call, Direction, Format, Hints, Method, Open, Pointer, Process, Rights,
};

use super::{
    Handle, Recording,
    arrivals::{self, Arrivals, Wait},
    places::{Alignment, BURST_GAP, LONG_BLOCK, Trail, Visits, Weave},
    tally::{Class, Loads, MANY_CALLS, Part, SMALL, Tally, small_in},
};

/// Further files are summed up as one.
const MOST_FILES: usize = 4096;
/// The most hints, complaints about hints and decisions that are kept for one file.
const MOST_TEXTS: usize = 64;

pub struct Summary {
    /// The first rank that could be read.
    pub process: Process,
    /// How many could.
    pub ranks: u64,
    /// From the start of the first call to the end of the last, in nanoseconds since 1970.
    pub start: u64,
    pub end: u64,
    pub loads: Loads,
    pub files: Vec<FileSummary>,
    indexes: HashMap<String, usize>,
}

pub struct FileSummary {
    /// The first that was seen.
    pub open: Open,
    /// Whether it stands for all files beyond [`MOST_FILES`], so that places in it mean nothing.
    pub is_rest: bool,
    pub format: Option<Format>,
    pub loads: Loads,
    pub hints: BTreeSet<(String, String)>,
    pub ignored: BTreeSet<String>,
    pub decisions: BTreeSet<String>,
    /// By direction, and by whether the calls were collective.
    pub weaves: [[Weave; 2]; 2],
    pub alignment: Alignment,
    /// By ranks, and by calls.
    pub readers: Visits,
    pub writers: Visits,
    /// The end of the last byte that was moved.
    pub extent: u64,
    writes: u32,
    /// How many collective opens could write.
    pub openings_to_write: u64,
}

/// What one rank did in one file.
#[derive(Default)]
struct Share {
    tallies: BTreeMap<Class, Tally>,
    trails: [[Trail; 2]; 2],
    last_write_end: Option<u64>,
    /// Whether the call at hand is the first of a burst.
    begins_burst: bool,
}

/// What is kept for each open: which of the files it counts for, and its collective calls so far.
#[derive(Default)]
struct Place {
    file: usize,
    meetings: usize,
}

impl Share {
    fn count(&mut self, class: Class, tally: Tally) {
        self.tallies.entry(class).or_default().add(tally);
    }
}

#[derive(Default)]
struct Gathering {
    files: Vec<FileSummary>,
    indexes: HashMap<String, usize>,
    loads: Loads,
    span: Option<(u64, u64)>,
}

impl Summary {
    pub fn of(recording: &Recording) -> Result<Self> {
        let (mut all, mut first, mut ranks) = (Gathering::default(), None, 0);
        let arrivals = Arrivals::of(recording);
        for &rank in &recording.ranks {
            let process = all.add_rank(recording, &arrivals, rank);
            ranks += u64::from(process.is_some());
            first = first.or(process);
        }
        let Gathering { files, indexes, loads, span } = all;
        let (process, (start, end)) = first
            .zip(span)
            .with_context(|| format!("{:?} holds no call that can be read", recording.folder))?;
        Ok(Self { process, ranks, start, end, loads, files, indexes })
    }

    /// Which of the files an open counts for.
    pub fn index_of(&self, open: &Open) -> usize {
        self.indexes.get(&open.path).copied().unwrap_or(MOST_FILES)
    }

    /// The files, beginning with the one that took the most time.
    pub fn by_time(&self) -> Vec<&FileSummary> {
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|file| std::cmp::Reverse(file.loads.of(Class::All).total.nanoseconds));
        files
    }
}

impl Gathering {
    fn add_rank(
        &mut self,
        recording: &Recording,
        arrivals: &Arrivals,
        rank: u32,
    ) -> Option<Process> {
        // Calls without an open file count for the job alone.
        let mut shares = BTreeMap::<Option<usize>, Share>::new();
        let mut busy_until = 0;
        let process = recording.walk(rank, |call, mut handle: Option<&mut Handle<Place>>| {
            if let (Action::Open(open), Some(handle)) = (&call.action, &mut handle) {
                handle.state.file = self.index_of(open);
            }
            let (start, end) = self.span.get_or_insert((call.start, call.end()));
            (*start, *end) = (call.start.min(*start), call.end().max(*end));
            // Calls that are under way together share their time.
            let nanoseconds = call.end().saturating_sub(call.start.max(busy_until));
            let begins_burst = call.start.saturating_sub(busy_until) > BURST_GAP;
            busy_until = busy_until.max(call.end());
            let mut wait = Wait::default();
            if let Some(handle) = handle.as_mut().filter(|it| arrivals::is_meeting(&call, it)) {
                wait = arrivals.wait(handle.open.group.open, handle.state.meetings, &call);
                handle.state.meetings += 1;
            }

            let share = shares.entry(handle.as_ref().map(|handle| handle.state.file)).or_default();
            let small = handle.as_ref().map_or(SMALL, |it| small_in(&it.open));
            let tally = count_call(share, &call, (nanoseconds, wait), small);
            share.begins_burst = begins_burst;
            if let Some(handle) = handle.filter(|_| !call.has_failed) {
                self.files[handle.state.file].add(rank, call.action, handle, share, tally);
            }
        });
        let mut whole = Share::default();
        for (index, share) in shares {
            share.tallies.iter().for_each(|(&class, &tally)| whole.count(class, tally));
            if let Some(file) = index.map(|index| &mut self.files[index]) {
                file.loads.add_rank(rank, &share.tallies);
                let pairs = file.weaves.iter_mut().flatten().zip(share.trails.iter().flatten());
                pairs.for_each(|(weave, trail)| weave.add(trail));
            }
        }
        self.loads.add_rank(rank, &whole.tallies);
        process
    }

    fn index_of(&mut self, open: &Open) -> usize {
        let next = self.files.len().min(MOST_FILES);
        let index = self.indexes.get(&open.path).copied().unwrap_or(next);
        if index == self.files.len() {
            if index < MOST_FILES {
                self.indexes.insert(open.path.clone(), index);
            }
            self.files.push(FileSummary::new(open, index == MOST_FILES));
        }
        index
    }
}

/// Counts a call in the classes that do not depend on where its bytes lie.
fn count_call(
    share: &mut Share,
    call: &Call,
    (nanoseconds, wait): (u64, Wait),
    small: u64,
) -> Tally {
    let waiting = Tally { nanoseconds: wait.nanoseconds.min(nanoseconds), ..Tally::default() };
    [Class::All, Class::Part(Part::Waiting)].into_iter().for_each(|it| share.count(it, waiting));
    wait.late_rank.inspect(|&rank| share.count(Class::Late(rank), Tally { calls: 1, ..waiting }));
    let nanoseconds = nanoseconds - waiting.nanoseconds;
    let mut tally = Tally { calls: 1, nanoseconds, work: call.work, ..Tally::default() };
    let part = match &call.action {
        Action::Open(_) => Part::Open,
        Action::SetView(_) => Part::View,
        Action::Sync => Part::Sync,
        Action::SetSize(_) => Part::Resize,
        Action::Close(_) => Part::Close,
        Action::Access(_) => Part::Data,
        _ => Part::Other,
    };
    if call.has_failed {
        share.count(Class::Failed, tally);
    } else if let Action::Access(access) = &call.action {
        let Access { routine, bytes, missing, method, system_calls, .. } = *access;
        (tally.bytes, tally.system_calls) = (bytes.saturating_sub(missing), system_calls);
        let direction = routine.direction;
        let classes = [
            Some(Class::Direction(direction)),
            Some(Class::of_size(bytes, direction)),
            (1..small).contains(&bytes).then_some(Class::Small(direction)),
            (system_calls >= MANY_CALLS && call.work.bytes.max(bytes) / system_calls < SMALL)
                .then_some(Class::Chopped(direction)),
            routine.is_collective.then_some(Class::Collective(direction)),
            method.map(|method| Class::Method(method, direction)),
        ];
        classes.into_iter().flatten().for_each(|class| share.count(class, tally));
    }
    for class in [Class::All, Class::Part(part), Class::Routine(call.action.name())] {
        share.count(class, tally);
    }
    tally
}

fn keep<T: Ord>(kept: &mut BTreeSet<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if kept.len() < MOST_TEXTS {
            kept.insert(item);
        }
    }
}

impl FileSummary {
    fn new(open: &Open, is_rest: bool) -> Self {
        let mut open = Open { hints: Hints::default(), ..open.clone() };
        if is_rest {
            open.name = format!("all files after the first {MOST_FILES}");
            open.path.clear();
        }
        Self {
            open,
            is_rest,
            format: None,
            loads: Loads::default(),
            hints: BTreeSet::new(),
            ignored: BTreeSet::new(),
            decisions: BTreeSet::new(),
            weaves: Default::default(),
            alignment: Alignment::default(),
            readers: Visits::default(),
            writers: Visits::default(),
            writes: 0,
            openings_to_write: 0,
            extent: 0,
        }
    }

    fn add(
        &mut self,
        rank: u32,
        action: Action,
        handle: &Handle<Place>,
        share: &mut Share,
        tally: Tally,
    ) {
        let hints = match action {
            Action::Open(open) => {
                self.openings_to_write +=
                    u64::from(open.group.rank == 0 && open.rights != Rights::ReadOnly);
                open.hints
            }
            Action::SetView(view) => view.1,
            Action::SetInfo(hints) => *hints,
            Action::Close(format) => return self.format = format.or(self.format),
            Action::Access(access) => {
                self.place(rank, &access, handle, share, tally);
                return keep(&mut self.decisions, access.decision);
            }
            _ => return,
        };
        keep(&mut self.hints, hints.taken);
        keep(&mut self.ignored, hints.ignored);
    }

    /// Counts an access in the classes that depend on where its bytes lie.
    fn place(
        &mut self,
        rank: u32,
        access: &Access,
        handle: &Handle<Place>,
        share: &mut Share,
        tally: Tally,
    ) {
        let Access { routine, offset, method, .. } = *access;
        let Some(selection) = offset.and_then(|it| handle.tiling.select(it, tally.bytes)) else {
            return;
        };
        let (span, blocks, direction) =
            (selection.span(), selection.block_count(), routine.direction);
        let (mean_block, unit) = (tally.bytes / blocks, handle.open.unit.max(1));
        self.extent = self.extent.max(span.end);
        if blocks > 1 {
            share.count(Class::Strided(direction), tally);
        }
        if direction == Direction::Write {
            self.alignment.units = self.alignment.units.saturating_add(tally.bytes / unit);
            self.writes = self.writes.wrapping_add(1);
            if !self.is_rest {
                self.writers.add(self.writes, &selection);
            }
        }
        let is_joined = matches!(method, Some(Method::TwoPhase | Method::Records));
        if is_joined || routine.pointer == Pointer::Shared || self.is_rest {
            return;
        }
        if mean_block < LONG_BLOCK {
            share.count(Class::Scattered(direction, routine.is_collective), tally);
            let trail = &mut share.trails[direction as usize][usize::from(routine.is_collective)];
            trail.add(span.clone(), (blocks, tally.bytes), share.begins_burst);
        }
        if direction == Direction::Read {
            share.count(Class::OwnRead, tally);
            return self.readers.add(rank, &selection);
        }
        let last_end = share.last_write_end.replace(span.end);
        if mean_block >= unit / 2 && self.alignment.add(&selection, unit, last_end) {
            share.count(Class::Unaligned, tally);
        }
    }
}
