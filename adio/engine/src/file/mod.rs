//! An open file, and the calls of MPI-IO on it.

mod access;
mod control;
mod mode;
mod open;
mod operation;
mod pointers;

use std::{
    ffi::OsString,
    sync::{Arc, atomic::AtomicBool},
};

pub use access::{Access, Coordination, Direction, Position};
pub use mode::Mode;
pub use open::Open;
pub use operation::Operation;
use parking_lot::Mutex;
pub use pointers::Whence;

use crate::{
    Datarep, View,
    collective::Collective,
    driver::Storage,
    hints::{Hints, Key, Value},
    plan::Tuning,
    view::Tiling,
};
use mpio_base::{Comm, Result, ensure};

/// One rank's handle on a file that a group has opened. Clones share everything.
///
/// Every rank makes the collective calls in the same order, and one at a time: it waits for or
/// starts each [`Operation`] before it makes the next. Any thread may make the other calls.
#[derive(Clone)]
pub struct File(Arc<Shared>);

struct Shared {
    collective: Collective,
    storage: Arc<dyn Storage>,
    name: OsString,
    mode: Mode,
    /// Whether every rank can communicate from its progress thread.
    concurrent: bool,
    cursor: Mutex<Cursor>,
    shared_pointer: pointers::SharedPointer,
    queues: Arc<operation::Queues>,
    closed: Arc<AtomicBool>,
}

struct Cursor {
    settings: Arc<Settings>,
    /// The individual file pointer, in etypes.
    position: i64,
}

/// What collective calls change. An operation keeps the settings that it started with.
#[derive(Clone)]
struct Settings {
    tiling: Tiling,
    /// Whether all ranks have the same view, and it has no holes.
    uniform: bool,
    hints: Hints,
    tuning: Tuning,
}

impl File {
    fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.0.cursor.lock().settings)
    }

    /// Names the call, the file and the rank in the error of a call that involves no other rank.
    fn local<T>(&self, action: &str, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_open()
            .and_then(|()| call())
            .map_err(|error| self.0.collective.team.blame(action, error))
    }

    fn check_open(&self) -> Result<()> {
        ensure!(self.is_open(), File, "the file is closed");
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        !self.0.closed.load(std::sync::atomic::Ordering::Acquire)
    }

    pub fn comm(&self) -> &Arc<dyn Comm> {
        &self.0.collective.team.comm
    }

    /// Whether a collective operation that is started goes on in the background. If not, starting
    /// one runs it to its end, so a nonblocking collective access should be made independent.
    pub fn is_concurrent(&self) -> bool {
        self.0.concurrent
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    pub fn view(&self) -> View {
        self.settings().tiling.view.clone()
    }

    pub fn datarep(&self) -> Datarep {
        self.0.cursor.lock().settings.tiling.view.datarep.clone()
    }

    pub fn is_atomic(&self) -> bool {
        self.settings().tuning.atomic
    }

    pub fn size(&self) -> Result<u64> {
        self.local("get_size of", || Ok(self.0.collective.store.driver.size()?))
    }

    /// The hints in effect.
    pub fn hints(&self) -> Hints {
        let Collective { store, aggregators, .. } = &self.0.collective;
        let mut hints = self.settings().hints.clone();
        hints.insert(Key::Driver, Value::Text(store.driver.name().into()));
        hints.insert(Key::CbNodes, Value::Number(aggregators.count() as u64));
        hints.insert(Key::VisibilityImmediate, Value::Flag(!store.geometry.needs_locks));
        store.driver.report(&mut hints);
        hints
    }
}
