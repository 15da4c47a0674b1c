//! An open file, and the calls of MPI-IO on it.

mod access;
mod cached;
mod close;
mod control;
mod diagnosis;
mod mode;
mod open;
mod operation;
mod pointer_file;
mod pointers;
mod setup;
mod watched;

use std::{
    ffi::OsString,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32},
    },
};

pub use access::{Access, Coordination, Position};
pub use diagnosis::Diagnosis;
pub use mode::Mode;
use mpio_base::{Comm, Result, TaskQueue, block_on, ensure};
pub use open::Open;
pub use operation::Operation;
use parking_lot::Mutex;
pub use pointers::Whence;

use crate::{
    access::{Datarep, Tiling, View},
    collective::Collective,
    driver::{Cache, Storage},
    group::Rule,
    hints::{Hints, Key, Scope, Switch, Value},
    plan::AccessHints,
};

/// One rank's handle on a file that a group has opened. Clones share everything.
///
/// Every rank makes the collective calls in the same order, and one at a time: it waits for or
/// starts each [`Operation`] before it makes the next. Any thread may make the other calls.
#[derive(Clone)]
pub struct File(Arc<Shared>);

struct Shared {
    collective: Collective,
    storage: Arc<dyn Storage>,
    /// The absolute name, without a prefix.
    path: OsString,
    driver_name: String,
    /// The hints that count at open, as they really hold for the file.
    reported: Hints,
    mode: Mode,
    /// Whether every rank can communicate from its progress thread.
    concurrent: bool,
    /// Whether some rank may hold a collective write, and how many more are not to be held. All
    /// ranks change these in the same calls.
    has_published: AtomicBool,
    pause: AtomicU32,
    cursor: Mutex<Cursor>,
    shared_pointer: pointers::SharedPointer,
    queue: Arc<TaskQueue>,
    closed: Arc<AtomicBool>,
}

struct Cursor {
    view: Arc<ViewState>,
    /// The individual file pointer, in etypes.
    position: i64,
    /// How many bytes further an access that was not whole etypes has left it.
    excess: u64,
    /// Where the view starts and the size of its etype, if an access through it needs no plan: it
    /// has no holes and no conversion, and no hint asks for more than a plain transfer.
    plain: Option<(u64, u64)>,
}

impl Cursor {
    fn new(view: ViewState, (position, excess): (i64, u64)) -> Self {
        let ViewState { tiling, access_hints: hints, .. } = &view;
        let is_plain = matches!(tiling.view.datarep, Datarep::Native | Datarep::Internal)
            && !hints.atomic
            && hints.writeback != Switch::Enable;
        let start = tiling.contiguous_from().filter(|start| is_plain && *start >= 0);
        Self {
            plain: start.map(|it| (it as u64, tiling.etype_size)),
            view: view.into(),
            position,
            excess,
        }
    }
}

/// What collective calls change. An operation keeps the state that it started with.
#[derive(Clone)]
struct ViewState {
    tiling: Tiling,
    /// Whether all ranks have the same view, and it has no holes.
    uniform: bool,
    hints: Hints,
    access_hints: AccessHints,
}

impl File {
    fn view_state(&self) -> Arc<ViewState> {
        Arc::clone(&self.0.cursor.lock().view)
    }

    /// Names the call, the file and the rank in the error of a call that involves no other rank.
    fn local<T>(&self, action: &str, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_open()
            .and_then(|()| call())
            .map_err(|error| self.0.collective.group.blame(action, error))
    }

    #[inline]
    fn check_seeking(&self) -> Result<()> {
        self.0
            .collective
            .group
            .tolerate_as_ompio(Rule::SequentialAccess, self.0.mode.allows_seeking())
    }

    #[inline]
    fn check_open(&self) -> Result<()> {
        ensure!(self.is_open(), File, "the file is closed");
        Ok(())
    }

    /// Lets the caller go on after the program has broken a rule, unless the file is strict.
    pub fn tolerate(&self, rule: Rule, what: String) -> Result<()> {
        self.local("a call on", || self.0.collective.group.tolerate(rule, what))
    }

    pub fn is_open(&self) -> bool {
        !self.0.closed.load(std::sync::atomic::Ordering::Acquire)
    }

    pub fn comm(&self) -> &Arc<dyn Comm> {
        &self.0.collective.group.comm
    }

    /// Whether a collective operation that is started goes on in the background. If not, starting
    /// one runs it to its end, so a nonblocking collective access should be made independent.
    pub fn is_concurrent(&self) -> bool {
        self.0.concurrent
    }

    /// Where its operations in the background wait for their turn.
    pub fn queue(&self) -> &Arc<TaskQueue> {
        &self.0.queue
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    pub fn view(&self) -> View {
        self.view_state().tiling.view.clone()
    }

    pub fn datarep(&self) -> Datarep {
        self.0.cursor.lock().view.tiling.view.datarep.clone()
    }

    pub fn is_atomic(&self) -> bool {
        self.view_state().access_hints.atomic
    }

    pub fn size(&self) -> Result<u64> {
        let size = || self.local("get_size of", || self.current_size());
        self.watched_locally(size, || mpio_record::Action::GetSize)
    }

    fn current_size(&self) -> Result<u64> {
        block_on(self.comm().bell(), async {
            let (collective, is_atomic) = (&self.0.collective, self.is_atomic());
            if is_atomic {
                collective.expire().await;
            }
            let size = collective.cache.size().await;
            // In atomic mode, the file itself carries messages.
            if is_atomic {
                collective.group.process.note_hearing();
            }
            size
        })
    }

    /// Whether all these hints are in effect already.
    fn has_hints(&self, hints: &Hints) -> bool {
        let (view, reported) = (self.view_state(), &self.0.reported);
        hints.repeat(&view.hints, |key| match key.hint().scope {
            Scope::Open => reported.get(key),
            _ => view.hints.get(key),
        })
    }

    /// The hints in effect.
    pub fn hints(&self) -> Hints {
        let store = &self.0.collective.store;
        let mut hints = self.0.reported.clone().over(self.view_state().hints.without(Scope::Open));
        let cache = store.platform.profile.cache;
        // HDF5 syncs its writes if this is false.
        let is_immediate = cache != Cache::PerClient
            && !(cache.keeps_writes() && store.platform.has_several_caches());
        hints.insert(Key::VisibilityImmediate, Value::Flag(is_immediate));
        hints
    }
}
