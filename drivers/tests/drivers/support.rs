//! A scratch file on one driver.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use mpio_drivers::{Drivers, stripe};
use mpio_engine::{
    driver::{Driver, OpenMode, Piece, Storage},
    hints::{Hints, Key},
};
use tempfile::TempDir;

pub const READ: OpenMode = OpenMode::READ;
pub const UPDATE: OpenMode = OpenMode { write: true, ..READ };
pub const CREATE: OpenMode = OpenMode { create: true, ..UPDATE };

pub fn hints(text: &str) -> Hints {
    let hints = Hints::from_pairs(text.split(';').filter_map(|pair| pair.split_once('=')));
    assert_eq!(hints.ignored(), []);
    hints
}

/// Unlike the system's temporary folder, this one is on a disk.
pub fn folder() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub fn open(prefix: &str, path: &Path, how: OpenMode, text: &str) -> io::Result<Box<dyn Driver>> {
    let mut name = OsString::from(prefix);
    name.push(path);
    Drivers.open(&name, how, &hints(text))
}

pub fn delete(path: &Path) -> io::Result<()> {
    Drivers.delete(path.as_os_str(), &Hints::default())
}

pub struct Scratch {
    pub folder: TempDir,
    pub hints: String,
}

impl Scratch {
    pub fn new(hints: &str) -> Self {
        Self { folder: folder(), hints: hints.into() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("file")
    }

    pub fn try_open(&self, how: OpenMode) -> io::Result<Box<dyn Driver>> {
        open("", &self.path(), how, &self.hints)
    }

    pub fn open(&self, how: OpenMode) -> Box<dyn Driver> {
        self.try_open(how).unwrap()
    }

    /// Creates the file with these bytes, and closes it.
    pub fn store(&self, bytes: &[u8]) {
        let file = self.open(CREATE);
        write(&*file, 0, bytes).unwrap();
        file.close().unwrap();
    }

    /// The file as another program would see it.
    pub fn contents(&self) -> Vec<u8> {
        if !self.path().is_dir() {
            return fs::read(self.path()).unwrap();
        }
        let plain = folder();
        stripe::export(&self.path(), &plain.path().join("plain"), false).unwrap();
        fs::read(plain.path().join("plain")).unwrap()
    }
}

pub fn write(file: &dyn Driver, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.write(&[Piece { offset, bytes }])
}

pub fn read(file: &dyn Driver, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0xEE; len];
    let found = file.read(&mut [Piece { offset, bytes: &mut bytes }])?;
    bytes.truncate(found as usize);
    Ok(bytes)
}

pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn reported(file: &dyn Driver, key: Key) -> String {
    let mut hints = Hints::default();
    file.report(&mut hints);
    hints.get(key).map(ToString::to_string).unwrap_or_default()
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
pub fn failure<T>(outcome: io::Result<T>) -> io::Error {
    outcome.err().expect("the call should fail")
}
