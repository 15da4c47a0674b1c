//! The timeline that `MPIO_TRACE` names, in the JSON trace format that Perfetto opens.
//!
//! It is one array for the whole job, with a process for each rank. Each rank adds its own events,
//! a buffer at a time and under a lock. The first rank of a job replaces the trace of an earlier one.

use std::{
    fmt::{self, Write},
    fs::File,
    io::{self, Read},
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use mpio_base::{Identity, open_or_create};
use mpio_record::{Action, Call};
use serde_json::json;

use super::{
    event::{Event, Kind, Phase},
    stream::{self, Sink, Stream},
};

/// The most events that a rank traces for one open.
pub(super) const MAX_EVENTS: u64 = 200_000;

const VERSION: u32 = 1;

/// How every trace starts, whatever its job.
const SIGNATURE: &str = r#"[{"ph":"M","pid":0,"name":"mpio_trace","args":"#;
const END: &str = "\n]\n";

/// Perfetto drops events that overlap on one track. So each thread has a track for its phases, and
/// a rank has up to so many for calls that are under way together.
const CALL_TRACKS: usize = 64;
/// Linux numbers its threads below this.
const FIRST_CALL_TRACK: usize = 1 << 22;

struct Trace {
    path: PathBuf,
    identity: Identity,
    text: String,
    /// When the last call of each track ended, in microseconds.
    tracks: Vec<u64>,
}

pub(super) fn stream(path: &Path, identity: Identity) -> Option<Arc<Stream>> {
    Stream::to("trace", path, || {
        let trace = Trace { path: path.into(), identity, text: String::new(), tracks: Vec::new() };
        trace.append("")?;
        Ok(Box::new(trace))
    })
}

impl Sink for Trace {
    fn add(&mut self, event: &Event) -> usize {
        // Writing to a string cannot fail.
        let _ = match &event.kind {
            Kind::Call(call) => self.add_call(call, event.file),
            Kind::Phase(phase) => self.add_phase(phase, event.file),
        };
        self.text.len()
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.text.is_empty() {
            return Ok(());
        }
        let rank = self.identity.rank;
        let process = json!({ "ph": "M", "pid": rank, "name": "process_name", "args": { "name": format!("rank {rank}") } });
        let tracks = (0..self.tracks.len()).map(|index| {
            json!({ "ph": "M", "pid": rank, "tid": self.track(index), "name": "thread_name", "args": { "name": "MPI calls" } })
        });
        let names: String =
            [process].into_iter().chain(tracks).map(|it| format!(",\n{it}")).collect();
        let events = names + &std::mem::take(&mut self.text);
        self.append(&events)
    }
}

impl Trace {
    fn track(&self, index: usize) -> usize {
        FIRST_CALL_TRACK + self.identity.rank * CALL_TRACKS + index
    }

    fn add_call(&mut self, call: &Call, file: &str) -> fmt::Result {
        let free = self.tracks.iter().position(|&end| end <= call.start / 1000);
        let index = free.unwrap_or(self.tracks.len().min(CALL_TRACKS - 1));
        self.tracks.resize(self.tracks.len().max(index + 1), 0);
        self.tracks[index] = call.end() / 1000;
        self.begin(self.track(index), &(call.start..call.end()), "call", call.action.name(), file)?;
        if let Action::Access(access) = &call.action {
            write!(self.text, ",\"bytes\":{}", access.bytes)?;
        }
        self.text.write_str(if call.has_failed { ",\"failed\":true}}" } else { "}}" })
    }

    fn add_phase(&mut self, Phase { counter, time, transfer }: &Phase, file: &str) -> fmt::Result {
        let (thread, phase) =
            (rustix::thread::gettid().as_raw_nonzero().get() as usize, counter.name());
        match transfer {
            Some((direction, Range { start, end })) => {
                self.begin(thread, time, phase, direction, file)?;
                write!(self.text, ",\"offset\":{start},\"bytes\":{}", end - start)?;
            }
            None => self.begin(thread, time, phase, phase, file)?,
        }
        self.text.write_str("}}")
    }

    /// Writes an event as far as its first argument.
    fn begin(
        &mut self,
        track: usize,
        time: &Range<u64>,
        category: &str,
        name: impl fmt::Display,
        file: &str,
    ) -> fmt::Result {
        // Readers hold microseconds in floats, which would round fractions into overlaps.
        let (rank, start) = (self.identity.rank, time.start / 1000);
        let length = time.end / 1000 - start;
        write!(
            self.text,
            ",\n{{\"ph\":\"X\",\"pid\":{rank},\"tid\":{track},\"ts\":{start},\"dur\":{length},"
        )?;
        write!(self.text, "\"cat\":\"{category}\",\"name\":\"{name}\",\"args\":{{\"file\":{file}")
    }

    /// Puts events before the end of the array. If they do not fit, the trace stays as it was.
    fn append(&self, events: &str) -> io::Result<()> {
        let file = open_or_create(File::options().read(true).write(true).create(true), &self.path)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        file.lock()?;
        let job = self.identity.job.to_string();
        let head = format!("{SIGNATURE}{}}}", json!({ "job": job, "version": VERSION }));
        let mut found = Vec::new();
        (&file).take(head.len() as u64).read_to_end(&mut found)?;
        if found != head.as_bytes() {
            if !found.is_empty() && !found.starts_with(SIGNATURE.as_bytes()) {
                return Err(io::Error::other("it exists and is not a trace"));
            }
            file.set_len(0)?;
            write_last(&file, &head, 0)?;
        }
        let end = file.metadata()?.len() - END.len() as u64;
        write_last(&file, events, end).inspect_err(|_| {
            // The error that is being returned says enough if this fails too.
            let _ = write_last(&file, "", end).and_then(|()| file.set_len(end + END.len() as u64));
        })
    }
}

/// Writes text and the end of the array at an offset.
fn write_last(file: &File, text: &str, offset: u64) -> io::Result<()> {
    stream::check_size_limit(offset + (text.len() + END.len()) as u64)?;
    file.write_all_at([text, END].concat().as_bytes(), offset)
}
