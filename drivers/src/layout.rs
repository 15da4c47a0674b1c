//! What a file system with stripes of its own can be asked: to lay out a new file, and how a file is
//! laid out.

use std::{io, os::fd::AsFd, path::Path};

use mpio_engine::{
    driver::{OpenMode, Profile},
    hints::{Hints, Key, Value},
};
use rustix::fs::{Mode, OFlags};

use crate::{
    descriptor::{Descriptor, permissions},
    hints::{OVERSTRIPING_RATIO, START_IODEVICE, STRIPING_FACTOR},
    mount::{FileSystem, Mount},
    names::folder_of,
    os::Status,
};

/// Opens the file, with some more flags.
pub(crate) type Opener<'a, F = Descriptor> = &'a dyn Fn(OpenMode, OFlags) -> io::Result<F>;

pub(crate) trait Striper: Sync {
    /// Opens the file. If that creates it, it gets as much of the wish as the file system grants.
    fn create(
        &self,
        path: &Path,
        wish: &Wish,
        how: OpenMode,
        open: Opener<'_>,
    ) -> io::Result<Descriptor>;

    /// Gives the file's layout, and adds to the profile what follows from it.
    fn learn(&self, file: &Descriptor, path: &Path, profile: &mut Profile) -> Option<Layout>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub unit: u64,
    pub count: u64,
    pub first_target: Option<u64>,
    /// How many stripes lie on each target.
    pub ratio: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    /// No hint names one.
    Unsaid,
    /// The file system's default.
    Default,
    Exactly(u64),
    OnEveryTarget,
}

/// What the hints and the job ask of a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wish {
    pub unit: Option<u64>,
    pub count: Count,
    pub first_target: Option<u64>,
    pub ratio: u64,
    pub nodes: u64,
    pub permissions: Mode,
}

impl Wish {
    pub fn new(hints: &Hints, nodes: usize) -> Self {
        Self {
            unit: hints.number(Key::StripingUnit).filter(|&unit| unit > 0),
            count: match hints.given(STRIPING_FACTOR.key()) {
                Some(Value::Number(0)) => Count::Default,
                Some(Value::Number(count)) => Count::Exactly(*count),
                Some(_) => Count::OnEveryTarget,
                None => Count::Unsaid,
            },
            first_target: hints.number(START_IODEVICE.key()),
            ratio: hints.number(OVERSTRIPING_RATIO.key()).unwrap_or(1),
            nodes: nodes as u64,
            permissions: permissions(hints),
        }
    }

    /// Whether a hint asks for something other than the folder's default.
    pub fn is_hinted(&self) -> bool {
        let has_count = !matches!(self.count, Count::Unsaid | Count::Default);
        has_count || self.unit.is_some() || self.first_target.is_some() || self.ratio > 1
    }
}

/// The file system of the file, or of the folder in which it would be created.
pub(crate) fn system_at(path: &Path) -> io::Result<FileSystem> {
    let of = |path: &Path| {
        if let Some(mount) = Mount::known_at(path) {
            return Ok(mount.system);
        }
        let place = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Mount::of(place.as_fd(), &Status::of(place.as_fd())?).system)
    };
    of(folder_of(path))
}
