//! The folder that is a striped file: finding its parts, creating it whole, and removing it.

use std::{
    fs::{self, DirBuilder},
    io::{self, Read},
    os::unix::{
        ffi::OsStrExt,
        fs::{DirBuilderExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use mpio_engine::{
    driver::{OpenMode, Piece},
    hints::{Hints, Key},
};
use rustix::{
    fs::{Mode, OFlags},
    rand::{GetRandomFlags, getrandom},
};

use super::{
    damage::blame,
    format::{Id, Label, MAX_RECORD_LEN, Record, Target, as_path},
    object,
};
use crate::{
    descriptor::{Descriptor, permissions},
    hints::{START_IODEVICE, STRIPE_TARGETS, STRIPING_FACTOR},
    mount::FileSystem,
    names::folder_of,
    os,
    transfer::move_one,
};

const RECORD_NAME: &str = "layout";
const OBJECT_SUFFIX: &str = "object";
const DEFAULT_UNIT: u64 = 1 << 20;
const DEFAULT_OBJECTS: u64 = 4;

const CREATE: OpenMode = OpenMode { exclusive: true, ..OpenMode::CREATE };

#[derive(Clone)]
pub(super) struct Folder {
    /// Absolute, and without links.
    pub path: PathBuf,
    pub record: Record,
}

impl Folder {
    pub fn load(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path)?;
        if !fs::metadata(&path)?.is_dir() {
            let fault =
                "it is not a striped file; `mpio stripe import` makes one from a plain file";
            return Err(io::Error::new(io::ErrorKind::NotADirectory, fault));
        }
        let record_path = path.join(RECORD_NAME);
        match read_record(&record_path) {
            Ok(record) => Ok(Self { path, record }),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !has_objects(&path) => {
                let fault = format!("it is a directory, with no layout record {record_path:?}");
                Err(io::Error::new(io::ErrorKind::IsADirectory, fault))
            }
            Err(error) => Err(blame("layout record", &record_path, error)),
        }
    }

    pub fn record_path(&self) -> PathBuf {
        self.path.join(RECORD_NAME)
    }

    /// Names come from the id alone, so a record cannot point at a file of any other kind.
    fn object_name(&self, index: usize) -> String {
        format!("{:032x}.{index}.{OBJECT_SUFFIX}", self.record.id)
    }

    pub fn object_path(&self, index: usize) -> PathBuf {
        let (name, targets) = (self.object_name(index), &self.record.targets);
        let Some(turn) = (self.record.first_target as usize + index).checked_rem(targets.len())
        else {
            return self.path.join(name);
        };
        // Targets that were moved or copied along with the file come before the originals.
        let nearby = folder_of(&self.path).join(as_path(&targets[turn].relative)).join(&name);
        let moved = fs::canonicalize(folder_of(&nearby)).ok().filter(|_| nearby.exists());
        moved.unwrap_or_else(|| as_path(&targets[turn].absolute).into()).join(name)
    }

    /// Whether an object on a target was made for this very folder, and not for one that it is a copy of.
    pub fn owns(&self, object: &Descriptor) -> io::Result<bool> {
        Ok(self.record.targets.is_empty() || object::read_label(object)?.owner == self.inode()?)
    }

    pub fn inode(&self) -> io::Result<u64> {
        Ok(fs::metadata(&self.path)?.ino())
    }

    /// Opens an object, and returns it with its length if it is sound.
    pub fn open_object(
        &self,
        index: usize,
        path: &Path,
        how: OpenMode,
        hints: &Hints,
    ) -> io::Result<(Descriptor, u64)> {
        let open = || {
            let file = Descriptor::open(
                path,
                OpenMode { read: true, create: false, ..how },
                hints,
                OFlags::empty(),
            )?;
            let (_, len) = object::verify(&file, self.record.id, index)?;
            Ok((file, len))
        };
        open().map_err(|error| blame("object", path, error))
    }
}

fn read_record(path: &Path) -> io::Result<Record> {
    let file = os::open(path, OFlags::RDONLY, Mode::empty())?;
    let mut bytes = Vec::new();
    if file.metadata()?.is_file() {
        file.take(MAX_RECORD_LEN as u64 + 1).read_to_end(&mut bytes)?;
    }
    Record::decode(&bytes)
}

fn has_objects(folder: &Path) -> bool {
    let is_object = |entry: fs::DirEntry| entry.path().extension() == Some(OBJECT_SUFFIX.as_ref());
    fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(is_object))
}

/// A new striped file under a hidden name. Unless it is published, dropping it removes it.
pub(super) struct Draft {
    hidden: PathBuf,
    /// As it will be once published.
    pub folder: Folder,
    made: Vec<PathBuf>,
    published: bool,
}

impl Draft {
    /// Returns the draft and its open objects.
    pub fn create(path: &Path, hints: &Hints) -> io::Result<(Self, Vec<Descriptor>)> {
        let name = path.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        let parent = fs::canonicalize(folder_of(path))?;
        let folder = Folder { path: parent.join(name), record: new_record(&parent, hints)? };
        let hidden = parent.join(format!(".mpio-{:032x}", folder.record.id));
        let mode = permissions(hints).bits() & 0o777;
        DirBuilder::new().mode(0o700 | mode | (mode & 0o444) >> 2).create(&hidden)?;
        let mut draft = Self { hidden, folder, made: Vec::new(), published: false };
        let objects = draft.fill(hints)?;
        Ok((draft, objects))
    }

    fn fill(&mut self, hints: &Hints) -> io::Result<Vec<Descriptor>> {
        let record = self.folder.record.encode()?;
        let file = self.make(self.hidden.join(RECORD_NAME), hints)?;
        move_one(&file, Piece { offset: 0, bytes: &record[..] })?;
        file.flush()?;
        let (id, owner) = (self.folder.record.id, fs::metadata(&self.hidden)?.ino());
        let len = self.folder.record.map().data_start();
        let unpublished = Folder { path: self.hidden.clone(), record: self.folder.record.clone() };
        let objects = (0..unpublished.record.objects as usize).map(|index| {
            let made = self.make(unpublished.object_path(index), hints).and_then(|file| {
                let label = Label { id, index: index as u32, owner, len };
                object::initialise(&file, label).map(|()| file)
            });
            made.map_err(|error| blame("object", &self.folder.object_path(index), error))
        });
        objects.collect()
    }

    fn make(&mut self, path: PathBuf, hints: &Hints) -> io::Result<Descriptor> {
        let file = Descriptor::open(&path, CREATE, hints, OFlags::empty())?;
        self.made.push(path);
        Ok(file)
    }

    /// Gives the file its name. Renaming a folder replaces neither a file nor a striped file.
    pub fn publish(mut self) -> io::Result<()> {
        if let Err(error) = fs::rename(&self.hidden, &self.folder.path) {
            return refuse_existing(&self.folder.path).and(Err(error));
        }
        self.published = true;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.published {
            // The error that led here is the one to report.
            self.made.iter().for_each(|path| _ = fs::remove_file(path));
            let _ = fs::remove_dir(&self.hidden);
        }
    }
}

pub(super) fn refuse_existing(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(_) => Err(rustix::io::Errno::EXIST.into()),
        Err(_) => Ok(()),
    }
}

