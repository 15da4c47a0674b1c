//! The timeline that `MPIO_TRACE` names, in the JSON trace format that Perfetto opens.
//!
//! It is one array for the whole job, with a process for each rank. Each close adds its file's
//! events, and the first close of a job replaces the trace of an earlier one.

use std::{
    collections::BTreeSet,
    env,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::{Instant, SystemTime},
};

use bincode::{Decode, Encode};
use serde_json::json;

use super::{Account, stats::Counter};
use crate::Direction;

/// The most events that a rank keeps for one open.
pub(super) const MAX_EVENTS: usize = 200_000;

const VERSION: u32 = 1;

/// How every trace starts, whatever its job.
const SIGNATURE: &str = r#"[{"ph":"M","pid":0,"name":"mpio_trace","args":"#;
const END: &str = "\n]\n";

#[derive(Encode, Decode)]
pub(crate) struct Event {
    pub rank: usize,
    /// Perfetto drops events that overlap on one track, so each thread has its own.
    pub thread: i32,
    pub counter: usize,
    /// Nanoseconds since 1970, the one clock that nodes have in common.
    pub start: u64,
    pub nanoseconds: u64,
    pub transfer: Option<(Direction, Range<u64>)>,
}

/// Nanoseconds since 1970. The wall clock is read only once, so events keep their order.
pub(super) fn since_1970(time: Instant) -> u64 {
    static ORIGIN: OnceLock<(Instant, u64)> = OnceLock::new();
    let wall = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let (origin, wall) = *ORIGIN.get_or_init(|| (Instant::now(), wall()));
    let [after, before] = [time.duration_since(origin), origin.duration_since(time)];
    (wall + after.as_nanos() as u64).saturating_sub(before.as_nanos() as u64)
}

pub(super) fn path() -> Option<PathBuf> {
    env::var_os("MPIO_TRACE").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Adds the events of one file. A trace that cannot be written is no reason to fail the program.
pub(crate) fn write(job: u64, name: &str, account: &Account) {
    let Some(path) = path() else {
        return;
    };
    if let Err(error) = append(&path, job, name, &account.events) {
        super::print(&format!("mpio: warning: cannot write the trace {path:?}: {error}\n"));
    } else if account.dropped > 0 {
        super::print(&format!(
            "mpio: warning: the trace holds only each rank's first {MAX_EVENTS} events for {name:?}\n"
        ));
    }
}

fn append(path: &Path, job: u64, name: &str, events: &[Event]) -> io::Result<()> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let head = format!("{SIGNATURE}{}}}", json!({ "job": job.to_string(), "version": VERSION }));
    let mut found = Vec::new();
    BufReader::new((&file).take(head.len() as u64)).read_until(b'\n', &mut found)?;
    if found == head.as_bytes() {
        file.seek(SeekFrom::End(-(END.len() as i64)))?;
    } else if found.is_empty() || found.starts_with(SIGNATURE.as_bytes()) {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(head.as_bytes())?;
    } else {
        return Err(io::Error::other("it exists and is not a trace"));
    }

    let mut out = BufWriter::new(&file);
    for rank in events.iter().map(|event| event.rank).collect::<BTreeSet<_>>() {
        write!(
            out,
            ",\n{}",
            json!({ "ph": "M", "pid": rank, "name": "process_name", "args": { "name": format!("rank {rank}") } })
        )?;
    }
    for event in events {
        let phase = Counter::ALL[event.counter].name();
        let (title, arguments) = match &event.transfer {
            Some((direction, range)) => (
                direction.to_string(),
                json!({ "file": name, "offset": range.start, "bytes": range.end - range.start }),
            ),
            None => (phase.into(), json!({ "file": name })),
        };
        // Readers hold microseconds in floats, which would round fractions into overlaps.
        let (rank, thread, start) = (event.rank, event.thread, event.start / 1000);
        let length = (event.start + event.nanoseconds) / 1000 - start;
        write!(
            out,
            ",\n{{\"ph\":\"X\",\"pid\":{rank},\"tid\":{thread},\"ts\":{start},\"dur\":{length},"
        )?;
        write!(out, "\"cat\":\"{phase}\",\"name\":\"{title}\",\"args\":{arguments}}}")?;
    }
    out.write_all(END.as_bytes())?;
    out.flush()
}
