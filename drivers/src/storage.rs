//! Finds the file that a name means now, and the driver that serves it.

use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{self, ErrorKind},
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
};

use mpio_engine::{
    driver::{Driver, OpenMode, Original, SharedRecord, Storage},
    hints::Hints,
};

use crate::{
    choice::{Choice, Kind, split_prefix},
    hints::DRIVER,
    mount::FileSystem,
    names,
    plain::PlainFile,
    record::RecordFile,
    stripe::{self, StripedFile},
};

/// All the drivers. A prefix of the name picks one, or else the hint `mpio_driver`, or else what
/// the name leads to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drivers;

/// The driver that a name and the hints ask for, and the path.
fn parse<'a>(name: &'a OsStr, hints: &Hints) -> io::Result<(Choice, &'a Path)> {
    let (prefix, path) = split_prefix(name);
    let choice = prefix.map_or_else(|| Choice::from_hint(hints.text(DRIVER.key())), Choice::Prefix);
    let fault = match path.as_os_str().as_bytes() {
        [] => "the file name is empty",
        bytes if bytes.contains(&0) => "the file name has a null byte",
        _ => return Ok((choice, path)),
    };
    Err(io::Error::new(ErrorKind::InvalidFilename, fault))
}

/// Acts on what a path means now, rather than on what this client remembers of it. `act` is told the
/// file system of the folder, if that is known.
fn with_current<T>(
    path: &Path,
    act: impl Fn(Option<FileSystem>) -> io::Result<T>,
) -> io::Result<T> {
    let system = names::refresh(path);
    match act(system) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle) =>
        {
            names::refresh_whole_path(path);
            act(None)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists && names::outwait(path) => {
            act(system)
        }
        done => done,
    }
}

/// Only the first rank of an open asks for the file's layout, and warns.
fn open(
    path: &Path,
    how: OpenMode,
    hints: &Hints,
    choice: Choice,
    is_first: bool,
) -> io::Result<Box<dyn Driver>> {
    let striped = || {
        let file = StripedFile::open(path, how, hints)?;
        if is_first && !how.write {
            file.warn_if_shared();
        }
        Ok(Box::new(file) as Box<dyn Driver>)
    };
    let plain = |choice| {
        let mut file = PlainFile::open(path, how, hints, choice)?;
        if is_first {
            file.learn_layout(path, choice);
        }
        Ok(Box::new(file) as Box<dyn Driver>)
    };
    let is_folder = |opened: &io::Result<_>| {
        opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::IsADirectory) && path.is_dir()
    };
    match choice {
        Choice::Prefix(Kind::Stripe) => striped(),
        Choice::Prefix(_) => plain(choice),
        Choice::Hint(Kind::Stripe) if fs::metadata(path).is_ok_and(|it| !it.is_dir()) => {
            plain(Choice::Automatic)
        }
        Choice::Hint(Kind::Stripe) => striped(),
        _ => match plain(choice) {
            opened if is_folder(&opened) => striped(),
            opened => opened,
        },
    }
}

impl Storage for Drivers {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>> {
        let (choice, path) = parse(name, hints)?;
        with_current(path, |system| {
            // The nodes only decide a layout, and finding that there is none would ask the server again.
            let has_no_layouts = system.is_some_and(|it| it.striper().is_none());
            let nodes = if has_no_layouts { 1 } else { how.nodes };
            open(path, OpenMode { nodes, ..how }, hints, choice, true)
        })
    }

    fn try_join(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> Option<Box<dyn Driver>> {
        parse(name, hints).and_then(|(choice, path)| open(path, how, hints, choice, false)).ok()
    }

    fn join(
        &self,
        name: &OsStr,
        how: OpenMode,
        hints: &Hints,
        original: &Original,
    ) -> io::Result<Box<dyn Driver>> {
        let (choice, path) = parse(name, hints)?;
        let attempt = |path, create| {
            open(path, OpenMode { create, exclusive: false, ..how }, hints, choice, false)
        };
        // Profilers know a file by its name, so the other paths come second.
        for path in [path].into_iter().chain(original.paths.iter().map(AsRef::as_ref)) {
            match attempt(path, false) {
                Ok(driver) if original.id.may_be(&driver.id()) => return Ok(driver),
                _ => {}
            }
        }
        // If the name still means another file, the engine decides whether that will do.
        names::refresh_existing(path);
        match attempt(path, false) {
            Err(error) if error.kind() == ErrorKind::NotFound && how.create => attempt(path, true),
            opened => opened,
        }
    }

    fn shared_record(&self, name: &OsStr, has_locks: bool) -> Box<dyn SharedRecord> {
        Box::new(RecordFile::new(name.into(), has_locks))
    }

    /// Deleting needs no prefix, so the name loses it.
    fn absolute(&self, name: &OsStr) -> OsString {
        std::path::absolute(split_prefix(name).1).map_or_else(|_| name.into(), Into::into)
    }

    fn delete(&self, name: &OsStr, hints: &Hints) -> io::Result<()> {
        let (_, path) = parse(name, hints)?;
        // Without a final slash, the name of a link means the link.
        let bare = path.components().as_path();
        with_current(path, |_| match fs::symlink_metadata(bare)?.file_type() {
            kind if kind.is_dir() => stripe::delete(bare),
            kind if kind.is_char_device() || kind.is_block_device() => {
                Err(io::Error::new(ErrorKind::PermissionDenied, "it is a device"))
            }
            _ => fs::remove_file(path),
        })
    }
}
