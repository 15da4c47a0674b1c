//! The real drivers, behind a wrapper that fails on cue.

use std::{
    ffi::OsStr,
    io,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use mpio_drivers::Drivers;
use mpio_engine::{
    driver::{
        Driver, FileId, Holder, Lock, Locks, MappedWindow, Mapping, OpenMode, Piece, Profile,
        SharedRecord, Storage,
    },
    hints::Hints,
};
use rustix::io::Errno;

/// Which of a rank's calls fail, counting from its open.
pub struct Fault {
    steps: Range<usize>,
    errno: Errno,
    taken: AtomicUsize,
    struck: AtomicUsize,
}

impl Fault {
    pub fn new(steps: Range<usize>, errno: Errno) -> Arc<Self> {
        Arc::new(Self { steps, errno, taken: 0.into(), struck: 0.into() })
    }

    /// How many calls have failed so far.
    pub fn strikes(&self) -> usize {
        self.struck.load(SeqCst)
    }

    fn step(&self) -> io::Result<()> {
        if self.steps.contains(&self.taken.fetch_add(1, SeqCst)) {
            self.struck.fetch_add(1, SeqCst);
            return Err(self.errno.into());
        }
        Ok(())
    }
}

pub struct FaultyStorage(pub Arc<Fault>);

impl Storage for FaultyStorage {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>> {
        self.0.step()?;
        Ok(Box::new(Faulty { real: Drivers.open(name, how, hints)?, fault: self.0.clone() }))
    }

    fn delete(&self, name: &OsStr, hints: &Hints) -> io::Result<()> {
        self.0.step().and_then(|()| Drivers.delete(name, hints))
    }

    fn shared_record(&self, name: &OsStr, has_locks: bool) -> Box<dyn SharedRecord> {
        Drivers.shared_record(name, has_locks)
    }
}

struct Faulty {
    real: Box<dyn Driver>,
    fault: Arc<Fault>,
}

impl Driver for Faulty {
    fn name(&self) -> &'static str {
        self.real.name()
    }

    fn profile(&self) -> Profile {
        self.real.profile()
    }

    fn id(&self) -> FileId {
        self.real.id()
    }

    /// A failed read leaves rubbish.
    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        self.fault.step().inspect_err(|_| pieces.iter_mut().for_each(|it| it.bytes.fill(0xBD)))?;
        self.real.read(pieces)
    }

    /// A failed write is a short one: half of its first piece arrives.
    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        let Err(error) = self.fault.step() else { return self.real.write(pieces) };
        let Piece { offset, bytes } = pieces[0];
        self.real.write(&[Piece { offset, bytes: &bytes[..bytes.len().div_ceil(2)] }])?;
        Err(error)
    }

    fn size(&self) -> io::Result<u64> {
        self.fault.step().and_then(|()| self.real.size())
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.fault.step().and_then(|()| self.real.set_size(size))
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        self.fault.step().and_then(|()| self.real.preallocate(size))
    }

    /// The test cannot see the device, so it does not wait for it.
    fn sync(&self) -> io::Result<()> {
        self.fault.step()
    }

    fn close(&self) -> io::Result<()> {
        self.real.close().and_then(|()| self.fault.step())
    }

    fn locks(&self) -> Option<&dyn Locks> {
        Some(self)
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        self.real.mapping().and(Some(self))
    }
}

/// Only getting a lock fails, since the other calls are also made in the background.
impl Locks for Faulty {
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        self.fault.step().and_then(|()| self.real.locks().unwrap().try_lock(range, kind))
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.real.locks().unwrap().unlock(range)
    }

    fn holder(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>> {
        self.real.locks().unwrap().holder(range, kind)
    }
}

impl Mapping for Faulty {
    fn copy(&self, window: &MappedWindow, copy: &mut dyn FnMut(*mut u8, u64)) -> io::Result<bool> {
        self.fault.step().and_then(|()| self.real.mapping().unwrap().copy(window, copy))
    }
}
