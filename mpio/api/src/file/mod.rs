//! An open file, and the calls on it that move no data.

mod access;
mod open;

use std::{
    collections::BTreeMap,
    fmt,
    io::SeekFrom,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

pub use access::Position;
use mpio_engine::{Operation, Whence};
pub use open::OpenOptions;
use parking_lot::Mutex;

use crate::{Error, Hints, Pending, Result, View, background, selection::signed};

/// One rank's handle on a file that a group has opened together.
///
/// Calls take effect in the order in which they are made, also those that are started in the
/// background. Collective calls take `&mut self`, so a rank is in one at a time:
///
/// ```compile_fail,E0499
/// async fn two_at_once(file: &mut mpio::File) {
///     let first = file.start_write_all(0, vec![1_u8]);
///     let second = file.start_sync();
///     let _ = (first.await, second.await);
/// }
/// ```
///
/// Dropping it starts to close it in the background and never waits, even in a panic. Ranks that go
/// on with collective calls then get an error. Only [`File::close`] reports a failure to close.
pub struct File(Handle);

#[derive(Clone)]
struct Handle {
    engine: mpio_engine::File,
    /// Tells it from the other files of the process.
    number: u64,
    /// The file's absolute name, if closing deletes it.
    doomed: Option<PathBuf>,
}

/// The files that a close in the background is about to delete. An open of one waits for that.
static DELETING: Mutex<BTreeMap<u64, PathBuf>> = Mutex::new(BTreeMap::new());

/// The files whose close has not begun. Whoever takes one out closes it.
static OPEN: Mutex<BTreeMap<u64, Handle>> = Mutex::new(BTreeMap::new());

/// Starts to close every open file, and returns how many there were.
pub(crate) fn close_all() -> usize {
    let handles = std::mem::take(&mut *OPEN.lock());
    handles.values().for_each(|handle| drop(handle.start_close()));
    handles.len()
}

impl Handle {
    fn in_turn<'a, T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Pending<'a, T> {
        background::start(&**self.engine.comm(), self.engine.queue(), work)
    }

    /// The operation is made only when its turn comes, so that it sees the view and the file
    /// pointers that earlier calls leave.
    fn start<'a>(
        &self,
        call: impl FnOnce(&mpio_engine::File) -> Operation<()> + Send + 'static,
    ) -> Pending<'a, Result<()>> {
        let engine = self.engine.clone();
        self.in_turn(async move { call(&engine).await.map_err(Error) })
    }

    fn start_close(&self) -> Pending<'static, Result<()>> {
        let (engine, number) = (self.engine.clone(), self.number);
        DELETING.lock().extend(self.doomed.clone().map(|name| (number, name)));
        self.in_turn(async move {
            let closed = engine.close().await;
            DELETING.lock().remove(&number);
            closed.map_err(Error)
        })
    }

    /// Whether it was still open.
    fn withdraw(&self) -> bool {
        OPEN.lock().remove(&self.number).is_some()
    }
}

fn whence(target: SeekFrom) -> (i64, Whence) {
    match target {
        SeekFrom::Start(offset) => (signed(offset), Whence::Start),
        SeekFrom::Current(offset) => (offset, Whence::Current),
        SeekFrom::End(offset) => (offset, Whence::End),
    }
}

impl File {
    fn new(engine: mpio_engine::File, doomed: Option<PathBuf>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let handle = Handle { engine, number: NEXT.fetch_add(1, Relaxed), doomed };
        OPEN.lock().insert(handle.number, handle.clone());
        Self(handle)
    }

    /// For a blocking call, which comes after all that have been started.
    fn engine(&self) -> &mpio_engine::File {
        let mut is_turn = self.0.engine.queue().turn();
        if !is_turn() {
            self.0.engine.comm().bell().wait_until(&mut is_turn);
        }
        &self.0.engine
    }

    /// Collective. Ranks may differ in their selections and starts, but not in the size of the
    /// element or in external32. Both file pointers return to 0.
    pub fn set_view(&mut self, view: View) -> Result<()> {
        self.engine().set_view(view.0, Default::default()).wait().map_err(Error)
    }

    /// [`File::set_view`] in the background.
    pub fn start_set_view(&mut self, view: View) -> Pending<'_, Result<()>> {
        self.0.start(|file| file.set_view(view.0, Default::default()))
    }

    /// The size of the file in bytes.
    pub fn size(&self) -> Result<u64> {
        self.engine().size().map_err(Error)
    }

    /// Collective. Cuts the file to `size` bytes, or extends it with zeros.
    pub fn set_size(&mut self, size: u64) -> Result<()> {
        self.engine().set_size(signed(size)).wait().map_err(Error)
    }

    /// [`File::set_size`] in the background.
    pub fn start_set_size(&mut self, size: u64) -> Pending<'_, Result<()>> {
        self.0.start(move |file| file.set_size(signed(size)))
    }

    /// Collective. Allocates the first `size` bytes, and extends the file if it is shorter.
    pub fn preallocate(&mut self, size: u64) -> Result<()> {
        self.engine().preallocate(signed(size)).wait().map_err(Error)
    }

    /// Collective. When it returns, the writes of all ranks are on the device and visible to all.
    pub fn sync(&mut self) -> Result<()> {
        self.engine().sync().wait().map_err(Error)
    }

    /// [`File::sync`] in the background.
    pub fn start_sync(&mut self) -> Pending<'_, Result<()>> {
        self.0.start(mpio_engine::File::sync)
    }

    /// Collective. In atomic mode, accesses of different ranks that overlap do not interleave.
    pub fn set_atomic(&mut self, atomic: bool) -> Result<()> {
        self.engine().set_atomic(atomic).wait().map_err(Error)
    }

    /// The hints in effect, defaults and the driver included.
    pub fn hints(&self) -> Hints {
        Hints::reported(&self.engine().hints())
    }

    /// Collective. Hints that are not given, and those that count at open only, keep their values.
    pub fn set_hints(&mut self, hints: &Hints) -> Result<()> {
        let file = self.engine();
        let call = hints.parse().map_or_else(|error| file.refuse(error.0), |it| file.set_hints(it));
        call.wait().map_err(Error)
    }

    /// This rank's file pointer, in elements of the view.
    pub fn position(&self) -> Result<u64> {
        self.engine().position().map(i64::unsigned_abs).map_err(Error)
    }

    /// Moves this rank's file pointer, in elements of the view.
    pub fn seek(&self, target: SeekFrom) -> Result<()> {
        let (offset, whence) = whence(target);
        self.engine().seek(offset, whence).map_err(Error)
    }

    /// The shared file pointer, in elements of the view.
    pub fn shared_position(&self) -> Result<u64> {
        self.engine().shared_position().map(i64::unsigned_abs).map_err(Error)
    }

    /// Collective. Moves the shared file pointer, in elements of the view.
    pub fn seek_shared(&mut self, target: SeekFrom) -> Result<()> {
        let (offset, whence) = whence(target);
        self.engine().seek_shared(offset, whence).wait().map_err(Error)
    }

    /// Collective. The file is closed even if this fails. It does not sync.
    pub fn close(self) -> Result<()> {
        self.0.withdraw();
        self.engine().close().wait().map_err(Error)
    }

    /// [`File::close`] in the background.
    pub fn start_close(self) -> Pending<'static, Result<()>> {
        self.0.withdraw();
        self.0.start_close()
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if self.0.withdraw() {
            drop(self.0.start_close());
        }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "File{}", self.0.engine.mode())
    }
}
