//! One rank's watch on one open file. Every event passes through it to the recording, the trace
//! and the account, whichever of them are wanted.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{self, Path},
    process,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
};

use bincode::{Decode, Encode};
use mpio_base::{Identity, stderr};
use mpio_layout::Datatype;
use mpio_record::{Access, Action, Call, Direction, Method, Work};
use parking_lot::Mutex;

use super::{
    account::Account,
    busy::Busy,
    event::{self, Event, Kind, Phase},
    explain::{self, Heading},
    record,
    stats::Counter,
    stream::{self, Stream},
    trace::{self, MAX_EVENTS},
};

/// What the environment of an open's first rank asks to see.
#[derive(Clone, Encode, Decode)]
pub(crate) struct Interest {
    explain: bool,
    /// Absolute paths.
    trace: Option<Vec<u8>>,
    record: Option<Vec<u8>>,
    job: u64,
    /// The first rank's place in the job, and its number for this open.
    open: (u32, u32),
}

fn next_handle() -> u32 {
    static OPENS: AtomicU32 = AtomicU32::new(0);
    OPENS.fetch_add(1, Relaxed).wrapping_add(1)
}

/// A process keeps the number of its job that it hears of first. So ranks that have opened a file
/// together agree on it, also under a launcher that does not name its jobs.
fn in_first_job(identity: Identity) -> Identity {
    static JOB: OnceLock<u64> = OnceLock::new();
    Identity { job: *JOB.get_or_init(|| identity.job), ..identity }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Interest {
    /// It leaves out a path that cannot be written, so that only this rank warns of it.
    pub fn from_environment(identity: impl Fn() -> Identity) -> Option<Self> {
        let identity = || in_first_job(identity());
        let is_off = |value: &str| {
            ["", "0", "false", "no", "off"].contains(&value.trim().to_ascii_lowercase().as_str())
        };
        let writable = |name: &str, stream: fn(&Path, Identity) -> Option<Arc<Stream>>| {
            let path = path::absolute(env::var_os(name)?).ok()?;
            stream(&path, identity()).map(|_| path.into_os_string().into_vec())
        };
        let explain = env::var("MPIO_EXPLAIN").is_ok_and(|value| !is_off(&value));
        let trace = writable("MPIO_TRACE", trace::stream);
        let record = writable("MPIO_RECORD", record::stream);
        (explain || trace.is_some() || record.is_some()).then(|| {
            let Identity { job, rank } = identity();
            Self { explain, trace, record, job, open: (rank as u32, next_handle()) }
        })
    }
}

pub(crate) struct Watch {
    /// Names this open in the whole job, and in this process.
    pub open: (u32, u32),
    handle: u32,
    heading: Heading,
    /// The file's name as a string of JSON.
    quoted: String,
    is_first: bool,
    explains: bool,
    recording: Option<Arc<Stream>>,
    trace: Option<Arc<Stream>>,
    traced: AtomicU64,
    /// Kept only to explain or to trace.
    account: Option<Mutex<Account>>,
    pub(super) storage: Busy,
    work: Mutex<Work>,
    /// What the engine has done since the last access ended.
    system_calls: AtomicU64,
    method: AtomicU8,
    has_decided: AtomicBool,
    decision: Mutex<String>,
    filetype: Mutex<Option<(Datatype, String)>>,
}

const NO_METHOD: u8 = u8::MAX;

/// The watches of the files that are open, by handle.
static OPEN: Mutex<BTreeMap<u32, Weak<Watch>>> = Mutex::new(BTreeMap::new());
/// The process that has them. A child of `fork` has copies of its buffers, which it must not write.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Runs at exit, after the handlers of `atexit`, in which HDF5 for one still closes files.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        if OWNER.load(Relaxed) == process::id() {
            let open = OPEN.try_lock().map(|mut open| std::mem::take(&mut *open));
            open.into_iter()
                .flatten()
                .filter_map(|(_, it)| it.upgrade())
                .for_each(|it| it.leave_open());
            explain::at_exit();
            stream::flush_all();
        }
    }
    at_exit
};

impl Watch {
    pub(super) fn new(interest: Interest, (identity, heading): (Identity, Heading)) -> Arc<Self> {
        let identity = in_first_job(Identity { job: interest.job, ..identity });
        let is_first = interest.open.0 == identity.rank as u32;
        let watch = Arc::new(Self {
            open: interest.open,
            handle: if is_first { interest.open.1 } else { next_handle() },
            quoted: serde_json::Value::from(&*heading.name).to_string(),
            heading,
            is_first,
            explains: interest.explain,
            account: (interest.explain || interest.trace.is_some()).then(Mutex::default),
            recording: interest.record.and_then(|it| record::stream(as_path(&it), identity)),
            trace: interest.trace.and_then(|it| trace::stream(as_path(&it), identity)),
            traced: 0.into(),
            storage: Busy::new(),
            work: Mutex::default(),
            system_calls: 0.into(),
            method: NO_METHOD.into(),
            has_decided: false.into(),
            decision: Mutex::default(),
            filetype: Mutex::default(),
        });
        OWNER.store(process::id(), Relaxed);
        OPEN.lock().insert(watch.handle, Arc::downgrade(&watch));
        watch
    }

    /// Whether the datatypes of a call are worth describing.
    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    #[inline]
    fn sum(&self, change: impl FnOnce(&mut Account)) {
        if let Some(account) = &self.account {
            change(&mut account.lock());
        }
    }

    #[inline]
    fn emit(&self, kind: Kind) {
        let event = Event { file: &self.quoted, kind };
        if let (Some(recording), Kind::Call(_)) = (&self.recording, &event.kind) {
            recording.add(&event);
        }
        if let Some(trace) = &self.trace {
            match self.traced.fetch_add(1, Relaxed) {
                ..MAX_EVENTS => trace.add(&event),
                MAX_EVENTS => self.sum(|account| account.is_cut = true),
                _ => {}
            }
        }
    }

