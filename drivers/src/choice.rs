//! Which driver serves a name.

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
};

use mpio_engine::{
    driver::{Driver, OpenMode, Storage},
    hints::{Hints, Key},
};

use crate::{
    plain::PlainFile,
    stripe::{self, StripedFile},
};

/// All the drivers. A prefix of the name picks one, or else the hint `mpio_driver`, or else what
/// the name leads to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drivers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Posix,
    Nfs,
    Uring,
    TokioUring,
    Stripe,
    Lustre,
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Automatic,
    /// A hint, which gives way where the driver cannot serve.
    Wish(Kind),
    /// A prefix, which makes that an error.
    Order(Kind),
}

impl Choice {
    pub fn from_hint(hints: &Hints, key: Key) -> Self {
        let kind = hints.text(key).and_then(|word| Kind::named(word.as_bytes()));
        kind.map_or(Choice::Automatic, Choice::Wish)
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Choice::Automatic => None,
            Choice::Wish(kind) | Choice::Order(kind) => Some(kind),
        }
    }
}

impl Kind {
    const ALL: [Kind; 6] =
        [Kind::Posix, Kind::Nfs, Kind::Uring, Kind::TokioUring, Kind::Stripe, Kind::Lustre];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Posix => "posix",
            Kind::Nfs => "nfs",
            Kind::Uring => "uring",
            Kind::TokioUring => "tokio-uring",
            Kind::Stripe => "stripe",
            Kind::Lustre => "lustre",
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

fn open_plain(
    path: &Path,
    how: OpenMode,
    hints: &Hints,
    choice: Choice,
) -> io::Result<Box<dyn Driver>> {
    Ok(Box::new(PlainFile::open(path, how, hints, choice)?))
}

fn open_striped(path: &Path, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>> {
    Ok(Box::new(StripedFile::open(path, how, hints)?))
}

impl Storage for Drivers {
    fn open(&self, name: &OsStr, how: OpenMode, hints: &Hints) -> io::Result<Box<dyn Driver>> {
        let (prefix, path) = split_prefix(name);
        check_path(path)?;
        match prefix.map_or_else(|| Choice::from_hint(hints, Key::Driver), Choice::Order) {
            Choice::Order(Kind::Stripe) => open_striped(path, how, hints),
            choice @ Choice::Order(_) => open_plain(path, how, hints, choice),
            Choice::Wish(Kind::Stripe) if fs::metadata(path).is_ok_and(|it| !it.is_dir()) => {
                open_plain(path, how, hints, Choice::Automatic)
            }
            Choice::Wish(Kind::Stripe) => open_striped(path, how, hints),
            choice => match open_plain(path, how, hints, choice) {
                Err(error) if error.kind() == io::ErrorKind::IsADirectory && path.is_dir() => {
                    open_striped(path, how, hints)
                }
                opened => opened,
            },
        }
    }

    /// Deleting needs no prefix, so the name loses it.
    fn absolute(&self, name: &OsStr) -> OsString {
        std::path::absolute(split_prefix(name).1).map_or_else(|_| name.into(), Into::into)
    }

    fn delete(&self, name: &OsStr, _hints: &Hints) -> io::Result<()> {
        let (_, path) = split_prefix(name);
        check_path(path)?;
        // Without a final slash, the name of a link means the link.
        match fs::symlink_metadata(path.components().as_path())?.file_type() {
            kind if kind.is_dir() => stripe::delete(path.components().as_path()),
            kind if kind.is_char_device() || kind.is_block_device() => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is a device"))
            }
            _ => fs::remove_file(path),
        }
    }
}
