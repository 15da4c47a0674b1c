//! A record that nodes share, as a small file under a lock.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::PathBuf,
    thread,
    time::Duration,
};

use mpio_engine::{
    driver::{Cache, Lock, Locks, OpenMode, Piece, SharedRecord},
    hints::Hints,
};
use rustix::fs::OFlags;

use crate::{descriptor::Descriptor, hints::FILE_PERM, transfer::move_one};

const LEN: u64 = 16;

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

type Change<'a> = &'a mut dyn FnMut([i64; 2]) -> Option<[i64; 2]>;

pub(crate) struct RecordFile {
    path: PathBuf,
    /// Whether the file system's locks hold between all its users.
    has_locks: bool,
    file: Option<Descriptor>,
}

impl RecordFile {
    pub fn new(path: PathBuf, has_locks: bool) -> Self {
        Self { path, has_locks, file: None }
    }
}

impl SharedRecord for RecordFile {
    /// Where locks do not hold, the rank that creates a second file has the record to itself.
    fn update(&mut self, change: Change<'_>) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let how = OpenMode::CREATE;
                let hints = Hints::from_pairs([(FILE_PERM.name, "0600")]);
                none.insert(Descriptor::open(&self.path, how, &hints, OFlags::empty())?)
            }
        };
        if self.has_locks {
            repeat(|| file.try_lock(0..LEN, Lock::Exclusive))?;
            return exchange(file, change).and(file.unlock(0..LEN));
        }
        let lock = self.path.with_extension("lock");
        repeat(|| match File::create_new(&lock) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            created => created.map(|_| true),
        })?;
        exchange(file, change).and(fs::remove_file(lock))
    }
}

fn exchange(file: &Descriptor, change: Change<'_>) -> io::Result<()> {
    // A client with a cache of its own gives up the old bytes and the old size for a write.
    if file.system().cache() == Cache::WriteBack {
        move_one(file, Piece { offset: LEN, bytes: &[0][..] })?;
    }
    let (_exact, mut record) = (file.bypass(0..LEN)?, [[0; 8]; 2]);
    file.read_to(LEN, || move_one(file, Piece { offset: 0, bytes: record.as_flattened_mut() }))?;
    if let Some(new) = change(record.map(i64::from_le_bytes)) {
        move_one(file, Piece { offset: 0, bytes: new.map(i64::to_le_bytes).as_flattened() })?;
    }
    if file.system().cache().keeps_writes() { file.flush() } else { Ok(()) }
}

fn repeat(mut request: impl FnMut() -> io::Result<bool>) -> io::Result<()> {
    let mut pause = FIRST_PAUSE;
    while !request()? {
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause + pause / 2);
    }
    Ok(())
}
