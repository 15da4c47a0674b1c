//! Opening and deleting files.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use mpio_base::{Class, Comm, TaskQueue, block_on, until};
use mpio_drivers::Drivers;
use mpio_engine::{Mode, Open, driver::Storage};

use super::DELETING;
use crate::{
    Communicator, Error, File, Hints, Pending, Result, backend::bell, background, error::require,
};

/// How to open a file. All ranks must give the same options, and names of the same file.
///
/// ```
/// use mpio::{Driver, Hints, OpenOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("striped");
/// let mut world = mpio::init()?;
/// let hints = Hints::new().driver(Driver::Stripe).striping_factor(4);
/// let file = OpenOptions::new().write(true).create_new(true).hints(hints).open(&mut world, path)?;
/// assert_eq!(file.hints().get("striping_factor"), Some("4"));
/// file.close()?;
/// world.finalize()?;
/// # Ok::<(), mpio::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    read: bool,
    write: bool,
    create: bool,
    create_new: bool,
    truncate: bool,
    append: bool,
    delete_on_close: bool,
    hints: Hints,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $field(&mut self, $field: $type) -> &mut Self {
            self.$field = $field;
            self
        }
    )*};
}

impl OpenOptions {
    /// Options that are all off.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Allows reading.
        read: bool,
        /// Allows writing.
        write: bool,
        /// Creates the file if it does not exist.
        create: bool,
        /// Creates the file, and fails if it exists.
        create_new: bool,
        /// Empties the file.
        truncate: bool,
        /// Starts both file pointers at the end of the file. It does not imply `write`.
        append: bool,
        /// Deletes the file when it is closed.
        delete_on_close: bool,
        /// The hints of this open.
        hints: Hints,
    }

    /// Collective. A prefix of the name, such as `uring:` or `stripe:`, picks a driver.
    pub fn open(&self, group: &mut Communicator, path: impl AsRef<Path>) -> Result<File> {
        let comm = group.0.channel().map_err(Error)?;
        block_on(bell(), open(comm, self.arguments(path.as_ref()), self.truncate))
    }

    /// [`OpenOptions::open`] in the background.
    pub fn start_open(
        &self,
        group: &mut Communicator,
        path: impl AsRef<Path>,
    ) -> Pending<'static, Result<File>> {
        let comm = match group.0.channel() {
            Ok(comm) => comm,
            Err(error) => return Pending::ready(Err(Error(error))),
        };
        let opening = open(Arc::clone(&comm), self.arguments(path.as_ref()), self.truncate);
        background::start(&*comm, &TaskQueue::new(Arc::clone(comm.progress())), opening)
    }

    fn arguments(&self, path: &Path) -> Result<Open> {
        require(!self.truncate || (self.write && !self.append), Class::Amode, || {
            "truncate needs write, and cannot go with append".into()
        })?;
        let mode = Mode {
            read_only: self.read && !self.write,
            write_only: self.write && !self.read,
            read_write: self.read && self.write,
            create: self.create || self.create_new,
            exclusive: self.create_new,
            delete_on_close: self.delete_on_close,
            append: self.append,
            ..Mode::default()
        };
        Ok(Open { name: path.into(), mode, hints: self.hints.parse()? })
    }
}

async fn open(comm: Arc<dyn Comm>, arguments: Result<Open>, truncate: bool) -> Result<File> {
    let arguments = arguments.map_err(|error| error.0);
    let name = arguments.as_ref().ok().map(|it| PathBuf::from(Drivers.absolute(&it.name)));
    let is_free = || !DELETING.lock().values().any(|doomed| Some(doomed) == name.as_ref());
    until(|| is_free().then_some(())).await;
    let doomed = name.filter(|_| arguments.as_ref().is_ok_and(|it| it.mode.delete_on_close));
    let engine =
        mpio_engine::File::open(comm, Arc::new(Drivers), arguments).await.map_err(Error)?;
    let truncated = if truncate { engine.set_size(0).await } else { Ok(()) };
    // It is made even after an error, so that dropping it closes the file.
    let file = File::new(engine, doomed);
    truncated.map(|()| file).map_err(Error)
}

impl File {
    /// Collective. Opens a file for reading.
    pub fn open(group: &mut Communicator, path: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().read(true).open(group, path)
    }

    /// Collective. Opens a file for reading and writing, which it creates or empties.
    pub fn create(group: &mut Communicator, path: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().read(true).write(true).create(true).truncate(true).open(group, path)
    }

    /// Deletes a file, with its objects if it is striped. One rank calls it.
    pub fn delete(path: impl AsRef<Path>) -> Result<()> {
        let name = path.as_ref().as_os_str();
        mpio_engine::File::delete(&Drivers, name, Default::default()).map_err(Error)
    }
}
