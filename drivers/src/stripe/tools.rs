//! Looking into a striped file, and converting to and from plain files.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use mpio_engine::{
    driver::{Driver, OpenMode, Piece},
    hints::Hints,
};

use super::{
    file::StripedFile,
    folder::{Folder, refuse_existing},
    format::VERSION,
    object,
};
use crate::{
    choice::{Choice, Kind, split_prefix},
    names::folder_of,
    plain::PlainFile,
};

const COPY_LEN: usize = 8 << 20;
/// Runs of zeros of this length stay holes in a copy.
const HOLE_LEN: usize = 64 << 10;

/// A striped file's layout and the state of its objects.
#[derive(Debug)]
pub struct Report {
    /// Of the stored format.
    pub version: u32,
    pub unit: u64,
    pub first_target: u32,
    /// `None` if an object is faulty.
    pub size: Option<u64>,
    pub objects: Vec<ObjectReport>,
}

#[derive(Debug)]
pub struct ObjectReport {
    pub path: PathBuf,
    /// How many of the file's bytes it spans, or what is wrong with it.
    pub state: io::Result<u64>,
}

/// A name of a striped file may carry the driver's prefix.
fn without_prefix(name: &Path) -> &Path {
    match split_prefix(name.as_os_str()) {
        (Some(Kind::Stripe), path) => path,
        _ => name,
    }
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{path:?}: {error}"))
}

/// Checks the record and every object. Only a faulty record is an error.
pub fn inspect(striped: &Path) -> io::Result<Report> {
    let folder = Folder::load(without_prefix(striped)).map_err(about(striped))?;
    let (record, hints) = (&folder.record, Hints::default());
    let start = record.map().data_start();
    let examine = |index| {
        let path = folder.object_path(index);
        let state = folder
            .open_object(index, &path, OpenMode::READ, &hints)
            .map(|(_, len)| len.saturating_sub(start));
        ObjectReport { path, state }
    };
    let objects: Vec<_> = (0..record.objects as usize).map(examine).collect();
    let size = objects.iter().enumerate().try_fold(0, |size, (index, object)| {
        Some(record.map().file_size(index, start + object.state.as_ref().ok()?).max(size))
    });
    Ok(Report {
        version: VERSION,
        unit: record.unit,
        first_target: record.first_target,
        size,
        objects,
    })
}

/// Makes the objects of a striped file that was moved or restored its own. Any other folder that
/// names them can then only be read.
pub fn adopt(striped: &Path) -> io::Result<()> {
    let adopt = || {
        let (folder, hints) = (Folder::load(without_prefix(striped))?, Hints::default());
        let open = |index| {
            folder.open_object(
                index,
                &folder.object_path(index),
                OpenMode { write: true, ..OpenMode::READ },
                &hints,
            )
        };
        let objects =
            (0..folder.record.objects as usize).map(open).collect::<io::Result<Vec<_>>>()?;
        // The first decides, so it comes last.
        objects.iter().rev().try_for_each(|(it, _)| object::give_to(it, folder.inode()?))
    };
    adopt().map_err(about(striped))
}

/// Copies a striped file to a plain one, which appears only when it is complete. An existing file
/// is an error unless `replace` is set.
pub fn export(striped: &Path, plain: &Path, replace: bool) -> io::Result<()> {
    let hints = Hints::default();
    let from = StripedFile::open(without_prefix(striped), OpenMode::READ, &hints)
        .map_err(about(striped))?;
    let write = || {
        if !replace || fs::symlink_metadata(plain).is_ok_and(|it| !it.is_file()) {
            refuse_existing(plain)?;
        }
        if from.is_home_of(plain) {
            return Err(io::Error::other("it would lie among the parts of the striped file"));
        }
        let draft = tempfile::Builder::new()
            .prefix(".mpio-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder_of(plain))?;
        let how = OpenMode { write: true, ..OpenMode::READ };
        let to = PlainFile::open(draft.path(), how, &hints, Choice::Automatic)?;
        copy(&from, |offset| from.next_data(offset), &to)?;
        to.sync()?;
        if replace { draft.persist(plain) } else { draft.persist_noclobber(plain) }?;
        Ok(())
    };
    write().map_err(about(plain))
}

/// Copies a plain file to a new striped one, laid out as the hints say, which appears only when
/// it is complete.
pub fn import(plain: &Path, striped: &Path, hints: &Hints) -> io::Result<()> {
    let from =
        PlainFile::open(plain, OpenMode::READ, hints, Choice::Automatic).map_err(about(plain))?;
    if !fs::metadata(plain)?.is_file() {
        return Err(about(plain)(io::Error::other("it is not a regular file")));
    }
    let fill = |to: &StripedFile| {
        copy(&from, |offset| from.file.next_data(offset), to)?;
        to.sync_objects()
    };
    let path = without_prefix(striped);
    refuse_existing(path)
        .and_then(|()| StripedFile::create(path, hints, fill)?.sync_frame())
        .map_err(about(striped))
}

/// Copies into an empty file, keeping holes.
fn copy(
    from: &dyn Driver,
    next_data: impl Fn(u64) -> io::Result<Option<u64>>,
    to: &dyn Driver,
) -> io::Result<()> {
    let (size, mut buffer, mut done) = (from.size()?, vec![0; COPY_LEN], 0);
    to.set_size(size)?;
    while let Some(offset) = next_data(done)?.filter(|&offset| offset < size) {
        let bytes = &mut buffer[..(size - offset).min(COPY_LEN as u64) as usize];
        if from.read(&mut [Piece { offset, bytes }])? < bytes.len() as u64 {
            return Err(io::Error::other("the source shrank while it was being copied"));
        }
        let blocks = bytes.chunks(HOLE_LEN).zip((offset..).step_by(HOLE_LEN));
        let data = blocks.filter(|(bytes, _)| bytes.iter().any(|&byte| byte != 0));
        to.write(&data.map(|(bytes, offset)| Piece { offset, bytes }).collect::<Vec<_>>())?;
        done = offset + bytes.len() as u64;
    }
    Ok(())
}
