//! Carries a process's events to a file: in a buffer of bounded size, and within a second.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Once},
    time::Duration,
};

use mpio_base::{stderr, thread};
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};

use super::event::Event;

/// A buffer is written out when it holds so many bytes.
pub(super) const FULL: usize = 128 << 10;
/// How often it is otherwise, which bounds what a killed job loses.
const PERIOD: Duration = Duration::from_millis(500);

/// One form of output, with its buffer.
pub(super) trait Sink: Send {
    /// Returns the bytes that the buffer then holds.
    fn add(&mut self, event: &Event) -> usize;

    fn flush(&mut self) -> io::Result<()>;
}

pub(super) struct Stream {
    /// What a warning calls it.
    what: &'static str,
    path: PathBuf,
    /// `None` once it has failed, which costs a warning and never the job.
    sink: Mutex<Option<Box<dyn Sink>>>,
}

static STREAMS: Mutex<Vec<Arc<Stream>>> = Mutex::new(Vec::new());

impl Stream {
    /// This process's stream to that path, which starts if there is none yet, unless it has failed.
    pub fn to(
        what: &'static str,
        path: &Path,
        start: impl FnOnce() -> io::Result<Box<dyn Sink>>,
    ) -> Option<Arc<Stream>> {
        let mut streams = STREAMS.lock();
        let known = streams.iter().find(|it| it.what == what && it.path == path).cloned();
        let stream = known.unwrap_or_else(|| {
            let stream = Arc::new(Stream { what, path: path.into(), sink: Mutex::new(None) });
            *stream.sink.lock() = start().map_err(|error| stream.complain(error)).ok();
            streams.push(stream.clone());
            flush_periodically();
            stream
        });
        let is_alive = stream.sink.lock().is_some();
        is_alive.then_some(stream)
    }

    /// The one that started last.
    pub fn latest(what: &str) -> Option<Arc<Stream>> {
        STREAMS.lock().iter().rfind(|it| it.what == what).cloned()
    }

    #[inline]
    pub fn add(&self, event: &Event) {
        let mut sink = self.sink.lock();
        if sink.as_mut().is_some_and(|sink| sink.add(event) >= FULL) {
            self.drain(&mut sink);
        }
    }

    pub fn flush(&self) {
        self.drain(&mut self.sink.lock());
    }

    fn drain(&self, sink: &mut Option<Box<dyn Sink>>) {
        if let Some(Err(error)) = sink.as_mut().map(|sink| sink.flush()) {
            *sink = None;
            self.complain(error);
        }
    }

    fn complain(&self, error: io::Error) {
        stderr::warn(format_args!("cannot write the {} {:?}: {error}", self.what, self.path));
    }
}

/// It does not wait long, since a process may exit from a signal handler that interrupted a stream.
pub(super) fn flush_all() {
    let streams = STREAMS.try_lock_for(PERIOD).map(|streams| streams.clone());
    for stream in streams.into_iter().flatten() {
        if let Some(mut sink) = stream.sink.try_lock_for(4 * PERIOD) {
            stream.drain(&mut sink);
        }
    }
}

fn flush_periodically() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // Without the thread, a buffer is still written when it is full, at a close and at exit.
        let _ = thread::spawn("mpio-observe", || {
            loop {
                std::thread::sleep(PERIOD);
                flush_all();
            }
        });
    });
}

/// A write beyond the process's limit on the size of files would end it with a signal.
pub(super) fn check_size_limit(size: u64) -> io::Result<()> {
    match getrlimit(Resource::Fsize).current {
        Some(limit) if size > limit => Err(io::Error::from_raw_os_error(libc::EFBIG)),
        _ => Ok(()),
    }
}
