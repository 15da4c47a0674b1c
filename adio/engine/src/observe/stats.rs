//! Counters of what the engine has done in this process, which MPI_T offers as performance variables.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

macro_rules! counters {
    ($($variant:ident $name:literal $help:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Counter {
            $(#[doc = $help] $variant,)*
        }

        impl Counter {
            pub const ALL: &[Counter] = &[$(Counter::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn help(self) -> &'static str {
                [$($help,)*][self as usize]
            }
        }
    };
}

counters! {
    BytesRead "bytes_read" "Bytes that this rank's reads have delivered.",
    BytesWritten "bytes_written" "Bytes that this rank's writes have stored.",
    SystemCalls "system_calls" "Requests to the file system: transfers, mappings, locks, flushes and syncs.",
    Rounds "rounds" "Rounds of two-phase I/O.",
    Planning "planning" "Time spent working out windows and which bytes of them are selected.",
    Exchange "exchange" "Time spent copying between the user's buffer, windows and messages.",
    Conversion "conversion" "Time spent converting between data representations.",
    Io "io" "Time during which a request to the file system was in flight.",
    Waiting "waiting" "Time spent waiting for other ranks in collective reads and writes.",
}

impl Counter {
    /// Whether it counts nanoseconds.
    pub fn is_time(self) -> bool {
        self as usize >= Counter::Planning as usize
    }

    /// The total for this process so far.
    pub fn read(self) -> u64 {
        PROCESS.read(self)
    }
}

/// Makes the counters run from now on. That costs a little, so until then they run only for files
/// that are explained, traced or recorded.
pub fn start_counting() {
    IS_COUNTING.store(true, Relaxed);
}

pub(super) static IS_COUNTING: AtomicBool = AtomicBool::new(false);
pub(super) static PROCESS: Counters = Counters::new();

pub(super) struct Counters([AtomicU64; Counter::ALL.len()]);

impl Counters {
    pub const fn new() -> Self {
        Self([const { AtomicU64::new(0) }; Counter::ALL.len()])
    }

    pub fn add(&self, counter: Counter, amount: u64) {
        self.0[counter as usize].fetch_add(amount, Relaxed);
    }

    pub fn read(&self, counter: Counter) -> u64 {
        self.0[counter as usize].load(Relaxed)
    }
}