fn new_record(parent: &Path, hints: &Hints) -> io::Result<Record> {
    let names = hints.text(STRIPE_TARGETS.key()).unwrap_or("").split(',').map(str::trim);
    let targets = names.filter(|name| !name.is_empty()).map(|name| new_target(parent, name));
    let targets = targets.collect::<io::Result<Vec<_>>>()?;
    let positive = |key| hints.number(key).filter(|&number| number > 0);
    let usual = if targets.is_empty() { DEFAULT_OBJECTS } else { targets.len() as u64 };
    let mut id = [0; size_of::<Id>()];
    getrandom(&mut id[..], GetRandomFlags::empty())?;
    let record = Record {
        id: Id::from_le_bytes(id),
        unit: positive(Key::StripingUnit).unwrap_or(DEFAULT_UNIT),
        objects: positive(STRIPING_FACTOR.key()).unwrap_or(usual) as u32,
        first_target: hints.number(START_IODEVICE.key()).unwrap_or(0) as u32,
        targets,
    };
    // Nothing is stored that would not be read back.
    Record::decode(&record.encode()?)
}

fn new_target(parent: &Path, name: &str) -> io::Result<Target> {
    // The final slash makes the lookup fail on anything but a folder.
    let absolute = fs::canonicalize(format!("{name}/")).map_err(|error| {
        io::Error::new(error.kind(), format!("stripe target {name:?}: {error}"))
    })?;
    let shared = parent.iter().zip(&absolute).take_while(|(a, b)| a == b).count();
    let up = parent.iter().skip(shared).map(|_| "..".as_ref());
    let relative: PathBuf = up.chain(absolute.iter().skip(shared)).collect();
    let bytes = |path: PathBuf| path.as_os_str().as_bytes().to_vec();
    Ok(Target { absolute: bytes(absolute), relative: bytes(relative) })
}

/// Removes a striped file's own objects, its record and its folder, and nothing else.
pub(crate) fn delete(path: &Path) -> io::Result<()> {
    let folder = Folder::load(path)?;
    let owner = folder.inode()?;
    // Nothing is touched if the folder could not go in the end.
    rustix::fs::access(folder_of(&folder.path), rustix::fs::Access::WRITE_OK)?;
    let own = (0..folder.record.objects as usize).filter_map(|index| {
        let path = folder.object_path(index);
        let label = Descriptor::open(&path, OpenMode::READ, &Hints::default(), OFlags::empty())
            .and_then(|file| object::read_label(&file));
        let inside = folder.record.targets.is_empty();
        let own = match label {
            Ok(label) => label.id == folder.record.id && (inside || label.owner == owner),
            Err(error) => inside && error.kind() != io::ErrorKind::NotFound,
        };
        own.then_some(path)
    });
    let doomed: Vec<_> = own.chain([folder.record_path()]).collect();
    for entry in fs::read_dir(&folder.path)? {
        let stranger = entry?.path();
        if !doomed.contains(&stranger) {
            let fault = format!("it holds {stranger:?}, which is not part of it");
            return Err(io::Error::new(io::ErrorKind::DirectoryNotEmpty, fault));
        }
    }
    let is_on_nfs = FileSystem::of(&rustix::fs::statfs(&folder.path)?) == FileSystem::Nfs;
    for (index, mut path) in doomed.into_iter().enumerate() {
        // NFS keeps a removed file under a hidden name while this client has it open, which must
        // not be inside the folder.
        let outside =
            folder.path.with_file_name(format!(".mpio-{:032x}.{index}", folder.record.id));
        if is_on_nfs && path.starts_with(&folder.path) && fs::rename(&path, &outside).is_ok() {
            path = outside;
        }
        fs::remove_file(&path).map_err(|error| blame("part", &path, error))?;
    }
    fs::remove_dir(&folder.path)
}