    pub(super) fn count(&self, counter: Counter, amount: u64) {
        match counter {
            Counter::SystemCalls => _ = self.system_calls.fetch_add(amount, Relaxed),
            Counter::Io => self.work.lock().storage += amount,
            Counter::Planning | Counter::Exchange | Counter::Conversion => {
                self.work.lock().exchange += amount
            }
            _ => {}
        }
        self.sum(|account| account.count(counter, amount));
    }

    pub(super) fn transfer(&self, direction: Direction, requests: u64, bytes: u64) {
        let work = &mut *self.work.lock();
        (work.requests, work.bytes) = (work.requests + requests, work.bytes + bytes);
        self.sum(|account| account.transfer(direction, [requests, bytes]));
    }

    pub(super) fn note(&self, direction: Direction, method: Method, bytes: u64) {
        // These two do their own I/O by the other methods.
        let outer = [Method::TwoPhase as u8, Method::WriteBehind as u8];
        if !outer.contains(&self.method.load(Relaxed)) {
            self.method.store(method as u8, Relaxed);
        }
        self.sum(|account| account.note(direction, method, bytes));
    }

    pub(super) fn decide(&self, direction: Direction, verdict: String, plan: Option<String>) {
        let (text, mut last) = (format!("collective {direction}: {verdict}"), self.decision.lock());
        if *last != text {
            *last = text;
            self.has_decided.store(true, Relaxed);
        }
        self.sum(|account| account.decide(direction, verdict, plan));
    }

    /// Adds to the account of a collective call.
    pub(super) fn remark(&self, direction: Direction, remark: String) {
        self.sum(|account| account.decide(direction, remark, None));
    }

    pub(super) fn note_limit(&self, reason: &str) {
        self.sum(|account| _ = account.limits.insert(reason.into()));
    }

    pub(super) fn phase(&self, phase: Phase) {
        self.emit(Kind::Phase(phase));
    }

    /// Whether the last view had this filetype and data representation too, so that the filetype
    /// need not be described again.
    pub fn repeats(&self, filetype: &Datatype, datarep: &str) -> bool {
        let last = self.filetype.lock().replace((filetype.clone(), datarep.into()));
        last.is_some_and(|last| last.0.is(filetype) && last.1 == datarep)
    }

    /// Notes a call that started at that time and ends now.
    #[inline]
    pub fn call(&self, start: u64, has_failed: bool, action: Action) {
        self.ended(start..event::now(), has_failed, action);
    }

    #[inline]
    fn ended(&self, time: std::ops::Range<u64>, has_failed: bool, action: Action) {
        let (start, nanoseconds) = (time.start, time.end.saturating_sub(time.start));
        let work = std::mem::take(&mut *self.work.lock());
        let call = Call { handle: self.handle, start, nanoseconds, has_failed, action, work };
        self.sum(|account| account.call(&call, self.heading.ranks));
        self.emit(Kind::Call(&call));
    }

    /// The same for a read or a write, to which it adds what the engine did.
    #[inline]
    pub fn access(&self, start: u64, has_failed: bool, mut access: Access) {
        access.system_calls = self.system_calls.swap(0, Relaxed);
        access.method = Method::ALL.get(usize::from(self.method.load(Relaxed))).copied();
        self.method.store(NO_METHOD, Relaxed);
        if access.routine.is_collective && self.has_decided.swap(false, Relaxed) {
            access.decision = Some(self.decision.lock().clone());
        }
        self.call(start, has_failed, Action::Access(access));
    }

    /// This rank's account, if there is one, to be joined with those of the others at the close.
    pub fn take_account(&self) -> Option<Account> {
        Some(std::mem::take(&mut *self.account.as_ref()?.lock()))
    }

    /// Takes the account of all ranks, on the first.
    pub fn report(&self, account: Account) {
        self.warn_if_cut(&account);
        if self.explains {
            explain::closed(&self.heading, account);
        }
    }

    fn warn_if_cut(&self, account: &Account) {
        if account.is_cut {
            let name = &self.heading.name;
            stderr::warn(format_args!(
                "the trace holds only each rank's first {MAX_EVENTS} events for {name:?}"
            ));
        }
    }

    /// Notes the close of the file at that path, and writes out the events so far.
    pub fn close(&self, start: u64, has_failed: bool, path: &Path) {
        let time = start..event::now();
        let format = (self.is_first && self.is_recording()).then(|| record::format_of(path));
        self.ended(time, has_failed, Action::Close(format.flatten()));
        OPEN.lock().remove(&self.handle);
        self.recording.iter().chain(&self.trace).for_each(|stream| stream.flush());
    }

    fn leave_open(&self) {
        if let Some(account) =
            self.account.as_ref().and_then(Mutex::try_lock).filter(|_| self.is_first)
        {
            self.warn_if_cut(&account);
            if self.explains {
                explain::left_open(&self.heading, &account);
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let was_open = OPEN.lock().remove(&self.handle).is_some();
        if was_open {
            self.leave_open();
        }
    }
}

/// Notes a deletion, if this process has opened a file that was recorded.
pub(crate) fn deleted(start: u64, has_failed: bool, name: &OsStr) {
    if let Some(recording) = record::current() {
        let (nanoseconds, action) =
            (event::now() - start, Action::Delete(name.to_string_lossy().into()));
        let call = Call { nanoseconds, has_failed, ..Call::new(0, start, action) };
        recording.add(&Event { file: "", kind: Kind::Call(&call) });
    }
}
