//! Which driver serves a name.

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
};

use mpio_engine::{
    driver::{Driver, OpenMode, Storage},
    hints::{Hints, Key},
};

use crate::plain::PlainFile;

/// All the drivers. A prefix of the name picks one, or else the hint `mpio_driver`, or else what
/// the name leads to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drivers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Posix,
    Nfs,
}

impl Kind {
    const ALL: [Kind; 2] = [Kind::Posix, Kind::Nfs];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Posix => "posix",
            Kind::Nfs => "nfs",
        }
    }

    fn named(word: &[u8]) -> Option<Kind> {
        let word = if word.eq_ignore_ascii_case(b"ufs") { b"posix" } else { word };
        Kind::ALL.into_iter().find(|kind| word.eq_ignore_ascii_case(kind.name().as_bytes()))
    }
}

/// The driver that a name's prefix asks for, and the path.
pub(crate) fn split_prefix(name: &OsStr) -> (Option<Kind>, &Path) {
    let bytes = name.as_bytes();
    let prefixed = bytes.iter().position(|&byte| byte == b':').and_then(|colon| {
        Some((Some(Kind::named(&bytes[..colon])?), OsStr::from_bytes(&bytes[colon + 1..])))
    });
    let (kind, path) = prefixed.unwrap_or((None, name));
    (kind, Path::new(path))
}

fn check_path(path: &Path) -> io::Result<()> {
    let fault = match path.as_os_str().as_bytes() {
        [] => "the file name is empty",
        bytes if bytes.contains(&0) => "the file name has a null byte",
        _ => return Ok(()),
    };
    Err(io::Error::new(io::ErrorKind::InvalidFilename, fault))
}

impl Storage for Drivers {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>> {
        let (prefix, path) = split_prefix(name);
        check_path(path)?;
        let wanted = prefix.or_else(|| Kind::named(hints.text(Key::Driver)?.as_bytes()));
        Ok(Box::new(PlainFile::open(path, how, hints, wanted)?))
    }

    fn delete(&self, name: &OsStr, _hints: &Hints) -> io::Result<()> {
        let (_, path) = split_prefix(name);
        check_path(path)?;
        let kind = fs::symlink_metadata(path)?.file_type();
        if kind.is_char_device() || kind.is_block_device() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is a device"));
        }
        fs::remove_file(path)
    }
}
